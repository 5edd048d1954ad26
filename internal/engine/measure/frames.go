package measure

import (
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/snapshot/model"
)

const (
	// maxInputWait is how long a frame waits for the host to apply its input. During an outage the input never
	// arrives, and the frame is compared at the time that the input was meant for.
	maxInputWait = time.Second
	inputRing    = 256 // input stamps whose effect is remembered
	// teleportGrace is how long after a teleport an entity is left out of the errors.
	teleportGrace = 500 * time.Millisecond
)

// frameQueue holds a client's rendered frames until the host has reached the ticks that they show.
type frameQueue struct {
	waiting, spare []*renderedFrame       // spare frames are reused, to avoid allocation
	effects        [inputRing]inputEffect // a ring, indexed by input stamp
	newestStamp    model.Tick

	offsets, spareOffsets []offset // of the last measured frame, and a buffer for the next
}

// renderedFrame is a copy of what a client drew in one frame.
type renderedFrame struct {
	input       model.FracTick // the time that the client's input was meant for
	renderedAt  model.FracTick // the host's time when the frame was rendered
	shown       model.FracTick // the time at which the frame shows the other entities
	own         model.EntityID
	hasSeat     bool
	afterWarmUp bool
	drawn       []drawnEntity
}

// drawnEntity is where an entity was drawn, and the tick of its newest sample.
type drawnEntity struct {
	id      model.EntityID
	pos     model.Point
	sampled model.Tick
}

// offset is an entity's drawn position minus its true position. Stutter is the change in offset between frames.
type offset struct {
	id model.EntityID
	by model.Point
}

// inputEffect is the host tick on which the input with a stamp took effect.
type inputEffect struct{ stamp, tick model.Tick }

// add queues a copy of a rendered frame, reusing a spare frame if there is one. hostTime is the host's time when the
// frame was rendered, and afterWarmUp says whether the frame counts towards the metrics.
func (q *frameQueue) add(e *client.Rendered, hostTime model.FracTick, afterWarmUp bool) {
	if len(q.spare) == 0 {
		q.spare = append(q.spare, &renderedFrame{})
	}
	frame := q.spare[len(q.spare)-1]
	q.spare = q.spare[:len(q.spare)-1]
	*frame = renderedFrame{
		input: e.Replica.InputTime(e.Now), renderedAt: hostTime, shown: e.Replica.SpriteTime(e.Now),
		own: e.View.Own, hasSeat: e.View.Seat != model.NoSeat, afterWarmUp: afterWarmUp, drawn: frame.drawn[:0],
	}
	for i := range e.View.Sprites {
		s := &e.View.Sprites[i]
		frame.drawn = append(frame.drawn, drawnEntity{s.ID, s.Pos, s.SampleTick})
	}
	q.waiting = append(q.waiting, frame)
}

// inputUsed records the tick on which the host applied an input. An input's stamp is the tick that the client meant it
// for. Older inputs that the host skipped count as applied on the same tick, as far back as the ring buffer reaches.
func (q *frameQueue) inputUsed(e *host.InputUsed) {
	for stamp := max(q.newestStamp+1, e.Stamp-inputRing); stamp <= e.Stamp; stamp++ {
		q.effects[stamp%inputRing] = inputEffect{stamp, e.Tick}
	}
	q.newestStamp = e.Stamp
}

// inputTime returns the host's time with which a rendered frame should be compared. For a player, that is when the
// frame's input took effect on the host. For a watcher, it is when the frame was rendered. If the input has not arrived
// after maxWait ticks, the time that it was meant for is used. The result is false while the host, whose newest tick is
// hostTick, has not yet simulated the ticks needed, but for no longer than twice maxWait.
func (q *frameQueue) inputTime(frame *renderedFrame, hostTick, maxWait model.Tick) (model.FracTick, bool) {
	inputTime := frame.renderedAt
	if frame.hasSeat {
		stamp := model.Tick(math.Floor(float64(frame.input))) + 1 // the tick that the input was meant for
		inputTime = max(frame.input, frame.renderedAt)
		// If the host has applied the input, add the ticks by which it was late. Otherwise wait for it, up to maxWait.
		if effect := q.effects[stamp%inputRing]; effect.stamp == stamp {
			inputTime = frame.input + model.FracTick(effect.tick-stamp)
		} else if hostTick < model.Tick(frame.renderedAt)+maxWait {
			return 0, false
		}
	}
	return inputTime, max(inputTime, frame.shown) < model.FracTick(hostTick) || hostTick > model.Tick(frame.renderedAt)+2*maxWait
}

// stepped is called after each tick of the host. It takes the client's queued rendered frames whose ticks the host has
// now simulated, measures their errors unless they are from the warm-up, and recycles them.
func (c *ClientMeter) stepped(hostTick model.Tick) {
	queue := &c.frames
	ready := 0
	for _, frame := range queue.waiting {
		inputTime, ok := queue.inputTime(frame, hostTick, c.meter.rate.TickAt(maxInputWait))
		if !ok {
			break
		}
		ready++
		c.probe.InputApplied(inputTime)
		if frame.afterWarmUp {
			c.measureErrors(frame, inputTime)
		}
	}
	queue.spare = append(queue.spare, queue.waiting[:ready]...)
	queue.waiting = slices.Delete(queue.waiting, 0, ready)
}

// instant is a fractional tick, prepared for look-ups in the host's history.
type instant struct {
	tick       model.Tick
	fraction   float64    // the fraction of the way to the next tick
	inHistory  bool       // the history has both ticks
	graceStart model.Tick // the tick that is teleportGrace earlier
}

// instantOf splits a fractional tick into a whole tick and a fraction, and notes whether the host's history has the
// ticks on both sides of it.
func instantOf(history *check.History, at model.FracTick) instant {
	tick := model.Tick(math.Floor(float64(at)))
	return instant{
		tick: tick, fraction: float64(at) - float64(tick),
		inHistory:  history.Has(tick) && history.Has(tick+1),
		graceStart: tick - history.Schema.TickRate.TickAt(teleportGrace),
	}
}

// afterTeleport reports whether the entity teleported within teleportGrace before the instant.
func (in instant) afterTeleport(life *check.Lifetime) bool {
	return life.Jumped(in.graceStart, in.tick+1)
}

// measureErrors compares a rendered frame with the host's world, and records each entity's quality metrics. Three times
// are involved:
//   - inputTime is when the input that the player gave in this frame took effect on the host. The position error is
//     measured then, because that is the world which the player acts on.
//   - frame.shown is the time that the frame depicts. Stutter is measured then.
//   - frame.renderedAt is when the frame was drawn. The age of samples is measured then.
//
// The entities, the drawn entities and the offsets are all sorted by ID, so one pass matches them.
func (c *ClientMeter) measureErrors(frame *renderedFrame, inputTime model.FracTick) {
	history := c.room.History
	queue, stats := &c.frames, &c.stats
	timeline := c.timeline()
	atInput, atShown := instantOf(history, inputTime), instantOf(history, frame.shown)
	drawn := frame.drawn
	lastOffsets, offsets := queue.offsets, queue.spareOffsets[:0]
	renderedAt := c.room.Origin + c.meter.rate.FracTime(frame.renderedAt)
	var missing, frameError Mean
	for _, newestWithID := range history.Lifetimes {
		// A game may reuse an ID, so find the entity that had this ID at the time.
		life := newestWithID.At(atInput.tick)
		if life == nil || !atInput.inHistory {
			continue
		}
		// Find the entity among those drawn.
		for len(drawn) > 0 && drawn[0].id < life.ID {
			drawn = drawn[1:]
		}
		visible := len(drawn) > 0 && drawn[0].id == life.ID
		// A new entity has a second to appear before it counts as missing.
		if atInput.tick > life.SpawnTick+c.meter.rate.Second() {
			missing.count++
			if !visible {
				missing.sum += 100 // percent
			}
		}
		if !visible {
			continue
		}
		sprite := &drawn[0]
		truePos, velocity := life.Between(atInput.tick, atInput.fraction)
		if timeline != nil && sprite.id == timeline.Entity {
			timeline.addPositions(renderedAt, truePos, sprite.pos)
		}
		// The player's own avatar is predicted, and has its own metrics.
		if sprite.id == frame.own {
			continue
		}
		if velocity != (model.Point{}) { // an entity at rest needs no new samples
			// Record the age of the newest sample, converted from ticks to milliseconds.
			stats.entityAge.Add(max(0, float64(frame.renderedAt-model.FracTick(sprite.sampled))*(1000/float64(c.meter.rate))))
		}
		// Record the position error, except just after a teleport, which no client can foresee.
		if atInput.afterTeleport(life) {
			continue
		}
		groupErrors, distance := &stats.errors[c.meter.groupOf(life)], sprite.pos.Sub(truePos).Len()
		groupErrors.position.Add(distance)
		frameError.Add(distance)
		if atShown != atInput { // stutter needs the true position at the time shown
			life = newestWithID.At(atShown.tick)
			if life == nil || !atShown.inHistory || atShown.afterTeleport(life) {
				continue
			}
			truePos, _ = life.Between(atShown.tick, atShown.fraction)
		}
		// Stutter is the change, since the previous frame, in the offset from the true position to the drawn position.
		drawnOffset := sprite.pos.Sub(truePos)
		offsets = append(offsets, offset{sprite.id, drawnOffset})
		for len(lastOffsets) > 0 && lastOffsets[0].id < sprite.id {
			lastOffsets = lastOffsets[1:]
		}
		if len(lastOffsets) > 0 && lastOffsets[0].id == sprite.id {
			groupErrors.stutter.Add(drawnOffset.Sub(lastOffsets[0].by).Len())
		}
	}
	queue.offsets, queue.spareOffsets = offsets, queue.offsets
	stats.missing.merge(missing)
	if timeline != nil {
		timeline.addErrors(renderedAt, frameError)
	}
}

// timelinePoints is the most points that a plot can show. A longer run gets wider bins, which bounds memory.
const timelinePoints = 2000

// Timeline records one client's figures over time, for a plot.
type Timeline struct {
	// Entity is the entity whose true and drawn positions are recorded, or 0.
	Entity model.EntityID

	start         time.Duration // the driver's time at which the first bin starts
	width         time.Duration // of a bin
	bins          []bin
	lastFrameAt   time.Duration
	bytesReceived uint64 // bytes received up to the last frame
}

// Curve identifies one of the figures that a timeline records.
type Curve int

// The curves.
const (
	ErrorPixels Curve = iota
	BytesPerSecond
	AgeMilliseconds
	TrueX
	TrueY
	DrawnX
	DrawnY
	curveCount
)

type bin [curveCount]Mean

// NewTimeline returns a timeline for a run of the given length.
func NewTimeline(length time.Duration, entity model.EntityID) *Timeline {
	// For rates, a bin should hold a whole number of updates. For positions, each frame should have its own bin.
	width := 200 * time.Millisecond
	if entity != 0 {
		width = FrameInterval
	}
	width = max(width, length/timelinePoints)
	return &Timeline{Entity: entity, width: width, bins: make([]bin, length/width+1)}
}

// bin returns the bin for a time on the driver's clock. Times after the end use the last bin.
func (t *Timeline) bin(at time.Duration) *bin {
	return &t.bins[min(len(t.bins)-1, int((at-t.start)/t.width))]
}

// addFrame records the age of the client's state at a rendered frame, and the data rate since the previous frame.
func (t *Timeline) addFrame(now time.Duration, ageMs float64, totalBytesReceived uint64) {
	elapsed := now - t.lastFrameAt
	t.lastFrameAt = now
	if elapsed < now { // there is a previous frame
		t.bin(now)[BytesPerSecond].merge(Mean{sum: float64(totalBytesReceived - t.bytesReceived), count: elapsed.Seconds()})
	}
	t.bytesReceived = totalBytesReceived
	t.bin(now)[AgeMilliseconds].Add(ageMs)
}

// addErrors records the position errors of one frame.
func (t *Timeline) addErrors(at time.Duration, frame Mean) { t.bin(at)[ErrorPixels].merge(frame) }

// addPositions records the true and the drawn position of t.Entity.
func (t *Timeline) addPositions(at time.Duration, truth, drawn model.Point) {
	b := t.bin(at)
	b[TrueX].Add(truth.X)
	b[TrueY].Add(truth.Y)
	b[DrawnX].Add(drawn.X)
	b[DrawnY].Add(drawn.Y)
}

// Points returns the middle of each bin in seconds, and the curve's mean in that bin. An empty bin has the value NaN.
func (t *Timeline) Points(curve Curve) (seconds, values []float64) {
	for i := range t.bins {
		value := math.NaN()
		if m := t.bins[i][curve]; m.count > 0 {
			value = m.sum / m.count
		}
		seconds, values = append(seconds, (time.Duration(i)*t.width+t.width/2).Seconds()), append(values, value)
	}
	return seconds, values
}
