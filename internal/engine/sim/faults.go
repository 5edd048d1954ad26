package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport/link"
)

// rejoinPause is how long players wait after a host restart before they restart their clients.
const rejoinPause = 2 * time.Second

// scheduleHostFaults schedules the faults that affect the host. Each machine schedules its own faults.
func (s *Sim) scheduleHostFaults() {
	for _, f := range s.config.Faults {
		switch f.Kind {
		case measure.FaultHostStall:
			s.atRunTime(f.At, func() { s.StallHost(f.Length) })
		case measure.FaultHostRestart:
			s.atRunTime(f.At, s.restartAll)
		case measure.FaultDebugCommand:
			s.atRunTime(f.At, func() { s.runDebugCommand(f.Value) })
		case measure.FaultFreeze:
			s.atRunTime(f.At, s.applyFreeze)
			s.atRunTime(f.End(), s.applyFreeze)
		default:
		}
	}
}

// applyFreeze stops or restarts each of the host's worlds, as the faults that are active now require.
func (s *Sim) applyFreeze() {
	for hosted := range s.server.host.Worlds {
		if world, ok := hosted.(protocol.Freezer); ok {
			world.Freeze(s.frozen())
		}
	}
}

func (s *Sim) frozen() bool { return s.config.Faults.Active(measure.FaultFreeze, s.loop.now-s.zero) }

// wrapTime returns the time at which a wrap fault wants clocks and counters to wrap, and whether there is such a fault.
func (c *Config) wrapTime() (time.Duration, bool) {
	i := slices.IndexFunc(c.Faults, func(f measure.Fault) bool { return f.Kind == measure.FaultWrap })
	if i < 0 {
		return 0, false
	}
	return c.Faults[i].At, true
}

// restartAll restarts the host now. It restarts each running client after rejoinPause, unless the client has been
// killed or restarted by then.
func (s *Sim) restartAll() {
	s.RestartHost()
	for _, m := range s.machines {
		if old := m.process; old != nil {
			s.loop.at(s.loop.now+rejoinPause, func() {
				if m.process == old {
					m.start()
				}
			})
		}
	}
}

// runDebugCommand runs the named debug command in each of the host's worlds.
func (s *Sim) runDebugCommand(name string) {
	for hosted := range s.server.host.Worlds {
		if game, ok := hosted.Frame().World.(protocol.Debugger); ok {
			game.RunDebugCommand(name)
		}
	}
}

// schedule schedules the start of the client, and the faults that affect it.
func (m *Machine) schedule() {
	s := m.sim
	var joinAt time.Duration
	for _, f := range s.config.Faults {
		if !f.Affects(m.source.Number) {
			continue
		}
		switch f.Kind {
		case measure.FaultLateJoin:
			joinAt = max(joinAt, f.At)
		case measure.FaultLink, measure.FaultLinkUp, measure.FaultLinkDown, measure.FaultDrift:
			s.atRunTime(f.At, m.applyLinkAndDrift)
			s.atRunTime(f.End(), m.applyLinkAndDrift)
		default:
			s.atRunTime(f.At, func() { m.inject(f) })
		}
	}
	// The start is scheduled last, so that a fault at 0s precedes the first packet, unless the run waits for this
	// client.
	s.loop.at(s.zero+joinAt, m.start)
}

// applyLinkAndDrift sets the machine's links and clock drift from the faults that are active now. If faults overlap,
// the last in the plan wins.
func (m *Machine) applyLinkAndDrift() {
	s := m.sim
	ppm := 0
	for _, f := range s.config.Faults {
		if f.Kind == measure.FaultDrift && f.Affects(m.source.Number) && f.Active(s.loop.now-s.zero) {
			ppm = f.PPM
		}
	}
	current := s.config.network().LinkAt(m.source.Number, s.loop.now-s.zero)
	m.down.setLink(current.Down, s.random)
	m.up.setLink(current.Up, s.random)
	m.clock.drift(s.loop.now, ppm)
}

// inject starts a fault in this client. A fault that changes the replica is retried each tick until the client has
// joined.
func (m *Machine) inject(f measure.Fault) {
	loop := &m.sim.loop
	switch f.Kind {
	case measure.FaultOutage:
		m.CutLink(f.Length)
	case measure.FaultStall:
		loop.at(loop.now, func() { m.Stall(f.Length) }) // deferred, so that it follows a start at the same instant
	case measure.FaultMash:
		m.mashUntil = max(m.mashUntil, loop.now+f.Length)
	case measure.FaultReconnect:
		// A client does not retry if its first connection breaks before it has joined, so skip the fault in that case.
		if m.process != nil && m.Replica() != nil {
			m.breakConnections()
		}
		// Both stop the client and start it again later, but only a client that quits tells the host.
	case measure.FaultRestart, measure.FaultQuit:
		if m.process == nil {
			return
		}
		if f.Kind == measure.FaultQuit {
			m.Leave(true)
		}
		m.Kill()
		loop.at(loop.now+f.Length, m.start)
	default:
		if m.Replica() == nil {
			loop.at(loop.now+m.sim.config.Schema.TickRate.Time(1), func() { m.inject(f) })
			return
		}
		f.Inject(m.Replica())
	}
}

// path is one direction of the network between the host and one client. All of that client's connections share it.
type path struct {
	loop     *loop
	spec     link.Spec
	link     *link.Link
	overhead int           // bytes that QUIC adds to each packet
	cutUntil time.Duration // packets sent before this time are dropped

	extraDelay   func(now time.Duration) time.Duration // may be nil; see Machine.DelayPackets
	delayedUntil time.Duration
	bytes        uint64 // bytes sent, including those of dropped packets
}

// setLink replaces the path's link, unless it already has that spec. Packets in flight still arrive as scheduled.
func (p *path) setLink(spec link.Spec, random *rand.Rand) {
	if p.link == nil || p.spec != spec {
		p.spec = spec
		p.link = link.New(spec, random.Uint64())
	}
}

// send puts a packet of the given size on the link, and calls deliver when it arrives. QUIC drops duplicates, so only
// the first copy is delivered.
func (p *path) send(size int, deliver func()) {
	p.bytes += uint64(size)
	if p.loop.now < p.cutUntil {
		return
	}
	if p.extraDelay != nil {
		p.delayedUntil = max(p.delayedUntil, p.loop.now+p.extraDelay(p.loop.now))
	}
	arrivals, copies := p.link.Send(max(p.loop.now, p.delayedUntil), size)
	if copies > 0 {
		p.loop.at(arrivals[0], deliver)
	}
}
