package checks

import (
	"cmp"

	"ghostfire/internal/engine/check"
	"ghostfire/world"
)

// outcomeWait is how long after a shot is fired both the host and the client have decided what it hit. It covers the
// bullet's flight and a view that lags behind.
const outcomeWait = 2 * world.Second

// ownShots compares what a player's bullets hit on the host with what they hit on the player's screen. A bullet is a
// phantom if the two differ.
type ownShots struct {
	landed, phantoms int

	since world.Tick // only shots fired after this tick, the first measured frame's, are counted
	burst world.Tick // the tick of the last burst, according to whichever side reported it first
	open  map[world.ShotID]shotOutcome
}

// shotOutcome is what a bullet hit on the host and on the client. A zero EnemyHit is a miss.
type shotOutcome struct{ host, client world.EnemyHit }

// observeView records the hits that a rendered frame shows for the player's bullets.
func (s *ownShots) observeView(view *world.View) {
	if s.open == nil {
		s.open, s.since = map[world.ShotID]shotOutcome{}, world.Tick(view.Time)
	}
	for _, enemyHit := range view.EnemyHits {
		if s.isCounted(enemyHit.Shot, view.Seat) {
			shot := s.identify(enemyHit.Shot)
			v := s.open[shot]
			v.client = cmp.Or(v.client, enemyHit)
			s.open[shot] = v
		}
	}
}

func (s *ownShots) isCounted(shot world.ShotID, seat world.Seat) bool {
	return s.open != nil && shot.Seat == seat && shot.Fired > s.since
}

// identify returns an ID for a bullet that is the same on both sides. A late input makes the host fire a burst later
// than the client predicted, so bursts that are close in time get the same tick.
func (s *ownShots) identify(shot world.ShotID) world.ShotID {
	if shot.Weapon != world.Burst {
		return shot
	}
	if apart := shot.Fired - s.burst; max(apart, -apart) > world.BurstCooldown/2 {
		s.burst = shot.Fired
	}
	shot.Fired = s.burst
	return shot
}

// stepped records the host's hits by the player's bullets. Once a second it counts the shots that are old enough to be
// decided.
func (s *ownShots) stepped(f *world.Frame, seat world.Seat, history *check.History) {
	for _, enemyHit := range f.EnemyHits {
		if s.isCounted(enemyHit.Shot, seat) {
			shot := s.identify(enemyHit.Shot)
			v := s.open[shot]
			v.host = enemyHit
			s.open[shot] = v
		}
	}
	if f.Tick%world.Second != 0 {
		return
	}
	for shot, v := range s.open {
		if f.Tick < shot.Fired+outcomeWait {
			continue
		}
		delete(s.open, shot)
		if v.host.Target != 0 {
			s.landed++
		}
		if v.differ(history) {
			s.phantoms++
		}
	}
}

// differ reports whether the host and the client disagree about what the bullet hit. It excuses a hit on an enemy that
// had already died on the host, because the client could not know that yet.
func (v shotOutcome) differ(history *check.History) bool {
	if v.host.Target == v.client.Target {
		return false
	}
	if v.client.Target == 0 || v.host.Target != 0 && v.host.Tick < v.client.Tick {
		return true
	}
	life := history.Lifetime(v.client.Target)
	return life != nil && life.At(v.client.Tick) != nil
}
