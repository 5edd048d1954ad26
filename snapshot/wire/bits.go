package wire

import (
	"encoding/binary"
	"math/bits"
)

// This file has the bit-level operations. Bits are packed lowest first. Each operation
// works in one direction only, and does not add to the coder's digest.

// MaxBits is the most bits that WriteBits or ReadBits handles in one call.
const MaxBits = 56

// writer holds the message being written.
type writer struct {
	buffer       []byte // its whole length is available for writing
	fullBytes    int
	pending      uint64 // the bits of the partly filled byte
	pendingCount uint
}

// len returns the number of bits written.
func (w *writer) len() int { return 8*w.fullBytes + int(w.pendingCount) }

// WriteBits writes the low n bits of v.
func (c *Coder) WriteBits(v uint64, n uint) {
	w := &c.out
	if len(w.buffer)-w.fullBytes < 8 {
		w.buffer = append(w.buffer, make([]byte, len(w.buffer)+64)...)
	}
	// Masking the shift counts lets the compiler omit its range checks.
	pending := w.pending | v&(1<<(n&63)-1)<<(w.pendingCount&7)
	count := w.pendingCount + n
	binary.LittleEndian.PutUint64(w.buffer[w.fullBytes:], pending)
	w.fullBytes += int(count >> 3)
	w.pending = pending >> (count & 56)
	w.pendingCount = count & 7
}

// writeWide is WriteBits for n up to 64.
func (c *Coder) writeWide(v uint64, n uint) {
	if n > 32 {
		c.WriteBits(v, 32)
		v, n = v>>32, n-32
	}
	c.WriteBits(v, n)
}

// WriteGolomb writes v, which must be below 2^63, as an exponential Golomb code of the given order.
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
	buffer      []byte // a copy of the message plus 8 zero bytes, so that a 64-bit load is always in bounds
	offset, end uint   // in bits
	failed      bool
}

func (r *reader) reset(message []byte) {
	*r = reader{buffer: append(append(r.buffer[:0], message...), 0, 0, 0, 0, 0, 0, 0, 0), end: 8 * uint(len(message))}
}

// fail marks the message as malformed and skips to its end, so that every later read returns 0.
func (r *reader) fail() { r.failed, r.offset = true, r.end }

// PeekBits returns at least the next MaxBits bits without consuming them. Bits past the end of the message are 0.
func (c *Coder) PeekBits() uint64 {
	return binary.LittleEndian.Uint64(c.in.buffer[c.in.offset/8:]) >> (c.in.offset % 8)
}

// ReadBits reads n bits. If fewer are left, it marks the message as malformed and returns 0.
func (c *Coder) ReadBits(n uint) uint64 {
	v := c.PeekBits() & (1<<(n&63) - 1)
	c.in.offset += n
	if c.in.offset > c.in.end {
		c.in.fail()
		return 0
	}
	return v
}

// ReadGolomb reads a value that WriteGolomb wrote with the same order.
func (c *Coder) ReadGolomb(order uint) uint64 {
	top := order
	for c.PeekBits()&(1<<32-1) == 0 && !c.in.failed {
		top += 32
		c.ReadBits(32)
	}
	zeros := uint(bits.TrailingZeros64(c.PeekBits()))
	top += zeros
	if !c.Require(top <= 63) {
		return 0
	}
	c.ReadBits(zeros + 1)
	v := c.ReadBits(min(top, 32))
	if top > 32 {
		v |= c.ReadBits(top-32) << 32
	}
	return v + 1<<top - 1<<order
}
