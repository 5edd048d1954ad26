package render

import "ghostfire/world"

// shipCaptions writes beside a ship what its player would otherwise have to look away for.
func (a *arena) shipCaptions(s *world.Sprite) {
	look := crewLookOf(a.view, s.Seat)
	above := 2 // clear of the sight and the exhaust
	if a.roomy() {
		above = 4
	}
	switch {
	case s.Status == world.Downed:
		a.caption(s.Pos, above, a.distress(make(line, 0, lineSpans), s)...)
	case a.roomy() && s.Status.Flying():
		a.caption(s.Pos, -above, a.gauges(make(line, 0, lineSpans), s)...)
	}
	if s.Seat == a.view.Seat && a.view.Round.State == world.Countdown {
		a.caption(s.Pos, above, span{" YOU ", look.filled})
	}
	if call := a.view.Round.Seats[s.Seat].Callout; call != world.NoCallout {
		a.caption(s.Pos, above+1, span{" ", look.filled}, span{call.String(), look.filled}, span{" ", look.filled})
	}
}

// distress shows how far a revival has come.
func (a *arena) distress(l line, s *world.Sprite) line {
	ink := crewLookOf(a.view, s.Seat).trim
	switch {
	case s.Revival > 0:
		return l.text("[", ink).bar(int64(s.Revival), world.RevivalSteps, world.RevivalSteps, squares, ink).text("]", ink)
	case a.blink():
		return l.text("SOS", inkAlarm)
	default:
		return l.text("SOS", ink)
	}
}

// gauges is a ship's health, and for the player's own the keys of the skills that are ready.
func (a *arena) gauges(l line, s *world.Sprite) line {
	const cells = 7
	ink := healthInk(s, crewLookOf(a.view, s.Seat).shot)
	if s.Seat != a.view.Seat {
		return l.bar(int64(s.Health), int64(s.MaxHealth), cells, rules, ink)
	}
	l = l.key("E ", a.view.Ship.BurstWait)
	l = l.bar(int64(s.Health), int64(s.MaxHealth), cells, rules, ink)
	return l.key(" R", a.view.Ship.LaserWait)
}

func (l line) key(name string, wait world.Tick) line {
	if wait > 0 {
		return l.text(blanks.take(len(name)), inkText)
	}
	return l.text(name, inkText)
}
