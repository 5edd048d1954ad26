package record

import (
	"fmt"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

// Each field that reaches a file is named here, so no secret can ride in with a new one.

const (
	typeRoomClosed = "room_closed"
	// maxDifferences bounds a line. A snapshot after a long outage changes everything.
	maxDifferences = 100
)

type details = map[string]any

// newEvent takes a tick of 0 for an event that has none: the writer gives it the latest.
func newEvent(kind string, tick world.Tick, details details, format string, args ...any) *eventLine {
	return &eventLine{lineHead: lineHead{Type: kind, Tick: tick}, Text: fmt.Sprintf(format, args...), Details: details}
}

// describeHost returns nil for an event that is not recorded.
func describeHost(who *host.Who, event snapshot.Event) *eventLine {
	switch e := event.(type) {
	case *snapshot.RoomOpened:
		return newEvent("room_opened", 0, details{"name": e.Name, "scenario": e.Scenario.Name}, "the room opened")
	case *snapshot.RoomClosed:
		return newEvent(typeRoomClosed, 0, nil, "the room closed")
	case *snapshot.RoomFailed:
		return newEvent("room_failed", 0, nil, "the room failed: %v", e.Cause)
	case *snapshot.Joined:
		return newEvent(TypeJoined, 0, details{"seat": who.Seat, "resumed": e.Resumed}, "%s %s", who.Name, arrival(who.Seat, e.Resumed))
	case *snapshot.Left:
		return newEvent("left", 0, details{"reason": e.Reason, "seat_held": e.SeatHeld}, "%s left: %s", who.Name, e.Reason)
	case *snapshot.Rebased:
		ms := e.Skipped.Milliseconds()
		return newEvent("rebased", 0, details{"skipped_ms": ms}, "the host stalled, and skipped %d ms", ms)
	case *snapshot.Opened:
		return newEvent(TypeEpoch, e.Tick, details{"epoch": e.Epoch, "cause": e.Cause.String()}, "a snapshot went to %s, since %v", who.Name, e.Cause)
	case *snapshot.Settled:
		if !e.Acked {
			return newEvent(typeLost, e.Tick, envelopeDetails(e.Envelope), "never acked")
		}
	}
	return nil
}

// describeClient returns nil for an event that is not recorded.
func describeClient(event snapshot.Event) *eventLine {
	switch e := event.(type) {
	case *snapshot.Welcomed:
		return newEvent(TypeWelcomed, 0, details{
			"host": e.Host, "peer": e.Peer, "seat": e.Seat, "resumed": e.Resumed,
			"scenario": e.Scenario.Name, "sync": e.Settings.Profile, "settings": e.Settings.Values(),
		}, "%s, with the profile %s", arrival(e.Seat, e.Resumed), e.Settings.Profile)
	case *snapshot.WentSilent:
		return newEvent("silent", 0, nil, "the host went silent")
	case *snapshot.CameBack:
		ms := e.After.Milliseconds()
		return newEvent("came_back", 0, details{"after_ms": ms}, "the host came back after %d ms", ms)
	case *snapshot.Corrected:
		return newEvent(TypeCorrected, e.Tick, details{"predicted": pair(e.Predicted), "confirmed": pair(e.Confirmed)},
			"the ship was %.1f px from where it was predicted", e.Predicted.Sub(e.Confirmed).Len())
	case *snapshot.Requested:
		return newEvent(TypeRequested, e.Tick, details{"cause": e.Cause.String(), "desync": e.Cause.IsDesync(), "entity": e.Entity},
			"asked for a snapshot, since %v", e.Cause)
	case *snapshot.Resynced:
		return describeResync(e)
	case *snapshot.Received:
		if !e.Fate.Used() {
			return newEvent(typeDropped, e.Tick, envelopeDetails(&e.Envelope), "%v", e.Fate)
		}
	}
	return nil
}

func describeFinding(f *audit.Finding) *eventLine {
	kind := TypeFinding
	if f.Desync || f.Lost {
		kind = TypeDesync
	}
	difference := snapshot.Difference{Entity: f.Entity, Field: f.Field, Host: f.Host, Client: f.Shown}
	line := newEvent(kind, f.Tick, details{"difference": difference, "lost_spawn": f.Lost, "finding": new(f.Clone())}, "%v", f)
	if f.Picture != 0 {
		line.Picture = f.Picture + 1 // the frame that is recorded of a tick comes before those that are drawn in it
	}
	return line
}

func describeResync(e *snapshot.Resynced) *eventLine {
	kept := append([]snapshot.Difference{}, e.Differences[:min(len(e.Differences), maxDifferences)]...)
	changed := "nothing"
	if len(kept) > 0 {
		changed = kept[0].String()
	}
	if len(kept) > 1 {
		changed += fmt.Sprintf(", and %d more", len(e.Differences)-1)
	}
	return newEvent(TypeResynced, e.AppliedAt, details{"cause": e.Cause.String(), "requested": e.Tick, "differences": kept}, "the snapshot changed %s", changed)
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

func envelopeDetails(e *snapshot.Envelope) details {
	return details{"epoch": e.Epoch, "seq": e.Seq, "bytes": e.Bytes, "kinds": e.Schema.KindNames(e.Kinds())}
}

func pair(p world.Point) [2]float64 { return [2]float64{tenths(p.X), tenths(p.Y)} }
