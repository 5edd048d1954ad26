package sshgate

import (
	"net"
	"net/netip"
	"slices"
	"sync"
)

// lobby holds the connections that are not playing yet. When it is full, a newcomer displaces the
// oldest connection of the origin that has most, so idle sockets lock nobody out.
// It is ready at its zero value, and safe for concurrent use.
type lobby struct {
	mu      sync.Mutex
	waiting []net.Conn // oldest first
}

func (l *lobby) enter(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, conn)
	if len(l.waiting) <= maxWaiting {
		return
	}
	counts := map[netip.Prefix]int{}
	most := 0
	for _, c := range l.waiting {
		counts[originOf(c)]++
		most = max(most, counts[originOf(c)])
	}
	i := slices.IndexFunc(l.waiting, func(c net.Conn) bool { return counts[originOf(c)] == most })
	_ = l.waiting[i].Close()
	l.waiting = slices.Delete(l.waiting, i, i+1)
}

// leave does nothing if the connection has left already.
func (l *lobby) leave(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(c net.Conn) bool { return c == conn })
}

// originOf returns a peer's IPv4 address, or its IPv6 /64, all of which one machine may use.
func originOf(conn net.Conn) netip.Prefix {
	tcp, _ := conn.RemoteAddr().(*net.TCPAddr)
	ip := tcp.AddrPort().Addr().Unmap()
	origin, _ := ip.Prefix(min(ip.BitLen(), 64))
	return origin
}
