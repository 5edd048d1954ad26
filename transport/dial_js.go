package transport

import (
	"context"
	"errors"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlogwriter"
)

// tryTCP connects to the invite's URL. The browser resolves the name and chooses any proxy.
func (d *dialer) tryTCP(time.Duration) {
	if d.invite.URL == "" {
		d.finish(d.invite.Address+" over TCP", nil, errors.New("a browser needs the host's URL"))
		return
	}
	conn, err := d.connectTunnel(true, func() (*websocket.Conn, error) {
		ws, _, err := websocket.Dial(d.ctx, d.invite.URL+tunnelPath, nil) //nolint:bodyclose // a browser gives no response
		if err != nil {
			return nil, errors.New("the WebSocket did not open") // a browser does not tell a page why
		}
		return ws, nil
	})
	d.finish(d.invite.URL+" over TCP", conn, err)
}

// trace is the quic.Config.Tracer. It sends a connection's events to its meter.
// The browser has no qlog, which keeps the encoder out of the WebAssembly module.
func (Tap) trace(ctx context.Context, _ bool, _ quic.ConnectionID) qlogwriter.Trace {
	return meterOf(ctx)
}
