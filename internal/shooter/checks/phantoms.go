package checks

import (
	"cmp"

	"ghostfire/internal/engine/check"
	"ghostfire/world"
)

// outcomeWait is how long after it is fired both sides have judged a shot: its life, and a picture that runs behind.
const outcomeWait = 2 * world.Second

// ownShots holds what the host and the picture made of a player's bullets against each other.
type ownShots struct {
	landed, phantoms int

	since world.Tick // shots count that were fired after the first frame that does
	burst world.Tick // when the last was fired, by the side that told of it first
	open  map[world.ShotID]shotOutcome
}

// shotOutcome is what a bullet struck on each side. A zero strike is a miss.
type shotOutcome struct{ host, frame world.EnemyHit }

func (s *ownShots) observeView(view *world.View) {
	if s.open == nil {
		s.open, s.since = map[world.ShotID]shotOutcome{}, world.Tick(view.Time)
	}
	for _, strike := range view.EnemyHits {
		if s.isCounted(strike.Shot, view.Seat) {
			shot := s.identify(strike.Shot)
			v := s.open[shot]
			v.frame = cmp.Or(v.frame, strike)
			s.open[shot] = v
		}
	}
}

func (s *ownShots) isCounted(shot world.ShotID, seat world.Seat) bool {
	return s.open != nil && shot.Seat == seat && shot.Fired > s.since
}

// identify gives the bullets of one press one name, though an input that is late makes the host fire them later.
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

func (s *ownShots) stepped(f *world.Frame, seat world.Seat, history *check.History) {
	for _, strike := range f.EnemyHits {
		if s.isCounted(strike.Shot, seat) {
			shot := s.identify(strike.Shot)
			v := s.open[shot]
			v.host = strike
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

// differ reports whether the two sides disagree, but for a bullet that the picture spent on an enemy whose death it had yet to hear of.
func (v shotOutcome) differ(history *check.History) bool {
	if v.host.Target == v.frame.Target {
		return false
	}
	if v.frame.Target == 0 || v.host.Target != 0 && v.host.Tick < v.frame.Tick {
		return true
	}
	life := history.Lifetime(v.frame.Target)
	return life != nil && life.At(v.frame.Tick) != nil
}
