package check

import (
	"math"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Delivery works out what a client must know, from which updates have reached it whole.
type Delivery struct {
	// RepeatInterval is the ticks within which the protocol sends again whatever has not been acked.
	RepeatInterval model.Tick
	// The newest ticks as of which the client must have each thing.
	SnapshotTick model.Tick
	AvatarTick   model.Tick
	RepeatedTick model.Tick // health, and every event if those are repeated
	Estimated    bool       // Repeated is a guess, with a wide margin
	motionTick   model.Tick
	pathTick     model.Tick // the same for settled paths, which are sent less often

	settings *protocol.Settings
	// motionInterval is the ticks within which every entity that moves is due a sample.
	motionInterval, pathInterval model.Tick
	updates                      [HistoryLength]deliveredUpdate
}

type deliveredUpdate struct {
	tick  model.Tick
	parts parts
}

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

func (d *Delivery) ticksBetween(rate int) model.Tick {
	return model.Tick(math.Ceil(float64(d.settings.TickRate) / float64(rate)))
}

// UpdateInterval returns the most ticks from one update to the next.
func (d *Delivery) UpdateInterval() model.Tick { return d.ticksBetween(d.settings.UpdateRate) }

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

// completeRunStart looks around an update for a stretch of so many ticks in which no update lacks a part. Whatever is
// sent at least that often has then arrived. It returns the first tick of the latest such stretch, or 0.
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

// nextUpdate returns the first tick from the given one on that is due an update.
func (d *Delivery) nextUpdate(tick model.Tick) model.Tick {
	for !d.settings.UpdateDue(tick) {
		tick++
	}
	return tick
}

// EventsArrived reports whether the first update that could tell of an event has arrived whole.
func (d *Delivery) EventsArrived(event model.Tick) bool { return d.has(d.nextUpdate(event), allEvents) }

// ArrivedLate reports whether that update came after a newer one.
func (d *Delivery) ArrivedLate(event model.Tick) bool { return d.has(d.nextUpdate(event), arrivedLate) }
