package transport

import (
	"context"
	"errors"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlogwriter"
)

// trace is the quic.Config.Tracer. It sends a connection's events to its meter.
// The browser has no qlog, which keeps the encoder out of the WebAssembly module.
func (Tap) trace(ctx context.Context, _ bool, _ quic.ConnectionID) qlogwriter.Trace {
	return meterOf(ctx)
}

// tcpPaths has only the invite's URL. The browser finds the addresses and any proxy.
func (d *dialer) tcpPaths(context.Context) []path {
	if d.invite.URL == "" {
		return deadEnd("at "+d.invite.Address+" over TCP", errors.New("a browser needs the host's URL"))
	}
	open := func(ctx context.Context) (*websocket.Conn, error) {
		socket, _, err := websocket.Dial(ctx, d.invite.URL+tunnelPath, nil) //nolint:bodyclose // a browser gives no response
		if err != nil {
			return nil, errors.New("the WebSocket did not open") // a browser does not tell a page why
		}
		return socket, nil
	}
	connect := func(ctx context.Context) (*Conn, error) { return d.keepConnecting(ctx, open) }
	return []path{{name: "at " + d.invite.URL + " over TCP", connect: connect}}
}
