package wire

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGolombCodesRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	type number struct {
		value uint64
		order uint
	}
	var numbers []number
	var w, r Coder
	w.Write()
	for range 5000 {
		n := number{random.Uint64() >> (1 + random.UintN(64)), random.UintN(32)}
		before := w.Offset()
		if w.WriteGolomb(n.value, n.order); w.Offset()-before != GolombLen(n.value, n.order) {
			t.Fatalf("%+v took %d bits, not %d", n, w.Offset()-before, GolombLen(n.value, n.order))
		}
		numbers = append(numbers, n)
	}
	r.Read(w.Bytes())
	for _, n := range numbers {
		if got := r.ReadGolomb(n.order); got != n.value || r.Err() != nil {
			t.Fatalf("%+v came back as %d, %v", n, got, r.Err())
		}
	}
}

type sample struct {
	kind, offset int32
	tick         int64
	name         string
	list         []uint16
}

func (s *sample) code(c *Coder) {
	Enum(c, &s.kind, 5)
	Near(c, &s.offset, 1000, 2)
	Short(c, &s.tick, 70_000, 8)
	c.Text(&s.name, 8)
	List(c, &s.list, 3, func(v *uint16) { Uint(c, v, 0, 500) })
}

func TestOneFunctionEncodesAndDecodes(t *testing.T) {
	want := sample{4, -7, 69_900, "héllo", []uint16{0, 500}}
	var writer, reader Coder
	var got sample
	want.code(writer.Write())
	message := writer.Bytes()
	got.code(reader.Read(message))
	if reader.End() != nil || reader.Digest != writer.Digest || got.kind != 4 || got.offset != -7 || got.tick != 69_900 || got.name != "héllo" || !slices.Equal(got.list, want.list) {
		t.Errorf("got %+v, %v", got, reader.End())
	}
	for n := range message {
		if got.code(reader.Read(message[:n])); !errors.Is(reader.End(), ErrMalformed) {
			t.Errorf("the first %d bytes were accepted as a message", n)
		}
	}
	if got.code(reader.Read(append(message, 0))); reader.End() == nil {
		t.Error("a trailing byte was accepted")
	}
}

func TestValuesOutOfRangeAreMalformed(t *testing.T) {
	for _, bad := range []sample{{kind: 5}, {name: "nine byte"}, {list: []uint16{501}}, {list: make([]uint16, 4)}} {
		var c Coder
		bad.code(c.Write())
		if new(sample).code(c.Read(c.Bytes())); c.End() == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestAValueOutOfRangeFailsTheWriteAndIsNamed(t *testing.T) {
	var c Coder
	good, large, negative := 3, 4, -1
	for want, write := range map[string]func(){
		"mood is 4, outside its range of 0 to 3":  func() { Enum(&c, &large, 4) },
		"mood is -1, outside its range of 0 to 9": func() { Uint(&c, &negative, 0, 9) },
	} {
		Enum(c.Write(), &good, 4)
		c.Name("first")
		write()
		c.Name("mood")
		c.Name("last")
		if err := c.Err(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if Enum(c.Write(), &good, 4); c.Err() != nil {
		t.Error("the error carried over to the next message")
	}
}

func TestARangeHoldsItsBoundsInTheFewestBits(t *testing.T) {
	for _, r := range []struct {
		low, high int32
		bits      int
	}{{-1, 1, 2}, {-128, 127, 8}, {-128, 128, 9}, {-20, -13, 3}, {-7, -7, 0}, {5, 6, 1}, {math.MinInt32, math.MaxInt32, 32}} {
		for _, want := range []int32{r.low, int32((int64(r.low) + int64(r.high)) / 2), r.high} {
			var c Coder
			written, got := want, int32(99)
			Range(c.Write(), "tilt", &written, r.low, r.high)
			if c.Err() != nil || c.Offset() != r.bits || written != want {
				t.Errorf("%+v: %d became %d and took %d bits: %v", r, want, written, c.Offset(), c.Err())
			}
			Range(c.Read(c.Bytes()), "tilt", &got, r.low, r.high)
			if got != want || c.End() != nil {
				t.Errorf("%+v: %d came back as %d: %v", r, want, got, c.End())
			}
		}
	}
}

func TestAValueOutsideItsRangeIsNamed(t *testing.T) {
	for _, value := range []int8{-128, -21, -12, 0, 127} {
		var c Coder
		Range(c.Write(), "tilt", &value, -20, -13)
		want := fmt.Sprintf("tilt is %d, outside its range of -20 to -13", value)
		if err := c.Err(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBitsBeyondARangeAreMalformed(t *testing.T) {
	var c Coder
	var got int
	Range(c.Read([]byte{3}), "tilt", &got, -1, 1)
	if !errors.Is(c.End(), ErrMalformed) || got < -1 || got > 1 {
		t.Errorf("got %d, %v", got, c.End())
	}
}

func TestFloatsAreCarriedExactlyAndKeptInRange(t *testing.T) {
	var c Coder
	narrow, wide := float32(0.1), math.Pi
	Float(c.Write(), "narrow", &narrow, 0, 1)
	Float(&c, "wide", &wide, -4, 4)
	message := slices.Clone(c.Bytes())
	narrow, wide = 0, 0
	Float(c.Read(message), "narrow", &narrow, 0, 1)
	if Float(&c, "wide", &wide, -4, 4); c.End() != nil || narrow != 0.1 || wide != math.Pi || len(message) != 12 {
		t.Errorf("got %v and %v from %d bytes: %v", narrow, wide, len(message), c.End())
	}
	for _, value := range []float64{1.5, math.NaN(), math.Inf(-1)} {
		written := value
		if Float(c.Write(), "the speed", &written, -1, 1); c.Err() == nil {
			t.Errorf("%v was written", value)
		}
		if Float(c.Read(slices.Clone(c.Bytes())), "the speed", &written, -1, 1); !errors.Is(c.Err(), ErrMalformed) || written != -1 {
			t.Errorf("%v was read as %v: %v", value, written, c.Err())
		}
	}
}
