package measure

import (
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/client"
	"ghostfire/world"
)

// Gauge measures one client.
type Gauge struct {
	// Wire reads the client's connections. The driver sets it.
	Wire func() Wire

	meter *Meter
	audit *audit.Client
	room  *audit.Room // nil when the host is elsewhere
	seat  world.Seat
	path  path
	tally tally
	kinds [snapshot.KindCount]bool

	joined         bool
	joinedAt       time.Duration
	longestSilence time.Duration

	// These start after the warm-up.
	measuring   bool
	since       time.Duration
	wireBefore  Wire
	payload     int
	updates     int
	updateTicks [256]world.Tick // round and round: the ticks that have been counted
	motionTick  world.Tick
	entities    int // in the host's newest frame

	pictures pictures
	answers  answers
}

// Client takes one of the client's events.
func (g *Gauge) Client(event snapshot.Event) {
	g.audit.Take(event)
	counts := &g.tally.counts
	switch e := event.(type) {
	case *snapshot.Received:
		g.received(e)
	case *client.Drawn:
		g.drawn(e)
	case *snapshot.Corrected:
		counts[corrections]++
	case *snapshot.Changed:
		switch e.Kind {
		case snapshot.KindShield:
			counts[shieldUpdates]++
		case snapshot.KindPhase:
			counts[bossPhases]++
		default:
		}
	case *snapshot.Requested:
		if counts[requests]++; e.Cause.IsDesync() {
			counts[desyncs]++
		} else if e.Cause == snapshot.UnknownID {
			counts[lostSpawns]++
		}
	case *snapshot.Resynced:
		g.kinds[snapshot.KindRequest] = true
	case *client.CameBack:
		g.longestSilence = max(g.longestSilence, e.After)
	case *client.Welcomed:
		g.meter.seat(g, &e.Welcome)
		g.path.timesInputs = e.Settings.ClockSync && e.Seat != world.NoSeat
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
}

func (g *Gauge) received(e *snapshot.Received) {
	g.path.hear(g.meter.now(), e)
	if g.measuring && g.room == nil {
		g.payload += e.Bytes
	}
	if seen := &g.updateTicks[uint8(e.Tick)]; e.Carrier == snapshot.Datagram && !e.Bare && (e.Fate.Used() || e.Fate == snapshot.TooLate) && *seen != e.Tick {
		if *seen = e.Tick; g.measuring {
			g.updates++
		}
	}
	if !e.Fate.Used() {
		return
	}
	for kind, bits := range e.Bits {
		// Every datagram has a header, which counts as motion.
		g.kinds[kind] = g.kinds[kind] || bits > 0 && (snapshot.Kind(kind) != snapshot.KindMotion || len(e.Samples) > 0)
	}
	// The host echoes the stamps of the inputs that reach it.
	g.kinds[snapshot.KindInput] = g.kinds[snapshot.KindClock]
	if e.Bits[snapshot.KindChecksum] > 0 {
		g.tally.counts[checksums]++
	}
}

func (g *Gauge) drawn(e *client.Drawn) {
	now := g.meter.now()
	if !g.measuring && now >= g.joinedAt+warmUp {
		g.measuring, g.since, g.wireBefore = true, now, g.Wire()
		g.path.endWarmUp()
	}
	network := e.Replica.Network()
	// Each connection counts from 0.
	g.tally.counts[healthSums] += int(max(0, network.HealthSums-g.path.network.HealthSums))
	g.path.network = network
	present := world.Clock.MomentAt(e.Now + network.ClockOffset)
	if g.room != nil {
		present = world.Clock.MomentAt(now - g.room.Origin)
		g.pictures.add(e, present, g.measuring, &g.room.History)
	}
	if !g.measuring {
		return
	}
	age := max(0, milliseconds(world.Clock.MomentTime(present-world.Moment(network.NewestTick))))
	g.tally.stateAge.Add(age)
	if network.Measured {
		g.tally.means[roundTrip].add(milliseconds(network.RoundTrip))
		g.tally.means[jitter].add(milliseconds(network.Jitter))
	}
	g.answers.see(e, &g.tally.means[inputDelay])
	if t := g.timeline(); t != nil {
		t.frame(now, age, g.Wire().Down)
	}
}

func (g *Gauge) timeline() *Timeline {
	if g != g.meter.gauges[0] {
		return nil
	}
	return g.meter.Timeline
}

// host takes one of the host's events about this client.
func (g *Gauge) host(event snapshot.Event) {
	switch e := event.(type) {
	case *snapshot.InputUsed:
		g.pictures.used(e)
	case *snapshot.Sent:
		if !g.measuring {
			return
		}
		g.payload += e.Bytes
		if e.Carrier == snapshot.Datagram {
			bits := &g.tally.means[motionBits]
			if bits.sum += float64(e.Bits[snapshot.KindMotion]); e.Tick != g.motionTick {
				g.motionTick, bits.count = e.Tick, bits.count+float64(g.entities)
			}
		}
	}
}

// finish returns the tally with the rates worked out.
func (g *Gauge) finish() *tally {
	t := &g.tally
	if !g.joined {
		return t
	}
	wire := g.Wire()
	t.means[handshake] = mean{milliseconds(wire.Handshake), 1}
	if seconds := (g.meter.now() - g.since).Seconds(); g.measuring && seconds > 0 {
		t.means[downBytes] = mean{float64(wire.Down-g.wireBefore.Down) / seconds, 1}
		t.means[upBytes] = mean{float64(wire.Up-g.wireBefore.Up) / seconds, 1}
		t.means[downPayload], t.means[updateRate] = mean{float64(g.payload) / seconds, 1}, mean{float64(g.updates) / seconds, 1}
	}
	g.path.report(g.meter.now(), t)
	return t
}
