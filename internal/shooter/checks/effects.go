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
	// longestFlash and longestExplosion are longer than a hurt entity flashes and an explosion plays.
	longestFlash     = 250 * time.Millisecond
	longestExplosion = 600 * time.Millisecond
	// The same for a ship's hurt, a pickup's name and a boss's death, which last longer.
	longestShipFlash, longestPickupEffect, longestBossExplosion = 500 * time.Millisecond, 1100 * time.Millisecond, 2200 * time.Millisecond
	// maxFrameGap is the longest between two pictures for which nothing brief can have come and gone.
	maxFrameGap = 60 * time.Millisecond
)

// maxExplosionOffset is how far from its last picture an entity may explode, in pixels.
const maxExplosionOffset = 100

// drawnSprite is how an entity was last drawn.
type drawnSprite struct {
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
	return c.Previous.Checked && !c.History.FromRecording && len(c.Arrived.Snapshots) == 0 && c.ClientTime <= c.Previous.ClientTime+maxFrameGap
}

func (c *checker) checkSprites() {
	for _, f := range c.Entities {
		if f.Sprite >= 0 && f.Sprite < len(c.view.Sprites) {
			c.checkHurtFlash(f, &c.view.Sprites[f.Sprite])
		}
	}
	for _, f := range c.Removed {
		c.checkDeathEffect(f)
	}
}

// checkHurtFlash requires an entity to flash when it is hurt, and only then.
func (c *checker) checkHurtFlash(f *check.TrackedEntity, s *world.Sprite) {
	was, drawn := f.GameState.(*drawnSprite)
	if !drawn {
		was = &drawnSprite{pos: s.Pos}
		f.GameState = was
	}
	if s.Kind.Role() == world.Enemy {
		// It may have stood anywhere on its way in the frames between the two pictures.
		c.targets[0] = append(c.targets[0], target{s.Pos, s.Kind.Radius().Pixels() + s.Pos.Sub(was.pos).Len()})
	}
	// A loss and a gain may come together, and leave the picture as it was.
	if !drawn || s.Health != was.health || f.Life.Fields.Changed(c.Previous.StreamTick, c.StreamTick) || f.Life.Health.Changed(f.PreviousHealthFrom, c.NewestKnownTick()) {
		was.changedAt = c.ClientTime
	}
	longest := longestFlash
	if s.Kind == world.KindShip {
		longest = longestShipFlash
	}
	switch {
	case s.Hurt && c.ClientTime > was.changedAt+longest:
		c.Report(check.NewFinding(c.SubjectOf(f.Life), "hurt", false, true, "it flashes, and has lost nothing for %v", longest).CarriedBy(protocol.KindHealth))
	case !s.Hurt && drawn && (s.Health < was.health || s.Shield < was.shield) && c.continuous():
		c.Report(check.NewFinding(c.SubjectOf(f.Life), "hurt", true, false, "it has lost health or shield, and does not flash").CarriedBy(protocol.KindHealth))
	}
	was.pos = s.Pos
	was.health, was.shield = s.Health, s.Shield
}

// maySpark reports whether a ship's bullet can have touched an enemy on screen since the last picture.
func (c *checker) maySpark(pos, step world.Point) bool {
	if !c.Previous.Checked || !c.History.Has(c.StreamTick) {
		return true
	}
	// The frames between the two pictures may have stood anywhere between their moments, and a little outside.
	elapsed := max(c.view.Time-c.Previous.Time, c.Previous.Time-c.view.Time)
	flown := step.Len() * float64(elapsed+1)
	touches := func(t target) bool {
		off, reach := pos.Sub(t.pos), t.reach+flown
		return off.Dot(off) <= reach*reach
	}
	if slices.ContainsFunc(c.targets[0], touches) || slices.ContainsFunc(c.targets[1], touches) {
		return true
	}
	// An enemy that the stream has taken away since may have been drawn elsewhere, or only then.
	return c.StreamTick > c.Previous.StreamTick && (c.History.FromRecording || slices.ContainsFunc(c.view.Effects, func(e world.Effect) bool {
		return e.Kind == world.Spark && touches(target{pos: e.Pos})
	}))
}

func deathOf(life *check.Lifetime, at time.Duration) death {
	kind := shooter.KindOf(&life.Fields[0].Value)
	switch radius := kind.Radius().Pixels(); {
	case kind.Role() == world.Pickup:
		return death{world.Collected, radius, at + longestPickupEffect}
	case kind.IsBoss():
		return death{world.Explosion, radius, at + longestBossExplosion}
	default:
		return death{world.Explosion, radius, at + longestExplosion}
	}
}

func (d death) shownBy(e world.Effect) bool { return e.Kind == d.kind && e.Radius == d.radius }

// checkDeathEffect requires an entity that was killed to go with an effect, about where it was drawn.
func (c *checker) checkDeathEffect(f *check.TrackedEntity) {
	was, drawn := f.GameState.(*drawnSprite)
	if !drawn || !f.Life.Killed || !c.continuous() || len(c.view.Effects) >= shooter.MaxEffects {
		return
	}
	d, anywhere := deathOf(f.Life, c.ClientTime), c.MayJump(f)
	if !slices.ContainsFunc(c.view.Effects, func(e world.Effect) bool {
		return d.shownBy(e) && (anywhere || e.Pos.Sub(was.pos).Len() <= maxExplosionOffset)
	}) {
		finding := check.NewFinding(c.SubjectOf(f.Life), "effect", "killed on tick "+check.Format(f.Life.DespawnTick), "gone without one", "what is killed explodes where it was drawn")
		finding.Absent = true
		c.Report(finding)
	}
}

// checkEffects requires a kill for each explosion.
func (c *checker) checkEffects() {
	c.targets[0], c.targets[1] = c.targets[1][:0], c.targets[0]
	c.deaths = slices.DeleteFunc(c.deaths, func(d death) bool { return c.ClientTime > d.until })
	if c.StreamTick > c.Previous.StreamTick && c.Previous.Checked {
		if !c.History.Has(c.Previous.StreamTick) {
			c.deaths = append(c.deaths, death{until: c.ClientTime + longestBossExplosion}) // it stands for any
		}
		for _, life := range c.History.Lifetimes {
			if life.Killed && c.Previous.StreamTick < life.DespawnTick && life.DespawnTick <= c.StreamTick {
				c.deaths = append(c.deaths, deathOf(life, c.ClientTime))
			}
		}
	}
	blasts := 0
	for _, e := range c.view.Effects {
		if e.Kind == world.Spark || !c.Previous.Checked || slices.ContainsFunc(c.deaths, func(d death) bool { return d.radius == 0 }) {
			continue
		}
		blasts++
		if blasts > len(c.deaths) || !slices.ContainsFunc(c.deaths, func(d death) bool { return d.shownBy(e) }) {
			c.Report(check.NewFinding(check.Subject{Kind: "effect"}, "exists", false, e.Pos, "the stream has told of no such kill so lately"))
		}
	}
	if !c.Previous.Checked && len(c.view.Effects) > 0 {
		c.deaths = append(c.deaths, death{until: c.ClientTime + longestBossExplosion})
	}
}
