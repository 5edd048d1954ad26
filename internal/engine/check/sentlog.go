package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ghostfire/internal/engine/client"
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
	// fewSamples is a number of samples whose memory is always worth reusing.
	fewSamples = 8

	inFlight = "still on its way"
	lost     = "lost"
)

// sentLog holds the recent messages that the host sent on one connection.
type sentLog struct {
	entries []*sentMessage // oldest first
}

type sentMessage struct {
	protocol.Message
	due      time.Duration // the time of the message's tick
	timeSync timeSync      // set if the message carries a time sync
	arrived  bool
	result   client.ReceiveResult
	ackedAt  model.Tick // the tick on which the host received its ack, or 0
}

// add appends a copy of a message whose tick began at the given time. If the log is full, it drops the oldest entries
// that can no longer arrive, and reuses the memory of the last entry dropped.
func (l *sentLog) add(m *protocol.Message, due time.Duration) *sentMessage {
	var entry *sentMessage
	for ; len(l.entries) >= sentLogLength; l.entries = l.entries[1:] {
		if oldest := l.entries[0]; !oldest.arrived && oldest.due+longestTrip > due && l.mayArrive(oldest) {
			break
		}
		entry = l.entries[0]
	}
	if entry == nil {
		entry = &sentMessage{}
	}
	*entry = sentMessage{Message: entry.Message, due: due}
	// Few updates have many samples. Free their large slices, or in time every entry would have a large slice.
	if cap(entry.Samples) > 2*max(len(m.Samples), fewSamples) {
		entry.Samples = nil
	}
	m.CopyTo(&entry.Message)
	l.entries = append(l.entries, entry)
	return entry
}

// mayArrive reports whether a message can still arrive in time to be used. A datagram cannot once a much newer
// datagram has arrived.
func (l *sentLog) mayArrive(sent *sentMessage) bool {
	return sent.Channel == protocol.Stream || !slices.ContainsFunc(l.entries, func(other *sentMessage) bool {
		return other.arrived && other.Channel == protocol.Datagram && other.Tick > sent.Tick+protocol.MaxLateness
	})
}

// find returns the sent message that has the envelope's channel and digest (a hash of the message's bytes), or nil if
// the log no longer has it.
func (l *sentLog) find(envelope *protocol.Envelope) *sentMessage {
	var found *sentMessage
	for _, sent := range slices.Backward(l.entries) {
		if sent.Digest != envelope.Digest || sent.Channel != envelope.Channel {
			continue
		}
		// Datagrams are unique, but two stream deltas can have the same bytes, so prefer the delta with the same tick.
		found = sent
		if sent.Channel == protocol.Datagram || sent.Tick == envelope.Tick {
			break
		}
	}
	return found
}

// notesAbout lists the last messages that carried a finding's subject and field, oldest first, for the finding's
// explanation. It lists up to maxNotes messages of each channel, and none that was sent after the finding.
func (c *connection) notesAbout(f *Finding) (notes []Note) {
	var listed [2]int // by channel
	for _, sent := range slices.Backward(c.log.entries) {
		if sent.Tick > f.Tick || listed[sent.Channel] == maxNotes {
			continue
		}
		kinds := sent.kindsAbout(f)
		if len(kinds) == 0 {
			continue
		}
		listed[sent.Channel]++
		note := Note{Tick: sent.Tick, Channel: sent.Channel.String(), Seq: sent.Seq, Kinds: strings.Join(sent.Schema.KindNames(kinds), "+"), Result: c.log.resultOf(sent), envelope: sent.Envelope}
		note.Values = c.valuesAbout(sent, f, kinds)
		// A decoding error usually comes from a wrong baseline, so show the acks too.
		if f.isDecoding() && sent.Channel == protocol.Datagram {
			note.Acks = sent.acks()
		}
		notes = append(notes, note)
	}
	slices.Reverse(notes)
	return notes
}

// kindsAbout returns the kinds of content in the message that are relevant to a finding. An empty result means that the
// finding's explanation should not list the message.
func (m *sentMessage) kindsAbout(f *Finding) []protocol.Kind {
	only := func(kinds []protocol.Kind, wanted ...protocol.Kind) []protocol.Kind {
		return slices.DeleteFunc(kinds, func(k protocol.Kind) bool { return !slices.Contains(wanted, k) })
	}
	switch {
	case f.Projectile != 0 && m.IsSnapshot():
		return []protocol.Kind{protocol.KindSnapshot} // a snapshot that omits a projectile removes it
	case f.Projectile != 0:
		return m.KindsForProjectile(f.Projectile)
	case f.Desync && !f.isDecoding() && m.Channel != protocol.Stream:
		return nil // such a desync is in state that only the stream carries
	case f.Desync && !f.isDecoding(), f.Entity != 0 && (f.LostSpawn || f.isDecoding()):
		// For a desync, a lost spawn or a decoding error, everything about the entity matters.
		return m.KindsForEntity(f.Entity)
	case f.Entity != 0 && f.kind != protocol.KindAvatar:
		// For a wrong field, list the kind that carries the field, and whatever creates or removes the entity.
		return only(m.KindsForEntity(f.Entity), f.kind, protocol.KindSpawn, protocol.KindDespawn, protocol.KindSnapshot)
	case f.Subject == updateSubject:
		return m.Kinds()
	case f.MessageKind != "":
		return slices.DeleteFunc(m.Kinds(), func(k protocol.Kind) bool { return m.Schema.KindName(k) != f.MessageKind })
	default: // a finding about the player's avatar or inputs
		return only(m.Kinds(), protocol.KindAvatar)
	}
}

// valuesAbout describes the values that a message carries about a finding's subject, or all of its values if the
// subject is the whole update. The kinds are the result of kindsAbout.
func (c *connection) valuesAbout(sent *sentMessage, f *Finding, kinds []protocol.Kind) (values []string) {
	subject := f.Subject
	// A wrongly decoded avatar or event is named by the start of the field.
	for _, name := range sent.Schema.KindNames(sent.Schema.Kinds()) {
		if strings.HasPrefix(f.Field, decodedPrefix+name+"_") {
			subject = Subject{MessageKind: name}
		}
	}
	all := subject == updateSubject
	// Describe each part of the message in turn: spawns and field changes, samples, health, events, avatar, global
	// state.
	for _, change := range sent.Changes {
		if all || change.ID == subject.Entity {
			values = append(values, fmt.Sprintf("entity %d %s {%s}", change.ID, sent.Schema.KindName(change.Kind), sent.Schema.FormatFields(&change.Fields, change.Kind)))
		}
	}
	for _, sample := range sent.Samples {
		if !all && sample.ID != uint64(subject.Entity) {
			continue
		}
		// A sample has its position in tenths of a pixel, and only the high byte of its angle.
		value := fmt.Sprintf("entity %d at %s", sample.ID, Format(model.Point{X: float64(sample.X) / 10, Y: float64(sample.Y) / 10}))
		if sample.HasAngle {
			value += " facing " + Format(model.Angle(sample.Angle)<<8)
		}
		// An update samples a precomputed path ahead of time.
		if life := c.room.History.Lifetime(model.EntityID(sample.ID)); life != nil && life.Ahead > 0 && c.welcome.Settings.LookAhead && sent.Channel == protocol.Datagram {
			value += fmt.Sprint(" on tick ", sent.Tick+life.Ahead)
		}
		values = append(values, value)
	}
	for _, health := range sent.Healths {
		if all || health.ID == subject.Entity {
			values = append(values, fmt.Sprintf("entity %d health %d", health.ID, health.Value))
		}
	}
	for i, eventType := range sent.Schema.Events {
		for _, event := range sent.Events[i] {
			// Select events by their projectile if the subject has one, and otherwise by their type.
			if all || subject.Projectile == 0 && eventType.Name == subject.MessageKind || subject.Projectile != 0 && event.Projectile == subject.Projectile {
				// Projectile 0 means that the event is about no projectile.
				name := strings.TrimSuffix(fmt.Sprint(eventType.Name, " ", event.Projectile), " 0")
				values = append(values, name+" "+Format(event.Value))
			}
		}
	}
	if sent.HasAvatar() && slices.Contains(kinds, protocol.KindAvatar) {
		own := sent.Avatar.Value
		value := fmt.Sprintf("%s %s after the input stamped %d", sent.Schema.DisplayName(), Format(own.State), own.Stamp)
		if own.PushedAt.Present {
			value += fmt.Sprint(", last pushed on tick ", own.PushedAt.Value)
		}
		values = append(values, value)
	}
	if sent.Global.Present && (all || subject.MessageKind == sent.Schema.KindName(protocol.KindGlobal)) {
		values = append(values, Format(sent.Global.Value))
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
func (l *sentLog) resultOf(sent *sentMessage) string {
	switch {
	case sent.arrived:
		return sent.result.String()
	case l.mayArrive(sent):
		return inFlight
	default:
		return lost
	}
}

// acks describes the baseline that a datagram was encoded against, and when the datagram was acked.
func (m *sentMessage) acks() string {
	baseline, acked := "encoded against no baseline", "not acked"
	if m.Acked > 0 {
		baseline = fmt.Sprintf("encoded against the acks up to #%d", m.Acked)
	}
	if m.ackedAt > 0 {
		acked = fmt.Sprint("acked on tick ", m.ackedAt)
	}
	return baseline + "; " + acked
}

// refresh updates the results of the notes whose messages were in flight.
func (l *sentLog) refresh(notes []Note) {
	for i := range notes {
		note := &notes[i]
		if note.Result != inFlight {
			continue
		}
		if sent := l.find(&note.envelope); sent != nil && sent.Tick == note.Tick {
			note.Result = l.resultOf(sent)
		}
	}
}
