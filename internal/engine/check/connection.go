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

// connection checks one connection, using the events of both the host and the client.
type connection struct {
	monitor *Monitor
	room    *Room
	welcome protocol.Welcome
	name    string
	client  *Client // nil until the first snapshot reaches a client
	left    bool    // the host has closed it

	log     sentLog
	uplinks [inputMemory]clientDatagram // a ring, indexed by datagram number
	conduct conduct
	clock   clockCheck
	inputs  inputCheck

	// What the client has applied.
	arrivals  ArrivalTracker
	applied   clientDatagram // what the client's next datagram will ack
	confirmed model.Tick     // the newest tick for which the host has confirmed the player's avatar

	requested        *client.ResyncRequested // the resync request that has had no snapshot yet
	sawForcedResync  bool
	uncheckedRequest *client.ResyncRequested // a resync request made since the last queued frame
	resyncCauses     int                     // findings and injected faults since the last resync request
	misdecodedEpoch  protocol.Epoch
	findings         OpenFindings // used until a Client claims the connection
	lastInputTick    model.Tick   // when the host last used a new input
	snapshotNote     string       // describes a snapshot applied since the last queued frame, or is ""

	checker               *Checker
	waiting, spare        []*waitingFrame
	checking              *waitingFrame
	drawnTick             model.Tick
	drawnAt               time.Duration
	frames                int           // rendered since the last queued frame
	uplinkedAt, arrivedAt time.Duration // when the client last sent a datagram, and when the host last received one
}

// Reissued implements [Connection].
func (c *connection) Reissued() model.Tick { return c.arrivals.reissued }

// Report implements [Connection]. It stamps the finding with the host's current tick.
func (c *connection) Report(f *Finding) {
	f.Tick = c.room.History.Newest
	f.Seconds = (c.monitor.now() - c.monitor.Start).Seconds()
	c.monitor.record(c, f)
}

// reportInFrame records a finding about the frame being checked, stamped with the time when that frame was rendered.
func (c *connection) reportInFrame(f *Finding) {
	f.Tick, f.ViewTick = c.checking.hostTick, FloorTick(c.checking.View.Time)
	f.Seconds = (c.checking.at - c.monitor.Start).Seconds()
	if (f.LostSpawn || f.Absent) && slices.Contains(c.checker.injectedLosses, f.Entity) {
		f.Class, f.Why = InjectedLoss, "an injected fault made the client forget this entity"
	}
	c.monitor.record(c, f)
}

// observeHost handles one of the host's events about this connection.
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
			c.clock.rebase(c.room.History.Newest) // the client will use this trip time, but the checker no longer knows it
		}
	case *host.InputUsed:
		c.usedInput(e)
	case *host.EpochStarted:
		c.opened(e)
	}
}

// observeClient handles one of the client's events.
func (c *connection) observeClient(event protocol.Event) {
	c.arrivals.Observe(event)
	c.checker.checks.Observe(event, c)
	switch e := event.(type) {
	case *client.Received:
		c.received(e)
	case *client.InputIssued:
		c.issuedInput(e)
		for _, d := range c.waiting {
			d.Reissued = c.arrivals.reissued // the waiting frames were predicted from inputs that are now withdrawn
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

// received checks a message that has reached the client, and records what the client has applied.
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
			c.snapshotNote = fmt.Sprintf("a snapshot, requested because %v on tick %d", r.Cause, r.Tick)
		}
		c.requested = nil
	case e.Channel == protocol.Datagram:
		c.applied.tick, c.applied.seq = max(c.applied.tick, e.Tick), max(c.applied.seq, e.Seq)
	}
}

// measureTrip passes a received message's true trip time, and its time sync if it has one, to the clock check. Sent is
// nil if the sent log no longer has the message.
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
	// The client cannot tell whether a late time sync predates the rebase, so it may ignore the sync.
	if e.Result == client.AppliedLate && len(c.clock.syncs) == 0 && c.clock.rebasedAt > 0 {
		return
	}
	c.clock.syncReceived(now, e.Tick, sent.timeSync, trip)
}
