package client

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
)

// loadTime is how long a new connection gets to bring its snapshot before another is dialled.
const loadTime = 3 * time.Second

// drillAfter is when a client of a drill starts to wait for a checksum, after which it asks for its one snapshot.
const drillAfter = 1500 * time.Millisecond

// Conn is the client's end of a connection.
type Conn interface {
	protocol.Conn
	Close(code uint8, reason string)
}

// Attempt is one dial, and the connection that comes of it. The driver reports on it through its methods.
type Attempt struct {
	Number int // from 1
	Hello  []byte
	// Cancel, if the driver sets it, is called when the dial is no longer wanted.
	Cancel func()

	client  *Client
	conn    Conn
	replica *Replica
	heardAt time.Duration
	applied int64
	ended   bool

	joinedAt time.Duration
	sums     int64 // of the roster, so far
	drilled  bool
}

func (a *Attempt) connected() bool { return a.conn != nil }

func (a *Attempt) loading(now time.Duration) bool {
	return a.connected() && !a.replica.Ready() && now < a.heardAt+loadTime
}

// Connected says that the dial has succeeded.
func (a *Attempt) Connected(now time.Duration, conn Conn) {
	if a.ended {
		conn.Close(uint8(protocol.CloseSuperseded), "")
		return
	}
	a.conn, a.heardAt = conn, now
	a.startReplica()
	a.client.cancelDials()
}

func (a *Attempt) startReplica() {
	a.replica = NewReplica(a.client.config.Schema, a.conn, a.client.config.Observe)
	a.applied, a.sums = 0, 0
}

// ReceiveDatagram takes a datagram from the host.
func (a *Attempt) ReceiveDatagram(now time.Duration, b []byte) {
	if !a.ended {
		a.received(now, a.replica.ReceiveDatagram(now, b))
	}
}

// ReceiveMessage takes a message from the host's stream.
func (a *Attempt) ReceiveMessage(now time.Duration, b []byte) {
	if a.ended {
		return
	}
	wasReady := a.replica.Ready()
	err := a.replica.ReceiveMessage(now, b)
	if errors.Is(err, ErrSettingsChanged) {
		a.startReplica()
		wasReady = false
		err = a.replica.ReceiveMessage(now, b)
	}
	if err == nil && !wasReady {
		a.joinedAt = now
		a.client.adopt(a)
	}
	if err == nil && a.replica.Welcome().Scenario.ForcesResync && !a.drilled {
		a.drill(now)
	}
	a.received(now, err)
}

// drill asks for a snapshot just after a checksum. Otherwise the snapshot could heal a desync that none has seen.
func (a *Attempt) drill(now time.Duration) {
	sums := a.replica.Network().TableChecksums
	a.drilled = sums > a.sums && now >= a.joinedAt+drillAfter && a.replica.ForceResync()
	a.sums = sums
}

func (a *Attempt) received(now time.Duration, err error) {
	c := a.client
	switch {
	case err != nil:
		a.close(protocol.CloseMisbehaved, err.Error())
		c.fail(fmt.Errorf("the host sent a %w", err))
	case a == c.current || c.current == nil:
		c.heard(now)
	}
	a.heardAt = now
	if a.replica.Applied() > a.applied {
		a.applied, a.client.newsAt = a.replica.Applied(), now
	}
}

// ClosedError is the host closing a connection, with its code and its text.
type ClosedError struct {
	Code   protocol.CloseCode
	Reason string // untrusted
}

func (h *ClosedError) Error() string {
	if h.Reason == "" {
		return "the host has stopped"
	}
	return text.Plain(h.Reason)
}

// Failed says that the dial failed or that the connection has ended. It is final
// if trying again cannot help: the host has hung up, or is not the invite's.
func (a *Attempt) Failed(now time.Duration, err error, final bool) {
	if a.ended {
		return
	}
	c := a.client
	a.drop()
	hangup, hungUp := errors.AsType[*ClosedError](err)
	if hungUp {
		// A seat that timed out, or that one of the client's own dials may have taken, is worth one more dial to learn its fate.
		mayBeOwnDial := hangup.Code == protocol.CloseSuperseded && c.dials > 1
		final = !mayBeOwnDial && hangup.Code != protocol.CloseSilent
	}
	stranded := c.current == nil && len(c.attempts) == 0
	switch {
	case final, stranded && !hungUp:
		c.fail(err)
	case stranded:
		c.dial(now)
	}
}

func (a *Attempt) close(code protocol.CloseCode, reason string) {
	switch {
	case a.ended:
		return
	case a.connected():
		a.conn.Close(uint8(code), reason)
	case a.Cancel != nil:
		a.Cancel()
	}
	a.drop()
}

func (a *Attempt) drop() {
	a.ended = true
	a.client.attempts = slices.DeleteFunc(a.client.attempts, func(other *Attempt) bool { return other == a })
}
