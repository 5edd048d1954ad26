package check

import (
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// checkGlobal checks that the global state equals the host's on the tick of the newest stream message.
func (c *Checker) checkGlobal() {
	if host := c.History.Global(c.StreamTick); host != c.View.Global {
		c.reportDesyncs(c.kindSubject(protocol.KindGlobal), protocol.Differences(0, host, c.View.Global))
	}
}

// checkEntities compares the frame's sprites with the host's entities, and updates c.Entities and c.Removed. All the
// lists are sorted by ID. The stream is reliable, so everything that it carries must equal the host's state on the
// tick of the newest stream message.
func (c *Checker) checkEntities() {
	sprites, next := c.View.Sprites, 0
	old, tracked := c.Entities, c.spare[:0]
	motion := c.newMotionCheck()
	skipUnmatchedBelow := func(id model.EntityID) {
		for ; next < len(sprites) && sprites[next].ID < id; next++ {
			extra := Subject{Entity: sprites[next].ID, Kind: c.History.Schema.KindOf(&sprites[next].Fields)}
			c.reportDesyncs(extra, []protocol.Difference{protocol.ExistenceDifference(0, false)})
		}
		for ; len(old) > 0 && old[0].Life.ID < id; old = old[1:] {
			c.Removed = append(c.Removed, old[0])
		}
	}
	for _, newest := range c.History.Lifetimes {
		life := newest.At(c.StreamTick)
		if life == nil {
			continue
		}
		skipUnmatchedBelow(life.ID)
		var f *TrackedEntity
		if len(old) > 0 && old[0].Life.ID == life.ID {
			f, old = old[0], old[1:]
		}
		if f == nil || f.Life != life || c.restoredBySnapshot(f) {
			f = c.newTrackedEntity(life, c.StreamTick)
		}
		tracked = append(tracked, f)
		if next == len(sprites) || sprites[next].ID != life.ID {
			c.checkAbsence(f)
			continue
		}
		f.Sprite = next
		c.checkSprite(f, &sprites[next], &motion)
		next++
	}
	skipUnmatchedBelow(math.MaxUint64)
	c.Entities, c.spare = tracked, c.Entities
}

// restoredBySnapshot reports whether a snapshot has restored an entity that an injected fault removed. Both can happen
// between two frames.
func (c *Checker) restoredBySnapshot(f *TrackedEntity) bool {
	return f.drawn && f.spawnKnownAt < c.Delivery.SnapshotTick && slices.Contains(c.injectedLosses, f.Life.ID)
}

func (c *Checker) newTrackedEntity(life *Lifetime, spawnKnownAt model.Tick) *TrackedEntity {
	schema, fields := c.History.Schema, life.Fields.At(c.StreamTick)
	f := &TrackedEntity{Life: life, Sprite: -1, spawnKnownAt: spawnKnownAt, partner: schema.AvatarSeat(life.ID, fields)}
	f.precomputed = c.Settings.LookAhead && schema.IsPrecomputed(fields)
	if f.partner == c.Seat || int(f.partner) >= schema.Seats {
		f.partner = model.NoSeat
	}
	return f
}

// checkSprite checks a drawn entity's fields, health and motion. The motion of a predicted avatar is left to
// checkAvatar.
func (c *Checker) checkSprite(f *TrackedEntity, s *model.Sprite, motion *motionCheck) {
	fields := f.Life.Fields.At(c.StreamTick)
	if *fields != s.Fields {
		c.reportDesyncs(c.SubjectOf(f.Life), c.History.Schema.FieldDifferences(s.ID, fields, &s.Fields))
	}
	c.checkHealth(f, s)
	own := c.own == nil && c.History.Schema.IsAvatar(c.Seat, s.ID, fields)
	if own {
		c.own = f
	}
	if !own || !c.Settings.Prediction {
		motion.check(f, s)
	}
	f.drawn = true
}

// reportDesyncs reports each difference in state that the stream carries as a desync.
func (c *Checker) reportDesyncs(subject Subject, differences []protocol.Difference) {
	for _, d := range differences {
		f := NewFinding(subject, d.Field, d.Host, d.Client, "the client has applied the whole stream up to tick %d, so it must have the host's value for that tick", c.StreamTick)
		f.Desync = true
		c.Report(f)
	}
}

// checkAbsence handles a spawned entity that is not drawn. It reports a lost spawn, unless the entity's first sample
// may still be in flight.
func (c *Checker) checkAbsence(f *TrackedEntity) {
	if f.drawn {
		f.spawnKnownAt = 0
	}
	*f = *c.newTrackedEntity(f.Life, f.spawnKnownAt)
	sampled := f.precomputed || f.spawnKnownAt <= c.Delivery.motionTick && c.Delivery.motionTick < f.Life.DespawnTick
	if f.spawnKnownAt > 0 && (!sampled || c.NewestKnownTick() >= f.Life.DespawnTick) {
		return
	}
	finding := NewFinding(c.SubjectOf(f.Life), "exists", true, false, "the entity is not drawn, although its spawn and a sample have arrived")
	finding.LostSpawn = true
	c.Report(finding)
}

// checkHealth checks that the displayed health is a value that the host had on some tick between the newest tick that
// the client must know and the newest tick that it can know.
func (c *Checker) checkHealth(f *TrackedEntity, s *model.Sprite) {
	// The host stops repeating an entity's health when it despawns, and the despawn may not have reached the client
	// yet.
	from := f.healthFrom
	f.PreviousHealthFrom = from
	if c.Delivery.RepeatedTick+c.Delivery.RepeatInterval <= f.Life.DespawnTick && (!c.Delivery.Estimated || c.UpdateTick < f.Life.DespawnTick) {
		from = max(from, c.Delivery.RepeatedTick)
	}
	if since, had := f.Life.Health.Find(s.Health, from, c.NewestKnownTick()); had {
		f.healthFrom = since
	} else if c.History.Has(max(from, f.Life.SpawnTick)) && c.History.Has(c.NewestKnownTick()) {
		c.Report(NewFinding(c.SubjectOf(f.Life), "health", *f.Life.Health.At(max(from, c.UpdateTick)), s.Health,
			"all health up to tick %d has arrived, and the host has not had the client's value since that tick", max(from, f.Life.SpawnTick)).CarriedBy(protocol.KindHealth))
	}
}
