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

	log           sentLog
	uplinks       [inputMemory]clientDatagram // a ring, indexed by datagram number
	sender        senderCheck
	events        eventCheck
	relays        [protocol.MaxSeats]relayCheck
	clock         clockCheck
	inputs        inputCheck
	push          pushCheck
	messages      *messageCheck
	levelTransfer levelTransfer
	snapshotBatch protocol.Batch // of the last snapshot that the client applied

	// What the client has applied.
	arrivals  ArrivalTracker
	applied   clientDatagram // what the client's next datagram will ack
	confirmed model.Tick     // the newest tick for which the host has confirmed the player's avatar

	requested        *client.ResyncRequested // the resync request that has had no snapshot yet
	sawForcedResync  bool
	uncheckedRequest *client.ResyncRequested // a resync request made since the last queued frame
	resyncCauses     int                     // findings since the last resync request
	injectedFaults   int                     // faults that have not yet explained a resync request
	misdecodedEpoch  protocol.Epoch
	findings         OpenFindings // used until a Client claims the connection
	lastInputTick    model.Tick   // when the host last used a new input
	restKnownAt      model.Tick   // when the client learnt that the world had last come to rest
	snapshotNote     string       // describes a snapshot applied since the last queued frame, or is ""

	checker               *Checker
	waiting               []*waitingFrame
	spare                 []*waitingFrame // checked frames, for reuse
	checking              *waitingFrame
	drawnTick             model.Tick
	drawnAt               time.Duration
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
	f.Tick, f.ViewTick = c.checking.hostTick, c.checker.ViewTick
	f.Seconds = (c.checking.at - c.monitor.Start).Seconds()
	if (f.LostSpawn || f.Absent) && slices.Contains(c.checker.injectedLosses, f.Entity) {
		f.Class, f.Why = InjectedLoss, "an injected fault made the client forget this entity"
	}
	c.monitor.record(c, f)
}

// observeHost passes one of the host's events about this connection to the checks that need it, and to the game's own
// checks.
func (c *connection) observeHost(event protocol.Event) {
	c.checker.checks.Observe(event, c)
	switch e := event.(type) {
	case *host.Sent:
		sent := c.log.add(e.Message, c.room.Origin+c.monitor.rate.Time(e.Tick))
		if e.HasTimeSync() {
			sent.timeSync = c.clock.syncSent()
		}
		c.sender.sent(e.Message)
		c.checkHidden(e.Message)
		if e.Level.Present && e.Level.Value.Bytes() > maxSmallPatch {
			c.levelTransfer = levelTransfer{c.monitor.now(), e.Level.Value.Bytes()}
		}
		if e.Channel == protocol.Datagram && e.Relayed.Present {
			c.checkRelayedSteps(e.Message)
		}
	case *host.AckedOrLost:
		if sent := c.log.find(e.Envelope); e.Acked && sent != nil {
			sent.ackedAt = c.room.History.Newest
		}
	case *host.DatagramArrived:
		c.arrivedAt = e.At
	case *host.InputsReceived:
		// Look up the client's datagram, to learn its true trip time and the acks and inputs that it carries.
		if datagram := &c.uplinks[e.Number%inputMemory]; datagram.number == e.Number {
			c.clock.lastUp = c.arrivedAt - datagram.sentAt
			c.clock.upTrips.add(c.clock.lastUp)
			c.clock.slowestUp = max(c.clock.slowestUp, c.clock.lastUp)
			c.sender.acked(datagram)
			c.inputsArrived(datagram)
		} else {
			c.clock.loseTrack(c.room.History.Newest) // the client will use this trip time, but the checker no longer knows it
		}
	case *host.InputUsed:
		c.usedInput(e)
	case *host.MessageDelivered:
		c.checkMessageToHost(e.Value)
	case *host.EpochStarted:
		c.checkSnapshot(e)
	}
}

// observeClient passes one of the client's events to the checks that need it, and to the game's own checks.
func (c *connection) observeClient(event protocol.Event) {
	c.arrivals.Observe(event)
	c.checker.checks.Observe(event, c)
	switch e := event.(type) {
	case *client.Received:
		c.received(e)
	case *client.InputIssued:
		c.issuedInput(e)
	case *protocol.BudgetOffered:
		// An empty send budget excuses an input that is not sent, and the wait that follows.
		c.inputs.unsent = c.inputs.unsent && e.Bytes > 0
		if e.Bytes == 0 {
			c.clock.waited(c.monitor.now() - c.uplinkedAt)
		}
	case *client.SentToHost:
		// Remember the datagram's send time, acks and newest input, for when it reaches the host.
		if e.Kind == protocol.KindInput {
			c.uplinkedAt, c.inputs.unsent = c.monitor.now(), false
			datagram := c.applied
			datagram.number, datagram.sentAt = e.Number, c.uplinkedAt
			datagram.input = c.inputs.newest
			c.uplinks[e.Number%inputMemory] = datagram
		}
	case *client.EventDelivered:
		c.eventDelivered(&e.GameEvent)
	case *client.Corrected:
		c.checkCorrection(e)
	case *client.ResyncRequested:
		c.requested = new(*e)
		c.uncheckedRequest = c.requested
	case *client.FaultInjected:
		c.injectedFaults++
		c.checker.injectedLosses = append(c.checker.injectedLosses, e.Forgotten)
	case *client.InputChanged:
		c.inputs.held = e.Input
	case *client.Welcomed:
		if !e.Resumed {
			c.messages.restart(&c.snapshotBatch)
		}
	case *client.MessageQueued:
		c.messages.up = append(c.messages.up, timedMessage{e.Value, c.monitor.now()})
	case *client.Rendered:
		c.checkMessagesToClient(e.View)
		c.checkPush(e)
		c.queueFrame(e)
	}
}

// received checks a message that has reached the client, and records what the client has applied.
func (c *connection) received(e *client.Received) {
	now, sent := c.monitor.now(), c.log.find(&e.Envelope)
	finding := c.checkDecoding(sent, e)
	// The sent log keeps the result of the first copy to arrive, or of the copy that a finding is about.
	if sent != nil && (!sent.arrived || finding != nil) {
		sent.arrived, sent.result = true, e.Result
	}
	if finding != nil {
		finding.Desync = finding.isDecoding()
		c.Report(finding)
	}
	// A datagram that came too late to apply still has a trip time.
	if e.Result.Used() || e.Result == client.TooLate {
		c.measureTrip(now, sent, e)
	}
	if !e.Result.Used() {
		return
	}
	if e.HasAvatar() {
		c.confirmed = max(c.confirmed, e.Tick)
	}
	// Track what the client will ack next. A snapshot restarts the acks, and answers any resync request.
	switch {
	case e.IsSnapshot():
		c.applied, c.snapshotBatch = clientDatagram{epoch: e.Epoch, tick: e.Tick}, e.Batch.Value
		c.snapshotNote = "a snapshot"
		if request := c.requested; request != nil {
			c.snapshotNote = fmt.Sprintf("a snapshot, requested because %v on tick %d", request.Cause, request.Tick)
		}
		c.requested = nil
	case e.Channel == protocol.Datagram:
		c.applied.tick, c.applied.seq = max(c.applied.tick, e.Tick), max(c.applied.seq, e.Seq)
	}
}

// measureTrip passes a received message's true trip time, and its time sync if it has one, to the clock check. The
// argument sent is nil if the sent log no longer has the message.
func (c *connection) measureTrip(now time.Duration, sent *sentMessage, e *client.Received) {
	// The trip counts from the start of the message's tick. Prefer the logged time, which a later rebase cannot change.
	trip := now - c.room.Origin - c.monitor.rate.Time(e.Tick)
	if sent != nil {
		trip = now - sent.due
	}
	// Other stream messages may have been retransmitted, so their trips do not count.
	if e.Channel == protocol.Datagram || e.IsSnapshot() {
		c.clock.downTrips.add(trip)
		c.clock.slowestDown = max(c.clock.slowestDown, trip)
	}
	if !e.Result.Used() || !e.HasTimeSync() {
		return
	}
	if sent == nil {
		c.clock.loseTrack(c.room.History.Newest)
		return
	}
	// The client cannot tell whether a late time sync predates the rebase, so it may ignore the sync.
	if e.Result == client.AppliedLate && len(c.clock.syncs) == 0 && c.clock.rebasedAt > 0 {
		return
	}
	c.clock.syncReceived(now, e.Tick, sent.timeSync, trip)
}

// maxWaiting is the most rendered frames that wait for the host to simulate their ticks. Only a stalled host or a
// badly wrong client clock reaches it.
const maxWaiting = 135

// recheckInterval is how often a view that stays on one tick is checked again.
const recheckInterval = 100 * time.Millisecond

// waitingFrame is a rendered frame that waits until the host has simulated its tick, with the connection's state when
// the frame was rendered.
type waitingFrame struct {
	RenderedFrame
	hostTick      model.Tick
	at            time.Duration
	snapshot      string
	request       *client.ResyncRequested
	lastInputTick model.Tick // when the host last used a new input
	expected      expectation
}

// queueFrame checks the client's clock, and queues a copy of a rendered frame until the host has simulated its tick. It
// skips further frames of the same tick, unless the view stays there for recheckInterval.
func (c *connection) queueFrame(e *client.Rendered) {
	tick := FloorTick(e.View.Time)
	now := c.monitor.now()
	if tick == c.drawnTick && now < c.drawnAt+recheckInterval {
		return
	}
	c.drawnTick, c.drawnAt = tick, now
	c.checkClock(now, e)

	// Copy the view into a recycled frame, because the client will overwrite its sprites and scene.
	if len(c.spare) == 0 {
		c.spare = append(c.spare, &waitingFrame{})
	}
	frame := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	reusable := frame.View
	reusable.Sprites = append(reusable.Sprites[:0], e.View.Sprites...)
	frame.View = *e.View
	frame.View.Sprites = reusable.Sprites
	frame.View.Scene = c.checker.checks.CopyScene(e.View.Scene, reusable.Scene)
	// Save the connection's state as of now, for when the frame is checked.
	frame.SpriteTime, frame.ClientTime = e.Replica.SpriteTime(e.Now), e.Now
	c.arrivals.Fill(&frame.RenderedFrame)
	frame.hostTick, frame.at = c.room.History.Newest, now
	frame.snapshot, c.snapshotNote = c.snapshotNote, ""
	frame.request, c.uncheckedRequest = c.uncheckedRequest, nil
	frame.lastInputTick = c.lastInputTick
	frame.expected = c.client.expected()
	c.waiting = append(c.waiting, frame)
	c.checkWaiting(maxWaiting)
}

// checkClock checks the frame's view time and the client's estimate of the host's clock against the true time.
func (c *connection) checkClock(now time.Duration, e *client.Rendered) {
	if c.left {
		return // the host may have rebased its clock, and can no longer tell the client
	}
	hostTime, network := now-c.room.Origin, e.Replica.Network()
	reading := clockReading{own: e.Now, view: c.monitor.rate.FracTime(e.View.Time) - hostTime, estimate: e.Now + network.ClockOffset - hostTime}
	synchronised := c.welcome.Settings.ClockSync
	if !synchronised {
		// Without clock sync, the view time is the newest update's time plus the time since that update arrived.
		c.clock.downTrips.add(hostTime - c.monitor.rate.Time(c.applied.tick))
	}
	// The client's round-trip estimate cannot exceed the slowest true trips, unless the host has rebased its clock.
	longest := c.clock.slowestUp + c.clock.slowestDown
	if c.clock.rebasedAt == 0 && network.RoundTrip > longest+clockRounding+c.clock.drift {
		c.Report(NewFinding(clockSubject, "round_trip", longest, network.RoundTrip, "the client's estimate is longer than the slowest true trips in both directions together"))
	}
	if f := c.clock.check(now, reading, synchronised); f != nil {
		c.Report(f)
	}
}

// checkWaiting checks the queued frames whose ticks the host has simulated. It also checks the oldest of the other
// frames, until at most maxLeft frames remain.
func (c *connection) checkWaiting(maxLeft int) {
	for len(c.waiting) > maxLeft || len(c.waiting) > 0 && c.checker.CanCheck(&c.waiting[0].RenderedFrame) {
		frame := c.waiting[0]
		c.waiting = slices.Delete(c.waiting, 0, 1)
		frame.Reissued = c.arrivals.reissued // the frame may have been predicted from inputs that were withdrawn while it waited
		c.checking = frame
		c.checker.Check(&frame.RenderedFrame)
		c.checkEventsArrived()
		c.checkConverged(frame)
		c.client.checkQuality(c, frame)
		if frame.request != nil {
			c.checkRequest(frame.request)
		}
		c.client.frameChecked(c, frame)
		c.spare = append(c.spare, frame)
	}
}

// checkRequest reports a resync request that no finding explains. Each injected fault explains one request, and so does
// a scenario that forces a resync. It must run after the frames from before the request have been checked.
func (c *connection) checkRequest(request *client.ResyncRequested) {
	switch {
	case request.Cause == protocol.ForcedResync && c.welcome.Scenario.ForcesResync && !c.sawForcedResync:
		c.sawForcedResync = true
	case c.injectedFaults > 0:
		c.injectedFaults--
	case c.resyncCauses == 0:
		c.reportInFrame(NewFinding(snapshotSubject, "cause", "has none", request.Cause,
			"the client requested a snapshot on tick %d, although none of its frames or datagrams was wrong", request.Tick).WithClass(UnexplainedSnapshot))
	}
	c.resyncCauses = 0
}
