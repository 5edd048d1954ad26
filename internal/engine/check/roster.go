package check

import (
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

func (c *Checker) checkGlobal() {
	if host := c.History.Global(c.Stream); host != c.View.Global {
		c.checkStreamed(c.named(protocol.KindGlobal), protocol.Differences(0, host, c.View.Global))
	}
}

// checkRoster walks the host's entities and the picture's together. The stream loses
// nothing, so what it carries is held to the very tick of the newest stream message.
func (c *Checker) checkRoster() {
	sprites, next := c.View.Sprites, 0
	old, figures := c.Entities, c.spare[:0]
	motion := c.newMotionCheck()
	passBelow := func(id model.EntityID) {
		for ; next < len(sprites) && sprites[next].ID < id; next++ {
			stray := Subject{Entity: sprites[next].ID, Kind: c.History.Schema.KindOf(&sprites[next].Fields)}
			c.checkStreamed(stray, []protocol.Difference{protocol.ExistenceDifference(0, false)})
		}
		for ; len(old) > 0 && old[0].Life.ID < id; old = old[1:] {
			c.Departed = append(c.Departed, old[0])
		}
	}
	for _, newest := range c.History.Lives {
		life := newest.On(c.Stream)
		if life == nil {
			continue
		}
		passBelow(life.ID)
		var f *TrackedEntity
		if len(old) > 0 && old[0].Life.ID == life.ID {
			f, old = old[0], old[1:]
		}
		if f == nil || f.Life != life || c.relearnt(f) {
			f = c.newFigure(life, c.Stream)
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

// relearnt reports whether a snapshot has brought back an entity that the client was made to forget, perhaps between two pictures.
func (c *Checker) relearnt(f *TrackedEntity) bool {
	return f.drawn && f.listedAt < c.Delivery.Snapshot && slices.Contains(c.planted, f.Life.ID)
}

func (c *Checker) newFigure(life *Lifetime, listedAt model.Tick) *TrackedEntity {
	schema, fields := c.History.Schema, life.Fields.At(c.Stream)
	f := &TrackedEntity{Life: life, Sprite: -1, listedAt: listedAt, partner: schema.AvatarSeat(life.ID, fields)}
	f.settled = c.Settings.LookAhead && schema.IsPrecomputed(fields)
	if f.partner == c.Seat || int(f.partner) >= schema.Seats {
		f.partner = model.NoSeat
	}
	return f
}

func (c *Checker) checkSprite(f *TrackedEntity, s *model.Sprite, motion *motionCheck) {
	fields := f.Life.Fields.At(c.Stream)
	if *fields != s.Fields {
		c.checkStreamed(c.SubjectOf(f.Life), c.History.Schema.FieldDifferences(s.ID, fields, &s.Fields))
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

func (c *Checker) checkStreamed(thing Subject, differences []protocol.Difference) {
	for _, d := range differences {
		f := NewFinding(thing, d.Field, d.Host, d.Client, "the client has had the whole stream up to tick %d, and the host's value is of that tick", c.Stream)
		f.Desync = true
		c.Found(f)
	}
}

// checkAbsence allows a spawned entity not to be drawn while its first sample is on the way.
func (c *Checker) checkAbsence(f *TrackedEntity) {
	if f.drawn {
		f.listedAt = 0
	}
	*f = *c.newFigure(f.Life, f.listedAt)
	sampled := f.settled || f.listedAt <= c.Delivery.motion && c.Delivery.motion < f.Life.Died
	if f.listedAt > 0 && (!sampled || c.Known() >= f.Life.Died) {
		return
	}
	finding := NewFinding(c.SubjectOf(f.Life), "exists", true, false, "the stream has spawned it, and a sample of it has arrived")
	finding.Lost = true
	c.Found(finding)
}

// checkHealth takes any health that the host has had, from the newest tick that the client must know to the newest that it can.
func (c *Checker) checkHealth(f *TrackedEntity, s *model.Sprite) {
	// Nothing more is sent of an entity that has gone, while the stream has yet to say so.
	from := f.HealthFrom
	f.EarlierHealthFrom = from
	if c.Delivery.Repeated+c.Delivery.RepeatTime <= f.Life.Died && (!c.Delivery.Presumed || c.Newest < f.Life.Died) {
		from = max(from, c.Delivery.Repeated)
	}
	if since, had := f.Life.Health.Had(s.Health, from, c.Known()); had {
		f.HealthFrom = since
	} else if c.History.Has(max(from, f.Life.Born)) && c.History.Has(c.Known()) {
		c.Found(NewFinding(c.SubjectOf(f.Life), "health", *f.Life.Health.At(max(from, c.Newest)), s.Health,
			"the client has been told all health as of tick %d, and the host has not had this value since", max(from, f.Life.Born)).In(protocol.KindHealth))
	}
}
