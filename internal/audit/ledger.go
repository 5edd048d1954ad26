package audit

import (
	"slices"

	"ghostfire/snapshot"
	"ghostfire/world"
)

const (
	// A ledger keeps the last ledgerLength messages for explanations, and older
	// datagrams for as long as they may still be used.
	ledgerLength = 256
	longestTrip  = 10 * world.Second
	// maxNotes is how many messages of each carrier an explanation lists.
	maxNotes = 6

	inFlight = "still on its way"
)

// ledger is the last messages that the host sent to one client.
type ledger struct{ entries []*entry } // oldest first

type entry struct {
	snapshot.Message
	fate string
}

func (l *ledger) add(m *snapshot.Message) {
	var e *entry
	for ; len(l.entries) >= ledgerLength; l.entries = l.entries[1:] {
		if oldest := l.entries[0]; oldest.fate == inFlight && oldest.Carrier == snapshot.Datagram && oldest.Tick+longestTrip > m.Tick {
			break
		}
		e = l.entries[0]
	}
	if e == nil {
		e = &entry{}
	}
	m.CopyTo(&e.Message)
	e.fate, l.entries = inFlight, append(l.entries, e)
}

func (l *ledger) find(e *snapshot.Envelope) *entry {
	for _, sent := range slices.Backward(l.entries) {
		if sent.Seq == e.Seq && sent.Tick == e.Tick && sent.Carrier == e.Carrier {
			return sent
		}
	}
	return nil
}

// about lists the last messages that spoke of an entity, oldest first.
func (l *ledger) about(id world.EntityID) (notes []Note) {
	var listed [2]int
	for _, sent := range slices.Backward(l.entries) {
		if kinds := sent.About(id); len(kinds) > 0 && listed[sent.Carrier] < maxNotes {
			listed[sent.Carrier]++
			names := kinds[0].String()
			for _, kind := range kinds[1:] {
				names += "+" + kind.String()
			}
			notes = append(notes, Note{sent.Tick, sent.Carrier.String(), sent.Seq, names, sent.fate})
		}
	}
	slices.Reverse(notes)
	return notes
}
