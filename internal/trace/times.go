package trace

import (
	"cmp"
	"math"

	"ghostfire/world"
)

const (
	// A game's frames stray from its nominal rate, but 45 Hz and 50 Hz must not be confused.
	rateTolerance, slackSeconds = 0.05, 0.05
	// Games step at rates between these, in Hz.
	slowestGame, fastestGame = 5, 1000
	// roundedTime is how far from a tick, in ticks, four decimals of a second can put it.
	roundedTime = 0.003
)

// likelyIntervals bounds the usual step of a time column by what its title says. Outside it, the unit is in doubt.
var likelyIntervals = map[unit]struct{ least, below float64 }{
	unstated:     {0, 1},             // read as seconds; whole steps could be milliseconds or frames
	seconds:      {0, 5},             // a game's frame has more milliseconds than that
	milliseconds: {0.9, math.Inf(1)}, // nothing exports much above 1 kHz
}

// stamp is the time of a row as the file gives it.
type stamp struct {
	at     world.FracTick
	beside float64 // from a time column beside the tick; NaN without one
	line   int
}

// noteTime keeps the two ends of the trace.
func (t *table) noteTime(s sample, row []string) (err error) {
	h := t.header
	first := t.earliest.line == 0
	if !first && s.at >= t.earliest.at && s.at <= t.latest.at {
		return nil
	}
	end := stamp{at: s.at, beside: math.NaN(), line: s.line}
	if cell := h.cell(row, fieldTime); h.has(fieldTick) && cell != "" {
		if h.columns[fieldTime].rank >= own {
			end.beside, err = t.numbers.read(row, s.line, fieldTime, maxTime)
		} else if value, err := parseNumber(cell); err == nil { // a "time" may be a date
			end.beside = value
		}
	}
	if first || s.at < t.earliest.at {
		t.earliest = end
	}
	if first || s.at > t.latest.at {
		t.latest = end
	}
	return err
}

// convertTimes turns every sample's time into the world's ticks since the earliest.
func (t *table) convertTimes(givenRate float64) error {
	interval := t.usualInterval()
	rate, err := t.unitsPerSecond(givenRate, float64(interval))
	if err != nil {
		return err
	}
	if err := t.checkSpan(rate); err != nil {
		return err
	}
	t.interval = interval * world.TickRate / world.FracTick(rate)
	inSeconds := t.tickRate == 0 && rate == 1
	for _, track := range t.tracks {
		for i := range track.samples {
			s := &track.samples[i]
			s.at = (s.at - t.earliest.at) * world.TickRate / world.FracTick(rate)
			if tick := world.FracTick(nearestTick(s.at)); inSeconds && math.Abs(float64(s.at-tick)) < roundedTime {
				s.at = tick
			}
		}
	}
	return nil
}

func (t *table) unitsPerSecond(givenRate, interval float64) (float64, error) {
	h := t.header
	if h.has(fieldTick) {
		t.tickRate = cmp.Or(givenRate, world.TickRate)
		return t.tickRate, t.checkAgreement()
	}
	if givenRate != 0 && givenRate != world.TickRate {
		return 0, h.fault(h.line, fieldTime, "--trace-rate has no effect on a column of times; leave it out")
	}
	time := h.columns[fieldTime]
	likely := likelyIntervals[time.unit]
	if time.rank != chosen && interval > 0 && (interval < likely.least || interval >= likely.below) {
		return 0, h.fault(h.line, fieldTime, "samples are %.4g apart, which leaves the unit in doubt; give --trace-columns %s for seconds, or %s for milliseconds",
			interval, h.pair("time_s", fieldTime), h.pair("time_ms", fieldTime))
	}
	return time.unit.perSecond(), nil
}

// checkAgreement holds the ticks' rate against a time column beside them.
func (t *table) checkAgreement() error {
	h := t.header
	ticks := float64(t.latest.at - t.earliest.at)
	length := ticks / t.tickRate
	stated := t.latest.beside - t.earliest.beside
	disagrees := func(u unit) bool { return math.Abs(stated/u.perSecond()-length) > rateTolerance*length+slackSeconds }
	unit := h.columns[fieldTime].unit
	if !disagrees(unit) || unit == unstated && !disagrees(milliseconds) {
		return nil
	}
	if unit == unstated && stated > ticks {
		unit = milliseconds
	}
	implied := ticks / stated * unit.perSecond()
	if h.columns[fieldTime].rank < own && !(implied >= slowestGame && implied <= fastestGame) {
		return nil // a "t" may as well be a team or a type
	}
	return h.fault(t.latest.line, fieldTime, "by this column there are %.4g ticks a second, not %v; set --trace-rate, or name one of the two in --trace-columns",
		implied, t.tickRate)
}

func (t *table) checkSpan(rate float64) error {
	h := t.header
	length := float64(t.latest.at-t.earliest.at) / rate
	switch {
	case length > maxDuration.Seconds():
		return h.fault(t.latest.line, h.clock(), "this is %.6g hours after line %d; a trace may span at most %v hours",
			length/3600, t.earliest.line, maxDuration.Hours())
	case length*world.TickRate < 0.5:
		return h.fault(t.latest.line, h.clock(), "the trace ends on the tick on which it starts, so it has no motion")
	}
	return nil
}
