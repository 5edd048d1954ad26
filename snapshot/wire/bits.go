package wire

import (
	"encoding/binary"
	"math/bits"
)

// This file has the bit-level operations. Bits are packed lowest first. Each operation
// works in one direction only, and does not add to the coder's checksum.

// MaxBits is the most bits that WriteBits or ReadBits handles in one call.
const MaxBits = 56

// wordBytes is the size of the words in which the buffers are loaded and stored.
const wordBytes = 8

// writer holds the message being written.
type writer struct {
	buffer       []byte // its whole length is available for writing
	fullBytes    int
	pending      uint64 // the bits of the partly filled byte
	pendingCount uint
}

// len returns the number of bits written.
func (w *writer) len() int { return 8*w.fullBytes + int(w.pendingCount) }

// WriteBits writes the low n bits of v, for n up to MaxBits.
func (c *Coder) WriteBits(v uint64, n uint) {
	w := &c.out
	if len(w.buffer)-w.fullBytes < wordBytes {
		w.buffer = append(w.buffer, make([]byte, len(w.buffer)+wordBytes)...)
	}
	// Put the new bits above the bits of the partly filled byte, and store a whole word, which is faster than a loop.
	// Each % 64 and the first % 8 change no value, but let the compiler omit its range check on a shift.
	pending := w.pending | v&(1<<(n%64)-1)<<(w.pendingCount%8)
	count := w.pendingCount + n
	binary.LittleEndian.PutUint64(w.buffer[w.fullBytes:], pending)
	// Move past the bytes that are now full, and keep the leftover bits for the next call.
	filledBytes := count / 8
	w.fullBytes += int(filledBytes)
	w.pending = pending >> (8 * filledBytes % 64)
	w.pendingCount = count % 8
}

// writeWide writes the low n bits of v, for n up to 64. That is more than WriteBits can take, so it may write two halves.
func (c *Coder) writeWide(v uint64, n uint) {
	if n > 32 {
		c.WriteBits(v, 32)
		v, n = v>>32, n-32
	}
	c.WriteBits(v, n)
}

// WriteGolomb writes v, which must be below 2^63, as an exponential Golomb code of the given order.
// The code is v + 2^order: first the position of its top bit, as that many zeros beyond the order and then a one,
// and then the bits below the top bit.
func (c *Coder) WriteGolomb(v uint64, order uint) {
	v += 1 << order
	top := uint(bits.Len64(v)) - 1
	c.writeWide(1<<(top-order), top-order+1)
	c.writeWide(v, top)
}

// GolombLen returns the number of bits that WriteGolomb writes for v.
func GolombLen(v uint64, order uint) int { return 2*bits.Len64(v+1<<order) - int(order) - 1 }

// reader holds the message being read.
type reader struct {
	buffer      []byte // a copy of the message plus a zero word, so that loading a word is always in bounds
	offset, end uint   // in bits
	failed      bool
}

// fail marks the message as malformed and skips to its end, so that every later read returns 0.
func (r *reader) fail() { r.failed, r.offset = true, r.end }

// PeekBits returns at least the next MaxBits bits without consuming them. Bits past the end of the message are 0.
func (c *Coder) PeekBits() uint64 {
	return binary.LittleEndian.Uint64(c.in.buffer[c.in.offset/8:]) >> (c.in.offset % 8)
}

// ReadBits reads n bits, for n up to MaxBits. If fewer are left, it marks the message as malformed and returns 0.
func (c *Coder) ReadBits(n uint) uint64 {
	v := c.PeekBits() & (1<<(n%64) - 1)
	c.in.offset += n
	if c.in.offset > c.in.end {
		c.in.fail()
		return 0
	}
	return v
}

// ReadGolomb reads a value that WriteGolomb wrote with the same order. A run of zeros gives the position of the top
// bit of the value plus 2^order, and the lower bits follow. Either part can be too long for one read, so it is read
// 32 bits at a time.
func (c *Coder) ReadGolomb(order uint) uint64 {
	// Count the zeros. A top bit beyond 63 cannot fit the result, so the message is malformed.
	top := order
	for uint32(c.PeekBits()) == 0 && !c.in.failed {
		top += 32
		c.ReadBits(32)
	}
	zeros := uint(bits.TrailingZeros64(c.PeekBits()))
	top += zeros
	if !c.Require(top <= 63) {
		return 0
	}
	// Skip the remaining zeros and the one that ends them, and read the lower bits.
	c.ReadBits(zeros + 1)
	v := c.ReadBits(min(top, 32))
	if top > 32 {
		v |= c.ReadBits(top-32) << 32
	}
	// Put the top bit back, and subtract the 2^order that the writer added.
	return v + 1<<top - 1<<order
}
