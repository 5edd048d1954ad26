package motion

import (
	"math/bits"

	"ghostfire/snapshot/wire"
)

// A miss is written as a Rice code: its quotient in unary, then its remainder.
// A quotient of riceLimit or more is a bounce or a jump, and is written as
// riceLimit zeros, the width of the miss, and its bits below the top one.
const (
	riceLimit = 6
	widthBits = 5
)

// riceCoder carries one entity's misses. Encoding, it only notes them, for pack. Decoding, it reads them.
type riceCoder struct {
	reader           *wire.Reader
	misses, expected [3]int32
	surprise         int32
}

// code passes the nth miss, whose log2 is expected to be near the given 16ths.
func (c *riceCoder) code(n int, miss, expected int32) int32 {
	if c.reader != nil {
		return c.read(expected)
	}
	c.misses[n], c.expected[n] = miss, expected
	return miss
}

// riceParameter returns the bits of the remainder. It clamps without a branch, which would be mispredicted often.
func riceParameter(expected int32) uint32 { return uint32(expected>>4&^(expected>>31)) & 15 }

// surpriseOf says how much more to expect of an entity's next misses, as one large miss foretells more.
func surpriseOf(quotient uint32) int32 { return int32(surprises[min(quotient, 255)]) }

// packed is an entity's misses, ready to be written. Each word has its length in its low byte.
type packed [3]uint64

// pack codes the nth miss.
func (c *riceCoder) pack(n int) uint64 {
	order := riceParameter(c.expected[n] + c.surprise)
	folded := uint32(c.misses[n]<<1 ^ c.misses[n]>>31)
	quotient := folded >> order
	if quotient < riceLimit {
		c.surprise += int32(surprises[quotient])
		return uint64(((folded-quotient<<order)<<9|1<<8)<<quotient | (quotient + 1 + order))
	}
	c.surprise += surpriseOf(quotient)
	width := uint64(bits.Len32(folded) - 1)
	return ((uint64(folded)-1<<width)<<widthBits|width)<<(riceLimit+8) | (riceLimit + widthBits + width)
}

func (p *packed) len() int32 { return int32(uint8(p[0] + p[1] + p[2])) }

func (p *packed) write(w *wire.Writer) {
	if n := uint(p.len()); n <= wire.MaxBits {
		w.Bits(p[0]>>8|(p[1]>>8|p[2]>>8<<(p[1]&63))<<(p[0]&63), n)
		return
	}
	for _, word := range p {
		w.Bits(word>>8, uint(uint8(word)))
	}
}

func (c *riceCoder) read(expected int32) int32 {
	order := riceParameter(expected + c.surprise)
	ahead := c.reader.Peek()
	quotient := uint32(bits.TrailingZeros64(ahead))
	folded, size := quotient<<order|uint32(ahead>>((quotient+1)&63))&(1<<order-1), quotient+1+order
	if quotient >= riceLimit {
		width := uint32(ahead>>riceLimit) & (1<<widthBits - 1)
		folded, size = 1<<width|uint32(ahead>>(riceLimit+widthBits))&(1<<width-1), riceLimit+widthBits+width
	}
	c.reader.Skip(uint(size))
	c.surprise += surpriseOf(folded >> order)
	return int32(folded>>1) ^ -int32(folded&1)
}
