// Package measure turns the events of hosts and clients into metrics.
//
// The simulator and real runs use the same meter. Errors need the host's truth,
// so they are measured only when the host is in this process.
package measure

import (
	"time"

	"ghostfire/internal/host"
	"ghostfire/internal/report"
	"ghostfire/snapshot"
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
	rooms             map[int]*room
	gauges            []*Gauge
	byName            map[string]*Gauge
	entities, bullets mean
	hits              int
	// Timeline, if set before the run, is filled from the first client.
	Timeline *Timeline
}

type room struct {
	truth
	gauges []*Gauge
	first  world.Tick
}

// New returns a meter that reads the host's driver's clock.
func New(now func() time.Duration) *Meter {
	return &Meter{now: now, rooms: map[int]*room{}, byName: map[string]*Gauge{}}
}

// Gauge adds a client, whose name no other in the run has.
func (m *Meter) Gauge(name string) *Gauge {
	g := &Gauge{meter: m, seat: world.NoSeat}
	m.gauges, m.byName[name] = append(m.gauges, g), g
	return g
}

// Host takes one of the host's events.
func (m *Meter) Host(who *host.Who, event snapshot.Event) {
	switch e := event.(type) {
	case *host.RoomOpened:
		m.rooms[who.Room] = &room{}
	case *host.RoomClosed:
		delete(m.rooms, who.Room)
	case *host.Stepped:
		m.stepped(m.rooms[who.Room], e)
	case *host.Joined:
		if g, r := m.byName[who.Name], m.rooms[who.Room]; g != nil && g.room == nil {
			g.room, g.seat, r.gauges = r, who.Seat, append(r.gauges, g)
		}
	case *snapshot.Sent, *snapshot.InputUsed:
		if g := m.byName[who.Name]; g != nil && g.room != nil {
			g.host(event)
		}
	}
}

func (m *Meter) stepped(r *room, e *host.Stepped) {
	f := e.Frame
	if r.ticks == nil {
		r.first = f.Tick
	}
	r.add(e)
	m.hits += len(f.Hits)
	if (f.Tick - r.first).Time() >= warmUp {
		m.entities.add(float64(len(f.Entities)))
		if f.Tick%bulletCensusGap == 0 {
			m.bullets.add(float64(r.bullets(f)))
		}
	}
	for _, g := range r.gauges {
		g.stepped(f)
	}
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
