package checks

import (
	"maps"
	"math"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/world"
)

// volleyRing is the size of the rings that are indexed by volley ID. Far fewer volleys are announced within
// check.HistoryLength plus one volley's lifetime.
const volleyRing = 4096

// allBullets is the mask of every bullet of any volley.
const allBullets = math.MaxUint32

// shotHistory holds the host's volleys and lasers for the ticks that a check.History has.
type shotHistory struct {
	// Lasers is sorted oldest first.
	Lasers []*hostLaser
	// LastVolley is the newest volley's ID.
	LastVolley world.VolleyID

	// Forgotten is the highest ID that has been pruned.
	Forgotten world.VolleyID
	volleys   [volleyRing]*hostVolley
	flying    []*hostVolley // the volleys in the host's last frame
}

// hostVolley is a volley as the host had it, from its announcement to its end.
type hostVolley struct {
	ID        world.VolleyID
	Pattern   world.Pattern
	Seat      world.Seat
	Owner     world.EntityID
	Announced world.Tick
	Fired     world.Tick // Never while a recording has shown only the wind-up
	Ends      world.Tick // the last tick on which it can be drawn
	Origin    world.Point
	Angle     world.Angle
	Removed   world.Tick   // when the host removed the whole volley early, or Never
	Bullets   []hostBullet // none for a beam

	seenAt world.Tick // the last tick on which the host's frame had the volley
}

// hostBullet is one bullet of a hostVolley. It starts at From, and moves by Step each tick.
type hostBullet struct {
	From, Step world.Point
	Leaves     world.FracTick // when it leaves the arena or expires
	Removed    world.Tick     // or Never
}

// hostLaser is a ship's laser as the host fired it.
type hostLaser struct {
	Seat   world.Seat
	Fired  world.Tick
	Points []world.Point
}

// volley returns the volley with the given ID, or nil.
func (s *shotHistory) volley(id world.VolleyID) *hostVolley {
	if v := s.volleys[id%volleyRing]; v != nil && v.ID == id {
		return v
	}
	return nil
}

// Pos returns the position of bullet i at the given time.
func (v *hostVolley) Pos(i int, at world.FracTick) world.Point {
	b := &v.Bullets[i]
	return b.From.Add(b.Step.Scale(float64(at - world.FracTick(v.Fired))))
}

// positionTolerance is how far apart two points may be, in pixels, and still count as equal. A recording rounds both
// points, and its bullets drift slightly.
const positionTolerance = 0.6

// find returns the index of the bullet whose velocity is step, or -1. The search starts at index hint.
func (v *hostVolley) find(step world.Point, hint int) int {
	const sameStep = 0.005 // half of the world's smallest length, in pixels
	for n := range v.Bullets {
		i := (hint + n) % len(v.Bullets)
		if off := v.Bullets[i].Step.Sub(step); off.Dot(off) < sameStep*sameStep {
			return i
		}
	}
	return -1
}

// match returns the index of the volley's bullet that matches a bullet drawn at the given time, or -1. The search
// starts at index hint.
func (v *hostVolley) match(b *world.Bullet, at world.FracTick, hint int) int {
	i := v.find(b.Velocity, hint)
	if i < 0 || b.Pattern != v.Pattern || b.Seat != v.Seat || !near(b.Pos, v.Pos(i, at)) {
		return -1
	}
	return i
}

// hasAim reports whether the volley has the given origin and direction, within rounding.
func (v *hostVolley) hasAim(origin world.Point, radians float64) bool {
	const sameAngle = math.Pi / 180 // a recording keeps whole degrees
	return near(origin, v.Origin) && math.Abs(math.Remainder(radians-v.Angle.Radians(), 2*math.Pi)) <= sameAngle
}

// heading returns where a beam points, in radians.
func heading(b *world.Beam) float64 { return math.Atan2(b.To.Y-b.From.Y, b.To.X-b.From.X) }

// near reports whether two points are within positionTolerance of each other.
func near(a, b world.Point) bool {
	off := a.Sub(b)
	return off.Dot(off) <= positionTolerance*positionTolerance
}

// addVolleys records the new volleys, the removed bullets and the lasers in the host's next frame.
func (s *shotHistory) addVolleys(frame *world.Frame) {
	for _, removal := range frame.Removals {
		if volley := s.volley(removal.Volley); volley != nil {
			volley.markRemoved(removal.Bullets, frame.Tick)
		}
	}
	// Add the new volleys, and note that each of the frame's volleys still exists on this tick.
	for i := range frame.Volleys {
		live := &frame.Volleys[i]
		volley := s.volley(live.ID)
		if volley == nil {
			volley = s.add(newVolley(live, frame.Tick))
			s.flying = append(s.flying, volley)
		}
		volley.seenAt = frame.Tick
		if live.Removed != 0 {
			volley.markMissing(live.Removed, frame.Tick)
		}
	}
	// A volley that the frame lacks has lost all its bullets.
	s.flying = slices.DeleteFunc(s.flying, func(volley *hostVolley) bool {
		if volley.seenAt != frame.Tick {
			volley.markMissing(allBullets, frame.Tick)
		}
		return volley.seenAt != frame.Tick
	})

	for _, laser := range frame.Lasers {
		kept := &hostLaser{Seat: laser.Seat, Fired: laser.Fired}
		for _, p := range laser.Points {
			kept.Points = append(kept.Points, p.Point())
		}
		s.Lasers = append(s.Lasers, kept)
	}
}

// add stores a new volley, and returns it.
func (s *shotHistory) add(v *hostVolley) *hostVolley {
	s.volleys[v.ID%volleyRing] = v
	s.LastVolley = max(s.LastVolley, v.ID)
	return v
}

// newVolley returns the record of a volley that the host announced on the given tick.
func newVolley(live *world.Volley, tick world.Tick) *hostVolley {
	v := &hostVolley{
		ID: live.ID, Pattern: live.Pattern, Seat: live.Seat, Owner: live.Owner, Origin: live.Origin.Point(), Angle: live.Angle,
		Announced: tick, Fired: live.Fired, Ends: live.LastTick(), Removed: check.Never,
	}
	// A beam has no bullets.
	if live.Pattern == world.BossBeam {
		return v
	}
	v.Bullets = make([]hostBullet, live.Pattern.Count())
	for i := range v.Bullets {
		from, step := live.Bullet(i, world.FracTick(live.Fired))
		ticksInArena := min(ticksToEdge(from.X, step.X, world.ArenaWidth), ticksToEdge(from.Y, step.Y, world.ArenaHeight))
		// A bullet lasts until it leaves the arena or its volley ends, and has not been removed by a hit yet.
		v.Bullets[i] = hostBullet{from, step, min(world.FracTick(v.Ends), world.FracTick(v.Fired)+ticksInArena), check.Never}
	}
	return v
}

// ticksToEdge returns how long a bullet takes to leave the range [0, size] on one axis, starting at from and moving by
// step each tick.
func ticksToEdge(from, step float64, size world.Length) world.FracTick {
	switch {
	case step > 0:
		return world.FracTick((size.Pixels() - from) / step)
	case step < 0:
		return world.FracTick(from / -step)
	default:
		return world.FracTick(math.Inf(1))
	}
}

// markRemoved records that the bullets in the mask were removed on the given tick. It includes bullets that have
// already left the arena, because a view that lags behind may still be drawing them.
func (v *hostVolley) markRemoved(mask uint32, tick world.Tick) {
	for i := range v.Bullets {
		if b := &v.Bullets[i]; mask&(1<<i) != 0 {
			b.Removed = min(b.Removed, tick)
		}
	}
}

// markMissing records that the host's frame for a tick no longer has the bullets in the mask. Such a bullet counts as
// removed unless it had simply left the arena. When no bullet remains before the volley's normal end, the whole volley
// counts as removed.
func (v *hostVolley) markMissing(mask uint32, tick world.Tick) {
	for i := range v.Bullets {
		if b := &v.Bullets[i]; mask&(1<<i) != 0 && world.FracTick(tick) <= b.Leaves {
			b.Removed = min(b.Removed, tick)
		}
	}
	if all := v.Pattern.FullMask(); mask&all == all && tick <= v.Ends {
		v.Removed = min(v.Removed, tick)
	}
}

// prune drops the lasers and volleys that ended before the given tick. It drops volleys in order of ID, and stops at
// the first volley that is still needed.
func (s *shotHistory) prune(oldest world.Tick) {
	s.Lasers = slices.DeleteFunc(s.Lasers, func(l *hostLaser) bool { return l.Fired < oldest })
	// s.Forgotten is the highest ID that has been dropped. The ring buffer holds only the newest volleyRing volleys,
	// so older volleys have already been overwritten.
	s.Forgotten = max(s.Forgotten, s.LastVolley-min(s.LastVolley, volleyRing))
	for ; s.Forgotten < s.LastVolley; s.Forgotten++ {
		v := s.volley(s.Forgotten + 1)
		if v == nil {
			continue
		}
		if v.Ends >= oldest {
			return
		}
		s.volleys[v.ID%volleyRing] = nil
	}
}

// addRecordedShots reconstructs volleys and lasers from one tick of a recording, which has only their visible
// wind-ups, beams and bullets. Anything that disappears counts as removed.
func (s *shotHistory) addRecordedShots(tick world.Tick, view *world.View) {
	visible := map[*hostVolley]uint32{} // a mask of each volley's visible bullets
	findOrAdd := func(id world.VolleyID, pattern world.Pattern, seat world.Seat) *hostVolley {
		v := s.volley(id)
		if v == nil {
			v = s.add(&hostVolley{ID: id, Pattern: pattern, Seat: seat, Announced: tick, Fired: check.Never, Ends: check.Never, Removed: check.Never})
		}
		if _, listed := visible[v]; !listed {
			visible[v] = 0
		}
		return v
	}
	for _, w := range view.WindUps {
		v := findOrAdd(w.Volley, w.Pattern, world.NoSeat)
		v.Owner = w.Owner
		v.Origin = w.Origin
		v.Angle = w.Angle
	}
	for _, b := range view.Beams {
		v := findOrAdd(b.Volley, world.BossBeam, world.NoSeat)
		v.Fired = min(v.Fired, tick)
		v.Origin = b.From
		// Convert the beam's direction from radians to the world's angle units.
		v.Angle = world.Angle(int64(math.Round(heading(&b) / math.Pi * float64(world.HalfTurn))))
	}
	for _, b := range view.Bullets {
		v := findOrAdd(b.Volley, b.Pattern, b.Seat)
		v.Fired = min(v.Fired, tick)
		// The first tick with bullets counts as the firing tick, and defines the volley's bullets. On later ticks each
		// bullet is recognised by its velocity.
		if v.Fired == tick && len(v.Bullets) < world.MaxBullets {
			v.Bullets = append(v.Bullets, hostBullet{b.Pos, b.Velocity, world.FracTick(math.Inf(1)), check.Never})
		}
		if i := v.find(b.Velocity, 0); i >= 0 {
			visible[v] |= 1 << i
		}
	}
	s.endUndrawn(tick, visible)

	for _, trail := range view.Lasers {
		s.Lasers = append(s.Lasers, &hostLaser{trail.Seat, tick, trail.Points})
	}
}

// endUndrawn marks the bullets and volleys that a recording no longer shows as removed on the given tick. The map has a
// mask of the visible bullets for each volley that is still shown.
func (s *shotHistory) endUndrawn(tick world.Tick, visible map[*hostVolley]uint32) {
	for _, v := range s.flying {
		bullets, stillVisible := visible[v]
		v.markRemoved(^bullets, tick)
		if !stillVisible {
			v.Removed = tick
			v.Ends = tick + check.HistoryLength // a client that missed the removal may keep drawing the volley
		}
	}
	s.flying = slices.Collect(maps.Keys(visible))
}
