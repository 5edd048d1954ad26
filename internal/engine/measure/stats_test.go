package measure

import (
	"math"
	"testing"
)

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	var h Histogram
	for i := range 10_000 {
		h.Add(float64(i) / 10)
	}
	for share, want := range map[float64]float64{0.5: 500, 0.99: 990, 0.0001: 0} {
		if got := h.Quantile(share); math.Abs(got-want) > want/100 {
			t.Errorf("at %v: %v, want %v", share, got, want)
		}
	}
}
