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
	monitor *Monitor
	room    *Room
	welcome protocol.Welcome
	name    string
	client  *Client // nil until its first snapshot has come
	left    bool    // the host has closed it

	log     sentLog
	uplinks [inputMemory]clientDatagram // by number
	conduct conduct
	clock   clockCheck
	inputs  inputCheck

	// What the client has applied.
	arrivals  ArrivalTracker
	applied   clientDatagram // as its next ack will say
	confirmed model.Tick     // the player's avatar

	requested        *client.ResyncRequested // and not yet answered
	sawForcedResync  bool
	uncheckedRequest *client.ResyncRequested // made since its last picture
	resyncCauses     int                     // things found or planted since its last request
	misdecodedEpoch  protocol.Epoch
	findings         OpenFindings // until a client claims it
	lastInputTick    model.Tick   // when the host last used a new input
	snapshotNote     string       // the snapshot that it has had since its last picture

	checker               *Checker
	waiting, spare        []*waitingFrame
	checking              *waitingFrame
	drawnTick             model.Tick
	drawnAt               time.Duration
	frames                int           // since the last picture
	uplinkedAt, arrivedAt time.Duration // of the last datagram up
}

// Reissued is for a game's checks.
func (c *connection) Reissued() model.Tick { return c.arrivals.reissued }

// Report reports something that is wrong now.
func (c *connection) Report(f *Finding) {
	f.Tick = c.room.History.Newest
	f.Seconds = (c.monitor.now() - c.monitor.Start).Seconds()
	c.monitor.record(c, f)
}

// reportInFrame reports something that is wrong with the picture being judged.
func (c *connection) reportInFrame(f *Finding) {
	f.Tick, f.ViewTick = c.checking.hostTick, FloorTick(c.checking.View.Time)
	f.Seconds = (c.checking.at - c.monitor.Start).Seconds()
	if (f.LostSpawn || f.Absent) && slices.Contains(c.checker.injectedLosses, f.Entity) {
		f.Class, f.Why = InjectedLoss, "the client was told to forget it"
	}
	c.monitor.record(c, f)
}

// observeHost takes one of the host's events about the connection.
func (c *connection) observeHost(event protocol.Event) {
	c.checker.checks.Observe(event, c)
	switch e := event.(type) {
	case *host.Sent:
		sent := c.log.add(e.Message, c.room.Origin+c.monitor.rate.Time(e.Tick))
		if e.HasTimeSync() {
			sent.timeSync = c.clock.syncSent()
		}
		c.conduct.sent(e.Message)
	case *protocol.BudgetOffered:
		c.conduct.offered(e)
	case *host.AckedOrLost:
		if sent := c.log.find(e.Envelope); e.Acked && sent != nil {
			sent.ackedAt = c.room.History.Newest
		}
	case *host.DatagramArrived:
		c.arrivedAt = e.At
	case *host.InputsReceived:
		if u := &c.uplinks[e.Number%inputMemory]; u.number == e.Number {
			c.clock.lastUp = c.arrivedAt - u.sentAt
			c.clock.up.add(c.clock.lastUp)
			c.conduct.heard(u)
			c.inputsArrived(u)
		} else {
			c.clock.rebase(c.room.History.Newest) // its trip is unknown, and the client will heed it
		}
	case *host.InputUsed:
		c.usedInput(e)
	case *host.EpochStarted:
		c.opened(e)
	}
}

// observeClient takes one of the client's events.
func (c *connection) observeClient(event protocol.Event) {
	c.arrivals.Observe(event)
	c.checker.checks.Observe(event, c)
	switch e := event.(type) {
	case *client.Received:
		c.received(e)
	case *client.InputIssued:
		c.issuedInput(e)
		for _, d := range c.waiting {
			d.Reissued = c.arrivals.reissued // they were predicted from inputs that are now taken back
		}
	case *protocol.BudgetOffered:
		c.inputs.unsent = c.inputs.unsent && e.Bytes > 0
		if e.Bytes == 0 {
			c.clock.waited(c.monitor.now() - c.uplinkedAt)
		}
	case *client.SentToHost:
		if e.Kind == protocol.KindInput {
			c.uplinkedAt, c.inputs.unsent = c.monitor.now(), false
			u := c.applied
			u.number, u.sentAt = e.Number, c.uplinkedAt
			u.input = c.inputs.newest
			c.uplinks[e.Number%inputMemory] = u
		}
	case *client.Corrected:
		c.checkCorrection(e)
	case *client.ResyncRequested:
		c.requested = new(*e)
		c.uncheckedRequest = c.requested
	case *client.FaultInjected:
		c.resyncCauses++
		c.checker.injectedLosses = append(c.checker.injectedLosses, e.Forgotten)
	case *client.InputChanged:
		c.inputs.held = e.Input
	case *client.Rendered:
		c.queueFrame(e)
	}
}

func (c *connection) received(e *client.Received) {
	now, sent := c.monitor.now(), c.log.find(&e.Envelope)
	if e.Channel == protocol.Datagram {
		c.checkDecoding(sent, e)
	}
	if sent != nil && !sent.arrived {
		sent.arrived, sent.result = true, e.Result
	}
	if e.Result.Used() || e.Result == client.TooLate {
		c.measureTrip(now, sent, e)
	}
	if !e.Result.Used() {
		return
	}
	if e.HasAvatar() {
		c.confirmed = max(c.confirmed, e.Tick)
	}
	switch {
	case e.IsSnapshot():
		c.applied = clientDatagram{epoch: e.Epoch, tick: e.Tick}
		c.snapshotNote = "a snapshot"
		if r := c.requested; r != nil {
			c.snapshotNote = fmt.Sprintf("a snapshot, asked for because %v on tick %d", r.Cause, r.Tick)
		}
		c.requested = nil
	case e.Channel == protocol.Datagram:
		c.applied.tick, c.applied.seq = max(c.applied.tick, e.Tick), max(c.applied.seq, e.Seq)
	}
}

func (c *connection) measureTrip(now time.Duration, sent *sentMessage, e *client.Received) {
	trip := now - c.room.Origin - c.monitor.rate.Time(e.Tick)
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
	if e.Result == client.AppliedLate && len(c.clock.syncs) == 0 && c.clock.rebasedAt > 0 {
		return
	}
	c.clock.syncReceived(now, e.Tick, sent.timeSync, trip)
}
