package render

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// turnstile gives a turn, or refuses one, for each answer that a test sends.
type turnstile struct {
	answers chan bool
	held    atomic.Int32
}

func (s *turnstile) turn(ctx context.Context) (done func(), ok bool) {
	select {
	case ok = <-s.answers:
	case <-ctx.Done():
		ok = true // a turn may come just as the page ends
	}
	if !ok {
		return nil, false
	}
	s.held.Add(1)
	return func() { s.held.Add(-1) }, true
}

func TestFramesWaitForTheirTurnAndKeysDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), quietGame()
		turns := &turnstile{answers: make(chan bool)}
		result := start(t.Context(), g.open(t, "xterm"), game, Options{Turn: turns.turn})
		before := game.sceneCount()
		g.press("x")
		if keys := len(game.takeIntents()); keys != 1 {
			t.Errorf("%d keys reached the game during the wait, want 1", keys)
		}
		turns.answers <- false
		pass(time.Second)
		wantNoText(t, g.screen(), "WAVE")

		turns.answers <- true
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
		turns := &turnstile{answers: make(chan bool)}
		start(t.Context(), g.open(t, "xterm"), quietGame(), Options{Turn: turns.turn})
		g.stall <- struct{}{} // the greeting passes, and the first frame sticks
		turns.answers <- true
		pass(time.Second)
		if held := turns.held.Load(); held != 0 {
			t.Errorf("%d turns are held during a write", held)
		}
	})
}
