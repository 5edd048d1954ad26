package wire

import (
	"errors"
	"fmt"
	"math"
	"testing"
)

func TestARangeHoldsItsBoundsInTheFewestBits(t *testing.T) {
	for _, r := range []struct {
		least, most int32
		bits        int
	}{{-1, 1, 2}, {-128, 127, 8}, {-128, 128, 9}, {-20, -13, 3}, {-7, -7, 0}, {5, 6, 1}, {math.MinInt32, math.MaxInt32, 32}} {
		for _, want := range []int32{r.least, int32((int64(r.least) + int64(r.most)) / 2), r.most} {
			var c Coder
			written, got := want, int32(99)
			Range(c.Write(), "tilt", &written, r.least, r.most)
			if c.Unfit() != nil || c.Offset() != r.bits || written != want {
				t.Errorf("%+v: %d became %d and took %d bits: %v", r, want, written, c.Offset(), c.Unfit())
			}
			Range(c.Read(c.Writer.Bytes()), "tilt", &got, r.least, r.most)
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
		want := fmt.Sprintf("tilt is %d, and the wire holds from -20 to -13", value)
		if err := c.Unfit(); err == nil || err.Error() != want {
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
