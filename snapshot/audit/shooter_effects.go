package audit

import (
	"slices"
	"time"

	"ghostfire/snapshot"
	"ghostfire/world"
)

const (
	// longestFlash and longestBlast are longer than a hurt entity flashes and an explosion plays.
	longestFlash = 250 * time.Millisecond
	longestBlast = 600 * time.Millisecond
	// frameGap is the longest between two pictures for which nothing brief can have come and gone.
	frameGap = 60 * time.Millisecond
)

// effectField names the lack of an explosion.
const effectField = "effect"

// look is how an entity was last drawn.
type look struct {
	pos            world.Point
	health, shield int32
	changedAt      time.Duration
}

// target is an enemy as it is drawn, which ends the ships' bullets that touch it.
type target struct {
	pos   world.Point
	reach float64
}

// death is a kill that the stream has told of.
type death struct {
	kind   world.EffectKind
	radius float64
	at     time.Duration
}

// continuous reports whether this picture follows closely on the last, with no snapshot between: that fires no effects.
func (c *Checker) continuous() bool {
	return c.before.judged && !c.history.Sketchy && len(c.Arrived.Snapshots) == 0 && c.Animated <= c.before.animated+frameGap
}

// checkLook requires an entity to flash when it is hurt, and only then. Its health in the last picture was no older than healthFrom.
func (c *Checker) checkLook(f *figure, s *world.Sprite, healthFrom world.Tick) {
	was := &f.look
	if s.Kind.Role() == world.Enemy {
		// It may have stood anywhere on its way in the frames between the two pictures.
		moved := 0.0
		if f.drawn {
			moved = s.Pos.Sub(was.pos).Len()
		}
		c.shooter.targets[0] = append(c.shooter.targets[0], target{s.Pos, s.Kind.Radius().Pixels() + moved})
	}
	// A loss and a gain may come together, and leave the picture as it was.
	if !f.drawn || s.Health != was.health || f.life.Traits.Changed(c.before.stream, c.Stream) || f.life.Health.Changed(healthFrom, c.known()) {
		was.changedAt = c.Animated
	}
	switch {
	case s.Hurt && c.Animated > was.changedAt+longestFlash:
		c.found(differs(thingOf(f.life), "hurt", false, true, "it flashes, and has lost nothing for %v", longestFlash))
	case !s.Hurt && f.drawn && (s.Health < was.health || s.Shield < was.shield) && c.continuous():
		c.found(differs(thingOf(f.life), "hurt", true, false, "it has lost health or shield, and does not flash"))
	}
	was.pos, was.health, was.shield = s.Pos, s.Health, s.Shield
}

// maySpark reports whether a ship's bullet can have touched an enemy on screen since the last picture.
func (c *Checker) maySpark(pos, step world.Point) bool {
	if !c.before.judged || !c.history.Has(c.Stream) {
		return true
	}
	// The frames between the two pictures may have stood anywhere between their moments, and a little outside.
	elapsed := max(c.View.Moment-c.before.moment, c.before.moment-c.View.Moment)
	flown := step.Len() * float64(elapsed+1)
	touches := func(t target) bool {
		off, reach := pos.Sub(t.pos), t.reach+flown
		return off.Dot(off) <= reach*reach
	}
	if slices.ContainsFunc(c.shooter.targets[0], touches) || slices.ContainsFunc(c.shooter.targets[1], touches) {
		return true
	}
	// An enemy that the stream has taken away since may have been drawn elsewhere, or only then.
	return c.Stream > c.before.stream && (c.history.Sketchy || slices.ContainsFunc(c.View.Effects, func(e world.Effect) bool {
		return e.Kind == world.Spark && touches(target{pos: e.Pos})
	}))
}

func deathOf(kind world.Kind, at time.Duration) death {
	if kind.Role() == world.Pickup {
		return death{world.Collected, kind.Radius().Pixels(), at}
	}
	return death{world.Explosion, kind.Radius().Pixels(), at}
}

func (d death) shownBy(e world.Effect) bool { return e.Kind == d.kind && e.Radius == d.radius }

// checkFarewell requires an entity that was killed to go with an effect, about where it was drawn.
func (c *Checker) checkFarewell(f *figure) {
	if !f.drawn || !f.life.Killed || !c.continuous() || len(c.View.Effects) >= snapshot.MaxEffects {
		return
	}
	// An entity may be drawn far from its last picture when a long wait for its samples has just ended.
	const nearby = 100
	gap := max(f.trail.widestGap(0), float64(c.known()-f.trail.sampled))
	stale := gap > fitReach || f.trail.count < 2 || f.trail.off > nearby/4
	d := deathOf(f.life.Traits[0].Value.Kind, c.Animated)
	if !slices.ContainsFunc(c.View.Effects, func(e world.Effect) bool { return d.shownBy(e) && (stale || e.Pos.Sub(f.look.pos).Len() <= nearby) }) {
		c.found(differs(thingOf(f.life), effectField, "killed on tick "+show(f.life.Died), "gone without one", "what is killed explodes where it was drawn"))
	}
}

// checkEffects requires a kill for each explosion.
func (c *Checker) checkEffects() {
	s := &c.shooter
	s.targets[0], s.targets[1] = s.targets[1][:0], s.targets[0]
	s.deaths = slices.DeleteFunc(s.deaths, func(d death) bool { return c.Animated > d.at+longestBlast })
	if c.Stream > c.before.stream && c.before.judged {
		if !c.history.Has(c.before.stream) {
			s.deaths = append(s.deaths, death{at: c.Animated}) // it stands for any
		}
		for _, life := range c.history.Lives {
			if life.Killed && c.before.stream < life.Died && life.Died <= c.Stream {
				s.deaths = append(s.deaths, deathOf(life.Traits[0].Value.Kind, c.Animated))
			}
		}
	}
	blasts := 0
	for _, e := range c.View.Effects {
		if e.Kind == world.Spark || !c.before.judged || slices.ContainsFunc(s.deaths, func(d death) bool { return d.radius == 0 }) {
			continue
		}
		blasts++
		if blasts > len(s.deaths) || !slices.ContainsFunc(s.deaths, func(d death) bool { return d.shownBy(e) }) {
			c.found(differs(Thing{Kind: "effect"}, "exists", false, e.Pos, "the stream has told of no such kill within %v", longestBlast))
		}
	}
	if !c.before.judged && len(c.View.Effects) > 0 {
		s.deaths = append(s.deaths, death{at: c.Animated})
	}
}
