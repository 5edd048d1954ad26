package motion

import (
	"math"
	"math/bits"

	"ghostfire/snapshot/wire"
)

// A residual is zigzag-coded, and then written as a Rice code: the quotient in unary, then the remainder.
// A quotient of escapeQuotient or more comes from a bounce or a jump. Such a value is written as
// escapeQuotient zeros, then the position of its top bit in topBitWidth bits, then its bits below the top bit.
const (
	escapeQuotient = 6
	topBitWidth    = 5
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
	input                   *wire.Coder
	residuals, expectedLogs [residualCount]int32
	// surprise is added to the expected size of the remaining residuals, because one large residual makes others likely.
	surprise int32
}

// code handles one of a sample's residuals, such as angleResidual. When encoding, it stores the residual and returns
// it unchanged. When decoding, it ignores the argument and returns the residual that it reads.
// expectedLog is the predicted base-2 logarithm of the residual's size, in 16ths.
func (c *riceCoder) code(index int, residual, expectedLog int32) int32 {
	if c.input != nil {
		return c.decode(expectedLog)
	}
	c.residuals[index], c.expectedLogs[index] = residual, expectedLog
	return residual
}

// remainderBits returns the Rice parameter, which is the width of the remainder, for a residual whose size has the
// given fixed-point logarithm. That is the whole part of the logarithm, or 0 if the logarithm is negative.
func (c *riceCoder) remainderBits(expectedLog int32) uint32 {
	const widthMask = 15 // shows the compiler that shifts by the result need no range check
	expectedLog += c.surprise
	negative := expectedLog >> 31 // all ones or 0; a branch would often be mispredicted
	return uint32(expectedLog>>logBits&^negative) & widthMask
}

// encode returns the Rice code of a stored residual. The result has the code's length in its low byte, and the code's
// bits above that, first bit lowest.
func (c *riceCoder) encode(index int) uint64 {
	width := c.remainderBits(c.expectedLogs[index])
	// Zigzag coding maps 0, -1, 1, -2, … to 0, 1, 2, 3, …
	zigzag := uint32(c.residuals[index]<<1 ^ c.residuals[index]>>31)
	quotient := zigzag >> width
	// A large quotient raises the expected size of the sample's remaining residuals.
	c.surprise += int32(surprises[min(quotient, math.MaxUint8)])
	if quotient < escapeQuotient {
		// As many zeros as the quotient, then a one, then the remainder.
		remainder := zigzag - quotient<<width
		return uint64((remainder<<1|1)<<lengthBits<<quotient | (quotient + 1 + width))
	}
	// The quotient is too large for unary: escapeQuotient zeros, the position of the top bit, and the bits below it.
	top := uint64(bits.Len32(zigzag) - 1)
	below := uint64(zigzag) - 1<<top
	return (below<<topBitWidth|top)<<(escapeQuotient+lengthBits) | (escapeQuotient + topBitWidth + top)
}

// decode reads one Rice code, given the predicted logarithm of the residual's size, and returns the residual.
func (c *riceCoder) decode(expectedLog int32) int32 {
	width := c.remainderBits(expectedLog)
	next := c.input.PeekBits()
	// A code is as many zeros as the quotient, then a one, then the remainder.
	quotient := uint32(bits.TrailingZeros64(next))
	zigzag := quotient<<width | uint32(next>>((quotient+1)%64))&(1<<width-1)
	size := quotient + 1 + width
	if quotient >= escapeQuotient {
		// After that many zeros come the position of the value's top bit, and the bits below it.
		top := uint32(next>>escapeQuotient) & (1<<topBitWidth - 1)
		zigzag = 1<<top | uint32(next>>(escapeQuotient+topBitWidth))&(1<<top-1)
		size = escapeQuotient + topBitWidth + top
	}
	// Consume the code. A large quotient raises the expected size of the sample's remaining residuals.
	c.input.ReadBits(uint(size))
	c.surprise += int32(surprises[min(zigzag>>width, math.MaxUint8)])
	// Undo the zigzag coding, which maps 0, -1, 1, -2, … to 0, 1, 2, 3, …
	return int32(zigzag>>1) ^ -int32(zigzag&1)
}

// lengthBits is the width of the length in each word of riceCodes.
const lengthBits = 8

// riceCodes holds the encoded residuals of one sample. Each word has a code's length in its low byte, and the code's bits above that.
type riceCodes [residualCount]uint64

// len returns the total number of bits in the codes. Adding the words adds the lengths in their low bytes.
func (r *riceCodes) len() int { return int(uint8(r[0] + r[1] + r[2])) }

// write writes the three codes. Each word has a code's length in its low byte, and the code's bits above that.
// If the codes fit into one call of WriteBits, it joins them, which is faster.
func (r *riceCodes) write(c *wire.Coder) {
	if n := uint(r.len()); n <= wire.MaxBits {
		// A length is below 64, so word%64 is the length.
		lastTwo := r[1]>>lengthBits | r[2]>>lengthBits<<(r[1]%64)
		c.WriteBits(r[0]>>lengthBits|lastTwo<<(r[0]%64), n)
		return
	}
	for _, word := range r {
		c.WriteBits(word>>lengthBits, uint(uint8(word)))
	}
}
