package sim

import (
	"cmp"
	"errors"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
)

// Machine is a simulated computer with its own link and its own clock, and the client that runs on it.
type Machine struct {
	*client.Client
	// View is the client's last rendered frame.
	View protocol.View

	sim       *Sim
	source    client.Source
	hello     protocol.Hello
	bot       bool
	mashUntil time.Duration
	down, up  *path
	clock     clock
	handshake time.Duration
	process   *process // nil while the client is not running
}

// clock is a machine's local clock. It has its own offset from virtual time, and may drift.
type clock struct {
	setAt, reading time.Duration // the virtual time when the drift last changed, and the clock's reading at that time
	ppm            int           // drift in parts per million
}

// read returns the clock's reading at a virtual time.
func (c *clock) read(now time.Duration) time.Duration {
	elapsed := now - c.setAt
	return c.reading + elapsed + elapsed/1e6*time.Duration(c.ppm)
}

// drift changes the clock's rate from now on, without a jump in its reading.
func (c *clock) drift(now time.Duration, ppm int) { *c = clock{now, c.read(now), ppm} }

// Join adds a machine and schedules the start of its client. If bot is set, the game's bot supplies the inputs.
func (s *Sim) Join(hello protocol.Hello, bot bool) *Machine {
	hello.Token = cmp.Or(hello.Token, "the token of the client "+hello.Name)
	m := &Machine{sim: s, source: client.Source{Number: len(s.machines) + 1, Name: hello.Name}, hello: hello, bot: bot}
	// The machine's clock starts at a random reading. With a wrap fault, its timestamps instead wrap at the fault's time.
	m.clock = clock{setAt: s.loop.now, reading: time.Duration(s.random.Int64N(int64(time.Hour)))}
	if at, wraps := s.config.wrapTime(); wraps {
		m.clock.reading = (at/protocol.TimestampPeriod+1)*protocol.TimestampPeriod - at
	}
	// Create the network paths from and to the host. Only packets to the host carry a connection ID.
	m.down = &path{loop: &s.loop, overhead: packetOverhead}
	m.up = &path{loop: &s.loop, overhead: packetOverhead + connectionID}
	m.down.setLink(s.config.Down, s.random)
	m.up.setLink(s.config.Up, s.random)
	s.machines = append(s.machines, m)
	m.Client = m.newClient()
	m.schedule()
	return m
}

func (m *Machine) newClient() *client.Client {
	config := &m.sim.config
	return client.New(m.Now(), client.Config{
		Schema: config.Schema, Hello: m.hello, Autopilot: m.newPlayer(), ConnectTimeout: config.ConnectTimeout, PeerTimeout: config.PeerTimeout, Dial: m.dial,
		Observe: func(e protocol.Event) { config.Client(m.source, e) },
	})
}

// newPlayer returns what chooses the inputs of a new client: the game's bot, except that a freeze fault
// gives idle inputs, and a key-mashing fault gives random inputs and occasional random messages.
// It returns nil for a machine whose inputs a test supplies.
func (m *Machine) newPlayer() func(*protocol.View) any {
	const messageOdds = 45 // per frame
	s, schema := m.sim, m.sim.config.Schema
	if !m.bot {
		return nil
	}
	bot := schema.NewBot()
	return func(view *protocol.View) any {
		switch {
		case s.frozen():
			return schema.IdleInput(view.Avatar)
		case s.loop.now >= m.mashUntil:
			return bot(view)
		case s.random.IntN(messageOdds) == 0:
			_ = m.Send(schema.RandomMessage(s.random)) // a refused message needs no check
		}
		return schema.RandomInput(s.random, view.Input)
	}
}

// start kills any running client and starts a new client, which then advances at its own deadlines and renders a frame
// every measure.FrameInterval.
func (m *Machine) start() {
	m.Kill()
	loop := &m.sim.loop
	m.hello.Generation++ // so that the host prefers this client to the killed client
	m.process = &process{loop: loop}
	m.Client = m.newClient()
	m.repeat(loop.now, func() time.Duration {
		m.Advance(m.Now())
		return m.Deadline() - m.Now()
	})
	// Start rendering at a random offset, so that frames do not line up with ticks.
	m.repeat(loop.now+time.Duration(m.sim.random.Int64N(int64(measure.FrameInterval))), func() time.Duration {
		m.Render(m.Now(), &m.View)
		return measure.FrameInterval
	})
}

// Now returns the time on the client's clock.
func (m *Machine) Now() time.Duration { return m.clock.read(m.sim.loop.now) }

// wireStats returns the bytes sent in each direction so far, and the duration of the last handshake.
func (m *Machine) wireStats() measure.WireStats {
	return measure.WireStats{Down: m.down.bytes, Up: m.up.bytes, Handshake: m.handshake}
}

// Stall freezes the client's process for the given time.
func (m *Machine) Stall(length time.Duration) {
	if m.process != nil {
		m.process.freeze(length)
	}
}

// CutLink drops every packet between this client and the host for the given time.
func (m *Machine) CutLink(length time.Duration) {
	m.up.cutUntil = max(m.up.cutUntil, m.sim.loop.now+length)
	m.down.cutUntil = m.up.cutUntil
}

// DelayPackets holds each packet to or from this client for the time that delay returns when the packet is sent.
// Packets keep their order.
func (m *Machine) DelayPackets(delay func(now time.Duration) time.Duration) {
	m.down.extraDelay = delay
	m.up.extraDelay = delay
}

// Kill ends the client's process without telling the host.
func (m *Machine) Kill() {
	if m.process != nil {
		m.process.kill()
		m.process = nil
	}
}

// breakConnections resets the client's connections. The client learns of it, and the host does not.
func (m *Machine) breakConnections() {
	for _, e := range m.process.endpoints {
		e.closed = true
		m.process.do(e.onReset)
	}
	m.process.endpoints = nil
}

// repeat runs step in the current process at the time first, and again after each wait that step returns. It stops
// when the process is killed or the client fails.
func (m *Machine) repeat(first time.Duration, step func() time.Duration) {
	loop, running := &m.sim.loop, m.process
	var wake func()
	once := func() {
		if m.Err() == nil {
			loop.at(loop.now+max(time.Microsecond, step()), wake)
		}
	}
	wake = func() { running.do(once) }
	loop.at(first, wake)
}

const (
	// handshakeRetry is QUIC's first handshake timeout, which doubles with each retry.
	handshakeRetry = 200 * time.Millisecond
	// maxHandshakeRetry caps the doubling, because the transport restarts a handshake that gets no answer for long.
	maxHandshakeRetry = time.Second
	// maxQueuedDatagrams is how many datagrams of one connection are buffered for a frozen process.
	maxQueuedDatagrams = 128
)

var (
	errUnreachable = errors.New("no handshake got through the link")
	errReset       = errors.New("the connection broke")
)

// dial carries out a connection attempt. It models the handshake as one full packet each way, retried with backoff
// until the connect timeout.
func (m *Machine) dial(attempt *client.Attempt) {
	s := m.sim
	running := m.process
	started := s.loop.now
	done := false
	attempt.Cancel = func() { done = true }
	// try sends one handshake packet, and calls itself after the wait, with the wait doubled.
	var try func(wait time.Duration)
	try = func(wait time.Duration) {
		if done || running.killed {
			return
		}
		if s.loop.now >= started+s.config.ConnectTimeout {
			done = true
			running.do(func() { attempt.Failed(m.Now(), errUnreachable, false) }) // not permanent
			return
		}
		sentAt := s.loop.now
		answered := func() {
			if !done && !running.killed {
				done = true
				m.handshake = s.loop.now - started
				m.establish(attempt, s.loop.now-sentAt)
			}
		}
		m.up.send(packetSize, func() { m.down.send(packetSize, answered) })
		s.loop.at(s.loop.now+wait, func() { try(min(2*wait, maxHandshakeRetry)) })
	}
	try(handshakeRetry)
}

// establish creates the connection after a successful handshake, and passes what arrives on it to the client. The
// connection keeps acking while the process is frozen, because real QUIC runs on its own goroutines.
func (m *Machine) establish(attempt *client.Attempt, roundTrip time.Duration) {
	running := m.process
	hostEnd, clientEnd := connect(m.down, m.up, roundTrip)
	m.sim.serve(hostEnd)
	running.endpoints = append(running.endpoints, clientEnd)
	// running.do holds a callback back while the client's process is frozen.
	clientEnd.onDatagram = running.datagramReceiver(func(_ time.Duration, b []byte) { attempt.ReceiveDatagram(m.Now(), b) })
	clientEnd.onReset = func() { attempt.Failed(m.Now(), errReset, false) } // not permanent
	clientEnd.onMessage = func(b []byte) { running.do(func() { attempt.ReceiveMessage(m.Now(), b) }) }
	clientEnd.onClose = func(code uint8, reason string) {
		running.do(func() {
			attempt.Failed(m.Now(), &client.ClosedError{Code: protocol.CloseCode(code), Reason: reason}, true) // permanent
		})
	}
	clientEnd.Send(attempt.Hello)
	running.do(func() { attempt.Connected(m.Now(), clientEnd) })
}
