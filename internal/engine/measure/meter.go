// Package measure turns the events of hosts and clients into metrics.
//
// The simulator and real runs use the same meter. Errors and the audit need the
// host's truth, so they are measured only when the host is in this process.
package measure

import (
	"cmp"
	"slices"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// warmUp is left out of each client's rates and errors.
const warmUp = time.Second

// FrameInterval is the time between the frames that metrics are sampled on.
const FrameInterval = time.Second / 60

// WireStats is what a driver knows of a client's connections.
type WireStats struct {
	Down, Up  uint64 // bytes of UDP payload so far
	Handshake time.Duration
}

// MeterConfig describes a meter.
type MeterConfig struct {
	Schema    *protocol.Schema
	Now       func() time.Duration // the clock of the host's driver
	Extension Extension            // or nil
	// Found, if set, hears of each of the audit's findings as it begins.
	Found func(*check.Finding)
}

// Meter measures one run. It is not safe for concurrent use.
type Meter struct {
	schema    *protocol.Schema
	rate      model.Rate
	now       func() time.Duration
	extension Extension
	featured  *EntityGroup
	auditor   *check.Monitor
	rooms     map[*check.Room][]*ClientMeter // that are open
	gauges    []*ClientMeter
	byPeer    map[protocol.PeerID]*ClientMeter
	opened    map[int]model.Tick // each room's first tick
	hosted    bool
	entities  Mean
	// Timeline, if set before the run, is filled from the first client.
	Timeline *Timeline
}

// NewMeter returns a meter with no clients yet.
func NewMeter(config MeterConfig) *Meter {
	extension := cmp.Or(config.Extension, Extension(noExtension{}))
	return &Meter{
		schema: config.Schema, rate: config.Schema.TickRate, now: config.Now, extension: extension, featured: extension.EntityGroup(),
		auditor: check.NewMonitor(config.Schema, extension.NewRules, config.Now, config.Found),
		rooms:   map[*check.Room][]*ClientMeter{}, opened: map[int]model.Tick{}, byPeer: map[protocol.PeerID]*ClientMeter{},
	}
}

// Monitor returns the one that the meter feeds.
func (m *Meter) Monitor() *check.Monitor { return m.auditor }

// CountFrom makes a time of the driver's the 0 of findings and of the timeline.
func (m *Meter) CountFrom(zero time.Duration) {
	m.auditor.Start = zero
	if m.Timeline != nil {
		m.Timeline.zero = zero
	}
}

// AddClient adds a client. Its name is only for findings.
func (m *Meter) AddClient(name string) *ClientMeter {
	g := &ClientMeter{meter: m, probe: m.extension.NewProbe(), audit: m.auditor.AddClient(name)}
	m.gauges = append(m.gauges, g)
	return g
}

// ObserveHost takes one of the host's events.
func (m *Meter) ObserveHost(who *host.Source, event protocol.Event) {
	if _, closed := event.(*host.RoomClosed); closed {
		delete(m.rooms, m.auditor.Room(who.Room))
	}
	m.auditor.ObserveHost(who, event)
	switch e := event.(type) {
	case *host.RoomOpened:
		m.hosted = true
		delete(m.opened, who.Room)
	case *host.Stepped:
		m.stepped(who.Room, e)
	case *host.Joined, *host.Left:
		delete(m.byPeer, who.Peer)
	case *host.Sent, *host.InputUsed:
		if g := m.byPeer[who.Peer]; g != nil {
			g.host(event)
		}
	}
}

// seat follows a client to the room and the connection that it has just been welcomed to.
func (m *Meter) seat(g *ClientMeter, welcome *protocol.Welcome) {
	room := g.audit.Room()
	if room == nil {
		return
	}
	m.byPeer[welcome.Peer] = g
	if room == g.room {
		return
	}
	if g.room != nil {
		m.rooms[g.room] = slices.DeleteFunc(m.rooms[g.room], func(other *ClientMeter) bool { return other == g })
		g.pictures = pictures{}
	}
	g.room = room
	m.rooms[room] = append(m.rooms[room], g)
}

func (m *Meter) stepped(room int, e *host.Stepped) {
	f := e.Frame
	first, known := m.opened[room]
	if !known {
		first = f.Tick
		m.opened[room] = first
	}
	warm := m.rate.Time(f.Tick-first) >= warmUp
	if warm {
		m.entities.Add(float64(len(f.Entities)))
	}
	m.extension.Stepped(f, warm)
	for _, g := range m.rooms[m.auditor.Room(room)] {
		g.probe.Observe(e, g.room, g.measuring)
		g.stepped(f)
	}
}

func (m *Meter) sortOf(life *check.Lifetime) entityGroup {
	switch fields := &life.Fields[0].Value; {
	case m.featured != nil && m.featured.Contains(fields):
		return featured
	case m.schema.AvatarSeat(life.ID, fields) != model.NoSeat:
		return partners
	default:
		return others
	}
}

// Finish ends the audit, and returns the run as it was measured. It returns no outcome if the host is elsewhere.
func (m *Meter) Finish() (*Run, *check.Outcome) {
	run := NewRun(m.Metrics(), m.rate, m.extension.Extras())
	run.Traffic = m.traffic(run.Metrics)
	if !m.hosted {
		return run, nil
	}
	outcome := m.auditor.Finish()
	run.addFindings(outcome)
	return run, outcome
}

// Metrics returns the figures of all clients together.
func (m *Meter) Metrics() Metrics {
	var all tally
	var joined int
	var resume time.Duration
	for _, g := range m.gauges {
		all.merge(g.finish())
		if g.joined {
			joined++
		}
		resume = max(resume, g.longestSilence)
	}
	metrics := all.metrics(m.featured)
	if joined == 0 {
		clear(metrics)
	} else {
		metrics[MissingKinds] = float64(len(m.MissingKinds()))
		m.extension.Report(metrics)
	}
	metrics[Clients] = float64(joined)
	if resume > 0 {
		metrics[Silence] = tidy(milliseconds(resume))
	}
	m.entities.Report(metrics, Entities)
	return metrics
}

// MissingKinds lists the kinds of message that no client has had. A request counts once it is answered.
func (m *Meter) MissingKinds() (missing []string) {
	for _, kind := range m.schema.Kinds() {
		arrived := false
		for _, g := range m.gauges {
			arrived = arrived || g.kinds[kind]
		}
		if !arrived {
			missing = append(missing, m.schema.KindName(kind))
		}
	}
	return missing
}

// Spread returns how the metrics of the link vary across clients.
func (m *Meter) Spread() map[Metric]Spread {
	values := map[Metric][]float64{}
	for _, g := range m.gauges {
		metrics := g.finish().metrics(m.featured)
		for _, name := range []Metric{
			Handshake, RoundTrip, Jitter, LossDown, LossUp, UpdateRate, StateAge,
			LateInputs, SilenceDown, SilenceUp,
		} {
			if value, ok := metrics[name]; ok {
				values[name] = append(values[name], value)
			}
		}
	}
	spread := map[Metric]Spread{}
	for name := range values {
		spread[name] = SpreadOf(values[name])
	}
	return spread
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
