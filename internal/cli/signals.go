package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// errHungUp is the cause of a context that ended because the terminal went away.
var errHungUp = errors.New("the terminal hung up")

// errInterrupted is the cause of one that another signal ended.
var errInterrupted = errors.New("interrupted by a signal")

// signals turns the process's signals into the end of a context.
type signals struct {
	cancel         context.CancelCauseFunc
	stops, hangUps chan os.Signal
	finished       chan struct{}
	drains         atomic.Bool   // the command goes on after the first signal
	again          chan struct{} // closed by a second one
}

// watchSignals returns a context that the first SIGTERM or SIGINT ends. The next one ends the process, or first a drain.
func watchSignals() (context.Context, *signals) {
	ctx, cancel := context.WithCancelCause(context.Background())
	s := &signals{cancel: cancel, stops: make(chan os.Signal, 1), hangUps: make(chan os.Signal, 1), finished: make(chan struct{}), again: make(chan struct{})}
	// A write to a closed pipe then fails, and does not kill. Child processes would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signal.Notify(s.stops, syscall.SIGTERM, os.Interrupt)
	go func() {
		select {
		case <-s.stops:
			cancel(errInterrupted)
		case <-s.finished:
			return
		}
		if s.drains.Load() {
			select {
			case <-s.stops:
				close(s.again)
			case <-s.finished:
			}
		}
		signal.Reset(syscall.SIGTERM, os.Interrupt)
	}()
	return ctx, s
}

// onHangUp calls a function for each SIGHUP.
func (s *signals) onHangUp(call func()) {
	signal.Notify(s.hangUps, syscall.SIGHUP)
	go func() {
		for {
			select {
			case <-s.hangUps:
				call()
			case <-s.finished:
				return
			}
		}
	}()
}

// endOnHangUp lets SIGHUP end the context, unless it is ignored, as under nohup.
func (s *signals) endOnHangUp() {
	if !signal.Ignored(syscall.SIGHUP) {
		s.onHangUp(func() { s.cancel(errHungUp) })
	}
}

func (s *signals) stop() {
	s.cancel(nil)
	close(s.finished)
	signal.Stop(s.stops)
	signal.Stop(s.hangUps)
}
