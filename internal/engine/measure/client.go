package measure

import (
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// ClientMeter measures one client.
type ClientMeter struct {
	meter   *Meter
	wire    func() WireStats
	checker *check.Client
	room    *check.Room // nil if the host is in another process
	probe   Probe
	link    linkStats
	stats   frameStats
	frames  frameQueue
	audit   correctionAudit // used only if the host is in another process
	counts  map[Metric]int
	kinds   [protocol.KindCount]bool // the kinds of message that have got through

	joined         bool
	joinedAt       time.Duration
	longestSilence time.Duration

	// The remaining fields count from the end of the warm-up.
	measuring   bool
	since       time.Duration
	wireBefore  WireStats
	payload     int // bytes received
	down, up    bitsByKind
	updates     int
	updateTicks [256]model.Tick // a ring of the ticks whose update has been counted
	motionTick  model.Tick      // the last tick counted in stats.motionBits
	entities    int             // in the host's newest frame
}

// Observe records one of the client's events.
func (c *ClientMeter) Observe(event protocol.Event) {
	c.checker.Observe(event)
	if c.room == nil {
		c.counts[UnexplainedCorrections] += c.audit.observe(event)
	}
	switch e := event.(type) {
	case *client.Received:
		c.received(e)
	case *client.Rendered:
		c.rendered(e)
	case *client.SentToHost:
		if c.measuring {
			c.up[e.Kind] += 8 * int64(e.Bytes)
		}
	case *client.Corrected:
		c.counts[Corrections]++
	case *client.ResyncRequested:
		c.counts[SnapshotRequests]++
		if e.Cause.IsDesync() {
			c.counts[Desyncs]++
		} else if e.Cause == protocol.UnknownID {
			c.counts[LostSpawns]++
		}
	case *client.Resynced:
		c.kinds[protocol.KindRequest] = true
	case *client.SilenceEnded:
		c.longestSilence = max(c.longestSilence, e.After)
	case *client.Welcomed:
		c.meter.moveToRoom(c, &e.Welcome)
		c.link.inputsHaveTicks = e.Settings.ClockSync && e.Seat != model.NoSeat
		if e.Resumed {
			c.counts[Reconnects]++
		}
		if e.Resumed || c.joined { // a restarted client joins again without resuming
			c.link.reconnect()
		} else {
			c.joined, c.joinedAt = true, c.meter.now()
		}
	}
	c.probe.Observe(event, c.room, c.measuring)
}

// RecentMessages is [check.Client.RecentMessages] for this client.
func (c *ClientMeter) RecentMessages(entity model.EntityID) []check.Note {
	return c.checker.RecentMessages(entity)
}

// received records a message from the host: its bytes, its kinds of content, and whether it is the first update for
// its tick.
func (c *ClientMeter) received(e *client.Received) {
	c.link.received(c.meter.now(), e)
	// If the host is in this process, observeHost counts the bytes as they are sent instead.
	if c.measuring && c.room == nil {
		c.countDown(&e.Envelope)
	}
	isUpdate := e.Channel == protocol.Datagram && !e.Keepalive && (e.Result.Used() || e.Result == client.TooLate)
	if seen := &c.updateTicks[uint8(e.Tick)]; isUpdate && *seen != e.Tick {
		*seen = e.Tick
		if c.measuring {
			c.updates++
		}
	}
	if !e.Result.Used() {
		return
	}
	for kind, bits := range e.Bits {
		// Every datagram's header counts as motion bits, so motion has arrived only if there are samples.
		c.kinds[kind] = c.kinds[kind] || bits > 0 && (protocol.Kind(kind) != protocol.KindMotion || len(e.Samples) > 0)
	}
	// Time sync replies to the client's inputs, so it proves that inputs got through.
	c.kinds[protocol.KindInput] = c.kinds[protocol.KindClock]
	if e.Bits[protocol.KindChecksum] > 0 {
		c.counts[Checksums]++
	}
}

// rendered samples the network figures and the state's age on each rendered frame, and queues the frame for comparison
// with the host's world. It also ends the warm-up.
func (c *ClientMeter) rendered(e *client.Rendered) {
	now := c.meter.now()
	if !c.measuring && now >= c.joinedAt+warmUp {
		c.measuring = true
		c.since, c.wireBefore = now, c.wire()
		c.link.endWarmUp()
	}
	network := e.Replica.Network()
	// The client's counts restart at 0 with each connection.
	c.counts[HealthChecksums] += int(max(0, network.HealthChecksums-c.link.network.HealthChecksums))
	c.counts[PositionChecksums] += int(max(0, network.PositionChecksums-c.link.network.PositionChecksums))
	c.link.network = network
	present := c.meter.rate.FracTickAt(e.Now + network.ClockOffset)
	if c.room != nil {
		present = c.meter.rate.FracTickAt(now - c.room.Origin)
		c.frames.add(e, present, c.measuring)
	}
	if !c.measuring {
		return
	}
	age := max(0, milliseconds(c.meter.rate.FracTime(present-model.FracTick(network.NewestTick))))
	c.stats.stateAge.Add(age)
	if network.Measured {
		c.stats.roundTrip.Add(milliseconds(network.RoundTrip))
		c.stats.jitter.Add(milliseconds(network.Jitter))
	}
	if t := c.timeline(); t != nil {
		t.frame(now, age, c.wire().Down)
	}
}

// timeline returns the timeline that this client fills in, or nil. Only the first client has a timeline.
func (c *ClientMeter) timeline() *Timeline {
	if c != c.meter.clients[0] {
		return nil
	}
	return c.meter.timeline
}

// observeHost records a host event that concerns this client.
func (c *ClientMeter) observeHost(event protocol.Event) {
	switch e := event.(type) {
	case *host.InputUsed:
		c.frames.inputUsed(e)
	case *host.Sent:
		if !c.measuring {
			return
		}
		c.countDown(&e.Envelope)
		if e.Channel == protocol.Datagram {
			bits := &c.stats.motionBits
			bits.sum += float64(e.Bits[protocol.KindMotion])
			if e.Tick != c.motionTick {
				c.motionTick = e.Tick
				bits.count += float64(c.entities)
			}
		}
	}
}

// countDown adds a message from the host to the downstream traffic.
func (c *ClientMeter) countDown(message *protocol.Envelope) {
	c.payload += message.Bytes
	c.down.add(message)
}

// measuredSeconds returns the time since the end of the warm-up, or 0 during the warm-up.
func (c *ClientMeter) measuredSeconds() float64 {
	if !c.measuring {
		return 0
	}
	return (c.meter.now() - c.since).Seconds()
}

// addTo adds the client's figures so far to the totals.
func (c *ClientMeter) addTo(t *totals) {
	t.stats.merge(&c.stats)
	for _, name := range countMetrics {
		t.metrics[name] += float64(c.counts[name])
	}
	if !c.joined {
		return
	}
	wire := c.wire()
	t.mean(Handshake).Add(milliseconds(wire.Handshake))
	if seconds := c.measuredSeconds(); seconds > 0 {
		t.mean(DownBytes).Add(float64(wire.Down-c.wireBefore.Down) / seconds)
		t.mean(UpBytes).Add(float64(wire.Up-c.wireBefore.Up) / seconds)
		t.mean(DownPayload).Add(float64(c.payload) / seconds)
		t.mean(UpdateRate).Add(float64(c.updates) / seconds)
	}
	c.link.addTo(t, c.meter.now())
}

// correctionAudit finds the corrections that no late input explains, without access to the host.
//
// A prediction starts from the last confirmed avatar. It is exact unless the host stepped a later tick without that
// tick's input. Each time sync has the host's count of such ticks, so a correction is unexplained if the count is the
// same before the confirmed tick and after the corrected tick.
type correctionAudit struct {
	replica           *client.Replica
	sync              protocol.TimeSync // the newest
	confirmed, issued model.Tick        // the newest ticks of an avatar from the host and of an input
	exactAfter        model.Tick        // up to this tick, the host may have used other inputs than the client did
	pending           int               // the corrections that wait for the next time sync
}

// observe records one of the client's events, and returns how many corrections the event shows to be unexplained.
func (a *correctionAudit) observe(event protocol.Event) (unexplained int) {
	switch e := event.(type) {
	case *client.InputIssued:
		if e.Stamp <= a.issued { // the clock has stepped back, and the host may still use the withdrawn inputs
			a.exactAfter = max(a.exactAfter, a.issued)
		}
		a.issued = e.Stamp
	case *client.Corrected:
		if a.confirmed >= a.exactAfter {
			a.pending++
		}
	case *client.Received:
		if e.Result.Used() {
			return a.received(e)
		}
	}
	return 0
}

// received records a message that was applied. A time sync in the newest datagram settles the pending corrections.
func (a *correctionAudit) received(e *client.Received) (unexplained int) {
	if e.Replica != a.replica { // the host counts from 0 on each connection
		*a = correctionAudit{replica: e.Replica}
	}
	if e.Avatar.Present {
		a.confirmed = max(a.confirmed, e.Avatar.Value.Stamp)
	}
	if !e.TimeSync.Present || e.Result != client.Applied {
		return 0
	}
	if a.sync.Counting && a.sync.LateInputs == e.TimeSync.Value.LateInputs {
		unexplained = a.pending
	} else {
		a.exactAfter = max(a.exactAfter, e.Tick)
	}
	a.sync, a.pending = e.TimeSync.Value, 0
	return unexplained
}

// linkStats measures the network between a client and its host, across all of the client's connections.
type linkStats struct {
	network         client.Network // of the current connection; a copy, because another goroutine may read it
	earlier         connectionTotals
	inputsHaveTicks bool        // each input is meant for a particular tick, so it can be late
	lateAtStart     client.Loss // late inputs during the warm-up

	heard         bool
	heardAt       time.Duration
	silenceDown   time.Duration // the longest silence that has ended
	first, newest arrival       // the first update, and the update with the newest tick
}

// connectionTotals holds the combined figures of several connections.
type connectionTotals struct {
	lossDown, lossUp, lateInputs client.Loss
	silenceUp                    time.Duration
	measured                     bool
}

// arrival is the time at which the update for a tick arrived.
type arrival struct {
	at   time.Duration
	tick model.Tick
}

// total combines the figures of the current connection with those of the earlier connections.
func (l *linkStats) total() connectionTotals {
	return connectionTotals{
		lossDown:   l.earlier.lossDown.Add(l.network.LossDown),
		lossUp:     l.earlier.lossUp.Add(l.network.LossUp),
		lateInputs: l.earlier.lateInputs.Add(l.network.LateInputs),
		silenceUp:  max(l.earlier.silenceUp, l.network.SilenceUp),
		measured:   l.earlier.measured || l.network.Measured,
	}
}

// reconnect saves the figures of the old connection, because the new connection counts from 0.
func (l *linkStats) reconnect() {
	l.earlier = l.total()
	l.network = client.Network{}
}

// endWarmUp excludes the inputs that were late so far, while the clock was still being synchronized.
func (l *linkStats) endWarmUp() { l.lateAtStart = l.total().lateInputs }

// received records the silence before a message, and the arrival of the newest update.
func (l *linkStats) received(now time.Duration, e *client.Received) {
	// Silence counts from the first snapshot, which is the first message that can be used.
	if l.heard {
		l.silenceDown = max(l.silenceDown, now-l.heardAt)
	}
	l.heard = l.heard || e.Result.Used()
	l.heardAt = now
	if e.Channel != protocol.Datagram || !e.Result.Used() || e.Tick <= l.newest.tick {
		return
	}
	l.newest = arrival{now, e.Tick}
	if l.first.tick == 0 {
		l.first = l.newest
	}
}

// addTo adds the link's figures to the totals. A silence that is still going on counts with its length so far.
func (l *linkStats) addTo(t *totals, now time.Duration) {
	if l.heard {
		t.longest(SilenceDown, max(l.silenceDown, now-l.heardAt))
	}
	if l.newest.at > l.first.at {
		t.mean(TickRate).merge(Mean{float64(l.newest.tick - l.first.tick), (l.newest.at - l.first.at).Seconds()})
	}
	total := l.total()
	if !total.measured {
		return
	}
	t.mean(LossDown).Add(100 * total.lossDown.Fraction())
	t.mean(LossUp).Add(100 * total.lossUp.Fraction())
	t.longest(SilenceUp, total.silenceUp)
	if l.inputsHaveTicks {
		t.mean(LateInputs).Add(100 * total.lateInputs.Since(l.lateAtStart).Fraction())
	}
}
