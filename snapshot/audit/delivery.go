package audit

import (
	"math"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/world"
)

// repeatTime is the ticks within which the protocol sends again whatever has not been acked: health goes at 10 Hz.
const repeatTime = 5

// delivery works out what a client must know, from which updates have reached it whole.
type delivery struct {
	settings *snapshot.Settings
	// motionTime is the ticks within which every entity that moves is due a sample.
	motionTime world.Tick
	updates    [truth.Length]deliveredUpdate

	// The newest ticks as of which the client must have each thing.
	snapshot world.Tick
	ship     world.Tick
	repeated world.Tick // health, and with safe volleys every volley and removal
	motion   world.Tick
	presumed bool // repeated is a guess, with a wide margin
}

type deliveredUpdate struct {
	tick  world.Tick
	parts parts
}

type parts uint8

const (
	allEvents parts = 1 << iota
	allMotion
	overtaken
)

func newDelivery(settings *snapshot.Settings, seat world.Seat) delivery {
	d := delivery{settings: settings, motionTime: 1}
	if seat != world.NoSeat && settings.FarRate < settings.UpdateRate {
		d.motionTime = ticksBetween(settings.FarRate) + ticksBetween(settings.UpdateRate)
	}
	return d
}

func ticksBetween(rate int) world.Tick { return world.Tick(math.Ceil(world.TickRate / float64(rate))) }

func (d *delivery) take(a *Arrivals) {
	if a.Presumed > d.repeated {
		d.repeated, d.presumed = a.Presumed, true
	}
	for _, tick := range a.Snapshots {
		d.snapshot = tick
		d.repeated = max(d.repeated, tick)
		d.motion = max(d.motion, tick)
	}
	for _, tick := range a.Ships {
		d.ship = max(d.ship, tick)
	}
	for _, tick := range a.Overtaken {
		d.mark(tick, overtaken)
	}
	for _, tick := range a.Events {
		d.mark(tick, allEvents)
		d.repeated = max(d.repeated, d.horizon(tick, allEvents, repeatTime))
	}
	for _, tick := range a.Motion {
		d.mark(tick, allMotion)
		d.motion = max(d.motion, d.horizon(tick, allMotion, d.motionTime))
	}
}

func (d *delivery) mark(tick world.Tick, part parts) {
	u := &d.updates[tick&(truth.Length-1)]
	if u.tick != tick {
		*u = deliveredUpdate{tick: tick}
	}
	u.parts |= part
}

func (d *delivery) has(tick world.Tick, part parts) bool {
	u := &d.updates[tick&(truth.Length-1)]
	return u.tick == tick && u.parts&part != 0
}

// horizon looks around an update for a stretch of so many ticks in which no update lacks a part. Whatever is
// sent at least that often has then arrived. It returns the first tick of the latest such stretch, or 0.
func (d *delivery) horizon(arrived world.Tick, part parts, stretch world.Tick) world.Tick {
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
func (d *delivery) nextUpdate(tick world.Tick) world.Tick {
	for !d.settings.UpdateDue(tick) {
		tick++
	}
	return tick
}

// carried reports whether the first update that could tell of an event has arrived whole.
func (d *delivery) carried(event world.Tick) bool { return d.has(d.nextUpdate(event), allEvents) }
