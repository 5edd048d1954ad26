package logging

import (
	"fmt"
	"math"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// lateLimit is the extra delay, beyond the fastest delivery, at which a message or an input causes a warning.
	// It exceeds the jitter of a poor link, and one retransmission on a mobile link.
	lateLimit = 250 * time.Millisecond
	// visibleCorrection is the size of correction, in pixels, that a player starts to notice.
	visibleCorrection = 30
	// A snapshot after a long outage changes everything, so an entry lists only the first changes.
	maxLoggedChanges, maxRecordedChanges = 8, 100
)

// The event types that readers of recordings handle specially. They show an event of any other type by its text.
const (
	TypeCorrected  = "corrected"
	TypeRequested  = "requested"
	TypeResynced   = "resynced"
	TypeEpoch      = "epoch"
	TypeJoined     = "joined"
	TypeWelcomed   = "welcomed"
	TypeRoomClosed = "room_closed"
	TypeLost       = "lost"
	TypeDropped    = "dropped"
)

// Topic is what all entries about one kind of event have in common.
type Topic struct {
	Type    string        // the type of line in a recording, or "" if the event is not recorded
	Level   zerolog.Level // InfoLevel stands for EventLogger.Routine
	Message string        // the message in a log
}

// Details are the named values of an entry.
type Details = map[string]any

// Entry describes one event for logs and recordings. This file picks every value by name, so a
// new field of an event cannot leak a secret. The recorded names are part of the recording format.
type Entry struct {
	Topic
	Tick model.Tick // 0 if the event has none
	Text string     // the sentence in a recording
	// Details go to both logs and recordings.
	Details, LogOnly, RecordOnly Details
}

// Filter decides whether a frequent event is described, so that an unwanted event allocates nothing.
// The message is nil unless the event carries a decoded message.
type Filter func(Topic, *protocol.Message) bool

// The topics of the events that can occur on every tick.
var (
	messageTopic     = Topic{"", zerolog.TraceLevel, "message"}
	lostTopic        = Topic{TypeLost, zerolog.TraceLevel, "message"}
	droppedTopic     = Topic{TypeDropped, zerolog.TraceLevel, "message"}
	lateMessageTopic = Topic{"", zerolog.WarnLevel, "late message"}
	lateInputTopic   = Topic{"", zerolog.WarnLevel, "client out of sync: its inputs are late"}
)

// DescribeHostEvent returns the log or recording entry for an event of the host, or nil if the event is neither logged nor recorded.
// The source names the room and the client. An event that can occur on every tick is described only if the filter accepts it.
func DescribeHostEvent(source *host.Source, event protocol.Event, accepts Filter) *Entry {
	switch e := event.(type) {
	case *host.Sent:
		if accepts(messageTopic, e.Message) {
			return describeMessage(messageTopic, &e.Envelope, "sent")
		}
	case *host.AckedOrLost:
		if !e.Acked && accepts(lostTopic, nil) {
			return describeMessage(lostTopic, e.Envelope, "never acked")
		}
	case *host.InputUsed:
		if e.Behind > lateLimit && accepts(lateInputTopic, nil) {
			return &Entry{Topic: lateInputTopic, Tick: e.Tick, Details: Details{"behind_ms": e.Behind.Milliseconds()}}
		}
	case *host.EpochStarted:
		topic := Topic{TypeEpoch, warnIf(e.Cause.IsDesync()), "sending a snapshot"}
		return topic.entry(e.Tick, Details{"epoch": e.Epoch, "cause": e.Cause.String()}, "sent a snapshot to %s because %v", source.Name, e.Cause)
	case *host.Joined:
		topic := Topic{TypeJoined, zerolog.InfoLevel, "joined"}
		entry := topic.entry(0, Details{"seat": source.Seat, "resumed": e.Resumed}, "%s %s", source.Name, joinText(source.Seat, e.Resumed))
		if e.Address != "" {
			entry.LogOnly = Details{"address": e.Address} // people share recordings, so addresses stay out of them
		}
		return entry
	case *host.Left:
		topic := Topic{"left", zerolog.InfoLevel, "left"}
		if e.Misbehaved {
			topic.Level = zerolog.WarnLevel
		}
		return topic.entry(0, Details{"reason": e.Reason, "seat_held": e.SeatHeld}, "%s left: %s", source.Name, e.Reason)
	case *host.Refused:
		return &Entry{Topic: Topic{"", zerolog.WarnLevel, "refused a client"}, Details: Details{"cause": string(e.Cause), "reason": e.Reason, "address": e.Address}}
	case *host.RoomOpened:
		topic := Topic{"room_opened", zerolog.DebugLevel, "room opened"}
		details := Details{"name": e.Name, "scenario": e.Scenario.Name, "smoke": e.SmokeTest}
		if e.Difficulty != "" {
			details["difficulty"] = e.Difficulty
		}
		return topic.entry(0, details, "the room opened")
	case *host.RoomClosed:
		return Topic{TypeRoomClosed, zerolog.DebugLevel, "room closed"}.entry(0, nil, "the room closed")
	case *host.RoomFailed:
		entry := Topic{"room_failed", zerolog.ErrorLevel, "room failed"}.entry(0, nil, "the room failed: %v", e.Cause)
		entry.LogOnly = Details{"panic": fmt.Sprint(e.Cause), "stack": string(e.Stack)}
		return entry
	case *host.ClockRebased:
		topic := Topic{"rebased", zerolog.WarnLevel, "the host stalled and skipped ahead"}
		ms := e.Skipped.Milliseconds()
		return topic.entry(0, Details{"skipped_ms": ms}, "the host stalled and skipped %d ms", ms)
	}
	return nil
}

// DescribeClientEvent returns the log or recording entry for an event of a client, or nil if the event is neither logged nor recorded.
// An event that can occur on every tick is described only if the filter accepts it.
func DescribeClientEvent(schema *protocol.Schema, event protocol.Event, accepts Filter) *Entry {
	switch e := event.(type) {
	case *client.Received:
		return describeReceived(e, accepts)
	case *client.SentToHost:
		if accepts(messageTopic, nil) {
			kinds := []string{schema.KindName(e.Kind)}
			return &Entry{Topic: messageTopic, Tick: e.Tick, Details: Details{"kind": kinds, "carrier": e.Kind.Channel().String(), "bytes": e.Bytes, "fate": "sent"}}
		}
	case *client.Corrected:
		if e.Pushed { // a push is part of the game
			return nil
		}
		distance := e.Predicted.Sub(e.Confirmed).Len()
		topic := Topic{TypeCorrected, warnIf(distance > visibleCorrection), "client out of sync: its " + schema.DisplayName() + " was corrected"}
		details := Details{"predicted": roundPoint(e.Predicted), "confirmed": roundPoint(e.Confirmed), "off_px": roundToTenths(distance)}
		return topic.entry(e.Tick, details, "the %s was %.1f px from where it was predicted", schema.DisplayName(), distance)
	case *client.ResyncRequested:
		topic := Topic{TypeRequested, warnIf(e.Cause != protocol.ForcedResync), "asking for a snapshot"}
		details := Details{"cause": e.Cause.String(), "desync": e.Cause.IsDesync(), "entity": e.Entity}
		return topic.entry(e.Tick, details, "asked for a snapshot because %v", e.Cause)
	case *client.Resynced:
		return describeResync(Topic{TypeResynced, warnIf(e.Cause != protocol.ForcedResync), "applied a snapshot"}, e)
	case *client.ResyncConfirmed:
		return describeResync(Topic{"", zerolog.WarnLevel, "healed by a snapshot"}, &e.Resynced)
	case *client.Welcomed:
		topic := Topic{TypeWelcomed, zerolog.InfoLevel, "in the game"}
		details := Details{"seat": e.Seat, "resumed": e.Resumed, "sync": e.Settings.Profile}
		entry := topic.entry(0, details, "%s, with the profile %s", joinText(e.Seat, e.Resumed), e.Settings.Profile)
		entry.RecordOnly = Details{"host": e.Host, "peer": e.Peer, "scenario": e.Scenario.Name, "settings": e.Settings.Values()}
		return entry
	case *client.SilenceStarted:
		return Topic{"silent", zerolog.WarnLevel, "the host is silent: reconnecting"}.entry(0, nil, "the host went silent")
	case *client.SilenceEnded:
		ms := e.After.Milliseconds()
		return Topic{"came_back", zerolog.InfoLevel, "the host is back"}.entry(0, Details{"after_ms": ms}, "the host came back after %d ms", ms)
	}
	return nil
}

// entry returns an entry on the topic, with its Text formatted as by fmt.Sprintf.
func (t Topic) entry(tick model.Tick, details Details, format string, args ...any) *Entry {
	return &Entry{Topic: t, Tick: tick, Text: fmt.Sprintf(format, args...), Details: details}
}

// warnIf returns the warning level if the condition holds, and otherwise the debug level.
func warnIf(condition bool) zerolog.Level {
	if condition {
		return zerolog.WarnLevel
	}
	return zerolog.DebugLevel
}

// describeReceived returns the entry for a message that a client received: a warning if the message was late, and otherwise
// a trace line, with its own topic if the client discarded the message. It returns nil if the filter rejects the topic.
func describeReceived(e *client.Received, accepts Filter) *Entry {
	if e.Late > lateLimit && accepts(lateMessageTopic, e.Message) {
		entry := describeMessage(lateMessageTopic, &e.Envelope, e.Result.String())
		entry.LogOnly["late_ms"] = e.Late.Milliseconds()
		return entry
	}
	topic := messageTopic
	if !e.Result.Used() {
		topic = droppedTopic
	}
	if !accepts(topic, e.Message) {
		return nil
	}
	return describeMessage(topic, &e.Envelope, e.Result.String())
}

// describeMessage describes a message and its result, such as "sent" or "never acked".
func describeMessage(topic Topic, e *protocol.Envelope, result string) *Entry {
	kinds := e.Schema.KindNames(e.Kinds())
	return &Entry{
		Topic: topic, Tick: e.Tick, Text: result,
		Details:    Details{"epoch": e.Epoch, "seq": e.Seq, "bytes": e.Bytes},
		LogOnly:    Details{"kind": kinds, "carrier": e.Channel.String(), "fate": result},
		RecordOnly: Details{"kinds": kinds},
	}
}

// describeResync returns the entry for a full snapshot that a client applied to repair its state.
// The text names the first value that the snapshot changed. Logs list a few more, and recordings many more.
func describeResync(topic Topic, e *client.Resynced) *Entry {
	count := len(e.Differences)
	changes := []string{}
	for _, difference := range e.Differences[:min(count, maxLoggedChanges)] {
		changes = append(changes, difference.String())
	}
	changed := "nothing"
	if count > 0 {
		changed = changes[0]
	}
	if count > 1 {
		changed += fmt.Sprintf(", and %d more", count-1)
	}
	entry := topic.entry(e.AppliedAt, Details{"cause": e.Cause.String()}, "the snapshot changed %s", changed)
	entry.LogOnly = Details{"changes": count, "changed": changes}
	entry.RecordOnly = Details{"requested": e.Tick, "differences": append([]protocol.Difference{}, e.Differences[:min(count, maxRecordedChanges)]...)}
	return entry
}

// joinText returns a phrase such as "joined in seat 0" or "resumed as a watcher".
func joinText(seat model.Seat, resumed bool) string {
	verb := "joined"
	if resumed {
		verb = "resumed"
	}
	if seat == model.NoSeat {
		return verb + " as a watcher"
	}
	return fmt.Sprintf("%s in seat %d", verb, seat)
}

// roundToTenths rounds to one decimal.
func roundToTenths(value float64) float64 { return math.Round(value*10) / 10 }

// roundPoint returns a point's x and y, each rounded to one decimal.
func roundPoint(p model.Point) [2]float64 { return [2]float64{roundToTenths(p.X), roundToTenths(p.Y)} }
