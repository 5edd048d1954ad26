package bot

import (
	"math"

	"ghostfire/world"
)

// surroundings is what a bot has picked out of a view to act on.
type surroundings struct {
	target   *world.Sprite // the enemy to shoot at
	distance float64       // to the target's edge
	errand   *world.Sprite // a downed partner or a pickup
	close    int           // enemies that a burst would reach
}

func survey(view *world.View, ship *world.Sprite) surroundings {
	s := surroundings{distance: math.Inf(1)}
	nearestErrand := 450.0
	for i := range view.Sprites {
		sprite := &view.Sprites[i]
		distance := sprite.Pos.Sub(ship.Pos).Len()
		switch {
		case sprite.Hostile(world.Tick(view.Moment)):
			if distance < 250 {
				s.close++
			}
			distance -= 2 * sprite.Kind.Radius().Pixels()
			if distance < s.distance {
				s.target, s.distance = sprite, distance
			}
		case sprite.Status == world.Downed:
			s.errand, nearestErrand = sprite, 0
		case sprite.Kind.Role() == world.Pickup && distance < nearestErrand && !nearerPartner(view, sprite, distance):
			s.errand, nearestErrand = sprite, distance
		}
	}
	return s
}

// nearerPartner reports whether the partner is closer to a pickup, and so should have it.
func nearerPartner(view *world.View, pickup *world.Sprite, distance float64) bool {
	partner := view.ShipSprite(1 - view.Seat)
	return partner != nil && partner.Status != world.Parked && partner.Pos.Sub(pickup.Pos).Len() < distance
}

// cost says how bad it is to be at pos with a heading, danger aside.
func (s *surroundings) cost(pos, heading world.Point) float64 {
	const wall, standoff = 70, 260
	width, height := world.ArenaWidth.Pixels(), world.ArenaHeight.Pixels()
	cost := max(0, wall-min(pos.X, width-pos.X)) + max(0, wall-min(pos.Y, height-pos.Y))
	if s.errand != nil {
		cost += 2 * s.errand.Pos.Sub(pos).Len()
	}
	if s.target == nil {
		return cost
	}
	offset := s.target.Pos.Sub(pos)
	distance := offset.Len() + 1
	// The first term turns the ship to the target, the second lines it up.
	cost += 90*(1-offset.Dot(heading)/distance) + 0.3*across(offset, heading)
	return cost + 0.15*math.Abs(distance-standoff-s.target.Kind.Radius().Pixels())
}
