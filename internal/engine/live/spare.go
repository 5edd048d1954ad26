package live

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// spareCores rations the CPU among work that can wait. Goroutines have no priorities,
// so the way to put players first is to keep the rest off one core, and at the back of the queue.
type spareCores struct {
	turns       chan struct{}
	playerRooms atomic.Int64
	taken       atomic.Int64 // turns, so far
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

// giveWay lets other goroutines run first. Go looks at the network only when it has none left to run, so now and then it sleeps.
func (s *spareCores) giveWay() {
	const turnsBetweenNaps, nap = 8, 20 * time.Microsecond
	if s.taken.Add(1)%turnsBetweenNaps == 0 {
		time.Sleep(nap)
	} else {
		runtime.Gosched()
	}
}

// AcquireSpareCore waits until the caller may do a piece of work that gives way to players' ticks, as
// the ticks of smoke tests do. The work must not block, and ends with done. It fails once ctx has ended.
func (h *Host) AcquireSpareCore(ctx context.Context) (done func(), ok bool) {
	s := h.spare
	if s.playerRooms.Load() == 0 {
		return func() {}, true
	}
	select {
	case s.turns <- struct{}{}:
		s.giveWay()
		return func() { <-s.turns }, true
	case <-ctx.Done():
		return nil, false
	}
}
