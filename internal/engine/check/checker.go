package check

import (
	"math"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Checker compares one connection's rendered frames, in order, with the host's history. It can start in the middle of
// a connection, because it expects the client to know only what it has seen arrive. A game's own checks may read its
// fields.
type Checker struct {
	History  *History
	Settings protocol.Settings
	Seat     model.Seat
	// Report is called for everything that is wrong in a rendered frame. A lasting problem is reported again for each
	// frame.
	Report   func(*Finding)
	Delivery Delivery

	*RenderedFrame // the frame being checked
	Previous       PreviousFrame
	Avatar         OwnAvatar
	// Entities is the client's entity table, sorted by ID. Removed lists the entities that have left the table since
	// the previous frame.
	Entities, Removed []*TrackedEntity

	own    *TrackedEntity // the player's own avatar, or nil if it is not drawn
	rate   model.Rate
	spare  []*TrackedEntity
	checks Checks
	// injectedLosses lists the entities that an injected fault made the client forget.
	injectedLosses []model.EntityID
}

// PreviousFrame is what the checks remember of the previous rendered frame. Checked is false if there was none.
type PreviousFrame struct {
	Checked                bool
	Time                   model.FracTick
	StreamTick, UpdateTick model.Tick
	ClientTime             time.Duration
}

// TrackedEntity is the checker's state for one entity in the client's entity table.
type TrackedEntity struct {
	Life *Lifetime
	// Sprite is the entity's index in the view's sprites, or -1 while it is not drawn.
	Sprite int
	// healthFrom is the earliest tick that the displayed health can come from. PreviousHealthFrom is its value in the
	// previous frame.
	healthFrom, PreviousHealthFrom model.Tick
	// GameState is for a game's own checks to use. It is reset to nil when the entity is not drawn.
	GameState any

	spawnKnownAt model.Tick // the stream tick at which the client first knew of the spawn
	drawn        bool       // it was drawn in the previous frame
	precomputed  bool       // its path is precomputed and sent ahead of time
	partner      model.Seat // the seat, if the entity is another player's avatar, or else NoSeat
	samples      sampleTrack
}

// NewChecker returns a checker for a seat in a room.
func NewChecker(history *History, rules Rules, settings protocol.Settings, seat model.Seat, found func(*Finding)) *Checker {
	c := &Checker{History: history, Settings: settings, Seat: seat, Report: found, rate: settings.TickRate}
	c.Delivery = newDelivery(&c.Settings, seat)
	c.checks = rules.NewChecks(c)
	return c
}

// CanCheck reports whether the host has simulated every tick that the frame shows. Check accepts a frame before then,
// but skips what it cannot compare.
func (c *Checker) CanCheck(p *RenderedFrame) bool {
	return c.History.Newest > FloorTick(max(p.View.Time, p.SpriteTime))+1
}

// Check checks the connection's next rendered frame, and reports what is wrong to c.Report.
func (c *Checker) Check(p *RenderedFrame) {
	c.RenderedFrame = p
	c.Delivery.add(&p.Arrived)
	if p.View.Seat != c.Seat {
		c.Report(NewFinding(welcomeSubject, "seat", c.Seat, p.View.Seat, "the host assigned the client a different seat"))
		return
	}
	c.Removed, c.own = c.Removed[:0], nil
	// After a long outage the history no longer has the client's stream tick. The entities have not changed since they
	// were last checked, so skip them.
	if c.History.Has(p.StreamTick) {
		c.checkGlobal()
		c.checkEntities()
	} else {
		c.Entities = c.Entities[:0]
	}
	// If a recording lacks the stream tick, the client may have been in another room at the time.
	if !c.History.FromRecording || c.History.Has(p.StreamTick) {
		c.checkAvatar()
		c.checks.Check()
	}
	c.Previous = PreviousFrame{true, p.View.Time, p.StreamTick, p.UpdateTick, p.ClientTime}
}

// NewestKnownTick returns the newest tick of any message that the client has applied.
func (c *Checker) NewestKnownTick() model.Tick { return max(c.StreamTick, c.UpdateTick) }

// smoothingDecay returns the fraction of an error that remains since the previous frame, if the error decays
// exponentially with the given time constant.
func (c *Checker) smoothingDecay(constant time.Duration) float64 {
	return math.Exp(-float64(c.ClientTime-c.Previous.ClientTime) / float64(constant))
}

// FloorTick rounds a fractional tick down.
func FloorTick(m model.FracTick) model.Tick { return model.Tick(math.Floor(float64(m))) }

// SubjectOf returns the subject for a finding about an entity.
func (c *Checker) SubjectOf(life *Lifetime) Subject {
	return Subject{Entity: life.ID, Kind: c.History.Schema.KindOf(&life.Fields[0].Value)}
}

// kindSubject returns the subject for a finding about what one kind of message carries, such as the global state.
func (c *Checker) kindSubject(kind protocol.Kind) Subject {
	name := c.History.Schema.KindName(kind)
	return Subject{Kind: name, MessageKind: name}
}
