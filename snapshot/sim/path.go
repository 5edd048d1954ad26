package sim

import "ghostfire/transport/link"

// path is one direction between the host and one client. All of that client's connections share it.
type path struct {
	loop     *loop
	spec     link.Spec
	link     *link.Link
	overhead int // bytes that QUIC adds to each packet
	cut      func() bool

	bytes uint64 // sent, whatever became of them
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
	arrivals, copies := p.link.Send(p.loop.now, size)
	if copies > 0 {
		p.loop.at(arrivals[0], deliver)
	}
}
