package render

import (
	"cmp"
	"strings"

	"ghostfire/world"
)

const (
	// maxNameWidth lets two names and their gauges fit in 80 columns.
	maxNameWidth = 16
	// The HUD is as wide as the arena, within these limits. In a wider HUD, the eye would have too far to travel.
	minHUDWidth, maxHUDWidth = 80, 120
	// hudRows is the two rows above the arena and the one below it.
	hudRows = 3
)

// hud draws the gauges around the arena. Its canvas includes the arena's rows.
type hud struct {
	canvas
	*world.View
}

// drawView draws the arena, its border and the HUD. The top row shows the two players, the upper border shows the
// progress of the run, and the lower border shows the viewer's weapons. The border flashes when the viewer's ship is
// hit.
func drawView(c canvas, view *world.View) {
	area := c.arenaArea()
	wallStyle := styleFaint
	if ship := view.ShipSprite(view.Seat); ship != nil && ship.Hurt {
		wallStyle = styleAlarm
	}
	if area.width+2 <= c.width { // the border lies one cell outside the arena on each side
		area.sub(-1, -1, area.width+2, area.height+2).border(wallStyle)
	} else { // there is no room for side walls
		area.rows(-1, 1).fill('─', wallStyle)
		area.rows(area.height, 1).fill('─', wallStyle)
	}
	arena := newArena(area, view)
	arena.draw()

	// Seat 0's gauges go on the left, and seat 1's on the right.
	hud := hud{c.centred(clamp(area.width, minHUDWidth, maxHUDWidth), area.height+hudRows), view}
	hud.write(0, 0, hud.addPlayer(text(), 0))
	hud.writeRight(0, hud.addPlayer(text(), 1))
	hud.drawProgress()
	if view.Seat != world.NoSeat {
		hud.writeCentred(hud.height-1, hud.addWeapons(text()))
	}
}

// arenaArea returns the part of the canvas that drawView gives to the arena. The arena fills the space between the
// HUD's rows. If that would stretch circles by more than a third, the arena is narrower or shorter, and centred.
func (c canvas) arenaArea() canvas {
	const columnsPerRow = 1280.0 / 720 * 34 / 16 // for an undistorted arena, with cells of 16 by 34 screen pixels
	const maxStretch = 4.0 / 3
	const hudRowsAbove = 2
	c = c.rows(hudRowsAbove, c.height-hudRows)
	// The height limits the width, and the width limits the height. centred reduces both to fit the canvas.
	return c.centred(int(float64(c.height)*columnsPerRow*maxStretch), int(float64(c.width)/columnsPerRow*maxStretch))
}

// hasLargeArena reports whether drawView would use the large sprites on the canvas.
func (c canvas) hasLargeArena() bool { return c.arenaArea().fitsLargeSprites() }

// addPlayer appends a seat's name, health, shield and score, in half the width of the HUD. For a ship that is down or
// whose player is away, the revival progress or a label replaces the health bar. The name gets whatever width the
// gauges leave.
func (h hud) addPlayer(l line, seat world.Seat) line {
	const minWidthForScore, scoreWidth = 30, 6
	const maxHealthWidth, maxShieldWidth = 20, 6 // below these limits, the bars shrink with the HUD
	ship := h.ShipSprite(seat)
	if ship == nil {
		return l
	}
	skin, width := skinOf(h.Seat, seat), h.width/2-1
	// The health bar takes about a quarter of the player's width, and the shield bar a thirteenth.
	gauges, healthWidth := text(), min(maxHealthWidth, width/4+1)
	switch {
	case ship.Status == world.Downed && ship.Revival > 0:
		gauges = gauges.addBar(ship.Revival, world.RevivalSteps, healthWidth, '+', styleBanner)
	case ship.Status == world.Downed:
		gauges = text(styleAlarm, " DOWN").padTo(healthWidth, styleAlarm)
	case ship.Status == world.Parked:
		gauges = text(styleBanner, " AWAY").padTo(healthWidth, styleBanner)
	default:
		gauges = gauges.addBar(ship.Health, ship.MaxHealth, healthWidth, '■', healthStyle(ship, skin.bright))
	}
	gauges = gauges.add(" ").addBar(ship.Shield, ship.MaxShield, min(maxShieldWidth, width/13), ')', styleShield)
	if width >= minWidthForScore {
		gauges = gauges.add(" ").addRight(h.Round.Scores[seat], scoreWidth, styleText)
	}
	l = l.add(skin.hull, skin.icon, skin.bright, " ")
	return l.addName(&h.Round, seat, width-len(l)-len(gauges)-1, skin.bright).add(skin.bright, " ", gauges)
}

// healthStyle returns styleDanger if a ship was just hit or its health is low, and healthyStyle otherwise.
func healthStyle(ship *world.Sprite, healthyStyle styleID) styleID {
	const lowPercent = 30 // two more hits could down the ship
	if ship.Hurt || ship.Health*100 <= ship.MaxHealth*lowPercent {
		return styleDanger
	}
	return healthyStyle
}

var (
	defaultNames = [world.Seats]string{"player 1", "player 2"}
	seatTags     = [world.Seats]string{" #1", " #2"}
)

// addName appends the name of a seat's player, shortened to the width or to maxNameWidth. If the
// name could be mistaken for the bot's or for the other player's, the seat's number follows it.
func (l line) addName(round *world.Round, seat world.Seat, width int, style styleID) line {
	const botName = "bot"
	player, other := round.Players[seat], round.Players[world.PartnerOf(seat)]
	name, tag := cmp.Or(player.Name, defaultNames[seat]), ""
	if player.Presence == world.Vacant {
		name = botName
	} else if strings.EqualFold(name, botName) || other.Presence != world.Vacant && strings.EqualFold(name, other.Name) {
		tag = seatTags[seat]
	}
	return l.addShortened(name, min(width, maxNameWidth)-len(tag), style).add(style, tag)
}

// drawProgress writes on the arena's upper border. On the left is the boss's status or else the wave, after the
// campaign's sector if there is room. On the right are the spare lives and the scores, as many as fit.
func (h hud) drawProgress() {
	const margin = 3 // cells of the border that stay visible at each end
	border, round := h.centred(h.width-2*margin, h.height), &h.Round
	boss, wide := findBoss(h.View), h.width >= minHUDWidth
	progress := text()
	if round.Sector > 0 && (wide && boss == nil || h.width >= maxHUDWidth) { // Sector is 0 outside the campaign
		progress = progress.add(" ", styleWarning, round.Sector, styleText, " ", styleWarning, round.SectorName(), styleText, " ")
	}
	switch {
	case boss != nil:
		progress = progress.addBossStatus(boss, border.width/5) // the health bar takes a fifth of the border
	case round.Sector > 0:
		stage := clamp(round.Stage, 1, round.Stages()) // Stage is past the last wave once the sector is cleared
		progress = progress.add(" WAVE ", styleBright, stage, styleText, "/", round.Stages(), " ")
	default: // outside the campaign
		progress = progress.add(" WAVE ", styleBright, max(1, round.Wave), styleText, " ")
	}
	if name := round.WaveName(); name != "" && wide && boss == nil {
		progress = progress.add(styleBright, name, styleText, " ")
	}
	// Row 1 of the HUD is the arena's upper border.
	border.write(0, 1, progress)
	border.writeRight(1, text().addTotals(round, border.width-len(progress)))
}

// findBoss returns the boss in a view, or nil.
func findBoss(view *world.View) *world.Sprite {
	for i := range view.Sprites {
		if view.Sprites[i].Kind.IsBoss() {
			return &view.Sprites[i]
		}
	}
	return nil
}

// bossNames holds each boss's name in capitals. It is computed once, so that drawing a frame does not allocate.
var bossNames = func() (names [world.KindCount]string) {
	for kind := range world.KindCount {
		names[kind] = strings.ToUpper(kind.WithArticle())
	}
	return names
}()

// addBossStatus appends a boss's name, phase, health and shield. While the shield is broken, a label of the same width
// replaces its bar.
func (l line) addBossStatus(boss *world.Sprite, healthWidth int) line {
	const exposed = " EXPOSED "
	style := sprites[boss.Kind].style
	l = l.add(style, " ", bossNames[boss.Kind], " ", styleBright, boss.Phase, styleText, "/", world.BossPhases, style, " ")
	l = l.addBar(boss.Health, boss.MaxHealth, healthWidth, '■', style).add(" ")
	if boss.Status == world.Exposed {
		return l.add(styleBanner, exposed, styleText, " ")
	}
	return l.addBar(boss.Shield, boss.MaxShield, len(exposed), ')', styleShield).add(" ")
}

// addTotals appends the spare lives, the team score and the best score to an empty line. It stops at the first total
// that does not fit in the width, and returns nil if no total fits. The lives are highlighted when no life is left, and
// the score when it beats the best score.
func (l line) addTotals(round *world.Round, width int) line {
	livesStyle, scoreStyle := styleBright, styleBright
	if round.SpareLives == 0 {
		livesStyle = styleDanger
	}
	if round.Best > 0 && round.TeamScore() > round.Best {
		scoreStyle = styleWarning
	}
	fittingLength := 0 // the length of the line after the last total that fits
	add := func(name string, style styleID, value int32) {
		l = l.add(name, style, value)
		if len(l) < width {
			fittingLength = len(l)
		}
	}
	if round.Sector > 0 || round.SpareLives > 0 { // skip the scenarios that have no lives
		add(" SPARES ", livesStyle, round.SpareLives)
	}
	add(" SCORE ", scoreStyle, round.TeamScore())
	if round.Best > 0 {
		add(" BEST ", styleText, round.Best)
	}
	if fittingLength == 0 {
		return nil
	}
	return l[:fittingLength].add(" ")
}

// addWeapons appends the cooldowns of the viewer's two skills, with their keys. If the HUD is wide enough, it also
// appends the aim lock, the upgrades and the perks.
func (h hud) addWeapons(l line) line {
	l = l.add(" E burst ").addCooldown(h.Ship.BurstWait, world.BurstCooldown)
	l = l.add("  R laser ").addCooldown(h.Ship.LaserWait, world.LaserCooldown)
	if h.width < minHUDWidth {
		return l.add(" ")
	}
	lock, lockStyle := "off", styleFaint
	if h.Controls.Lock {
		lock, lockStyle = "ON ", styleWarning
	}
	perks := h.Round.Seats[h.Seat].Perks
	spread, rate, power := "   spread ", " rate ", " power "
	if perks != 0 && h.width < maxHUDWidth { // shorten the labels to make room for the perks
		spread, rate, power = "  S", " R", " P"
	}
	l = l.add("  F lock ", lockStyle, lock)
	l = l.addUpgrade(spread, h.Ship.Spread, world.MaxSpread)
	l = l.addUpgrade(rate, h.Ship.Rate, world.MaxLevel)
	l = l.addUpgrade(power, h.Ship.Power, world.MaxLevel)
	return l.add(" ").addPerks(perks, h.width, skins[h.Seat].bright)
}

// addCooldown appends READY, or a bar that fills while a skill recharges.
func (l line) addCooldown(ticksLeft, totalTicks world.Tick) line {
	const ready = "READY"
	if ticksLeft <= 0 {
		return l.add(styleBright, ready)
	}
	return l.addBar(int32(totalTicks-ticksLeft), int32(totalTicks), len(ready), '■', styleFaint)
}

// addUpgrade appends a label and a bar with one cell for each level.
func (l line) addUpgrade(label string, level, maxLevel uint8) line {
	return l.add(label).addBar(int32(level), int32(maxLevel), int(maxLevel), '■', styleWarning)
}

// addPerks appends the names of a set of perks (a player's special upgrades). It shortens the names one character at a
// time until the whole line fits in the width. If the shortest names do not fit, it appends nothing.
func (l line) addPerks(perks world.Perks, width int, style styleID) line {
	for nameWidth := maxNameWidth; nameWidth > 0 && perks != 0; nameWidth-- {
		withPerks := l.add(style, " ")
		for perk := range world.PerkCount {
			if perks.Has(perk) {
				withPerks = withPerks.addShortened(perk.String(), nameWidth, style).add(style, " ")
			}
		}
		if len(withPerks) <= width {
			return withPerks
		}
	}
	return l
}
