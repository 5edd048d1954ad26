package game

import (
	"math"
	"math/bits"
	"time"

	"ghostfire/snapshot"
	"ghostfire/world"
)

// A client ends the ships' bullets where they strike an enemy on screen, since the host's word would come a
// round trip later. It judges as the host does, on whole ticks, so that the two agree.

const (
	// maxUnjudged is the most ticks that one frame catches up on. A slower picture lets the host's word end the rest.
	maxUnjudged = 5
	// enemyStride is more pixels than any enemy flies in a tick.
	enemyStride = 9
)

// target is an enemy as it is drawn.
type target struct {
	pos    world.Point
	around float64 // the square of the distance within which a bullet is worth a closer look
	sprite *snapshot.Sprite
}

func (s *scene) judgeShots(now time.Duration) {
	moment := s.replica.Moment(now)
	last := world.Tick(math.Floor(float64(moment)))
	first := max(s.judged+1, last-maxUnjudged+1)
	s.judged, s.strikes = last, s.strikes[:0]
	for tick := first; tick <= last; tick++ {
		ago := moment - world.Moment(tick)
		s.listTargets(tick, ago)
		for v := range s.shots.volleys {
			if v.Pattern.Friendly() && v.Armed(tick) {
				s.judgeVolley(now, v, tick, ago)
			}
		}
	}
}

func (s *scene) listTargets(tick world.Tick, ago world.Moment) {
	s.targets = s.targets[:0]
	for sprite := range s.replica.Drawn {
		if hostile(&sprite.Fields, tick) {
			around := KindOf(&sprite.Fields).Reach().Pixels() + enemyStride*float64(ago)
			s.targets = append(s.targets, target{sprite.Pos, around * around, sprite})
		}
	}
}

func (s *scene) judgeVolley(now time.Duration, v *world.Volley, tick world.Tick, ago world.Moment) {
	for live := v.Live(tick); live != 0; live &= live - 1 {
		i := bits.TrailingZeros32(live)
		pos, _ := v.Bullet(i, world.Moment(tick))
		if struck := s.struckAt(pos, ago); struck != nil {
			v.Gone |= 1 << i
			s.strikes = append(s.strikes, world.Strike{Shot: v.Shot(i), Tick: tick, Target: struck.ID})
			s.addEffect(world.Effect{Kind: world.Spark, Pos: pos}, now)
		}
	}
}

// struckAt returns the first enemy that a bullet touched so many ticks ago, or nil.
func (s *scene) struckAt(pos world.Point, ago world.Moment) *snapshot.Sprite {
	for i := range s.targets {
		t := &s.targets[i]
		if off := pos.Sub(t.pos); off.Dot(off) > t.around {
			continue
		}
		if pos.Sub(s.replica.PosAt(t.sprite, ago)).Len() <= KindOf(&t.sprite.Fields).Reach().Pixels() {
			return t.sprite
		}
	}
	return nil
}
