package wire

import (
	"fmt"
	"math/bits"
)

// Coder writes the values that it is shown, or reads into them. A function that
// shows it each field of a message in turn is both the encoder and the decoder.
type Coder struct {
	Writer  Writer
	Reader  Reader
	Digest  Digest // of every value so far
	reading bool
	unfit   *UnfitError // the first of the message being written
}

// UnfitError is a value that its place in a message cannot hold.
type UnfitError struct {
	Name                string
	Value, Least, Limit int64
}

func (e *UnfitError) Error() string {
	return fmt.Sprintf("%s is %d, and the wire holds from %d to %d", e.Name, e.Value, e.Least, e.Limit)
}

// Fits reports whether a value to be written lies from 0 to limit, and spoils the message if it does not.
func (c *Coder) Fits(value, limit int64) bool {
	fits := c.reading || value >= 0 && value <= limit
	if !fits && c.unfit == nil {
		c.unfit = &UnfitError{Value: value, Limit: limit}
	}
	return fits
}

// Name says what the values just written were, in case one of them did not fit. The first name given counts.
func (c *Coder) Name(name string) {
	if c.unfit != nil && c.unfit.Name == "" {
		c.unfit.Name = name
	}
}

// Unfit returns an [*UnfitError] if the message written has a value out of its range. It must then not be sent.
func (c *Coder) Unfit() error {
	if c.unfit == nil {
		return nil
	}
	c.Name("a value")
	return c.unfit
}

// Write starts a new message.
func (c *Coder) Write() *Coder {
	c.Writer.Reset()
	c.Reader.Reset(nil)
	c.reading, c.Digest = false, 0
	c.unfit = nil
	return c
}

// Read starts reading a message.
func (c *Coder) Read(message []byte) *Coder {
	c.Reader.Reset(message)
	c.reading, c.Digest = true, 0
	return c
}

// Reading reports the direction.
func (c *Coder) Reading() bool { return c.reading }

// Require marks the message being read as malformed unless ok holds. It returns
// whether the message is still sound, so it may guard the use of a value.
func (c *Coder) Require(ok bool) bool {
	if c.reading && !ok {
		c.Reader.Fail()
	}
	return !c.Reader.failed
}

// End returns ErrMalformed if the message read had a fault or has bytes to spare.
func (c *Coder) End() error {
	c.Require(c.Reader.Left() < 8)
	return c.Reader.Err()
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Fixed codes the low n bits of a value, for n up to 32.
func Fixed[T integer](c *Coder, v *T, n uint) {
	if c.reading {
		*v = T(c.Reader.Bits(n))
	} else {
		c.Writer.Bits(uint64(*v), n)
	}
	c.Digest = c.Digest.Add(uint64(*v) & (1<<n - 1))
}

// Enum codes a value from 0 to below count.
func Enum[T integer](c *Coder, v *T, count T) {
	c.Fits(int64(*v), int64(count-1))
	Fixed(c, v, uint(bits.Len64(uint64(count-1))))
	if !c.Require(*v < count) {
		*v = 0
	}
}

// Uint codes a value from 0 to limit, briefly when it is not far above 2^order.
func Uint[T integer](c *Coder, v *T, order uint, limit T) {
	if c.reading {
		read := c.Reader.Number(order)
		*v = T(read)
		if !c.Require(read <= uint64(limit)) {
			*v = 0
		}
	} else if c.Fits(int64(*v), int64(limit)) {
		c.Writer.Number(uint64(*v), order)
	}
	c.Digest = c.Digest.Add(uint64(*v))
}

// Near codes a value as its difference from one that both ends know. The difference fits an int32.
func Near[T integer](c *Coder, v *T, known T, order uint) {
	folded := Zigzag(int64(*v) - int64(known))
	Uint(c, &folded, order, 1<<32-1)
	if c.reading {
		*v = T(int64(known) + Unzigzag(folded))
	}
}

// Flag codes a condition and returns it; when reading, the argument is ignored.
func (c *Coder) Flag(set bool) bool {
	var bit uint64
	if set {
		bit = 1
	}
	if c.reading {
		bit = c.Reader.Bits(1)
	} else {
		c.Writer.Bits(bit, 1)
	}
	c.Digest = c.Digest.Add(bit)
	return bit == 1
}

// List codes a slice of at most limit items. Each item takes a bit or more, so
// a false length costs no memory.
func List[T any](c *Coder, items *[]T, limit int, each func(*T)) {
	n := len(*items)
	Uint(c, &n, 0, limit)
	if c.reading {
		*items = (*items)[:0]
	}
	for i := 0; i < n && c.Require(true); i++ {
		if c.reading {
			var zero T
			*items = append(*items, zero)
		}
		each(&(*items)[i])
	}
}

// Text codes a string of at most limit bytes.
func (c *Coder) Text(s *string, limit int) {
	bytes := []byte(*s)
	List(c, &bytes, limit, func(b *byte) { Fixed(c, b, 8) })
	*s = string(bytes)
}

// Unwrap returns the number nearest to near whose low n bits are those of short.
func Unwrap[T ~int64](short, near T, n uint) T {
	return near + (short-near)<<(64-n)>>(64-n)
}

// Offset returns the number of bits coded so far.
func (c *Coder) Offset() int {
	if c.reading {
		return int(c.Reader.offset)
	}
	return c.Writer.Len()
}

// Short codes the low n bits of a value that the reader knows to within half their range.
func Short[T ~int64 | ~uint64](c *Coder, v *T, near T, n uint) {
	short := int64(*v)
	Fixed(c, &short, n)
	if c.reading {
		*v = T(Unwrap(short, int64(near), n))
	}
	c.Digest = c.Digest.Add(uint64(*v))
}
