package transport

import (
	"bytes"
	"net"
	"net/netip"
	"sync"
	"time"

	"ghostfire/transport/link"
)

const (
	// maxEmulatedPeers bounds the links kept. Beyond it an arbitrary peer's are
	// forgotten, and start afresh with its next packet.
	maxEmulatedPeers = 4096
	// maxFlush bounds how long a close waits for a slow link.
	maxFlush = 2 * time.Second
	// largestPacket is more than quic-go reads.
	largestPacket = 2048
)

// Emulation makes a socket behave like a poor network, in both directions and
// beneath QUIC. Set it at one end only, or the two add up. A listener gives each
// remote address links of its own.
type Emulation struct {
	Up, Down link.Spec // Up is from client to host
	// Seed decides which packets are lost. Give each Dial its own, or all will
	// lose the same packets of their handshakes.
	Seed uint64
	// Outage, if set, reports an outage, in which nothing passes. It is called for
	// each packet, from several goroutines.
	Outage func() bool
	// Override, if set, returns a link that replaces both Up and Down, or nil while
	// those hold. It is called like Cut. Packets that are on their way keep their fate.
	Override func() *link.Spec
}

// emulatedSocket passes each packet through a link and then a delay line.
type emulatedSocket struct {
	*readQueue      // drops when it is full
	beneath         net.PacketConn
	outSpec, inSpec link.Spec
	cut             func() bool
	instead         func() *link.Spec
	started         time.Time
	out, in         *delayLine

	mu          sync.Mutex
	seed        uint64
	replacement *link.Spec // as instead last had it
	peers       map[netip.AddrPort]linkPair
}

type linkPair struct{ out, in *link.Link }

func emulate(socket net.PacketConn, out, in link.Spec, e *Emulation) *emulatedSocket {
	s := &emulatedSocket{
		readQueue: newReadQueue(), beneath: socket, outSpec: out, inSpec: in, cut: e.Outage, instead: e.Override, started: time.Now(),
		seed: e.Seed << 20, peers: map[netip.AddrPort]linkPair{},
	}
	s.out = newDelayLine(func(p packet) {
		if !s.isCut() {
			_, _ = socket.WriteTo(p.bytes, p.peer) // a failure is one more loss
		}
	})
	s.in = newDelayLine(func(p packet) {
		if !s.isCut() {
			select {
			case s.unread <- p:
			default:
			}
		}
	})
	go s.receive()
	return s
}

func (s *emulatedSocket) isCut() bool { return s.cut != nil && s.cut() }

func (s *emulatedSocket) receive() {
	buffer := make([]byte, largestPacket)
	for {
		n, peer, err := s.beneath.ReadFrom(buffer)
		if err != nil {
			s.fail(err)
			return
		}
		s.carry(s.in, buffer[:n], peer)
	}
}

func (s *emulatedSocket) WriteTo(b []byte, peer net.Addr) (int, error) {
	s.carry(s.out, b, peer)
	return len(b), nil
}

func (s *emulatedSocket) carry(line *delayLine, b []byte, peer net.Addr) {
	if s.isCut() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followReplacement()
	links := s.linksTo(addrPortOf(peer))
	model := links.in
	if line == s.out {
		model = links.out
	}
	arrivals, copies := model.Send(time.Since(s.started), len(b))
	for _, at := range arrivals[:copies] {
		line.add(packet{bytes: bytes.Clone(b), peer: peer, due: s.started.Add(at)})
	}
}

// followReplacement forgets the peers' links when others are wanted.
func (s *emulatedSocket) followReplacement() {
	if s.instead == nil {
		return
	}
	if wanted := s.instead(); wanted != s.replacement {
		s.replacement = wanted
		clear(s.peers)
	}
}

func (s *emulatedSocket) linksTo(peer netip.AddrPort) linkPair {
	links, ok := s.peers[peer]
	if ok {
		return links
	}
	for other := range s.peers {
		if len(s.peers) < maxEmulatedPeers {
			break
		}
		delete(s.peers, other)
	}
	out, in := s.outSpec, s.inSpec
	if s.replacement != nil {
		out, in = *s.replacement, *s.replacement
	}
	links = linkPair{out: link.New(out, s.seed), in: link.New(in, s.seed+1)}
	s.seed += 2
	s.peers[peer] = links
	return links
}

// SetReadBuffer lets quic-go size the socket beneath.
func (s *emulatedSocket) SetReadBuffer(size int) error {
	if udp, ok := s.beneath.(sizedSocket); ok {
		return udp.SetReadBuffer(size)
	}
	return nil
}

// SetWriteBuffer lets quic-go size the socket beneath.
func (s *emulatedSocket) SetWriteBuffer(size int) error {
	if udp, ok := s.beneath.(sizedSocket); ok {
		return udp.SetWriteBuffer(size)
	}
	return nil
}

type sizedSocket interface {
	SetReadBuffer(size int) error
	SetWriteBuffer(size int) error
}

func (s *emulatedSocket) LocalAddr() net.Addr { return s.beneath.LocalAddr() }

// Close drops the packets that are on their way, and waits for its goroutines.
func (s *emulatedSocket) Close() error {
	err := s.beneath.Close()
	<-s.failed
	s.out.close()
	s.in.close()
	return err
}

// flush waits for the packets written to an emulated socket to leave it. A real
// network would carry them on after the socket had closed.
func flush(socket net.PacketConn) {
	if s, ok := socket.(*emulatedSocket); ok {
		s.out.flush(maxFlush)
	}
}
