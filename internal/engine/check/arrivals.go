package check

import (
	"math"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// RenderedFrame is a view that a client rendered, with what the client had received by then.
type RenderedFrame struct {
	View       protocol.View
	SpriteTime model.FracTick // the time at which entities are drawn; interpolation puts it behind View.Time
	// StreamTick and UpdateTick are the ticks of the newest stream message and the newest update that the client had
	// applied.
	StreamTick, UpdateTick model.Tick
	Arrived                Arrivals // since the previous RenderedFrame
	// ClientTime is the client's local time at the frame. Error smoothing decays with this clock.
	ClientTime time.Duration
	// Frames is how many frames were rendered since the previous RenderedFrame, including this frame. It is 0 for a
	// recording.
	Frames int
	// Reissued is the newest tick for which the client issued a second input, because its clock stepped back.
	Reissued model.Tick
}

// Arrivals lists the ticks of the updates that a client has applied, by what they contained.
type Arrivals struct {
	Snapshots []model.Tick
	Avatars   []model.Tick // updates with the player's own avatar
	Events    []model.Tick // updates with all events and health values that were due
	Motion    []model.Tick // updates with all samples that were due
	Late      []model.Tick // updates that arrived after a newer update
	// EstimatedTick is for a recording that has none of these lists. It is a tick so old that everything the host
	// repeats must have arrived since.
	EstimatedTick model.Tick
}

// ArrivalTracker tracks which of the host's messages a client has applied on its newest connection. The zero value is
// ready to use.
type ArrivalTracker struct {
	replica          *client.Replica
	stream, newest   model.Tick
	issued, reissued model.Tick
	updates          [updateRing]partialUpdate
	arrived          Arrivals
}

// updateRing is how many updates are tracked. It exceeds the most ticks by which a usable datagram can be late.
const updateRing = 32

// partialUpdate is an update whose datagrams are still arriving. Each mask has one bit per datagram: arrived has the
// datagrams received so far, and events and motion have the datagrams needed for all events and for all samples.
type partialUpdate struct {
	tick                    model.Tick
	arrived, events, motion uint64
}

// Observe must be called with each of the client's events.
func (r *ArrivalTracker) Observe(event protocol.Event) {
	switch e := event.(type) {
	case *client.InputIssued:
		if e.Stamp <= r.issued {
			r.reissued = r.issued
		}
		r.issued = max(r.issued, e.Stamp)
	case *client.Received:
		if e.IsSnapshot() && e.Replica != r.replica {
			*r = ArrivalTracker{replica: e.Replica}
		}
		if e.Result.Used() && !e.Keepalive {
			r.received(e)
		}
	}
}

func (r *ArrivalTracker) received(e *client.Received) {
	a := &r.arrived
	if e.HasAvatar() {
		a.Avatars = append(a.Avatars, e.Tick)
	}
	if e.Channel == protocol.Stream {
		r.stream = e.Tick
		if !e.IsSnapshot() {
			return
		}
		a.Snapshots = append(a.Snapshots, e.Tick)
	} else {
		r.addDatagram(e)
	}
	r.newest = max(r.newest, e.Tick)
}

// addDatagram records one datagram of an update, and lists the update in r.arrived once its events or its samples are
// complete.
func (r *ArrivalTracker) addDatagram(e *client.Received) {
	a, u := &r.arrived, &r.updates[e.Tick%updateRing]
	if u.tick != e.Tick {
		*u = partialUpdate{tick: e.Tick}
	}
	if e.Result == client.AppliedLate {
		a.Late = append(a.Late, e.Tick)
	}
	upToThis := uint64(1)<<e.Coverage.Ordinal - 1
	u.arrived |= 1 << (e.Coverage.Ordinal - 1)
	if e.Coverage.Events && (u.events == 0 || upToThis < u.events) {
		u.events = upToThis
	}
	if e.Coverage.Motion {
		u.motion = upToThis
	}
	if u.events != 0 && u.arrived&u.events == u.events {
		a.Events = append(a.Events, e.Tick)
	}
	if u.motion != 0 && u.arrived&u.motion == u.motion {
		a.Motion = append(a.Motion, e.Tick)
	}
}

// Fill sets p's fields that say what the client has received, and starts an empty list of arrivals for the next frame.
// It reuses the memory of p.Arrived.
func (r *ArrivalTracker) Fill(p *RenderedFrame) {
	p.StreamTick = r.stream
	p.UpdateTick = r.newest
	p.Reissued = r.reissued
	p.Arrived, r.arrived = r.arrived, p.Arrived
	a := &r.arrived
	*a = Arrivals{Snapshots: a.Snapshots[:0], Avatars: a.Avatars[:0], Events: a.Events[:0], Motion: a.Motion[:0], Late: a.Late[:0]}
}

// Delivery works out what a client must know, from the updates that have reached it in full.
type Delivery struct {
	// RepeatInterval is the most ticks that the host waits before it resends anything that has not been acked.
	RepeatInterval model.Tick
	// The client must have each kind of state as of these ticks.
	SnapshotTick model.Tick
	AvatarTick   model.Tick
	RepeatedTick model.Tick // health, and all events if events are reliable
	Estimated    bool       // RepeatedTick is a conservative estimate, from Arrivals.EstimatedTick
	motionTick   model.Tick
	pathTick     model.Tick // for precomputed paths, which are sent less often

	settings *protocol.Settings
	// The most ticks between two samples of a moving entity, and of a precomputed path.
	motionInterval, pathInterval model.Tick
	updates                      [HistoryLength]deliveredUpdate
}

type deliveredUpdate struct {
	tick  model.Tick
	parts parts
}

// parts is a set of flags that say what has arrived of an update.
type parts uint8

const (
	allEvents parts = 1 << iota
	allMotion
	arrivedLate
)

func newDelivery(settings *protocol.Settings, seat model.Seat) Delivery {
	d := Delivery{settings: settings, motionInterval: 1}
	d.RepeatInterval = max(protocol.EventRepeatTicks+1, d.ticksBetween(protocol.HealthRate))
	if seat != model.NoSeat && settings.FarRate < settings.UpdateRate {
		d.motionInterval = d.ticksBetween(settings.FarRate) + d.UpdateInterval()
	}
	d.pathInterval = d.motionInterval + d.UpdateInterval() + model.Tick(protocol.PathInterval(settings.TickRate).Max)
	return d
}

// ticksBetween returns the most ticks between two things that happen rate times a second.
func (d *Delivery) ticksBetween(rate int) model.Tick {
	return model.Tick(math.Ceil(float64(d.settings.TickRate) / float64(rate)))
}

// UpdateInterval returns the most ticks from one update to the next.
func (d *Delivery) UpdateInterval() model.Tick { return d.ticksBetween(d.settings.UpdateRate) }

// add advances the ticks that the client must know, given the updates that have newly arrived.
func (d *Delivery) add(a *Arrivals) {
	if a.EstimatedTick > d.RepeatedTick {
		d.RepeatedTick, d.Estimated = a.EstimatedTick, true
	}
	for _, tick := range a.Snapshots {
		d.SnapshotTick = tick
		d.RepeatedTick = max(d.RepeatedTick, tick)
		d.motionTick = max(d.motionTick, tick)
	}
	for _, tick := range a.Avatars {
		d.AvatarTick = max(d.AvatarTick, tick)
	}
	for _, tick := range a.Late {
		d.mark(tick, arrivedLate)
	}
	for _, tick := range a.Events {
		d.mark(tick, allEvents)
		d.RepeatedTick = max(d.RepeatedTick, d.completeRunStart(tick, allEvents, d.RepeatInterval))
	}
	for _, tick := range a.Motion {
		d.mark(tick, allMotion)
		d.motionTick = max(d.motionTick, d.completeRunStart(tick, allMotion, d.motionInterval))
		if d.settings.LookAhead {
			d.pathTick = max(d.pathTick, d.completeRunStart(tick, allMotion, d.pathInterval))
		}
	}
}

func (d *Delivery) mark(tick model.Tick, part parts) {
	u := &d.updates[tick&(HistoryLength-1)]
	if u.tick != tick {
		*u = deliveredUpdate{tick: tick}
	}
	u.parts |= part
}

func (d *Delivery) has(tick model.Tick, part parts) bool {
	u := &d.updates[tick&(HistoryLength-1)]
	return u.tick == tick && u.parts&part != 0
}

// completeRunStart looks for a run of stretch ticks in which every update has arrived with the given part. The run
// ends at the last update that has arrived without a gap after tick arrived. It returns the run's first tick, or 0 if
// the run has a gap. Anything that is sent at least once in stretch ticks is known to the client as of the returned
// tick.
func (d *Delivery) completeRunStart(arrived model.Tick, part parts, stretch model.Tick) model.Tick {
	last := arrived
	for next := d.nextUpdate(last + 1); d.has(next, part); next = d.nextUpdate(last + 1) {
		last = next
	}
	for tick := last - 1; tick > last-stretch; tick-- {
		if !d.has(tick, part) && d.settings.UpdateDue(tick) {
			return 0
		}
	}
	return last - stretch + 1
}

// nextUpdate returns the first tick, at or after the given tick, on which an update is due.
func (d *Delivery) nextUpdate(tick model.Tick) model.Tick {
	for !d.settings.UpdateDue(tick) {
		tick++
	}
	return tick
}

// EventsArrived reports whether the first update at or after an event's tick has arrived with all of its events.
func (d *Delivery) EventsArrived(event model.Tick) bool { return d.has(d.nextUpdate(event), allEvents) }

// ArrivedLate reports whether the first update at or after an event's tick arrived after a newer update.
func (d *Delivery) ArrivedLate(event model.Tick) bool { return d.has(d.nextUpdate(event), arrivedLate) }
