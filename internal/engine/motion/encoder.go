package motion

import (
	"math"
	"slices"

	"ghostfire/snapshot/wire"
)

// Encoder writes batches for one receiver. For each update, call Stage once, and then
// Fit and Write for each datagram. The encoder allocates only while its buffers grow.
type Encoder struct {
	slotTable
	format    Format
	threshold int32
	interval  SparseInterval
	staged    []Candidate
	scratch   wire.Coder // measures the size of absolute samples
}

// SparseInterval bounds the ticks between two samples of a Sparse entity.
type SparseInterval struct {
	// Min is the shortest interval. Time is divided into periods of Min ticks, and an entity is sent at most once in
	// each period. So the entities that are due go together, which is cheaper, as consecutive slots share a run header.
	Min uint32
	// Max is the longest interval. It is needed because the sender learns too late which samples were lost.
	Max uint32
}

// slot is the encoder's state for one entity.
type slot struct {
	acked      baseline
	next       record    // the sample of this update
	codes      riceCodes // the residuals of next, ready to write
	sent       point     // the last sample that was sent
	sentBefore point     // the sample that was sent before that
	changedAt  uint32    // the tick on which the position or the angle last changed
	spawnTick  uint32
	sampling   Sampling
}

// neverSent is the age of an entity that has not been sent. It is hours of ticks, so it exceeds every real age.
const neverSent = 1 << 20

// Candidate is an entity whose sample is worth sending in this update.
type Candidate struct {
	X, Y     int32
	Age      int32 // ticks since it was last sent; very large if it has never been sent
	Sampling Sampling
	Slot     int32
	bits     int32 // the size of its sample
	absolute bool  // it has no baseline, so its sample is written in full
}

// NewEncoder returns an encoder with empty baselines. The encoder does not send a move smaller
// than threshold, in tenths of a pixel, until the entity comes to rest.
func NewEncoder(format Format, threshold int32, interval SparseInterval) *Encoder {
	return &Encoder{format: format, threshold: threshold, interval: interval}
}

// Stage takes a sample of every live entity, sorted by id, and returns the entities that are worth sending, sorted by slot.
// The caller may drop candidates, but must keep their order. The result is valid until the next Stage.
func (e *Encoder) Stage(tick int64, samples []Sample) []Candidate {
	now := uint32(tick)
	e.assignSlots(now, samples)
	e.staged = resized(e.staged, len(samples))
	count := 0
	// Sparse entities are sent at most once in each period of interval.Min ticks.
	periodStart := now - uint32(tick%int64(e.interval.Min))
	for i, sampled := range e.sampled {
		s := &e.slots[i]
		if !sampled || s.sampling == Sparse && e.canWait(s, periodStart) {
			continue
		}
		// A delta needs an acked sample of this entity, and not of an entity that had the slot before.
		absolute := s.acked.count == 0 || s.acked.newest.id != s.next.id || !s.acked.newest.sameEntity(&s.next.point)
		if !absolute && s.sampling != Sparse && e.upToDate(s) {
			continue
		}
		// Describe the entity, with the size of its sample, so that the caller can choose what to send.
		candidate := &e.staged[count]
		candidate.X, candidate.Y = s.next.x, s.next.y
		candidate.Age = int32(min(now-s.sent.tick, neverSent))
		candidate.Sampling = s.sampling
		candidate.Slot = int32(i)
		candidate.absolute = absolute
		candidate.bits = int32(e.prepare(s, absolute))
		count++
	}
	return e.staged[:count]
}

// upToDate reports whether an entity that is normally sent in every update can be left out, because the receiver
// already knows that it is at rest, or because it has moved less than the threshold.
func (e *Encoder) upToDate(s *slot) bool {
	newest, previous := &s.acked.newest.point, &s.acked.older[0]
	if s.acked.count < 2 || later(s.spawnTick, previous.tick) { // the receiver needs two samples to know the velocity
		return false
	}
	if s.changedAt == s.next.tick {
		// The entity is moving, so it must be near the last sample sent.
		// That sample may have been lost, so the newest acked sample must be near too.
		// So must the acked sample before it, or the receiver would extrapolate a velocity.
		return e.threshold > 0 && e.near(&s.next.point, &s.sent) && e.near(&s.next.point, newest) && e.near(newest, previous) && !e.drifts(s)
	}
	// The receiver needs two equal samples in a row to tell "at rest" from "not sent", so both acked samples must
	// date from after the last change. The Float format without a threshold always sends everything.
	return !later(s.changedAt, previous.tick) && (e.format == Packed || e.threshold > 0)
}

// drifts reports whether the velocity of the last two samples sent, however low, has by now carried the receiver's
// extrapolation beyond the threshold.
func (e *Encoder) drifts(s *slot) bool {
	if !s.canExtrapolate() {
		return false
	}
	distance, _ := s.deviation()
	return distance >= float64(e.threshold)
}

// near reports whether two samples have the same entity and angle, and are less than the threshold apart.
func (e *Encoder) near(a, b *point) bool {
	dx, dy := int64(a.x)-int64(b.x), int64(a.y)-int64(b.y)
	limit := int64(e.threshold)
	// The test on each axis keeps the squares from overflowing.
	return a.tag == b.tag && max(dx, -dx, dy, -dy) < limit && dx*dx+dy*dy < limit*limit
}

// A sparse entity is sent when it deviates by more than these limits from a linear extrapolation of its last two sent samples.
const (
	maxPositionDeviation = 4 // in tenths of a pixel: just above the effect of rounding
	maxAngleDeviation    = 6 // in 256ths of a turn
)

// canWait reports whether an entity with Sparse sampling needs no sample now. Such an entity is sent at most once per
// period of interval.Min ticks. It can skip a period if it still moves as its last two sent samples predict, and the
// wait would not exceed interval.Max.
func (e *Encoder) canWait(s *slot, periodStart uint32) bool {
	if !later(periodStart, s.sent.tick) { // already sent in this period
		return true
	}
	if periodStart-s.sent.tick > e.interval.Max-e.interval.Min || !s.canExtrapolate() {
		return false
	}
	// The receiver extrapolates, so no sample is needed while the entity stays close to that line.
	distance, angle := s.deviation()
	return distance <= float64(max(maxPositionDeviation, e.threshold)) && angle <= maxAngleDeviation
}

// canExtrapolate reports whether two samples have been sent, close enough in time to give a velocity.
func (s *slot) canExtrapolate() bool {
	gap := s.sent.tick - s.sentBefore.tick
	return gap > 0 && gap <= maxTicks
}

// deviation returns how far the slot's next sample is from a linear extrapolation of its last two sent samples.
// The distance is in tenths of a pixel, and the angle in 256ths of a turn.
func (s *slot) deviation() (distance, angle float64) {
	first, second, next := &s.sentBefore, &s.sent, &s.next
	ratio := float64(next.tick-second.tick) / float64(second.tick-first.tick)
	x := float64(next.x-second.x) - float64(second.x-first.x)*ratio
	y := float64(next.y-second.y) - float64(second.y-first.y)*ratio
	// The conversions to int8 pick the shorter way around the circle.
	turn := float64(int8(next.angle()-second.angle())) - float64(int8(second.angle()-first.angle()))*ratio
	return math.Sqrt(x*x + y*y), math.Abs(turn)
}

// Acceleration estimates a candidate's acceleration, in pixels per tick squared, from its new sample and its last two sent
// samples. The receiver's extrapolation error grows in proportion to it. The result is 0 if there are too few recent samples.
func (e *Encoder) Acceleration(c *Candidate) float64 {
	s := &e.slots[c.Slot]
	if !s.canExtrapolate() {
		return 0
	}
	// A parabola through three samples misses the line through the first two by acceleration × t1 × t2 / 2,
	// where t1 and t2 are the times from those two samples to the third.
	distance, _ := s.deviation()
	return 2 * distance / unitsPerPixel / (float64(s.next.tick-s.sent.tick) * float64(s.next.tick-s.sentBefore.tick))
}

// prepare returns the size in bits of a slot's next sample. For a delta, it also computes the codes that Write will write.
func (e *Encoder) prepare(s *slot, absolute bool) int {
	switch {
	case e.format == Float:
		idBits := wire.GolombLen(s.next.id, WordOrder)
		if s.next.hasAngle() {
			return 2*idBits + 3*floatBits // id, x and y, then id and rotation
		}
		return idBits + 2*floatBits
	case absolute:
		s.next.model = model{} // the prediction starts afresh
		s.next.codeAbsolute(e.scratch.Write())
		return e.scratch.Offset()
	default:
		// Compute the residuals, and turn each into its Rice code.
		var rice riceCoder
		s.next.codeDelta(&s.acked.newest, s.acked.velocityStart(), &rice)
		s.codes[angleResidual] = 0
		if s.next.hasAngle() {
			s.codes[angleResidual] = rice.encode(angleResidual)
		}
		s.codes[acrossResidual] = rice.encode(acrossResidual)
		s.codes[alongResidual] = rice.encode(alongResidual)
		return s.codes.len()
	}
}

// Fit returns how many of the first candidates fit in a batch of at most limit bits, and an upper bound on that batch's size.
func (e *Encoder) Fit(candidates []Candidate, limit int) (n, bits int) {
	bits = wire.GolombLen(0, runLengthOrder) // the end marker
	if e.format == Float {
		bits = 2 * countBits
	}
	var runEnd int     // the index of the first candidate after the current run
	var nextSlot int32 // the slot after the previous candidate's
	for n = range candidates {
		c := &candidates[n]
		size := int(c.bits)
		if e.format == Packed && n == runEnd {
			// This candidate starts a run of consecutive slots, whose header has a length, a gap and one flag.
			length := runLength(candidates[n:])
			size += wire.GolombLen(uint64(length), runLengthOrder) + wire.GolombLen(uint64(c.Slot-nextSlot), skipOrder) + 1
			runEnd += length
		}
		if bits+size > limit {
			return n, bits
		}
		bits += size
		nextSlot = c.Slot + 1
	}
	return len(candidates), bits
}

// runLength returns how many of the first candidates have consecutive slots, and are all absolute or all deltas.
func runLength(candidates []Candidate) int {
	first := &candidates[0]
	n := 1
	for n < len(candidates) && candidates[n].Slot == first.Slot+int32(n) && candidates[n].absolute == first.absolute {
		n++
	}
	return n
}

// Write writes the candidates as one batch, and adds their values to the coder's checksum.
// It overwrites batch with what it wrote, for a later call of Ack.
func (e *Encoder) Write(c *wire.Coder, candidates []Candidate, batch *Batch) {
	slots, records := resized(batch.slots, len(candidates)), resized(batch.records, len(candidates))
	// Record each sample as sent, both in its slot and in the batch.
	for i := range candidates {
		s := &e.slots[candidates[i].Slot]
		s.sentBefore, s.sent = s.sent, s.next.point
		slots[i] = candidates[i].Slot
		records[i] = s.next
	}
	batch.slots, batch.records = slots, records
	if e.format == Float {
		writeFloats(c, records)
	} else {
		e.writeRuns(c, candidates)
	}
}

// writeRuns writes a packed batch: runs of consecutive slots, ended by a length of 0. A run has its length, the number
// of slots skipped before it, whether its samples are full values or deltas, and then the samples.
func (e *Encoder) writeRuns(c *wire.Coder, candidates []Candidate) {
	for nextSlot := int32(0); len(candidates) > 0; {
		first, length := candidates[0], runLength(candidates)
		c.WriteGolomb(uint64(length), runLengthOrder)
		c.WriteGolomb(uint64(first.Slot-nextSlot), skipOrder)
		c.Flag(first.absolute)
		nextSlot, candidates = first.Slot+int32(length), candidates[length:]
		for i := first.Slot; i < nextSlot; i++ {
			s := &e.slots[i]
			if first.absolute {
				s.next.codeAbsolute(c)
			} else {
				s.codes.write(c)
			}
			s.next.addToChecksum(c)
		}
	}
	c.WriteGolomb(0, runLengthOrder)
}

// writeFloats writes a batch in the Float format: an array of ids and positions, and then an array of ids and rotations.
// It updates the records to the values that the receiver will decode,
// because a float32 cannot hold tenths of a pixel beyond a million pixels.
func writeFloats(c *wire.Coder, records []record) {
	var angleCount uint64
	c.WriteBits(uint64(len(records)), countBits)
	for i := range records {
		r := &records[i]
		x, y := toFloat(float64(r.x)/unitsPerPixel), toFloat(float64(r.y)/unitsPerPixel)
		c.WriteGolomb(r.id, WordOrder)
		c.WriteBits(x, floatBits)
		c.WriteBits(y, floatBits)
		r.x, r.y = fromFloat(x, unitsPerPixel), fromFloat(y, unitsPerPixel)
		r.addToChecksum(c)
		if r.hasAngle() {
			angleCount++
		}
	}
	c.WriteBits(angleCount, countBits)
	for i := range records {
		if r := &records[i]; r.hasAngle() {
			c.WriteGolomb(r.id, WordOrder)
			c.WriteBits(toFloat(float64(r.angle())*radiansPerUnit), floatBits)
		}
	}
}

// Ack adds a batch's samples to the baselines. Call it once for each batch that the receiver has decoded, in any order.
func (e *Encoder) Ack(batch *Batch) {
	for i, slot := range batch.slots {
		e.slots[slot].acked.add(&batch.records[i])
	}
}

// slotTable assigns a slot to each live entity. A host has a table for every client, and
// together they exceed the CPU cache, so an update touches only the slots that have a new sample.
type slotTable struct {
	slots   []slot
	sampled []bool       // for each slot, whether this update has a sample for it
	live    []assignment // sorted by id
	spare   []assignment // memory for the next update's live list
	free    []int32      // the unused slots, highest first
}

// assignment pairs an entity with its slot.
type assignment struct {
	id   uint64
	slot int32
}

// assignSlots stores each sample in its entity's slot. It frees the slots of entities that
// have no sample any more, and gives new entities the lowest free slots, which keeps runs long.
func (t *slotTable) assignSlots(now uint32, samples []Sample) {
	const unassigned = -1
	old, live := t.live, resized(t.spare, len(samples))
	freeBefore := len(t.free)
	t.free = slices.Grow(t.free, len(old))
	clear(t.sampled)
	// Both lists are sorted by id, so one pass merges them.
	for i := range samples {
		sample := &samples[i]
		for ; len(old) > 0 && old[0].id < sample.ID; old = old[1:] {
			t.free = append(t.free, old[0].slot)
		}
		if len(old) == 0 || old[0].id != sample.ID {
			live[i] = assignment{sample.ID, unassigned}
			continue
		}
		live[i], old = old[0], old[1:]
		if sample.Sampling != Skipped {
			t.store(live[i].slot, now, sample)
		}
	}
	for _, gone := range old {
		t.free = append(t.free, gone.slot)
	}
	if len(t.free) > freeBefore {
		slices.Sort(t.free)
		slices.Reverse(t.free)
	}
	// Allocate last, so that new entities can take the slots that this update has freed.
	for i := range live {
		if live[i].slot == unassigned {
			live[i].slot = t.allocate(now, &samples[i])
		}
	}
	t.live, t.spare = live, t.live
}

// store makes a sample the next sample to send for a slot, and notes the tick if the position or the angle has changed.
func (t *slotTable) store(slot int32, now uint32, sample *Sample) {
	s := &t.slots[slot]
	if s.next.x != sample.X || s.next.y != sample.Y || s.next.tag != sample.tag() {
		s.next.set(sample)
		s.changedAt = now
	}
	s.next.tick, s.sampling, s.spawnTick = now, sample.Sampling, sample.SpawnTick
	t.sampled[slot] = sample.Sampling != Skipped
}

// allocate gives a new entity the lowest free slot, and stores its first sample there.
func (t *slotTable) allocate(now uint32, sample *Sample) int32 {
	if len(t.free) == 0 { // grow the table by one slot
		t.free = append(t.free, int32(len(t.slots)))
		t.slots = append(t.slots, slot{})
		t.sampled = append(t.sampled, false)
	}
	i := t.free[len(t.free)-1]
	t.free = t.free[:len(t.free)-1]
	// The slot keeps the acked samples of its previous entity, because the receiver cannot know when to clear its copy.
	s := &t.slots[i]
	s.next.set(sample)
	s.changedAt = now
	// Pretend that the entity was last sent long ago, so that it is due at once.
	s.sent.tick = now - neverSent
	s.sentBefore = s.sent
	t.store(i, now, sample)
	return i
}
