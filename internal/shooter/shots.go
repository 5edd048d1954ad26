package shooter

import (
	"cmp"
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// volleyEntry is the client's copy of a volley. Events only add information to it, so their order and any repeats make no
// difference.
type volleyEntry struct {
	world.Volley
	hasVolley bool // false if only a removal has arrived so far
	expires   world.Tick
}

// shownLaser is a laser that is being drawn. Its animation starts when the client learns of it, and is timed by the
// client's local clock, which never steps.
type shownLaser struct {
	world.Laser
	startedAt time.Duration
	predicted bool
}

// isReplacedBy reports whether a laser fired on the given tick is a new laser, rather than a repeat or a confirmation
// of the laser that is shown. It is new if no laser is shown, or if it was fired more than half a cooldown later.
func (l *shownLaser) isReplacedBy(firedAt world.Tick) bool {
	return l.Points == nil || firedAt > l.Fired+world.LaserCooldown/2
}

// shots holds a client's bullets and lasers. They are only visual: the host decides all damage.
type shots struct {
	received  []volleyEntry  // sorted by ID
	predicted []world.Volley // the player's own volleys that the host has not confirmed yet
	lasers    [world.Seats]shownLaser
}

// findOrAdd returns the client's entry for the volley with the given ID. If there is none, it adds a placeholder,
// because a removal can arrive before its volley. It returns nil if the list is full.
func (s *shots) findOrAdd(id world.VolleyID, now world.Tick) *volleyEntry {
	i, found := slices.BinarySearchFunc(s.received, id, func(entry volleyEntry, id world.VolleyID) int { return cmp.Compare(entry.ID, id) })
	if !found {
		if len(s.received) >= protocol.MaxProjectiles {
			return nil
		}
		s.received = slices.Insert(s.received, i, volleyEntry{Volley: world.Volley{ID: id}, expires: now + volleyLifetime})
	}
	return &s.received[i]
}

// addVolley adds a volley from the host. It replaces the volley that the client predicted for the same seat, tick and
// weapon. Bullets that were already removed stay removed, whether by an earlier event or by a predicted hit.
func (s *shots) addVolley(volley *world.Volley, now world.Tick) {
	entry := s.findOrAdd(volley.ID, now)
	if entry == nil {
		return
	}
	removed := entry.Removed | volley.Removed
	s.predicted = slices.DeleteFunc(s.predicted, func(predicted world.Volley) bool {
		sameShot := predicted.Seat == volley.Seat && predicted.Fired == volley.Fired && predicted.Pattern.Weapon() == volley.Pattern.Weapon()
		if sameShot && predicted.Pattern == volley.Pattern { // otherwise the bullets are numbered differently
			removed |= predicted.Removed
		}
		return sameShot
	})
	// Limit the expiry, so that a bad tick from the host cannot keep an entry for ever.
	*entry = volleyEntry{Volley: *volley, hasVolley: true, expires: min(volley.LastTick(), now+2*volleyLifetime)}
	entry.Removed = removed
}

// removeBullets marks the bullets that the host has removed from a volley, even if the volley itself has not arrived yet.
func (s *shots) removeBullets(removal world.Removal, now world.Tick) {
	if entry := s.findOrAdd(removal.Volley, now); entry != nil {
		entry.Removed |= removal.Bullets
	}
}

// addLaser adds a laser from the host. If it confirms a predicted laser, it corrects the points without restarting the
// animation. A repeat of a confirmed laser is ignored.
func (s *shots) addLaser(laser *world.Laser, now time.Duration) {
	shown := &s.lasers[laser.Seat]
	switch {
	case shown.isReplacedBy(laser.Fired):
		*shown = shownLaser{Laser: *laser, startedAt: now}
	case shown.predicted:
		shown.Laser, shown.predicted = *laser, false
	}
}

// addPredicted adds the volleys that the player's ship fires on a predicted tick, unless the host's volleys for that
// tick have already arrived.
func (s *shots) addPredicted(seat world.Seat, tick world.Tick, ship *world.Ship, fired world.FiredWeapons) {
	for i := len(s.received) - 1; i >= 0; i-- {
		if entry := &s.received[i]; entry.hasVolley && entry.Seat == seat && entry.Fired >= tick {
			return
		}
	}
	s.predicted = ship.AppendVolleys(s.predicted, seat, tick, fired)
}

// rewind runs when the host confirms the state of the player's ship on a tick. It drops the predicted volleys after
// that tick, which prediction will fire again. It also drops the earlier volleys that the confirmed state shows were
// never fired: all of them if the ship cannot fire, and any burst that does not match the ship's cooldown.
func (s *shots) rewind(tick world.Tick, confirmed world.Ship) {
	lastBurstTick := tick - (world.BurstCooldown - confirmed.BurstWait)
	s.predicted = slices.DeleteFunc(s.predicted, func(predicted world.Volley) bool {
		return predicted.Fired > tick || !confirmed.Active() || predicted.Pattern == world.Burst && predicted.Fired != lastBurstTick
	})
}

// sweepInterval is the number of ticks between sweeps that mark bullets outside the arena as removed, so that
// rendering can skip them.
const sweepInterval = 8

// expire drops the volleys that ended before the given tick. Every few ticks it also marks the bullets that have left
// the arena as removed, so that rendering can skip them.
func (s *shots) expire(tick world.Tick) {
	s.received = slices.DeleteFunc(s.received, func(entry volleyEntry) bool { return entry.expires < tick })
	s.predicted = slices.DeleteFunc(s.predicted, func(predicted world.Volley) bool { return predicted.LastTick() < tick })
	if tick%sweepInterval != 0 {
		return
	}
	for v := range s.volleys {
		v.Removed |= v.Pattern.FullMask() &^ v.LiveMask(tick)
	}
}

// volleys yields each volley that can be drawn: the volleys received from the host, and then the predicted volleys. It
// skips the placeholders for which only a removal has arrived.
func (s *shots) volleys(yield func(*world.Volley) bool) {
	for i := range s.received {
		if s.received[i].hasVolley && !yield(&s.received[i].Volley) {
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
		sum += hashEnemyVolley(v, tick)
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

// detectHits tests the players' bullets against the enemies, on each whole tick that has passed since the last frame,
// up to maxCatchUpTicks. The hits only affect what is drawn.
func (s *scene) detectHits(now time.Duration) {
	viewTime := s.replica.ViewTime(now)
	lastTick := world.Tick(math.Floor(float64(viewTime)))
	firstTick := max(s.testedTick+1, lastTick-maxCatchUpTicks+1)
	s.testedTick, s.drawnAt = lastTick, viewTime
	// Start this frame's hits with the hits that the host has reported since the last frame. The swap reuses memory.
	s.hits, s.hostHits = s.hostHits, s.hits[:0]
	for tick := firstTick; tick <= lastTick; tick++ {
		ticksAgo := viewTime - world.FracTick(tick)
		s.listTargets(tick, ticksAgo)
		for volley := range s.shots.volleys {
			// Test only the players' volleys, and only while their bullets can do damage.
			if volley.Pattern.Friendly() && volley.Armed(tick) {
				s.detectVolleyHits(now, volley, tick, ticksAgo)
			}
		}
	}
}

// listTargets fills s.targets with the enemies that can be hit on a tick, which is ticksAgo before the view time. The
// positions are those at the view time, so each search radius allows for how far the enemy can have moved since the
// tick.
func (s *scene) listTargets(tick world.Tick, ticksAgo world.FracTick) {
	s.targets = s.targets[:0]
	for sprite := range s.replica.Sprites {
		if isHittableEnemy(&sprite.Fields, tick) {
			s.targets = append(s.targets, target{})
			t := &s.targets[len(s.targets)-1]
			t.id, t.pos, t.hitRadius = sprite.ID, sprite.Pos, KindOf(&sprite.Fields).HitRadius().Pixels()
			searchRadius := t.hitRadius + maxEnemyStep*float64(ticksAgo)
			t.searchRadiusSq = searchRadius * searchRadius
		}
	}
}

// detectVolleyHits removes each of a volley's bullets that touches an enemy on a tick, and shows a spark there.
func (s *scene) detectVolleyHits(now time.Duration, volley *world.Volley, tick world.Tick, ticksAgo world.FracTick) {
	for i := range world.BulletsIn(volley.LiveMask(tick)) {
		pos, _ := volley.Bullet(i, world.FracTick(tick))
		if enemy := s.targetHitAt(pos, ticksAgo); enemy != 0 {
			volley.Removed |= 1 << i
			s.hits = append(s.hits, world.EnemyHit{Shot: volley.ShotID(i), Tick: tick, Target: enemy})
			s.addEffect(world.Effect{Kind: world.Spark, Pos: pos}, now)
		}
	}
}

// targetHitAt returns the first enemy that a bullet at pos touched ticksAgo before the view time, or 0. It rules out
// distant enemies by their drawn position first, because finding an enemy's earlier position is slower.
func (s *scene) targetHitAt(pos world.Point, ticksAgo world.FracTick) world.EntityID {
	for i := range s.targets {
		enemy := &s.targets[i]
		if offset := pos.Sub(enemy.pos); offset.Dot(offset) > enemy.searchRadiusSq {
			continue
		}
		if enemyPos, _ := s.replica.PosAt(enemy.id, ticksAgo); pos.Sub(enemyPos).Len() <= enemy.hitRadius {
			return enemy.id
		}
	}
	return 0
}

// addHostHits shows sparks for the bullets of a ship's volley that the host has removed, given as a mask. It acts only
// if the host removed them on a tick that the client has not tested for hits yet, because the client would otherwise
// never see those hits. That happens on a link with very low latency.
func (s *scene) addHostHits(now time.Duration, id world.VolleyID, removed uint32, tick world.Tick) {
	entry := s.shots.findOrAdd(id, tick)
	if tick <= s.testedTick || entry == nil || !entry.hasVolley || !entry.Pattern.Friendly() {
		return
	}
	// Skip the bullets that the client has already removed, and any bits beyond the volley's number of bullets.
	newlyRemoved := removed &^ entry.Removed & entry.Pattern.FullMask()
	for i := range world.BulletsIn(newlyRemoved) {
		pos, _ := entry.Bullet(i, world.FracTick(tick))
		if enemy := s.hostHitTarget(pos, tick); enemy != 0 && len(s.hostHits) < MaxEffects {
			s.hostHits = append(s.hostHits, world.EnemyHit{Shot: entry.ShotID(i), Tick: tick, Target: enemy})
			s.addEffect(world.Effect{Kind: world.Spark, Pos: pos}, now)
		}
	}
}

// hostHitTarget returns the enemy that a bullet at pos touches on a tick after the last frame, or 0. It skips the
// enemies that cannot have come close enough since that frame, and extrapolates the others to the tick.
func (s *scene) hostHitTarget(pos world.Point, tick world.Tick) world.EntityID {
	ticksAhead := world.FracTick(tick) - s.drawnAt
	for i := range s.targets {
		enemy := &s.targets[i]
		if distance := pos.Sub(enemy.pos).Len(); distance > enemy.hitRadius+maxEnemyStep*float64(tick-s.testedTick) {
			continue
		}
		// If a nearby enemy has despawned since the last frame, this bullet probably killed it.
		// PosAt counts ticks into the past, so a negative count extrapolates.
		if enemyPos, exists := s.replica.PosAt(enemy.id, -ticksAhead); !exists || pos.Sub(enemyPos).Len() <= enemy.hitRadius+hitSlack {
			return enemy.id
		}
	}
	return 0
}
