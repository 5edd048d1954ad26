package main

import (
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
	"ghostfire/transport/link"
)

func TestChaos(t *testing.T) {
	if err := sim.Hunt(t.Context(), schema, 1, 30); err != nil {
		t.Fatal(err)
	}
}

func TestChaosExplainsACoderThatForgetsAField(t *testing.T) {
	buggy := pondGame
	avatar := buggy.Avatar.(protocol.Avatar[Stick, Boat])
	avatar.Code = func(c *wire.Coder, b *Boat) {
		b.SpeedY = 0
		codeBoat(c, b)
	}
	buggy.Avatar = avatar
	err := sim.Hunt(t.Context(), protocol.MustDefine(buggy), 1, 5)
	if err == nil || !strings.Contains(err.Error(), "boat_speed_y") {
		t.Errorf("got %v", err)
	}
}

func TestEachCatchIsHeardOnceOnALinkThatLosesAndRepeats(t *testing.T) {
	type catch struct {
		tick model.Tick
		Catch
	}
	heard := map[catch]int{} // less than it happened
	counting := pondGame
	counting.NewHooks = func(protocol.HookedReplica) protocol.Hooks {
		return protocol.Hooks{Event: func(_ time.Duration, e protocol.GameEvent) { heard[catch{e.Tick, e.Value.(Catch)}]-- }}
	}
	spec, err := link.Parse("delay 30ms 10ms loss 20% duplicate 20%")
	if err != nil {
		t.Fatal(err)
	}
	x := sim.Experiment{Config: sim.Config{Schema: protocol.MustDefine(counting), Down: spec, Up: spec}, Players: 1, Duration: 10 * time.Second}
	// Those of the first seconds may come before the snapshot, and those of the last be on their way.
	counts := func(tick model.Tick) bool {
		return tick > 2*pondGame.TickRate.Second() && tick < 8*pondGame.TickRate.Second()
	}
	x.Host = func(_ *host.Source, event protocol.Event) {
		if stepped, ok := event.(*host.Stepped); ok {
			for _, e := range stepped.Frame.Events {
				heard[catch{stepped.Frame.Tick, e.Value.(Catch)}]++
			}
		}
	}
	if run, err := x.Run(t.Context()); err != nil || !run.OK() {
		t.Fatal(err, run)
	}
	maps.DeleteFunc(heard, func(c catch, _ int) bool { return !counts(c.tick) })
	for c, unheard := range heard {
		if unheard != 0 {
			t.Errorf("%+v happened %d times more than it was heard", c, unheard)
		}
	}
	if len(heard) < 3 {
		t.Errorf("only %d catches", len(heard))
	}
}

func TestBotsPlayOverQUIC(t *testing.T) {
	var out strings.Builder
	if err := play(&out, 1); err != nil || !regexp.MustCompile(`^tick \d+: \d+ entities`).MatchString(out.String()) {
		t.Errorf("%v: %s", err, &out)
	}
}
