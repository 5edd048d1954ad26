package checks

import (
	"slices"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

const (
	// longestFlash and longestBlast are longer than a hurt entity flashes and an explosion plays.
	longestFlash = 250 * time.Millisecond
	longestBlast = 600 * time.Millisecond
	// The same for a ship's hurt, a pickup's name and a boss's death, which last longer.
	longestShipFlash, longestClaim, longestBossBlast = 500 * time.Millisecond, 1100 * time.Millisecond, 2200 * time.Millisecond
	// frameGap is the longest between two pictures for which nothing brief can have come and gone.
	frameGap = 60 * time.Millisecond
)

// nearby is how far from its last picture an entity may explode, in pixels.
const nearby = 100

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
	until  time.Duration // its effect is over by then
}

// continuous reports whether this picture follows closely on the last, with no snapshot between: that fires no effects.
func (c *checker) continuous() bool {
	return c.Before.Judged && !c.History.FromRecording && len(c.Arrived.Snapshots) == 0 && c.Animated <= c.Before.Animated+frameGap
}

func (c *checker) checkLooks() {
	for _, f := range c.Entities {
		if f.Sprite >= 0 && f.Sprite < len(c.view.Sprites) {
			c.checkLook(f, &c.view.Sprites[f.Sprite])
		}
	}
	for _, f := range c.Departed {
		c.checkFarewell(f)
	}
}

// checkLook requires an entity to flash when it is hurt, and only then.
func (c *checker) checkLook(f *check.TrackedEntity, s *world.Sprite) {
	was, drawn := f.Own.(*look)
	if !drawn {
		was = &look{pos: s.Pos}
		f.Own = was
	}
	if s.Kind.Role() == world.Enemy {
		// It may have stood anywhere on its way in the frames between the two pictures.
		c.targets[0] = append(c.targets[0], target{s.Pos, s.Kind.Radius().Pixels() + s.Pos.Sub(was.pos).Len()})
	}
	// A loss and a gain may come together, and leave the picture as it was.
	if !drawn || s.Health != was.health || f.Life.Fields.Changed(c.Before.Stream, c.Stream) || f.Life.Health.Changed(f.EarlierHealthFrom, c.Known()) {
		was.changedAt = c.Animated
	}
	longest := longestFlash
	if s.Kind == world.KindShip {
		longest = longestShipFlash
	}
	switch {
	case s.Hurt && c.Animated > was.changedAt+longest:
		c.Found(check.NewFinding(c.SubjectOf(f.Life), "hurt", false, true, "it flashes, and has lost nothing for %v", longest).In(protocol.KindHealth))
	case !s.Hurt && drawn && (s.Health < was.health || s.Shield < was.shield) && c.continuous():
		c.Found(check.NewFinding(c.SubjectOf(f.Life), "hurt", true, false, "it has lost health or shield, and does not flash").In(protocol.KindHealth))
	}
	was.pos = s.Pos
	was.health, was.shield = s.Health, s.Shield
}

// maySpark reports whether a ship's bullet can have touched an enemy on screen since the last picture.
func (c *checker) maySpark(pos, step world.Point) bool {
	if !c.Before.Judged || !c.History.Has(c.Stream) {
		return true
	}
	// The frames between the two pictures may have stood anywhere between their moments, and a little outside.
	elapsed := max(c.view.Time-c.Before.Moment, c.Before.Moment-c.view.Time)
	flown := step.Len() * float64(elapsed+1)
	touches := func(t target) bool {
		off, reach := pos.Sub(t.pos), t.reach+flown
		return off.Dot(off) <= reach*reach
	}
	if slices.ContainsFunc(c.targets[0], touches) || slices.ContainsFunc(c.targets[1], touches) {
		return true
	}
	// An enemy that the stream has taken away since may have been drawn elsewhere, or only then.
	return c.Stream > c.Before.Stream && (c.History.FromRecording || slices.ContainsFunc(c.view.Effects, func(e world.Effect) bool {
		return e.Kind == world.Spark && touches(target{pos: e.Pos})
	}))
}

func deathOf(life *check.Lifetime, at time.Duration) death {
	kind := shooter.KindOf(&life.Fields[0].Value)
	switch radius := kind.Radius().Pixels(); {
	case kind.Role() == world.Pickup:
		return death{world.Collected, radius, at + longestClaim}
	case kind.IsBoss():
		return death{world.Explosion, radius, at + longestBossBlast}
	default:
		return death{world.Explosion, radius, at + longestBlast}
	}
}

func (d death) shownBy(e world.Effect) bool { return e.Kind == d.kind && e.Radius == d.radius }

// checkFarewell requires an entity that was killed to go with an effect, about where it was drawn.
func (c *checker) checkFarewell(f *check.TrackedEntity) {
	was, drawn := f.Own.(*look)
	if !drawn || !f.Life.Killed || !c.continuous() || len(c.view.Effects) >= shooter.MaxEffects {
		return
	}
	d, anywhere := deathOf(f.Life, c.Animated), c.Unsteady(f)
	if !slices.ContainsFunc(c.view.Effects, func(e world.Effect) bool { return d.shownBy(e) && (anywhere || e.Pos.Sub(was.pos).Len() <= nearby) }) {
		finding := check.NewFinding(c.SubjectOf(f.Life), "effect", "killed on tick "+check.Show(f.Life.Died), "gone without one", "what is killed explodes where it was drawn")
		finding.Absent = true
		c.Found(finding)
	}
}

// checkEffects requires a kill for each explosion.
func (c *checker) checkEffects() {
	c.targets[0], c.targets[1] = c.targets[1][:0], c.targets[0]
	c.deaths = slices.DeleteFunc(c.deaths, func(d death) bool { return c.Animated > d.until })
	if c.Stream > c.Before.Stream && c.Before.Judged {
		if !c.History.Has(c.Before.Stream) {
			c.deaths = append(c.deaths, death{until: c.Animated + longestBossBlast}) // it stands for any
		}
		for _, life := range c.History.Lives {
			if life.Killed && c.Before.Stream < life.Died && life.Died <= c.Stream {
				c.deaths = append(c.deaths, deathOf(life, c.Animated))
			}
		}
	}
	blasts := 0
	for _, e := range c.view.Effects {
		if e.Kind == world.Spark || !c.Before.Judged || slices.ContainsFunc(c.deaths, func(d death) bool { return d.radius == 0 }) {
			continue
		}
		blasts++
		if blasts > len(c.deaths) || !slices.ContainsFunc(c.deaths, func(d death) bool { return d.shownBy(e) }) {
			c.Found(check.NewFinding(check.Subject{Kind: "effect"}, "exists", false, e.Pos, "the stream has told of no such kill so lately"))
		}
	}
	if !c.Before.Judged && len(c.view.Effects) > 0 {
		c.deaths = append(c.deaths, death{until: c.Animated + longestBossBlast})
	}
}
