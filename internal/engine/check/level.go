package check

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// This file has the rules for the level, for the entities that move through it by a step function, and for hidden entities.

var levelSubject = Subject{Kind: "level", MessageKind: "level"}

// maxSmallPatch is the most bytes of a level that must not disturb play. They fit in QUIC's first congestion window.
const maxSmallPatch = 10_000

// levelTransfer is the last patch of the level that was not small.
type levelTransfer struct {
	startedAt time.Duration
	bytes     int
}

// checkWorldLevel checks that the level which the host sends, and moves avatars in, equals the world's own level.
// A large level is slow to compare, so it is compared only after a change and once a second.
func (c *connection) checkWorldLevel(frame *protocol.Frame) {
	const largeBytes = 1000
	sent := frame.Level
	if sent == nil || sent.Size() > largeBytes && sent.Since != frame.Tick && frame.Tick%c.monitor.rate.Second() != 0 {
		return
	}
	d, differs := protocol.FirstDifference(frame.WorldLevel, sent.Value())
	if !differs {
		return
	}
	// If the coder would now write other bytes, the world has edited the level.
	cause := "Game.CodeLevel leaves something out"
	if current, _ := c.monitor.schema.NextLevel(sent, frame.WorldLevel, frame.Tick); current != sent {
		cause = "the world has edited it without setting Frame.LevelChanged"
	}
	c.Report(NewFinding(levelSubject, d.Field, d.Host, d.Client, "the level that clients get differs from the world's: %s", cause))
}

// checkLevel checks that the client has the level that the host had on the tick of the newest stream message.
func (c *Checker) checkLevel() {
	if host := *c.History.levels.At(c.StreamTick); host.Digest() != c.View.Level.Digest() {
		d, _ := protocol.FirstDifference(host.Value(), c.View.Level.Value())
		c.reportDesyncs(levelSubject, []protocol.Difference{d})
	}
}

// levelChanged reports whether the host's level changed on a tick in (after, until].
func (h *History) levelChanged(after, until model.Tick) bool {
	return h.Schema.CodeLevel != nil && h.levels.Changed(after, until)
}

// sameLevel reports whether a client whose stream has reached streamTick has the level in which the host moved avatars
// on every tick in (after, until].
func (h *History) sameLevel(streamTick, after, until model.Tick) bool {
	return !h.levelChanged(min(after, streamTick), max(until, streamTick))
}

// followsStep reports whether an entity has the pose in a new frame that its step function gives it.
func (h *History) followsStep(life *Lifetime, tick model.Tick, entity *model.Entity) bool {
	step := h.Schema.StepOf(&entity.Fields)
	return step != nil && tick > life.SpawnTick &&
		step.Run(*life.pose(tick - 1), &entity.Fields, tick, *h.levels.At(tick - 1)) == model.EntityPose{Pos: entity.Pos, Angle: entity.Angle}
}

// checkStepsRepeat checks once a second that each step function gives the same result twice. The other checks would
// take any other result for a move by the world.
func (c *connection) checkStepsRepeat(frame *protocol.Frame) {
	schema := c.monitor.schema
	if len(schema.Steps) == 0 || frame.Tick%c.monitor.rate.Second() != 0 {
		return
	}
	for _, e := range frame.Entities {
		if step := schema.StepOf(&e.Fields); step != nil {
			pose := model.EntityPose{Pos: e.Pos, Angle: e.Angle}
			first, second := step.Run(pose, &e.Fields, frame.Tick+1, frame.Level), step.Run(pose, &e.Fields, frame.Tick+1, frame.Level)
			if first != second {
				c.Report(NewFinding(Subject{Entity: e.ID, Kind: schema.KindOf(&e.Fields)}, "pose", first, second,
					"its step function gives two results for the same arguments: it must use no random numbers and no other state"))
			}
		}
	}
}

// checkStepped checks that an entity is drawn exactly at the host's position if, since its newest sample, only its
// step function has moved it. The argument previousError is the entity's error in the previous frame.
func (c *Checker) checkStepped(entity *TrackedEntity, sprite *model.Sprite, want model.Point, previousError float64) {
	// The rounding of a sample can change the result of a step, as at a corner, so allow a rare miss.
	const missShare, missBurst = 0.05, 2
	life, track := entity.Life, &entity.motion
	// The client has corrected from the previous sample to the newest, so both must be within its reach.
	previousSample := track.back(min(1, track.count-1))
	inReach := c.SpriteTime > model.FracTick(sprite.SampleTick) && c.SpriteTime < model.FracTick(previousSample+protocol.MaxExtrapolation(c.rate))
	known := min(sprite.SampleTick, c.StreamTick) // the client has the fields and the level as of this tick
	wasExact := track.exact
	track.exact = c.Settings.Smoothing == protocol.Extrapolate && life.offStepAt < sprite.SampleTick && !entity.precomputed &&
		inReach && !life.Fields.Changed(known, Never) && !c.History.levelChanged(known, Never) &&
		!life.returned(max(previousSample, c.History.Oldest), sprite.SampleTick) // the client would take that for a rest
	if !wasExact || !track.exact || sprite.SampleTick == track.exactSample {
		return
	}
	track.exactSample = sprite.SampleTick
	c.reached |= reachedSteps
	// An earlier error may still be decaying.
	if track.stepMisses.Exceeded(track.lastError > max(2*rounding, previousError*c.allowanceDecay), missShare, missBurst) {
		c.Suspect(c.SubjectOf(life), "position", want, sprite.Pos,
			"only its step function has moved the entity since its sample of tick %d, so the client must compute the same position", sprite.SampleTick)
	}
}

// checkHidden reports a message that tells the client about an entity which the newest frame hides from it.
// A despawn is allowed, because that is how an entity becomes hidden.
func (c *connection) checkHidden(m *protocol.Message) {
	frame, schema := c.room.wholeFrame, c.monitor.schema
	for i, viewers := range frame.Hidden {
		if !viewers.Has(c.welcome.Seat) {
			continue
		}
		c.checker.reached |= reachedHidden
		entity := &frame.Entities[i]
		kinds := m.KindsForEntity(entity.ID)
		owner := schema.AvatarSeat(entity.ID, &entity.Fields)
		if owner != model.NoSeat && m.Relayed.Present && len(m.Relayed.Value[owner]) > 0 {
			kinds = append(kinds, protocol.KindMotion)
		}
		if len(kinds) > 1 || len(kinds) == 1 && kinds[0] != protocol.KindDespawn {
			subject := Subject{Entity: entity.ID, Kind: schema.KindOf(&entity.Fields)}
			c.Report(NewFinding(subject, "hidden", "hides it", schema.KindNames(kinds), "the host has sent the client something about an entity that is hidden from it"))
		}
	}
}
