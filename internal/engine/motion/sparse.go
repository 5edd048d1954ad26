package motion

import "math"

// Sampling says how an entity is to be sent.
type Sampling uint8

// The ways.
const (
	Dense   Sampling = iota // in every update
	Watched                 // the same. It is for the caller, to tell its candidates apart
	Sparse                  // at the encoder's Pace: the receiver draws a curve through the samples
	Skipped                 // not in this update: only the id of the sample counts
)

// Pace says how often sparse entities are sent, in ticks. A beat begins on each multiple of its length.
type Pace struct {
	// Beat is the most often. All that are due go together, as neighbours cost fewer bits.
	Beat uint32
	// MaxGap is the least often, since the sender cannot know in time which samples are lost.
	MaxGap uint32
}

// A sparse entity waits until its position or its angle is so far off the straight line through its last two samples.
const (
	strayLimit = 4 // tenths of a pixel: just above what rounding causes
	spinLimit  = 6 // 256ths of a turn
)

// canWait reports whether a sparse entity needs no sample now, in the beat that began on the given tick.
func (e *Encoder) canWait(s *slot, beat uint32) bool {
	if !later(beat, s.sent.tick) {
		return true
	}
	overdue := beat-s.sent.tick > e.pace.MaxGap-e.pace.Beat
	return !overdue && s.hasCourse() && s.stray() <= max(strayLimit, float64(e.threshold)) && s.twist() <= spinLimit
}

// hasCourse reports whether two samples have been sent, not too far apart.
func (s *slot) hasCourse() bool {
	gap := s.sent.tick - s.sentBefore.tick
	return gap > 0 && gap <= maxHorizon
}

// onward returns the ticks since the slot's last sample, as a share of those between its last two.
func (s *slot) onward() float64 {
	return float64(s.next.tick-s.sent.tick) / float64(s.sent.tick-s.sentBefore.tick)
}

// stray returns how far an entity is from the straight line through its last two samples, in tenths of a pixel.
func (s *slot) stray() float64 {
	share := s.onward()
	x := float64(s.next.x-s.sent.x) - float64(s.sent.x-s.sentBefore.x)*share
	y := float64(s.next.y-s.sent.y) - float64(s.sent.y-s.sentBefore.y)*share
	return math.Sqrt(x*x + y*y)
}

// twist is stray for the angle.
func (s *slot) twist() float64 {
	before, since := int8(s.sent.angle()-s.sentBefore.angle()), int8(s.next.angle()-s.sent.angle())
	return math.Abs(float64(since) - float64(before)*s.onward())
}

// Bend returns the acceleration that has taken a candidate off the straight line through the last two samples that were
// sent, in pixels a tick squared. A receiver's guess of it goes wrong in proportion. It is 0 if those say nothing of its course.
func (e *Encoder) Bend(c *Candidate) float64 {
	s := &e.slots[c.Slot]
	if !s.hasCourse() {
		return 0
	}
	return 2 * s.stray() / tenths / (float64(s.next.tick-s.sent.tick) * float64(s.next.tick-s.sentBefore.tick))
}
