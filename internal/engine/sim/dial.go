package sim

import (
	"errors"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
)

const (
	// handshakeRetry is QUIC's first timeout, which then doubles.
	handshakeRetry = 200 * time.Millisecond
	// maxHandshakeGap bounds that, since the transport starts a handshake afresh when it has been silent for long.
	maxHandshakeGap = time.Second
	// receiveQueue is how many datagrams are kept for a process that has stalled.
	receiveQueue = 128
)

var errUnreachable = errors.New("the link let no handshake through")

type connection struct {
	attempt *client.Attempt
	end     *end
}

// dial models the handshake as one full packet each way.
func (p *Machine) dial(a *client.Attempt) {
	s := p.sim
	running := p.program
	started := p.sim.loop.now
	done := false
	a.Cancel = func() { done = true }
	var try func(wait time.Duration)
	try = func(wait time.Duration) {
		if done || running.killed {
			return
		}
		if s.loop.now >= started+s.config.ConnectTimeout {
			done = true
			running.run(func() { a.Failed(p.Now(), errUnreachable, false) })
			return
		}
		sentAt := s.loop.now
		answered := func() {
			if !done && !running.killed {
				done = true
				p.handshake = s.loop.now - started
				p.establish(a, s.loop.now-sentAt)
			}
		}
		p.up.send(packetSize, func() { p.down.send(packetSize, answered) })
		s.loop.at(s.loop.now+wait, func() { try(min(2*wait, maxHandshakeGap)) })
	}
	try(handshakeRetry)
}

// establish is the client's driver for one connection. QUIC has goroutines of its own, so it acks while the program is frozen.
func (p *Machine) establish(a *client.Attempt, roundTrip time.Duration) {
	running := p.program
	hostEnd, clientEnd := connect(p.down, p.up, roundTrip)
	p.sim.serve(hostEnd)
	running.connections = append(running.connections, connection{a, clientEnd})
	clientEnd.onDatagram = running.mailbox(func(_ time.Duration, b []byte) {
		if !running.killed {
			a.ReceiveDatagram(p.Now(), b)
		}
	})
	clientEnd.onMessage = func(b []byte) { running.run(func() { a.ReceiveMessage(p.Now(), b) }) }
	clientEnd.onClose = func(code uint8, reason string) {
		running.run(func() { a.Failed(p.Now(), &client.ClosedError{Code: protocol.CloseCode(code), Reason: reason}, true) })
	}
	clientEnd.Send(a.Hello)
	running.run(func() { a.Connected(p.Now(), clientEnd) })
}

// serve is the host's driver for one connection. Its first message is the hello.
func (s *Sim) serve(e *end) {
	var peer *host.Peer
	server := s.server
	server.ends = append(server.ends, e)
	greeted := false
	e.onMessage = func(b []byte) {
		server.do(func() {
			switch {
			case server != s.server:
			case !greeted:
				greeted = true
				peer = server.host.Join(s.loop.now, e, b)
				s.startTicking()
			case peer != nil:
				peer.ReceiveMessage(b)
			}
		})
	}
	e.onDatagram = server.mailbox(func(at time.Duration, b []byte) {
		if peer != nil && server == s.server {
			peer.ReceiveDatagram(at, b)
		}
	})
	e.onClose = func(code uint8, reason string) {
		server.do(func() {
			if peer != nil && server == s.server {
				peer.Closed(protocol.CloseCode(code) == protocol.CloseQuit, reason)
			}
		})
	}
}

// mailbox returns the receiver of one connection's datagrams. While the process is frozen it keeps the first of them.
func (p *process) mailbox(receive func(arrivedAt time.Duration, b []byte)) func([]byte) {
	queued := 0
	return func(b []byte) {
		arrivedAt := p.loop.now
		if !p.frozen() {
			receive(arrivedAt, b)
		} else if queued < receiveQueue {
			queued++
			p.do(func() {
				queued--
				receive(arrivedAt, b)
			})
		}
	}
}
