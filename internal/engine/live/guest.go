package live

import (
	"errors"
	"sync"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

// mailboxSize is far more than an honest client sends between two ticks.
const mailboxSize = 128

// guest is a connection and its mailbox. When that is full, datagrams are
// dropped and messages close the connection.
type guest struct {
	conn  *transport.Conn
	peer  *host.Peer
	clock Clock

	mu          sync.Mutex
	mail, spare []letter
	ended       error
}

type letter struct {
	at       time.Duration
	bytes    []byte
	datagram bool
}

func (g *guest) Datagram(b []byte) { g.post(letter{g.clock(), b, true}, mailboxSize) }

func (g *guest) Message(b []byte) {
	if !g.post(letter{bytes: b}, 2*mailboxSize) {
		g.conn.Close(uint8(protocol.CloseMisbehaved), "too many messages")
	}
}

func (g *guest) post(l letter, limit int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.mail) >= limit {
		return false
	}
	g.mail = append(g.mail, l)
	return true
}

func (g *guest) end(why error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended = why
}

// deliver hands the mail to the peer, and reports whether the connection has ended.
func (g *guest) deliver() bool {
	g.mu.Lock()
	mail, ended := g.mail, g.ended
	g.mail, g.spare = g.spare[:0], mail
	g.mu.Unlock()
	for _, l := range mail {
		if l.datagram {
			g.peer.ReceiveDatagram(l.at, l.bytes)
		} else {
			g.peer.ReceiveMessage(l.bytes)
		}
	}
	if closed, ok := errors.AsType[*transport.ClosedError](ended); ok {
		g.peer.Closed(protocol.CloseCode(closed.Code) == protocol.CloseQuit, closed.Reason)
	} else if ended != nil {
		g.peer.Closed(false, ended.Error())
	}
	return ended != nil
}
