package audit

import (
	"slices"

	"ghostfire/snapshot"
	"ghostfire/world"
)

const (
	// ledgerLength covers two seconds of a usual game, which is as late as a datagram is still used.
	ledgerLength = 256
	// maxNotes is how many messages of each carrier an explanation lists.
	maxNotes = 6

	inFlight = "still on its way"
)

// ledger is the last messages that the host sent to one client.
type ledger struct {
	entries [ledgerLength]entry
	count   int
}

type entry struct {
	snapshot.Message
	fate string
}

// back returns the nth newest entry, from 0.
func (l *ledger) back(n int) *entry { return &l.entries[(l.count-1-n)%ledgerLength] }

func (l *ledger) add(m *snapshot.Message) {
	l.count++
	m.CopyTo(&l.back(0).Message)
	l.back(0).fate = inFlight
}

func (l *ledger) find(e *snapshot.Envelope) *entry {
	for n := range min(l.count, ledgerLength) {
		if sent := l.back(n); sent.Seq == e.Seq && sent.Tick == e.Tick && sent.Carrier == e.Carrier {
			return sent
		}
	}
	return nil
}

// about lists the last messages that spoke of an entity, oldest first.
func (l *ledger) about(id world.EntityID) (notes []Note) {
	var listed [2]int
	for n := range min(l.count, ledgerLength) {
		sent := l.back(n)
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
