package host

import (
	"fmt"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// An urgent subject is announced again quickly once, so that two losses in a row still leave
	// time to react. Other repeats wait longer, as most acks are on their way by then. Both are in ticks.
	quickRepeat = 2
)

// queueID counts the events of an epoch.
type queueID int64

// queuedEvent is one that a client has yet to ack.
type queuedEvent struct {
	protocol.GameEvent
	bytes         int
	dueAt, repeat model.Tick
	done          bool
}

// eventQueue is one client's events of an epoch. Its zero value is ready.
type eventQueue struct {
	queue   []queuedEvent
	first   queueID // of queue[0]
	largest int     // in bytes, so far
	owed    bool    // the last message had no room for one that was due
}

// collect queues a frame's events.
func (q *eventQueue) collect(schema *protocol.Schema, f *protocol.Frame) error {
	done := 0
	for done < len(q.queue) && (q.queue[done].done || q.queue[done].Expires < f.Tick) {
		done++
	}
	q.queue = q.queue[:copy(q.queue, q.queue[done:])]
	q.first += queueID(done)

	second := schema.TickRate.Second()
	for i, e := range f.Events {
		traits := &schema.Events[e.Type]
		e.Tick, e.Ordinal = f.Tick, i
		if e.Expires == 0 {
			e.Expires = f.Tick + second
		}
		e.Expires = min(e.Expires, f.Tick+protocol.MaxEventSeconds*second)
		item := queuedEvent{GameEvent: e, bytes: traits.Bytes, repeat: protocol.EventRepeatTicks}
		if e.Urgent && traits.Mode != model.UpdatesProjectile {
			item.repeat = quickRepeat
		}
		if item.bytes == 0 {
			item.bytes = schema.MeasureEvent(e)
		}
		if item.bytes > protocol.MaxEventBytes {
			return fmt.Errorf("the event %s takes %d bytes, and may take %d", traits.Name, item.bytes, protocol.MaxEventBytes)
		}
		q.largest = max(q.largest, item.bytes)
		q.queue = append(q.queue, item)
	}
	return nil
}

// hasten makes every urgent event that has yet to be acked due now.
func (q *eventQueue) hasten() {
	for i := range q.queue {
		if q.queue[i].Urgent {
			q.queue[i].dueAt = 0
		}
	}
}

// fill adds the events that are due to a message, the urgent ones first, and returns what is left of its room.
func (q *eventQueue) fill(m *protocol.Message, sent *[]queueID, room int, repeat bool) int {
	q.owed = false
	for _, urgent := range [...]bool{true, false} {
		for i := range q.queue {
			item := &q.queue[i]
			if item.done || m.Tick < item.dueAt || m.Tick > item.Expires || item.Urgent != urgent {
				continue
			}
			if room < item.bytes {
				q.owed = true
				continue
			}
			room -= item.bytes
			m.Events[item.Type] = append(m.Events[item.Type], item.GameEvent)
			*sent = append(*sent, q.first+queueID(i))
			item.done = !repeat
			item.dueAt = m.Tick + item.repeat
			item.repeat = protocol.EventRepeatTicks
		}
	}
	return room
}

func (q *eventQueue) acknowledge(ids []queueID) {
	for _, id := range ids {
		if id >= q.first {
			q.queue[id-q.first].done = true
		}
	}
}
