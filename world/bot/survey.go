package bot

import (
	"math"

	"ghostfire/world"
)

// Distances are in pixels. Each weight is the cost of a pixel.
const (
	closeRange  = 250 // of a burst
	errandRange = 450 // for a drop; a weapon or a partner is worth any way
	wallBerth   = 70
	standoff    = 260 // from the nearest enemy's edge
	elbowRoom   = 90  // so that it does not hide its partner's ship
	// linkShare of the link's reach leaves room to dodge without breaking it.
	linkShare = 0.7

	errandWeight, standoffWeight, linkWeight, flankWeight, elbowWeight = 2, 0.15, 0.25, 0.4, 0.4
)

// surroundings is what a bot has picked out of a view to act on.
type surroundings struct {
	nearest  *world.Sprite // enemy
	distance float64       // to its edge
	close    int           // enemies that a burst would reach
	errand   *world.Sprite // the partner if one of them is down, or a pickup
	partner  *world.Sprite // if it flies
	link     float64
}

func survey(view *world.View, ship *world.Sprite) surroundings {
	s := surroundings{distance: math.Inf(1), link: linkShare * view.Round.TetherRange().Pixels()}
	partner := view.ShipSprite(1 - view.Seat)
	nearestErrand := math.Inf(1)
	for i := range view.Sprites {
		sprite := &view.Sprites[i]
		distance := sprite.Pos.Sub(ship.Pos).Len()
		switch {
		case sprite.Hostile(world.Tick(view.Time)):
			if distance < closeRange {
				s.close++
			}
			if distance -= sprite.Kind.Radius().Pixels(); distance < s.distance {
				s.nearest, s.distance = sprite, distance
			}
		case sprite.Kind.Role() == world.Pickup && distance < nearestErrand && worthFetching(sprite, distance, partner):
			s.errand, nearestErrand = sprite, distance
		}
	}
	switch {
	case partner == nil:
	case partner.Status == world.Downed || ship.Status == world.Downed:
		s.errand = partner
	case partner.Status.Flying():
		s.partner = partner
	}
	return s
}

// worthFetching leaves a drop to a partner who is nearer.
func worthFetching(pickup *world.Sprite, distance float64, partner *world.Sprite) bool {
	if pickup.Kind != world.KindHeal && pickup.Kind != world.KindBomb {
		return true
	}
	partnerIsNearer := partner != nil && partner.Status.Flying() && partner.Pos.Sub(pickup.Pos).Len() < distance
	return distance < errandRange && !partnerIsNearer
}

// cost says how bad it is to be at pos, danger aside.
func (s *surroundings) cost(pos world.Point) float64 {
	width, height := world.ArenaWidth.Pixels(), world.ArenaHeight.Pixels()
	cost := max(0, wallBerth-min(pos.X, width-pos.X)) + max(0, wallBerth-min(pos.Y, height-pos.Y))
	if s.errand != nil {
		cost += errandWeight * s.errand.Pos.Sub(pos).Len()
	}
	if s.partner != nil {
		apart := s.partner.Pos.Sub(pos).Len()
		cost += linkWeight*max(0, apart-s.link) + elbowWeight*max(0, elbowRoom-apart)
	}
	if s.nearest == nil {
		return cost
	}
	offset := pos.Sub(s.nearest.Pos)
	if s.nearest.Blocks(pos) {
		sin, cos := math.Sincos(s.nearest.Angle.Radians())
		cost += flankWeight * offset.Dot(world.Point{X: cos, Y: sin})
	}
	return cost + standoffWeight*math.Abs(offset.Len()-standoff-s.nearest.Kind.Radius().Pixels())
}
