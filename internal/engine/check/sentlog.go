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
	// A sentLog keeps the last sentLogLength messages. It keeps older messages for up to longestTrip if they may still
	// arrive.
	sentLogLength = 256
	longestTrip   = 10 * time.Second
	// maxNotes is how many messages of each channel a finding lists.
	maxNotes = 6

	inFlight = "still on its way"
	lost     = "lost"
)

// sentLog holds the recent messages that the host sent on one connection.
type sentLog struct {
	entries []*sentMessage // oldest first
	// longLists pools the large sample slices to bound memory. Only the few updates that carry precomputed paths need
	// them.
	longLists [][]motion.Sample
}

type sentMessage struct {
	protocol.Message
	due      time.Duration // the time of the message's tick
	timeSync timeSync      // set if the message carries a time sync
	arrived  bool
	result   client.ReceiveResult
	ackedAt  model.Tick // the tick on which the host received its ack, or 0
}

// add appends a copy of a message whose tick was at time due. It reuses the memory of an expired entry.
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

// fitList returns a slice to hold the needed number of samples. It moves an oversized list to the pool, and takes a
// large slice from the pool if list is too small.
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

// mayArrive reports whether a message can still arrive in time to be used. A datagram cannot once a much newer
// datagram has arrived.
func (l *sentLog) mayArrive(e *sentMessage) bool {
	return e.Channel == protocol.Stream || !slices.ContainsFunc(l.entries, func(other *sentMessage) bool {
		return other.arrived && other.Channel == protocol.Datagram && other.Tick > e.Tick+protocol.MaxLateness
	})
}

// find returns the sent message with the same digest and channel as e, or nil if the log no longer has it.
func (l *sentLog) find(e *protocol.Envelope) *sentMessage {
	var found *sentMessage
	for _, sent := range slices.Backward(l.entries) {
		if sent.Digest != e.Digest || sent.Channel != e.Channel {
			continue
		}
		// Datagrams are unique, but two stream deltas can have the same bytes, so prefer the delta with the same tick.
		found = sent
		if sent.Channel == protocol.Datagram || sent.Tick == e.Tick {
			break
		}
	}
	return found
}

// notesAbout lists the last messages that carried a finding's subject and field, oldest first.
func (c *connection) notesAbout(f *Finding) (notes []Note) {
	l := &c.log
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
		note.Values = c.valuesAbout(sent, f, kinds)
		if f.isDecoding() && sent.Channel == protocol.Datagram {
			note.Acks = sent.acks()
		}
		notes = append(notes, note)
	}
	slices.Reverse(notes)
	return notes
}

// kindsAbout returns the kinds of content in the message that are relevant to a finding.
func (e *sentMessage) kindsAbout(f *Finding) []protocol.Kind {
	only := func(kinds []protocol.Kind, wanted ...protocol.Kind) []protocol.Kind {
		return slices.DeleteFunc(kinds, func(k protocol.Kind) bool { return !slices.Contains(wanted, k) })
	}
	switch {
	case f.Projectile != 0 && e.IsSnapshot():
		return []protocol.Kind{protocol.KindSnapshot} // a snapshot that omits a projectile removes it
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

// valuesAbout describes what a message carries about a finding's subject. Kinds is the result of kindsAbout.
func (c *connection) valuesAbout(e *sentMessage, f *Finding, kinds []protocol.Kind) (values []string) {
	subject := f.Subject
	// A wrongly decoded avatar or event is named by the start of the field.
	for _, name := range e.Schema.KindNames(e.Schema.Kinds()) {
		if strings.HasPrefix(f.Field, decodedPrefix+name+"_") {
			subject = Subject{MessageKind: name}
		}
	}
	all := subject == updateSubject
	for _, change := range e.Changes {
		if all || change.ID == subject.Entity {
			values = append(values, fmt.Sprintf("entity %d %s {%s}", change.ID, e.Schema.KindName(change.Kind), e.Schema.FormatFields(&change.Fields, change.Kind)))
		}
	}
	for _, s := range e.Samples {
		if !all && s.ID != uint64(subject.Entity) {
			continue
		}
		value := fmt.Sprintf("entity %d at %s", s.ID, Format(model.Point{X: float64(s.X) / 10, Y: float64(s.Y) / 10}))
		if s.HasAngle {
			value += " facing " + Format(model.Angle(s.Angle)<<8)
		}
		// An update samples a precomputed path ahead of time.
		if life := c.room.History.Lifetime(model.EntityID(s.ID)); life != nil && life.Ahead > 0 && c.welcome.Settings.LookAhead && e.Channel == protocol.Datagram {
			value += fmt.Sprint(" on tick ", e.Tick+life.Ahead)
		}
		values = append(values, value)
	}
	for _, h := range e.Healths {
		if all || h.ID == subject.Entity {
			values = append(values, fmt.Sprintf("entity %d health %d", h.ID, h.Value))
		}
	}
	for i, eventType := range e.Schema.Events {
		for _, event := range e.Events[i] {
			if all || subject.Projectile == 0 && eventType.Name == subject.MessageKind || subject.Projectile != 0 && event.Projectile == subject.Projectile {
				name := strings.TrimSuffix(fmt.Sprint(eventType.Name, " ", event.Projectile), " 0")
				values = append(values, name+" "+Format(event.Value))
			}
		}
	}
	if e.HasAvatar() && slices.Contains(kinds, protocol.KindAvatar) {
		values = append(values, e.Schema.DisplayName()+" "+Format(e.Avatar.Value))
	}
	if e.Global.Present && (all || subject.MessageKind == e.Schema.KindName(protocol.KindGlobal)) {
		values = append(values, Format(e.Global.Value))
	}
	return values
}

// RecentMessages lists the last messages that the host sent to the client, with their values. If entity is not 0, it
// lists only the messages and values about that entity.
func (c *Client) RecentMessages(entity model.EntityID) []Note {
	if c.current == nil {
		return nil
	}
	about := &Finding{Tick: Never, Subject: updateSubject}
	if entity != 0 {
		about.Subject = Subject{Entity: entity}
		about.LostSpawn = true // selects every kind of message about the entity
	}
	return c.current.notesAbout(about)
}

// resultOf describes what happened to a message: what the client did with it, or that it is in flight or lost.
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

// acks describes the baseline that a datagram was encoded against, and when the datagram was acked.
func (e *sentMessage) acks() string {
	baseline, acked := "encoded against no baseline", "not acked"
	if e.Acked > 0 {
		baseline = fmt.Sprintf("encoded against the acks up to #%d", e.Acked)
	}
	if e.ackedAt > 0 {
		acked = fmt.Sprint("acked on tick ", e.ackedAt)
	}
	return baseline + "; " + acked
}

// refresh updates the results of the notes whose messages were in flight.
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
