package check

import (
	"math"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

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
