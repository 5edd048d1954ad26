// Package transporttest helps to test and measure code that uses package transport. It has
// an in-memory UDP [Network] and [TCPListener], and a [BareHost] that uses only quic-go, as
// a baseline for CPU time. It is not linked into the program.
package transporttest

import (
	"net"
	"net/netip"
	"sync"

	"github.com/quic-go/quic-go/testutils/simnet"
)

// Network connects in-memory sockets with no delay or loss; transport.Emulation
// can add both. As in UDP, packets to an unused address are dropped.
//
// The zero value is ready to use. It is safe for concurrent use. Inside a
// testing/synctest bubble its sockets run in virtual time.
type Network struct {
	router router
}

// Socket returns a socket at IP:PORT, for ListenConfig.Socket or
// DialConfig.Socket. It replaces any earlier socket at that address, and panics if the
// address is malformed. Read from the socket or close it, because senders block while its queue is full.
func (n *Network) Socket(address string) net.PacketConn {
	at := netip.MustParseAddrPort(address)
	return &socket{simnet.NewBlockingSimConn(net.UDPAddrFromAddrPort(at), &n.router), &n.router, at}
}

type socket struct {
	*simnet.SimConn
	router  *router
	address netip.AddrPort
}

// Close takes the socket off the network, so that a test of memory use does not count it.
func (s *socket) Close() error {
	s.router.mu.Lock()
	if s.router.sockets[s.address] == s.SimConn {
		delete(s.router.sockets, s.address)
	}
	s.router.mu.Unlock()
	return s.SimConn.Close()
}

// ClientSocket returns a socket at 127.0.0.2, on the next port number.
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
