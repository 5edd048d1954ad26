package check

import (
	"math"
	"slices"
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
	ViewTick       model.Tick    // the frame's view time, rounded down
	Elapsed        time.Duration // on the client's clock, since the previous frame
	Avatar         OwnAvatar
	// Entities is the client's entity table, sorted by ID. Removed lists the entities that have left the table since
	// the previous frame.
	Entities, Removed []*TrackedEntity

	own     *TrackedEntity // the player's own avatar, or nil if it is not drawn
	rate    model.Rate
	spare   []*TrackedEntity
	checks  Checks
	reached reachedChecks
	// allowanceDecay is the share of an entity's error allowance that remains from the previous frame.
	allowanceDecay float64
	// injectedLosses lists the entities that an injected fault made the client forget.
	injectedLosses []model.EntityID
}

// PreviousFrame is what the checks remember of the previous rendered frame. Checked is false if there was none.
type PreviousFrame struct {
	Checked    bool
	Time       model.FracTick
	StreamTick model.Tick
	ClientTime time.Duration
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
	precomputed  bool       // its path is precomputed and sent ahead of time
	motion       motionTrack
}

// NewChecker returns a checker for a seat in a room.
func NewChecker(history *History, rules Rules, settings protocol.Settings, seat model.Seat, report func(*Finding)) *Checker {
	c := &Checker{History: history, Settings: settings, Seat: seat, Report: report, rate: settings.TickRate}
	c.Delivery = newDelivery(&c.Settings, seat)
	c.checks = rules.NewChecks(c)
	return c
}

// CanCheck reports whether the host has simulated every tick that the frame shows. Check accepts a frame before then,
// but skips what it cannot compare.
func (c *Checker) CanCheck(frame *RenderedFrame) bool {
	return c.History.Newest > FloorTick(max(frame.View.Time, frame.SpriteTime))+1
}

// Check checks the connection's next rendered frame, and reports what is wrong to c.Report.
func (c *Checker) Check(frame *RenderedFrame) {
	c.RenderedFrame = frame
	c.ViewTick = FloorTick(frame.View.Time)
	c.Elapsed = frame.ClientTime - c.Previous.ClientTime
	c.Delivery.add(&frame.Arrived)
	if frame.View.Seat != c.Seat {
		c.Suspect(welcomeSubject, "seat", c.Seat, frame.View.Seat, "the host assigned the client a different seat")
		return
	}
	c.Removed, c.own = c.Removed[:0], nil
	// After a long outage the history no longer has the client's stream tick. The entities have not changed since they
	// were last checked, so skip them.
	known := c.History.Has(frame.StreamTick)
	if known {
		c.checkGlobal()
		c.checkLevel()
		c.checkBuffer()
		c.checkEntities()
	} else {
		c.Entities = c.Entities[:0]
	}
	// If a recording lacks the stream tick, the client may have been in another room at the time.
	if !c.History.FromRecording || known {
		c.checkAvatar()
		c.checks.Check()
	}
	c.Previous = PreviousFrame{true, frame.View.Time, frame.StreamTick, frame.ClientTime}
}

// Suspect reports a finding of class Suspect about the frame being checked. The arguments are those of [NewFinding].
func (c *Checker) Suspect(subject Subject, field string, host, shown any, why string, args ...any) {
	c.Report(NewFinding(subject, field, host, shown, why, args...))
}

// NewestKnownTick returns the newest tick of any message that the client has applied.
func (c *Checker) NewestKnownTick() model.Tick { return max(c.StreamTick, c.UpdateTick) }

// FloorTick rounds a fractional tick down.
func FloorTick(tick model.FracTick) model.Tick { return model.Tick(math.Floor(float64(tick))) }

// SubjectOf returns the subject for a finding about an entity.
func (c *Checker) SubjectOf(life *Lifetime) Subject {
	return Subject{Entity: life.ID, Kind: c.History.Schema.KindOf(&life.Fields[0].Value)}
}

// checkGlobal checks that the global state equals the host's on the tick of the newest stream message.
func (c *Checker) checkGlobal() {
	if host := *c.History.globals.At(c.StreamTick); host != c.View.Global {
		name := c.History.Schema.KindName(protocol.KindGlobal)
		c.reportDesyncs(Subject{Kind: name, MessageKind: name}, protocol.Differences(0, host, c.View.Global))
	}
}

// checkEntities compares the frame's sprites with the host's entities, and updates c.Entities and c.Removed. All the
// lists are sorted by ID. The stream is reliable, so everything that it carries must equal the host's state on the
// tick of the newest stream message.
func (c *Checker) checkEntities() {
	sprites, nextSprite := c.View.Sprites, 0
	previous, tracked := c.Entities, c.spare[:0]
	// Work out how much of each entity's allowed position error remains since the previous frame. Chase smoothing lags
	// by its own time constant, so errors then last longer.
	decayTime := errorMemory
	if c.Settings.Smoothing == protocol.Chase {
		decayTime += time.Duration(float64(time.Second) / c.Settings.ChaseRate)
	}
	c.allowanceDecay = math.Exp(-float64(c.Elapsed) / float64(decayTime))
	// Below the given ID, a sprite that is left over does not exist on the host, and a tracked entity has despawned.
	skipUnmatchedBelow := func(id model.EntityID) {
		for ; nextSprite < len(sprites) && sprites[nextSprite].ID < id; nextSprite++ {
			extra := Subject{Entity: sprites[nextSprite].ID, Kind: c.History.Schema.KindOf(&sprites[nextSprite].Fields)}
			c.reportDesyncs(extra, []protocol.Difference{protocol.ExistenceDifference(0, false)})
		}
		for ; len(previous) > 0 && previous[0].Life.ID < id; previous = previous[1:] {
			c.Removed = append(c.Removed, previous[0])
		}
	}
	// Visit each entity that the host had on the stream tick.
	for _, newest := range c.History.Lifetimes {
		life := newest.At(c.StreamTick)
		if life == nil {
			continue
		}
		skipUnmatchedBelow(life.ID)
		// Keep the entity's state from the previous frame, unless its ID was reused or a snapshot has restored it.
		var entity *TrackedEntity
		if len(previous) > 0 && previous[0].Life.ID == life.ID {
			entity, previous = previous[0], previous[1:]
		}
		if entity == nil || entity.Life != life || c.restoredBySnapshot(entity) {
			entity = c.newTrackedEntity(life, c.StreamTick)
		}
		tracked = append(tracked, entity)
		// Check the entity's sprite, or that it may have none.
		if nextSprite == len(sprites) || sprites[nextSprite].ID != life.ID {
			c.checkAbsence(entity)
			continue
		}
		entity.Sprite = nextSprite
		c.checkSprite(entity, &sprites[nextSprite])
		nextSprite++
	}
	skipUnmatchedBelow(aboveAllIDs)
	c.Entities, c.spare = tracked, c.Entities
}

// restoredBySnapshot reports whether a snapshot has restored an entity that an injected fault removed. Both can happen
// between two frames.
func (c *Checker) restoredBySnapshot(entity *TrackedEntity) bool {
	return entity.Sprite >= 0 && entity.spawnKnownAt < c.Delivery.SnapshotTick && slices.Contains(c.injectedLosses, entity.Life.ID)
}

// newTrackedEntity starts tracking an entity, which is not drawn yet. spawnKnownAt is the stream tick at which the
// client first knew of the spawn.
func (c *Checker) newTrackedEntity(life *Lifetime, spawnKnownAt model.Tick) *TrackedEntity {
	schema, fields := c.History.Schema, life.Fields.At(c.StreamTick)
	entity := &TrackedEntity{Life: life, Sprite: -1, spawnKnownAt: spawnKnownAt}
	entity.precomputed = c.Settings.LookAhead && schema.IsPrecomputed(fields)
	return entity
}

// checkSprite checks a drawn entity's fields, health and motion. The motion of a predicted avatar is left to
// checkAvatar.
func (c *Checker) checkSprite(entity *TrackedEntity, sprite *model.Sprite) {
	fields := entity.Life.Fields.At(c.StreamTick)
	if *fields != sprite.Fields {
		c.reportDesyncs(c.SubjectOf(entity.Life), c.History.Schema.FieldDifferences(sprite.ID, fields, &sprite.Fields))
	}
	c.checkHealth(entity, sprite)
	own := c.own == nil && c.History.Schema.IsAvatar(c.Seat, sprite.ID, fields)
	if own {
		c.own = entity
	}
	if !own || !c.Settings.Prediction {
		c.checkMotion(entity, sprite)
	}
}

// reportDesyncs reports each difference in state that the stream carries as a desync.
func (c *Checker) reportDesyncs(subject Subject, differences []protocol.Difference) {
	for _, d := range differences {
		finding := NewFinding(subject, d.Field, d.Host, d.Client, "the client has applied the whole stream up to tick %d, so it must have the host's value for that tick", c.StreamTick)
		finding.Desync = true
		c.Report(finding)
	}
}

// checkAbsence handles a spawned entity that is not drawn. It reports a lost spawn, unless the entity's first sample
// may still be in flight.
func (c *Checker) checkAbsence(entity *TrackedEntity) {
	if entity.Sprite >= 0 {
		entity.spawnKnownAt = 0 // it was drawn before, so a missing sample is no excuse
	}
	// Forget what was drawn before.
	*entity = *c.newTrackedEntity(entity.Life, entity.spawnKnownAt)
	// A sample must have arrived if all motion has, for a tick of the entity's life. A precomputed path needs no later
	// sample.
	sampleArrived := entity.precomputed || entity.spawnKnownAt <= c.Delivery.motionTick && c.Delivery.motionTick < entity.Life.DespawnTick
	// An entity that was never drawn is excused until then, and also if the host has already despawned it.
	if entity.spawnKnownAt > 0 && (!sampleArrived || c.NewestKnownTick() >= entity.Life.DespawnTick) {
		return
	}
	finding := NewFinding(c.SubjectOf(entity.Life), "exists", true, false, "the entity is not drawn, although its spawn and a sample have arrived")
	finding.LostSpawn = true
	c.Report(finding)
}

// checkHealth checks that the displayed health is a value that the host had on some tick between the newest tick that
// the client must know and the newest tick that it can know.
func (c *Checker) checkHealth(entity *TrackedEntity, sprite *model.Sprite) {
	// The host stops repeating an entity's health when it despawns, and the despawn may not have reached the client
	// yet.
	earliest := entity.healthFrom
	entity.PreviousHealthFrom = earliest
	if c.Delivery.RepeatedTick+c.Delivery.RepeatInterval <= entity.Life.DespawnTick && (!c.Delivery.Estimated || c.UpdateTick < entity.Life.DespawnTick) {
		earliest = max(earliest, c.Delivery.RepeatedTick)
	}
	mustKnow := max(earliest, entity.Life.SpawnTick)
	// A match becomes the earliest tick for the next frame, so that health cannot go back to an older value. A mismatch
	// counts only if the history still covers the whole range.
	if since, had := entity.Life.Health.Find(sprite.Health, earliest, c.NewestKnownTick()); had {
		entity.healthFrom = since
	} else if c.History.Has(mustKnow) && c.History.Has(c.NewestKnownTick()) {
		c.Report(NewFinding(c.SubjectOf(entity.Life), "health", *entity.Life.Health.At(max(earliest, c.UpdateTick)), sprite.Health,
			"all health up to tick %d has arrived, and the host has not had the client's value since that tick", mustKnow).CarriedBy(protocol.KindHealth))
	}
}

// Rules are a game's own checks for one room. They are optional: this package's checks run without them.
type Rules interface {
	// Step is called with each of the host's frames, after the frame is added to the room's history.
	Step(*protocol.Frame)
	// NewChecks returns the checks for one connection. They report their findings through the checker.
	NewChecks(*Checker) Checks
}

// Checks are a game's own checks for one connection.
type Checks interface {
	// CopyScene returns a copy of a view's scene, to be checked later. It may reuse old, which is an earlier copy or
	// nil.
	CopyScene(scene, old any) any
	// Check checks the checker's current frame, after the engine's checks have run.
	Check()
	// Observe is called with the connection's host and client events as they happen, and with the room's
	// [host.Stepped] events. It is not called for a recording.
	Observe(protocol.Event, Connection)
}

// Connection is a connection whose two ends are both in this process.
type Connection interface {
	// Report records a finding about the current moment, rather than about a rendered frame.
	Report(*Finding)
	// Reissued returns the current value of [RenderedFrame.Reissued].
	Reissued() model.Tick
}

// noRules is the Rules and Checks of a game that has none.
type noRules struct{}

func (noRules) Step(*protocol.Frame)               {}
func (noRules) NewChecks(*Checker) Checks          { return noRules{} }
func (noRules) CopyScene(_, _ any) any             { return nil }
func (noRules) Check()                             {}
func (noRules) Observe(protocol.Event, Connection) {}
