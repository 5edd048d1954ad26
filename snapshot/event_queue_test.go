package snapshot

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

func TestNumberedEventsAreHeardOnceUnderLossDuplicationAndReordering(t *testing.T) {
	const ticks, maxDelay = 300, 8
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := newPair(t, "predictive")
		p.run(5)
		first := p.frame.Tick + 1
		arriving := map[unit.Tick][][]byte{}
		for i := range tone(ticks + 2*second) {
			if i < ticks {
				// Two that are alike, so that only their numbers tell them apart.
				chime := GameEvent{Type: chimeEvent, Value: i, Expires: p.frame.Tick + 2*second}
				p.frame.Events = []GameEvent{chime, {Type: puffEvent, Value: i}, chime}
			}
			p.step()
			for _, b := range take(&p.down.datagrams) {
				for range random.IntN(3) {
					due := p.frame.Tick + unit.Tick(random.IntN(maxDelay))
					arriving[due] = append(arriving[due], b)
				}
			}
			p.down.datagrams = arriving[p.frame.Tick]
			p.deliver()
		}
		var chimes [ticks]int
		puffs := 0
		for _, e := range p.scene.heard {
			if e.Type == puffEvent {
				puffs++
				continue
			}
			value := e.Value.(tone)
			chimes[value]++
			if e.Tick != first+unit.Tick(value) {
				t.Fatalf("seed %d: the chime of tick %d has the tick %d", seed, first+unit.Tick(value), e.Tick)
			}
		}
		if i := slices.IndexFunc(chimes[:], func(n int) bool { return n != 2 }); i >= 0 {
			t.Errorf("seed %d: the two chimes of value %d were heard %d times", seed, i, chimes[i])
		}
		if puffs <= ticks || !slices.Contains(p.fates, Duplicate) || !slices.Contains(p.fates, AppliedLate) {
			t.Errorf("seed %d: the link was too kind: %d anonymous events, and the fates %v", seed, puffs, p.fates)
		}
	}
}

func TestAnEventIsRepeatedUntilItExpires(t *testing.T) {
	for lost, want := range map[int]int{5: 1, 11: 0} {
		p := newPair(t, "predictive")
		p.run(5)
		p.frame.Events = []GameEvent{{Type: chimeEvent, Value: tone(1), Expires: p.frame.Tick + 11}}
		for range lost {
			p.step()
			take(&p.down.datagrams)
		}
		p.run(second)
		if len(p.scene.heard) != want {
			t.Errorf("after %d losses it was heard %d times", lost, len(p.scene.heard))
		}
	}
}

func TestEventsThatOverflowADatagramGoInTheNextOfTheSameUpdate(t *testing.T) {
	// The events are large, so that a datagram with no room for another is far from full.
	const events, eventBytes = 30, 50
	game := testGame()
	game.Events[chimeEvent] = EventOf[tone]{Name: "chime", Mode: Deduplicated, Code: func(c *wire.Coder, v *tone, _ unit.Tick) {
		for range eventBytes {
			wire.Enum(c, v, 256)
		}
	}}
	p := newCustomPair(t, game, "predictive", nil)
	p.run(5)
	for i := range tone(events) {
		p.frame.Events = append(p.frame.Events, GameEvent{Type: chimeEvent, Value: i})
	}
	p.run(1)
	if len(p.scene.heard) != events {
		t.Errorf("one update brought %d of %d events", len(p.scene.heard), events)
	}
}
