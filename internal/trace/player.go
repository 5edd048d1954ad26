package trace

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// An entity does not exist during a gap in its samples that is longer than both maxStall and maxGapIntervals times its median interval.
const (
	maxStall        = world.FracTick(world.Second) / 4 // the exporting game may have stalled for this long
	maxGapIntervals = 3.5                              // two samples in a row may have been dropped
)

// lifespan is a period in which an entity exists without a break.
type lifespan struct {
	id          world.EntityID
	kind        world.Kind
	first, last world.Tick
	samples     []sample // sorted by time
}

// assemble makes a trace from the rows of a file. It sorts each id's samples, converts their times to ticks, and splits them into
// lifespans, the periods in which an entity exists. The rate is --trace-rate or 0. It refuses a trace that is too large or looks misread.
func assemble(t *table, rate float64) (*Trace, error) {
	trace := &Trace{names: slices.SortedFunc(maps.Keys(t.tracks), compareNames)}
	for _, name := range trace.names {
		if err := t.tracks[name].sortSamples(t.header); err != nil {
			return nil, err
		}
	}
	if err := t.convertTimes(rate); err != nil {
		return nil, err
	}
	// Entity ids count from 1, in the order of the names. t.interval is the file's median time between samples.
	for i, name := range trace.names {
		trace.spans = t.tracks[name].appendSpans(trace.spans, world.EntityID(i+1), t.interval)
	}
	slices.SortFunc(trace.spans, func(a, b lifespan) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.id, b.id)) })
	for _, span := range trace.spans {
		trace.end = max(trace.end, span.last)
	}
	if err := cmp.Or(t.checkMotion(trace.spans), t.checkLoad(trace.spans), t.checkRadians(trace.spans)); err != nil {
		return nil, err
	}
	t.finishSummary(trace)
	trace.summary = t.summary
	return trace, nil
}

// sortSamples sorts the samples by time and drops exact duplicates. Two different samples at the same time are an error.
func (t *track) sortSamples(h *header) error {
	slices.SortFunc(t.samples, func(a, b sample) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.line, b.line)) })
	for i, s := range t.samples[1:] {
		if before := t.samples[i]; s.at == before.at && (s.pos != before.pos || s.turns != before.turns) {
			return h.cellError(s.line, fieldID, "line %d has other values for id %s at the same time", before.line, quote(t.name))
		}
	}
	t.samples = slices.CompactFunc(t.samples, func(a, b sample) bool { return a.at == b.at })
	return nil
}

// medianInterval returns the median time between consecutive samples of an id, over all ids.
func (t *table) medianInterval() world.FracTick {
	var intervals []world.FracTick
	for _, track := range t.tracks {
		intervals = track.appendIntervals(intervals)
	}
	return median(intervals)
}

// appendIntervals appends the times between the track's consecutive samples.
func (t *track) appendIntervals(intervals []world.FracTick) []world.FracTick {
	for i, s := range t.samples[1:] {
		intervals = append(intervals, s.at-t.samples[i].at)
	}
	return intervals
}

// median returns the lower median, or 0 if there are no values. It sorts the values in place.
func median[T ~float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// appendSpans splits an id's samples at long gaps, and appends a lifespan for each unbroken period. A gap is measured against the id's
// own median interval, because games export distant or slow entities less often. An id with only two samples uses fileInterval.
func (t *track) appendSpans(spans []lifespan, id world.EntityID, fileInterval world.FracTick) []lifespan {
	interval := fileInterval
	if len(t.samples) > 2 {
		interval = median(t.appendIntervals(nil))
	}
	longestGap := max(maxStall, maxGapIntervals*interval)
	start := 0
	for i, s := range t.samples {
		if i+1 == len(t.samples) || t.samples[i+1].at-s.at > longestGap {
			spans = append(spans, lifespan{id, t.kind, nearestTick(t.samples[start].at), nearestTick(s.at), t.samples[start : i+1]})
			start = i + 1
		}
	}
	return spans
}

// nearestTick rounds a time to the nearest tick, so that an entity that exists only between two ticks still appears on a tick.
func nearestTick(at world.FracTick) world.Tick { return world.Tick(math.Round(float64(at))) }

// checkMotion refuses a trace in which no entity has a second sample, as happens when the id column numbers the rows.
func (h *header) checkMotion(spans []lifespan) error {
	if slices.ContainsFunc(spans, func(span lifespan) bool { return len(span.samples) > 1 }) {
		return nil
	}
	return h.titleError(fieldID, "no id has two samples, so there is no motion to measure; name the column that identifies an entity with --trace-columns id=TITLE")
}

// checkLoad fails if the trace has too many entities at once, or too many positions in all. The spans must be sorted by first tick.
func (h *header) checkLoad(spans []lifespan) error {
	lastTicks := make([]world.Tick, len(spans))
	for i, span := range spans {
		lastTicks[i] = span.last
	}
	slices.Sort(lastTicks)
	// Sweep through the starts in order. The entities alive at a start are those that have started, less those that
	// have ended. Each entity has one position for every tick of its lifespan.
	ended, positions := 0, world.Tick(0)
	for i, span := range spans {
		for lastTicks[ended] < span.first {
			ended++
		}
		if alive := i + 1 - ended; alive > protocol.MaxEntities {
			return h.cellError(span.samples[0].line, fieldID, "a trace may have at most %d entities at one time", protocol.MaxEntities)
		}
		positions += span.last - span.first + 1
		if positions > maxEntityTicks {
			return h.cellError(span.samples[len(span.samples)-1].line, h.timeField(),
				"at %d Hz the trace comes to more than %d positions; shorten it, or check --trace-rate", world.TickRate, maxEntityTicks)
		}
	}
	return nil
}

// checkRadians fails if a rotation column with no stated unit seems to be in degrees: no value exceeds 360, and one step
// jumps by more than two turns in radians. Large values alone prove nothing, because games let rotations accumulate.
func (h *header) checkRadians(spans []lifespan) error {
	if !h.has(fieldRotation) || h.columns[fieldRotation].unit != unstated {
		return nil
	}
	// The samples hold rotations in turns, converted on the assumption of radians. Degrees that wrap from 359 to 0
	// then look like a jump of many turns.
	jumpLine := 0
	for _, span := range spans {
		for i, s := range span.samples {
			if valueInFile := s.turns * radians.perTurn(); math.Abs(valueInFile) > degrees.perTurn() {
				return nil
			}
			if jumpLine == 0 && i > 0 && math.Abs(s.turns-span.samples[i-1].turns) > 2 {
				jumpLine = s.line
			}
		}
	}
	if jumpLine == 0 {
		return nil
	}
	return h.cellError(jumpLine, fieldRotation, "the values look like degrees; give --trace-columns %s if they are, or %s if not",
		h.columnsArgument("rotation_deg", fieldRotation), h.columnsArgument("rotation", fieldRotation))
}

// teleportDistance is the length of a step, in pixels, above which the step may be a teleport.
const teleportDistance = 200

// Player steps through a trace at the world's tick rate. It is not safe for concurrent use, but a trace may have many players.
type Player struct {
	end      world.Tick
	upcoming []lifespan
	live     []cursor // sorted by id
	frame    world.Frame
}

// cursor is the current position in a lifespan.
type cursor struct {
	*lifespan
	index int // of the last sample at or before the current tick, or 0
}

// Play returns a player at tick 0, which is the time of the trace's first sample.
func (t *Trace) Play() *Player {
	p := &Player{end: t.end, upcoming: t.spans, frame: world.Frame{Round: world.Round{Number: 1}}}
	p.fillFrame()
	return p
}

// Frame returns the current frame, which the next step overwrites.
func (p *Player) Frame() *world.Frame { return &p.frame }

// SetPlayer does nothing. A host calls it when a player takes a seat, but a trace has no ships.
func (p *Player) SetPlayer(world.Seat, world.Player) {}

// Step advances by one tick. After the end of the trace, the entities of its last frame stand still.
func (p *Player) Step([world.Seats]world.Input) {
	p.frame.Tick++
	if p.frame.Tick <= p.end {
		p.fillFrame()
	}
}

// fillFrame resamples every live entity at the current tick.
func (p *Player) fillFrame() {
	p.updateLive()
	p.frame.Entities = p.frame.Entities[:0]
	for i := range p.live {
		p.frame.Entities = append(p.frame.Entities, p.live[i].advance(world.FracTick(p.frame.Tick)))
	}
}

// updateLive drops the lifespans that have ended, and adds the lifespans that begin on the current tick.
func (p *Player) updateLive() {
	tick := p.frame.Tick
	p.live = slices.DeleteFunc(p.live, func(c cursor) bool { return c.last < tick })
	continuing := len(p.live)
	for len(p.upcoming) > 0 && p.upcoming[0].first == tick {
		p.live = append(p.live, cursor{lifespan: &p.upcoming[0]})
		p.upcoming = p.upcoming[1:]
	}
	if len(p.live) > continuing {
		slices.SortFunc(p.live, func(a, b cursor) int { return cmp.Compare(a.id, b.id) })
	}
}

// advance moves the cursor to the given time, and returns the entity interpolated between the samples on either side.
// Before its first sample, after its last sample and during a teleport, the entity stands at the cursor's sample.
func (c *cursor) advance(now world.FracTick) world.Entity {
	// Without this margin, rounding could delay a teleport that falls on a tick until the next tick.
	const margin = 1e-6
	for c.index+1 < len(c.samples) && c.samples[c.index+1].at <= now+margin {
		c.index++
	}
	from := c.samples[c.index]
	pos, turns := from.pos, from.turns
	if now > from.at && c.index+1 < len(c.samples) && !c.teleportsAfter(c.index) {
		to := c.samples[c.index+1]
		fraction := float64((now - from.at) / (to.at - from.at))
		pos = world.VecOf(from.pos.Point().Lerp(to.pos.Point(), fraction))
		turn := to.turns - from.turns
		turns += (turn - math.Round(turn)) * fraction // the short way round
	}
	angle := world.Angle(int64(math.Round(turns * 2 * float64(world.HalfTurn)))) // the conversion drops whole turns
	return world.Entity{ID: c.id, Pos: pos, Angle: angle, Traits: world.Traits{Kind: c.kind, Seat: world.NoSeat}}
}

// teleportsAfter reports whether the step from sample i to the next sample is a teleport. A long step with a velocity
// similar to that of a neighbouring step is not a teleport, but fast motion that was exported at a low rate.
func (l *lifespan) teleportsAfter(i int) bool {
	if l.samples[i+1].pos.Sub(l.samples[i].pos).Point().Len() <= teleportDistance {
		return false
	}
	velocity := l.velocityAfter(i)
	// Step j is similar if it exists, and its velocity differs by less than half of this step's speed.
	resembles := func(j int) bool {
		return j >= 0 && j+1 < len(l.samples) && l.velocityAfter(j).Sub(velocity).Len() < velocity.Len()/2
	}
	return !resembles(i-1) && !resembles(i+1)
}

// velocityAfter returns the velocity from sample i to the next sample, in pixels a tick.
func (l *lifespan) velocityAfter(i int) world.Point {
	from, to := l.samples[i], l.samples[i+1]
	return to.pos.Sub(from.pos).Point().Scale(1 / float64(to.at-from.at))
}
