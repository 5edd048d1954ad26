package sim

import (
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport/link"
)

// rejoinPause is how long after a host's restart its players start their clients again.
const rejoinPause = 2 * time.Second

// when runs f at a time from the start of the run.
func (s *Sim) when(at time.Duration, f func()) {
	if s.begun {
		s.loop.at(s.zero+at, f)
	} else {
		s.held = append(s.held, event{at, f})
	}
}

// begin sets the start of a run that has waited for its first client.
func (s *Sim) begin(zero time.Duration) {
	s.zero = zero
	s.begun = true
	for _, e := range s.held {
		s.when(e.at, e.run)
	}
	s.held = nil
}

func (s *Sim) scheduleHostFaults() {
	for _, f := range s.config.Faults {
		switch f.Kind {
		case measure.FaultHostStall:
			s.when(f.At, func() { s.StallHost(f.Length) })
		case measure.FaultHostRestart:
			s.when(f.At, s.restartAll)
		case measure.FaultDebugCommand:
			s.when(f.At, func() { s.twist(f.Value) })
		default:
		}
	}
}

func (s *Sim) restartAll() {
	s.RestartHost()
	for _, p := range s.players {
		if old := p.program; old != nil {
			s.loop.at(s.loop.now+rejoinPause, func() {
				if p.program == old {
					p.start()
				}
			})
		}
	}
}

func (s *Sim) twist(name string) {
	for source := range s.server.host.Worlds {
		if game, ok := source.Frame().World.(protocol.Debugger); ok {
			game.RunDebugCommand(name)
		}
	}
}

// schedule starts the client with a number, and sets the faults that strike it.
func (p *Machine) schedule(number int) {
	s := p.sim
	var plan measure.FaultPlan
	var joinAt time.Duration
	for _, f := range s.config.Faults {
		if f.Affects(number) {
			plan = append(plan, f)
		}
	}
	for _, f := range plan {
		switch f.Kind {
		case measure.FaultLateJoin:
			joinAt = max(joinAt, f.At)
		case measure.FaultLink, measure.FaultLinkUp, measure.FaultLinkDown, measure.FaultDrift:
			s.when(f.At, func() { p.adapt(plan) })
			s.when(f.End(), func() { p.adapt(plan) })
		default:
			s.when(f.At, func() { p.plant(f) })
		}
	}
	// A fault at 0s comes before the first packet, unless the run waits for this client.
	s.loop.at(s.zero+joinAt, p.start)
}

// adapt sets the links and the clock's pace. Of the faults that are going on, the last in the plan counts.
func (p *Machine) adapt(plan measure.FaultPlan) {
	s := p.sim
	down := s.config.Down
	up := s.config.Up
	ppm := 0
	for _, f := range plan {
		if !f.Active(s.loop.now - s.zero) {
			continue
		}
		switch f.Kind {
		case measure.FaultLink:
			down, up = f.Spec, f.Spec
		case measure.FaultLinkDown:
			down = f.Spec
		case measure.FaultLinkUp:
			up = f.Spec
		case measure.FaultDrift:
			ppm = f.PPM
		default:
		}
	}
	p.change(p.down, down)
	p.change(p.up, up)
	p.clock.drift(s.loop.now, ppm)
}

func (p *Machine) change(direction *path, spec link.Spec) {
	if direction.spec != spec {
		direction.use(spec, p.sim.random.Uint64())
	}
}

func (p *Machine) plant(f measure.Fault) {
	loop := &p.sim.loop
	switch f.Kind {
	case measure.FaultOutage:
		p.CutLink(f.Length)
	case measure.FaultStall:
		loop.at(loop.now, func() { p.Stall(f.Length) }) // after a start at the same instant
	case measure.FaultReconnect:
		// A first connection that breaks is a failure to get in, which no client repeats.
		if p.Replica() != nil {
			p.breakConnections()
		}
	case measure.FaultRestart, measure.FaultQuit:
		if p.program == nil {
			return
		}
		if f.Kind == measure.FaultQuit {
			p.Leave(true)
		}
		p.Kill()
		loop.at(loop.now+f.Length, p.start)
	default:
		if p.Replica() == nil {
			loop.at(loop.now+p.sim.config.Schema.TickRate.Time(1), func() { p.plant(f) })
			return
		}
		f.Inject(p.Replica())
	}
}
