// Package motion delta-codes positions and rotations against the samples that the receiver has acked.
//
// To this package an entity is only an id, x, y and an angle. The [Encoder] keeps each entity in
// a numbered slot, with a baseline of its newest acked samples. From the baseline, both ends predict
// the next sample with the predictor that has recently been the most accurate for that entity.
// Only the residual, the difference from the prediction, is sent.
//
// A baseline depends on which batches were acked, and not on the order of the acks. So a datagram
// can name its baselines with one number, an [Arrival], and the [Decoder] can rebuild them even for
// a late datagram.
//
// A packed batch is a list of runs of consecutive slots:
//
//	run:      length (0 ends the batch) · slots skipped · is-absolute · its entities
//	absolute: id · x · y · has-angle · angle
//	delta:    angle residual (if it has an angle) · residual across the motion · residual along it
//
// A float batch is two arrays of 32-bit words, [id,x,y] and [id,rotation].
package motion

import (
	"math"
	"slices"

	"ghostfire/snapshot/wire"
)

// MaxSlots is the most entities that can be alive at one time.
const MaxSlots = 12_000

// MaxID is the largest id that can be coded.
const MaxID = 1 << 62

// Sample is an entity's position and rotation on one tick.
type Sample struct {
	ID       uint64
	X, Y     int32 // in tenths of a pixel
	Angle    uint8 // in 256ths of a turn; 0 unless HasAngle
	HasAngle bool
	// The other fields tell the encoder when to send the entity. They are not sent.
	Sampling Sampling
	// SpawnTick is when the receiver was told that the entity exists. If an earlier entity had the same id, the receiver
	// has forgotten that entity's samples.
	SpawnTick uint32
}

// Sampling says how often an entity is sent.
type Sampling uint8

// The sampling modes.
const (
	Dense    Sampling = iota // in every update
	Priority                 // the same as Dense to the encoder; it lets the caller recognise candidates that it favours
	Sparse                   // within the encoder's SparseInterval; the receiver interpolates between the samples
	Skipped                  // not in this update; only the sample's id is used, to keep the entity's slot
)

// Format says how batches are written.
type Format uint8

// The formats.
const (
	Packed Format = iota // residuals against acked samples
	Float                // every value in full, as a float32
)

// The layout of a packed batch: the Golomb order of each field, chosen to make its usual values short.
const (
	runLengthOrder  = 0
	skipOrder       = 0
	idOrder         = 9
	CoordinateOrder = 14
)

// The layout of a float batch.
const (
	// WordOrder is the Golomb order that writes an id below 2^31 in exactly 32 bits, and can still write larger ids.
	WordOrder = 31
	// countBits is the width of an array's length. A datagram has room for 96 entities.
	countBits = 8

	floatBits      = 32
	unitsPerPixel  = 10
	radiansPerUnit = 2 * math.Pi / 256
)

// point is a sample and its tick, packed into 16 bytes.
type point struct {
	tick uint32 // wraps around, so only differences are meaningful
	x, y int32
	tag  uint32 // from the lowest bit: the angle, hasAngleBit, and the low bits of the id
}

const (
	angleBits   = 8
	angleMask   = 1<<angleBits - 1
	hasAngleBit = 1 << angleBits
	idShift     = angleBits + 1
)

// tag packs the sample's angle, whether it has an angle, and the low bits of its id into one word.
func (s *Sample) tag() uint32 {
	tag := uint32(s.ID)<<idShift | uint32(s.Angle)
	if s.HasAngle {
		tag |= hasAngleBit
	}
	return tag
}

func (p *point) angle() uint8   { return uint8(p.tag) }
func (p *point) hasAngle() bool { return p.tag&hasAngleBit != 0 }

// sameEntity reports whether two samples of one slot belong to the same entity, by comparing their tags without the
// angle. A slot is reused after its entity is gone, so its older samples may be another entity's.
func (p *point) sameEntity(q *point) bool { return p.tag>>angleBits == q.tag>>angleBits }

// later reports whether tick a is after tick b, allowing for wraparound.
func later(a, b uint32) bool { return int32(a-b) > 0 }

// record is a sample as it was sent, with the prediction model that both ends have after coding it.
type record struct {
	point
	id uint64
	model
}

// set copies a sample's id, position and angle into the record.
func (r *record) set(s *Sample) {
	r.id = s.ID
	r.x, r.y = s.X, s.Y
	r.tag = s.tag()
}

func (r *record) sample() Sample {
	return Sample{ID: r.id, X: r.x, Y: r.y, Angle: r.angle(), HasAngle: r.hasAngle()}
}

// addToChecksum packs the record's position, id and angle into one word, and adds that word to the coder's checksum.
func (r *record) addToChecksum(c *wire.Coder) {
	const mixer = 0xff51afd7ed558ccd // from MurmurHash3; spreads the id and the angle over all bits
	position := uint64(uint32(r.x))<<32 | uint64(uint32(r.y))
	idAndAngle := r.id<<idShift | uint64(r.tag&(hasAngleBit|angleMask))
	c.Digest = c.Digest.Add(position + idAndAngle*mixer)
}

// codeAbsolute writes or reads the record's sample in full, not as a difference from an earlier sample.
func (r *record) codeAbsolute(c *wire.Coder) {
	s := r.sample()
	wire.Uint(c, &s.ID, idOrder, MaxID)
	wire.Near(c, &s.X, 0, CoordinateOrder)
	wire.Near(c, &s.Y, 0, CoordinateOrder)
	s.HasAngle = c.Flag(s.HasAngle)
	if s.HasAngle {
		wire.Fixed(c, &s.Angle, angleBits)
	}
	r.set(&s)
}

// fromFloat interprets word as the bits of a float32, multiplies it by scale, and rounds the result.
func fromFloat(word uint64, scale float64) int32 {
	return int32(math.Round(float64(math.Float32frombits(uint32(word))) * scale))
}

// toFloat returns the bits of v as a float32.
func toFloat(v float64) uint64 { return uint64(math.Float32bits(float32(v))) }

// Batch is the samples that one datagram carried. The sender keeps it until the datagram is acked or given up on.
type Batch struct {
	slots   []int32
	records []record
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.slots, b.records = b.slots[:0], b.records[:0] }

// Samples appends the batch's samples to a slice, with exactly the values that the receiver decodes.
func (b *Batch) Samples(samples []Sample) []Sample {
	for i := range b.records {
		samples = append(samples, b.records[i].sample())
	}
	return samples
}

// baselineDepth is the number of acked samples in a baseline. Four samples span enough ticks
// to measure a velocity despite rounding, and few enough to follow a turn.
const baselineDepth = 4

// minVelocityTicks is the interval that a full baseline spans if the entity is sent on every tick.
const minVelocityTicks = baselineDepth - 1

// baseline holds the newest acked samples of a slot.
type baseline struct {
	newest record
	older  [baselineDepth - 1]point // newest first
	count  int                      // includes newest
}

// add inserts an acked sample into an entity's list of newest acked samples, in tick order.
// If the list is full, the oldest sample is dropped.
func (b *baseline) add(r *record) {
	olderCount := b.count - 1 // -1 if the list is empty
	b.count = min(b.count+1, baselineDepth)
	if olderCount < 0 || later(r.tick, b.newest.tick) {
		// Separate assignments compile to faster code than a loop or copy does.
		b.older[2] = b.older[1]
		b.older[1] = b.older[0]
		b.older[0] = b.newest.point
		b.newest = *r
		return
	}
	// The ack is out of order. Insert the sample, and shift the older samples along.
	carried := r.point
	for i, old := range b.older {
		if i >= olderCount || later(carried.tick, old.tick) {
			b.older[i], carried = carried, old
		}
	}
}

// velocityStart returns the acked sample from which the entity's velocity is measured up to its newest acked sample.
// It goes back until the interval is long enough, and returns the newest sample itself if no older sample is usable.
func (b *baseline) velocityStart() *point {
	start := &b.newest.point
	for i := 0; i < b.count-1 && b.newest.prefersOlder(start, &b.older[i]); i++ {
		start = &b.older[i]
	}
	return start
}

// prefersOlder reports whether the velocity at sample p should be measured from an older sample than the current
// choice. It should if the current interval is too short to be accurate, and the older sample is of the same entity.
func (p *point) prefersOlder(current, older *point) bool {
	return p.tick-current.tick < minVelocityTicks && older.sameEntity(p)
}

// resized returns a slice of length n with arbitrary contents. It reuses the memory of s if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
