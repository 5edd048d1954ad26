package transport

import (
	"net/netip"
	"sync"
)

const (
	// maxStrangers bounds the peers that have not been admitted yet.
	maxStrangers = 128
	// maxStrangersPerIP keeps some of those places for other machines.
	maxStrangersPerIP = 96
	// retryAbove is how many strangers there may be before new ones must answer
	// a Retry, so forged source addresses can hold no more places than this.
	retryAbove = 32
)

// gate counts the peers that have not been admitted yet. It is ready at its
// zero value, and safe for concurrent use.
type gate struct {
	mu    sync.Mutex
	total int
	byIP  map[netip.Addr]int
}

// enter claims a place. Leave gives it back, and may be called more than once.
func (g *gate) enter(ip netip.Addr) (leave func(), ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.total >= maxStrangers || g.byIP[ip] >= maxStrangersPerIP {
		return nil, false
	}
	if g.byIP == nil {
		g.byIP = map[netip.Addr]int{}
	}
	g.total++
	g.byIP[ip]++
	return sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.total--
		g.byIP[ip]--
		if g.byIP[ip] == 0 {
			delete(g.byIP, ip)
		}
	}), true
}

func (g *gate) crowded() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.total >= retryAbove
}
