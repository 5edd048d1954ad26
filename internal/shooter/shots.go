package shooter

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// shot is the client's copy of a volley. Events only add information to it, so their order and any repeats make no
// difference.
type shot struct {
	world.Volley
	known   bool // false if only a removal has arrived so far
	expires world.Tick
}

// shownLaser is a laser that is being drawn. Its animation starts when the client learns of it, and is timed by the
// client's local clock, which never steps.
type shownLaser struct {
	world.Laser
	startedAt time.Duration
	predicted bool
}

// isReplacedBy reports whether a laser fired on the given tick is a new laser, rather than a repeat or a confirmation
// of l.
func (l *shownLaser) isReplacedBy(fired world.Tick) bool {
	return l.Points == nil || fired > l.Fired+world.LaserCooldown/2
}

// shots holds a client's bullets and lasers. They are only visual: the host decides all damage.
type shots struct {
	list      []shot         // sorted by ID
	predicted []world.Volley // the player's own volleys that the host has not confirmed yet
	lasers    [world.Seats]shownLaser
}

// findOrAdd returns the shot with the given ID, and adds it if it is missing. It returns nil if the list is full.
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

// addVolley adds a volley from the host. It replaces the matching predicted volley, and keeps the bullets that have
// already been removed.
func (s *shots) addVolley(v *world.Volley, now world.Tick) {
	sh := s.findOrAdd(v.ID, now)
	if sh == nil {
		return
	}
	gone := sh.Removed | v.Removed
	s.predicted = slices.DeleteFunc(s.predicted, func(p world.Volley) bool {
		same := p.Seat == v.Seat && p.Fired == v.Fired && p.Pattern.Weapon() == v.Pattern.Weapon()
		if same && p.Pattern == v.Pattern {
			gone |= p.Removed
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

// addLaser adds a laser from the host. If it confirms a predicted laser, it corrects the points without restarting the
// animation.
func (s *shots) addLaser(l *world.Laser, now time.Duration) {
	shown := &s.lasers[l.Seat]
	switch {
	case shown.isReplacedBy(l.Fired):
		*shown = shownLaser{Laser: *l, startedAt: now}
	case shown.predicted:
		shown.Laser, shown.predicted = *l, false
	}
}

// addPredicted adds the volleys that the player's ship fires on a predicted tick, unless the host's volleys for that
// tick have already arrived.
func (s *shots) addPredicted(seat world.Seat, tick world.Tick, ship *world.Ship, fired world.FiredWeapons) {
	for i := len(s.list) - 1; i >= 0; i-- {
		if sh := &s.list[i]; sh.known && sh.Seat == seat && sh.Fired >= tick {
			return
		}
	}
	s.predicted = ship.AppendVolleys(s.predicted, seat, tick, fired)
}

// rewind runs when the host confirms the player's ship on a tick. It drops the predicted volleys after that tick,
// which prediction will fire again, and the earlier volleys that the confirmed ship shows were never fired.
func (s *shots) rewind(tick world.Tick, own world.Ship) {
	lastBurst := tick - (world.BurstCooldown - own.BurstWait)
	s.predicted = slices.DeleteFunc(s.predicted, func(p world.Volley) bool {
		return p.Fired > tick || !own.Active() || p.Pattern == world.Burst && p.Fired != lastBurst
	})
}

// sweepInterval is the number of ticks between sweeps that mark bullets outside the arena as removed, so that
// rendering can skip them.
const sweepInterval = 8

// expire drops the volleys that ended before the given tick.
func (s *shots) expire(tick world.Tick) {
	s.list = slices.DeleteFunc(s.list, func(sh shot) bool { return sh.expires < tick })
	s.predicted = slices.DeleteFunc(s.predicted, func(p world.Volley) bool { return p.LastTick() < tick })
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

// checksum returns the client's checksum of the enemy volleys on a tick. It must equal hostWorld.Checksum.
func (s *shots) checksum(tick world.Tick) (sum uint16) {
	for v := range s.volleys {
		sum += hostileVolleyDigest(v, tick)
	}
	return sum
}

// The client removes a player's bullet as soon as it hits an enemy on screen, because the host's removal arrives a
// round trip later. The client tests for hits on whole ticks, as the host does, so that the two agree.

const (
	// maxCatchUpTicks is the most ticks that one frame tests for hits. At lower frame rates the host's removals cover
	// the skipped ticks.
	maxCatchUpTicks = 5
	// maxEnemyStep is an upper bound on how far an enemy moves in one tick, in pixels.
	maxEnemyStep = 9
	// hitSlack is the position error, in pixels, that is allowed when finding the enemy for a hit that the host has
	// confirmed.
	hitSlack = 0.3
)

// target is an enemy at its drawn position.
type target struct {
	id             world.EntityID
	pos            world.Point
	hitRadius      float64
	searchRadiusSq float64 // the squared distance beyond which a bullet cannot have hit the enemy
}

// detectHits tests the players' bullets against the enemies, on each whole tick that has passed since the last frame.
func (s *scene) detectHits(now time.Duration) {
	viewTime := s.replica.ViewTime(now)
	last := world.Tick(math.Floor(float64(viewTime)))
	first := max(s.testedTick+1, last-maxCatchUpTicks+1)
	s.testedTick, s.drawnAt = last, viewTime
	s.hits, s.hostHits = s.hostHits, s.hits[:0]
	for tick := first; tick <= last; tick++ {
		ago := viewTime - world.FracTick(tick)
		s.listTargets(tick, ago)
		for v := range s.shots.volleys {
			if v.Pattern.Friendly() && v.Armed(tick) {
				s.detectVolleyHits(now, v, tick, ago)
			}
		}
	}
}

// listTargets fills s.targets with the enemies that can be hit on a tick. Ago is how far that tick is behind the view
// time.
func (s *scene) listTargets(tick world.Tick, ago world.FracTick) {
	s.targets = s.targets[:0]
	for sprite := range s.replica.Sprites {
		if hostile(&sprite.Fields, tick) {
			hitRadius := KindOf(&sprite.Fields).HitRadius().Pixels()
			searchRadius := hitRadius + maxEnemyStep*float64(ago)
			s.targets = append(s.targets, target{sprite.ID, sprite.Pos, hitRadius, searchRadius * searchRadius})
		}
	}
}

// detectVolleyHits removes each of a volley's bullets that touches an enemy on a tick, and shows a spark there.
func (s *scene) detectVolleyHits(now time.Duration, v *world.Volley, tick world.Tick, ago world.FracTick) {
	for live := v.LiveMask(tick); live != 0; live &= live - 1 {
		i := bits.TrailingZeros32(live)
		pos, _ := v.Bullet(i, world.FracTick(tick))
		if enemy := s.targetHitAt(pos, ago); enemy != 0 {
			v.Removed |= 1 << i
			s.hits = append(s.hits, world.EnemyHit{Shot: v.ShotID(i), Tick: tick, Target: enemy})
			s.addEffect(world.Effect{Kind: world.Spark, Pos: pos}, now)
		}
	}
}

// targetHitAt returns the first enemy that was within its hit radius of pos, ago ticks before the view time. It
// returns 0 if there is none.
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

// addHostHits shows sparks for the bullets in the mask gone, if the host removed them on a tick that the client has
// not tested yet. That happens on a link with very low latency.
func (s *scene) addHostHits(now time.Duration, id world.VolleyID, gone uint32, tick world.Tick) {
	sh := s.shots.findOrAdd(id, tick)
	if tick <= s.testedTick || sh == nil || !sh.known || !sh.Pattern.Friendly() {
		return
	}
	for ended := gone &^ sh.Removed & sh.Pattern.FullMask(); ended != 0; ended &= ended - 1 {
		i := bits.TrailingZeros32(ended)
		pos, _ := sh.Bullet(i, world.FracTick(tick))
		if enemy := s.hostHitTarget(pos, tick); enemy != 0 && len(s.hostHits) < MaxEffects {
			s.hostHits = append(s.hostHits, world.EnemyHit{Shot: sh.ShotID(i), Tick: tick, Target: enemy})
			s.addEffect(world.Effect{Kind: world.Spark, Pos: pos}, now)
		}
	}
}

// hostHitTarget returns the enemy that a bullet at pos touches on a tick after the last frame, or 0.
func (s *scene) hostHitTarget(pos world.Point, tick world.Tick) world.EntityID {
	ahead := world.FracTick(tick) - s.drawnAt
	for i := range s.targets {
		t := &s.targets[i]
		if off := pos.Sub(t.pos).Len(); off > t.hitRadius+maxEnemyStep*float64(tick-s.testedTick) {
			continue
		}
		// If a nearby enemy has despawned since the last frame, this bullet probably killed it.
		if at, exists := s.replica.PosAt(t.id, -ahead); !exists || pos.Sub(at).Len() <= t.hitRadius+hitSlack {
			return t.id
		}
	}
	return 0
}
