package transport

import (
	"bytes"
	"cmp"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sort"
	"sync"
	"time"

	"ghostfire/transport/link"
)

const (
	// maxEmulatedPeers limits the peers whose link state is kept. Beyond it an
	// arbitrary peer is forgotten, and gets new links with its next packet.
	maxEmulatedPeers = 4096
	// maxDelayed limits the packets in transit in an emulation. Further packets are dropped.
	maxDelayed = 1 << 16
	// seedSpacing separates the seeds of two emulations, each of which counts up from its seed for every new link.
	seedSpacing = 1 << 20
	// maxFlush limits how long closing a socket waits for a slow emulated link.
	maxFlush = 2 * time.Second
	// udpBufferSize is the size that quic-go gives a UDP socket's buffers when it has direct access to the socket.
	udpBufferSize = 7 << 20
)

// Emulation makes a socket behave like a poor network, in both directions and under QUIC.
// If both ends have an emulation, their effects add up. A listener emulates separate
// links for each remote address. The zero value is a perfect network.
type Emulation struct {
	// Up is the link from client to host, and Down is the link from host to client.
	Up, Down link.Spec
	// Seed decides which packets are lost. Dials with the same seed lose the same handshake packets.
	Seed uint64
	// Outage, if set, reports whether the network is down, in which case all
	// packets are dropped. It is called for each packet, from several goroutines.
	Outage func() bool
	// Override, if set, returns a link that replaces both Up and Down, or nil to keep them.
	// It is called like Outage. A change does not affect packets that are already in transit.
	Override func() *link.Spec
}

// emulatedSocket wraps a socket. For each packet that is sent or received, a link model
// decides when it arrives, if at all, and the packet waits in a queue until then.
type emulatedSocket struct {
	*virtualSocket
	inner                      net.PacketConn
	config                     *Emulation
	outgoingSpec, incomingSpec link.Spec
	started                    time.Time
	timer                      *time.Timer // fires when the first delayed packet is due

	mu       sync.Mutex
	seed     uint64     // for the next peer's links
	override *link.Spec // the last result of config.Override
	peers    map[netip.AddrPort]linkPair
	// delayed is sorted by due time. Packets that are due together keep their order,
	// which a separate timer for each packet would not guarantee.
	delayed      []delayedPacket
	lastOutgoing time.Duration // when the last outgoing packet is due
}

type linkPair struct{ outgoing, incoming *link.Link }

type delayedPacket struct {
	packet
	outgoing bool
	due      time.Duration // since the socket started
}

// newEmulatedSocket returns a socket that delays and drops the packets of an inner socket, as the two link specs say.
// It enlarges a real UDP socket's buffers, which quic-go can no longer reach. Closing it closes the inner socket.
func newEmulatedSocket(inner net.PacketConn, config *Emulation, outgoing, incoming link.Spec) *emulatedSocket {
	if udp, ok := inner.(interface {
		SetReadBuffer(int) error
		SetWriteBuffer(int) error
	}); ok {
		// Smaller buffers work too, but drop packets sooner under load.
		_ = udp.SetReadBuffer(udpBufferSize)
		_ = udp.SetWriteBuffer(udpBufferSize)
	}
	s := &emulatedSocket{
		virtualSocket: newVirtualSocket(inner.LocalAddr()), inner: inner, config: config,
		outgoingSpec: outgoing, incomingSpec: incoming, started: time.Now(), timer: time.NewTimer(0),
		seed:  config.Seed * seedSpacing,
		peers: map[netip.AddrPort]linkPair{},
	}
	go s.readLoop()
	s.goroutines.Go(s.deliverLoop)
	return s
}

// readLoop passes each packet that the inner socket receives through the incoming link.
func (s *emulatedSocket) readLoop() {
	buffer := make([]byte, maxPacketRead)
	for {
		n, peer, err := s.inner.ReadFrom(buffer)
		if err != nil {
			s.fail(err)
			return
		}
		s.schedule(buffer[:n], peer, false)
	}
}

// WriteTo passes a packet through the outgoing link. It never blocks.
func (s *emulatedSocket) WriteTo(b []byte, peer net.Addr) (int, error) {
	s.schedule(b, peer, true)
	return len(b), nil
}

// inOutage reports whether the emulated network is down, so that all packets are dropped.
func (s *emulatedSocket) inOutage() bool { return s.config.Outage != nil && s.config.Outage() }

// schedule asks the peer's link model when a packet arrives, and queues a copy for each arrival: none if the packet
// is lost, and two if it is duplicated. Copies that would exceed maxDelayed are dropped.
func (s *emulatedSocket) schedule(data []byte, peer net.Addr, outgoing bool) {
	if s.inOutage() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	links := s.linksOf(addrPortOf(peer))
	model := links.incoming
	if outgoing {
		model = links.outgoing
	}
	now := time.Since(s.started)
	arrivals, copies := model.Send(now, len(data))
	for _, due := range arrivals[:min(copies, maxDelayed-len(s.delayed))] {
		// Keep the queue sorted by due time.
		i := s.countDue(due)
		s.delayed = slices.Insert(s.delayed, i, delayedPacket{packet{bytes.Clone(data), peer}, outgoing, due})
		if i == 0 { // the packet is now the first to be due
			s.timer.Reset(due - now)
		}
		if outgoing {
			s.lastOutgoing = max(s.lastOutgoing, due)
		}
	}
}

// countDue returns how many delayed packets are due at or before a time.
func (s *emulatedSocket) countDue(at time.Duration) int {
	return sort.Search(len(s.delayed), func(i int) bool { return s.delayed[i].due > at })
}

// linksOf returns a peer's link models, and creates them for a new peer. If too many peers are known, it forgets an arbitrary
// peer first. It forgets all peers when Emulation.Override returns a different link. The caller holds mu.
func (s *emulatedSocket) linksOf(peer netip.AddrPort) linkPair {
	if s.config.Override != nil {
		if override := s.config.Override(); override != s.override {
			s.override = override
			clear(s.peers)
		}
	}
	if links, ok := s.peers[peer]; ok {
		return links
	}
	for other := range s.peers {
		if len(s.peers) < maxEmulatedPeers {
			break
		}
		delete(s.peers, other)
	}
	s.peers[peer] = linkPair{
		outgoing: link.New(*cmp.Or(s.override, &s.outgoingSpec), s.seed),
		incoming: link.New(*cmp.Or(s.override, &s.incomingSpec), s.seed+1),
	}
	s.seed += 2 // each direction has used a seed
	return s.peers[peer]
}

// deliverLoop sends or receives each delayed packet when it is due, or drops it during an outage.
// When the socket is closed, it delivers the packets that are already due and exits.
func (s *emulatedSocket) deliverLoop() {
	for open := true; open; {
		select {
		case <-s.timer.C:
		case <-s.ctx.Done():
			open = false
		}
		for _, p := range s.takeDue() {
			switch {
			case s.inOutage(): // drop the packet
			case p.outgoing:
				_, _ = s.inner.WriteTo(p.data, p.peer) // a failed write is one more lost packet
			default:
				trySend(s.received, p.packet)
			}
		}
	}
}

// takeDue removes and returns the packets that are due, and sets the timer for the next packet.
func (s *emulatedSocket) takeDue() []delayedPacket {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Since(s.started)
	due := s.delayed[:s.countDue(now)]
	s.delayed = s.delayed[len(due):]
	if len(s.delayed) > 0 {
		s.timer.Reset(s.delayed[0].due - now)
	}
	return due
}

// Close drops the packets that are still in transit, and closes the inner socket.
func (s *emulatedSocket) Close() error {
	return errors.Join(s.virtualSocket.Close(), s.inner.Close())
}

// flushEmulation waits until the packets written to an emulated socket are due, or for maxFlush. Call it before
// Close: a real network would still deliver them after the socket had closed. It ignores other sockets.
func flushEmulation(socket net.PacketConn) {
	if s, ok := socket.(*emulatedSocket); ok {
		s.mu.Lock()
		wait := s.lastOutgoing - time.Since(s.started)
		s.mu.Unlock()
		time.Sleep(min(wait, maxFlush))
	}
}
