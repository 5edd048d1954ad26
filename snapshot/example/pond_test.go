package main

import (
	"regexp"
	"strings"
	"testing"

	"ghostfire/snapshot/sim"
	"ghostfire/snapshot/wire"
)

func TestChaos(t *testing.T) { sim.Chaos(t, game, chaseBuoy) }

func TestChaosExplainsACoderThatForgetsAField(t *testing.T) {
	buggy := game
	buggy.CodeAvatar = func(c *wire.Coder, b *Boat) {
		b.SpeedY = 0
		codeBoat(c, b)
	}
	err := sim.Hunt(t.Context(), buggy, chaseBuoy, 1, 5)
	if err == nil || !strings.Contains(err.Error(), "boat_speed_y") {
		t.Errorf("got %v", err)
	}
}

func TestBotsPlayOverQUIC(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	var out strings.Builder
	if err := play(t.Context(), &out, 1); err != nil || !regexp.MustCompile(`^tick \d+: \d+ entities`).MatchString(out.String()) {
		t.Errorf("%v: %s", err, &out)
	}
}
