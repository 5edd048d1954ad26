package term

import "context"

// Turn lets a host ration the CPU among its terminals. It waits until a frame
// may be drawn, or the context ends. If ok, one frame is drawn and encoded, and
// then done is called; nothing between the two waits for the terminal. If not,
// that frame is skipped. Keys are handled during the wait, and no frames queue.
type Turn func(ctx context.Context) (done func(), ok bool)

// grant is what a Turn returned.
type grant struct {
	done func()
	ok   bool
}

// turnWaiter waits for turns on a goroutine of its own, so that keys and replies do not.
type turnWaiter struct {
	requests chan struct{}
	grants   chan grant // unbuffered: a turn that nobody takes is given back
}

// waitForTurns serves requests until the context ends.
func waitForTurns(ctx context.Context, turn Turn) turnWaiter {
	w := turnWaiter{requests: make(chan struct{}, 1), grants: make(chan grant)}
	go w.run(ctx, turn)
	return w
}

func (w turnWaiter) run(ctx context.Context, turn Turn) {
	for {
		select {
		case <-w.requests:
		case <-ctx.Done():
			return
		}
		done, ok := turn(ctx)
		select {
		case w.grants <- grant{done, ok}:
		case <-ctx.Done():
			if ok {
				done()
			}
			return
		}
	}
}
