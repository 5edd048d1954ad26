package model

import (
	"math"
	"testing"
	"time"
)

func TestTicksAndTimesRoundTripAtEachRate(t *testing.T) {
	const year = 365 * 24 * 3600
	for _, rate := range []Rate{20, 45, 60, 90} {
		for _, seconds := range []Tick{0, 3600, 40 * year} {
			first := seconds * rate.Second()
			if got := rate.Time(first); got != time.Duration(seconds)*time.Second {
				t.Errorf("%d Hz: %d seconds of ticks take %v", rate, seconds, got)
			}
			for tick := first + 1; tick <= first+2*rate.Second(); tick++ {
				due := rate.Time(tick)
				if rate.TickAt(due) != tick || rate.TickAt(due-1) != tick-1 {
					t.Fatalf("%d Hz: tick %d is due at %v, but TickAt gives %d then, and %d just before", rate, tick, due, rate.TickAt(due), rate.TickAt(due-1))
				}
			}
		}
	}
}

func TestFractionalTicksAndTimesRoundTripAtEachRate(t *testing.T) {
	for _, rate := range []Rate{20, 45, 60, 90} {
		if got := rate.FracTickAt(1500 * time.Millisecond); got != 1.5*FracTick(rate) {
			t.Errorf("%d Hz: a second and a half is %v ticks", rate, got)
		}
		for _, ticks := range []FracTick{0, 0.25, 1, 44.5, -3.75, 1e6 + 0.125} {
			if got := rate.FracTickAt(rate.FracTime(ticks)); math.Abs(float64(got-ticks)) > 1e-6 {
				t.Errorf("%d Hz: %v came back as %v", rate, ticks, got)
			}
		}
	}
}
