package sim

import (
	"time"

	"ghostfire/transport/link"
)

// path is one direction between the host and one client. All of that client's connections share it.
type path struct {
	loop     *loop
	spec     link.Spec
	link     *link.Link
	overhead int // bytes that QUIC adds to each packet
	cut      func() bool

	hold      func(now time.Duration) time.Duration // or nil
	heldUntil time.Duration
	bytes     uint64 // sent, whatever became of them
}

// DelayPackets keeps each packet to or from this client waiting, in order, for as long as wait says when it is sent.
func (p *Machine) DelayPackets(wait func(now time.Duration) time.Duration) {
	p.down.hold = wait
	p.up.hold = wait
}

// use makes the path another link. Packets that are on their way arrive as they would have.
func (p *path) use(spec link.Spec, seed uint64) {
	p.spec = spec
	p.link = link.New(spec, seed)
}

// send offers the link a packet of so many bytes. QUIC drops duplicates, so only the first copy is delivered.
func (p *path) send(size int, deliver func()) {
	p.bytes += uint64(size)
	if p.cut() {
		return
	}
	if p.hold != nil {
		p.heldUntil = max(p.heldUntil, p.loop.now+p.hold(p.loop.now))
	}
	arrivals, copies := p.link.Send(max(p.loop.now, p.heldUntil), size)
	if copies > 0 {
		p.loop.at(arrivals[0], deliver)
	}
}
