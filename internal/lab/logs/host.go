package logs

import (
	"fmt"

	"github.com/rs/zerolog"

	"ghostfire/snapshot"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

// Host logs one of a host's events.
func (l *Events) Host(who *host.Who, event snapshot.Event) {
	from := func(line *zerolog.Event) *zerolog.Event { return line.Int("room", who.Room).Str("peer", who.Name) }
	switch e := event.(type) {
	case *snapshot.Sent:
		l.trace(who.Name, e.Message).Str("fate", "sent").Msg("message")
	case *snapshot.Settled:
		if !e.Acked && l.Entity == 0 {
			envelope(from(l.Log.Trace()), e.Envelope).Str("fate", "never acked").Msg("message")
		}
	case *snapshot.InputUsed:
		if e.Behind > lateLimit {
			from(l.Warn("input")).Int64("tick", int64(e.Tick)).Int64("behind_ms", e.Behind.Milliseconds()).Msg("client out of sync: its inputs are late")
		}
	case *snapshot.Opened:
		line := l.Log.Debug()
		if e.Cause.IsDesync() {
			line = l.Warn("desync")
		}
		from(line).Int64("tick", int64(e.Tick)).Int64("epoch", int64(e.Epoch)).Stringer("cause", e.Cause).Msg("sending a snapshot")
	case *snapshot.Joined:
		from(l.Log.WithLevel(l.Routine)).Bool("watcher", who.Seat == world.NoSeat).Bool("resumed", e.Resumed).Msg("joined")
	case *snapshot.Left:
		line := l.Log.WithLevel(l.Routine)
		if e.Misbehaved {
			line.Discard()
			line = l.Warn("misbehaved")
		}
		from(line).Str("reason", e.Reason).Bool("seat_held", e.SeatHeld).Msg("left")
	case *snapshot.Refused:
		l.Warn("refused").Str("reason", e.Reason).Msg("refused a client")
	case *snapshot.RoomOpened:
		l.Log.Debug().Int("room", who.Room).Str("name", e.Name).Bool("smoke", e.Trial).Str("scenario", e.Scenario.Name).Msg("room opened")
	case *snapshot.RoomClosed:
		l.Log.Debug().Int("room", who.Room).Msg("room closed")
	case *snapshot.RoomFailed:
		l.Log.Error().Int("room", who.Room).Str("panic", fmt.Sprint(e.Cause)).Bytes("stack", e.Stack).Msg("room failed")
	case *snapshot.Rebased:
		l.Warn("stall").Int64("skipped_ms", e.Skipped.Milliseconds()).Msg("the host stalled, and has rebased its clock")
	}
}
