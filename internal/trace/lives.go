package trace

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// An entity is gone during a gap in its samples that is longer than both of these.
const (
	hitch          = world.FracTick(world.Second) / 4 // the exporting game may have stalled this long
	usualIntervals = 3.5                              // two samples in a row may have been dropped
)

// life is a span of ticks in which an entity exists without a break.
type life struct {
	id          world.EntityID
	kind        world.Kind
	first, last world.Tick
	samples     []sample // by time
}

// assemble orders the samples, puts them on the world's clock, and cuts them into lives.
func assemble(t *table, rate float64) (*Trace, error) {
	trace := &Trace{names: slices.SortedFunc(maps.Keys(t.tracks), compareNames)}
	for _, name := range trace.names {
		if err := t.tracks[name].order(t.header); err != nil {
			return nil, err
		}
	}
	if err := t.convertTimes(rate); err != nil {
		return nil, err
	}
	for i, name := range trace.names {
		trace.lives = t.tracks[name].appendLives(trace.lives, world.EntityID(i+1), t.interval)
	}
	slices.SortFunc(trace.lives, func(a, b life) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.id, b.id)) })
	for _, l := range trace.lives {
		trace.end = max(trace.end, l.last)
	}
	if err := cmp.Or(checkMotion(trace.lives, t.header), checkLoad(trace.lives, t.header), checkRadians(trace.lives, t.header)); err != nil {
		return nil, err
	}
	trace.reading = t.reading(trace)
	return trace, nil
}

// order sorts the samples by time and drops exact repeats.
func (t *track) order(h *header) error {
	slices.SortFunc(t.samples, func(a, b sample) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.line, b.line)) })
	for i, s := range t.samples[1:] {
		if before := t.samples[i]; s.at == before.at && (s.pos != before.pos || s.turns != before.turns) {
			return h.fault(s.line, fieldID, "line %d has other values for id %s at the same time", before.line, quote(t.name))
		}
	}
	t.samples = slices.CompactFunc(t.samples, func(a, b sample) bool { return a.at == b.at })
	return nil
}

// usualInterval returns the median time between two samples of an id, over all ids.
func (t *table) usualInterval() world.FracTick {
	var intervals []world.FracTick
	for _, track := range t.tracks {
		intervals = track.appendIntervals(intervals)
	}
	return median(intervals)
}

func (t *track) appendIntervals(intervals []world.FracTick) []world.FracTick {
	for i, s := range t.samples[1:] {
		intervals = append(intervals, s.at-t.samples[i].at)
	}
	return intervals
}

// median returns the lower median, or 0 of nothing. It reorders the values.
func median[T ~float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// appendLives cuts the track at its long gaps. Each id is judged by its own rate, since games
// export far or slow things less often; two samples show no rate, so there the file's stands in.
func (t *track) appendLives(lives []life, id world.EntityID, fileInterval world.FracTick) []life {
	interval := fileInterval
	if len(t.samples) > 2 {
		interval = median(t.appendIntervals(nil))
	}
	longest := max(hitch, usualIntervals*interval)
	start := 0
	for i, s := range t.samples {
		if i+1 == len(t.samples) || t.samples[i+1].at-s.at > longest {
			lives = append(lives, life{id, t.kind, nearestTick(t.samples[start].at), nearestTick(s.at), t.samples[start : i+1]})
			start = i + 1
		}
	}
	return lives
}

// nearestTick rounds, so that what exists only between two ticks still shows on one.
func nearestTick(m world.FracTick) world.Tick { return world.Tick(math.Round(float64(m))) }

// checkMotion refuses a trace in which no entity has a second sample, as happens when the id column numbers the rows.
func checkMotion(lives []life, h *header) error {
	if slices.ContainsFunc(lives, func(l life) bool { return len(l.samples) > 1 }) {
		return nil
	}
	return h.fault(h.line, fieldID, "no id has two samples, so there is no motion to measure; name the column that identifies an entity with --trace-columns id=TITLE")
}

// checkLoad bounds the work of playing the lives, which are sorted by their first tick.
func checkLoad(lives []life, h *header) error {
	lasts := make([]world.Tick, len(lives))
	for i, l := range lives {
		lasts[i] = l.last
	}
	slices.Sort(lasts)
	ended, entityTicks := 0, world.Tick(0)
	for i, l := range lives {
		for lasts[ended] < l.first {
			ended++
		}
		if i+1-ended > protocol.MaxEntities {
			return h.fault(l.samples[0].line, fieldID, "a trace may have at most %d entities at one time", protocol.MaxEntities)
		}
		entityTicks += l.last - l.first + 1
		if entityTicks > maxEntityTicks {
			return h.fault(l.samples[len(l.samples)-1].line, h.clock(),
				"at %d Hz the trace comes to more than %d positions; shorten it, or check --trace-rate", world.TickRate, maxEntityTicks)
		}
	}
	return nil
}

// checkRadians catches degrees in a column that does not say so. Large values prove nothing, since
// games let rotations add up; a leap of over two turns among values that never pass 360 does.
func checkRadians(lives []life, h *header) error {
	if !h.has(fieldRotation) || h.columns[fieldRotation].unit != unstated {
		return nil
	}
	leap := 0
	for _, l := range lives {
		for i, s := range l.samples {
			if math.Abs(s.turns) > degrees.perTurn()/radians.perTurn() {
				return nil
			}
			if leap == 0 && i > 0 && math.Abs(s.turns-l.samples[i-1].turns) > 2 {
				leap = s.line
			}
		}
	}
	if leap == 0 {
		return nil
	}
	return h.fault(leap, fieldRotation, "the values look like degrees; give --trace-columns %s if they are, or %s if not",
		h.pair("rotation_deg", fieldRotation), h.pair("rotation", fieldRotation))
}
