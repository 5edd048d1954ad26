// Package measure holds what simulated runs and real runs share: the faults that a run injects, the meter that turns
// host and client events into metrics, and the report of the results.
//
// The stages of a run are:
//
//   - fault.go parses the faults. The drivers in packages sim and live inject them.
//   - meter.go receives the events of a run. shared.go adds a lock for real runs.
//   - client.go measures each client's traffic and link. frames.go compares its rendered frames with the host's world.
//   - stats.go accumulates the figures, and combines the clients' figures into metrics.
//   - metric.go names the metrics, and checks requirements on them.
//   - report.go holds the results and writes them as JSON. print.go writes them as tables.
//
// Position errors and findings need the host's world, so they are measured only if the host is in the same process.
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

// warmUp is the time after a client joins that is left out of its rates and errors.
const warmUp = time.Second

// FrameInterval is the time between the rendered frames on which metrics are sampled.
const FrameInterval = time.Second / 60

// WireStats holds the figures of a client's connections that only the driver knows.
type WireStats struct {
	Down, Up  uint64 // bytes of UDP payload so far
	Handshake time.Duration
}

// MeterConfig describes a meter.
type MeterConfig struct {
	Schema    *protocol.Schema
	Now       func() time.Duration // the clock of the host's driver
	Extension Extension            // may be nil
	// Found, if set, is called with each finding when it opens.
	Found func(*check.Finding)
	// Timeline, if set, is filled in from the first client.
	Timeline *Timeline
	// Network, if the driver knows it, turns on the quality bounds.
	Network *Network
}

// Meter measures one run. It is not safe for concurrent use.
type Meter struct {
	network     *Network
	schema      *protocol.Schema
	rate        model.Rate
	now         func() time.Duration
	extension   Extension
	group       *EntityGroup // the game's own group, or nil
	monitor     *check.Monitor
	rooms       map[*check.Room][]*ClientMeter // the clients of each open room
	clients     []*ClientMeter
	byPeer      map[protocol.PeerID]*ClientMeter
	firstTicks  map[int]model.Tick // each room's first tick
	hostIsLocal bool               // the host is in this process
	entities    Mean
	timeline    *Timeline
}

// NewMeter returns a meter with no clients yet.
func NewMeter(config MeterConfig) *Meter {
	extension := cmp.Or(config.Extension, Extension(noExtension{}))
	return &Meter{
		network: config.Network, schema: config.Schema, rate: config.Schema.TickRate, now: config.Now, extension: extension, timeline: config.Timeline, group: extension.EntityGroup(),
		monitor: check.NewMonitor(config.Schema, extension.NewRules, config.Now, config.Found),
		rooms:   map[*check.Room][]*ClientMeter{}, firstTicks: map[int]model.Tick{}, byPeer: map[protocol.PeerID]*ClientMeter{},
	}
}

// Monitor returns the checker that the meter passes its events to.
func (m *Meter) Monitor() *check.Monitor { return m.monitor }

// CountFrom sets the time, on the meter's clock, that reports and plots show as 0.
func (m *Meter) CountFrom(start time.Duration) {
	m.monitor.Start = start
	if m.timeline != nil {
		m.timeline.start = start
	}
}

// AddClient adds a client to measure. Reports of sync errors use its name, and readWireStats returns the byte counts of
// its connections. If the true network is known, the checker is told the state of this client's link.
func (m *Meter) AddClient(name string, readWireStats func() WireStats) *ClientMeter {
	checker := m.monitor.AddClient(name)
	if number := len(m.clients) + 1; m.network != nil {
		checker.Link = func() check.Link { return m.network.LinkAt(number, m.now()-m.monitor.Start) }
	}
	c := &ClientMeter{meter: m, wire: readWireStats, counts: map[Metric]int{}, probe: m.extension.NewProbe(checker), checker: checker}
	m.clients = append(m.clients, c)
	return c
}

// ObserveHost passes one of the host's events to the sync checker, and to the meter of each client that it concerns.
func (m *Meter) ObserveHost(source *host.Source, event protocol.Event) {
	// Forget a closed room first, while the monitor can still look it up.
	if _, closed := event.(*host.RoomClosed); closed {
		for _, room := range m.monitor.Rooms(source.Room) {
			delete(m.rooms, room)
		}
	}
	m.monitor.ObserveHost(source, event)
	switch e := event.(type) {
	case *host.RoomOpened:
		m.hostIsLocal = true
		delete(m.firstTicks, source.Room)
	case *host.Stepped:
		m.stepped(source.Room, e)
	case *host.Joined, *host.Left:
		delete(m.byPeer, source.Peer) // moveToRoom adds the entry once a joining client has been welcomed
	case *host.Sent, *host.InputUsed:
		if c := m.byPeer[source.Peer]; c != nil {
			c.observeHost(event)
		}
	}
}

// moveToRoom records the room and the peer id of a client that has just been welcomed. It does nothing if the host is
// in another process.
func (m *Meter) moveToRoom(c *ClientMeter, welcome *protocol.Welcome) {
	room := c.checker.Room()
	if room == nil {
		return
	}
	m.byPeer[welcome.Peer] = c
	if room == c.room {
		return
	}
	// Leave the old room, and drop the frames that were waiting for its ticks.
	if c.room != nil {
		m.rooms[c.room] = slices.DeleteFunc(m.rooms[c.room], func(other *ClientMeter) bool { return other == c })
		c.frames = frameQueue{}
	}
	c.room = room
	m.rooms[room] = append(m.rooms[room], c)
}

// stepped passes the state of a room after a tick to the game's own measurements and to the meters of the room's
// clients. After the room's warm-up it also records the number of entities.
func (m *Meter) stepped(room int, e *host.Stepped) {
	frame := e.Frame
	firstTick, known := m.firstTicks[room]
	if !known {
		firstTick = frame.Tick
		m.firstTicks[room] = firstTick
	}
	warmedUp := m.rate.Time(frame.Tick-firstTick) >= warmUp
	if warmedUp {
		m.entities.Add(float64(len(frame.Entities)))
	}
	m.extension.Stepped(frame, warmedUp)
	for _, checked := range m.monitor.Rooms(room) {
		for _, c := range m.rooms[checked] {
			c.probe.Observe(e, c.room, c.measuring)
			c.stepped(frame.Tick)
		}
	}
}

// groupOf returns the group in which an entity's position errors are counted: a group that the game defines, the
// players' avatars, or all other entities. It goes by the fields that the entity first had.
func (m *Meter) groupOf(life *check.Lifetime) groupID {
	switch fields := &life.Fields[0].Value; {
	case m.group != nil && m.group.Contains(fields):
		return gameGroup
	case m.schema.AvatarSeat(life.ID, fields) != model.NoSeat:
		return partners
	default:
		return others
	}
}

// countedEvents lists the events that a run may never reach, each with a metric that stays 0 until the event happens.
var countedEvents = []struct {
	name   string
	metric Metric
}{{"resync", SnapshotRequests}, {"reconnect", Reconnects}, {"correction", Corrections}, {"lost update", LossDown}, {"late input", LateInputs}}

// Finish ends the measurements. It returns the run, with its metrics and a list of what the run never exercised, and
// the sync checker's outcome. The checker needs the host's world, so the outcome is nil if the host is in another
// process.
func (m *Meter) Finish() (*Run, *check.Outcome) {
	run := NewRun(m.Metrics(), m.rate, m.extension.Extras())
	run.Traffic = m.traffic(run.Metrics)
	run.NotExercised = append([]string{}, m.missingKinds()...)
	for _, event := range countedEvents {
		if run.Metrics[event.metric] == 0 {
			run.NotExercised = append(run.NotExercised, event.name)
		}
	}
	if !m.hostIsLocal {
		run.NotExercised = append(run.NotExercised, "checks against the host's world")
		return run, nil
	}
	outcome := m.monitor.Finish()
	run.addFindings(outcome)
	run.NotExercised = append(run.NotExercised, outcome.NotExercised...)
	return run, outcome
}

// Metrics returns the metrics so far of all clients together, including the game's own metrics.
func (m *Meter) Metrics() Metrics {
	metrics := m.metricsOf(m.clients...)
	// Count the clients that have joined, and find the longest silence that any client reported.
	var joined int
	var silence time.Duration
	for _, c := range m.clients {
		if c.joined {
			joined++
		}
		silence = max(silence, c.longestSilence)
	}
	if joined == 0 {
		clear(metrics) // counts of 0 would look like a clean run
	} else {
		metrics[MissingKinds] = float64(len(m.missingKinds()))
		m.extension.Report(metrics)
	}
	metrics[Clients] = float64(joined)
	if silence > 0 {
		metrics[Silence] = round4(milliseconds(silence))
	}
	m.entities.Report(metrics, Entities)
	return metrics
}

// missingKinds lists the kinds of message that got through for no client. A snapshot request counts once it has been
// answered. The game's own messages are left out, because a bot need not send any.
func (m *Meter) missingKinds() (missing []string) {
	for _, kind := range m.schema.Kinds() {
		if kind != protocol.KindMessage && !slices.ContainsFunc(m.clients, func(c *ClientMeter) bool { return c.kindArrived[kind] }) {
			missing = append(missing, m.schema.KindName(kind))
		}
	}
	return missing
}

// spread returns the percentiles of the network metrics across the clients.
func (m *Meter) spread() map[Metric]Spread {
	// Collect each client's own value of each metric.
	values := map[Metric][]float64{}
	for _, c := range m.clients {
		metrics := m.metricsOf(c)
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
		spread[name] = spreadOf(values[name])
	}
	return spread
}

// milliseconds returns d in milliseconds, with the fraction.
func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// bitsByKind counts the bits sent in one direction for each kind of message.
type bitsByKind [protocol.KindCount]int64

// add counts a message's bits under each kind of content that the message carries.
func (counts *bitsByKind) add(message *protocol.Envelope) {
	for kind, bits := range message.Bits {
		counts[kind] += int64(bits)
	}
}

// traffic divides the run's mean bytes per second among the kinds of message. It returns nil if no traffic was
// measured.
func (m *Meter) traffic(metrics Metrics) *Traffic {
	if _, measured := metrics[DownBytes]; !measured {
		return nil
	}
	return &Traffic{
		Down: m.ratesByKind(metrics[DownBytes], func(c *ClientMeter) *bitsByKind { return &c.down }),
		Up:   m.ratesByKind(metrics[UpBytes], func(c *ClientMeter) *bitsByKind { return &c.up }),
	}
}

// ratesByKind returns the bytes per second of each kind of message in one direction, averaged over the clients. bitsOf
// selects the direction, and totalRate is its whole traffic in bytes per second. The part of totalRate that belongs to
// no message is reported as Overhead.
func (m *Meter) ratesByKind(totalRate float64, bitsOf func(*ClientMeter) *bitsByKind) map[string]float64 {
	rates := map[string]float64{}
	for _, kind := range m.schema.Kinds() {
		var rate Mean
		for _, c := range m.clients {
			if seconds := c.measuredSeconds(); seconds > 0 {
				rate.Add(float64(bitsOf(c)[kind]) / 8 / seconds)
			}
		}
		// Subtract each kind's mean rate from the total, which leaves the overhead.
		if rate.sum > 0 {
			rates[m.schema.KindName(kind)] = round4(rate.sum / rate.count)
			totalRate -= rate.sum / rate.count
		}
	}
	if totalRate > 0 { // it can be negative if messages are still queued
		rates[Overhead] = round4(totalRate)
	}
	return rates
}

// Extension adds a game's own checks and metrics to one run.
type Extension interface {
	// Extras describes the extension's metrics and checks.
	Extras() Extras
	// NewRules returns the game's checker rules for one room.
	NewRules(*check.History) check.Rules
	// NewProbe is called once for each client.
	NewProbe(*check.Client) Probe
	// EntityGroup returns the entities whose position errors get their own metrics, or nil.
	EntityGroup() *EntityGroup
	// Stepped is called with each frame of each room. warm is true once the room's warm-up is over.
	Stepped(f *protocol.Frame, warm bool)
	// Report adds the extension's metrics so far.
	Report(Metrics)
}

// EntityGroup selects some entities, and names the metrics for their mean position error and their stutter.
type EntityGroup struct {
	Contains       func(*model.Fields) bool
	Error, Stutter Metric
}

// Probe is the part of an extension that measures one client.
type Probe interface {
	// Observe is called with the client's events, and with each [host.Stepped] of its room. room is nil if the host is
	// in another process. warm is true once the client's warm-up is over.
	Observe(event protocol.Event, room *check.Room, warm bool)
	// InputApplied is called once for each frame rendered in the current room, in order. It gives the host's time at
	// which that frame's input took effect.
	InputApplied(model.FracTick)
}

// noExtension is the Extension and the Probe of a game that has none.
type noExtension struct{}

// These methods add no metrics and no checks.
func (noExtension) Extras() Extras                            { return Extras{} }
func (noExtension) NewRules(*check.History) check.Rules       { return nil }
func (noExtension) NewProbe(*check.Client) Probe              { return noExtension{} }
func (noExtension) EntityGroup() *EntityGroup                 { return nil }
func (noExtension) Stepped(*protocol.Frame, bool)             {}
func (noExtension) Report(Metrics)                            {}
func (noExtension) Observe(protocol.Event, *check.Room, bool) {}
func (noExtension) InputApplied(model.FracTick)               {}
