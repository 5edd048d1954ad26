package host_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/enginetest"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

func TestDeduplicatedEventsArriveOnceUnderLossDuplicationAndReordering(t *testing.T) {
	const ticks, maxDelay = 300, 8
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p := enginetest.NewPair(t, "predictive")
		p.Run(5)
		first := p.Frame.Tick + 1
		arriving := map[model.Tick][][]byte{}
		for i := range testgame.Tone(ticks + 2*testgame.OneSecond) {
			if i < ticks {
				// The two chimes are equal, so only their ordinals distinguish them.
				chime := protocol.GameEvent{Type: testgame.ChimeEvent, Value: i, Expires: p.Frame.Tick + 2*testgame.OneSecond}
				p.Frame.Events = []protocol.GameEvent{chime, {Type: testgame.PuffEvent, Value: i}, chime}
			}
			p.Step()
			for _, b := range enginetest.Take(&p.Down.Datagrams) {
				for range rng.IntN(3) {
					due := p.Frame.Tick + model.Tick(rng.IntN(maxDelay))
					arriving[due] = append(arriving[due], b)
				}
			}
			p.Down.Datagrams = arriving[p.Frame.Tick]
			p.Deliver()
		}
		var chimes [ticks]int
		puffs := 0
		for _, e := range p.Scene.Heard {
			if e.Type == testgame.PuffEvent {
				puffs++
				continue
			}
			value := e.Value.(testgame.Tone)
			chimes[value]++
			if e.Tick != first+model.Tick(value) {
				t.Fatalf("seed %d: the chime of tick %d has the tick %d", seed, first+model.Tick(value), e.Tick)
			}
		}
		if i := slices.IndexFunc(chimes[:], func(n int) bool { return n != 2 }); i >= 0 {
			t.Errorf("seed %d: the two chimes of value %d arrived %d times", seed, i, chimes[i])
		}
		if puffs <= ticks || !slices.Contains(p.Results, client.Duplicate) || !slices.Contains(p.Results, client.AppliedLate) {
			t.Errorf("seed %d: the link did not repeat or reorder enough: %d repeating events, results %v", seed, puffs, p.Results)
		}
	}
}

func TestAnEventIsRepeatedUntilItExpires(t *testing.T) {
	for lost, want := range map[int]int{5: 1, 11: 0} {
		p := enginetest.NewPair(t, "predictive")
		p.Run(5)
		p.Frame.Events = []protocol.GameEvent{{Type: testgame.ChimeEvent, Value: testgame.Tone(1), Expires: p.Frame.Tick + 11}}
		for range lost {
			p.Step()
			enginetest.Take(&p.Down.Datagrams)
		}
		p.Run(testgame.OneSecond)
		if len(p.Scene.Heard) != want {
			t.Errorf("after %d losses the event arrived %d times", lost, len(p.Scene.Heard))
		}
	}
}

func TestEventsOverflowIntoMoreDatagramsOfTheSameUpdate(t *testing.T) {
	// The events are large, so a datagram that cannot hold another event still has unused space.
	const events, eventBytes = 30, 50
	game := testgame.PawnGame()
	game.Events[testgame.ChimeEvent] = protocol.NewEventType("chime", model.Deduplicated, func(c *wire.Coder, v *testgame.Tone, _ model.Tick) {
		for range eventBytes {
			wire.Enum(c, v, 256)
		}
	})
	p := enginetest.NewCustomPair(t, game, "predictive", nil)
	p.Run(5)
	for i := range testgame.Tone(events) {
		p.Frame.Events = append(p.Frame.Events, protocol.GameEvent{Type: testgame.ChimeEvent, Value: i})
	}
	p.Run(1)
	if len(p.Scene.Heard) != events {
		t.Errorf("one update brought %d of %d events", len(p.Scene.Heard), events)
	}
}
