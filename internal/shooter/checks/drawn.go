package checks

import (
	"math"

	"ghostfire/internal/engine/check"
	"ghostfire/world"
)

// addRecordedShots reconstructs volleys and lasers from one tick of a recording, which has only their visible
// wind-ups, beams and bullets. Anything that disappears counts as removed.
func (s *shotHistory) addRecordedShots(tick world.Tick, view *world.View) {
	drawn := map[*hostVolley]uint32{} // a mask of each volley's visible bullets
	volley := func(id world.VolleyID, pattern world.Pattern, seat world.Seat) *hostVolley {
		v := s.volley(id)
		if v == nil {
			v = s.add(&hostVolley{ID: id, Pattern: pattern, Seat: seat, Announced: tick, Fired: check.Never, Ends: check.Never, Removed: check.Never})
		}
		if _, listed := drawn[v]; !listed {
			drawn[v] = 0
		}
		return v
	}
	for _, w := range view.WindUps {
		v := volley(w.Volley, w.Pattern, world.NoSeat)
		v.Owner = w.Owner
		v.Origin = w.Origin
		v.Angle = w.Angle
	}
	for _, b := range view.Beams {
		v := volley(b.Volley, world.BossBeam, world.NoSeat)
		v.Fired = min(v.Fired, tick)
		v.Origin = b.From
		v.Angle = world.Angle(int64(math.Round(heading(&b) / math.Pi * float64(world.HalfTurn))))
	}
	for _, b := range view.Bullets {
		v := volley(b.Volley, b.Pattern, b.Seat)
		v.Fired = min(v.Fired, tick)
		if v.Fired == tick && len(v.Bullets) < world.MaxBullets {
			v.Bullets = append(v.Bullets, hostBullet{b.Pos, b.Velocity, world.FracTick(math.Inf(1)), check.Never})
		}
		if i := v.find(b.Velocity, 0); i >= 0 {
			drawn[v] |= 1 << i
		}
	}
	s.endUndrawn(tick, drawn)

	for _, trail := range view.Lasers {
		s.Lasers = append(s.Lasers, hostLaser{trail.Seat, tick, trail.Points})
	}
}

// endUndrawn marks the bullets and volleys that are missing from drawn as removed on the given tick.
func (s *shotHistory) endUndrawn(tick world.Tick, drawn map[*hostVolley]uint32) {
	for _, v := range s.flying {
		bullets, stays := drawn[v]
		for i := range v.Bullets {
			if b := &v.Bullets[i]; bullets&(1<<i) == 0 {
				b.Removed = min(b.Removed, tick)
			}
		}
		if !stays {
			v.Removed = tick
			v.Ends = tick + check.HistoryLength // a client that missed the removal may keep drawing the volley
		}
	}
	s.flying = s.flying[:0]
	for v := range drawn {
		s.flying = append(s.flying, v)
	}
}
