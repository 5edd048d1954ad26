package measure

import (
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// updateRing is how many recent ticks a meter remembers, so that it counts each tick's update only once.
const updateRing = 256

// ClientMeter measures one client.
type ClientMeter struct {
	meter       *Meter
	wire        func() WireStats
	checker     *check.Client
	room        *check.Room // nil if the host is in another process
	probe       Probe
	link        linkStats
	stats       frameStats
	frames      frameQueue
	audit       correctionAudit // used only if the host is in another process
	counts      map[Metric]int
	kindArrived [protocol.KindCount]bool // the kinds of message that have got through

	joined         bool
	joinedAt       time.Duration
	longestSilence time.Duration

	// The remaining fields count from the end of the warm-up.
	measuring      bool
	measuringSince time.Duration
	wireBefore     WireStats
	payload        int // bytes received
	down, up       bitsByKind
	updates        int
	updateTicks    [updateRing]model.Tick // the ticks whose update has been counted, indexed by tick modulo updateRing
	motionTick     model.Tick             // the last tick counted in stats.motionBits
}

// Observe updates the client's counters and statistics with one of its events. It also passes the event to the sync
// checker and to the game's own measurements.
func (c *ClientMeter) Observe(event protocol.Event) {
	c.checker.Observe(event)
	if c.room == nil { // the host is remote, so the checker cannot judge prediction corrections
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
		if e.Pushed {
			c.counts[Pushes]++
		} else {
			c.counts[Corrections]++
		}
	case *client.ResyncRequested:
		c.counts[SnapshotRequests]++
		// The cause of the request says whether the client found a wrong value or lacked an entity.
		if e.Cause.IsDesync() {
			c.counts[Desyncs]++
		} else if e.Cause == protocol.UnknownID {
			c.counts[LostSpawns]++
		}
	case *client.Resynced:
		c.kindArrived[protocol.KindRequest] = true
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

// RecentMessages returns the last messages that the host sent this client. If entity is not 0, it selects the messages
// about that entity.
func (c *ClientMeter) RecentMessages(entity model.EntityID) []check.Note {
	return c.checker.RecentMessages(entity)
}

// received records a message from the host. It counts the message's bytes, counts one update for each tick however many
// datagrams carry that tick, and notes which kinds of content have reached the client.
func (c *ClientMeter) received(e *client.Received) {
	c.link.received(c.meter.now(), e)
	// If the host is in this process, observeHost counts the bytes as they are sent instead.
	if c.measuring && c.room == nil {
		c.countDown(&e.Envelope)
	}
	// An update that came too late to apply still counts. The ring remembers which ticks have been counted.
	isUpdate := e.Channel == protocol.Datagram && !e.Keepalive && (e.Result.Used() || e.Result == client.TooLate)
	if countedTick := &c.updateTicks[uint64(e.Tick)%updateRing]; isUpdate && *countedTick != e.Tick {
		*countedTick = e.Tick
		if c.measuring {
			c.updates++
		}
	}
	if !e.Result.Used() {
		return
	}
	for kind, bits := range e.Bits {
		// Every datagram's header counts as motion bits, so motion has arrived only if there are samples.
		c.kindArrived[kind] = c.kindArrived[kind] || bits > 0 && (protocol.Kind(kind) != protocol.KindMotion || len(e.Samples) > 0)
	}
	// Time sync replies to the client's inputs, so it proves that inputs got through.
	c.kindArrived[protocol.KindInput] = c.kindArrived[protocol.KindClock]
	if e.Bits[protocol.KindChecksum] > 0 {
		c.counts[Checksums]++
	}
}

// rendered samples the round-trip time, the jitter and the age of the newest state on each rendered frame. If the host
// is in this process, it queues the frame for comparison with the host's world. The first frame after the warm-up
// period starts the measurements.
func (c *ClientMeter) rendered(e *client.Rendered) {
	now := c.meter.now()
	if !c.measuring && now >= c.joinedAt+warmUp {
		c.measuring = true
		c.measuringSince, c.wireBefore = now, c.wire()
		c.link.endWarmUp()
	}
	network := e.Replica.Network()
	// The client's counts restart at 0 with each connection.
	c.counts[HealthChecksums] += int(max(0, network.HealthChecksums-c.link.network.HealthChecksums))
	c.counts[PositionChecksums] += int(max(0, network.PositionChecksums-c.link.network.PositionChecksums))
	c.link.network = network
	// Use the client's estimate of the host's time, unless the host is in this process and its time is known.
	hostTime := c.meter.rate.FracTickAt(e.Now + network.ClockOffset)
	if c.room != nil {
		hostTime = c.meter.rate.FracTickAt(now - c.room.Origin)
		c.frames.add(e, hostTime, c.measuring)
	}
	if !c.measuring {
		return
	}
	// The state's age is how far the newest tick received lags behind the host's time.
	age := max(0, milliseconds(c.meter.rate.FracTime(hostTime-model.FracTick(network.NewestTick))))
	c.stats.stateAge.Add(age)
	if network.Measured {
		c.stats.roundTrip.Add(milliseconds(network.RoundTrip))
		c.stats.jitter.Add(milliseconds(network.Jitter))
	}
	if timeline := c.timeline(); timeline != nil {
		timeline.addFrame(now, age, c.wire().Down)
	}
}

// timeline returns the timeline that this client fills in, or nil. Only the first client has a timeline.
func (c *ClientMeter) timeline() *Timeline {
	if c != c.meter.clients[0] {
		return nil
	}
	return c.meter.timeline
}

// observeHost records a host event that concerns this client: the use of one of its inputs, or a message sent to it.
// The messages also give the mean number of motion bits per entity and update.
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
			if e.Tick != c.motionTick { // an update may take several datagrams, so count the entities once per tick
				c.motionTick = e.Tick
				bits.count += float64(c.room.Entities)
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
	return (c.meter.now() - c.measuringSince).Seconds()
}

// addTo adds the client's figures so far to the totals of all clients. Rates cover only the time since the warm-up.
func (c *ClientMeter) addTo(total *totals) {
	total.stats.merge(&c.stats)
	for _, name := range countMetrics {
		total.metrics[name] += float64(c.counts[name])
	}
	if !c.joined {
		return
	}
	wire := c.wire()
	total.mean(Handshake).Add(milliseconds(wire.Handshake))
	if seconds := c.measuredSeconds(); seconds > 0 {
		total.mean(DownBytes).Add(float64(wire.Down-c.wireBefore.Down) / seconds)
		total.mean(UpBytes).Add(float64(wire.Up-c.wireBefore.Up) / seconds)
		total.mean(DownPayload).Add(float64(c.payload) / seconds)
		total.mean(UpdateRate).Add(float64(c.updates) / seconds)
	}
	c.link.addTo(total, c.meter.now())
}

// correctionAudit finds the corrections that no late input explains, without access to the host.
//
// A prediction starts from the last confirmed avatar. It is exact unless the host stepped a later tick without that
// tick's input. Each time sync has the host's count of such ticks, so a correction is unexplained if the count is the
// same before the confirmed tick and after the corrected tick.
type correctionAudit struct {
	replica                        *client.Replica
	lastTimeSync                   protocol.TimeSync // the newest
	confirmedTick, newestInputTick model.Tick        // the newest ticks of an avatar from the host and of an input
	doubtfulUntil                  model.Tick        // up to this tick, the host may have used other inputs than the client did
	pending                        int               // the corrections that wait for the next time sync
}

// observe records one of the client's events, to find prediction corrections that no late input explains. A correction
// stays pending until the host next reports its count of late inputs. observe returns how many pending corrections this
// event shows to be unexplained.
func (a *correctionAudit) observe(event protocol.Event) (unexplained int) {
	switch e := event.(type) {
	case *client.InputIssued:
		if e.Stamp <= a.newestInputTick { // the clock has stepped back, and the host may still use the withdrawn inputs
			a.doubtfulUntil = max(a.doubtfulUntil, a.newestInputTick)
		}
		a.newestInputTick = e.Stamp
	case *client.Corrected:
		// The prediction must have started after the last tick whose input is in doubt.
		if a.confirmedTick >= a.doubtfulUntil && !e.Pushed && !e.LevelChanged {
			a.pending++
		}
	case *client.Received:
		if e.Result.Used() {
			return a.received(e)
		}
	}
	return 0
}

// received records a message that the client has applied. If it is the newest datagram and has a time sync, which
// carries the host's count of late inputs, it decides the pending prediction corrections. If the count has not changed,
// no late input explains them, and received returns their number. Otherwise they are excused, and so is any later
// correction of a prediction that started before this tick.
func (a *correctionAudit) received(e *client.Received) (unexplained int) {
	if e.Replica != a.replica { // the host counts from 0 on each connection
		*a = correctionAudit{replica: e.Replica}
	}
	if e.Avatar.Present {
		a.confirmedTick = max(a.confirmedTick, e.Avatar.Value.Stamp)
	}
	if !e.TimeSync.Present || e.Result != client.Applied {
		return 0
	}
	if a.lastTimeSync.Counting && a.lastTimeSync.LateInputs == e.TimeSync.Value.LateInputs {
		unexplained = a.pending
	} else {
		a.doubtfulUntil = max(a.doubtfulUntil, e.Tick)
	}
	a.lastTimeSync, a.pending = e.TimeSync.Value, 0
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

// endWarmUp saves the count of late inputs so far, which is later subtracted. Those inputs were late only because the
// clock was still being synchronized.
func (l *linkStats) endWarmUp() { l.lateAtStart = l.total().lateInputs }

// received records the arrival of a message from the host. It tracks the longest gap between messages, and the first
// and the newest update, from which the host's tick rate is computed.
func (l *linkStats) received(now time.Duration, e *client.Received) {
	// Silence counts from the first snapshot, which is the first message that can be used.
	if l.heard {
		l.silenceDown = max(l.silenceDown, now-l.heardAt)
	}
	l.heard = l.heard || e.Result.Used()
	l.heardAt = now
	// Only an applied update with a newer tick counts towards the tick rate.
	if e.Channel != protocol.Datagram || !e.Result.Used() || e.Tick <= l.newest.tick {
		return
	}
	l.newest = arrival{now, e.Tick}
	if l.first.tick == 0 {
		l.first = l.newest
	}
}

// addTo adds one client's silences, tick rate, loss and late inputs to the totals of all clients. A silence that is
// still going on counts with its length so far. Figures that have not been measured yet are left out.
func (l *linkStats) addTo(all *totals, now time.Duration) {
	if l.heard {
		all.recordMax(SilenceDown, max(l.silenceDown, now-l.heardAt))
	}
	if l.newest.at > l.first.at {
		// Ticks divided by seconds is the tick rate.
		all.mean(TickRate).merge(Mean{sum: float64(l.newest.tick - l.first.tick), count: (l.newest.at - l.first.at).Seconds()})
	}
	link := l.total()
	if !link.measured {
		return
	}
	all.mean(LossDown).Add(100 * link.lossDown.Fraction())
	all.mean(LossUp).Add(100 * link.lossUp.Fraction())
	all.recordMax(SilenceUp, link.silenceUp)
	if l.inputsHaveTicks {
		all.mean(LateInputs).Add(100 * link.lateInputs.Since(l.lateAtStart).Fraction())
	}
}
