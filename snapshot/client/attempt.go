package client

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
)

// loadTime is how long a new connection gets to bring its snapshot before another is dialled.
const loadTime = 3 * time.Second

// Line is the client's end of a connection.
type Line interface {
	snapshot.Line
	Close(code uint8, reason string)
}

// Attempt is one dial, and the connection that comes of it. The driver reports on it through its methods.
type Attempt struct {
	Number int // from 1
	Hello  []byte
	// Cancel, if the driver sets it, is called when the dial is no longer wanted.
	Cancel func()

	client  *Client
	line    Line
	replica *snapshot.Replica
	heardAt time.Duration
	applied int64
	ended   bool
}

func (a *Attempt) connected() bool { return a.line != nil }

func (a *Attempt) loading(now time.Duration) bool {
	return a.connected() && !a.replica.Ready() && now < a.heardAt+loadTime
}

// Connected says that the dial has succeeded.
func (a *Attempt) Connected(now time.Duration, line Line) {
	if a.ended {
		line.Close(uint8(admission.Superseded), "")
		return
	}
	a.line, a.replica, a.heardAt = line, snapshot.NewReplica(line, a.client.config.Observe), now
	a.client.cancelDials()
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
	if err == nil && !wasReady {
		a.client.adopt(a)
	}
	a.received(now, err)
}

func (a *Attempt) received(now time.Duration, err error) {
	switch c := a.client; {
	case err != nil:
		a.close(admission.Misbehaved, err.Error())
		c.fail(fmt.Errorf("the host sent a %w", err))
	case a == c.current || c.current == nil:
		c.heard(now)
	}
	if a.heardAt = now; a.replica.Applied() > a.applied {
		a.applied, a.client.newsAt = a.replica.Applied(), now
	}
}

// Hangup is the host closing a connection, with its code and its text.
type Hangup struct {
	Code   admission.Code
	Reason string // untrusted
}

func (h *Hangup) Error() string {
	if h.Reason == "" {
		return "the host has stopped"
	}
	return admission.Plain(h.Reason)
}

// Failed says that the dial failed or that the connection has ended. It is final
// if trying again cannot help: the host has hung up, or is not the invite's.
func (a *Attempt) Failed(now time.Duration, err error, final bool) {
	if a.ended {
		return
	}
	c := a.client
	a.drop()
	hangup, hungUp := errors.AsType[*Hangup](err)
	if hungUp {
		// A seat that timed out is worth one more dial, which learns its fate.
		ownDial := hangup.Code == admission.Superseded && c.dials > 1 && now < c.dialledAt+strayTime
		final = !ownDial && hangup.Code != admission.Silent
	}
	stranded := c.current == nil && len(c.attempts) == 0
	switch {
	case final, stranded && !hungUp:
		c.fail(err)
	case stranded:
		c.dial(now)
	}
}

func (a *Attempt) close(code admission.Code, reason string) {
	switch {
	case a.ended:
		return
	case a.connected():
		a.line.Close(uint8(code), reason)
	case a.Cancel != nil:
		a.Cancel()
	}
	a.drop()
}

func (a *Attempt) drop() {
	a.ended = true
	a.client.attempts = slices.DeleteFunc(a.client.attempts, func(other *Attempt) bool { return other == a })
}
