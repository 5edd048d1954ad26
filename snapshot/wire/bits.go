// Package wire reads and writes bit streams, lowest bit first.
//
// A [Writer] and a [Reader] mirror each other. A [Coder] is either of them, so
// that one function states a message's layout for both directions.
package wire

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// ErrMalformed is the cause of every error about bytes that break the protocol.
var ErrMalformed = errors.New("malformed message")

// MaxBits is the most that one call of Bits moves.
const MaxBits = 56

// Writer collects bits. Its zero value is ready.
type Writer struct {
	bytes   []byte // all of its length is room
	whole   int    // the bytes that are full
	pending uint64 // the bits of the next one
	count   uint
}

// Reset empties the writer and keeps its memory.
func (w *Writer) Reset() { *w = Writer{bytes: w.bytes} }

// Len returns the number of bits written.
func (w *Writer) Len() int { return 8*w.whole + int(w.count) }

// Bits writes the low n bits of v.
func (w *Writer) Bits(v uint64, n uint) {
	if len(w.bytes)-w.whole < 8 {
		w.bytes = append(w.bytes, make([]byte, len(w.bytes)+64)...)
	}
	pending := w.pending | v&(1<<(n&63)-1)<<(w.count&7) // masked shifts compile without a range check
	count := w.count + n
	binary.LittleEndian.PutUint64(w.bytes[w.whole:], pending)
	w.whole += int(count >> 3)
	w.pending = pending >> (count & 56)
	w.count = count & 7
}

// Number writes v, which is below 2^63, as an exponential Golomb code. Values
// below 2^order take order+1 bits, and each doubling takes two more.
func (w *Writer) Number(v uint64, order uint) {
	v += 1 << order
	top := uint(bits.Len64(v)) - 1
	w.wide(1<<(top-order), top-order+1)
	w.wide(v, top)
}

// NumberLen returns the bits that Number takes.
func NumberLen(v uint64, order uint) int { return 2*bits.Len64(v+1<<order) - int(order) - 1 }

func (w *Writer) wide(v uint64, n uint) {
	if n > 32 {
		w.Bits(v, 32)
		v, n = v>>32, n-32
	}
	w.Bits(v, n)
}

// Bytes returns what was written, padded with zeros. It is valid until the next write.
func (w *Writer) Bytes() []byte { return w.bytes[:(w.Len()+7)/8] }

// Reader takes bits from untrusted bytes. After a fault it returns zeros, so
// callers may check Err once, at the end.
type Reader struct {
	bytes       []byte // a copy, with a word of zeros after it
	offset, end uint   // in bits
	failed      bool
}

// Reset starts reading b.
func (r *Reader) Reset(b []byte) {
	*r = Reader{bytes: append(append(r.bytes[:0], b...), 0, 0, 0, 0, 0, 0, 0, 0), end: 8 * uint(len(b))}
}

// Left returns the number of unread bits.
func (r *Reader) Left() int { return int(r.end - r.offset) }

// Fail marks the input as malformed.
func (r *Reader) Fail() { r.failed, r.offset = true, r.end }

// Err returns ErrMalformed after a fault.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// Peek returns the next 57 bits or more, without taking them. Past the end they are zeros.
func (r *Reader) Peek() uint64 {
	return binary.LittleEndian.Uint64(r.bytes[r.offset/8:]) >> (r.offset % 8)
}

// Bits reads n bits.
func (r *Reader) Bits(n uint) uint64 {
	v := r.Peek() & (1<<(n&63) - 1)
	r.Skip(n)
	if r.failed {
		return 0
	}
	return v
}

// Skip takes n bits.
func (r *Reader) Skip(n uint) {
	r.offset += n
	if r.Left() < 0 {
		r.Fail()
	}
}

// Number reads what Writer.Number wrote.
func (r *Reader) Number(order uint) uint64 {
	top := order
	for r.Peek()&(1<<32-1) == 0 && !r.failed {
		top += 32
		r.Bits(32)
	}
	zeros := uint(bits.TrailingZeros64(r.Peek()))
	top += zeros
	if top > 63 || r.failed {
		r.Fail()
		return 0
	}
	r.Bits(zeros + 1)
	v := r.Bits(min(top, 32))
	if top > 32 {
		v |= r.Bits(top-32) << 32
	}
	return v + 1<<top - 1<<order
}

// Zigzag folds a signed number so that small ones of either sign stay small.
func Zigzag(v int64) uint64 { return uint64(v<<1 ^ v>>63) }

// Unzigzag undoes Zigzag.
func Unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

// Digest is a checksum of numbers. It finds accidents, not attacks: QUIC sees to those.
type Digest uint64

const goldenRatio = 0x9e3779b97f4a7c15 // of 2^64: a product with it carries every bit to the top

// Add returns the digest with one more number in it.
func (d Digest) Add(v uint64) Digest {
	return Digest(bits.RotateLeft64((uint64(d)^v)*goldenRatio+1, 29))
}

// Top returns the digest cut to n bits.
func (d Digest) Top(n uint) uint64 { return uint64(d) * goldenRatio >> (64 - n) }
