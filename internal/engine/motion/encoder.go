package motion

import (
	"slices"

	"ghostfire/snapshot/wire"
)

// Encoder writes batches for one receiver. Each update is one call of Stage,
// then one of Write for each datagram. It allocates only while it grows.
type Encoder struct {
	format    Format
	threshold int32
	pace      Pace
	slotTable
	staged []Candidate
}

type slot struct {
	acked      baseline
	next       record // this update's sample
	misses     packed
	sent       point
	sentBefore point
	changedAt  uint32 // the first tick of the present value
	sampling   Sampling
}

const neverSent = 1 << 20 // an age in ticks: hours, so that it outranks any other

// Candidate is an entity that has news for the receiver.
type Candidate struct {
	X, Y     int32
	Age      int32 // ticks since it was last sent; huge if it never was
	Sampling Sampling
	Slot     int32
	bits     int32
	absolute bool
}

// Batch is what one datagram carried. The caller keeps it until the datagram is acked or forgotten.
type Batch struct {
	slots   []int32
	records []record
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.slots, b.records = b.slots[:0], b.records[:0] }

// Samples appends the batch's samples, as the receiver will decode them.
func (b *Batch) Samples(samples []Sample) []Sample {
	for i := range b.records {
		samples = append(samples, b.records[i].sample())
	}
	return samples
}

// NewEncoder returns an encoder with empty baselines. It holds back changes
// smaller than threshold, in tenths of a pixel, until the entity comes to rest.
func NewEncoder(format Format, threshold int32, pace Pace) *Encoder {
	return &Encoder{format: format, threshold: threshold, pace: pace}
}

// Stage takes every live entity, by rising id, and returns those worth sending.
// The caller may drop some, but must keep the order. The result is valid until the next Stage.
func (e *Encoder) Stage(tick int64, samples []Sample) []Candidate {
	now := uint32(tick)
	e.assignSlots(now, samples)
	e.staged = resized(e.staged, len(samples))
	staged := 0
	beat := now - uint32(tick%int64(e.pace.Beat))
	for i := range e.sampled.all {
		s := &e.slots[i]
		if s.sampling == Sparse && e.canWait(s, beat) {
			continue
		}
		absolute := s.acked.count == 0 || s.acked.newest.id != s.next.id || !s.acked.newest.continues(&s.next.point)
		if !absolute && s.sampling != Sparse && e.withholds(s) {
			continue
		}
		c := &e.staged[staged]
		c.X, c.Y = s.next.x, s.next.y
		c.Age = int32(min(now-s.sent.tick, neverSent))
		c.Sampling = s.sampling
		c.Slot = i
		c.absolute = absolute
		c.bits = e.prepare(s, absolute)
		staged++
	}
	return e.staged[:staged]
}

// withholds reports whether the receiver knows enough about an entity already.
func (e *Encoder) withholds(s *slot) bool {
	if s.changedAt == s.next.tick {
		// The last one sent may have been lost, so the acked one must be close too. So
		// must the one before that, or the receiver would take the entity to be flying on.
		return e.threshold > 0 && e.near(&s.next.point, &s.sent) && e.near(&s.next.point, &s.acked.newest.point) &&
			s.acked.count > 1 && e.near(&s.acked.newest.point, &s.acked.older[0])
	}
	// Two equal samples in a row are how the receiver tells "at rest" from "not sent".
	resting := s.acked.count > 1 && !later(s.changedAt, s.acked.older[0].tick)
	return resting && (e.format == Packed || e.threshold > 0)
}

func (e *Encoder) near(a, b *point) bool {
	dx, dy := int64(a.x)-int64(b.x), int64(a.y)-int64(b.y)
	limit := int64(e.threshold)
	return a.tag == b.tag && max(dx, -dx, dy, -dy) < limit && dx*dx+dy*dy < limit*limit
}

// prepare codes the slot's next sample and returns its size in bits.
func (e *Encoder) prepare(s *slot, absolute bool) int32 {
	switch {
	case e.format == Float:
		return floatLen(&s.next)
	case absolute:
		s.next.model = model{}
		return absoluteLen(&s.next)
	default:
		var rice riceCoder
		s.next.code(&s.acked.newest, s.acked.reference(), &rice)
		s.misses[0] = 0
		if s.next.turns() {
			s.misses[0] = rice.pack(0)
		}
		s.misses[1] = rice.pack(1)
		s.misses[2] = rice.pack(2)
		return s.misses.len()
	}
}

// Fit returns how many of the candidates, from the first, go into a batch of limit bits, and that batch's size.
func (e *Encoder) Fit(candidates []Candidate, limit int) (n, bits int) {
	if e.format == Float {
		return fitFloats(candidates, limit)
	}
	return fitRuns(candidates, limit)
}

// Write writes the candidates as one batch, replaces batch with them, and adds their values to the digest.
func (e *Encoder) Write(c *wire.Coder, candidates []Candidate, batch *Batch) {
	slots, records := resized(batch.slots, len(candidates)), resized(batch.records, len(candidates))
	for i := range candidates {
		s := &e.slots[candidates[i].Slot]
		s.sentBefore, s.sent = s.sent, s.next.point
		slots[i] = candidates[i].Slot
		records[i] = s.next
	}
	batch.slots, batch.records = slots, records
	if e.format == Float {
		writeFloats(c, batch.records)
	} else {
		e.writeRuns(c, candidates)
	}
}

// Ack adds a batch to the baselines. Call it once for each batch that the receiver has decoded.
func (e *Encoder) Ack(batch *Batch) {
	for i, slot := range batch.slots {
		e.slots[slot].acked.add(&batch.records[i])
	}
}

// resized returns a slice of length n, whatever it holds, in the memory of s if that is enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
