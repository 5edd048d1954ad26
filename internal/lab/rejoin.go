package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

// This file has the last stage of a smoke test on its own host: what happens to the seat of a player who leaves.

// pollInterval is how often the test looks whether the host has caught up.
const pollInterval = 5 * time.Millisecond

// judgeRejoin runs testRejoin, and adds its result to the run. It returns an error only if ctx ends first.
func (t *Smoke) judgeRejoin(ctx context.Context, run *measure.Run) error {
	limited, cancel := context.WithTimeout(ctx, t.ConnectTimeout)
	defer cancel()
	err := t.testRejoin(limited)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	run.Metrics[measure.FailedRejoins] = 0
	if err != nil {
		run.Metrics[measure.FailedRejoins] = 1
	}
	run.Require(measure.Requirement{Metric: measure.FailedRejoins, Operator: "==", Advice: fmt.Sprint(err)})
	return nil
}

// testRejoin fills a room of the test's own host with players, and has the last player quit. That seat must become
// free, and a new player must get it and play. If the test uses TCP, the new player's connection then
// breaks, and the host must hold the seat. These players have no emulated link, which could lose the quit.
func (t *Smoke) testRejoin(ctx context.Context) error {
	seats := t.Game.Schema.Seats
	var players []*live.Client
	route, breakable := t.Route, &breakableRoute{}
	if route.Carrier == transport.TCP && t.ClientSocket == nil {
		route.Via = breakable
	}
	defer func() {
		for _, p := range players {
			p.Close(true)
		}
	}()
	join := func(observe protocol.Observer) error {
		p := live.NewClient(live.ClientConfig{
			Invite: t.ownHost.LocalInvite(), Route: route, Clock: t.Clock, Headless: true, Socket: t.ClientSocket,
			Client: client.Config{Schema: t.Game.Schema, Hello: protocol.Hello{Name: "player", Room: "rejoin"}, Bot: true, Observe: observe},
		})
		players = append(players, p)
		p.Start()
		return p.AwaitJoin(ctx)
	}
	for range seats {
		if err := join(nil); err != nil {
			return fmt.Errorf("a player could not join: %w", err)
		}
	}
	players[seats-1].Close(true)
	if !pollUntil(ctx, func() bool { return t.ownHost.Stats().PlayersUsed.Clients < seats }) {
		return errors.New("the host still holds the seat of a player who quit")
	}
	var playing atomic.Bool
	err := join(func(event protocol.Event) {
		// The host's time sync sets Counting once the host has applied one of this client's inputs.
		if e, ok := event.(*client.Received); ok && e.TimeSync.Present && e.TimeSync.Value.Counting {
			playing.Store(true)
		}
	})
	if err != nil {
		return fmt.Errorf("a new player could not take the seat of a player who quit: %w", err)
	}
	if !pollUntil(ctx, playing.Load) {
		return errors.New("the host applied no input of the player who took a freed seat")
	}
	if conn := breakable.newest.Load(); conn != nil {
		_ = (*conn).Close() // only the host's reaction matters
		if !pollUntil(ctx, t.seatWasHeld.Load) {
			return errors.New("the host did not hold the seat of a player whose TCP connection broke")
		}
	}
	return nil
}

// pollUntil polls until condition returns true. It reports false if ctx ends first.
func pollUntil(ctx context.Context, condition func() bool) bool {
	for !condition() {
		if sleep(ctx, pollInterval) != nil {
			return false
		}
	}
	return true
}

// breakableRoute is a [transport.Via] that connects directly, and keeps its newest TCP connection for a test to break.
type breakableRoute struct{ newest atomic.Pointer[net.Conn] }

func (*breakableRoute) String() string { return "TCP" }

// Open implements [transport.Via].
func (r *breakableRoute) Open(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		r.newest.Store(&conn)
	}
	return conn, err
}
