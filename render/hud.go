package render

import "ghostfire/world"

const maxNameCells = 16 // two names, with their gauges, fit in 80 columns

// The rows of gauges are as wide as the arena within these bounds. Any wider, the eye would have far to go.
const minHUDWidth, maxHUDWidth = 80, 120

// drawView draws the arena between two rules, under a row for the crew. The
// upper rule holds the run's progress, and the lower the player's weapons.
func drawView(c *canvas, area rect, view *world.View) {
	field := fieldIn(area)
	drawWalls(c, area, field, view)
	newArena(c, field, view).draw()

	hud := area.centred(max(minHUDWidth, min(maxHUDWidth, field.width)), area.height)
	drawCrew(c, hud, field.y-2, view)
	drawProgress(c, hud, field.y-1, view)
	if view.Seat != world.NoSeat {
		c.writeCentred(hud, field.bottom(), weaponLine(make(line, 0, lineSpans), view, hud.width)...)
	}
}

// fieldIn returns the part of an area that drawView gives the arena.
func fieldIn(area rect) rect { return fitArena(rect{area.x, area.y + 2, area.width, area.height - 3}) }

// drawWalls frames the field, at its sides only if there is room. They flash when the player is hit.
func drawWalls(c *canvas, area, field rect, view *world.View) {
	ink := inkFaint
	if ship := view.ShipSprite(view.Seat); ship != nil && ship.Hurt {
		ink = inkAlarm
	}
	if field.width+2 <= area.width {
		c.outline(rect{field.x - 1, field.y - 1, field.width + 2, field.height + 2}, ink)
		return
	}
	c.fill(rect{field.x, field.y - 1, field.width, 1}, '─', ink)
	c.fill(rect{field.x, field.bottom(), field.width, 1}, '─', ink)
}

// fitArena fills the area, unless that would stretch circles by more than a third.
func fitArena(area rect) rect {
	const trueShape, stretch = 1280.0 / 720 * 34 / 16, 4.0 / 3 // columns to a row
	return area.centred(int(float64(area.height)*trueShape*stretch), int(float64(area.width)/trueShape*stretch))
}

func drawCrew(c *canvas, area rect, y int, view *world.View) {
	half := area.width/2 - 1
	c.write(area, y, pilotLine(make(line, 0, lineSpans), view, 0, half)...)
	c.writeRight(area, y, pilotLine(make(line, 0, lineSpans), view, 1, half)...)
}

// pilotLine describes a seat in so many cells: its name, health, shield and score.
func pilotLine(l line, view *world.View, seat world.Seat, width int) line {
	ship := view.ShipSprite(seat)
	if ship == nil {
		return l
	}
	look := crewLookOf(view, seat)
	healthCells, shieldCells := min(20, width/4+1), min(6, width/13)
	var score line
	if width >= 30 {
		score = make(line, 0, lineSpans).text(" ", inkText).number(view.Round.Scores[seat], 6, inkText)
	}
	nameCells := min(maxNameCells, width-healthCells-shieldCells-spansWidth(score)-4)
	l = l.text(look.icon, look.core).text(" ", look.trim)
	name, tag := pilotName(&view.Round, seat)
	l = l.shortened(name, nameCells-len(tag), look.trim).text(tag, look.trim).text(" ", look.trim)
	switch {
	case ship.Status == world.Downed && ship.Revival > 0:
		l = l.bar(int64(ship.Revival), world.RevivalSteps, healthCells, crosses, inkBanner)
	case ship.Status == world.Downed:
		l = l.padded(" DOWN", healthCells, inkAlarm)
	case ship.Status == world.Parked:
		l = l.padded(" AWAY", healthCells, inkBanner)
	default:
		l = l.bar(int64(ship.Health), int64(ship.MaxHealth), healthCells, squares, healthInk(ship, look.trim))
	}
	l = l.text(" ", inkText).bar(int64(ship.Shield), int64(ship.MaxShield), shieldCells, arcs, inkShield)
	return append(l, score...)
}

// healthInk warns when two more hits could down the ship.
func healthInk(ship *world.Sprite, healthy ink) ink {
	const lowPercent = 30
	if ship.Hurt || ship.Health*100 <= ship.MaxHealth*lowPercent {
		return inkDanger
	}
	return healthy
}

func findBoss(view *world.View) *world.Sprite {
	for i := range view.Sprites {
		if view.Sprites[i].Kind.IsBoss() {
			return &view.Sprites[i]
		}
	}
	return nil
}

func weaponLine(l line, view *world.View, width int) line {
	ship := &view.Ship
	l = l.text(" E burst ", inkText).skill(ship.BurstWait, world.BurstCooldown)
	l = l.text("  R laser ", inkText).skill(ship.LaserWait, world.LaserCooldown)
	if width < minHUDWidth {
		return l.text(" ", inkText)
	}
	lock := span{"off", inkFaint}
	if view.Controls.Lock {
		lock = span{"ON ", inkWarning}
	}
	l = l.text("  F lock ", inkText).text(lock.text, lock.ink)
	names := [...]string{"  S", " R", " P"}
	perks := view.Round.Seats[view.Seat].Perks
	if perks == 0 || width >= maxHUDWidth {
		names = [...]string{"   spread ", " rate ", " power "}
	}
	l = l.text(names[0], inkText).level(ship.Spread, world.MaxSpread)
	l = l.text(names[1], inkText).level(ship.Rate, world.MaxLevel)
	l = l.text(names[2], inkText).level(ship.Power, world.MaxLevel)
	l = l.text(" ", inkText)
	return l.perks(perks, width-spansWidth(l), crewLookOf(view, view.Seat).trim)
}

// perks names them in so many cells, and cuts the longest names short if it must.
func (l line) perks(perks world.Perks, cells int, ink ink) line {
	if perks == 0 {
		return l
	}
	for longest := maxNameCells; longest > 0; longest-- {
		named := l
		for perk := range world.PerkCount {
			if perks.Has(perk) {
				named = named.text(" ", ink).shortened(perk.String(), longest, ink)
			}
		}
		if spansWidth(named[len(l):]) < cells {
			return named.text(" ", ink)
		}
	}
	return l
}

func (l line) level(level, most uint8) line {
	return l.bar(int64(level), int64(most), int(most), squares, inkWarning)
}

func (l line) skill(wait, cooldown world.Tick) line {
	if wait <= 0 {
		return l.text("READY", inkBright)
	}
	return l.bar(int64(cooldown-wait), int64(cooldown), len("READY"), squares, inkFaint)
}
