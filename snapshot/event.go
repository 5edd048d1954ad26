package snapshot

import (
	"iter"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Event is something that happened once, such as a pickup. Events travel in datagrams, and a snapshot drops the
// events that are in flight, so state that must not be lost belongs in the entities or in the global state.
type Event struct {
	Value any
	// Tick is set on the client: when the event happened, or for a mode other than Deduplicated the tick of its datagram.
	Tick model.Tick
	// Expires is the last tick on which the event is worth sending. The default is a second after it happened.
	Expires model.Tick
	// Urgent events are sent first, and are repeated sooner.
	Urgent bool
	// Projectile identifies the projectile that the event creates or updates.
	Projectile model.ProjectileID

	source *model.Entity // set by Frame.EmitFrom
}

// EventsOf yields the values of the events that have type E.
func EventsOf[E any](events []Event) iter.Seq[E] {
	return func(yield func(E) bool) {
		for _, e := range events {
			if value, ok := e.Value.(E); ok && !yield(value) {
				return
			}
		}
	}
}

// EventOf describes the events whose values have type E.
type EventOf[E any] struct {
	Name string
	// Code writes or reads an event, in up to 60 bytes. It may code ticks as differences from the datagram's tick.
	Code func(c *wire.Coder, event *E, tick model.Tick)
	Mode model.EventMode
	// Bytes, if set, is an upper bound on the coded size, which saves measuring each event.
	Bytes int
}

// EventType is an [EventOf] of any type.
type EventType interface {
	erase() protocol.EventType
	zero() any
	matches(value any) bool
}

// erase returns the event type without its type parameter, because the engine's core is not generic.
func (t EventOf[E]) erase() protocol.EventType {
	erased := protocol.NewEventType(t.Name, t.Mode, t.Code)
	erased.Bytes = t.Bytes
	return erased
}

// zero returns the zero value of the event's Go type.
func (EventOf[E]) zero() any { return *new(E) }

// matches reports whether a value has the event's Go type.
func (EventOf[E]) matches(value any) bool {
	_, ok := value.(E)
	return ok
}

// eventTypeIndex returns the index of a value's event type, or -1.
func eventTypeIndex(types []EventType, value any) int {
	return slices.IndexFunc(types, func(t EventType) bool { return t.matches(value) })
}

// appendErased appends the game's events to dst in the form that the engine's non-generic core uses, in which an
// event's type is an index into types.
func appendErased(dst []protocol.GameEvent, types []EventType, events []Event) []protocol.GameEvent {
	for _, e := range events {
		dst = append(dst, protocol.GameEvent{
			Type: eventTypeIndex(types, e.Value), Value: e.Value, Expires: e.Expires, Urgent: e.Urgent, Projectile: e.Projectile,
		})
	}
	return dst
}

// receivedEvent converts an event that a client has received from the engine's internal form to the public form.
func receivedEvent(e protocol.GameEvent) Event {
	return Event{Value: e.Value, Tick: e.Tick, Projectile: e.Projectile}
}

// Projectiles lists the host's projectiles. A projectile is announced by one event and then needs
// no updates, because each client computes its flight.
type Projectiles interface {
	// Live returns an event that creates each live projectile as it is now, by rising id. Snapshots carry these events.
	Live() []Event
	// NewestID returns the highest id used so far.
	NewestID() model.ProjectileID
	// Checksum covers the projectiles that urgent events created. It must match [Hooks.Checksum].
	Checksum() uint16
}
