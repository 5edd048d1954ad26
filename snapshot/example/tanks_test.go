package main

import (
	"testing"

	"ghostfire/snapshot/sim"
)

func TestChaos(t *testing.T) { sim.Chaos(t, game, hunt) }
