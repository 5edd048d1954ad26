package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// stagger is the head start of one address on the next, as in RFC 8305.
	stagger = 250 * time.Millisecond
	// tcpDelay is UDP's head start. TCP takes two more round trips as well, so it wins only if UDP has lost packets.
	tcpDelay = 300 * time.Millisecond
	// wrongKeyPatience is what the other paths still get, once one has led to another host.
	wrongKeyPatience = time.Second
)

// path is one way to a host: an address on a carrier.
type path struct {
	name    string // as in "at 192.0.2.1:7777 over UDP"
	delay   time.Duration
	connect func(context.Context) (*Conn, error)
}

// race is the paths of one dial. The first to end its handshake wins, and only that one is greeted.
type race struct {
	ctx     context.Context
	end     context.CancelFunc
	runners sync.WaitGroup

	mu       sync.Mutex
	winner   *Conn
	failures []error
}

func (d *dialer) race(ctx context.Context) (*Conn, error) {
	r := &race{}
	r.ctx, r.end = context.WithCancel(ctx)
	defer r.end()
	// Each carrier looks the name up for itself: behind a proxy TCP needs no answer, and UDP may never get one.
	var tried []string
	var delay time.Duration
	if d.config.Socket != nil || d.config.Route.Tries(UDP, d.invite) {
		r.runners.Go(func() { r.enter(d.udpPaths(r.ctx), 0) })
		tried = append(tried, "UDP")
		delay = tcpDelay
	}
	if d.config.Socket == nil && d.config.Route.Tries(TCP, d.invite) {
		r.runners.Go(func() { r.enter(d.tcpPaths(r.ctx), delay) })
		tried = append(tried, "TCP")
	}
	r.runners.Wait()
	switch {
	case r.winner != nil:
		return r.winner, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, ctx.Err()
	}
	return nil, r.verdict(strings.Join(tried, " or "))
}

func (r *race) enter(paths []path, delay time.Duration) {
	for _, p := range paths {
		r.runners.Go(func() {
			if wait := delay + p.delay; wait > 0 && !pause(r.ctx, wait) {
				return
			}
			conn, err := p.connect(r.ctx)
			r.finish(p, conn, err)
		})
	}
}

func (r *race) finish(p path, conn *Conn, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
		r.failures = append(r.failures, fmt.Errorf("%s: %w", p.name, err))
	case r.winner == nil:
		r.winner = conn
		r.end()
	default:
		conn.Close(0, "")
	}
	if errors.Is(err, ErrWrongKey) {
		time.AfterFunc(wrongKeyPatience, r.end)
	}
}

// verdict names all that was tried, unless a host has answered.
func (r *race) verdict(carriers string) error {
	all := errors.Join(r.failures...)
	for _, answer := range []error{ErrWrongKey, ErrBusy} {
		if errors.Is(all, answer) {
			return answer
		}
	}
	// UDP's come first, whichever ended first.
	slices.SortFunc(r.failures, func(a, b error) int { return strings.Compare(b.Error(), a.Error()) })
	err := ErrUnreachable
	separator := ""
	for _, failure := range r.failures {
		err = fmt.Errorf("%w%s %w", err, separator, failure)
		separator = "; nor"
	}
	if errors.Is(all, errNoAnswer) {
		return fmt.Errorf("%w; check that it is running and that firewalls let %s through", err, carriers)
	}
	return err
}
