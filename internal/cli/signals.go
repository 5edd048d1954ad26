package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// The causes with which a signal ends the command's context.
var (
	errHungUp      = errors.New("the terminal hung up")
	errInterrupted = errors.New("interrupted by a signal")
)

// signals turns the process's signals into the end of a context.
type signals struct {
	cancel         context.CancelCauseFunc
	stops, hangUps chan os.Signal
	draining       atomic.Bool   // set by a command that keeps running after the first SIGTERM or SIGINT
	second         chan struct{} // closed by the second, if draining is set
}

// watchSignals returns a context that the first SIGTERM or SIGINT ends. The
// next signal ends the drain if there is one, and otherwise kills the process.
func watchSignals() (context.Context, *signals) {
	ctx, cancel := context.WithCancelCause(context.Background())
	s := &signals{cancel: cancel, stops: make(chan os.Signal, 1), hangUps: make(chan os.Signal, 1), second: make(chan struct{})}
	// Make a write to a closed pipe fail instead of killing the process. Child processes would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signal.Notify(s.stops, syscall.SIGTERM, os.Interrupt)
	go func() {
		if <-s.stops == nil {
			return // stop has closed the channel
		}
		cancel(errInterrupted)
		if s.draining.Load() {
			<-s.stops
			close(s.second)
		}
		signal.Reset(syscall.SIGTERM, os.Interrupt)
	}()
	return ctx, s
}

// onHangUp calls handle for each SIGHUP.
func (s *signals) onHangUp(handle func()) {
	signal.Notify(s.hangUps, syscall.SIGHUP)
	go func() {
		for range s.hangUps {
			handle()
		}
	}()
}

// endOnHangUp makes SIGHUP end the context, unless the signal is ignored, as under nohup.
func (s *signals) endOnHangUp() {
	if !signal.Ignored(syscall.SIGHUP) {
		s.onHangUp(func() { s.cancel(errHungUp) })
	}
}

// stop ends the context and the goroutines.
func (s *signals) stop() {
	s.cancel(nil)
	signal.Stop(s.stops)
	signal.Stop(s.hangUps)
	close(s.stops)
	close(s.hangUps)
}
