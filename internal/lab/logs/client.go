package logs

import (
	"math"

	"github.com/rs/zerolog"

	"ghostfire/internal/game"
	"ghostfire/snapshot"
	"ghostfire/snapshot/client"
)

// Client logs one of a client's events.
func (l *Events) Client(who client.Who, event snapshot.Event) {
	name := who.Name
	switch e := event.(type) {
	case *snapshot.Received:
		l.trace(name, e.Message).Stringer("fate", e.Fate).Msg("message")
		if e.Late > lateLimit {
			envelope(l.Warn("late").Str("peer", name), &e.Envelope).Int64("late_ms", e.Late.Milliseconds()).Msg("late message")
		}
	case *snapshot.Uplinked:
		if l.Entity == 0 {
			l.Log.Trace().Str("peer", name).Int64("tick", int64(e.Tick)).Strs("kind", []string{game.Schema.KindName(e.Kind)}).
				Stringer("carrier", e.Kind.Carrier()).Int("bytes", e.Bytes).Str("fate", "sent").Msg("message")
		}
	case *snapshot.Corrected:
		off := e.Predicted.Sub(e.Confirmed).Len()
		line := l.Log.Debug()
		if off > offLimit {
			line = l.Warn("correction")
		}
		line.Str("peer", name).Int64("tick", int64(e.Tick)).Float64("off_px", math.Round(off*10)/10).Msg("client out of sync: its ship was corrected")
	case *snapshot.Requested:
		line := l.Log.Debug()
		if e.Cause != snapshot.Drill {
			line = l.Warn("request")
		}
		if e.Entity != 0 {
			line.Uint64("entity", uint64(e.Entity))
		}
		line.Str("peer", name).Int64("tick", int64(e.Tick)).Stringer("cause", e.Cause).Msg("asking for a snapshot")
	case *snapshot.Resynced:
		line := l.Log.Debug()
		if e.Cause != snapshot.Drill {
			line = l.Warn("resync")
		}
		changes(line.Str("peer", name), e).Msg("applied a snapshot")
	case *snapshot.Healed:
		changes(l.Warn("healed").Str("peer", name), &e.Resynced).Msg("healed by a snapshot")
	case *snapshot.Welcomed:
		l.Log.WithLevel(l.Routine).Str("peer", name).Int32("seat", int32(e.Seat)).Str("sync", e.Settings.Profile).Bool("resumed", e.Resumed).Msg("in the game")
	case *snapshot.WentSilent:
		l.Warn("silent").Str("peer", name).Msg("the host has gone silent: trying to get back in")
	case *snapshot.CameBack:
		l.Log.WithLevel(l.Routine).Str("peer", name).Int64("after_ms", e.After.Milliseconds()).Msg("the host is back")
	}
}

func changes(line *zerolog.Event, e *snapshot.Resynced) *zerolog.Event {
	listed := e.Differences[:min(maxListed, len(e.Differences))]
	return line.Int64("tick", int64(e.AppliedAt)).Int("changes", len(e.Differences)).Strs("changed", words(listed))
}
