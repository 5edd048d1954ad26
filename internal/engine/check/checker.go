package check

import (
	"math"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Checker holds the pictures of one connection against the host's history, one after another.
// It may start anywhere: what it has not seen arrive, it does not expect. A game's own checks may read its fields.
type Checker struct {
	History  *History
	Settings protocol.Settings
	Seat     model.Seat
	// Report hears of everything that is wrong with a picture, again for each picture.
	Report   func(*Finding)
	Delivery Delivery

	*RenderedFrame // being judged
	Previous       PreviousFrame
	Avatar         OwnAvatar
	// Entities is the client's roster by rising id, and Departed what has left it since the last picture.
	Entities, Removed []*TrackedEntity

	own    *TrackedEntity // the player's, if it is drawn
	rate   model.Rate
	spare  []*TrackedEntity
	checks Checks
	// injectedLosses is the spawns that the user had the client forget.
	injectedLosses []model.EntityID
}

// PreviousFrame is what the checks remember of the last picture.
type PreviousFrame struct {
	Checked                bool
	Time                   model.FracTick
	StreamTick, UpdateTick model.Tick
	ClientTime             time.Duration
}

// TrackedEntity is what they remember of one entity of the client's roster.
type TrackedEntity struct {
	Life *Lifetime
	// Sprite is its index in the view, or -1 while it is not drawn.
	Sprite int
	// healthFrom is the first tick of which the health shown can be, and PreviousHealthFrom the same for the last picture.
	healthFrom, PreviousHealthFrom model.Tick
	// GameState is for a game's checks. It is cleared when the entity is not drawn.
	GameState any

	spawnKnownAt model.Tick // of the stream, when it was first known to have spawned it
	drawn        bool       // in the last picture
	precomputed  bool       // its path is, and is sent ahead
	partner      model.Seat // whose avatar it is, unless that is the player's own
	samples      sampleTrack
}

// NewChecker returns a checker for a seat in a room.
func NewChecker(history *History, rules Rules, settings protocol.Settings, seat model.Seat, found func(*Finding)) *Checker {
	c := &Checker{History: history, Settings: settings, Seat: seat, Report: found, rate: settings.TickRate}
	c.Delivery = newDelivery(&c.Settings, seat)
	c.checks = rules.NewChecks(c)
	return c
}

// CanCheck reports whether the host has passed everything that a picture shows. An unripe one is judged as far as it can be.
func (c *Checker) CanCheck(p *RenderedFrame) bool {
	return c.History.Newest > FloorTick(max(p.View.Time, p.SpriteTime))+1
}

// Check checks the connection's next picture.
func (c *Checker) Check(p *RenderedFrame) {
	c.RenderedFrame = p
	c.Delivery.add(&p.Arrived)
	if p.View.Seat != c.Seat {
		c.Report(NewFinding(welcomeSubject, "seat", c.Seat, p.View.Seat, "the host gave it another"))
		return
	}
	c.Removed, c.own = c.Removed[:0], nil
	// After a long outage the history has moved on, and the picture is as it was when it was last judged.
	if c.History.Has(p.StreamTick) {
		c.checkGlobal()
		c.checkEntities()
	} else {
		c.Entities = c.Entities[:0]
	}
	// A recorded client may have been in another room by then.
	if !c.History.FromRecording || c.History.Has(p.StreamTick) {
		c.checkAvatar()
		c.checks.Check()
	}
	c.Previous = PreviousFrame{true, p.View.Time, p.StreamTick, p.UpdateTick, p.ClientTime}
}

// NewestKnownTick returns the newest tick that the client has heard of at all.
func (c *Checker) NewestKnownTick() model.Tick { return max(c.StreamTick, c.UpdateTick) }

// smoothingDecay returns what is left of an ease with the given time constant, since the last picture.
func (c *Checker) smoothingDecay(constant time.Duration) float64 {
	return math.Exp(-float64(c.ClientTime-c.Previous.ClientTime) / float64(constant))
}

// FloorTick returns the tick that a moment lies in.
func FloorTick(m model.FracTick) model.Tick { return model.Tick(math.Floor(float64(m))) }

// SubjectOf names an entity in a finding.
func (c *Checker) SubjectOf(life *Lifetime) Subject {
	return Subject{Entity: life.ID, Kind: c.History.Schema.KindOf(&life.Fields[0].Value)}
}

// kindSubject returns the thing that travels in a kind of message, such as the global state.
func (c *Checker) kindSubject(kind protocol.Kind) Subject {
	name := c.History.Schema.KindName(kind)
	return Subject{Kind: name, MessageKind: name}
}
