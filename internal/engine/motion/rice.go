package motion

import (
	"math/bits"

	"ghostfire/snapshot/wire"
)

// A residual is zigzag-coded, and then written as a Rice code: the quotient in unary, then the remainder.
// A quotient of escapeQuotient or more comes from a bounce or a jump. Such a value is written as
// escapeQuotient zeros, then the position of its top bit in widthBits bits, then its bits below the top bit.
const (
	escapeQuotient = 6
	widthBits      = 5
)

// surpriseGain is the share, in 16ths, of a large quotient's logarithm that is added to the expected size of the sample's later residuals.
const surpriseGain = 13

// The residuals of one sample, in the order in which they are written.
const (
	angleResidual = iota
	acrossResidual
	alongResidual
	residualCount
)

// riceCoder codes the residuals of one sample. When decoding, code reads each residual from input.
// When encoding, input is nil: code only stores each residual, and encode later turns it into bits.
type riceCoder struct {
	input               *wire.Coder
	residuals, expected [residualCount]int32
	// surprise is added to the expected size of the remaining residuals, because one large residual makes others likely.
	surprise int32
}

// code stores and returns residual n when encoding, and reads it when decoding.
// The argument expected is the predicted base-2 logarithm of its size, in 16ths.
func (c *riceCoder) code(n int, residual, expected int32) int32 {
	if c.input != nil {
		return c.decode(expected)
	}
	c.residuals[n], c.expected[n] = residual, expected
	return residual
}

// remainderBits returns the Rice parameter for a residual of the expected size.
// It clamps negative values to 0 without a branch, which would often be mispredicted.
func (c *riceCoder) remainderBits(expected int32) uint32 {
	expected += c.surprise
	return uint32(expected>>4&^(expected>>31)) & 15
}

// encode returns the code of stored residual n, in the form that riceCodes holds.
func (c *riceCoder) encode(n int) uint64 {
	k := c.remainderBits(c.expected[n])
	zigzag := uint32(c.residuals[n]<<1 ^ c.residuals[n]>>31)
	quotient := zigzag >> k
	c.surprise += int32(surprises[min(quotient, 255)])
	if quotient < escapeQuotient {
		return uint64(((zigzag-quotient<<k)<<9|1<<8)<<quotient | (quotient + 1 + k))
	}
	width := uint64(bits.Len32(zigzag) - 1)
	return ((uint64(zigzag)-1<<width)<<widthBits|width)<<(escapeQuotient+8) | (escapeQuotient + widthBits + width)
}

// decode reads one residual of the expected size.
func (c *riceCoder) decode(expected int32) int32 {
	k := c.remainderBits(expected)
	next := c.input.PeekBits()
	quotient := uint32(bits.TrailingZeros64(next))
	zigzag, size := quotient<<k|uint32(next>>((quotient+1)&63))&(1<<k-1), quotient+1+k
	if quotient >= escapeQuotient {
		width := uint32(next>>escapeQuotient) & (1<<widthBits - 1)
		zigzag, size = 1<<width|uint32(next>>(escapeQuotient+widthBits))&(1<<width-1), escapeQuotient+widthBits+width
	}
	c.input.ReadBits(uint(size))
	c.surprise += int32(surprises[min(zigzag>>k, 255)])
	return int32(zigzag>>1) ^ -int32(zigzag&1)
}

// riceCodes holds the encoded residuals of one sample. Each word has a code's length in its low byte, and the code's bits above that.
type riceCodes [residualCount]uint64

// len returns the total number of bits in the codes.
func (r *riceCodes) len() int { return int(uint8(r[0] + r[1] + r[2])) }

// write writes the codes. It joins them into one call of WriteBits if they fit, which is faster.
func (r *riceCodes) write(c *wire.Coder) {
	if n := uint(r.len()); n <= wire.MaxBits {
		c.WriteBits(r[0]>>8|(r[1]>>8|r[2]>>8<<(r[1]&63))<<(r[0]&63), n)
		return
	}
	for _, word := range r {
		c.WriteBits(word>>8, uint(uint8(word)))
	}
}
