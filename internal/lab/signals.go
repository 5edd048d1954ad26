package lab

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
	ErrHungUp      = errors.New("the terminal hung up")
	errInterrupted = errors.New("interrupted by a signal")
)

// signals turns the process's signals into the end of a context.
type signals struct {
	cancel         context.CancelCauseFunc
	stops, hangUps chan os.Signal
	draining       atomic.Bool   // set by a command that keeps running after the first SIGTERM or SIGINT
	second         chan struct{} // closed by a second SIGTERM or SIGINT, if draining is set
}

// watchSignals returns a context that the first SIGTERM or SIGINT cancels. If the command has set the draining field,
// because it waits for its players to leave, a second signal closes the channel second. Any further signal kills the
// process.
func watchSignals(parent context.Context) (context.Context, *signals) {
	ctx, cancel := context.WithCancelCause(parent)
	s := &signals{cancel: cancel, stops: make(chan os.Signal, 1), hangUps: make(chan os.Signal, 1), second: make(chan struct{})}
	// Make a write to a closed pipe fail instead of killing the process. Do not use signal.Ignore, which child processes inherit.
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
		s.onHangUp(func() { s.cancel(ErrHungUp) })
	}
}

// stop cancels the context, and ends the goroutines that wait for signals.
func (s *signals) stop() {
	s.cancel(nil)
	signal.Stop(s.stops)
	signal.Stop(s.hangUps)
	close(s.stops)
	close(s.hangUps)
}
