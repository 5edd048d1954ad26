// Package transporttest helps to test and measure what is built on package
// transport, without importing quic-go: an in-memory [Network], and a host and
// clients on bare quic-go as a baseline for CPU time.
package transporttest

import (
	"net"
	"net/netip"
	"sync"

	"github.com/quic-go/quic-go/testutils/simnet"
)

// Network joins in-memory sockets with no delay or loss; transport.Emulation
// adds those. Packets to an address that nobody holds vanish, as in UDP.
//
// It is ready at its zero value and safe for concurrent use. Inside a
// testing/synctest bubble its sockets run in virtual time.
type Network struct {
	router router
}

// Socket returns a socket at IP:PORT, for ListenConfig.Socket or
// DialConfig.Socket. It takes the address over from any earlier socket, and
// panics if it is malformed. Read it or close it: senders wait for room.
func (n *Network) Socket(address string) net.PacketConn {
	at := netip.MustParseAddrPort(address)
	return &socket{simnet.NewBlockingSimConn(net.UDPAddrFromAddrPort(at), &n.router), &n.router, at}
}

type socket struct {
	*simnet.SimConn
	router  *router
	address netip.AddrPort
}

// Close takes the socket off the network, so that a test of memory does not count it.
func (s *socket) Close() error {
	s.router.mu.Lock()
	if s.router.sockets[s.address] == s.SimConn {
		delete(s.router.sockets, s.address)
	}
	s.router.mu.Unlock()
	return s.SimConn.Close()
}

// ClientSocket returns a socket at 127.0.0.2, on the next port in turn.
func (n *Network) ClientSocket() net.PacketConn {
	n.router.mu.Lock()
	n.router.lastPort++
	address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 2}), n.router.lastPort)
	n.router.mu.Unlock()
	return n.Socket(address.String())
}

type router struct {
	mu       sync.Mutex
	sockets  map[netip.AddrPort]simnet.PacketReceiver
	lastPort uint16
}

func (r *router) AddNode(address net.Addr, socket simnet.PacketReceiver) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sockets == nil {
		r.sockets = map[netip.AddrPort]simnet.PacketReceiver{}
	}
	r.sockets[address.(*net.UDPAddr).AddrPort()] = socket
}

func (r *router) SendPacket(p simnet.Packet) error {
	r.mu.Lock()
	socket := r.sockets[p.To.(*net.UDPAddr).AddrPort()]
	r.mu.Unlock()
	if socket != nil {
		socket.RecvPacket(p)
	}
	return nil
}
