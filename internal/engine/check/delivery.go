package check

import (
	"math"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Delivery works out what a client must know, from which updates have reached it whole.
type Delivery struct {
	// RepeatTime is the ticks within which the protocol sends again whatever has not been acked.
	RepeatTime model.Tick
	// The newest ticks as of which the client must have each thing.
	Snapshot model.Tick
	Avatar   model.Tick
	Repeated model.Tick // health, and every event if those are repeated
	Presumed bool       // Repeated is a guess, with a wide margin
	motion   model.Tick
	paths    model.Tick // the same for settled paths, which are sent less often

	settings *protocol.Settings
	// motionTime is the ticks within which every entity that moves is due a sample.
	motionTime, pathTime model.Tick
	updates              [HistoryLength]deliveredUpdate
}

type deliveredUpdate struct {
	tick  model.Tick
	parts parts
}

type parts uint8

const (
	allEvents parts = 1 << iota
	allMotion
	overtaken
)

func newDelivery(settings *protocol.Settings, seat model.Seat) Delivery {
	d := Delivery{settings: settings, motionTime: 1}
	d.RepeatTime = max(protocol.EventRepeatTicks+1, d.ticksBetween(protocol.HealthRate))
	if seat != model.NoSeat && settings.FarRate < settings.UpdateRate {
		d.motionTime = d.ticksBetween(settings.FarRate) + d.UpdateGap()
	}
	d.pathTime = d.motionTime + d.UpdateGap() + model.Tick(protocol.PathInterval(settings.TickRate).Max)
	return d
}

func (d *Delivery) ticksBetween(rate int) model.Tick {
	return model.Tick(math.Ceil(float64(d.settings.TickRate) / float64(rate)))
}

// UpdateGap returns the most ticks from one update to the next.
func (d *Delivery) UpdateGap() model.Tick { return d.ticksBetween(d.settings.UpdateRate) }

func (d *Delivery) take(a *Arrivals) {
	if a.Presumed > d.Repeated {
		d.Repeated, d.Presumed = a.Presumed, true
	}
	for _, tick := range a.Snapshots {
		d.Snapshot = tick
		d.Repeated = max(d.Repeated, tick)
		d.motion = max(d.motion, tick)
	}
	for _, tick := range a.Avatars {
		d.Avatar = max(d.Avatar, tick)
	}
	for _, tick := range a.Overtaken {
		d.mark(tick, overtaken)
	}
	for _, tick := range a.Events {
		d.mark(tick, allEvents)
		d.Repeated = max(d.Repeated, d.horizon(tick, allEvents, d.RepeatTime))
	}
	for _, tick := range a.Motion {
		d.mark(tick, allMotion)
		d.motion = max(d.motion, d.horizon(tick, allMotion, d.motionTime))
		if d.settings.LookAhead {
			d.paths = max(d.paths, d.horizon(tick, allMotion, d.pathTime))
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

// horizon looks around an update for a stretch of so many ticks in which no update lacks a part. Whatever is
// sent at least that often has then arrived. It returns the first tick of the latest such stretch, or 0.
func (d *Delivery) horizon(arrived model.Tick, part parts, stretch model.Tick) model.Tick {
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

// Carried reports whether the first update that could tell of an event has arrived whole.
func (d *Delivery) Carried(event model.Tick) bool { return d.has(d.nextUpdate(event), allEvents) }

// Overtaken reports whether that update came after a newer one.
func (d *Delivery) Overtaken(event model.Tick) bool { return d.has(d.nextUpdate(event), overtaken) }
