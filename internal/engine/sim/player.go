package sim

import (
	"cmp"
	"errors"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
)

// Machine is a machine with its own link and its own clock, and the client that runs on it.
type Machine struct {
	*client.Client
	// View is its last frame.
	View protocol.View

	sim       *Sim
	who       client.Source
	hello     protocol.Hello
	bot       bool
	down, up  *path
	clock     clock
	cutUntil  time.Duration
	handshake time.Duration
	program   *program // nil while none runs
}

// program is one run of the client's process.
type program struct {
	process
	killed      bool
	connections []connection
}

// clock is a machine's own time. No two agree on it, nor quite on its pace.
type clock struct {
	set, reading time.Duration // the virtual time when its pace last changed, and what it read then
	ppm          int
}

func (c *clock) read(now time.Duration) time.Duration {
	elapsed := now - c.set
	return c.reading + elapsed + elapsed/1e6*time.Duration(c.ppm)
}

func (c *clock) drift(now time.Duration, ppm int) { *c = clock{now, c.read(now), ppm} }

// Join adds a client, which a bot steers if bot is set.
func (s *Sim) Join(hello protocol.Hello, bot bool) *Machine {
	hello.Token = cmp.Or(hello.Token, "the token of the client "+hello.Name)
	p := &Machine{sim: s, who: client.Source{Number: len(s.players) + 1, Name: hello.Name}, hello: hello, bot: bot}
	p.clock.reading = time.Duration(s.random.Int64N(int64(time.Hour)))
	cut := func() bool { return s.loop.now < p.cutUntil }
	p.down = &path{loop: &s.loop, overhead: packetOverhead, cut: cut}
	p.up = &path{loop: &s.loop, overhead: packetOverhead + connectionID, cut: cut}
	p.down.use(s.config.Down, s.random.Uint64())
	p.up.use(s.config.Up, s.random.Uint64())
	s.players = append(s.players, p)
	p.Client = p.newClient()
	p.schedule(p.who.Number)
	return p
}

func (p *Machine) newClient() *client.Client {
	config := &p.sim.config
	return client.New(p.Now(), client.Config{
		Schema: config.Schema, Hello: p.hello, Bot: p.bot, ConnectTimeout: config.ConnectTimeout, PeerTimeout: config.PeerTimeout, Dial: p.dial,
		Observe: func(e protocol.Event) { config.Client(p.who, e) },
	})
}

// start runs a new process, in place of any that is running.
func (p *Machine) start() {
	p.Kill()
	loop := &p.sim.loop
	p.hello.Generation++
	p.program = &program{process: process{loop: loop}}
	p.Client = p.newClient()
	p.repeat(loop.now, func() time.Duration {
		p.Advance(p.Now())
		return p.Deadline() - p.Now()
	})
	p.repeat(loop.now+time.Duration(p.sim.random.Int64N(int64(measure.FrameInterval))), func() time.Duration {
		p.Render(p.Now(), &p.View)
		return measure.FrameInterval
	})
}

// Now returns the time on the client's clock.
func (p *Machine) Now() time.Duration { return p.clock.read(p.sim.loop.now) }

// Wire returns what has been sent each way.
func (p *Machine) Wire() measure.WireStats {
	return measure.WireStats{Down: p.down.bytes, Up: p.up.bytes, Handshake: p.handshake}
}

// Stall freezes the client for a while.
func (p *Machine) Stall(length time.Duration) {
	if p.program != nil {
		p.program.freeze(length)
	}
}

// CutLink lets nothing pass between this client and the host for a while.
func (p *Machine) CutLink(length time.Duration) { p.cutUntil = max(p.cutUntil, p.sim.loop.now+length) }

// Kill ends the client without a word to the host.
func (p *Machine) Kill() {
	if p.program == nil {
		return
	}
	for _, c := range p.program.connections {
		c.end.closed = true
	}
	p.program.killed = true
	p.program = nil
}

var errBroken = errors.New("the connection broke")

// breakConnections ends the client's connections as a reset does: it learns of that, and the host does not.
func (p *Machine) breakConnections() {
	running := p.program
	if running == nil {
		return
	}
	for _, c := range running.connections {
		c.end.closed = true
		running.run(func() { c.attempt.Failed(p.Now(), errBroken, false) })
	}
	running.connections = nil
}

// run calls f now, or when the program wakes, unless it has been killed by then.
func (r *program) run(f func()) {
	r.do(func() {
		if !r.killed {
			f()
		}
	})
}

// repeat runs step from a time on, and again after each wait that it returns.
func (p *Machine) repeat(first time.Duration, step func() time.Duration) {
	loop, running := &p.sim.loop, p.program
	var wake func()
	once := func() {
		if !running.killed && p.Err() == nil {
			loop.at(loop.now+max(time.Microsecond, step()), wake)
		}
	}
	wake = func() { running.do(once) }
	loop.at(first, wake)
}
