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
	// Upper bounds on how long a hurt entity flashes and an explosion plays.
	longestFlash     = 250 * time.Millisecond
	longestExplosion = 600 * time.Millisecond
	// Upper bounds for the longer effects: a ship's hurt flash, a collected pickup's label and a boss's explosion.
	longestShipFlash, longestPickupEffect, longestBossExplosion = 500 * time.Millisecond, 1100 * time.Millisecond, 2200 * time.Millisecond
	// maxFrameGap is the longest time between two frames in which no effect can both start and end.
	maxFrameGap = 60 * time.Millisecond
)

// maxExplosionOffset is how far from its last drawn position an entity may explode, in pixels.
const maxExplosionOffset = 100

// drawnSprite is how an entity was last drawn.
type drawnSprite struct {
	pos            world.Point
	health, shield int32
	changedAt      time.Duration
}

// target is a drawn enemy. The client removes a player's bullet that comes within reach of it.
type target struct {
	pos   world.Point
	reach float64
}

// death is the effect that a kill on the stream allows. A zero radius allows any effect.
type death struct {
	kind   world.EffectKind
	radius float64
	until  time.Duration // the client time by which the effect must be over
}

// continuous reports whether this frame closely follows the previous frame, with no snapshot in between. Only then
// must effects be visible, because a snapshot plays none.
func (c *checker) continuous() bool {
	return c.Previous.Checked && !c.History.FromRecording && len(c.Arrived.Snapshots) == 0 && c.ClientTime <= c.Previous.ClientTime+maxFrameGap
}

// checkSprites checks the hurt flashes of the drawn entities, and the death effects of the entities just removed.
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

// checkHurtFlash checks that an entity flashes when it loses health or shield, and at no other time. It also adds
// enemies to c.targets.
func (c *checker) checkHurtFlash(f *check.TrackedEntity, s *world.Sprite) {
	was, drawn := f.GameState.(*drawnSprite)
	if !drawn {
		was = &drawnSprite{pos: s.Pos}
		f.GameState = was
	}
	if s.Kind.Role() == world.Enemy {
		// The enemy may have been anywhere along its move in the unchecked frames since the previous frame.
		c.targets[0] = append(c.targets[0], target{s.Pos, s.Kind.Radius().Pixels() + s.Pos.Sub(was.pos).Len()})
	}
	// A loss and an equal gain can arrive together and leave the displayed value unchanged, so consult the host's
	// history too.
	if !drawn || s.Health != was.health || f.Life.Fields.Changed(c.Previous.StreamTick, c.StreamTick) || f.Life.Health.Changed(f.PreviousHealthFrom, c.NewestKnownTick()) {
		was.changedAt = c.ClientTime
	}
	longest := longestFlash
	if s.Kind == world.KindShip {
		longest = longestShipFlash
	}
	switch {
	case s.Hurt && c.ClientTime > was.changedAt+longest:
		c.Report(check.NewFinding(c.SubjectOf(f.Life), "hurt", false, true, "the entity flashes, although it has lost no health or shield for %v", longest).CarriedBy(protocol.KindHealth))
	case !s.Hurt && drawn && (s.Health < was.health || s.Shield < was.shield) && c.continuous():
		c.Report(check.NewFinding(c.SubjectOf(f.Life), "hurt", true, false, "the entity lost health or shield, but does not flash").CarriedBy(protocol.KindHealth))
	}
	was.pos = s.Pos
	was.health, was.shield = s.Health, s.Shield
}

// maySpark reports whether a player's bullet can have hit a drawn enemy since the previous frame. The bullet is at
// pos, and moves by step each tick.
func (c *checker) maySpark(pos, step world.Point) bool {
	if !c.Previous.Checked || !c.History.Has(c.StreamTick) {
		return true
	}
	// The unchecked frames in between can have any view time between the two checked frames, or slightly outside.
	elapsed := max(c.view.Time-c.Previous.Time, c.Previous.Time-c.view.Time)
	flown := step.Len() * float64(elapsed+1)
	touches := func(t target) bool {
		off, reach := pos.Sub(t.pos), t.reach+flown
		return off.Dot(off) <= reach*reach
	}
	if slices.ContainsFunc(c.targets[0], touches) || slices.ContainsFunc(c.targets[1], touches) {
		return true
	}
	// The bullet may have hit an enemy that has despawned since, at a position that no checked frame shows. Accept a
	// nearby spark as evidence.
	return c.StreamTick > c.Previous.StreamTick && (c.History.FromRecording || slices.ContainsFunc(c.view.Effects, func(e world.Effect) bool {
		return e.Kind == world.Spark && touches(target{pos: e.Pos})
	}))
}

// deathOf returns the effect that is expected for an entity whose kill the client learned of at time at.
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

// checkDeathEffect checks that a killed entity leaves an effect near the position where it was last drawn.
func (c *checker) checkDeathEffect(f *check.TrackedEntity) {
	was, drawn := f.GameState.(*drawnSprite)
	if !drawn || !f.Life.Killed || !c.continuous() || len(c.view.Effects) >= shooter.MaxEffects {
		return
	}
	d, anywhere := deathOf(f.Life, c.ClientTime), c.MayJump(f)
	if !slices.ContainsFunc(c.view.Effects, func(e world.Effect) bool {
		return d.shownBy(e) && (anywhere || e.Pos.Sub(was.pos).Len() <= maxExplosionOffset)
	}) {
		finding := check.NewFinding(c.SubjectOf(f.Life), "effect", "killed on tick "+check.Format(f.Life.DespawnTick), "no effect", "a killed entity must show its death effect where it was drawn")
		finding.Absent = true
		c.Report(finding)
	}
}

// checkEffects checks that each explosion or pickup effect has a recent kill. It also rotates c.targets for the next
// frame.
func (c *checker) checkEffects() {
	c.targets[0], c.targets[1] = c.targets[1][:0], c.targets[0]
	c.deaths = slices.DeleteFunc(c.deaths, func(d death) bool { return c.ClientTime > d.until })
	if c.StreamTick > c.Previous.StreamTick && c.Previous.Checked {
		if !c.History.Has(c.Previous.StreamTick) {
			c.deaths = append(c.deaths, death{until: c.ClientTime + longestBossExplosion}) // the kills are unknown, so allow any effect
		}
		for _, life := range c.History.Lifetimes {
			if life.Killed && c.Previous.StreamTick < life.DespawnTick && life.DespawnTick <= c.StreamTick {
				c.deaths = append(c.deaths, deathOf(life, c.ClientTime))
			}
		}
	}
	effects := 0
	for _, e := range c.view.Effects {
		if e.Kind == world.Spark || !c.Previous.Checked || slices.ContainsFunc(c.deaths, func(d death) bool { return d.radius == 0 }) {
			continue
		}
		effects++
		if effects > len(c.deaths) || !slices.ContainsFunc(c.deaths, func(d death) bool { return d.shownBy(e) }) {
			c.Report(check.NewFinding(check.Subject{Kind: "effect"}, "exists", false, e.Pos, "the client draws an effect, but the stream has carried no matching kill recently"))
		}
	}
	if !c.Previous.Checked && len(c.view.Effects) > 0 {
		c.deaths = append(c.deaths, death{until: c.ClientTime + longestBossExplosion})
	}
}
