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
	// Wire reads the client's connections. The driver sets it.
	Wire func() WireStats

	meter *Meter
	audit *check.Client
	room  *check.Room // nil when the host is elsewhere
	probe Probe
	path  linkStats
	tally tally
	kinds [protocol.KindCount]bool

	joined         bool
	joinedAt       time.Duration
	longestSilence time.Duration

	// These start after the warm-up.
	measuring   bool
	since       time.Duration
	wireBefore  WireStats
	payload     int
	down, up    flow
	updates     int
	updateTicks [256]model.Tick // round and round: the ticks that have been counted
	motionTick  model.Tick
	entities    int // in the host's newest frame

	pictures pictures
}

// Observe takes one of the client's events.
func (g *ClientMeter) Observe(event protocol.Event) {
	g.audit.Observe(event)
	counts := &g.tally.counts
	switch e := event.(type) {
	case *client.Received:
		g.received(e)
	case *client.Rendered:
		g.drawn(e)
	case *client.SentToHost:
		if g.measuring {
			g.up[e.Kind] += 8 * int64(e.Bytes)
		}
	case *client.Corrected:
		counts[corrections]++
	case *client.ResyncRequested:
		counts[requests]++
		if e.Cause.IsDesync() {
			counts[desyncs]++
		} else if e.Cause == protocol.UnknownID {
			counts[lostSpawns]++
		}
	case *client.Resynced:
		g.kinds[protocol.KindRequest] = true
	case *client.SilenceEnded:
		g.longestSilence = max(g.longestSilence, e.After)
	case *client.Welcomed:
		g.meter.seat(g, &e.Welcome)
		g.path.timesInputs = e.Settings.ClockSync && e.Seat != model.NoSeat
		switch {
		case e.Resumed:
			counts[reconnects]++
			g.path.reconnect()
		case g.joined:
			g.path.reconnect() // a new process
		default:
			g.joined, g.joinedAt = true, g.meter.now()
		}
	}
	g.probe.Observe(event, g.room, g.measuring)
}

func (g *ClientMeter) received(e *client.Received) {
	g.path.hear(g.meter.now(), e)
	if g.measuring && g.room == nil {
		g.countDown(&e.Envelope)
	}
	isUpdate := e.Channel == protocol.Datagram && !e.Keepalive && (e.Result.Used() || e.Result == client.TooLate)
	if seen := &g.updateTicks[uint8(e.Tick)]; isUpdate && *seen != e.Tick {
		*seen = e.Tick
		if g.measuring {
			g.updates++
		}
	}
	if !e.Result.Used() {
		return
	}
	for kind, bits := range e.Bits {
		// Every datagram has a header, which counts as motion.
		g.kinds[kind] = g.kinds[kind] || bits > 0 && (protocol.Kind(kind) != protocol.KindMotion || len(e.Samples) > 0)
	}
	// The host echoes the stamps of the inputs that reach it.
	g.kinds[protocol.KindInput] = g.kinds[protocol.KindClock]
	if e.Bits[protocol.KindChecksum] > 0 {
		g.tally.counts[checksums]++
	}
}

func (g *ClientMeter) drawn(e *client.Rendered) {
	now := g.meter.now()
	if !g.measuring && now >= g.joinedAt+warmUp {
		g.measuring = true
		g.since, g.wireBefore = now, g.Wire()
		g.path.endWarmUp()
	}
	network := e.Replica.Network()
	// Each connection counts from 0.
	g.tally.counts[healthSums] += int(max(0, network.HealthChecksums-g.path.network.HealthChecksums))
	g.path.network = network
	present := g.meter.rate.FracTickAt(e.Now + network.ClockOffset)
	if g.room != nil {
		present = g.meter.rate.FracTickAt(now - g.room.Origin)
		g.pictures.add(e, present, g.measuring)
	}
	if !g.measuring {
		return
	}
	age := max(0, milliseconds(g.meter.rate.FracTime(present-model.FracTick(network.NewestTick))))
	g.tally.stateAge.Add(age)
	if network.Measured {
		g.tally.means[roundTrip].Add(milliseconds(network.RoundTrip))
		g.tally.means[jitter].Add(milliseconds(network.Jitter))
	}
	if t := g.timeline(); t != nil {
		t.frame(now, age, g.Wire().Down)
	}
}

func (g *ClientMeter) timeline() *Timeline {
	if g != g.meter.gauges[0] {
		return nil
	}
	return g.meter.Timeline
}

// host takes one of the host's events about this client.
func (g *ClientMeter) host(event protocol.Event) {
	switch e := event.(type) {
	case *host.InputUsed:
		g.pictures.used(e)
	case *host.Sent:
		if !g.measuring {
			return
		}
		g.countDown(&e.Envelope)
		if e.Channel == protocol.Datagram {
			bits := &g.tally.means[motionBits]
			bits.sum += float64(e.Bits[protocol.KindMotion])
			if e.Tick != g.motionTick {
				g.motionTick = e.Tick
				bits.count += float64(g.entities)
			}
		}
	}
}

func (g *ClientMeter) countDown(message *protocol.Envelope) {
	g.payload += message.Bytes
	g.down.add(message)
}

func (g *ClientMeter) measuredSeconds() float64 {
	if !g.measuring {
		return 0
	}
	return (g.meter.now() - g.since).Seconds()
}

// finish returns the tally with the rates worked out.
func (g *ClientMeter) finish() *tally {
	t := &g.tally
	if !g.joined {
		return t
	}
	wire := g.Wire()
	t.means[handshake] = Mean{milliseconds(wire.Handshake), 1}
	if seconds := g.measuredSeconds(); seconds > 0 {
		t.means[downBytes] = Mean{float64(wire.Down-g.wireBefore.Down) / seconds, 1}
		t.means[upBytes] = Mean{float64(wire.Up-g.wireBefore.Up) / seconds, 1}
		t.means[downPayload] = Mean{float64(g.payload) / seconds, 1}
		t.means[updateRate] = Mean{float64(g.updates) / seconds, 1}
	}
	g.path.report(g.meter.now(), t)
	return t
}
