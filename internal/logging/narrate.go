package logging

import (
	"fmt"
	"math"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/game"
	"ghostfire/snapshot"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

const (
	// lateLimit is how much later than the fastest a message or an input may be before it is worth a warning.
	// It is more than a poor link's jitter, and than one retransmission on a mobile one.
	lateLimit = 250 * time.Millisecond
	// offLimit is the correction, in pixels, that a player starts to notice.
	offLimit = 30
	// A snapshot after a long outage changes everything, so a line lists only so many of its changes.
	maxLogged, maxRecorded = 8, 100
)

// The types that a reader of recordings tells apart. It lists any other by its text.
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

// Topic is what is known of a story before it is put in words.
type Topic struct {
	Type    string        // in a recording; empty if it is not recorded
	Level   zerolog.Level // InfoLevel is for routine comings and goings
	Message string        // in a log; the same for each story on the topic
}

// Details are values by name.
type Details = map[string]any

// Entry is one event. The types, and the details that are recorded, are part of the format of recordings.
type Entry struct {
	Topic
	Tick world.Tick // 0 if the event has none
	Text string     // in a recording
	// Details go to both, and the other two to a log or to a recording alone.
	Details, Logged, Recorded Details
}

// Filter is asked before the story of an event that comes with each message or tick, which then allocates
// nothing unless it is wanted. It is given the message, if the event has all of one.
type Filter func(Topic, *snapshot.Message) bool

var (
	traced      = Topic{"", zerolog.TraceLevel, "message"}
	lost        = Topic{TypeLost, zerolog.TraceLevel, "message"}
	dropped     = Topic{TypeDropped, zerolog.TraceLevel, "message"}
	lateMessage = Topic{"", zerolog.WarnLevel, "late message"}
	lateInput   = Topic{"", zerolog.WarnLevel, "client out of sync: its inputs are late"}
)

// DescribeHostEvent returns the story of a host's event, or nil if it has none.
func DescribeHostEvent(who *host.Source, event snapshot.Event, wants Filter) *Entry {
	switch e := event.(type) {
	case *snapshot.Sent:
		if wants(traced, e.Message) {
			return fate(traced, &e.Envelope, "sent")
		}
	case *snapshot.AckedOrLost:
		if !e.Acked && wants(lost, nil) {
			return fate(lost, e.Envelope, "never acked")
		}
	case *snapshot.InputUsed:
		if e.Behind > lateLimit && wants(lateInput, nil) {
			return &Entry{Topic: lateInput, Tick: e.Tick, Details: Details{"behind_ms": e.Behind.Milliseconds()}}
		}
	case *snapshot.EpochStarted:
		topic := Topic{TypeEpoch, warnIf(e.Cause.IsDesync()), "sending a snapshot"}
		return topic.tell(e.Tick, Details{"epoch": e.Epoch, "cause": e.Cause.String()}, "a snapshot went to %s, since %v", who.Name, e.Cause)
	case *snapshot.Joined:
		topic := Topic{TypeJoined, zerolog.InfoLevel, "joined"}
		story := topic.tell(0, Details{"seat": who.Seat, "resumed": e.Resumed}, "%s %s", who.Name, arrival(who.Seat, e.Resumed))
		if e.Address != "" {
			story.Logged = Details{"address": e.Address} // recordings get passed around
		}
		return story
	case *snapshot.Left:
		topic := Topic{"left", zerolog.InfoLevel, "left"}
		if e.Misbehaved {
			topic.Level = zerolog.WarnLevel
		}
		return topic.tell(0, Details{"reason": e.Reason, "seat_held": e.SeatHeld}, "%s left: %s", who.Name, e.Reason)
	case *snapshot.Refused:
		return &Entry{Topic: Topic{"", zerolog.WarnLevel, "refused a client"}, Details: Details{"cause": string(e.Cause), "reason": e.Reason, "address": e.Address}}
	case *snapshot.RoomOpened:
		topic := Topic{"room_opened", zerolog.DebugLevel, "room opened"}
		details := Details{"name": e.Name, "scenario": e.Scenario.Name, "smoke": e.SmokeTest}
		if e.Difficulty != "" {
			details["difficulty"] = e.Difficulty
		}
		return topic.tell(0, details, "the room opened")
	case *snapshot.RoomClosed:
		return Topic{TypeRoomClosed, zerolog.DebugLevel, "room closed"}.tell(0, nil, "the room closed")
	case *snapshot.RoomFailed:
		story := Topic{"room_failed", zerolog.ErrorLevel, "room failed"}.tell(0, nil, "the room failed: %v", e.Cause)
		story.Logged = Details{"panic": fmt.Sprint(e.Cause), "stack": string(e.Stack)}
		return story
	case *snapshot.ClockRebased:
		topic := Topic{"rebased", zerolog.WarnLevel, "the host stalled, and has rebased its clock"}
		ms := e.Skipped.Milliseconds()
		return topic.tell(0, Details{"skipped_ms": ms}, "the host stalled, and skipped %d ms", ms)
	}
	return nil
}

// DescribeClientEvent returns the story of a client's event, or nil if it has none.
func DescribeClientEvent(event snapshot.Event, wants Filter) *Entry {
	switch e := event.(type) {
	case *snapshot.Received:
		return received(e, wants)
	case *snapshot.SentToHost:
		if wants(traced, nil) {
			kinds := []string{game.Schema.KindName(e.Kind)}
			return &Entry{Topic: traced, Tick: e.Tick, Details: Details{"kind": kinds, "carrier": e.Kind.Channel().String(), "bytes": e.Bytes, "fate": "sent"}}
		}
	case *snapshot.Corrected:
		off := e.Predicted.Sub(e.Confirmed).Len()
		topic := Topic{TypeCorrected, warnIf(off > offLimit), "client out of sync: its ship was corrected"}
		details := Details{"predicted": pair(e.Predicted), "confirmed": pair(e.Confirmed), "off_px": tenths(off)}
		return topic.tell(e.Tick, details, "the ship was %.1f px from where it was predicted", off)
	case *snapshot.ResyncRequested:
		topic := Topic{TypeRequested, warnIf(e.Cause != snapshot.ForcedResync), "asking for a snapshot"}
		details := Details{"cause": e.Cause.String(), "desync": e.Cause.IsDesync(), "entity": e.Entity}
		return topic.tell(e.Tick, details, "asked for a snapshot, since %v", e.Cause)
	case *snapshot.Resynced:
		return resync(Topic{TypeResynced, warnIf(e.Cause != snapshot.ForcedResync), "applied a snapshot"}, e)
	case *snapshot.ResyncConfirmed:
		return resync(Topic{"", zerolog.WarnLevel, "healed by a snapshot"}, &e.Resynced)
	case *snapshot.Welcomed:
		topic := Topic{TypeWelcomed, zerolog.InfoLevel, "in the game"}
		details := Details{"seat": e.Seat, "resumed": e.Resumed, "sync": e.Settings.Profile}
		story := topic.tell(0, details, "%s, with the profile %s", arrival(e.Seat, e.Resumed), e.Settings.Profile)
		story.Recorded = Details{"host": e.Host, "peer": e.Peer, "scenario": e.Scenario.Name, "settings": e.Settings.Values()}
		return story
	case *snapshot.WentSilent:
		return Topic{"silent", zerolog.WarnLevel, "the host has gone silent: trying to get back in"}.tell(0, nil, "the host went silent")
	case *snapshot.HeardAgain:
		ms := e.After.Milliseconds()
		return Topic{"came_back", zerolog.InfoLevel, "the host is back"}.tell(0, Details{"after_ms": ms}, "the host came back after %d ms", ms)
	}
	return nil
}

func (t Topic) tell(tick world.Tick, details Details, format string, args ...any) *Entry {
	return &Entry{Topic: t, Tick: tick, Text: fmt.Sprintf(format, args...), Details: details}
}

func warnIf(alarming bool) zerolog.Level {
	if alarming {
		return zerolog.WarnLevel
	}
	return zerolog.DebugLevel
}

func received(e *snapshot.Received, wants Filter) *Entry {
	if e.Late > lateLimit && wants(lateMessage, e.Message) {
		story := fate(lateMessage, &e.Envelope, e.Result.String())
		story.Logged["late_ms"] = e.Late.Milliseconds()
		return story
	}
	topic := traced
	if !e.Result.Used() {
		topic = dropped
	}
	if !wants(topic, e.Message) {
		return nil
	}
	return fate(topic, &e.Envelope, e.Result.String())
}

// fate tells what became of a message.
func fate(topic Topic, e *snapshot.Envelope, text string) *Entry {
	kinds := e.Schema.KindNames(e.Kinds())
	return &Entry{
		Topic: topic, Tick: e.Tick, Text: text,
		Details:  Details{"epoch": e.Epoch, "seq": e.Seq, "bytes": e.Bytes},
		Logged:   Details{"kind": kinds, "carrier": e.Channel.String(), "fate": text},
		Recorded: Details{"kinds": kinds},
	}
}

func resync(topic Topic, e *snapshot.Resynced) *Entry {
	count := len(e.Differences)
	changes := []string{}
	for _, difference := range e.Differences[:min(count, maxLogged)] {
		changes = append(changes, difference.String())
	}
	changed := "nothing"
	if count > 0 {
		changed = changes[0]
	}
	if count > 1 {
		changed += fmt.Sprintf(", and %d more", count-1)
	}
	story := topic.tell(e.AppliedAt, Details{"cause": e.Cause.String()}, "the snapshot changed %s", changed)
	story.Logged = Details{"changes": count, "changed": changes}
	story.Recorded = Details{"requested": e.Tick, "differences": append([]snapshot.Difference{}, e.Differences[:min(count, maxRecorded)]...)}
	return story
}

func arrival(seat world.Seat, resumed bool) string {
	verb := "joined"
	if resumed {
		verb = "resumed"
	}
	if seat == world.NoSeat {
		return verb + " as a watcher"
	}
	return fmt.Sprintf("%s in seat %d", verb, seat)
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }

func pair(p world.Point) [2]float64 { return [2]float64{tenths(p.X), tenths(p.Y)} }
