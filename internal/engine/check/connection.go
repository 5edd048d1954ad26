package check

import (
	"fmt"
	"slices"
	"strings"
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
	sender  senderCheck
	events  eventCheck
	relays  [protocol.MaxSeats]relayCheck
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
	restKnownAt      model.Tick   // when the client learnt that the world had last come to rest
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
		c.sender.sent(e.Message)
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
		if u := &c.uplinks[e.Number%inputMemory]; u.number == e.Number {
			c.clock.lastUp = c.arrivedAt - u.sentAt
			c.clock.up.add(c.clock.lastUp)
			c.clock.slowestUp = max(c.clock.slowestUp, c.clock.lastUp)
			c.sender.acked(u)
			c.inputsArrived(u)
		} else {
			c.clock.loseTrack(c.room.History.Newest) // the client will use this trip time, but the checker no longer knows it
		}
	case *host.InputUsed:
		c.usedInput(e)
	case *host.EpochStarted:
		c.checkSnapshot(e)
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
	case *client.EventDelivered:
		c.eventDelivered(&e.GameEvent)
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

// queueFrame checks the client's clock, and queues a copy of a rendered frame to be checked. It skips all but the
// first frame of each tick.
func (c *connection) queueFrame(e *client.Rendered) {
	tick := FloorTick(e.View.Time)
	now := c.monitor.now()
	c.frames++
	if tick == c.drawnTick && now < c.drawnAt+recheckInterval {
		return
	}
	c.drawnTick, c.drawnAt = tick, now
	c.checkClock(now, e)

	if len(c.spare) == 0 {
		c.spare = append(c.spare, &waitingFrame{})
	}
	d := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	old := d.View
	old.Sprites = append(old.Sprites[:0], e.View.Sprites...)
	d.View = *e.View
	d.View.Sprites = old.Sprites
	d.View.Scene = c.checker.checks.CopyScene(e.View.Scene, old.Scene)
	d.SpriteTime, d.ClientTime = e.Replica.SpriteTime(e.Now), e.Now
	d.Frames, c.frames = c.frames, 0
	c.arrivals.Fill(&d.RenderedFrame)
	d.hostTick, d.at = c.room.History.Newest, now
	d.snapshot, c.snapshotNote = c.snapshotNote, ""
	d.request, c.uncheckedRequest = c.uncheckedRequest, nil
	d.lastInputTick = c.lastInputTick
	d.expected = c.client.expected()
	c.waiting = append(c.waiting, d)
	c.checkWaiting(maxWaiting)
}

// checkClock checks the frame's view time and the client's estimate of the host's clock against the true time.
func (c *connection) checkClock(now time.Duration, e *client.Rendered) {
	if c.left {
		return // the host may have rebased its clock, and can no longer tell the client
	}
	hostTime := now - c.room.Origin
	reading := clockReading{own: e.Now, view: c.monitor.rate.FracTime(e.View.Time) - hostTime, estimate: e.Now + e.Replica.Network().ClockOffset - hostTime}
	synchronised := c.welcome.Settings.ClockSync
	if !synchronised {
		// Without clock sync, the view time is the newest update's time plus the time since that update arrived.
		c.clock.down.add(hostTime - c.monitor.rate.Time(c.applied.tick))
	}
	if roundTrip := e.Replica.Network().RoundTrip; c.clock.rebasedAt == 0 && roundTrip > c.clock.slowestUp+c.clock.slowestDown+clockRounding+c.clock.drift {
		c.Report(NewFinding(clockSubject, "round_trip", c.clock.slowestUp+c.clock.slowestDown, roundTrip, "the client's estimate is longer than the slowest true trips in both directions together"))
	}
	if f := c.clock.check(now, reading, synchronised); f != nil {
		c.Report(f)
	}
}

// checkWaiting checks the queued frames whose ticks the host has simulated. It also checks the oldest of the other
// frames, until at most keep frames remain.
func (c *connection) checkWaiting(keep int) {
	checked := 0
	for _, d := range c.waiting {
		if len(c.waiting)-checked <= keep && !c.checker.CanCheck(&d.RenderedFrame) {
			break
		}
		checked++
		c.checking = d
		c.checker.Check(&d.RenderedFrame)
		c.checkEventsArrived()
		c.checkConverged(d)
		c.client.checkQuality(c, d)
		if d.request != nil {
			c.checkRequest(d.request)
		}
		c.client.frameChecked(c, d)
	}
	c.spare = append(c.spare, c.waiting[:checked]...)
	c.waiting = slices.Delete(c.waiting, 0, checked)
}

// checkRequest reports a resync request that no finding or injected fault explains. It must run after the frames from
// before the request have been checked.
func (c *connection) checkRequest(r *client.ResyncRequested) {
	if r.Cause == protocol.ForcedResync && c.welcome.Scenario.ForcesResync && !c.sawForcedResync {
		c.sawForcedResync = true
	} else if c.resyncCauses == 0 {
		c.reportInFrame(NewFinding(snapshotSubject, "cause", "has none", r.Cause,
			"the client requested a snapshot on tick %d, although none of its frames or datagrams was wrong", r.Tick).WithClass(UnexplainedSnapshot))
	}
	c.resyncCauses = 0
}

// decodedPrefix starts the Field of a finding about a wrongly decoded datagram. Only a snapshot heals such a desync.
const decodedPrefix = "decoded_"

func (f *Finding) isDecoding() bool { return strings.HasPrefix(f.Field, decodedPrefix) }

// checkDecoding reports a datagram that the client decoded differently from how the host encoded it, or dropped
// without a reason. Sent is nil if the sent log does not have the datagram.
func (c *connection) checkDecoding(sent *sentMessage, got *client.Received) {
	var f *Finding
	switch {
	case sent == nil && got.Result == client.Corrupt:
		f = NewFinding(updateSubject, decodedPrefix+"checksum", "right", "wrong", "a datagram failed its checksum")
	case sent == nil:
	case got.Result.Used() || got.Result == client.Corrupt:
		f = c.misdecoded(sent, got)
	case sent.Epoch == c.applied.epoch && !sent.arrived && sent.Tick >= c.applied.tick-protocol.MaxLateness && sent.Seq > c.applied.seq-protocol.AckWindow:
		f = NewFinding(updateSubject, "fate", "sent it once", got.Result, "the client dropped datagram #%d of tick %d, although it is new, on time and from the current epoch", sent.Seq, sent.Tick)
	}
	if f != nil {
		f.Desync = f.isDecoding()
		if sent != nil {
			sent.arrived, sent.result = true, got.Result
		}
		c.Report(f)
	}
}

// misdecoded returns a finding for the first value that differs between the sent and the decoded datagram. It returns
// nil if they match, or if this epoch already has such a finding.
func (c *connection) misdecoded(sent *sentMessage, got *client.Received) *Finding {
	d, found := got.FirstDifference(&sent.Message)
	if !found && got.Result != client.Corrupt {
		return nil
	}
	// One wrong baseline corrupts everything that is encoded against it, so report only the first error of an epoch.
	if c.misdecodedEpoch == sent.Epoch {
		return nil
	}
	c.misdecodedEpoch = sent.Epoch
	if !found {
		d = protocol.Difference{Field: "checksum", Host: "right", Client: "wrong"}
	}
	subject := updateSubject
	if life := c.room.History.Lifetime(d.Entity); life != nil {
		subject = c.checker.SubjectOf(life)
	}
	return NewFinding(subject, decodedPrefix+d.Field, d.Host, d.Client,
		"datagram #%d of tick %d was decoded differently from how it was encoded; the newest datagram that the client had applied was #%d", sent.Seq, sent.Tick, c.applied.seq)
}

// inputMemory is how many inputs and client datagrams are remembered. Anything older is too late for the host to use.
const inputMemory = 512

// inputCheck follows a player's input from the controls, through the client's datagrams, to the host's simulation.
type inputCheck struct {
	held    any
	issued  [inputMemory]client.InputIssued // a ring, indexed by stamp
	newest  model.Tick                      // the stamp of the last input issued
	unsent  bool                            // the last input has not been sent, and the send budget has not refused it
	arrived model.Tick                      // the newest stamp that has reached the host with no earlier input missing
	used    host.InputUsed
}

// clientDatagram describes a datagram that the client sent.
type clientDatagram struct {
	number int64
	sentAt time.Duration
	input  model.Tick // the stamp of its newest input
	// The newest update that the datagram acks.
	epoch protocol.Epoch
	tick  model.Tick
	seq   protocol.Seq
}

// issuedInput checks that a new input matches the controls that the player holds, and that the previous input was
// sent.
func (c *connection) issuedInput(e *client.InputIssued) {
	in := &c.inputs
	// The first input is issued as soon as the clock is ready, and may predate the current controls.
	if in.newest != 0 && e.Input != in.held {
		c.Report(NewFinding(inputSubject, "controls", "none", e.Input, "the input stamped %d differs from the controls that the player holds, %+v", e.Stamp, in.held))
	}
	if in.unsent {
		c.Report(NewFinding(inputSubject, "sent", "none", in.newest, "the client did not send the input with this stamp, although the link had room"))
	}
	in.issued[e.Stamp%inputMemory] = *e
	in.newest, in.unsent = e.Stamp, true
	c.clock.wait -= c.clock.wait / waitDecayInputs
	c.clock.waited(e.Late)
}

// inputsArrived records that a client datagram has reached the host. A datagram repeats the inputs for all ticks that
// the host has not simulated yet, but only up to a limit, so a datagram that is too far ahead does not count.
func (c *connection) inputsArrived(u *clientDatagram) {
	if !c.welcome.Settings.ClockSync || u.input-c.room.History.Newest < protocol.MaxDatagramInputs {
		c.inputs.arrived = max(c.inputs.arrived, u.input)
	}
}

// usedInput checks that the host simulated a tick with the newest input that was due and had arrived.
func (c *connection) usedInput(e *host.InputUsed) {
	in := &c.inputs
	if e.Stamp > in.used.Stamp {
		c.lastInputTick = e.Tick
	}
	in.used = *e
	if c.client != nil {
		c.client.checkInputOnTime(c, e)
	}
	due := in.arrived
	if c.welcome.Settings.ClockSync {
		due = min(due, e.Tick)
		c.room.inputOnTime[c.welcome.Seat] = e.Stamp == e.Tick && e.Tick > c.arrivals.reissued
	}
	issued := &in.issued[e.Stamp%inputMemory]
	switch {
	case e.Stamp < due || c.welcome.Settings.ClockSync && e.Stamp > e.Tick:
		c.Report(NewFinding(inputSubject, "stamp", e.Stamp, due, "on tick %d the host did not use the newest input that was due and had arrived", e.Tick))
	case e.Stamp > c.arrivals.reissued && issued.Stamp == e.Stamp && issued.Input != e.Input:
		c.Report(NewFinding(inputSubject, "controls", e.Input, issued.Input, "on tick %d the host's copy of the input stamped %d differs from what the client issued", e.Tick, e.Stamp))
	}
}
