// Package logs writes the events of hosts and clients to zerolog, so that a log diagnoses a game,
// and takes the lines to a file or to stderr without holding the game up (log.go).
package logging

import (
	"sync"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/snapshot"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

// quietTime is how long a warning is not repeated. The next one says how many were held back.
const quietTime = 5 * time.Second

// EventLogger logs events. It is safe for concurrent use.
type EventLogger struct {
	Log zerolog.Logger
	Now func() time.Duration
	// Entity, unless 0, keeps only the trace lines of messages that speak of it.
	Entity world.EntityID
	// Routine is the level of joins and leaves.
	Routine zerolog.Level

	mu     sync.Mutex
	warned map[Topic]*repeats
}

type repeats struct {
	quietUntil time.Duration
	held       int
}

// Host logs one of a host's events.
func (l *EventLogger) Host(who *host.Source, event snapshot.Event) {
	l.write(who.Room, who.Name, DescribeHostEvent(who, event, l.wants))
}

// Client logs one of a client's events.
func (l *EventLogger) Client(who client.Source, event snapshot.Event) {
	l.write(0, who.Name, DescribeClientEvent(event, l.wants))
}

func (l *EventLogger) wants(topic Topic, m *snapshot.Message) bool {
	switch {
	case topic.Level < l.Log.GetLevel():
		return false
	case topic.Level == zerolog.WarnLevel:
		l.mu.Lock()
		defer l.mu.Unlock()
		return !l.holdsBack(topic)
	default:
		return l.Entity == 0 || m != nil && len(m.About(l.Entity)) > 0
	}
}

func (l *EventLogger) write(room int, peer string, story *Entry) {
	if story == nil {
		return
	}
	line := l.begin(story.Topic)
	if room != 0 {
		line.Int("room", room)
	}
	if peer != "" {
		line.Str("peer", peer)
	}
	if story.Tick != 0 {
		line.Int64("tick", int64(story.Tick))
	}
	line.Fields(story.Details).Fields(story.Logged).Msg(story.Message)
}

// begin starts a line, or returns nil, which zerolog ignores.
func (l *EventLogger) begin(topic Topic) *zerolog.Event {
	if topic.Level == zerolog.InfoLevel {
		return l.Log.WithLevel(l.Routine)
	}
	if topic.Level != zerolog.WarnLevel {
		return l.Log.WithLevel(topic.Level)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holdsBack(topic) {
		return nil
	}
	line := l.Log.Warn()
	if last := l.warned[topic]; last != nil && last.held > 0 {
		line.Int("held_back", last.held)
	}
	if l.warned == nil {
		l.warned = map[Topic]*repeats{}
	}
	l.warned[topic] = &repeats{quietUntil: l.Now() + quietTime}
	return line
}

// holdsBack reports whether there was a warning on the topic lately, and if so counts this one. It needs the lock.
func (l *EventLogger) holdsBack(topic Topic) bool {
	last := l.warned[topic]
	if last == nil || l.Now() >= last.quietUntil {
		return false
	}
	last.held++
	return true
}
