package check

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// connection is one of the host's connections, and the client at its other end.
type connection struct {
	auditor *Monitor
	room    *Room
	welcome protocol.Welcome
	name    string
	client  *Client // nil until its first snapshot has come
	left    bool    // the host has closed it

	ledger  ledger
	uplinks [inputMemory]uplink // by number
	conduct conduct
	clock   clockCheck
	inputs  inputCheck

	// What the client has applied.
	receipts  ArrivalTracker
	applied   uplink     // as its next ack will say
	confirmed model.Tick // the player's avatar

	requested *client.ResyncRequested // and not yet answered
	drilled   bool
	unjudged  *client.ResyncRequested // made since its last picture
	troubles  int                     // things found or planted since its last request
	misreadIn protocol.Epoch
	docket    OpenFindings // until a client claims it
	steeredAt model.Tick   // when the host last used a new input
	healing   string       // the snapshot that it has had since its last picture

	checker               *Checker
	waiting, spare        []*drawing
	judging               *drawing
	drawnTick             model.Tick
	drawnAt               time.Duration
	frames                int           // since the last picture
	uplinkedAt, arrivedAt time.Duration // of the last datagram up
}

// Reissued is for a game's checks.
func (c *connection) Reissued() model.Tick { return c.receipts.reissued }

// File reports something that is wrong now.
func (c *connection) File(f *Finding) {
	f.Tick = c.room.History.Newest
	f.Seconds = (c.auditor.now() - c.auditor.Zero).Seconds()
	c.auditor.file(c, f)
}

// found reports something that is wrong with the picture being judged.
func (c *connection) found(f *Finding) {
	f.Tick, f.ViewTick = c.judging.present, Floor(c.judging.View.Time)
	f.Seconds = (c.judging.at - c.auditor.Zero).Seconds()
	if (f.Lost || f.Absent) && slices.Contains(c.checker.planted, f.Entity) {
		f.Class, f.Why = InjectedLoss, "the client was told to forget it"
	}
	c.auditor.file(c, f)
}

// host takes one of the host's events about the connection.
func (c *connection) host(event protocol.Event) {
	c.checker.checks.Take(event, c)
	switch e := event.(type) {
	case *host.Sent:
		sent := c.ledger.add(e.Message, c.room.Origin+c.auditor.rate.Time(e.Tick))
		if e.HasTimeSync() {
			sent.echo = c.clock.sendEcho()
		}
		c.conduct.sent(e.Message)
	case *protocol.BudgetOffered:
		c.conduct.offered(e)
	case *host.AckedOrLost:
		if sent := c.ledger.find(e.Envelope); e.Acked && sent != nil {
			sent.ackedAt = c.room.History.Newest
		}
	case *host.DatagramArrived:
		c.arrivedAt = e.At
	case *host.InputsReceived:
		if u := &c.uplinks[e.Number%inputMemory]; u.number == e.Number {
			c.clock.lastUp = c.arrivedAt - u.sentAt
			c.clock.up.add(c.clock.lastUp)
			c.conduct.heard(u)
			c.heardInputs(u)
		} else {
			c.clock.rebase(c.room.History.Newest) // its trip is unknown, and the client will heed it
		}
	case *host.InputUsed:
		c.usedInput(e)
	case *host.EpochStarted:
		c.opened(e)
	}
}

// take takes one of the client's events.
func (c *connection) take(event protocol.Event) {
	c.receipts.Observe(event)
	c.checker.checks.Take(event, c)
	switch e := event.(type) {
	case *client.Received:
		c.received(e)
	case *client.InputIssued:
		c.issuedInput(e)
		for _, d := range c.waiting {
			d.Reissued = c.receipts.reissued // they were predicted from inputs that are now taken back
		}
	case *protocol.BudgetOffered:
		c.inputs.unsent = c.inputs.unsent && e.Bytes > 0
		if e.Bytes == 0 {
			c.clock.waited(c.auditor.now() - c.uplinkedAt)
		}
	case *client.SentToHost:
		if e.Kind == protocol.KindInput {
			c.uplinkedAt, c.inputs.unsent = c.auditor.now(), false
			u := c.applied
			u.number, u.sentAt = e.Number, c.uplinkedAt
			u.input = c.inputs.newest
			c.uplinks[e.Number%inputMemory] = u
		}
	case *client.Corrected:
		c.checkCorrection(e)
	case *client.ResyncRequested:
		c.requested = new(*e)
		c.unjudged = c.requested
	case *client.FaultInjected:
		c.troubles++
		c.checker.planted = append(c.checker.planted, e.Forgotten)
	case *client.InputChanged:
		c.inputs.held = e.Input
	case *client.Rendered:
		c.drawn(e)
	}
}

func (c *connection) received(e *client.Received) {
	now, sent := c.auditor.now(), c.ledger.find(&e.Envelope)
	if e.Channel == protocol.Datagram {
		c.checkDecoding(sent, e)
	}
	if sent != nil && !sent.arrived {
		sent.arrived, sent.fate = true, e.Result
	}
	if e.Result.Used() || e.Result == client.TooLate {
		c.timeTrip(now, sent, e)
	}
	if !e.Result.Used() {
		return
	}
	if e.HasAvatar() {
		c.confirmed = max(c.confirmed, e.Tick)
	}
	switch {
	case e.IsSnapshot():
		c.applied = uplink{epoch: e.Epoch, tick: e.Tick}
		c.healing = "a snapshot"
		if r := c.requested; r != nil {
			c.healing = fmt.Sprintf("a snapshot, asked for because %v on tick %d", r.Cause, r.Tick)
		}
		c.requested = nil
	case e.Channel == protocol.Datagram:
		c.applied.tick, c.applied.seq = max(c.applied.tick, e.Tick), max(c.applied.seq, e.Seq)
	}
}

func (c *connection) timeTrip(now time.Duration, sent *entry, e *client.Received) {
	trip := now - c.room.Origin - c.auditor.rate.Time(e.Tick)
	if sent != nil {
		trip = now - sent.due
	}
	if e.Channel == protocol.Datagram || e.IsSnapshot() {
		c.clock.down.add(trip)
	}
	if !e.Result.Used() || !e.HasTimeSync() {
		return
	}
	if sent == nil {
		c.clock.rebase(c.room.History.Newest)
		return
	}
	// An echo that is late may be from before a rebase, for all that the client knows.
	if e.Result == client.AppliedLate && len(c.clock.echoes) == 0 && c.clock.rebasedAt > 0 {
		return
	}
	c.clock.hearEcho(now, e.Tick, sent.echo, trip)
}
