// Package measure turns the events of hosts and clients into metrics.
//
// The simulator and real runs use the same meter. Errors and the audit need the
// host's truth, so they are measured only when the host is in this process.
package measure

import (
	"math/bits"
	"slices"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/report"
	"ghostfire/world"
)

// warmUp is left out of each client's rates and errors.
const warmUp = time.Second

// bulletCensusGap is the ticks between counts of the bullets, which live for seconds.
const bulletCensusGap = 5

// FrameGap is the time between the frames that metrics are sampled on.
const FrameGap = time.Second / 60

// Wire is what a driver knows of a client's connections.
type Wire struct {
	Down, Up  uint64 // bytes of UDP payload so far
	Handshake time.Duration
}

// Meter measures one run. It is not safe for concurrent use.
type Meter struct {
	now               func() time.Duration
	auditor           *audit.Auditor
	rooms             map[*audit.Room][]*Gauge // that are open
	gauges            []*Gauge
	byName            map[string]*Gauge
	byPeer            map[snapshot.PeerID]*Gauge
	opened            map[int]world.Tick // each room's first tick
	hosted            bool
	entities, bullets mean
	hits              int
	// Timeline, if set before the run, is filled from the first client.
	Timeline *Timeline
}

// New returns a meter that reads the host's driver's clock. It passes each of the audit's findings to found, as it begins.
func New(now func() time.Duration, found func(*audit.Finding)) *Meter {
	return &Meter{
		now: now, auditor: audit.New(now, found), rooms: map[*audit.Room][]*Gauge{}, opened: map[int]world.Tick{},
		byName: map[string]*Gauge{}, byPeer: map[snapshot.PeerID]*Gauge{},
	}
}

// Auditor returns the one that the meter feeds.
func (m *Meter) Auditor() *audit.Auditor { return m.auditor }

// Gauge adds a client, whose name no other in the run has.
func (m *Meter) Gauge(name string) *Gauge {
	g := &Gauge{meter: m, seat: world.NoSeat, audit: m.auditor.Client(name)}
	m.gauges = append(m.gauges, g)
	m.byName[name] = g
	return g
}

// Host takes one of the host's events.
func (m *Meter) Host(who *host.Who, event snapshot.Event) {
	if _, closed := event.(*host.RoomClosed); closed {
		delete(m.rooms, m.auditor.Room(who.Room))
	}
	m.auditor.Host(who, event)
	switch e := event.(type) {
	case *host.RoomOpened:
		m.hosted = true
		delete(m.opened, who.Room)
	case *host.Stepped:
		m.stepped(who.Room, e.Frame)
	case *host.Joined, *host.Left:
		delete(m.byPeer, who.Peer)
	case *snapshot.Sent, *snapshot.InputUsed:
		if g := m.byPeer[who.Peer]; g != nil {
			g.host(event)
		}
	}
}

// seat follows a client to the room and the connection that it has just been welcomed to.
func (m *Meter) seat(g *Gauge, welcome *snapshot.Welcome) {
	room := g.audit.Room()
	if room == nil {
		return
	}
	m.byPeer[welcome.Peer] = g
	g.seat = welcome.Seat
	if room == g.room {
		return
	}
	if g.room != nil {
		m.rooms[g.room] = slices.DeleteFunc(m.rooms[g.room], func(other *Gauge) bool { return other == g })
		g.pictures = pictures{unseen: g.unseen()}
	}
	g.room = room
	m.rooms[room] = append(m.rooms[room], g)
}

func (m *Meter) stepped(room int, f *world.Frame) {
	first, known := m.opened[room]
	if !known {
		first = f.Tick
		m.opened[room] = first
	}
	m.hits += len(f.Hits)
	if world.Clock.Time(f.Tick-first) >= warmUp {
		m.entities.add(float64(len(f.Entities)))
		if f.Tick%bulletCensusGap == 0 {
			m.bullets.add(float64(countBullets(f)))
		}
	}
	for _, g := range m.rooms[m.auditor.Room(room)] {
		g.stepped(f)
	}
}

func countBullets(f *world.Frame) (n int) {
	for i := range f.Volleys {
		if v := &f.Volleys[i]; v.Fired <= f.Tick && v.Pattern != world.BossBeam {
			n += bits.OnesCount32(v.Live(f.Tick))
		}
	}
	return n
}

// Finish ends the audit, and returns the run as it was measured. It returns no outcome if the host is elsewhere.
func (m *Meter) Finish() (*report.Run, *audit.Outcome) {
	run := &report.Run{Metrics: m.Metrics(), Checks: []report.Check{}}
	if !m.hosted {
		return run, nil
	}
	outcome := m.auditor.Finish()
	run.AddAudit(outcome)
	return run, outcome
}

// Metrics returns the figures of all clients together.
func (m *Meter) Metrics() report.Metrics {
	var all tally
	var joined, unseen int
	var resume time.Duration
	for _, g := range m.gauges {
		all.merge(g.finish())
		if unseen += g.unseen(); g.joined {
			joined++
		}
		resume = max(resume, g.longestSilence)
	}
	metrics := all.metrics()
	if joined == 0 {
		clear(metrics)
	} else {
		metrics[report.MissingKinds] = float64(len(m.MissingKinds()))
	}
	metrics[report.Clients] = float64(joined)
	if resume > 0 {
		metrics[report.Silence] = tidy(milliseconds(resume))
	}
	if m.entities.count > 0 {
		m.entities.report(metrics, report.Entities)
		m.bullets.report(metrics, report.Bullets)
		metrics[report.Hits], metrics[report.UnseenHits] = float64(m.hits), float64(unseen)
	}
	return metrics
}

// MissingKinds lists the kinds of message that no client has had. A request counts once it is answered.
func (m *Meter) MissingKinds() (missing []snapshot.Kind) {
	for kind := range snapshot.KindCount {
		arrived := false
		for _, g := range m.gauges {
			arrived = arrived || g.kinds[kind]
		}
		if !arrived {
			missing = append(missing, kind)
		}
	}
	return missing
}

// Spread returns how the metrics of the link vary across clients.
func (m *Meter) Spread() map[report.Metric]report.Spread {
	values := map[report.Metric][]float64{}
	for _, g := range m.gauges {
		metrics := g.finish().metrics()
		for _, name := range []report.Metric{
			report.Handshake, report.RoundTrip, report.Jitter, report.LossDown, report.LossUp, report.UpdateRate, report.StateAge,
			report.LateInputs, report.SilenceDown, report.SilenceUp,
		} {
			if value, ok := metrics[name]; ok {
				values[name] = append(values[name], value)
			}
		}
	}
	spread := map[report.Metric]report.Spread{}
	for name := range values {
		spread[name] = report.SpreadOf(values[name])
	}
	return spread
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
