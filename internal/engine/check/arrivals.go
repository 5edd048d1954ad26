package check

import (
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

// Observe must be called with each of the client's events. It notes the inputs that are issued a second time, and the
// messages that the client applies, other than keepalives.
func (t *ArrivalTracker) Observe(event protocol.Event) {
	switch e := event.(type) {
	case *client.InputIssued:
		// A stamp that does not advance means that the client's clock has stepped back.
		if e.Stamp <= t.issued {
			t.reissued = t.issued
		}
		t.issued = max(t.issued, e.Stamp)
	case *client.Received:
		// The first snapshot of a new connection restarts the tracking.
		if e.IsSnapshot() && e.Replica != t.replica {
			*t = ArrivalTracker{replica: e.Replica}
		}
		if e.Result.Used() && !e.Keepalive {
			t.received(e)
		}
	}
}

// received records a message that the client has applied. A snapshot comes on the stream, but also counts as an update.
func (t *ArrivalTracker) received(message *client.Received) {
	arrived := &t.arrived
	if message.HasAvatar() {
		arrived.Avatars = append(arrived.Avatars, message.Tick)
	}
	if message.Channel == protocol.Stream {
		t.stream = message.Tick
		if !message.IsSnapshot() {
			return
		}
		arrived.Snapshots = append(arrived.Snapshots, message.Tick)
	} else {
		t.addDatagram(message)
	}
	t.newest = max(t.newest, message.Tick)
}

// addDatagram records one datagram of an update, and lists the update in t.arrived once its events or its samples are
// complete. A datagram's Coverage gives its position in the update, from 1, and says whether the datagrams up to that
// position hold all events, and all samples.
func (t *ArrivalTracker) addDatagram(message *client.Received) {
	arrived, update := &t.arrived, &t.updates[message.Tick%updateRing]
	if update.tick != message.Tick {
		*update = partialUpdate{tick: message.Tick}
	}
	if message.Result == client.AppliedLate {
		arrived.Late = append(arrived.Late, message.Tick)
	}
	// Each mask has one bit for each datagram of the update.
	datagramsSoFar := uint64(1)<<message.Coverage.Ordinal - 1
	update.arrived |= 1 << (message.Coverage.Ordinal - 1)
	// Note which datagrams are needed for all events (the fewest that suffice), and for all samples.
	if message.Coverage.Events && (update.events == 0 || datagramsSoFar < update.events) {
		update.events = datagramsSoFar
	}
	if message.Coverage.Motion {
		update.motion = datagramsSoFar
	}
	// A part is complete once every datagram that it needs has arrived.
	if update.events != 0 && update.arrived&update.events == update.events {
		arrived.Events = append(arrived.Events, message.Tick)
	}
	if update.motion != 0 && update.arrived&update.motion == update.motion {
		arrived.Motion = append(arrived.Motion, message.Tick)
	}
}

// Fill sets the frame's fields that say what the client has received, and starts an empty list of arrivals for the next
// frame.
func (t *ArrivalTracker) Fill(frame *RenderedFrame) {
	frame.StreamTick = t.stream
	frame.UpdateTick = t.newest
	frame.Reissued = t.reissued
	frame.Arrived, t.arrived = t.arrived, Arrivals{}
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

// deliveredUpdate is what has arrived of the update of one tick.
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

// newDelivery returns the Delivery for a seat, with the longest intervals that the settings allow between repeats and
// between samples. A player gets samples of distant entities only at far_rate.
func newDelivery(settings *protocol.Settings, seat model.Seat) Delivery {
	d := Delivery{settings: settings, motionInterval: 1}
	// Unacked events and health values are both repeated; the slower repeat counts.
	d.RepeatInterval = max(protocol.EventRepeatTicks+1, d.ticksBetween(protocol.HealthRate))
	if seat != model.NoSeat && settings.FarRate < settings.UpdateRate {
		d.motionInterval = d.ticksBetween(settings.FarRate) + d.UpdateInterval()
	}
	// The sample of a precomputed path falls due, and may then wait for an update and for the entity's turn.
	d.pathInterval = d.motionInterval + d.UpdateInterval() + model.Tick(protocol.PathInterval(settings.TickRate).Max)
	return d
}

// ticksBetween returns the most ticks between two things that happen rate times a second.
func (d *Delivery) ticksBetween(rate int) model.Tick {
	return model.Tick((int(d.settings.TickRate) + rate - 1) / rate) // rounded up
}

// UpdateInterval returns the most ticks from one update to the next.
func (d *Delivery) UpdateInterval() model.Tick { return d.ticksBetween(d.settings.UpdateRate) }

// add advances the ticks as of which the client must know each kind of state, given the updates that have newly
// arrived. A snapshot has all state. State that the host sends only now and then needs an unbroken run of updates.
func (d *Delivery) add(arrived *Arrivals) {
	// A recording may have only an estimate, instead of the lists of updates.
	if arrived.EstimatedTick > d.RepeatedTick {
		d.RepeatedTick, d.Estimated = arrived.EstimatedTick, true
	}
	for _, tick := range arrived.Snapshots {
		d.SnapshotTick = tick
		d.RepeatedTick = max(d.RepeatedTick, tick)
		d.motionTick = max(d.motionTick, tick)
	}
	for _, tick := range arrived.Avatars {
		d.AvatarTick = max(d.AvatarTick, tick)
	}
	for _, tick := range arrived.Late {
		d.mark(tick, arrivedLate)
	}
	// Health and events are known once a whole repeat interval of updates has arrived.
	for _, tick := range arrived.Events {
		d.mark(tick, allEvents)
		d.RepeatedTick = max(d.RepeatedTick, d.completeRunStart(tick, allEvents, d.RepeatInterval))
	}
	// Likewise for samples, over the longest interval between two samples of an entity.
	for _, tick := range arrived.Motion {
		d.mark(tick, allMotion)
		d.motionTick = max(d.motionTick, d.completeRunStart(tick, allMotion, d.motionInterval))
		if d.settings.LookAhead {
			d.pathTick = max(d.pathTick, d.completeRunStart(tick, allMotion, d.pathInterval))
		}
	}
}

// mark sets a flag, such as allEvents, for the update of a tick.
func (d *Delivery) mark(tick model.Tick, flag parts) {
	update := &d.updates[historyIndex(tick)]
	if update.tick != tick {
		*update = deliveredUpdate{tick: tick}
	}
	update.parts |= flag
}

// has reports whether a flag, such as allEvents, is set for the update of a tick.
func (d *Delivery) has(tick model.Tick, flag parts) bool {
	update := &d.updates[historyIndex(tick)]
	return update.tick == tick && update.parts&flag != 0
}

// completeRunStart returns the first tick of a window in which every update has arrived with the given flag, or 0 if an
// update is missing. The window is windowTicks long. It ends at newTick, or later if the updates that follow newTick
// have already arrived. The client must know, as of the returned tick, anything that the host sends at least once per
// window.
func (d *Delivery) completeRunStart(newTick model.Tick, flag parts, windowTicks model.Tick) model.Tick {
	// Extend the window's end over the later updates that arrived out of order.
	last := newTick
	for next := d.nextUpdate(last + 1); d.has(next, flag); next = d.nextUpdate(last + 1) {
		last = next
	}
	// Every update that was due within the window must have arrived.
	for tick := last - 1; tick > last-windowTicks; tick-- {
		if !d.has(tick, flag) && d.settings.UpdateDue(tick) {
			return 0
		}
	}
	return last - windowTicks + 1
}

// nextUpdate returns the first tick, at or after the given tick, on which an update is due.
func (d *Delivery) nextUpdate(tick model.Tick) model.Tick {
	for !d.settings.UpdateDue(tick) {
		tick++
	}
	return tick
}

// EventsArrived reports whether the first update at or after an event's tick has arrived with all of its events.
func (d *Delivery) EventsArrived(eventTick model.Tick) bool {
	return d.has(d.nextUpdate(eventTick), allEvents)
}

// ArrivedLate reports whether the first update at or after an event's tick arrived after a newer update.
func (d *Delivery) ArrivedLate(eventTick model.Tick) bool {
	return d.has(d.nextUpdate(eventTick), arrivedLate)
}
