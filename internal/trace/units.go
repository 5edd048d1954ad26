package trace

import (
	"cmp"
	"fmt"
	"math"

	"ghostfire/world"
)

const (
	// A time column may disagree with the ticks by this share of the duration, plus these seconds.
	// A game's frame rate varies, but 45 Hz and 50 Hz must not be confused.
	rateTolerance, slackSeconds = 0.05, 0.05
	// The range of plausible tick rates, in Hz.
	slowestGame, fastestGame = 5, 1000
	// roundedTime is how far from its tick, in ticks, a time can be when it is written with four decimals.
	roundedTime = 0.003
)

// likelyIntervals gives the plausible time between samples for each unit that a time column's title can state.
// If the median is outside the range, the title is probably wrong.
var likelyIntervals = map[unit]struct{ least, below float64 }{
	unstated:     {0, 1},             // read as seconds; whole steps could be milliseconds or frames
	seconds:      {0, 5},             // steps of 5 or more are probably milliseconds
	milliseconds: {0.9, math.Inf(1)}, // nothing is exported at much more than 1 kHz
}

// timestamp is the time of a row, in the file's own unit.
type timestamp struct {
	at         world.FracTick
	timeColumn float64 // the value of the time column in a file that also has ticks, or NaN
	line       int
}

// updateTimeRange remembers a sample's time if it is the earliest or the latest so far.
func (t *table) updateTimeRange(s sample, row []string) (err error) {
	h := t.header
	first := t.earliest.line == 0
	if !first && s.at >= t.earliest.at && s.at <= t.latest.at {
		return nil
	}
	end := timestamp{at: s.at, timeColumn: math.NaN(), line: s.line}
	if cell := h.cell(row, fieldTime); h.has(fieldTick) && cell != "" {
		if h.columns[fieldTime].rank >= rankNative {
			end.timeColumn, err = t.numbers.read(row, s.line, fieldTime, maxTime)
		} else if value, err := parseNumber(cell); err == nil { // a column named "time" could hold dates
			end.timeColumn = value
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

// convertTimes converts every sample's time to the world's ticks, counted from the earliest sample.
func (t *table) convertTimes(givenRate float64) error {
	interval := t.medianInterval()
	rate, err := t.unitsPerSecond(givenRate, float64(interval))
	if err != nil {
		return err
	}
	if err := t.checkDuration(rate); err != nil {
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

// unitsPerSecond returns how many of the file's ticks or time units make a second.
// givenRate is --trace-rate or 0, and interval is the median time between samples in the file's unit.
func (t *table) unitsPerSecond(givenRate, interval float64) (float64, error) {
	h := t.header
	if h.has(fieldTick) {
		t.tickRate = cmp.Or(givenRate, world.TickRate)
		return t.tickRate, t.checkTickRate()
	}
	if givenRate != 0 && givenRate != world.TickRate {
		return 0, h.cellError(h.line, fieldTime, "--trace-rate has no effect on a column of times; leave it out")
	}
	time := h.columns[fieldTime]
	likely := likelyIntervals[time.unit]
	if time.rank != rankChosen && interval > 0 && (interval < likely.least || interval >= likely.below) {
		return 0, h.cellError(h.line, fieldTime, "samples are %.4g apart, so the unit is unclear; give --trace-columns %s for seconds, or %s for milliseconds",
			interval, h.columnsArgument("time_s", fieldTime), h.columnsArgument("time_ms", fieldTime))
	}
	return time.unit.perSecond(), nil
}

// checkTickRate fails if the file also has a time column, and that column implies a different tick rate.
func (t *table) checkTickRate() error {
	h := t.header
	ticks := float64(t.latest.at - t.earliest.at)
	length := ticks / t.tickRate
	elapsed := t.latest.timeColumn - t.earliest.timeColumn
	disagrees := func(u unit) bool { return math.Abs(elapsed/u.perSecond()-length) > rateTolerance*length+slackSeconds }
	unit := h.columns[fieldTime].unit
	if !disagrees(unit) || unit == unstated && !disagrees(milliseconds) {
		return nil
	}
	if unit == unstated && elapsed > ticks {
		unit = milliseconds
	}
	implied := ticks / elapsed * unit.perSecond()
	if h.columns[fieldTime].rank < rankNative && !(implied >= slowestGame && implied <= fastestGame) {
		return nil // a column named "t" could also be a team or a type
	}
	return h.cellError(t.latest.line, fieldTime, "according to this column there are %.4g ticks a second, not %v; set --trace-rate, or choose one of the two columns with --trace-columns",
		implied, t.tickRate)
}

// checkDuration fails if the trace is longer than maxDuration, or shorter than a tick. The rate is in the file's units per second.
func (t *table) checkDuration(rate float64) error {
	h := t.header
	length := float64(t.latest.at-t.earliest.at) / rate
	switch {
	case length > maxDuration.Seconds():
		return h.cellError(t.latest.line, h.timeField(), "this is %.6g hours after line %d; a trace may span at most %v hours",
			length/3600, t.earliest.line, maxDuration.Hours())
	case length*world.TickRate < 0.5:
		return h.cellError(t.latest.line, h.timeField(), "the trace ends on the tick on which it starts, so it has no motion")
	}
	return nil
}

const (
	// smallestScreen is in pixels. Normalised values, tiles, and a sports field in metres are all smaller.
	smallestScreen = 128
	// minExtent is in pixels. Motion within a smaller area is probably in degrees of latitude or a similar unit.
	minExtent = 2
	// minSpeed is in pixels a second. Motion that is slower, and stays within smallestScreen, is probably in metres.
	minSpeed = 50
	// A world may be wide, and bullets may be fast. Motion that exceeds both limits, in pixels and pixels a second, is probably in millimetres.
	maxExtent, maxSpeed = 20_000, 2000
	// minZChange is the precision of positions, in pixels.
	minZChange = 0.01
)

// extent is the bounding box of all positions, in pixels.
type extent struct{ low, high world.Point }

func emptyExtent() extent {
	far := math.Inf(1)
	return extent{world.Point{X: far, Y: far}, world.Point{X: -far, Y: -far}}
}

func (e *extent) include(p world.Point) {
	e.low = world.Point{X: min(e.low.X, p.X), Y: min(e.low.Y, p.Y)}
	e.high = world.Point{X: max(e.high.X, p.X), Y: max(e.high.Y, p.Y)}
}

func (e *extent) size() world.Point { return e.high.Sub(e.low) }

// checkPixels is called without --trace-scale. It fails if the title, the extent or the speed suggests that positions are not in pixels.
func (t *table) checkPixels(r Summary) error {
	const advice = "give the pixels per unit with --trace-scale, which is 1 for pixels"
	h := t.header
	if h.columns[fieldX].unit == worldUnits {
		return h.cellError(h.line, fieldX, "the positions are not in pixels; %s", advice)
	}
	side := max(r.Width, r.Height)
	reach := max(-t.extent.low.X, -t.extent.low.Y, t.extent.high.X, t.extent.high.Y)
	slow := side < smallestScreen && r.Speed < minSpeed
	tooSmall := side > 0 && (reach < smallestScreen || side < minExtent || slow)
	tooLarge := side > maxExtent && r.Speed > maxSpeed
	if h.columns[fieldX].unit != pixels && (tooSmall || tooLarge) {
		return fmt.Errorf("all motion lies within %.6g x %.6g units, which does not look like pixels; %s", r.Width, r.Height, advice)
	}
	return nil
}

// checkConstantZ fails if an entity moves along z, because only the user knows which two axes form the ground plane.
func (t *table) checkConstantZ(entity *track, row []string, line int) error {
	h := t.header
	if !h.has(fieldZ) {
		return nil
	}
	z, err := parseNumber(h.cell(row, fieldZ))
	if err == nil && math.IsNaN(entity.firstZ) {
		entity.firstZ = z
	}
	if err == nil && math.Abs(z-entity.firstZ)*t.scale > minZChange {
		return h.cellError(line, fieldZ, "id %s moves along a third axis, and a trace has only two; give --trace-columns %s if this axis lies in the ground plane, or %s to ignore it",
			quote(entity.name), h.columnsArgument("y", fieldZ), h.columnsArgument("y", fieldY))
	}
	return nil
}
