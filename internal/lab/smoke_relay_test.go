package lab_test

import (
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
	"ghostfire/transport/link"
)

// crossing is a packet on its way through a relay.
type crossing struct {
	up     bool
	socket int // counts dials from 1, so the first are the bots in order
	at     time.Duration
	luck   float64 // uniform, from 0 to 1
}

// relay puts a remote host behind something that drops packets, and that the test is not told of.
func (r *rig) relay(drops func(crossing) bool) {
	r.remoteHost(func(*host.Config) {})
	var mu sync.Mutex
	sockets := 0
	r.ClientSocket = func() net.PacketConn {
		mu.Lock()
		defer mu.Unlock()
		sockets++
		number := sockets
		random := rand.New(rand.NewPCG(r.Request.Seed, uint64(number)))
		return &relayedSocket{r.network.ClientSocket(), func(up bool) bool {
			mu.Lock()
			defer mu.Unlock()
			return drops(crossing{up, number, r.Clock(), random.Float64()})
		}}
	}
}

type relayedSocket struct {
	net.PacketConn
	drops func(up bool) bool
}

func (s *relayedSocket) WriteTo(b []byte, to net.Addr) (int, error) {
	if s.drops(true) {
		return len(b), nil
	}
	return s.PacketConn.WriteTo(b, to)
}

func (s *relayedSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		n, from, err := s.PacketConn.ReadFrom(b)
		if err != nil || !s.drops(false) {
			return n, from, err
		}
	}
}

// hiddenLink puts a remote host at the far end of a link that the test is not told of.
func hiddenLink(words string) func(*rig) {
	return func(r *rig) {
		spec := must(link.Parse(words))
		r.hidden = &transport.Emulation{Up: spec, Down: spec, Seed: r.Request.Seed}
		r.remoteHost(func(*host.Config) {})
	}
}

// hiddenLoss spares the handshakes, so that the run gets as far as a verdict.
func hiddenLoss(up, down float64) func(*rig) {
	return func(r *rig) {
		r.relay(func(c crossing) bool {
			return c.at > 100*time.Millisecond && (c.up && c.luck < up || !c.up && c.luck < down)
		})
	}
}

// deadAtTheEnd cuts one direction for the last second and a half.
func deadAtTheEnd(up bool) func(*rig) {
	return func(r *rig) {
		r.relay(func(c crossing) bool { return c.up == up && c.at > r.Duration-1500*time.Millisecond })
	}
}

// twoOfTwentyCutOff kills two connections for good. New ones get through.
func twoOfTwentyCutOff(r *rig) {
	r.Clients = 20
	r.relay(func(c crossing) bool { return (c.socket == 7 || c.socket == 12) && c.at > 2*time.Second })
}

// stoppedHost stands still once, two seconds into the run.
func stoppedHost(length time.Duration) func(*rig) {
	return func(r *rig) {
		var once sync.Once
		r.remoteHost(func(c *host.Config) {
			c.Observe = func(*host.Source, protocol.Event) {
				if r.Clock() > 2*time.Second {
					once.Do(func() { time.Sleep(length) })
				}
			}
		})
	}
}

func noRoomForPlayers(r *rig) { r.remoteHost(func(c *host.Config) { c.Limits.Players.Rooms = 0 }) }
