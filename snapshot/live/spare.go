package live

import (
	"context"
	"runtime"
	"sync/atomic"
)

// spareCores rations the CPU among work that can wait. Goroutines have no priorities,
// so the way to put players first is to keep the rest off one core, and at the back of the queue.
type spareCores struct {
	turns       chan struct{}
	playerRooms atomic.Int64
}

func newSpareCores() *spareCores {
	return &spareCores{turns: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1))}
}

func (s *spareCores) roomOpened(trial bool) {
	if !trial {
		s.playerRooms.Add(1)
	}
}

func (s *spareCores) roomClosed(trial bool) {
	if !trial {
		s.playerRooms.Add(-1)
	}
}

// SpareTurn waits until the caller may do a piece of work that gives way to players' ticks, as
// the ticks of smoke tests do. The work must not block, and ends with done. It fails once ctx has ended.
func (h *Host) SpareTurn(ctx context.Context) (done func(), ok bool) {
	s := h.spare
	if s.playerRooms.Load() == 0 {
		return func() {}, true
	}
	select {
	case s.turns <- struct{}{}:
		runtime.Gosched() // a goroutine that has just been woken would otherwise run before those that wait
		return func() { <-s.turns }, true
	case <-ctx.Done():
		return nil, false
	}
}
