package live

import (
	"slices"
	"sync"

	"ghostfire/transport"
)

// Traffic adds up one client's connections, at one end. Its zero value is ready, and it is safe for concurrent use.
type Traffic struct {
	mu      sync.Mutex
	open    []*transport.Conn
	ended   transport.Stats
	carrier transport.Carrier
}

// Add counts a connection in.
func (t *Traffic) Add(conn *transport.Conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.carrier = conn.Carrier()
	if t.ended.Handshake == 0 {
		t.ended.Handshake = conn.Stats().Handshake
	}
	t.open = append(slices.DeleteFunc(t.open, func(old *transport.Conn) bool {
		select {
		case <-old.Done():
			t.ended = sum(t.ended, old.Stats())
			return true
		default:
			return false
		}
	}), conn)
}

// Carrier returns that of the newest connection, or "" before the first.
func (t *Traffic) Carrier() transport.Carrier {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.carrier
}

// Stats returns the totals, and the first connection's handshake.
func (t *Traffic) Stats() transport.Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	total := t.ended
	for _, conn := range t.open {
		total = sum(total, conn.Stats())
	}
	return total
}

func sum(a, b transport.Stats) transport.Stats {
	a.BytesSent += b.BytesSent
	a.BytesReceived += b.BytesReceived
	a.PacketsSent += b.PacketsSent
	a.PacketsReceived += b.PacketsReceived
	a.PacketsLost += b.PacketsLost
	return a
}
