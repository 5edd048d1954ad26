package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// A ledger keeps the last sentLogLength messages for explanations, and older ones for as long as they may still be used.
	sentLogLength = 256
	longestTrip   = 10 * time.Second
	// maxNotes is how many messages of each carrier an explanation lists.
	maxNotes = 6

	inFlight = "still on its way"
	lost     = "lost"
)

// sentLog is the last messages that the host sent on one connection.
type sentLog struct {
	entries []*sentMessage // oldest first
	// Few updates carry the settled paths. They pass the long lists on, or in time every entry would hold one.
	longLists [][]motion.Sample
}

type sentMessage struct {
	protocol.Message
	due      time.Duration // when its tick was
	timeSync timeSync      // if it has one
	arrived  bool
	result   client.ReceiveResult
	ackedAt  model.Tick // when the host took it for acked, or 0
}

func (l *sentLog) add(m *protocol.Message, due time.Duration) *sentMessage {
	var e *sentMessage
	for ; len(l.entries) >= sentLogLength; l.entries = l.entries[1:] {
		if oldest := l.entries[0]; !oldest.arrived && oldest.due+longestTrip > due && l.mayArrive(oldest) {
			break
		}
		e = l.entries[0]
	}
	if e == nil {
		e = &sentMessage{}
	}
	*e = sentMessage{Message: e.Message, due: due}
	e.Samples = l.fitList(e.Samples, len(m.Samples))
	m.CopyTo(&e.Message)
	l.entries = append(l.entries, e)
	return e
}

// fitList trades a list of samples for one of about the length that is needed, if there is one.
func (l *sentLog) fitList(list []motion.Sample, needed int) []motion.Sample {
	const short = 8
	switch last := len(l.longLists) - 1; {
	case needed <= short && cap(list) > 2*short:
		l.longLists = append(l.longLists, list)
		return nil
	case needed > short && cap(list) <= 2*short && last >= 0:
		list, l.longLists = l.longLists[last], l.longLists[:last]
	}
	return list
}

// mayArrive reports whether a message can still be used: no datagram that is far newer has come.
func (l *sentLog) mayArrive(e *sentMessage) bool {
	return e.Channel == protocol.Stream || !slices.ContainsFunc(l.entries, func(other *sentMessage) bool {
		return other.arrived && other.Channel == protocol.Datagram && other.Tick > e.Tick+protocol.MaxLateness
	})
}

// find returns the message with the same bytes, the oldest of them that has yet to arrive, or nil if it is forgotten.
func (l *sentLog) find(e *protocol.Envelope) *sentMessage {
	var found *sentMessage
	for _, sent := range slices.Backward(l.entries) {
		if sent.Digest != e.Digest || sent.Channel != e.Channel {
			continue
		}
		// Two deltas may be alike, and no two datagrams are.
		found = sent
		if sent.Channel == protocol.Datagram || sent.Tick == e.Tick {
			break
		}
	}
	return found
}

// notesAbout lists the last messages that spoke of a finding's thing and field, oldest first.
func (l *sentLog) notesAbout(f *Finding) (notes []Note) {
	var listed [2]int
	for _, sent := range slices.Backward(l.entries) {
		if sent.Tick > f.Tick || listed[sent.Channel] == maxNotes {
			continue
		}
		kinds := sent.kindsAbout(f)
		if len(kinds) == 0 {
			continue
		}
		listed[sent.Channel]++
		note := Note{Tick: sent.Tick, Channel: sent.Channel.String(), Seq: sent.Seq, Kinds: strings.Join(sent.Schema.KindNames(kinds), "+"), Result: l.resultOf(sent), digest: sent.Digest}
		if f.isDecoding() && sent.Channel == protocol.Datagram {
			note.Acks = sent.acks()
		}
		notes = append(notes, note)
	}
	slices.Reverse(notes)
	return notes
}

func (e *sentMessage) kindsAbout(f *Finding) []protocol.Kind {
	only := func(kinds []protocol.Kind, wanted ...protocol.Kind) []protocol.Kind {
		return slices.DeleteFunc(kinds, func(k protocol.Kind) bool { return !slices.Contains(wanted, k) })
	}
	switch {
	case f.Projectile != 0 && e.IsSnapshot():
		return []protocol.Kind{protocol.KindSnapshot} // also by leaving it out
	case f.Projectile != 0:
		return e.KindsForProjectile(f.Projectile)
	case f.Desync && !f.isDecoding() && e.Channel != protocol.Stream:
		return nil
	case f.kind == protocol.KindAvatar:
		return only(e.Kinds(), f.kind)
	case f.Desync && !f.isDecoding(), f.Entity != 0 && (f.LostSpawn || f.isDecoding()):
		return e.KindsForEntity(f.Entity)
	case f.Entity != 0:
		return only(e.KindsForEntity(f.Entity), f.kind, protocol.KindSpawn, protocol.KindDespawn, protocol.KindSnapshot)
	case f.Subject == updateSubject:
		return e.Kinds()
	case f.MessageKind != "":
		return slices.DeleteFunc(e.Kinds(), func(k protocol.Kind) bool { return e.Schema.KindName(k) != f.MessageKind })
	default:
		return only(e.Kinds(), protocol.KindAvatar)
	}
}

func (l *sentLog) resultOf(e *sentMessage) string {
	switch {
	case e.arrived:
		return e.result.String()
	case l.mayArrive(e):
		return inFlight
	default:
		return lost
	}
}

func (e *sentMessage) acks() string {
	baseline, acked := "coded against no baseline", "not acked"
	if e.Acked > 0 {
		baseline = fmt.Sprintf("coded against the acks up to #%d", e.Acked)
	}
	if e.ackedAt > 0 {
		acked = fmt.Sprint("acked on tick ", e.ackedAt)
	}
	return baseline + "; " + acked
}

// refresh brings up to date the fates of messages that were on their way.
func (l *sentLog) refresh(notes []Note) {
	for i := range notes {
		n := &notes[i]
		if n.Result != inFlight {
			continue
		}
		if at := slices.IndexFunc(l.entries, func(e *sentMessage) bool { return e.Digest == n.digest && e.Tick == n.Tick }); at >= 0 {
			n.Result = l.resultOf(l.entries[at])
		}
	}
}
