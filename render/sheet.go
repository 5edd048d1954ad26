package render

import "ghostfire/world"

// sheet is help or the invite. It has the screen only while the fight is stopped. Its zero value is closed.
type sheet struct {
	key         command // that opened it
	page, pages int     // of help in a small window; the frames count them
	paused      bool    // opening it paused the fight
	insisted    bool    // it has paused the game again since
}

func (s *sheet) isOpen() bool { return s.key != noCommand }

// turn takes a sheet's key, or the one that closes any.
func (s *sheet) turn(key command) {
	switch {
	case key == s.key && s.page+1 < s.pages:
		s.page++
	case key == s.key, key == commandClose:
		*s = sheet{}
	default:
		*s = sheet{key: key}
	}
}

func (s *sheet) draw(c *canvas, area rect, scene *Scene, held bool) {
	roomy := roomyIn(area)
	footer := rect{area.x, area.bottom() - 1, area.width, 1}
	area.height--
	if s.key == commandInvite {
		accessCard(scene, area).drawBare(c, area)
	} else {
		s.pages = drawHelp(c, area, keyRows(scene.Device, held), legendColumns(c, scene.View.Seat, roomy), s.page)
	}
	drawHints(c, footer, s.hints(scene))
}

func (s *sheet) hints(scene *Scene) (hints []hint) {
	if scene.View.Round.State == world.Paused {
		hints = append(hints, hint{"PAUSED", ""})
	}
	more := s.page+1 < s.pages
	switch {
	case scene.Device == Touchscreen && more:
		return append(hints, hint{"Help", " more"})
	case scene.Device == Touchscreen:
		return append(hints, hint{"Help", " close"})
	case more:
		return append(hints, hint{"Esc", " close"}, hint{"?", " more"})
	default:
		return append(hints, hint{"Esc", " close"})
	}
}

// drawBeside is for whoever cannot pause. It returns the area that is left for the fight.
func (s *sheet) drawBeside(c *canvas, area rect, scene *Scene) rect {
	if s.key == commandHelp {
		area, s.pages = drawLegendBeside(c, area, scene.View.Seat, s.page)
		return area
	}
	k := accessCard(scene, area)
	k.fit(area.height / 2)
	area.height -= len(k.rows)
	k.drawBare(c, rect{area.x, area.bottom(), area.width, len(k.rows)})
	return area
}

func accessCard(scene *Scene, area rect) card {
	k := newCard(area, area.width)
	lines, _ := scene.access()
	k.addAccess(lines)
	return k
}
