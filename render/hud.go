package render

import (
	"cmp"
	"fmt"
	"strings"

	"ghostfire/world"
)

const maxNameCells = 16 // two names, with their gauges, fit in 80 columns

// drawView draws the arena between two rules, under a row for the crew. The
// upper rule holds the wave or the boss, and the lower the player's weapons.
func drawView(c *canvas, area rect, view *world.View, banners ...span) {
	field := fitArena(rect{area.x, area.y + 2, area.width, area.height - 3})
	walls := rect{field.x - 1, field.y - 1, field.width + 2, field.height + 2}
	if field.width+2 <= area.width {
		c.box(walls, inkFaint)
	} else {
		c.fill(rect{field.x, walls.y, field.width, 1}, '─', inkFaint)
		c.fill(rect{field.x, field.bottom(), field.width, 1}, '─', inkFaint)
	}
	newArena(c, field, view).draw(banners...)

	hud := area.centred(max(field.width, 80), area.height)
	drawCrew(c, hud, walls.y-1, view)
	c.writeCentred(hud, walls.y, progressSpans(view, field.width)...)
	if view.Seat != world.NoSeat {
		c.writeCentred(hud, field.bottom(), weaponSpans(view, hud.width)...)
	}
}

// fitArena fills the area, unless that would stretch circles by more than a third.
func fitArena(area rect) rect {
	const trueShape, stretch = 1280.0 / 720 * 34 / 16, 4.0 / 3 // columns to a row
	return area.centred(int(float64(area.height)*trueShape*stretch), int(float64(area.width)/trueShape*stretch))
}

func drawCrew(c *canvas, area rect, y int, view *world.View) {
	half := area.width/2 - 1
	c.write(area, y, pilotSpans(view, 0, half)...)
	c.writeRight(area, y, pilotSpans(view, 1, half)...)
}

// pilotSpans describes a seat in so many cells: its name, health, shield and score.
func pilotSpans(view *world.View, seat world.Seat, width int) []span {
	ship := view.ShipSprite(seat)
	if ship == nil {
		return nil
	}
	look := crewLookOf(view, seat)
	healthCells, shieldCells := min(20, width/4+1), min(6, width/13)
	score := ""
	if width >= 30 {
		score = fmt.Sprintf(" %6d", view.Round.Scores[seat])
	}
	nameCells := min(maxNameCells, width-healthCells-shieldCells-len(score)-4)
	spans := []span{
		{string(look.hull[octant(world.Up.Angle())]), look.core},
		{" " + shorten(pilotName(view.Round.Pilots[seat], seat), nameCells) + " ", look.trim},
	}
	switch {
	case ship.Status == world.Downed && ship.Revival > 0:
		spans = append(spans, bar(ship.Revival, world.RevivalSteps, healthCells, '+', inkBanner)...)
	case ship.Status == world.Downed:
		spans = append(spans, span{fmt.Sprintf("%-*s", healthCells, " DOWN"), inkAlarm})
	case ship.Status == world.Parked:
		spans = append(spans, span{fmt.Sprintf("%-*s", healthCells, " AWAY"), inkBanner})
	case ship.Health*10 <= ship.MaxHealth*3:
		spans = append(spans, bar(ship.Health, ship.MaxHealth, healthCells, '■', inkDanger)...)
	default:
		spans = append(spans, bar(ship.Health, ship.MaxHealth, healthCells, '■', look.trim)...)
	}
	spans = append(spans, span{" ", inkText})
	spans = append(spans, bar(ship.Shield, ship.MaxShield, shieldCells, ')', inkShield)...)
	return append(spans, span{score, inkText})
}

func pilotName(pilot world.Pilot, seat world.Seat) string {
	if pilot.Presence == world.Vacant {
		return "bot"
	}
	return cmp.Or(pilot.Name, fmt.Sprintf("player %d", seat+1))
}

// bar rounds up, so that it is empty only at zero.
func bar[N int32 | uint8 | world.Tick](value, full N, cells int, glyph rune, ink ink) []span {
	filled := 0
	if value > 0 && full > 0 {
		filled = int((int64(min(value, full))*int64(cells)-1)/int64(full)) + 1
	}
	filled = min(filled, cells)
	return []span{{strings.Repeat(string(glyph), filled), ink}, {strings.Repeat("·", cells-filled), inkFaint}}
}

func progressSpans(view *world.View, width int) []span {
	spans := []span{
		{" WAVE ", inkText}, {fmt.Sprint(view.Round.Wave), inkBright},
		{"  SCORE ", inkText}, {fmt.Sprint(view.Round.TeamScore(), " "), inkBright},
	}
	boss := findBoss(view)
	if boss == nil {
		return spans
	}
	if width < 76 {
		spans = nil
	}
	ink := bossLookOf(boss).ink
	spans = append(spans, span{fmt.Sprintf(" BOSS %d/%d ", boss.Phase, world.BossPhases), ink})
	spans = append(spans, bar(boss.Health, boss.MaxHealth, width/3, '■', ink)...)
	spans = append(spans, span{" ", inkText})
	if boss.Status == world.Exposed {
		spans = append(spans, span{" EXPOSED ", inkBanner})
	} else {
		spans = append(spans, bar(boss.Shield, boss.MaxShield, 9, ')', inkShield)...)
	}
	return append(spans, span{" ", inkText})
}

func findBoss(view *world.View) *world.Sprite {
	for i := range view.Sprites {
		if view.Sprites[i].Kind == world.KindBoss {
			return &view.Sprites[i]
		}
	}
	return nil
}

func weaponSpans(view *world.View, width int) []span {
	ship := &view.Ship
	spans := skillSpans(" E burst ", ship.BurstWait, world.BurstCooldown)
	spans = append(spans, skillSpans("  R laser ", ship.LaserWait, world.LaserCooldown)...)
	if width < 80 {
		return append(spans, span{" ", inkText})
	}
	lock := span{"off", inkFaint}
	if view.Controls.Lock {
		lock = span{"ON ", inkWarning}
	}
	spans = append(spans, span{"  F lock ", inkText}, lock, span{"   spread ", inkText})
	spans = append(spans, bar(ship.Spread, maxSpread, int(maxSpread), '■', inkPartner)...)
	spans = append(spans, span{" rate ", inkText})
	spans = append(spans, bar(ship.Rate, world.MaxLevel, world.MaxLevel, '■', inkPartner)...)
	spans = append(spans, span{" power ", inkText})
	spans = append(spans, bar(ship.Power, world.MaxLevel, world.MaxLevel, '■', inkPartner)...)
	return append(spans, span{" ", inkText})
}

const maxSpread = uint8(world.QuintupleGun - world.Gun)

func skillSpans(label string, wait, cooldown world.Tick) []span {
	if wait <= 0 {
		return []span{{label, inkText}, {"READY", inkMine}}
	}
	return append([]span{{label, inkText}}, bar(cooldown-wait, cooldown, len("READY"), '■', inkFaint)...)
}

func gameHints(scene *Scene, held bool) (hints []hint) {
	switch {
	case scene.View.Round.Number == 0:
	case scene.View.Seat == world.NoSeat:
		hints = []hint{{"WATCHING", ""}}
	case held:
		hints = []hint{{"Arrows/WASD", " move (held)"}}
	default:
		hints = []hint{{"Arrows/WASD", " move (latched)"}, {"Space", " stop"}}
	}
	if len(scene.Invite) > 0 {
		hints = append(hints, hint{"I", " invite"})
	}
	return append(hints, hint{"Tab", " network"}, hint{"?", " help"}, hint{"Q", " quit"})
}

// hint is a key, and what it does.
type hint struct{ key, action string }

// drawHints names the keys. Where they do not all fit, the first go.
func drawHints(c *canvas, row rect, hints []hint) {
	var spans []span
	for _, hint := range hints {
		spans = append(spans, span{"  ", inkText}, span{hint.key, inkBright}, span{hint.action, inkText})
	}
	for spansWidth(spans[1:]) > row.width {
		spans = spans[3:]
	}
	c.writeCentred(row, row.y, spans[1:]...)
}
