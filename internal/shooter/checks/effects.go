package checks

import (
	"math"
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

// death is the effect that a kill on the stream allows.
type death struct {
	kind   world.EffectKind
	radius float64
	until  time.Duration // the client time by which the effect must be over
}

// continuous reports whether this frame closely follows the previous frame, with no snapshot in between. Only then
// must effects be visible, because a snapshot plays none.
func (c *checker) continuous() bool {
	return c.Previous.Checked && !c.History.FromRecording && len(c.Arrived.Snapshots) == 0 && c.Elapsed <= maxFrameGap
}

// checkSprites checks the hurt flashes of the drawn entities, and the death effects of the entities just removed.
func (c *checker) checkSprites() {
	for _, entity := range c.Entities {
		if entity.Sprite >= 0 && entity.Sprite < len(c.view.Sprites) {
			c.checkHurtFlash(entity, &c.view.Sprites[entity.Sprite])
		}
	}
	for _, entity := range c.Removed {
		c.checkDeathEffect(entity)
	}
}

// checkHurtFlash checks that an entity flashes when it loses health or shield, and at no other time. It also adds
// enemies to c.targets, the list of what the player's bullets could have hit in this frame.
func (c *checker) checkHurtFlash(entity *check.TrackedEntity, sprite *world.Sprite) {
	previous, drawnBefore := entity.GameState.(*drawnSprite)
	if !drawnBefore {
		previous = &drawnSprite{pos: sprite.Pos}
		entity.GameState = previous
	}
	if sprite.Kind.Role() == world.Enemy {
		// The enemy may have been anywhere along its move in the unchecked frames since the previous frame.
		c.targets = append(c.targets, target{sprite.Pos, sprite.Kind.Radius().Pixels() + sprite.Pos.Sub(previous.pos).Len()})
	}
	// Note when the health or another field may last have changed, because a flash is allowed for a while after that.
	// A loss and an equal gain can arrive together and leave the displayed value unchanged, so consult the host's
	// history too.
	if !drawnBefore || sprite.Health != previous.health || entity.Life.Fields.Changed(c.Previous.StreamTick, c.StreamTick) || entity.Life.Health.Changed(entity.PreviousHealthFrom, c.NewestKnownTick()) {
		previous.changedAt = c.ClientTime
	}
	maxFlashTime := longestFlash
	if sprite.Kind == world.KindShip {
		maxFlashTime = longestShipFlash
	}
	// A missing flash is reported only if this frame follows the previous frame without a break.
	switch {
	case sprite.Hurt && c.ClientTime > previous.changedAt+maxFlashTime:
		c.Report(check.NewFinding(c.SubjectOf(entity.Life), "hurt", false, true, "the entity flashes, although it has lost no health or shield for %v", maxFlashTime).CarriedBy(protocol.KindHealth))
	case !sprite.Hurt && drawnBefore && (sprite.Health < previous.health || sprite.Shield < previous.shield) && c.continuous():
		c.Report(check.NewFinding(c.SubjectOf(entity.Life), "hurt", true, false, "the entity lost health or shield, but does not flash").CarriedBy(protocol.KindHealth))
	}
	previous.pos = sprite.Pos
	previous.health, previous.shield = sprite.Health, sprite.Shield
}

// maySpark reports whether a player's bullet can have hit a drawn enemy since the previous frame. The bullet is at
// pos, and moves by velocity each tick. Such a hit shows a spark, and excuses the client from drawing the bullet.
func (c *checker) maySpark(pos, velocity world.Point) bool {
	// Without an earlier frame or the host's history, a hit cannot be ruled out.
	if !c.Previous.Checked || !c.History.Has(c.StreamTick) {
		return true
	}
	// The unchecked frames in between can have any view time between the two checked frames, or slightly outside.
	distanceFlown := velocity.Len() * (math.Abs(float64(c.view.Time-c.Previous.Time)) + 1)
	touches := func(t target) bool {
		off, reach := pos.Sub(t.pos), t.reach+distanceFlown
		return off.Dot(off) <= reach*reach
	}
	if slices.ContainsFunc(c.targets, touches) || slices.ContainsFunc(c.previousTargets, touches) {
		return true
	}
	// The bullet may have hit an enemy that has despawned since, at a position that no checked frame shows. Accept a
	// nearby spark as evidence. A recording has no sparks, so there any progress of the stream is enough.
	return c.StreamTick > c.Previous.StreamTick && (c.History.FromRecording || slices.ContainsFunc(c.view.Effects, func(e world.Effect) bool {
		return e.Kind == world.Spark && touches(target{pos: e.Pos})
	}))
}

// deathOf returns the effect that is expected for a killed entity, given the client time at which the client learned of
// the kill.
func deathOf(life *check.Lifetime, learnedAt time.Duration) death {
	kind := shooter.KindOf(&life.Fields[0].Value)
	switch radius := kind.Radius().Pixels(); {
	case kind.Role() == world.Pickup:
		return death{world.Collected, radius, learnedAt + longestPickupEffect}
	case kind.IsBoss():
		return death{world.Explosion, radius, learnedAt + longestBossExplosion}
	default:
		return death{world.Explosion, radius, learnedAt + longestExplosion}
	}
}

// shownBy reports whether a drawn effect is of the kind and size that this death allows.
func (d death) shownBy(e world.Effect) bool { return e.Kind == d.kind && e.Radius == d.radius }

// checkDeathEffect checks that a killed entity leaves an effect near the position where it was last drawn.
func (c *checker) checkDeathEffect(entity *check.TrackedEntity) {
	previous, drawn := entity.GameState.(*drawnSprite)
	// No effect is due if the entity was never drawn or not killed, after a break in the frames, or if the list of effects is full.
	if !drawn || !entity.Life.Killed || !c.continuous() || len(c.view.Effects) >= shooter.MaxEffects {
		return
	}
	// If the entity may have jumped since it was last drawn, accept the effect at any position.
	expected, anywhere := deathOf(entity.Life, c.ClientTime), c.MayJump(entity)
	if !slices.ContainsFunc(c.view.Effects, func(effect world.Effect) bool {
		return expected.shownBy(effect) && (anywhere || effect.Pos.Sub(previous.pos).Len() <= maxExplosionOffset)
	}) {
		finding := check.NewFinding(c.SubjectOf(entity.Life), "effect", "killed on tick "+check.Format(entity.Life.DespawnTick), "no effect", "a killed entity must show its death effect where it was drawn")
		finding.Absent = true
		c.Report(finding)
	}
}

// checkEffects checks that each explosion or pickup effect has a recent kill. It also rotates c.targets for the next
// frame.
func (c *checker) checkEffects() {
	c.targets, c.previousTargets = c.previousTargets[:0], c.targets
	c.deaths = slices.DeleteFunc(c.deaths, func(d death) bool { return c.ClientTime > d.until })
	streamAdvanced := c.Previous.Checked && c.StreamTick > c.Previous.StreamTick
	// The kills are unknown if they precede the first frame, or if the history no longer has them.
	// Then accept any effect until the longest effect would have ended.
	if !c.Previous.Checked && len(c.view.Effects) > 0 || streamAdvanced && !c.History.Has(c.Previous.StreamTick) {
		c.anyEffectUntil = c.ClientTime + longestBossExplosion
	}
	// Add the kills that the reliable stream has delivered since the previous frame.
	if streamAdvanced {
		for _, life := range c.History.Lifetimes {
			if life.Killed && c.Previous.StreamTick < life.DespawnTick && life.DespawnTick <= c.StreamTick {
				c.deaths = append(c.deaths, deathOf(life, c.ClientTime))
			}
		}
	}
	// Each effect needs a kill of a matching kind, and there cannot be more effects than kills. Sparks come from hits, not kills.
	effects := 0
	for _, effect := range c.view.Effects {
		if effect.Kind == world.Spark || c.ClientTime <= c.anyEffectUntil {
			continue
		}
		effects++
		if effects > len(c.deaths) || !slices.ContainsFunc(c.deaths, func(d death) bool { return d.shownBy(effect) }) {
			c.Suspect(check.Subject{Kind: "effect"}, "exists", false, effect.Pos, "the client draws an effect, but the stream has carried no matching kill recently")
		}
	}
}
