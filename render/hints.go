package render

import "ghostfire/world"

// hint is a key, and what it does.
type hint struct{ key, action string }

// maxHints is the most that a game shows.
const maxHints = 7

func appendGameHints(hints []hint, scene *Scene, held bool) []hint {
	access, label := scene.access()
	switch {
	case scene.View.Round.Number == 0:
	case !scene.seated():
		hints = append(hints, hint{"WATCHING", ""})
	case scene.Device == Touchscreen:
		hints = append(hints, hint{"Drag", " to fly"}, hint{"Lift", " to stop"})
	case scene.View.Round.State != world.Playing:
		hints = append(hints, hint{"T", " talk"})
	case held:
		hints = append(hints, hint{"Arrows/WASD", " fly while held"})
	default:
		hints = append(hints, hint{"Arrows", " steer"}, hint{"Space", " stop"})
	}
	if scene.Device == Touchscreen {
		return hints // the buttons say the rest
	}
	if scene.pausable() {
		hints = append(hints, hint{"P", " pause"})
	}
	if len(access) > 0 {
		hints = append(hints, hint{"I ", label})
	}
	return append(hints, hint{"Tab", " net"}, hint{"?", " help"}, hint{"Q", " quit"})
}

// appendPanelHints sums the network up while the panel is folded, and shows how a host at hand is set.
func appendPanelHints(hints []hint, scene *Scene, panel panelSize, h *history) []hint {
	if panel == wholePanel {
		hints = append(hints, hint{"Tab", " close"})
	} else {
		hints = append(hints, hint{"", byteRate(totalRate(h.network.Rates))}, hint{"", "ping " + milliseconds(h.network.Ping)}, hint{"Tab", " more"})
	}
	if scene.Tuner == nil {
		return hints
	}
	return appendTuningHints(hints, &scene.Tuning)
}

func appendTuningHints(hints []hint, tuning *Tuning) []hint {
	const linkCells = 12 // a link may be a line of netem's words
	marks := " marks: off"
	if tuning.ShowsTruth {
		marks = " marks: on"
	}
	hints = append(hints, hint{"M", marks}, hint{"G", " link: " + shorten(tuning.Link, linkCells)})
	if tuning.Profile != "" {
		hints = append(hints, hint{"O", " sync: " + tuning.Profile})
	}
	return hints
}

// appendHints lays hints out in so many cells. Where they do not all fit, the first go.
func appendHints(l line, hints []hint, width int) line {
	const spansEach = 3
	for _, hint := range hints {
		l = l.text("  ", inkText).text(hint.key, inkBright).text(hint.action, inkText)
	}
	for len(l) > spansEach && spansWidth(l[1:]) > width {
		l = l[spansEach:]
	}
	return l[min(1, len(l)):]
}

func drawHints(c *canvas, row rect, hints []hint) {
	c.writeCentred(row, row.y, appendHints(make(line, 0, lineSpans), hints, row.width)...)
}
