package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
)

const (
	// redialInterval is the time between dials during an outage. QUIC's retransmissions back off
	// exponentially, so a new dial finds out sooner that the link works again.
	redialInterval = 500 * time.Millisecond
	// maxDials limits the dials in progress, so that a long outage does not end in a flood of handshakes.
	maxDials = 4
	// snapshotWait is how long a new connection may stay silent before its first snapshot until the client dials again.
	snapshotWait = 3 * time.Second
	// maxBlocked is how long QUIC may refuse to send the client's datagrams before the client dials again.
	// QUIC backs off after loss on the uplink alone, even though the host's updates still arrive.
	maxBlocked = 2 * protocol.SilenceLimit
	// maxMissedUpdates is how many updates in a row may be missing before the host counts as silent.
	// It matters only at low update rates, where that takes longer than protocol.SilenceLimit.
	maxMissedUpdates = 5
	// forcedResyncDelay is the minimum time from joining to the resync that a smoke test forces.
	forcedResyncDelay = 1500 * time.Millisecond
)

// Conn is the client's end of a connection.
type Conn interface {
	protocol.Conn
	Close(code uint8, reason string)
}

// ClosedError reports that the host closed the connection.
type ClosedError struct {
	Code   protocol.CloseCode
	Reason string // untrusted
}

func (e *ClosedError) Error() string { return text.Plain(cmp.Or(e.Reason, "the host has stopped")) }

// Incompatible reports whether the host refused the client because it runs another game, or another version of the game.
func Incompatible(err error) bool {
	closed, ok := errors.AsType[*ClosedError](err)
	return ok && closed.Code == protocol.CloseIncompatible
}

// SeatsTaken reports whether an error means that the host refused the player because the room has no free seat.
func SeatsTaken(err error) bool {
	closed, ok := errors.AsType[*ClosedError](err)
	return ok && closed.Reason == protocol.SeatsTakenReason
}

// Attempt is one dial and the connection that results from it.
// The driver calls its methods to report what happens.
type Attempt struct {
	Number int    // from 1
	Hello  []byte // to send in the handshake
	// Cancel, if the driver sets it, is called when the dial is no longer wanted.
	Cancel func()

	client       *Client
	conn         Conn
	replica      *Replica
	lastHeardAt  time.Duration
	joinedAt     time.Duration
	ended        bool
	forcedResync bool // the smoke test's resync has been requested
}

// awaitFirstSnapshot makes the first dial, and enforces the timeouts until a snapshot arrives.
func (c *Client) awaitFirstSnapshot(now time.Duration) {
	switch {
	case c.dials == 0:
		c.dial(now)
	case !slices.ContainsFunc(c.attempts, (*Attempt).connected):
		// The driver enforces the timeout of the dial itself.
	case now-c.lastHeardAt > c.config.ConnectTimeout, now-c.lastStateAt > max(c.config.ConnectTimeout, c.config.PeerTimeout):
		// The host is silent, or it has sent only keepalives for too long.
		c.fail(ErrNoSnapshot)
	default:
		c.redial(now)
	}
}

// checkConnection dials again if the current connection has ended, is silent or cannot send.
// It stops the client once no update has arrived for PeerTimeout.
func (c *Client) checkConnection(now time.Duration) {
	if now-c.lastStateAt > c.config.PeerTimeout {
		c.fail(fmt.Errorf("%w: nothing came for %v", ErrHostLost, c.config.PeerTimeout))
		return
	}
	replica := c.current.replica
	// At a low update rate, allow for several missed updates before the host counts as silent.
	maxSilence := max(protocol.SilenceLimit, maxMissedUpdates*time.Second/time.Duration(replica.settings.UpdateRate))
	lost := c.current.ended || now-c.lastHeardAt > maxSilence
	if lost && !c.silent {
		c.silent = true
		c.config.Observe(&SilenceStarted{})
	}
	if lost || replica.blockedFor(now) > maxBlocked {
		c.redial(now)
	} else {
		c.cancelDials() // the connection works, so it needs no replacement
	}
}

// redial dials again, unless the last dial was too recent or a new connection is still waiting for its snapshot.
func (c *Client) redial(now time.Duration) {
	loading := func(a *Attempt) bool { return a.connected() && !a.replica.Ready() && now < a.lastHeardAt+snapshotWait }
	if now < c.dialledAt+redialInterval || slices.ContainsFunc(c.attempts, loading) {
		return
	}
	dialling := slices.DeleteFunc(slices.Clone(c.attempts), (*Attempt).connected)
	if len(dialling) == maxDials {
		// Cancel the second oldest dial. The oldest dial is the first to complete if the link is only slow.
		dialling[1].supersede()
	}
	c.dial(now)
}

// dial asks the driver to open a new connection.
func (c *Client) dial(now time.Duration) { c.config.Dial(c.newAttempt(now)) }

// Migrate returns an attempt for a better connection that the driver has already opened. The driver must
// call Connected at once. The new connection replaces the current connection when its snapshot arrives.
// Migrate returns nil unless the current connection is the only attempt.
func (c *Client) Migrate(now time.Duration) *Attempt {
	if len(c.attempts) != 1 || c.attempts[0] != c.current {
		return nil
	}
	return c.newAttempt(now)
}

// newAttempt adds a connection attempt to the list. Its hello has the next dial number, so that the host can tell
// which of several connections is the newest.
func (c *Client) newAttempt(now time.Duration) *Attempt {
	c.dials++
	c.dialledAt = now
	c.config.Hello.Dial = c.dials
	a := &Attempt{Number: c.dials, Hello: c.config.Hello.Encode(), client: c}
	c.attempts = append(c.attempts, a)
	return a
}

// cancelDials cancels the attempts that have not connected yet.
// If such a dial completed, the host would replace the working connection with it.
func (c *Client) cancelDials() {
	for _, a := range slices.Backward(c.attempts) {
		if !a.connected() {
			a.supersede()
		}
	}
}

// closeAll gives up on the unacked messages, closes every connection and cancels every dial.
func (c *Client) closeAll(code protocol.CloseCode, reason string) {
	c.session.giveUp()
	for _, a := range slices.Backward(c.attempts) { // backward, because closing removes the attempt
		a.close(code, reason)
	}
}

// switchTo makes an attempt current after its replica has applied its first snapshot.
// It closes the previous connection, and carries the player's input over to the new replica.
func (c *Client) switchTo(a *Attempt) {
	old, welcome := c.current, a.replica.welcome
	c.current = a
	// Any later dial asks for this seat back.
	c.config.Hello.Resume = &protocol.Resume{Host: welcome.Host, Room: welcome.Room, Seat: welcome.Seat}
	resumed := old != nil && old != a // old == a after the host has changed the settings
	if resumed {
		old.supersede()
	}
	c.config.Observe(&Welcomed{welcome, resumed})
	// Keep the input that the player is holding. Without an input, start from the replica's idle input.
	if c.input != nil {
		a.replica.resumeInput(c.input)
	}
	c.input = a.replica.input
	c.SetInput(c.input) // tells the observer which input the new replica starts with
}

func (a *Attempt) connected() bool { return a.conn != nil }

// Connected reports that the dial succeeded, which makes the other dials unnecessary.
// If the attempt has been cancelled in the meantime, the new connection is closed.
func (a *Attempt) Connected(now time.Duration, conn Conn) {
	if a.ended {
		conn.Close(uint8(protocol.CloseSuperseded), "")
		return
	}
	a.conn, a.lastHeardAt = conn, now
	a.resetReplica()
	a.client.cancelDials()
}

// resetReplica gives the connection an empty copy of the world, which waits for its first snapshot.
func (a *Attempt) resetReplica() {
	a.replica = NewReplica(a.client.config.Schema, a.conn, a.client.config.Observe)
	a.replica.session = &a.client.session
}

// ReceiveDatagram handles a datagram from the host.
func (a *Attempt) ReceiveDatagram(now time.Duration, b []byte) {
	if !a.ended {
		a.afterReceive(now, a.replica.ReceiveDatagram(now, b))
	}
}

// ReceiveMessage handles a stream message from the host. The connection's first snapshot makes it the client's current
// connection. A snapshot with changed settings restarts the connection's replica.
func (a *Attempt) ReceiveMessage(now time.Duration, b []byte) {
	if a.ended {
		return
	}
	wasReady := a.replica.Ready()
	err := a.replica.ReceiveMessage(now, b)
	if errors.Is(err, errSettingsChanged) {
		a.resetReplica()
		wasReady = false
		err = a.replica.ReceiveMessage(now, b)
	}
	if err == nil && !wasReady {
		a.joinedAt = now
		a.client.switchTo(a)
	}
	// A smoke test forces one resync. Request it just after a table checksum has been
	// compared, or the snapshot could repair a desync before any check detects it.
	r := a.replica
	checksumCompared := err == nil && r.receivedEvent.Result == Applied && r.message.TableChecksum.Present
	if checksumCompared && r.welcome.Scenario.ForcesResync && !a.forcedResync && now >= a.joinedAt+forcedResyncDelay {
		a.forcedResync = r.ForceResync()
	}
	a.afterReceive(now, err)
}

// afterReceive restarts the silence timers after a datagram or a message.
// If the replica rejected the message with err, it stops the client.
func (a *Attempt) afterReceive(now time.Duration, err error) {
	c := a.client
	switch {
	case err != nil:
		a.close(protocol.CloseMisbehaved, err.Error())
		c.fail(fmt.Errorf("the host sent a %w", err))
	case a == c.current || c.current == nil: // a replacement connection counts only once it has its snapshot
		if c.silent { // the outage is over, so the dials to replace this connection are not needed
			c.silent = false
			c.config.Observe(&SilenceEnded{now - c.lastHeardAt})
			c.cancelDials()
		}
		c.lastHeardAt = now
	}
	a.lastHeardAt = now
	// Only game state holds off the peer timeout. A keepalive does not.
	if a.replica.receivedEvent.appliedState() {
		c.lastStateAt = now
	}
}

// Failed reports that the dial failed or that the connection ended. The driver sets final if dialling again
// cannot help, as when the host's key does not match the invite. For a [ClosedError] the close code decides instead.
func (a *Attempt) Failed(now time.Duration, err error, final bool) {
	if a.ended {
		return
	}
	c := a.client
	a.markEnded()
	closed, closedByHost := errors.AsType[*ClosedError](err)
	if closedByHost {
		// The seat may still be available after a timeout, or if one of this client's own dials superseded the connection.
		mayBeOwnDial := closed.Code == protocol.CloseSuperseded && c.dials > 1
		final = !mayBeOwnDial && closed.Code != protocol.CloseSilent
	}
	// After the first snapshot, checkConnection does the redialling.
	// Before it, a failed dial is fatal, but a connection that the host closed for a passing reason is dialled again.
	nothingToWaitFor := c.current == nil && len(c.attempts) == 0
	switch {
	case final, nothingToWaitFor && !closedByHost:
		c.fail(err)
	case nothingToWaitFor:
		c.dial(now)
	}
}

// supersede ends an attempt that another attempt has made unnecessary.
func (a *Attempt) supersede() { a.close(protocol.CloseSuperseded, "") }

// close closes the connection, or cancels the dial if there is no connection yet.
func (a *Attempt) close(code protocol.CloseCode, reason string) {
	switch {
	case a.ended:
		return
	case a.connected():
		a.conn.Close(uint8(code), reason)
	case a.Cancel != nil:
		a.Cancel()
	}
	a.markEnded()
}

// markEnded marks the attempt as ended, and removes it from the client's list.
func (a *Attempt) markEnded() {
	a.ended = true
	a.client.attempts = slices.DeleteFunc(a.client.attempts, func(other *Attempt) bool { return other == a })
}
