package host

import (
	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// sentDatagram is what the sender must remember of a datagram until it is acked.
type sentDatagram struct {
	protocol.Envelope
	acked   bool
	batch   motion.Batch
	events  []queueID
	healths []protocol.Health
}

// sentDatagrams is the datagrams of an epoch that may yet be acked. Its zero value is ready.
type sentDatagrams struct {
	records []*sentDatagram // up to newest, with no gaps
	spare   []*sentDatagram
	newest  protocol.Seq

	// What the best ack so far said. It names the state that motion is coded against.
	arrivals    motion.Arrival
	lastArrival protocol.Seq
	ackedTick   model.Tick // of the newest datagram that it covered
	gaveUp      bool
}

// add makes a record for the next datagram. It first forgets those that can no
// longer be acked, and passes them to lost.
func (f *sentDatagrams) add(tick model.Tick, lost func(*sentDatagram)) *sentDatagram {
	done := 0
	for _, record := range f.records {
		// A client drops what is MaxLateness behind a datagram that it has, and it has the one of ackedTick.
		if !record.acked && record.Tick >= max(f.ackedTick-protocol.MaxLateness, tick-protocol.AckHistory) {
			break
		}
		if !record.acked {
			lost(record)
		}
		done++
	}
	f.spare = append(f.spare, f.records[:done]...)
	f.records = f.records[:copy(f.records, f.records[done:])]

	if len(f.spare) == 0 {
		f.spare = append(f.spare, &sentDatagram{})
	}
	record := f.spare[len(f.spare)-1]
	f.spare = f.spare[:len(f.spare)-1]
	f.records = append(f.records, record)
	f.newest++
	record.batch.Reset()
	record.Tick, record.acked = tick, false
	record.events, record.healths = record.events[:0], record.healths[:0]
	return record
}

// lapsed reports whether acks have stopped for so long that nothing more may be sent in this epoch.
func (f *sentDatagrams) lapsed(tick model.Tick) bool {
	f.gaveUp = f.gaveUp || f.newest-f.lastArrival >= protocol.AckWindow-1 || f.arrivals > 0 && tick-f.ackedTick > protocol.AckHistory
	return f.gaveUp
}

// acknowledge passes each newly acked datagram to arrived. It returns false if
// the epoch cannot go on, since the client has one that is forgotten here.
func (f *sentDatagrams) acknowledge(a *protocol.Ack, arrived func(*sentDatagram)) bool {
	if a.Arrivals <= f.arrivals {
		return !f.gaveUp
	}
	oldest := f.newest - protocol.Seq(len(f.records)) + 1
	for back := min(protocol.Seq(len(a.Arrived))-1, a.Newest-oldest); back >= 0; back-- {
		if record := f.records[a.Newest-back-oldest]; a.Arrived[back] && !record.acked {
			record.acked = true
			f.arrivals++
			f.ackedTick = max(f.ackedTick, record.Tick)
			arrived(record)
		}
	}
	f.lastArrival = a.Last
	f.gaveUp = f.gaveUp || f.arrivals != a.Arrivals
	return !f.gaveUp
}
