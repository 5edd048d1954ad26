package shooter

import (
	"math"
	"math/bits"
	"time"

	"ghostfire/world"
)

// A client ends the ships' bullets where they strike an enemy on screen, since the host's word would come a
// round trip later. It judges as the host does, on whole ticks, so that the two agree.

const (
	// maxCatchUpTicks is the most ticks that one frame catches up on. A slower picture lets the host's word end the rest.
	maxCatchUpTicks = 5
	// maxEnemyStep is more pixels than any enemy flies in a tick.
	maxEnemyStep = 9
	// hitSlack is how many pixels off a path may be drawn, for a strike that is known to have happened.
	hitSlack = 0.3
)

// target is an enemy as it is drawn.
type target struct {
	id             world.EntityID
	pos            world.Point
	hitRadius      float64
	searchRadiusSq float64 // the square of the distance within which a bullet is worth a closer look
}

func (s *scene) detectHits(now time.Duration) {
	moment := s.replica.ViewTime(now)
	last := world.Tick(math.Floor(float64(moment)))
	first := max(s.testedTick+1, last-maxCatchUpTicks+1)
	s.testedTick, s.drawnAt = last, moment
	s.hits, s.hostHits = s.hostHits, s.hits[:0]
	for tick := first; tick <= last; tick++ {
		ago := moment - world.FracTick(tick)
		s.listTargets(tick, ago)
		for v := range s.shots.volleys {
			if v.Pattern.Friendly() && v.Armed(tick) {
				s.detectVolleyHits(now, v, tick, ago)
			}
		}
	}
}

func (s *scene) listTargets(tick world.Tick, ago world.FracTick) {
	s.targets = s.targets[:0]
	for sprite := range s.replica.Sprites {
		if hostile(&sprite.Fields, tick) {
			reach := KindOf(&sprite.Fields).HitRadius().Pixels()
			around := reach + maxEnemyStep*float64(ago)
			s.targets = append(s.targets, target{sprite.ID, sprite.Pos, reach, around * around})
		}
	}
}

func (s *scene) detectVolleyHits(now time.Duration, v *world.Volley, tick world.Tick, ago world.FracTick) {
	for live := v.LiveMask(tick); live != 0; live &= live - 1 {
		i := bits.TrailingZeros32(live)
		pos, _ := v.Bullet(i, world.FracTick(tick))
		if struck := s.targetHitAt(pos, ago); struck != 0 {
			v.Removed |= 1 << i
			s.hits = append(s.hits, world.EnemyHit{Shot: v.ShotID(i), Tick: tick, Target: struck})
			s.addEffect(world.Effect{Kind: world.Spark, Pos: pos}, now)
		}
	}
}

// targetHitAt returns the first enemy that a bullet touched so many ticks ago, or 0.
func (s *scene) targetHitAt(pos world.Point, ago world.FracTick) world.EntityID {
	for i := range s.targets {
		t := &s.targets[i]
		if off := pos.Sub(t.pos); off.Dot(off) > t.searchRadiusSq {
			continue
		}
		if at, _ := s.replica.PosAt(t.id, ago); pos.Sub(at).Len() <= t.hitRadius {
			return t.id
		}
	}
	return 0
}

// addHostHits sparks the bullets that the host has ended on a tick that no frame has judged yet, as it does on a very short link.
func (s *scene) addHostHits(now time.Duration, id world.VolleyID, gone uint32, tick world.Tick) {
	sh := s.shots.findOrAdd(id, tick)
	if tick <= s.testedTick || sh == nil || !sh.known || !sh.Pattern.Friendly() {
		return
	}
	for ended := gone &^ sh.Removed & sh.Pattern.FullMask(); ended != 0; ended &= ended - 1 {
		i := bits.TrailingZeros32(ended)
		pos, _ := sh.Bullet(i, world.FracTick(tick))
		if struck := s.hostHitTarget(pos, tick); struck != 0 && len(s.hostHits) < MaxEffects {
			s.hostHits = append(s.hostHits, world.EnemyHit{Shot: sh.ShotID(i), Tick: tick, Target: struck})
			s.addEffect(world.Effect{Kind: world.Spark, Pos: pos}, now)
		}
	}
}

// hostHitTarget returns the enemy that a bullet touches on a tick after the last frame, or 0.
func (s *scene) hostHitTarget(pos world.Point, tick world.Tick) world.EntityID {
	ahead := world.FracTick(tick) - s.drawnAt
	for i := range s.targets {
		t := &s.targets[i]
		if off := pos.Sub(t.pos).Len(); off > t.hitRadius+maxEnemyStep*float64(tick-s.testedTick) {
			continue
		}
		// One that has gone since is likely to have died of it.
		if at, there := s.replica.PosAt(t.id, -ahead); !there || pos.Sub(at).Len() <= t.hitRadius+hitSlack {
			return t.id
		}
	}
	return 0
}
