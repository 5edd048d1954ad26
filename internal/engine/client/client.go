// Package client is the client's state machine: it gets in, keeps a replica, and gets back in.
//
// It has no clock, socket or goroutine. A driver dials when asked, reports on each
// [Attempt], calls Advance at each Deadline, and calls Draw for each frame.
package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// redialGap is short because QUIC's own probes back off in an outage, and a fresh dial does not.
	redialGap = 500 * time.Millisecond
	// blockedLimit is how long QUIC may hold back the client's own datagrams while the host is still heard.
	// After losses on the way up alone, its probes back off just as in an outage.
	blockedLimit = 2 * protocol.SilenceLimit
	// maxDials is how many may be under way, so that a long outage does not end in a flood of handshakes.
	maxDials = 4
	// idleGap is how often to check the timers while there is no replica to serve.
	idleGap = 50 * time.Millisecond
	// stallGap is a pause between calls of Advance that shows that this process, not the host, stood still.
	stallGap = 500 * time.Millisecond
	// lostUpdates is how many must fail to come, at a low rate, before the host counts as silent.
	lostUpdates = 5
)

// DefaultTimeout is generous for a handshake, so that a link that loses much still lets a client in.
const DefaultTimeout = 30 * time.Second

// Errors of the client's own, for errors.Is.
var (
	ErrNoSnapshot = errors.New("the host let the connection in, but sent no snapshot in time")
	ErrHostLost   = errors.New("lost the host")
)

// Source tells the clients of one run apart. Names need not be unique.
type Source struct {
	Number int // from 1
	Name   string
}

// Config describes a client.
type Config struct {
	Schema *protocol.Schema
	Hello  protocol.Hello
	Bot    bool // the game's bot steers
	// Autopilot, if set, answers each frame with an input, unless the bot does.
	Autopilot func(*protocol.View) any
	// ConnectTimeout bounds the wait for the first snapshot, and PeerTimeout a later silence.
	ConnectTimeout, PeerTimeout time.Duration
	// Dial asks the driver for a connection. It must not call back before it returns.
	Dial    func(*Attempt)
	Observe protocol.Observer
}

// Client is one player or watcher.
type Client struct {
	config   Config
	attempts []*Attempt // dialling or connected, oldest first
	current  *Attempt   // whose replica is shown; it stays after its connection has ended
	dials    int
	held     any
	bot      func(*protocol.View) any
	err      error
	left     bool

	advancedAt, dialledAt, heardAt time.Duration
	newsAt                         time.Duration // when the host last said more than that it is there
	silent                         bool
	steered                        InputChanged
	ticked                         Ticked
	drawn                          Rendered
}

// New returns a client that dials on the first Advance. It gives what the config leaves out a default.
func New(now time.Duration, config Config) *Client {
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, DefaultTimeout)
	config.PeerTimeout = cmp.Or(config.PeerTimeout, DefaultTimeout)
	if config.Observe == nil {
		config.Observe = func(protocol.Event) {}
	}
	c := &Client{config: config, bot: config.Autopilot, newsAt: now, advancedAt: now, heardAt: now}
	switch {
	case config.Schema == nil:
		c.err = errors.New("the client has no Schema")
	case config.Bot && config.Schema.NewBot == nil:
		c.err = errors.New("the game has no NewBot")
	case config.Bot:
		c.bot = config.Schema.NewBot()
	}
	return c
}

// Err returns why the client has stopped for good, or nil.
func (c *Client) Err() error { return c.err }

// Replica returns the replica that is shown, or nil before the first snapshot.
func (c *Client) Replica() *Replica {
	if c.current == nil {
		return nil
	}
	return c.current.replica
}

// Silence returns how long the host has not been heard, or 0 while all is well.
func (c *Client) Silence(now time.Duration) time.Duration {
	if !c.silent {
		return 0
	}
	return now - c.heardAt
}

// Input returns the input that the player holds, or nil before there is one.
func (c *Client) Input() any { return c.held }

// SetInput changes that.
func (c *Client) SetInput(input any) {
	c.steered = InputChanged{Before: c.held, Input: input}
	c.held = input
	if c.current != nil {
		c.current.replica.SetInput(input)
		c.config.Observe(&c.steered)
	}
}

// Deadline returns when to call Advance next.
func (c *Client) Deadline() time.Duration {
	if c.current == nil || c.current.ended {
		return c.advancedAt + idleGap
	}
	return c.current.replica.Deadline()
}

// Advance sends what is due, and watches over the connection.
func (c *Client) Advance(now time.Duration) {
	if pause := now - c.advancedAt; pause > stallGap {
		c.heardAt, c.newsAt = min(now, c.heardAt+pause), min(now, c.newsAt+pause)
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
		c.ticked = Ticked{Now: now, Tick: tick, Replica: replica}
		c.config.Observe(&c.ticked)
	}
	c.watchSilence(now)
}

func (c *Client) awaitFirstSnapshot(now time.Duration) {
	switch {
	case c.dials == 0:
		c.dial(now)
	case !slices.ContainsFunc(c.attempts, (*Attempt).connected):
	case now-c.heardAt > c.config.ConnectTimeout, now-c.newsAt > max(c.config.ConnectTimeout, c.config.PeerTimeout):
		c.fail(ErrNoSnapshot)
	default:
		c.redial(now)
	}
}

func (c *Client) watchSilence(now time.Duration) {
	rate := c.current.replica.Welcome().Settings.UpdateRate
	silence := now - c.heardAt
	if now-c.newsAt > c.config.PeerTimeout {
		c.fail(fmt.Errorf("%w: nothing came for %v", ErrHostLost, c.config.PeerTimeout))
		return
	}
	lost := c.current.ended || silence > max(protocol.SilenceLimit, lostUpdates*time.Second/time.Duration(rate))
	if lost && !c.silent {
		c.silent = true
		c.config.Observe(&SilenceStarted{})
	}
	if lost || c.current.replica.Blocked(now) > blockedLimit {
		c.redial(now)
	} else {
		c.cancelDials()
	}
}

// redial dials again, unless it has just done so or a connection is about to bring its snapshot.
func (c *Client) redial(now time.Duration) {
	if now < c.dialledAt+redialGap || slices.ContainsFunc(c.attempts, func(a *Attempt) bool { return a.loading(now) }) {
		return
	}
	// The oldest stays, for a link that is merely slow.
	dials := slices.DeleteFunc(slices.Clone(c.attempts), (*Attempt).connected)
	if len(dials) == maxDials {
		dials[1].close(protocol.CloseSuperseded, "")
	}
	c.dial(now)
}

// cancelDials ends those that have yet to connect. Each that got in would replace the connection before it.
func (c *Client) cancelDials() {
	for _, a := range slices.Backward(c.attempts) {
		if !a.connected() {
			a.close(protocol.CloseSuperseded, "")
		}
	}
}

func (c *Client) dial(now time.Duration) { c.config.Dial(c.newAttempt(now)) }

// Migrate returns an attempt for a better connection that the driver has found, and must report as
// connected at once. It takes over when its snapshot comes. It is nil unless all is well with the present one.
func (c *Client) Migrate(now time.Duration) *Attempt {
	if len(c.attempts) != 1 || c.attempts[0] != c.current {
		return nil
	}
	return c.newAttempt(now)
}

func (c *Client) newAttempt(now time.Duration) *Attempt {
	c.dials, c.dialledAt = c.dials+1, now
	c.config.Hello.Dial = c.dials
	a := &Attempt{Number: c.dials, Hello: c.config.Hello.Encode(), client: c}
	c.attempts = append(c.attempts, a)
	return a
}

// heard notes that the shown connection works, which makes other dials needless.
func (c *Client) heard(now time.Duration) {
	if c.silent {
		c.silent = false
		c.config.Observe(&SilenceEnded{After: now - c.heardAt})
		c.cancelDials()
	}
	c.heardAt = now
}

// adopt shows the replica of a connection that has just had its first snapshot.
func (c *Client) adopt(a *Attempt) {
	old, welcome := c.current, a.replica.Welcome()
	c.current = a
	c.config.Hello.Resume = &protocol.Resume{Host: welcome.Host, Room: welcome.Room, Seat: welcome.Seat}
	resumed := old != nil && old != a // otherwise it is the first, or the host has changed the settings
	if resumed {
		old.close(protocol.CloseSuperseded, "")
	}
	c.config.Observe(&Welcomed{Welcome: *welcome, Resumed: resumed})
	if c.held != nil {
		a.replica.Resume(c.held)
	}
	c.held = a.replica.Input()
	c.SetInput(c.held)
}

// Render fills view with a new frame, and lets the bot, if there is one, answer it.
func (c *Client) Render(now time.Duration, view *protocol.View) {
	replica := c.Replica()
	if replica == nil {
		*view = protocol.View{Seat: model.NoSeat}
		return
	}
	replica.Animate(now)
	replica.View(now, view)
	if c.bot != nil && view.Seat != model.NoSeat {
		c.SetInput(c.bot(view))
	}
	c.drawn = Rendered{Now: now, View: view, Replica: replica, Input: c.held}
	c.config.Observe(&c.drawn)
}

// Leave hangs up for good. The host holds the seat, for another process to take, unless the player quits.
func (c *Client) Leave(quit bool) {
	c.left = true
	if quit {
		c.closeAll(protocol.CloseQuit, "the player quit")
	} else {
		c.closeAll(protocol.CloseSilent, "the player's terminal went away")
	}
}

func (c *Client) fail(err error) {
	if c.err == nil {
		c.err = err
		c.closeAll(protocol.CloseSilent, "the client gave up")
	}
}

func (c *Client) closeAll(code protocol.CloseCode, reason string) {
	for _, a := range slices.Backward(c.attempts) {
		a.close(code, reason)
	}
}
