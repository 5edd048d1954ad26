package shooter

import (
	"cmp"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// shot is a volley as a client knows it. Facts only ever add to it, so the order
// and the number of times that they arrive make no difference.
type shot struct {
	world.Volley
	known   bool // a removal can arrive before its volley
	expires world.Tick
}

// shownLaser plays from when the client learnt of it. That is on the client's own clock, which never steps.
type shownLaser struct {
	world.Laser
	startedAt time.Duration
	predicted bool
}

// isReplacedBy reports whether a laser that is fired on a tick is another one, and not this one again.
func (l *shownLaser) isReplacedBy(fired world.Tick) bool {
	return l.Points == nil || fired > l.Fired+world.LaserCooldown/2
}

// shots holds the bullets and lasers of a replica. They are ghosts: they spark, and do no damage.
type shots struct {
	list      []shot         // by rising id
	predicted []world.Volley // the player's own, not yet confirmed
	lasers    [world.Seats]shownLaser
}

// findOrAdd returns the shot with an id, which it adds if need be, or nil when there are too many.
func (s *shots) findOrAdd(id world.VolleyID, now world.Tick) *shot {
	i, found := slices.BinarySearchFunc(s.list, id, func(sh shot, id world.VolleyID) int { return cmp.Compare(sh.ID, id) })
	if !found {
		if len(s.list) >= protocol.MaxProjectiles {
			return nil
		}
		s.list = slices.Insert(s.list, i, shot{Volley: world.Volley{ID: id}, expires: now + volleyLifetime})
	}
	return &s.list[i]
}

// addVolley takes the host's volley, which replaces its ghost.
func (s *shots) addVolley(v *world.Volley, now world.Tick) {
	sh := s.findOrAdd(v.ID, now)
	if sh == nil {
		return
	}
	gone := sh.Removed | v.Removed
	s.predicted = slices.DeleteFunc(s.predicted, func(ghost world.Volley) bool {
		same := ghost.Seat == v.Seat && ghost.Fired == v.Fired && ghost.Pattern.Weapon() == v.Pattern.Weapon()
		if same && ghost.Pattern == v.Pattern {
			gone |= ghost.Removed
		}
		return same
	})
	*sh = shot{*v, true, min(v.LastTick(), now+2*volleyLifetime)}
	sh.Removed = gone
}

func (s *shots) remove(r world.Removal, now world.Tick) {
	if sh := s.findOrAdd(r.Volley, now); sh != nil {
		sh.Removed |= r.Bullets
	}
}

// addLaser takes the host's laser. If it confirms a ghost, the points change but it does not play again.
func (s *shots) addLaser(l *world.Laser, now time.Duration) {
	shown := &s.lasers[l.Seat]
	switch {
	case shown.isReplacedBy(l.Fired):
		*shown = shownLaser{Laser: *l, startedAt: now}
	case shown.predicted:
		shown.Laser, shown.predicted = *l, false
	}
}

// addPredicted adds the player's own predicted volleys, unless the host's are here already.
func (s *shots) addPredicted(seat world.Seat, tick world.Tick, ship *world.Ship, fired world.FiredWeapons) {
	for i := len(s.list) - 1; i >= 0; i-- {
		if sh := &s.list[i]; sh.known && sh.Seat == seat && sh.Fired >= tick {
			return
		}
	}
	s.predicted = ship.AppendVolleys(s.predicted, seat, tick, fired)
}

// rewind drops the ghosts that a replay from the confirmed ship will make again, and those that it shows were never fired.
func (s *shots) rewind(tick world.Tick, own world.Ship) {
	lastBurst := tick - (world.BurstCooldown - own.BurstWait)
	s.predicted = slices.DeleteFunc(s.predicted, func(ghost world.Volley) bool {
		return ghost.Fired > tick || !own.Active() || ghost.Pattern == world.Burst && ghost.Fired != lastBurst
	})
}

// sweepInterval is the ticks between looks for bullets that have left the arena, which then cost a frame nothing.
const sweepInterval = 8

// expire forgets what ended before a tick.
func (s *shots) expire(tick world.Tick) {
	s.list = slices.DeleteFunc(s.list, func(sh shot) bool { return sh.expires < tick })
	s.predicted = slices.DeleteFunc(s.predicted, func(ghost world.Volley) bool { return ghost.LastTick() < tick })
	if tick%sweepInterval != 0 {
		return
	}
	for v := range s.volleys {
		v.Removed |= v.Pattern.FullMask() &^ v.LiveMask(tick)
	}
}

// volleys yields each volley that can be drawn.
func (s *shots) volleys(yield func(*world.Volley) bool) {
	for i := range s.list {
		if s.list[i].known && !yield(&s.list[i].Volley) {
			return
		}
	}
	for i := range s.predicted {
		if !yield(&s.predicted[i]) {
			return
		}
	}
}

func (s *shots) checksum(tick world.Tick) (sum uint16) {
	for v := range s.volleys {
		sum += hostileVolleyDigest(v, tick)
	}
	return sum
}
