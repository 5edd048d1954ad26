package lab_test

import (
	"bytes"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/internal/testkit"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/world"
)

// agesBetween returns the worst state age and the mean sample age of the frames drawn in a span of time.
func agesBetween(frames []frameAge, from, until time.Duration) (stateAge, sampleAge time.Duration) {
	var count time.Duration
	for _, p := range frames {
		if from <= p.at && p.at < until {
			stateAge = max(stateAge, p.stateAge)
			sampleAge += p.sampleAge
			count++
		}
	}
	return stateAge, sampleAge / count
}

// agesAtTheStart returns the worst state age in the first 2 s, and in the next 4.
// Real QUIC does not repeat exactly, so each is the median of three games.
func agesAtTheStart(t *testing.T, play func(session, *testing.T) []frameAge, o session) (first, later time.Duration) {
	var firsts, laters [3]time.Duration
	for i := range firsts {
		frames := play(o, t)
		joined := frames[0].at
		firsts[i], _ = agesBetween(frames, joined, joined+2*time.Second)
		laters[i], _ = agesBetween(frames, joined+2*time.Second, joined+6*time.Second)
	}
	slices.Sort(firsts[:])
	slices.Sort(laters[:])
	return firsts[1], laters[1]
}

func TestANarrowLinkIsNotOverfilledAtTheStart(t *testing.T) {
	testkit.Slow(t)
	skipUnderRace(t)
	const ms = time.Millisecond
	for _, c := range []struct {
		kbit, entities int
		// The limits on state age. The first includes the handshake and the snapshot.
		first, later time.Duration
	}{
		{16, 50, 1800 * ms, 1200 * ms},
		{32, 50, 700 * ms, 400 * ms},
		{64, 50, 400 * ms, 250 * ms},
		{64, 500, 900 * ms, 250 * ms},
		{128, 50, 250 * ms, 250 * ms},
		{256, 500, 400 * ms, 250 * ms},
	} {
		for driver, play := range drivers {
			for _, profile := range []string{"predictive", "classic"} {
				o := session{profile: profile, link: fmt.Sprintf("delay 50ms rate %dkbit", c.kbit), entities: c.entities, length: 10 * time.Second, seed: 1}
				first, later := agesAtTheStart(t, play, o)
				t.Logf("%s, %+v: the state is %v old at first, and then %v", driver, o, first, later)
				if first > c.first || later > c.later {
					t.Errorf("want %v and %v at most", c.first, c.later)
				}
			}
		}
	}
}

// Wi-Fi that scans for other networks holds packets for one second in five.
const (
	spikePeriod = 5 * time.Second
	spikeLength = time.Second
	longestHold = 200 * time.Millisecond
)

func duringSpikes(hold func(now time.Duration) time.Duration) func(time.Duration) time.Duration {
	return func(now time.Duration) time.Duration {
		if now < spikePeriod || now%spikePeriod >= spikeLength {
			return 0
		}
		return hold(now)
	}
}

func TestSamplesAreFreshWithinASecondOfASpike(t *testing.T) {
	testkit.Slow(t)
	skipUnderRace(t)
	spikes := map[string]func(time.Duration) time.Duration{
		"in bursts": duringSpikes(func(now time.Duration) time.Duration { return longestHold - now%longestHold }),
		"all late":  duringSpikes(func(time.Duration) time.Duration { return longestHold }),
	}
	for _, o := range []session{
		{profile: "predictive", link: "delay 100ms", entities: 500},
		{profile: "classic", link: "delay 100ms", entities: 50},
		{profile: "classic", link: "delay 100ms rate 600kbit", entities: 50}, // four fifths of the link
		{profile: "classic", link: "delay 80ms", entities: 500},
	} {
		o.length, o.seed = 4*spikePeriod, 1
		for driver, play := range drivers {
			for name, hold := range spikes {
				o.hold = hold
				frames := play(o, t)
				_, normal := agesBetween(frames, spikePeriod-time.Second, spikePeriod)
				for spike := spikePeriod; spike < o.length; spike += spikePeriod {
					due := spike + spikeLength + time.Second
					if _, age := agesBetween(frames, due, due+time.Second/2); age > normal+normal.Abs()/10 {
						t.Errorf("%s, %s on %s, %s: samples are %v old at %v, and were %v", driver, o.profile, o.link, name, age, due, normal)
					}
				}
			}
		}
	}
}

// session describes a game of swarm with one player.
type session struct {
	profile, link string
	entities      int
	length        time.Duration
	seed          uint64
	hold          func(now time.Duration) time.Duration // how long a packet waits, besides the link's delay; or nil
}

// drivers has the two functions that can play a session.
var drivers = map[string]func(session, *testing.T) []frameAge{"sim": session.inSim, "QUIC": session.overQUIC}

// frameAge says how old the state in a rendered frame was, by the host's clock.
type frameAge struct {
	at        time.Duration
	stateAge  time.Duration // of the newest update
	sampleAge time.Duration // the 90th percentile over the entities; the rest may be standing still
}

// ageRecorder collects the ages of every frame from the first snapshot on.
type ageRecorder struct {
	now func() time.Duration

	mu     sync.Mutex
	origin time.Duration // when tick 0 was due
	frames []frameAge
}

func (c *ageRecorder) host(_ *host.Source, event protocol.Event) {
	if e, ok := event.(*host.Stepped); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.origin = e.Due - world.Clock.Time(e.Frame.Tick)
	}
}

func (c *ageRecorder) client(_ client.Source, event protocol.Event) {
	e, ok := event.(*client.Rendered)
	if !ok {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	age := func(tick world.Tick) time.Duration { return now - c.origin - world.Clock.Time(tick) }
	var ages []time.Duration
	for _, sprite := range e.View.Sprites {
		ages = append(ages, age(sprite.SampleTick))
	}
	slices.Sort(ages)
	c.frames = append(c.frames, frameAge{now, age(e.Replica.Network().NewestTick), ages[len(ages)*9/10]})
}

func (o session) inSim(*testing.T) []frameAge {
	spec := must(link.Parse(o.link))
	var c ageRecorder
	s := must(sim.New(sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: "swarm", Entities: o.entities, Seed: o.seed},
		Settings: must(shooter.Schema.Profile(o.profile)), Down: spec, Up: spec, Host: c.host, Client: c.client,
	}))
	c.now = s.Now
	s.Join(protocol.Hello{Name: "bot"}, true).DelayPackets(o.hold)
	s.Run(o.length)
	return c.frames
}

func (o session) overQUIC(t *testing.T) []frameAge {
	var c ageRecorder
	mustRun(t, "swarm", func(r *rig) {
		r.Request.Profile = o.profile
		r.Request.Entities = o.entities
		r.Request.Seed = o.seed
		r.Clients = 1
		r.Duration = o.length
		r.ConnectTimeout = client.DefaultTimeout
		r.Host, r.Client = c.host, c.client
		c.now = r.Clock
		emulate(r.Smoke, o.link)
		if o.hold != nil {
			r.ClientSocket = func() net.PacketConn { return newDelaySocket(r.network.ClientSocket(), r.Clock, o.hold) }
		}
	})
	return c.frames
}

// delaySocket delays packets in both directions, and keeps their order.
type delaySocket struct {
	net.PacketConn
	now     func() time.Duration
	hold    func(now time.Duration) time.Duration
	in, out chan delayedPacket
	closed  chan struct{}
}

type delayedPacket struct {
	bytes []byte
	peer  net.Addr
	due   time.Duration
}

func newDelaySocket(socket net.PacketConn, now func() time.Duration, hold func(time.Duration) time.Duration) net.PacketConn {
	const room = 4096 // packets; far more than one hold gathers
	s := &delaySocket{socket, now, hold, make(chan delayedPacket, room), make(chan delayedPacket, room), make(chan struct{})}
	go s.receive()
	go s.send()
	return s
}

func (s *delaySocket) keep(line chan<- delayedPacket, b []byte, peer net.Addr) {
	line <- delayedPacket{bytes.Clone(b), peer, s.now() + s.hold(s.now())}
}

// release waits until the next packet is due, or the socket is closed.
func (s *delaySocket) release(line <-chan delayedPacket) (p delayedPacket, open bool) {
	select {
	case p = <-line:
	case <-s.closed:
		return p, false
	}
	select {
	case <-time.After(p.due - s.now()):
		return p, true
	case <-s.closed:
		return p, false
	}
}

func (s *delaySocket) receive() {
	defer close(s.closed)
	b := make([]byte, 2*transport.MaxDatagram)
	for {
		n, from, err := s.PacketConn.ReadFrom(b)
		if err != nil {
			return
		}
		s.keep(s.in, b[:n], from)
	}
}

func (s *delaySocket) send() {
	for p, open := s.release(s.out); open; p, open = s.release(s.out) {
		_, _ = s.PacketConn.WriteTo(p.bytes, p.peer) // a failure is one more loss
	}
}

func (s *delaySocket) ReadFrom(b []byte) (int, net.Addr, error) {
	p, open := s.release(s.in)
	if !open {
		return 0, nil, net.ErrClosed
	}
	return copy(b, p.bytes), p.peer, nil
}

func (s *delaySocket) WriteTo(b []byte, to net.Addr) (int, error) {
	s.keep(s.out, b, to)
	return len(b), nil
}
