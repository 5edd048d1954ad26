package check

import (
	"cmp"
	"reflect"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// eventCheck checks that the game's events reach the client's game as often as their mode promises.
type eventCheck struct {
	// pending has the host's events that have not been delivered yet, oldest first.
	pending []protocol.GameEvent
	// delivered has the deduplicated events that the client's game has received lately.
	delivered []protocol.GameEvent
}

// expectEvents adds the events of one of the host's frames to the events that the client's game must receive. By
// default an event expires after a second.
func (c *connection) expectEvents(f *protocol.Frame) {
	for i, e := range f.Events {
		e.Tick, e.Ordinal = f.Tick, i
		e.Expires = cmp.Or(e.Expires, f.Tick+c.monitor.rate.Second())
		c.events.pending = append(c.events.pending, e)
	}
}

// eventDelivered crosses off an event that the client has passed to its game, and reports a deduplicated event that is
// passed twice. A deduplicated event is identified by its tick and its position in that tick, and any other event by
// its content.
func (c *connection) eventDelivered(got *protocol.GameEvent) {
	events := &c.events
	deduplicated := c.monitor.schema.Events[got.Type].Mode == model.Deduplicated
	same := func(e protocol.GameEvent) bool {
		if deduplicated {
			return e.Tick == got.Tick && e.Ordinal == got.Ordinal
		}
		return e.Type == got.Type && e.Projectile == got.Projectile && e.Tick <= got.Tick && reflect.DeepEqual(e.Value, got.Value)
	}
	events.pending = slices.DeleteFunc(events.pending, same)
	c.checker.reached |= reachedEvents
	if !deduplicated {
		return
	}
	if slices.ContainsFunc(events.delivered, same) {
		c.Report(NewFinding(c.eventSubject(got), "count", "once", "twice", "the client's game got the event %+v of tick %d again", got.Value, got.Tick))
	}
	// Remember this event to detect a repeat, and forget the old events.
	events.delivered = slices.DeleteFunc(events.delivered, func(e protocol.GameEvent) bool { return e.Tick < got.Tick-HistoryLength })
	events.delivered = append(events.delivered, *got)
}

// checkEventsArrived reports each pending event that the updates received so far had to carry. It forgets the events
// that can no longer be required.
func (c *connection) checkEventsArrived() {
	delivery, reliable := &c.checker.Delivery, c.welcome.Settings.ReliableEvents
	c.events.pending = slices.DeleteFunc(c.events.pending, func(event protocol.GameEvent) bool {
		firstUpdate := delivery.nextUpdate(event.Tick)
		// Forget an event that a snapshot superseded, that expired before any update, or that is older than the
		// history.
		if event.Tick <= delivery.SnapshotTick || firstUpdate > event.Expires || !c.room.History.Has(event.Tick) {
			return true
		}
		// The event had to arrive if its first update did. Without reliable events, that update must also be in order.
		carried := delivery.EventsArrived(event.Tick) && (reliable || !delivery.ArrivedLate(event.Tick))
		// A reliable event also had to arrive if a whole round of repeats did, before the event expired.
		repeated := reliable && event.Tick <= delivery.RepeatedTick && delivery.RepeatedTick+delivery.RepeatInterval <= event.Expires
		if carried || repeated {
			c.reportInFrame(NewFinding(c.eventSubject(&event), "count", "once", "never", "the client's game did not get the event %+v of tick %d, although updates that had to carry it have arrived in full", event.Value, event.Tick))
		}
		return carried || repeated || delivery.RepeatedTick > event.Expires
	})
}

// eventSubject returns the subject for a finding about an event.
func (c *connection) eventSubject(e *protocol.GameEvent) Subject {
	name := c.monitor.schema.Events[e.Type].Name
	return Subject{Kind: name, MessageKind: name, Projectile: e.Projectile}
}
