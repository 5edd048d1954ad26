package lab

import (
	"context"
	"time"

	"ghostfire/transport"
)

const tcpAdvice = "the host does answer on TCP, so TCP would work: `join` takes it by itself, and --carrier tcp tests it"

// scoutTCP finds out, while a test of UDP alone is slow to get in, whether TCP would work. It starts when half
// the time is gone, so that it neither touches a host that answers nor delays a failure. Call the result once.
func (r *run) scoutTCP(ctx context.Context) (answered func() bool) {
	if r.Invite == nil || r.ClientSocket != nil || r.Route.Tries(transport.TCP, *r.Invite) {
		return func() bool { return false }
	}
	ctx, cancel := context.WithCancel(ctx)
	result := make(chan bool)
	go func() {
		select {
		case <-time.After(r.ConnectTimeout / 2):
			result <- answersOnTCP(ctx, *r.Invite)
		case <-ctx.Done():
			result <- false
		}
	}()
	return func() bool {
		cancel()
		return <-result
	}
}

func answersOnTCP(ctx context.Context, invite transport.Invite) bool {
	conn, err := transport.Probe(ctx, invite, transport.DialConfig{Route: transport.Route{Carrier: transport.TCP}})
	if err != nil {
		return false
	}
	conn.Close(0, "")
	<-conn.Done()
	return true
}
