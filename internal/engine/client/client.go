// Package client is the client's state machine. A [Client] connects to a host and reconnects
// after an outage. Each connection has a [Replica], which is the client's copy of the world.
//
// The package has no clock, socket or goroutine. A driver dials when asked, reports what happens
// to each [Attempt], calls [Client.Advance] at each deadline, and calls [Client.Render] for each frame.
//
// The stages, in order:
//
//  1. connect.go dials, waits for the first snapshot, and dials again when the host goes silent.
//  2. receive.go decodes and applies the host's stream messages and datagrams.
//  3. clock.go estimates the host's time, and how early inputs must be sent.
//  4. entities.go stores each entity's fields and recent position samples.
//  5. resync.go compares the replica with the host's checksums, and requests a snapshot if they differ.
//  6. input.go sends inputs and acks once a tick, and predict.go predicts the player's avatar.
//  7. extrapolate.go and interpolate.go compute positions after and between samples.
//  8. view.go smooths out corrections, and builds the view that the game draws.
//
// The game's messages and the level outlast a connection, and are in session.go.
// Each stage reports to the observer with the types in event.go. Link measurements are in
// network.go, and the comparisons and fault injection that the checker uses are in debug.go.
package client

import (
	"cmp"
	"errors"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// DefaultTimeout is long enough for a handshake to complete on a link with heavy loss.
	DefaultTimeout = 30 * time.Second
	// idleInterval is how often to check the timeouts while there is no working connection.
	idleInterval = 50 * time.Millisecond
	// stallThreshold is the pause between two calls of Advance above which this process counts as having been suspended.
	stallThreshold = 500 * time.Millisecond
)

// Errors that [Client.Err] may wrap.
var (
	ErrNoSnapshot = errors.New("the host accepted the connection, but sent no snapshot in time")
	ErrHostLost   = errors.New("lost the host")
)

// Source identifies a client among the clients of one run. Names need not be unique.
type Source struct {
	Number int // from 1
	Name   string
}

// Config describes a client. Schema and Dial are required.
type Config struct {
	Schema *protocol.Schema
	Hello  protocol.Hello
	Bot    bool // the game's bot supplies the inputs
	// Autopilot, if set, chooses an input after each frame. Bot takes precedence.
	Autopilot func(*protocol.View) any
	// ConnectTimeout limits the wait for the first snapshot. PeerTimeout limits any later wait for an update.
	ConnectTimeout, PeerTimeout time.Duration
	// Dial asks the driver for a connection. It must return before it calls a method of the attempt.
	Dial    func(*Attempt)
	Observe protocol.Observer
}

// Client is one player or spectator. It is not safe for concurrent use.
type Client struct {
	config   Config
	attempts []*Attempt // dialling or connected, oldest first
	current  *Attempt   // the attempt whose replica is shown, even after its connection has ended
	dials    int
	session  session
	input    any
	err      error
	left     bool
	silent   bool // SilenceStarted has been reported, and SilenceEnded has not

	advancedAt, dialledAt time.Duration
	lastHeardAt           time.Duration // when anything last arrived from the host, even a keepalive
	lastStateAt           time.Duration // when game state from the host was last applied

	// Frequent events are reused to avoid allocations.
	inputChanged InputChanged
	ticked       Ticked
	rendered     Rendered
	send         func(any) error // the method Send, for views
}

// New returns a client that dials on the first call of Advance. Zero timeouts mean [DefaultTimeout].
func New(now time.Duration, config Config) *Client {
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, DefaultTimeout)
	config.PeerTimeout = cmp.Or(config.PeerTimeout, DefaultTimeout)
	if config.Observe == nil {
		config.Observe = func(protocol.Event) {}
	}
	config.Hello.Game, config.Hello.Schema = config.Schema.Name, config.Schema.Fingerprint
	c := &Client{config: config, advancedAt: now, lastHeardAt: now, lastStateAt: now}
	c.send = c.Send
	switch {
	case config.Bot && config.Schema.NewBot == nil:
		c.err = errors.New("the game has no NewBot")
	case config.Bot:
		c.config.Autopilot = config.Schema.NewBot()
	}
	return c
}

// Err returns the error that stopped the client permanently, or nil.
func (c *Client) Err() error { return c.err }

// Replica returns the replica that is shown, or nil before the first snapshot.
func (c *Client) Replica() *Replica {
	if c.current == nil {
		return nil
	}
	return c.current.replica
}

// Silence returns how long nothing has arrived from the host. It is 0 until the host counts as silent.
func (c *Client) Silence(now time.Duration) time.Duration {
	if !c.silent {
		return 0
	}
	return now - c.lastHeardAt
}

// Input returns the player's current input, or nil before an input is set or a snapshot arrives.
func (c *Client) Input() any { return c.input }

// SetInput sets the player's current input, which applies until the next call and survives reconnects.
func (c *Client) SetInput(input any) {
	c.inputChanged = InputChanged{Before: c.input, Input: input}
	c.input = input
	if c.current != nil {
		c.current.replica.SetInput(input)
		c.config.Observe(&c.inputChanged)
	}
}

// Deadline returns when to call Advance next: on the connection's next tick, or soon if there is no connection.
func (c *Client) Deadline() time.Duration {
	if c.current == nil || c.current.ended {
		return c.advancedAt + idleInterval
	}
	return c.current.replica.Deadline()
}

// Advance sends any input that is due, checks the timeouts, and dials if a new connection is needed.
// It also tells the observer when the view enters a new tick.
func (c *Client) Advance(now time.Duration) {
	if pause := now - c.advancedAt; pause > stallThreshold {
		// Time for which this process was suspended does not count as silence from the host.
		c.lastHeardAt = min(now, c.lastHeardAt+pause)
		c.lastStateAt = min(now, c.lastStateAt+pause)
	}
	c.advancedAt = now
	if c.err != nil || c.left {
		return
	}
	if c.current == nil {
		c.awaitFirstSnapshot(now)
		return
	}
	replica := c.current.replica
	if !c.current.ended {
		if err := replica.Advance(now); err != nil {
			c.fail(err)
			return
		}
	}
	if tick := model.Tick(replica.ViewTime(now)); tick != c.ticked.Tick {
		c.ticked = Ticked{now, tick, replica}
		c.config.Observe(&c.ticked)
	}
	c.checkConnection(now)
}

// Render fills view with a new frame, and with the messages that have arrived. If a bot or an autopilot is playing, it then chooses the next input.
func (c *Client) Render(now time.Duration, view *protocol.View) {
	replica := c.Replica()
	if replica == nil {
		*view = protocol.View{Seat: model.NoSeat}
		return
	}
	replica.Animate(now)
	replica.View(now, view)
	view.Messages, view.Send = c.session.mailbox.Take(protocol.MaxHostUnacked), c.send
	view.Undelivered, c.session.undelivered = c.session.undelivered, nil
	if c.config.Autopilot != nil && view.Seat != model.NoSeat {
		c.SetInput(c.config.Autopilot(view))
	}
	c.rendered = Rendered{now, view, replica, c.input}
	c.config.Observe(&c.rendered)
}

// Leave disconnects permanently. Unless quit is true, the host holds the seat so that another process can resume it.
func (c *Client) Leave(quit bool) {
	c.left = true
	if quit {
		c.closeAll(protocol.CloseQuit, "the player quit")
	} else {
		c.closeAll(protocol.CloseSilent, "the player's terminal went away") // the host holds the seat of a silent player
	}
}

// fail stops the client permanently. Only the first error is kept.
func (c *Client) fail(err error) {
	if c.err == nil {
		c.err = err
		c.closeAll(protocol.CloseSilent, "the client gave up")
	}
}
