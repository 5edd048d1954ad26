package check

import (
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

func (c *Checker) checkGlobal() {
	if host := c.History.Global(c.StreamTick); host != c.View.Global {
		c.reportDesyncs(c.kindSubject(protocol.KindGlobal), protocol.Differences(0, host, c.View.Global))
	}
}

// checkEntities walks the host's entities and the picture's together. The stream loses
// nothing, so what it carries is held to the very tick of the newest stream message.
func (c *Checker) checkEntities() {
	sprites, next := c.View.Sprites, 0
	old, figures := c.Entities, c.spare[:0]
	motion := c.newMotionCheck()
	passBelow := func(id model.EntityID) {
		for ; next < len(sprites) && sprites[next].ID < id; next++ {
			stray := Subject{Entity: sprites[next].ID, Kind: c.History.Schema.KindOf(&sprites[next].Fields)}
			c.reportDesyncs(stray, []protocol.Difference{protocol.ExistenceDifference(0, false)})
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
		passBelow(life.ID)
		var f *TrackedEntity
		if len(old) > 0 && old[0].Life.ID == life.ID {
			f, old = old[0], old[1:]
		}
		if f == nil || f.Life != life || c.restoredBySnapshot(f) {
			f = c.newTrackedEntity(life, c.StreamTick)
		}
		figures = append(figures, f)
		if next == len(sprites) || sprites[next].ID != life.ID {
			c.checkAbsence(f)
			continue
		}
		f.Sprite = next
		c.checkSprite(f, &sprites[next], &motion)
		next++
	}
	passBelow(math.MaxUint64)
	c.Entities, c.spare = figures, c.Entities
}

// restoredBySnapshot reports whether a snapshot has brought back an entity that the client was made to forget, perhaps between two pictures.
func (c *Checker) restoredBySnapshot(f *TrackedEntity) bool {
	return f.drawn && f.spawnKnownAt < c.Delivery.SnapshotTick && slices.Contains(c.injectedLosses, f.Life.ID)
}

func (c *Checker) newTrackedEntity(life *Lifetime, listedAt model.Tick) *TrackedEntity {
	schema, fields := c.History.Schema, life.Fields.At(c.StreamTick)
	f := &TrackedEntity{Life: life, Sprite: -1, spawnKnownAt: listedAt, partner: schema.AvatarSeat(life.ID, fields)}
	f.precomputed = c.Settings.LookAhead && schema.IsPrecomputed(fields)
	if f.partner == c.Seat || int(f.partner) >= schema.Seats {
		f.partner = model.NoSeat
	}
	return f
}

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

func (c *Checker) reportDesyncs(thing Subject, differences []protocol.Difference) {
	for _, d := range differences {
		f := NewFinding(thing, d.Field, d.Host, d.Client, "the client has had the whole stream up to tick %d, and the host's value is of that tick", c.StreamTick)
		f.Desync = true
		c.Report(f)
	}
}

// checkAbsence allows a spawned entity not to be drawn while its first sample is on the way.
func (c *Checker) checkAbsence(f *TrackedEntity) {
	if f.drawn {
		f.spawnKnownAt = 0
	}
	*f = *c.newTrackedEntity(f.Life, f.spawnKnownAt)
	sampled := f.precomputed || f.spawnKnownAt <= c.Delivery.motionTick && c.Delivery.motionTick < f.Life.DespawnTick
	if f.spawnKnownAt > 0 && (!sampled || c.NewestKnownTick() >= f.Life.DespawnTick) {
		return
	}
	finding := NewFinding(c.SubjectOf(f.Life), "exists", true, false, "the stream has spawned it, and a sample of it has arrived")
	finding.LostSpawn = true
	c.Report(finding)
}

// checkHealth takes any health that the host has had, from the newest tick that the client must know to the newest that it can.
func (c *Checker) checkHealth(f *TrackedEntity, s *model.Sprite) {
	// Nothing more is sent of an entity that has gone, while the stream has yet to say so.
	from := f.healthFrom
	f.PreviousHealthFrom = from
	if c.Delivery.RepeatedTick+c.Delivery.RepeatInterval <= f.Life.DespawnTick && (!c.Delivery.Estimated || c.UpdateTick < f.Life.DespawnTick) {
		from = max(from, c.Delivery.RepeatedTick)
	}
	if since, had := f.Life.Health.Find(s.Health, from, c.NewestKnownTick()); had {
		f.healthFrom = since
	} else if c.History.Has(max(from, f.Life.SpawnTick)) && c.History.Has(c.NewestKnownTick()) {
		c.Report(NewFinding(c.SubjectOf(f.Life), "health", *f.Life.Health.At(max(from, c.UpdateTick)), s.Health,
			"the client has been told all health as of tick %d, and the host has not had this value since", max(from, f.Life.SpawnTick)).CarriedBy(protocol.KindHealth))
	}
}
