package motion

import (
	"math"
	"math/bits"
)

const (
	one        = 256 // velocities are in 256ths of a unit a tick
	maxHorizon = 255 // ticks; older baselines are guessed from as if they were this old
	sineSteps  = 4096
)

type vector struct{ x, y int32 }

// length may use a float: IEEE 754 fixes every bit of a square root.
func length(x, y int64) int32 { return int32(int64(math.Sqrt(float64((x*x + y*y) & math.MaxInt64)))) }

// These tables never change. The sines are rounded so coarsely that CPUs which
// differ in the last bits of math.Sin agree on them.
var (
	reciprocals [maxHorizon + 1]int32 // 65,536 over the index; 0 for 0
	logs        [256]uint8
	surprises   [256]uint8
	sines       [sineSteps]int16 // 14-bit fractions
)

func init() {
	for i := 1; i <= maxHorizon; i++ {
		reciprocals[i] = int32((1<<16 + i/2) / i)
		logs[i] = uint8(wideLog2(uint32(i)))
		surprises[i] = uint8(max(0, int(logs[i])*surpriseGain/16-16)) // less one bit, as a small quotient is no surprise
	}
	for i := range sines {
		sines[i] = int16(math.Round((1 << 14) * math.Sin(2*math.Pi*float64(i)/sineSteps)))
	}
}

// ticksBetween returns the ticks from a to b, within what the guesses can use.
func ticksBetween(a, b uint32) uint8 { return uint8(min(maxHorizon, b-a)) }

// perTick returns a velocity. After a jump across the world it wraps, alike at both ends.
func perTick(distance int32, reciprocal int64) int32 { return int32(int64(distance) * reciprocal >> 8) }

func rounded(v int64) int32 { return int32((v + one/2) >> 8) }

func magnitude(v int32) uint32 { return uint32((v ^ v>>31) - v>>31) }

// wideLog2 returns the logarithm of v+1 in 16ths, on straight lines between the powers of two.
func wideLog2(v uint32) uint32 {
	wide := uint64(v) + 1
	whole := uint(bits.Len64(wide)-1) & 63
	return uint32(whole<<4) | uint32(wide<<4>>whole&15)
}

// log2 is wideLog2 for the misses that matter: all beyond 25 px count the same.
func log2(v uint32) int32 { return int32(logs[min(v, 255)]) }

// sinCos takes an angle in 65,536ths of a turn and returns 14-bit fractions.
func sinCos(angle int64) (sin, cos int64) {
	i := (angle + 8) >> 4
	return int64(sines[i&(sineSteps-1)]), int64(sines[(i+sineSteps/4)&(sineSteps-1)])
}
