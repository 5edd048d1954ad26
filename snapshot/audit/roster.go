package audit

import (
	"math"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/world"
)

// checkRoster walks the host's entities and the picture's together. The stream loses
// nothing, so what it carries is held to the very tick of the newest stream message.
func (c *Checker) checkRoster() {
	sprites, old, figures := c.View.Sprites, c.figures, c.spare[:0]
	motion := c.newMotionCheck()
	passBelow := func(id world.EntityID) {
		for ; len(sprites) > 0 && sprites[0].ID < id; sprites = sprites[1:] {
			c.checkStreamed(entity(sprites[0].ID, sprites[0].Kind), []snapshot.Difference{snapshot.Existence(0, false)})
		}
		for ; len(old) > 0 && old[0].life.ID < id; old = old[1:] {
			c.checkFarewell(old[0])
		}
	}
	for _, newest := range c.history.Lives {
		life := newest.On(c.Stream)
		if life == nil {
			continue
		}
		passBelow(life.ID)
		var f *figure
		if len(old) > 0 && old[0].life.ID == life.ID {
			f, old = old[0], old[1:]
		}
		if f == nil || f.life != life {
			f = &figure{life: life, listedAt: c.Stream}
		}
		figures = append(figures, f)
		if len(sprites) == 0 || sprites[0].ID != life.ID {
			c.checkAbsence(f)
			continue
		}
		c.checkSprite(f, &sprites[0], &motion)
		sprites = sprites[1:]
	}
	passBelow(math.MaxUint64)
	c.figures, c.spare = figures, c.figures
}

func (c *Checker) checkSprite(f *figure, s *world.Sprite, motion *motionCheck) {
	if traits := f.life.Traits.At(c.Stream); *traits != s.Traits {
		c.checkStreamed(entity(s.ID, traits.Kind), snapshot.Differences(s.ID, *traits, s.Traits))
	}
	healthFrom := f.healthFrom
	c.checkHealth(f, s)
	if !c.predicts(s) {
		motion.check(f, s)
	}
	c.checkLook(f, s, healthFrom)
	f.drawn = true
}

func (c *Checker) checkStreamed(thing Thing, differences []snapshot.Difference) {
	for _, d := range differences {
		f := differs(thing, d.Field, d.Host, d.Client, "the client has had the whole stream up to tick %d, and the host's value is of that tick", c.Stream)
		f.Desync = true
		c.found(f)
	}
}

// checkAbsence allows a spawned entity not to be drawn while its first sample is on the way.
func (c *Checker) checkAbsence(f *figure) {
	if f.drawn {
		f.listedAt = 0
	}
	*f = figure{life: f.life, listedAt: f.listedAt}
	sampled := f.listedAt <= c.delivery.motion && c.delivery.motion < f.life.Died
	if f.listedAt > 0 && (!sampled || c.known() >= f.life.Died) {
		return
	}
	finding := differs(thingOf(f.life), "exists", true, false, "the stream has spawned it, and a sample of it has arrived")
	finding.Lost = true
	c.found(finding)
}

// checkHealth takes any health that the host has had, from the newest tick that the client must know to the newest that it can.
func (c *Checker) checkHealth(f *figure, s *world.Sprite) {
	// Nothing more is sent of an entity that has gone, while the stream has yet to say so.
	from := f.healthFrom
	if c.delivery.repeated+repeatTime <= f.life.Died && (!c.delivery.presumed || c.Newest < f.life.Died) {
		from = max(from, c.delivery.repeated)
	}
	if since, had := f.life.Health.Had(s.Health, from, c.known()); had {
		f.healthFrom = since
	} else if c.history.Has(max(from, f.life.Born)) && c.history.Has(c.known()) {
		c.found(differs(thingOf(f.life), "health", *f.life.Health.At(max(from, c.Newest)), s.Health,
			"the client has been told all health as of tick %d, and the host has not had this value since", max(from, f.life.Born)))
	}
}

func thingOf(life *truth.Life) Thing { return entity(life.ID, life.Traits[0].Value.Kind) }
