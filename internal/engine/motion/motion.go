// Package motion codes positions and rotations against what the receiver has acked.
//
// It knows an entity as an id, x, y and an angle, and nothing else. The
// [Encoder] keeps each entity in a slot, with a baseline of its newest acked
// samples. From the baseline both ends guess the next sample in several ways,
// trust the guess that has been best, and code only the miss.
//
// A baseline is a function of the set of acked batches, whatever order they
// came in. So a datagram can name that set with one number (how many had
// arrived when the receiver acked), and the [Decoder] can rebuild it for any
// datagram, late or not.
//
// A packed batch is a list of runs over the slots:
//
//	run:      length (0 ends the batch) · slots skipped · is-absolute · its entities
//	absolute: id · x · y · has-angle · angle
//	relative: angle miss (if it has one) · miss across the motion · miss along it
//
// A float batch is two arrays of 32-bit words, [id,x,y] and [id,rotation].
package motion

import "ghostfire/snapshot/wire"

// MaxSlots bounds the entities that are alive at one time.
const MaxSlots = 12_000

// Sample is an entity's place on one tick.
type Sample struct {
	ID    uint64
	X, Y  int32 // in tenths of a pixel
	Angle uint8 // in 256ths of a turn; 0 unless Turns
	Turns bool  // it has a rotation
	// Sampling is for the encoder, and is not sent.
	Sampling Sampling
}

// Format says how batches are written.
type Format uint8

// The formats.
const (
	Packed Format = iota // against acked state
	Float                // every value in full, as float32
)

func (s *Sample) tag() uint32 {
	tag := uint32(s.ID)<<idShift | uint32(s.Angle)
	if s.Turns {
		tag |= turnsBit
	}
	return tag
}

func (r *record) digest(d wire.Digest) wire.Digest {
	const mixer = 0xff51afd7ed558ccd // MurmurHash3's, so that the id and the angle reach every bit
	return d.Add(uint64(uint32(r.x))<<32 | uint64(uint32(r.y)) + (r.id<<idShift|uint64(r.tag&(1<<idShift-1)))*mixer)
}
