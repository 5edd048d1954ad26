package render

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// turnstile grants one turn for each value that a test sends on grants.
type turnstile struct {
	grants chan struct{}
	held   atomic.Int32
}

func (s *turnstile) turn(ctx context.Context) (done func(), ok bool) {
	select {
	case <-s.grants:
	case <-ctx.Done(): // a turn may be granted just as the page ends
	}
	s.held.Add(1)
	return func() { s.held.Add(-1) }, true
}

func TestFramesWaitForTheirTurnAndKeysDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), quietGame()
		turns := &turnstile{grants: make(chan struct{})}
		result := start(t.Context(), g.open(t, "xterm"), game, Options{Turn: turns.turn})
		before := game.sceneCount()
		g.press("x")
		if keys := len(game.takeIntents()); keys != 1 {
			t.Errorf("%d keys reached the game during the wait, want 1", keys)
		}
		pass(time.Second)
		wantNoText(t, g.screen(), "WAVE")

		turns.grants <- struct{}{}
		pass(time.Second)
		wantText(t, g.screen(), "WAVE")
		if frames := game.sceneCount() - before; frames != 1 {
			t.Errorf("%d frames in one turn", frames)
		}

		g.press("qy")
		if err := <-result; err != nil || turns.held.Load() != 0 {
			t.Errorf("Play returned %v, and holds %d turns", err, turns.held.Load())
		}
	})
}

func TestAStuckTerminalHoldsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, standard)
		g.stall = make(chan struct{})
		turns := &turnstile{grants: make(chan struct{})}
		start(t.Context(), g.open(t, "xterm"), quietGame(), Options{Turn: turns.turn})
		g.stall <- struct{}{} // the greeting passes, and the first frame sticks
		turns.grants <- struct{}{}
		pass(time.Second)
		if held := turns.held.Load(); held != 0 {
			t.Errorf("%d turns are held during a write", held)
		}
	})
}
