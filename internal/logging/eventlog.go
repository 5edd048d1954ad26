package logging

import (
	"sync"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// warningInterval is the shortest time between two warnings on the same topic.
const warningInterval = 5 * time.Second

// EventLogger logs the events of hosts and clients. It is safe for concurrent use.
type EventLogger struct {
	Schema *protocol.Schema
	Log    zerolog.Logger
	Now    func() time.Duration
	// Entity, unless 0, limits the trace lines to messages about that entity.
	Entity model.EntityID
	// Routine is the level at which joins and leaves are logged.
	Routine zerolog.Level

	mu       sync.Mutex
	warnings map[Topic]*warningLimit
}

// warningLimit rate-limits the warnings on one topic.
type warningLimit struct {
	quietUntil time.Duration
	suppressed int // since the last warning that was logged
}

// Host logs an event of the host.
func (l *EventLogger) Host(source *host.Source, event protocol.Event) {
	l.write(source.Room, source.Name, DescribeHostEvent(source, event, l.wants))
}

// Client logs an event of a client.
func (l *EventLogger) Client(source client.Source, event protocol.Event) {
	l.write(0, source.Name, DescribeClientEvent(l.Schema, event, l.wants))
}

// wants reports whether a frequent event would be logged. It is false below the log's level, for a warning that
// repeats too soon, and, if l.Entity is set, for any other event whose message does not mention that entity.
func (l *EventLogger) wants(topic Topic, message *protocol.Message) bool {
	switch {
	case topic.Level < l.Log.GetLevel():
		return false
	case topic.Level == zerolog.WarnLevel:
		return !l.suppress(topic)
	default:
		return l.Entity == 0 || message != nil && len(message.KindsForEntity(l.Entity)) > 0
	}
}

// write logs an entry with its room, peer and tick, where those are set. It skips a nil entry, and a warning
// that repeats too soon. An entry at the info level, such as a join, is logged at the level l.Routine.
func (l *EventLogger) write(room int, peer string, entry *Entry) {
	if entry == nil || entry.Level == zerolog.WarnLevel && l.suppress(entry.Topic) {
		return
	}
	level := entry.Level
	if level == zerolog.InfoLevel {
		level = l.Routine
	}
	line := l.Log.WithLevel(level)
	if entry.Level == zerolog.WarnLevel {
		l.startInterval(entry.Topic, line)
	}
	if room != 0 {
		line.Int("room", room)
	}
	if peer != "" {
		line.Str("peer", peer)
	}
	if entry.Tick != 0 {
		line.Int64("tick", int64(entry.Tick))
	}
	line.Fields(entry.Details).Fields(entry.LogOnly).Msg(entry.Message)
}

// suppress reports whether a warning on the topic was logged within warningInterval. If so, it counts the new warning as suppressed.
func (l *EventLogger) suppress(topic Topic) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	limit := l.warnings[topic]
	if limit == nil || l.Now() >= limit.quietUntil {
		return false
	}
	limit.suppressed++
	return true
}

// startInterval starts suppressing warnings on the topic, and adds to line how many were suppressed in the previous interval.
func (l *EventLogger) startInterval(topic Topic, line *zerolog.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if previous := l.warnings[topic]; previous != nil && previous.suppressed > 0 {
		line.Int("held_back", previous.suppressed)
	}
	if l.warnings == nil {
		l.warnings = map[Topic]*warningLimit{}
	}
	l.warnings[topic] = &warningLimit{quietUntil: l.Now() + warningInterval}
}
