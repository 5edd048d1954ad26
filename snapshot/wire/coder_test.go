package wire

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNumbersRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	type number struct {
		value uint64
		order uint
	}
	var numbers []number
	var w Writer
	for range 5000 {
		n := number{random.Uint64() >> (1 + random.UintN(64)), random.UintN(32)}
		before := w.Len()
		if w.Number(n.value, n.order); w.Len()-before != NumberLen(n.value, n.order) {
			t.Fatalf("%+v took %d bits, not %d", n, w.Len()-before, NumberLen(n.value, n.order))
		}
		numbers = append(numbers, n)
	}
	var r Reader
	r.Reset(w.Bytes())
	for _, n := range numbers {
		if got := r.Number(n.order); got != n.value || r.Err() != nil {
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

func TestOneFunctionCodesBothWays(t *testing.T) {
	want := sample{4, -7, 69_900, "héllo", []uint16{0, 500}}
	var writer, reader Coder
	var got sample
	want.code(writer.Write())
	message := writer.Writer.Bytes()
	got.code(reader.Read(message))
	if reader.End() != nil || reader.Digest != writer.Digest || got.kind != 4 || got.offset != -7 || got.tick != 69_900 || got.name != "héllo" || !slices.Equal(got.list, want.list) {
		t.Errorf("got %+v, %v", got, reader.End())
	}
	for n := range message {
		if got.code(reader.Read(message[:n])); !errors.Is(reader.End(), ErrMalformed) {
			t.Errorf("the first %d bytes passed for a message", n)
		}
	}
	if got.code(reader.Read(append(message, 0))); reader.End() == nil {
		t.Error("a spare byte passed")
	}
}

func TestValuesOutOfRangeAreMalformed(t *testing.T) {
	for _, bad := range []sample{{kind: 5}, {name: "nine byte"}, {list: []uint16{501}}, {list: make([]uint16, 4)}} {
		var c Coder
		bad.code(c.Write())
		if new(sample).code(c.Read(c.Writer.Bytes())); c.End() == nil {
			t.Errorf("%+v passed", bad)
		}
	}
}

func TestAValueOutOfRangeSpoilsTheMessageAndIsNamed(t *testing.T) {
	var c Coder
	good, large, negative := 3, 4, -1
	for want, write := range map[string]func(){
		"mood is 4, and the wire holds from 0 to 3":  func() { Enum(&c, &large, 4) },
		"mood is -1, and the wire holds from 0 to 9": func() { Uint(&c, &negative, 0, 9) },
	} {
		Enum(c.Write(), &good, 4)
		c.Name("first")
		write()
		c.Name("mood")
		c.Name("last")
		if err := c.Unfit(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if Enum(c.Write(), &good, 4); c.Unfit() != nil {
		t.Error("the next message is spoilt too")
	}
}
