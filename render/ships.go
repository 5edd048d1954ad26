package render

import "ghostfire/world"

// seatInk is a seat's colour, which is the same on every screen.
type seatInk struct{ filled, trim, shot ink }

var seatInks = [world.Seats]seatInk{
	{inkFirstHull, inkFirstSeat, inkFirstShot},
	{inkSecondHull, inkSecondSeat, inkSecondShot},
}

// inksOf takes any seat that a recording may hold.
func inksOf(seat world.Seat) seatInk { return seatInks[seat&1] }

// crewLook is how everything of one seat is drawn.
type crewLook struct {
	hull  *compass
	wings *[8]bitmap
	icon  string // the hull that points up
	core  ink
	seatInk
}

// crewLookOf gives the solid ship to the player, or for a watcher to the first seat.
func crewLookOf(view *world.View, seat world.Seat) crewLook {
	inks := inksOf(seat)
	switch {
	case seat == view.Seat:
		return crewLook{&myHull, &myWings, "▲", inks.filled, inks}
	case seat == 0 && view.Seat == world.NoSeat:
		return crewLook{&myHull, &myWings, "▲", inks.trim, inks}
	default:
		return crewLook{&partnerHull, &partnerWings, "△", inks.trim, inks}
	}
}

// A ship's large look, for each octant. Like the hulls, they are solid and hollow, which needs no colour.
var (
	myWings = allOctants(bitmap{
		"##     ",
		" ###   ",
		" ##### ",
		"  #####",
		" ##### ",
		" ###   ",
		"##     ",
	}, bitmap{
		"   #   ",
		"   ##  ",
		"   ##  ",
		"###### ",
		" ##### ",
		"   ####",
		"     ##",
	})
	partnerWings = allOctants(bitmap{
		"##     ",
		"# ##   ",
		"#   ## ",
		"#     #",
		"#   ## ",
		"# ##   ",
		"##     ",
	}, bitmap{
		"   #   ",
		"  # #  ",
		" #  #  ",
		"#    # ",
		" ##  # ",
		"   ## #",
		"     ##",
	})
)

func allOctants(right, downRight bitmap) [8]bitmap {
	all := [8]bitmap{right, downRight}
	for i := 2; i < len(all); i++ {
		all[i] = all[i-2].turned()
	}
	return all
}

// shipReach returns how many columns from a hull its shield stands, and how many rows up and down it runs.
func (a *arena) shipReach() step {
	if a.roomy() {
		return step{6, 1}
	}
	return step{1, 0}
}

// ships draws both in layers, and in each the player's own above the partner's.
func (a *arena) ships() {
	own := max(0, a.view.Seat)
	ships := make([]*world.Sprite, 0, world.Seats)
	for _, seat := range [...]world.Seat{1 - own, own} {
		if ship := a.view.ShipSprite(seat); ship != nil {
			ships = append(ships, ship)
		}
	}
	for _, ship := range ships {
		a.shipHalo(ship)
		a.shipCaptions(ship)
	}
	for _, ship := range ships {
		a.shipTrim(ship)
	}
	for _, ship := range ships {
		a.shipHull(ship)
	}
}

// shipHull draws the one cell in which a ship can be hit. It points along the aim.
func (a *arena) shipHull(s *world.Sprite) {
	look := crewLookOf(a.view, s.Seat)
	glyph, ink := look.hull[octant(s.Angle)], look.core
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
func (a *arena) shipTrim(s *world.Sprite) {
	if a.roomy() {
		a.shipWings(s)
	}
	a.shipShield(s)
	if s.Status.Flying() {
		a.sight(s)
	}
	if s.Seat == a.view.Seat && s.Status != world.Parked {
		a.exhaust(s)
	}
}

// shipHalo shows a hit, and how near a downed ship its partner must fly.
func (a *arena) shipHalo(s *world.Sprite) {
	if s.Hurt {
		a.impact(s.Pos)
	}
	if s.Status == world.Downed {
		const marks = 12
		a.ring(s.Pos, world.RevivalRange.Pixels(), marks, '+', inksOf(s.Seat).trim)
	}
}

// impact bursts out around a ship that is hit.
func (a *arena) impact(p world.Point) {
	const inner, outer = 50, 76 // pixels
	for way, glyph := range strokes {
		angle := partOfTurn(way, len(strokes))
		if a.roomy() {
			a.line(towards(p, angle, inner), towards(p, angle, outer), glyph, inkDanger)
		} else {
			a.plot(towards(p, angle, inner), glyph, inkDanger)
		}
	}
}

func (a *arena) shipWings(s *world.Sprite) {
	look := crewLookOf(a.view, s.Seat)
	brush := brush{blocks: &solid, body: look.shot}
	switch {
	case !s.Status.Flying():
		brush.blocks = &shaded
	case s.Hurt:
		brush.body = inkDanger
	case s.Seat == a.view.Seat:
		brush.body = look.trim
	}
	art := look.wings[octant(s.Angle)]
	a.stamp(art, a.dotAt(s.Pos), art.size(), brush)
}

func (a *arena) shipShield(s *world.Sprite) {
	look := crewLookOf(a.view, s.Seat)
	pair, ink := shieldPair, look.core
	if a.roomy() {
		ink = look.shot
	}
	switch {
	case s.Status == world.Downed:
		return
	case s.Status == world.Parked:
		pair, ink = [2]rune{'z', 'z'}, inkFaint
	case s.Hurt:
		pair, ink = [2]rune{'*', '*'}, inkAlarm
	case s.Status == world.Invulnerable && a.blink():
		pair, ink = [2]rune{'{', '}'}, inkBright
	case s.Status == world.Invulnerable:
		pair = [2]rune{'{', '}'}
	case s.Shield > 0:
	case a.roomy():
		return
	default:
		pair = [2]rune{'-', '-'}
	}
	x, y := a.locate(s.Pos)
	a.brackets(x, y, a.shipReach(), pair, ink)
}

// beside returns the first cell clear of a ship in a direction.
func (a *arena) beside(s *world.Sprite, octant int) (x, y int) {
	x, y = a.locate(s.Pos)
	way := neighbours[octant]
	if a.roomy() {
		way = step{way.x * 5 / 2, way.y * 3}
	}
	return x + way.x, y + way.y
}

func (a *arena) sight(s *world.Sprite) {
	aim := octant(s.Angle)
	glyph := arrows[aim]
	switch {
	case s.Seat == a.view.Seat && a.view.Controls.Lock:
		glyph = '+'
	case a.roomy():
		return // the wings show it
	}
	x, y := a.beside(s, aim)
	a.set(x, y, glyph, crewLookOf(a.view, s.Seat).trim)
}

// exhaust follows the keys, which are ahead of the ship.
func (a *arena) exhaust(s *world.Sprite) {
	move := a.view.Controls.Move
	if move == world.Still {
		return
	}
	glyph := '≈'
	if s.Status == world.Downed {
		glyph = '~'
	}
	x, y := a.beside(s, octant(move.Angle()+world.HalfTurn))
	a.set(x, y, glyph, inkFlame)
}

// tether joins linked ships with beads in both their colours, or with a blade.
func (a *arena) tether() {
	if !a.view.Tethered() {
		return
	}
	ends := [world.Seats]world.Point{a.view.ShipSprite(0).Pos, a.view.ShipSprite(1).Pos}
	middle := ends[0].Lerp(ends[1], 0.5)
	for seat, end := range ends {
		if a.view.Round.HasBlade() {
			a.line(end, middle, '≡', inksOf(world.Seat(seat)).trim)
		} else {
			a.dotted(end, middle, 2, '•', inksOf(world.Seat(seat)).trim)
		}
	}
}
