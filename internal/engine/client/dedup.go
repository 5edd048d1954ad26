package client

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// maxHeard bounds a client's memory of deduplicated events. Reaching it takes thousands of events a second; further events are dropped.
const maxHeard = 1 << 16

// heardEvents is the numbered events that a client has had lately.
type heardEvents map[eventNumber]struct{}

// isNews notes an event, and reports whether it is the first time.
func (h heardEvents) isNews(e *protocol.GameEvent) bool {
	number := eventNumber{e.Tick, e.Ordinal}
	if _, heard := h[number]; heard || len(h) == maxHeard {
		return false
	}
	h[number] = struct{}{}
	return true
}

// forget drops those that are too old to come again after an update of a tick. Once a second is enough.
func (h heardEvents) forget(tick model.Tick, rate model.Rate) {
	if tick%rate.Second() != 0 {
		return
	}
	for number := range h {
		if number.tick < tick-protocol.MaxEventSeconds*rate.Second()-protocol.MaxLateness {
			delete(h, number)
		}
	}
}

type eventNumber struct {
	tick    model.Tick
	ordinal int
}
