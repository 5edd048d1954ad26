// Package wire encodes a game's types as compact bit streams.
//
// A game describes each type with one function that passes every field, in order, to a [Coder].
// The engine calls that same function to write and to read, so the encoder and the decoder cannot disagree:
//
//	func codeTank(c *wire.Coder, t *Tank) {
//		wire.Range(c, "armour", &t.Armour, 0, 100)
//		t.Reloading = c.Flag(t.Reloading)
//	}
//
// Choose a function by what you know about the value:
//
//	an integer between two bounds               Range
//	an integer from 0 to count-1                Enum
//	an integer that is usually small            Uint
//	an integer near a value both ends know      Near
//	a growing counter, such as a tick           Short
//	raw bits                                    Fixed
//	a float between two bounds                  Float
//	a bool, a string, bytes, any other slice    Coder.Flag, Coder.Text, Coder.Blob, List
//
// # Errors
//
// A coding function returns no error. The coder remembers the first problem, and the engine checks [Coder.Err]
// at the end of the message. When writing, a value outside its declared range is an error, and the message is not sent.
// When reading, a truncated message or an out-of-range value gives [ErrMalformed]. Decoded values stay within
// their declared ranges even then, so they are safe to use as indexes. Use [Coder.Require] for checks of your own.
//
// A game calls Write, Read, Bytes and End only to test its coding functions, as the example does.
// The methods whose names end in Bits or Golomb are for specialised codecs.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"
)

// ErrMalformed is wrapped by every error about received bytes that break the protocol.
var ErrMalformed = errors.New("malformed message")

// Coder writes values to a message, or reads a message into them. The zero value is ready for Write or Read.
// A coder reuses its memory from one message to the next.
type Coder struct {
	// Digest is a checksum of the values coded so far. The writer and the reader of a message compute the same digest.
	Digest Digest

	out        writer
	in         reader
	reading    bool
	outOfRange *rangeError // the first out-of-range value of the message being written
}

// rangeError reports a value that could not be written because it is outside its declared range.
type rangeError struct {
	name             string
	value, low, high any
}

func (e *rangeError) Error() string {
	return fmt.Sprintf("%s is %v, outside its range of %v to %v", cmp.Or(e.name, "a value"), e.value, e.low, e.high)
}

// Write starts writing a new message, and returns c.
func (c *Coder) Write() *Coder {
	c.Read(nil) // clears the error and the checksum
	c.out = writer{buffer: c.out.buffer}
	c.reading = false
	return c
}

// Read starts reading a copy of message, and returns c.
func (c *Coder) Read(message []byte) *Coder {
	padded := append(append(c.in.buffer[:0], message...), make([]byte, wordBytes)...)
	c.in = reader{buffer: padded, end: 8 * uint(len(message))}
	c.reading = true
	c.Digest, c.outOfRange = 0, nil
	return c
}

// Reading reports whether the coder is reading, and not writing.
func (c *Coder) Reading() bool { return c.reading }

// Bytes returns the message written so far, padded with zero bits to a whole byte. It is valid until the next write.
func (c *Coder) Bytes() []byte { return c.out.buffer[:(c.out.len()+7)/8] }

// Offset returns the number of bits written or read so far.
func (c *Coder) Offset() int {
	if c.reading {
		return int(c.in.offset)
	}
	return c.out.len()
}

// Err returns the first error in the current message. When reading, that is ErrMalformed.
// When writing, it describes a value that is out of range, and the message must not be sent.
func (c *Coder) Err() error {
	switch {
	case c.in.failed:
		return ErrMalformed
	case c.outOfRange != nil:
		return c.outOfRange
	default:
		return nil
	}
}

// End finishes reading a message. It is like Err, but also returns ErrMalformed if whole bytes are left unread.
func (c *Coder) End() error {
	c.Require(c.in.end-c.in.offset < 8)
	return c.Err()
}

// Require marks the message being read as malformed unless ok is true. It reports whether the
// message is still well formed, so it can guard the use of a value. When writing, it returns true.
func (c *Coder) Require(ok bool) bool {
	if c.reading && !ok {
		c.in.fail()
	}
	return !c.in.failed
}

// Within reports whether a value about to be written is from low to high, inclusive.
// If not, it records an error with the given name. When reading, it returns true.
func (c *Coder) Within(name string, value, low, high int64) bool {
	within := c.reading || low <= value && value <= high
	if !within && c.outOfRange == nil {
		c.outOfRange = &rangeError{name, value, low, high}
	}
	return within
}

// Name labels the values just written, so that the error says which one was out of range.
// Call it after coding the values. It does not replace a name that the error already has.
func (c *Coder) Name(name string) {
	if c.outOfRange != nil && c.outOfRange.name == "" {
		c.outOfRange.name = name
	}
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Fixed writes or reads the low n bits of a value, for n up to 32, and adds them to the coder's checksum.
// It does not check the value's range.
func Fixed[T integer](c *Coder, v *T, n uint) {
	if c.reading {
		*v = T(c.ReadBits(n))
	} else {
		c.WriteBits(uint64(*v), n)
	}
	c.Digest = c.Digest.Add(uint64(*v) & (1<<n - 1))
}

// Enum codes a value from 0 to count-1, in the fewest bits that hold count-1.
// A value outside that range is an error, and is read as 0.
func Enum[T integer](c *Coder, v *T, count T) {
	c.Within("", int64(*v), 0, int64(count-1))
	Fixed(c, v, uint(bits.Len64(uint64(count-1))))
	if !c.Require(*v < count) {
		*v = 0
	}
}

// Range codes a value from low to high, inclusive, in the fewest bits that hold high-low.
// The name appears in the error if the value is out of range.
func Range[T integer](c *Coder, name string, v *T, low, high T) {
	if !c.Within(name, int64(*v), int64(low), int64(high)) {
		return
	}
	offset := int64(*v) - int64(low)
	Enum(c, &offset, int64(high)-int64(low)+1)
	if c.reading {
		*v = T(int64(low) + offset)
	}
}

// Float codes a float from low to high, inclusive. It sends all 32 or 64 bits, so the value arrives exactly.
// NaN or a value outside the range is an error, and is read as low. To send fewer bits, use Range on a scaled integer.
func Float[T ~float32 | ~float64](c *Coder, name string, v *T, low, high T) {
	const wordBits = 32
	if reflect.TypeFor[T]().Bits() == wordBits {
		word := math.Float32bits(float32(*v))
		Fixed(c, &word, wordBits)
		*v = T(math.Float32frombits(word))
	} else {
		whole := math.Float64bits(float64(*v))
		upper, lower := uint32(whole>>wordBits), uint32(whole)
		Fixed(c, &upper, wordBits)
		Fixed(c, &lower, wordBits)
		*v = T(math.Float64frombits(uint64(upper)<<wordBits | uint64(lower)))
	}
	within := low <= *v && *v <= high
	if !c.Require(within) {
		*v = low
	} else if !within && c.outOfRange == nil {
		c.outOfRange = &rangeError{name, *v, low, high}
	}
}

// Uint codes a value from 0 to limit with a variable length. Values below 2^order
// take order+1 bits, and each doubling beyond that takes about two more. A value outside the range is an error,
// and is read as 0.
func Uint[T integer](c *Coder, v *T, order uint, limit T) {
	if c.reading {
		read := c.ReadGolomb(order)
		*v = T(read)
		if !c.Require(read <= uint64(limit)) {
			*v = 0
		}
	} else if c.Within("", int64(*v), 0, int64(limit)) {
		c.WriteGolomb(uint64(*v), order)
	}
	c.Digest = c.Digest.Add(uint64(*v))
}

// Near codes a value as its difference from a reference value that both ends have. The difference must fit an int32.
// It has a variable length, as for Uint, but one bit of the order goes to the sign.
func Near[T integer](c *Coder, v *T, reference T, order uint) {
	// Zigzag coding maps 0, -1, 1, -2, … to 0, 1, 2, 3, …
	difference := int64(*v) - int64(reference)
	zigzag := uint64(difference<<1 ^ difference>>63)
	Uint(c, &zigzag, order, math.MaxUint32)
	if c.reading {
		*v = T(int64(reference) + (int64(zigzag>>1) ^ -int64(zigzag&1)))
	}
}

// Short codes only the low n bits of a counter, for n up to 32. The reader restores the high bits from its own
// estimate of the value, which must be off by less than 2^(n-1). The writer ignores the estimate.
func Short[T ~int64 | ~uint64](c *Coder, v *T, estimate T, n uint) {
	truncated := int64(*v)
	Fixed(c, &truncated, n)
	if c.reading {
		*v = T(Unwrap(truncated, int64(estimate), n))
	}
	c.Digest = c.Digest.Add(uint64(*v)) // the full value, so that wrong high bits fail the checksum
}

// Unwrap restores a value that was truncated to its low n bits. It returns the number with those low bits that is
// nearest to the estimate.
func Unwrap[T ~int64](truncated, estimate T, n uint) T {
	// Shifting up and back down sign-extends the low n bits of the difference.
	return estimate + (truncated-estimate)<<(64-n)>>(64-n)
}

// Flag codes a bool in one bit. It returns set when writing, and the decoded value when reading.
func (c *Coder) Flag(set bool) bool {
	var bit uint64
	if set {
		bit = 1
	}
	// Calling Fixed here would move bit to the heap in callers that inline Flag.
	if c.reading {
		bit = c.ReadBits(1)
	} else {
		c.WriteBits(bit, 1)
	}
	c.Digest = c.Digest.Add(bit)
	return bit == 1
}

// List codes a slice of at most limit items, and calls codeItem for every item. When reading, it reuses the slice's memory.
// It stops at the first error, so if each item takes at least one bit, a false length cannot force a large allocation.
func List[T any](c *Coder, items *[]T, limit int, codeItem func(*T)) {
	n := len(*items)
	Uint(c, &n, 0, limit)
	if c.reading {
		*items = (*items)[:0]
	}
	for i := 0; i < n && !c.in.failed; i++ {
		if c.reading {
			var zero T
			*items = append(*items, zero)
		}
		codeItem(&(*items)[i])
	}
}

// Blob codes a slice of at most limit bytes.
func (c *Coder) Blob(bytes *[]byte, limit int) {
	List(c, bytes, limit, func(b *byte) { Fixed(c, b, 8) })
}

// Text codes a string of at most limit bytes. It does not check that the string is valid UTF-8 or safe to display.
func (c *Coder) Text(s *string, limit int) {
	bytes := []byte(*s)
	c.Blob(&bytes, limit)
	*s = string(bytes)
}

// Digest is a checksum of a sequence of numbers. It detects bugs, not tampering; QUIC authenticates the bytes.
type Digest uint64

// goldenRatio is 2^64 divided by the golden ratio. Multiplying by it mixes every input bit into the high bits.
const goldenRatio = 0x9e3779b97f4a7c15

// Add returns the checksum after one more number. The multiplication mixes the bits upward, and the rotation brings
// the mixed high bits back down. Adding 1 makes a sequence of zeros change the checksum too.
func (d Digest) Add(v uint64) Digest {
	const rotation = 29
	return Digest(bits.RotateLeft64((uint64(d)^v)*goldenRatio+1, rotation))
}

// Top reduces the checksum to n bits: it mixes the checksum once more, and returns the highest bits.
func (d Digest) Top(n uint) uint64 { return uint64(d) * goldenRatio >> (64 - n) }
