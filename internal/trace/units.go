package trace

import (
	"cmp"
	"fmt"
	"math"
	"time"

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

// updateTimeRange remembers the current row, whose time is given, if it is the earliest or the latest so far.
// In a file that has both ticks and times, it also keeps that row's time column, for checkTickRate.
func (t *table) updateTimeRange(at world.FracTick) (err error) {
	first := t.rows == 0
	if !first && at >= t.earliest.at && at <= t.latest.at {
		return nil
	}
	rowTime := timestamp{at: at, timeColumn: math.NaN(), line: t.line}
	if cell := t.cell(fieldTime); t.has(fieldTick) && cell != "" {
		if t.columns[fieldTime].rank >= rankStandard { // the column certainly holds times, so a bad value is an error
			rowTime.timeColumn, err = t.number(fieldTime, maxTime)
		} else if value, err := parseNumber(cell); err == nil { // a column named "time" could hold dates
			rowTime.timeColumn = value
		}
	}
	if first || at < t.earliest.at {
		t.earliest = rowTime
	}
	if first || at > t.latest.at {
		t.latest = rowTime
	}
	return err
}

// convertTimes converts every sample's time to the world's ticks, counted from the earliest sample. givenRate is --trace-rate or 0.
// A time in seconds that misses a tick only because the file rounded it is moved onto that tick.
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
	inSeconds := !t.has(fieldTick) && rate == 1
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

// unitsPerSecond returns how many of the file's ticks or time units make a second. givenRate is --trace-rate or 0.
// For times, it fails if interval, the median time between samples, is implausible in the unit that the column's title suggests.
func (t *table) unitsPerSecond(givenRate, interval float64) (float64, error) {
	if t.has(fieldTick) {
		t.summary.TickRate = cmp.Or(givenRate, world.TickRate)
		return t.summary.TickRate, t.checkTickRate()
	}
	if givenRate != 0 && givenRate != world.TickRate {
		return 0, t.titleError(fieldTime, "--trace-rate has no effect on a column of times; leave it out")
	}
	times := t.columns[fieldTime]
	likely := likelyIntervals[times.unit]
	if times.rank != rankChosen && interval > 0 && (interval < likely.least || interval >= likely.below) {
		return 0, t.titleError(fieldTime, "samples are %.4g apart, so the unit is unclear; give --trace-columns %s for seconds, or %s for milliseconds",
			interval, t.columnsArgument("time_s", fieldTime), t.columnsArgument("time_ms", fieldTime))
	}
	return times.unit.perSecond(), nil
}

// checkTickRate fails if the file has a time column beside its ticks, and the two disagree about the trace's length.
// A time column whose title has no unit may be in seconds or in milliseconds. Without a time column, elapsed is NaN and never disagrees.
func (t *table) checkTickRate() error {
	ticks := float64(t.latest.at - t.earliest.at)
	secondsByTicks := ticks / t.summary.TickRate
	elapsed := t.latest.timeColumn - t.earliest.timeColumn
	disagrees := func(u unit) bool {
		return math.Abs(elapsed/u.perSecond()-secondsByTicks) > rateTolerance*secondsByTicks+slackSeconds
	}
	unit := t.columns[fieldTime].unit
	if !disagrees(unit) || unit == unstated && !disagrees(milliseconds) {
		return nil
	}
	// The columns disagree. Guess the time column's unit, and work out the tick rate that it implies for the error message.
	if unit == unstated && elapsed > ticks { // a tick is shorter than a second
		unit = milliseconds
	}
	impliedRate := ticks / elapsed * unit.perSecond()
	// Forgive a column that was only guessed from its title, if no real game has the implied rate.
	if t.columns[fieldTime].rank < rankStandard && !(impliedRate >= slowestGame && impliedRate <= fastestGame) {
		return nil // a column named "t" could also be a team or a type
	}
	return t.cellError(t.latest.line, fieldTime, "according to this column there are %.4g ticks a second, not %v; set --trace-rate, or choose one of the two columns with --trace-columns",
		impliedRate, t.summary.TickRate)
}

// checkDuration fails if the trace is longer than maxDuration, or shorter than a tick. The rate is in the file's units per second.
func (t *table) checkDuration(rate float64) error {
	length := float64(t.latest.at-t.earliest.at) / rate
	switch {
	case length > maxDuration.Seconds():
		return t.cellError(t.latest.line, t.timeField(), "this is %.6g hours after line %d; a trace may span at most %v hours",
			length/time.Hour.Seconds(), t.earliest.line, maxDuration.Hours())
	case nearestTick(world.FracTick(length*world.TickRate)) == 0:
		return t.cellError(t.latest.line, t.timeField(), "the trace ends on the tick on which it starts, so it has no motion")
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

// checkPixels is called without --trace-scale. It fails if the title, the extent or the speed suggests that positions are not in pixels.
func (t *table) checkPixels() error {
	const advice = "give the pixels per unit with --trace-scale, which is 1 for pixels"
	if t.columns[fieldX].unit == worldUnits {
		return t.titleError(fieldX, "the positions are not in pixels; %s", advice)
	}
	summary := t.summary
	longerSide := max(summary.Width, summary.Height)
	farthestFromOrigin := max(-t.low.X, -t.low.Y, t.high.X, t.high.Y)
	// Positions in metres or tiles are small numbers that change slowly. Positions in finer units are huge and change fast.
	slow := longerSide < smallestScreen && summary.Speed < minSpeed
	tooSmall := longerSide > 0 && (farthestFromOrigin < smallestScreen || longerSide < minExtent || slow)
	tooLarge := longerSide > maxExtent && summary.Speed > maxSpeed
	// A title that says pixels is believed.
	if t.columns[fieldX].unit != pixels && (tooSmall || tooLarge) {
		return fmt.Errorf("all motion lies within %.6g x %.6g units, which does not look like pixels; %s", summary.Width, summary.Height, advice)
	}
	return nil
}

// checkConstantZ fails if the current row's z differs from the entity's first z. A trace has two axes, and
// only the user knows which two of three form the ground plane. A z that is not a number is ignored.
func (t *table) checkConstantZ(entity *track) error {
	if !t.has(fieldZ) {
		return nil
	}
	z, err := parseNumber(t.cell(fieldZ))
	if err == nil && math.IsNaN(entity.firstZ) {
		entity.firstZ = z
	}
	if err == nil && math.Abs(z-entity.firstZ)*t.summary.Scale > minZChange {
		return t.rowError(fieldZ, "id %s moves along a third axis, and a trace has only two; give --trace-columns %s if this axis lies in the ground plane, or %s to ignore it",
			quote(entity.name), t.columnsArgument("y", fieldZ), t.columnsArgument("y", fieldY))
	}
	return nil
}
