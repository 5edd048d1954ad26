package live

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

const (
	// rttReportInterval is how often a room reports its clients' round-trip times.
	rttReportInterval = time.Second
	// maxQueued limits a connection's queue. It is far more than a well-behaved client sends between two ticks.
	// Stream messages may use twice as much, so that a queue full of datagrams still has room for them.
	maxQueued = 128
)

// room is the state of the goroutine that runs one room.
type room struct {
	host          *Host
	core          *host.Room
	smokeTest     bool
	connections   []*connection
	rttReportedAt time.Duration
	timed         host.TickTimed // reused to avoid allocations

	// Host.mu guards these fields.
	arrivals []*connection // admitted since the last tick
	nextTick time.Duration
}

// run ticks the room on schedule until the room closes or ctx ends. A smoke test's room has low priority, so it waits
// for a spare core before each tick.
func (r *room) run(ctx context.Context) {
	defer r.host.removeRoom(r)
	for !r.core.Closed() {
		// Sleep rather than select on ctx.Done, because every room would contend for that channel's lock on every tick.
		time.Sleep(r.core.Deadline() - r.host.config.Clock())
		if ctx.Err() != nil {
			r.core.Stop()
			return
		}
		if !r.smokeTest {
			r.tick()
		} else if release, ok := r.host.AcquireSpareCore(ctx); ok {
			r.tick()
			release()
		}
	}
}

// tick lets new clients enter, delivers what the clients have sent, runs the ticks that are due, and reports their timing.
func (r *room) tick() {
	h := r.host
	h.mu.Lock()
	arrivals := r.arrivals
	r.arrivals = nil
	h.mu.Unlock()
	for _, c := range arrivals {
		c.peer.Enter()
		r.connections = append(r.connections, c)
	}

	// Deliver the queued input, forget the connections that have ended, and run the ticks.
	start, due := h.config.Clock(), r.core.Deadline()
	r.connections = slices.DeleteFunc(r.connections, (*connection).deliver)
	ticks := r.core.Advance(start)
	if ticks == 0 || r.core.Closed() {
		return
	}
	end := h.config.Clock()
	r.timed.Work = (end - start) / time.Duration(ticks)
	// One tick is late for each whole tick period between the deadline and the end of the work.
	r.timed.Late = min(ticks, int(h.config.Host.Schema.TickRate.TickAt(end-due)))
	r.core.SetTickTime(r.timed.Work)

	// Update the host's statistics, which are in milliseconds.
	h.mu.Lock()
	r.nextTick = r.core.Deadline()
	h.tickTimes.Add(r.timed.Work.Seconds() * 1000)
	h.lateTicks += r.timed.Late
	h.mu.Unlock()

	// Report the timing to the observer, and each client's RTT at intervals.
	h.config.Host.Observe(r.core.Source(), &r.timed)
	if end >= r.rttReportedAt+rttReportInterval {
		r.rttReportedAt = end
		for _, c := range r.connections {
			h.config.Host.Observe(r.core.Source(), &host.RTTSampled{RoundTrip: c.conn.Stats().RTT})
		}
	}
}

// connection is a [transport.Handler] that queues what a client sends until the room's next tick.
// When the queue is full, a datagram is dropped, and a stream message closes the connection.
type connection struct {
	conn  *transport.Conn
	peer  *host.Peer
	clock Clock

	mu           sync.Mutex
	queue, spare []queued // deliver swaps the two slices to reuse their memory
	err          error    // why the connection ended
}

// queued is a datagram or a stream message that is waiting for the next tick.
type queued struct {
	arrivedAt time.Duration // set only for a datagram
	bytes     []byte
	datagram  bool
}

// serve fills the queue until the connection ends, and then records the reason.
func (c *connection) serve() {
	err := c.conn.Serve(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = err
}

// Datagram queues a datagram with its arrival time, or drops it if the queue is full.
func (c *connection) Datagram(b []byte) { c.enqueue(queued{c.clock(), b, true}, maxQueued) }

// Message queues a stream message. Stream messages must not be lost, so they may use twice the limit for datagrams, and
// a client that exceeds that limit is disconnected.
func (c *connection) Message(b []byte) {
	if !c.enqueue(queued{bytes: b}, 2*maxQueued) {
		c.conn.Close(uint8(protocol.CloseMisbehaved), "too many messages")
	}
}

// enqueue appends q to the queue. It reports false and drops q if the queue already has limit entries.
func (c *connection) enqueue(q queued, limit int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) >= limit {
		return false
	}
	c.queue = append(c.queue, q)
	return true
}

// deliver passes everything in the queue to the state machine. If the connection has ended, it passes that on too, and reports true.
func (c *connection) deliver() (ended bool) {
	c.mu.Lock()
	queue, err := c.queue, c.err
	c.queue, c.spare = c.spare[:0], queue // swap two buffers, to avoid allocating
	c.mu.Unlock()
	for _, q := range queue {
		if q.datagram {
			c.peer.ReceiveDatagram(q.arrivedAt, q.bytes)
		} else {
			c.peer.ReceiveMessage(q.bytes)
		}
	}
	if closed, ok := errors.AsType[*transport.ClosedError](err); ok {
		c.peer.Closed(protocol.CloseCode(closed.Code) == protocol.CloseQuit, closed.Reason)
	} else if err != nil {
		c.peer.Closed(false, err.Error())
	}
	return err != nil
}
