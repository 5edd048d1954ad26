package snapshot

import (
	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/unit"
)

// sentDatagram is what the sender must remember of a datagram until it is acked.
type sentDatagram struct {
	Envelope
	acked   bool
	batch   motion.Batch
	events  []queueID
	healths []Health
}

// sentDatagrams is the datagrams of an epoch that may yet be acked. Its zero value is ready.
type sentDatagrams struct {
	records []*sentDatagram // up to newest, with no gaps
	spare   []*sentDatagram
	newest  Seq

	// What the best ack so far said. It names the state that motion is coded against.
	arrivals    motion.Arrival
	lastArrival Seq
	ackedTick   unit.Tick // of the newest datagram that it covered
	gaveUp      bool
}

// add makes a record for the next datagram. It first forgets those that can no
// longer be acked, and passes them to lost.
func (f *sentDatagrams) add(tick unit.Tick, lost func(*sentDatagram)) *sentDatagram {
	done := 0
	for _, record := range f.records {
		// A client drops what is MaxLateness behind a datagram that it has, and it has the one of ackedTick.
		if !record.acked && record.Tick >= max(f.ackedTick-MaxLateness, tick-AckHistory) {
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
func (f *sentDatagrams) lapsed(tick unit.Tick) bool {
	f.gaveUp = f.gaveUp || f.newest-f.lastArrival >= AckWindow-1 || f.arrivals > 0 && tick-f.ackedTick > AckHistory
	return f.gaveUp
}

// acknowledge passes each newly acked datagram to arrived. It returns false if
// the epoch cannot go on, since the client has one that is forgotten here.
func (f *sentDatagrams) acknowledge(a *ack, arrived func(*sentDatagram)) bool {
	if a.arrivals <= f.arrivals {
		return !f.gaveUp
	}
	oldest := f.newest - Seq(len(f.records)) + 1
	for back := min(Seq(len(a.arrived))-1, a.newest-oldest); back >= 0; back-- {
		if record := f.records[a.newest-back-oldest]; a.arrived[back] && !record.acked {
			record.acked = true
			f.arrivals++
			f.ackedTick = max(f.ackedTick, record.Tick)
			arrived(record)
		}
	}
	f.lastArrival = a.last
	f.gaveUp = f.gaveUp || f.arrivals != a.arrivals
	return !f.gaveUp
}
