package live

import (
	"context"
	"slices"
	"time"

	"ghostfire/internal/engine/host"
)

// pingGap is how often a room reports its clients' round trips.
const pingGap = time.Second

// room is the goroutine of one of the core's rooms.
type room struct {
	host     *Host
	core     *host.Room
	guests   []*guest
	pingedAt time.Duration
	timed    host.TickTimed

	// The host's lock guards these.
	arrivals []*guest
	nextTick time.Duration
}

func (r *room) run(ctx context.Context) {
	defer r.host.forget(r)
	clock := r.host.config.Clock
	for !r.core.Closed() {
		// A select would have every room lock the context's one channel, on every tick.
		time.Sleep(r.core.Deadline() - clock())
		if ctx.Err() != nil {
			r.core.Stop()
			return
		}
		if !r.core.Source().SmokeTest {
			r.tick()
		} else if done, ok := r.host.AcquireSpareCore(ctx); ok {
			r.tick()
			done()
		}
	}
}

func (r *room) tick() {
	config := &r.host.config
	for _, g := range r.takeArrivals() {
		g.peer.Enter()
		r.guests = append(r.guests, g)
	}
	start, due := config.Clock(), r.core.Deadline()
	r.guests = slices.DeleteFunc(r.guests, (*guest).deliver)
	ticks := r.core.Advance(start)
	if ticks == 0 || r.core.Closed() {
		return
	}
	end := config.Clock()
	r.timed.Work = (end - start) / time.Duration(ticks)
	r.timed.Late = min(ticks, int(config.Host.Schema.TickRate.TickAt(end-due)))
	r.core.SetTickTime(r.timed.Work)
	r.publish()
	config.Host.Observe(r.core.Source(), &r.timed)
	if end >= r.pingedAt+pingGap {
		r.pingedAt = end
		for _, g := range r.guests {
			config.Host.Observe(r.core.Source(), &host.RTTSampled{RoundTrip: g.conn.Stats().RTT})
		}
	}
}

func (r *room) takeArrivals() []*guest {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	arrivals := r.arrivals
	r.arrivals = nil
	return arrivals
}

func (r *room) publish() {
	h := r.host
	h.mu.Lock()
	defer h.mu.Unlock()
	r.nextTick = r.core.Deadline()
	h.ticks.TickTimes.Add(r.timed.Work.Seconds() * 1000)
	h.ticks.LateTicks += r.timed.Late
}
