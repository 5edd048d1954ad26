package render

import (
	"strings"

	"ghostfire/world"
)

// crewLook is how everything of one seat is drawn.
type crewLook struct {
	hull             *compass
	icon             string // the hull that points up
	core, trim, shot ink
}

// crewLookOf gives the first look to the player, or for a watcher to the first seat.
func crewLookOf(view *world.View, seat world.Seat) crewLook {
	switch {
	case seat == view.Seat:
		return crewLook{&myHull, "▲", inkMyShip, inkMine, inkMyShot}
	case seat == 0 && view.Seat == world.NoSeat:
		return crewLook{&myHull, "▲", inkMine, inkMine, inkMyShot}
	default:
		return crewLook{&partnerHull, "△", inkPartner, inkPartner, inkPartnerShot}
	}
}

// heading takes the player's from the keys, which are ahead of the ship.
func (a arena) heading(s *world.Sprite) int {
	if keys := a.view.Controls; s.Seat == a.view.Seat && keys.Move != world.Still && !keys.Lock {
		return octant(keys.Move.Angle())
	}
	return octant(s.Angle)
}

// shipHull draws the one cell in which a ship can be hit.
func (a arena) shipHull(s *world.Sprite) {
	look := crewLookOf(a.view, s.Seat)
	glyph, ink := look.hull[a.heading(s)], look.core
	switch {
	case s.Status == world.Downed:
		glyph = 'X'
	case s.Status == world.Parked:
		glyph = 'Z'
	case s.Hurt:
		ink = inkAlarm
	}
	a.plot(s.Pos, glyph, ink)
}

// shipTrim draws what surrounds the hull. Enemy fire covers it.
func (a arena) shipTrim(s *world.Sprite) {
	look := crewLookOf(a.view, s.Seat)
	x, y := a.locate(s.Pos)
	switch {
	case s.Status == world.Downed:
		a.distress(s)
		return
	case s.Status == world.Parked:
		a.label(x-1, y, "z z", inkFaint)
		return
	case s.Hurt:
		a.label(x-1, y, "* *", inkAlarm)
	case s.Status == world.Safe && a.blink():
		a.label(x-1, y, "{ }", inkBright)
	case s.Status == world.Safe:
		a.label(x-1, y, "{ }", look.trim)
	case s.Shield > 0:
		a.label(x-1, y, "( )", look.core)
	default:
		a.label(x-1, y, "- -", look.core)
	}

	heading := a.heading(s)
	sight := arrows[heading]
	if keys := a.view.Controls; s.Seat == a.view.Seat {
		if keys.Lock {
			sight = '+'
		}
		if keys.Move != world.Still {
			ahead := neighbours[octant(keys.Move.Angle())]
			a.set(x-ahead.x, y-ahead.y, '≈', inkFlame)
		}
	}
	a.set(x+neighbours[heading].x, y+neighbours[heading].y, sight, look.trim)
}

// distress shows how near the partner must fly to a downed ship, and how far the revival has come.
func (a arena) distress(s *world.Sprite) {
	ink := crewLookOf(a.view, s.Seat).trim
	a.ring(s.Pos, world.RevivalReach.Pixels(), 12, '+', ink)
	text := "SOS"
	if done := min(int(s.Revival), world.RevivalSteps); done > 0 {
		text = "[" + strings.Repeat("■", done) + strings.Repeat("·", world.RevivalSteps-done) + "]"
	} else if a.blink() {
		ink = inkWarning
	}
	x, y := a.locate(s.Pos)
	if y == a.area.y {
		y += 2
	}
	a.label(x-textWidth(text)/2, y-1, text, ink)
}
