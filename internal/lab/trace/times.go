package trace

import (
	"math"

	"ghostfire/world"
)

// stamp is the time of a row as the file gives it.
type stamp struct {
	at           world.Moment
	milliseconds float64 // from a time_ms column beside the tick; NaN without one
	line         int
}

// noteTime keeps the two ends of the trace.
func (t *table) noteTime(s sample, row []string) (err error) {
	first := t.earliest.line == 0
	if !first && s.at >= t.earliest.at && s.at <= t.latest.at {
		return nil
	}
	end := stamp{at: s.at, milliseconds: math.NaN(), line: s.line}
	if t.header.has(fieldTick) && t.header.cell(row, fieldTime) != "" {
		end.milliseconds, err = t.numbers.read(row, s.line, fieldTime, maxTime)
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
func (t *table) convertTimes(rate float64) error {
	h := t.header
	if !h.has(fieldTick) {
		if rate != world.TickRate {
			return h.fault(h.line, fieldTime, "--trace-rate has no effect on times in milliseconds; leave it out")
		}
		rate = 1000
	}
	if err := t.checkSpan(rate); err != nil {
		return err
	}
	for _, track := range t.tracks {
		for i := range track.samples {
			s := &track.samples[i]
			s.at = (s.at - t.earliest.at) * world.TickRate / world.Moment(rate)
		}
	}
	return nil
}

func (t *table) checkSpan(rate float64) error {
	// A game's frames stray from its nominal rate, but 45 Hz and 50 Hz must not be confused.
	const tolerance, slackSeconds = 0.05, 0.05
	h, span := t.header, float64(t.latest.at-t.earliest.at)
	seconds, stated := span/rate, (t.latest.milliseconds-t.earliest.milliseconds)/1000
	switch {
	case math.Abs(stated-seconds) > tolerance*seconds+slackSeconds:
		return h.fault(t.latest.line, fieldTime, "by this column there are %.4g ticks a second, not %v; set --trace-rate, or remove tick or time_ms",
			span/stated, rate)
	case seconds > maxDuration.Seconds():
		return h.fault(t.latest.line, h.clock(), "this is %.6g hours after line %d; a trace may span at most %v hours",
			seconds/3600, t.earliest.line, maxDuration.Hours())
	case seconds*world.TickRate < 0.5:
		return h.fault(t.latest.line, h.clock(), "the trace ends on the tick on which it starts, so it has no motion")
	}
	return nil
}
