package host

import (
	"cmp"
	"fmt"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// sentDatagram records the contents of a datagram until it is acked or lost.
type sentDatagram struct {
	protocol.Envelope
	acked   bool
	batch   motion.Batch
	events  []queueID
	healths []protocol.Health
}

// sentDatagrams tracks the datagrams of an epoch that can still be acked. Its zero value is ready to use.
type sentDatagrams struct {
	records []*sentDatagram // consecutive sequence numbers, ending at newest
	spare   []*sentDatagram // records for reuse
	newest  protocol.Seq

	// The state of the most advanced ack so far. It identifies the baselines that motion is coded against.
	arrivals    motion.Arrival
	lastArrival protocol.Seq
	ackedTick   model.Tick // the tick of the newest acked datagram
	abandoned   bool       // the epoch cannot continue
}

// add returns an empty record for the next datagram. It first drops the oldest records that are acked or too old to be
// acked, and calls onLost for each dropped record that was not acked.
func (d *sentDatagrams) add(tick model.Tick, onLost func(*sentDatagram)) *sentDatagram {
	done := 0
	for _, record := range d.records {
		// The client has the datagram of ackedTick, and discards any datagram more than MaxLateness ticks older.
		if !record.acked && record.Tick >= max(d.ackedTick-protocol.MaxLateness, tick-protocol.AckHistory) {
			break
		}
		if !record.acked {
			onLost(record)
		}
		done++
	}
	d.spare = append(d.spare, d.records[:done]...)
	d.records = d.records[:copy(d.records, d.records[done:])]

	// Reuse a dropped record, to keep the memory of its slices.
	if len(d.spare) == 0 {
		d.spare = append(d.spare, &sentDatagram{})
	}
	record := d.spare[len(d.spare)-1]
	d.spare = d.spare[:len(d.spare)-1]
	d.records = append(d.records, record)
	d.newest++
	record.batch.Reset()
	record.Tick, record.acked = tick, false
	record.events, record.healths = record.events[:0], record.healths[:0]
	return record
}

// ackTimedOut reports whether acks have been missing for so long that no more datagrams may be sent in this epoch.
// Once true, it stays true until the next snapshot.
func (d *sentDatagrams) ackTimedOut(tick model.Tick) bool {
	tooManyUnacked := d.newest-d.lastArrival >= protocol.AckWindow-1
	lastAckTooOld := d.arrivals > 0 && tick-d.ackedTick > protocol.AckHistory
	d.abandoned = d.abandoned || tooManyUnacked || lastAckTooOld
	return d.abandoned
}

// acknowledge applies a client's ack, and calls onAcked for each newly acked datagram, oldest first. It returns false
// if a new snapshot is needed, because acks timed out or because the client has a datagram whose record was dropped.
func (d *sentDatagrams) acknowledge(ack *protocol.Ack, onAcked func(*sentDatagram)) bool {
	if ack.Arrivals <= d.arrivals { // the ack has nothing new
		return !d.abandoned
	}
	// Visit the sequence numbers that the ack lists and that still have records.
	oldestKept := d.newest - protocol.Seq(len(d.records)) + 1
	oldestListed := ack.Newest - protocol.Seq(len(ack.Arrived)) + 1
	for seq := max(oldestKept, oldestListed); seq <= ack.Newest; seq++ {
		// ack.Arrived lists the newest datagram first.
		if record := d.records[seq-oldestKept]; ack.Arrived[ack.Newest-seq] && !record.acked {
			record.acked = true
			d.arrivals++
			d.ackedTick = max(d.ackedTick, record.Tick)
			onAcked(record)
		}
	}
	d.lastArrival = ack.Last
	// If the two counts differ, the client has a datagram whose record is gone, so the ends would decode deltas differently.
	d.abandoned = d.abandoned || d.arrivals != ack.Arrivals
	return !d.abandoned
}

// quickRepeat is the ticks before the first repeat of an urgent event, so that a player still has time to react
// after a loss. Later repeats wait for protocol.EventRepeatTicks, because an ack is usually on its way by then.
const quickRepeat = 2

// queueID numbers the events of an epoch in the order in which they were queued.
type queueID int64

// queuedEvent is an event that is waiting to be sent or acked.
type queuedEvent struct {
	protocol.GameEvent
	bytes         int        // an upper bound on its coded size
	dueAt, repeat model.Tick // the tick of its next send, and the ticks between that send and the following send
	done          bool       // it needs no more sends
}

// eventQueue holds one client's unacked events. Its zero value is ready to use.
type eventQueue struct {
	queue      []queuedEvent
	first      queueID // the id of queue[0]
	largest    int     // the size in bytes of the largest event so far
	overflowed bool    // a due event did not fit in the last datagram
}

// collect drops finished and expired events from the front of the queue, and appends a frame's events. It fails if an
// event is too large.
func (q *eventQueue) collect(schema *protocol.Schema, f *protocol.Frame) error {
	droppedCount := 0
	for droppedCount < len(q.queue) && (q.queue[droppedCount].done || q.queue[droppedCount].Expires < f.Tick) {
		droppedCount++
	}
	q.queue = q.queue[:copy(q.queue, q.queue[droppedCount:])]
	q.first += queueID(droppedCount)

	second := schema.TickRate.Second()
	for i, e := range f.Events {
		eventType := &schema.Events[e.Type]
		e.Tick, e.Ordinal = f.Tick, i
		// An event expires after a second, unless the game has set its own limit.
		e.Expires = min(cmp.Or(e.Expires, f.Tick+second), f.Tick+protocol.MaxEventSeconds*second)
		item := queuedEvent{GameEvent: e, bytes: eventType.Bytes, repeat: protocol.EventRepeatTicks}
		// Only an urgent event that a player must react to gets a quick first repeat.
		if e.Urgent && eventType.Mode != model.UpdatesProjectile {
			item.repeat = quickRepeat
		}
		if item.bytes == 0 { // the game has declared no size
			item.bytes = schema.MeasureEvent(e)
		}
		if item.bytes > protocol.MaxEventBytes {
			return fmt.Errorf("event %s takes %d bytes, but the limit is %d", eventType.Name, item.bytes, protocol.MaxEventBytes)
		}
		q.largest = max(q.largest, item.bytes)
		q.queue = append(q.queue, item)
	}
	return nil
}

// makeUrgentDue makes every unacked urgent event due now, so that the next datagram repeats them all.
func (q *eventQueue) makeUrgentDue() {
	for i := range q.queue {
		if q.queue[i].Urgent {
			q.queue[i].dueAt = 0
		}
	}
}

// fill adds the due events that fit in a budget of bytes to a message, urgent events first, and appends their ids to
// sentIDs. If events are reliable, each event stays queued and is repeated until it is acked. Otherwise it is sent once.
// fill returns the unused budget.
func (q *eventQueue) fill(m *protocol.Message, sentIDs *[]queueID, budget int, reliable bool) int {
	q.overflowed = false
	for _, urgent := range [...]bool{true, false} {
		for i := range q.queue {
			item := &q.queue[i]
			if item.done || m.Tick < item.dueAt || m.Tick > item.Expires || item.Urgent != urgent {
				continue
			}
			if budget < item.bytes {
				q.overflowed = true
				continue
			}
			budget -= item.bytes
			m.Events[item.Type] = append(m.Events[item.Type], item.GameEvent)
			*sentIDs = append(*sentIDs, q.first+queueID(i))
			// Schedule the repeat. Only an event's first repeat can be sooner than EventRepeatTicks.
			item.done = !reliable
			item.dueAt = m.Tick + item.repeat
			item.repeat = protocol.EventRepeatTicks
		}
	}
	return budget
}

// acknowledge stops the repeats of events that the client has received.
func (q *eventQueue) acknowledge(ids []queueID) {
	for _, id := range ids {
		if id >= q.first { // an older event has already left the queue
			q.queue[id-q.first].done = true
		}
	}
}
