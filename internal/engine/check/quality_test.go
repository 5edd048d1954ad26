package check

import (
	"testing"

	"ghostfire/snapshot/model"
)

func TestToleranceAllowsItsShareAndItsBurst(t *testing.T) {
	for name, c := range map[string]struct {
		failsEvery int
		exceededAt int // the first trial that exceeds the tolerance, or 0
	}{
		"below the share": {failsEvery: 5},
		"at the share":    {failsEvery: 4},
		"above the share": {failsEvery: 2, exceededAt: 12},
		"always":          {failsEvery: 1, exceededAt: 5},
	} {
		var tolerance Tolerance
		got := 0
		for trial := 1; trial <= 1000 && got == 0; trial++ {
			if tolerance.Exceeded(trial%c.failsEvery == 0, 0.25, 3) {
				got = trial
			}
		}
		if got != c.exceededAt {
			t.Errorf("%s: exceeded at trial %d, want %d", name, got, c.exceededAt)
		}
	}
}

func TestAngleBetweenIsTheShorterWayRound(t *testing.T) {
	for angle, want := range map[model.Angle]int{0: 0, 5: 5, 65531: 5, model.HalfTurn: 32768} {
		if got := angleBetween(angle, 0); got != want {
			t.Errorf("angleBetween(%d, 0) = %d, want %d", angle, got, want)
		}
	}
}
