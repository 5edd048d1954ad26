package motion

import (
	"math/bits"

	"ghostfire/snapshot/wire"
)

// A miss is written as a Rice code: its quotient in unary, then its remainder.
// A quotient of riceLimit or more is a bounce or a jump, and is written as
// riceLimit zeros, the width of the miss, and its bits.
const (
	riceLimit = 6
	widthBits = 5
	maxOrder  = 16
)

// channel carries one entity's misses: into words that wait to be written, or from a reader.
type channel struct {
	reader   *wire.Reader // nil when encoding
	words    [3]uint64    // each has its length in its low byte
	count    uint8
	surprise int32 // one large miss foretells more
	bits     int32
}

// code passes a miss whose log2 is expected to be near the given 16ths, and returns it.
func (c *channel) code(miss, expected int32) int32 {
	order := uint(max(0, min(maxOrder, (expected+c.surprise)>>4))) & 31
	folded := uint32(miss<<1 ^ miss>>31)
	if c.reader != nil {
		folded = readRice(c.reader, order)
		miss = int32(folded>>1) ^ -int32(folded&1)
	} else {
		quotient := uint(folded >> order)
		word, length := (uint64(folded)<<1|1)<<(quotient&7), quotient+1+order
		if quotient >= riceLimit {
			word, length = escape(folded)
		}
		c.words[c.count%3], c.count, c.bits = word<<8|uint64(length), c.count+1, c.bits+int32(length)
	}
	c.surprise += max(0, int32(log2(folded>>order))*13>>4-16)
	return miss
}

// escape leaves out the top bit of the miss, which its length implies.
func escape(folded uint32) (word uint64, length uint) {
	width := uint(bits.Len32(folded)) - 1
	return (uint64(folded)<<widthBits | uint64(width)) << riceLimit, riceLimit + widthBits + width
}

func (c *channel) write(w *wire.Writer) {
	for _, word := range c.words[:c.count] {
		w.Bits(word>>8, uint(uint8(word)))
	}
}

func readRice(r *wire.Reader, order uint) uint32 {
	if quotient := uint(bits.TrailingZeros64(r.Peek())); quotient < riceLimit {
		return uint32(quotient<<order) | uint32(r.Bits(quotient+1+order)>>(quotient+1))
	}
	width := uint(r.Bits(riceLimit+widthBits) >> riceLimit)
	return 1<<width | uint32(r.Bits(width))
}
