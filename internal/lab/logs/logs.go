// Package logs writes the events of hosts and clients to zerolog, so that a log diagnoses a game.
package logs

import (
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/snapshot"
	"ghostfire/world"
)

const (
	// lateLimit is how much later than the fastest a message or an input may be before it is worth a warning.
	// It is more than a poor link's jitter, and than one retransmission on a mobile one.
	lateLimit = 250 * time.Millisecond
	// offLimit is the correction, in pixels, that a player starts to notice.
	offLimit = 30
	// quietTime is how long a warning is not repeated.
	quietTime = 5 * time.Second
	// maxListed is how many of a snapshot's changes a line names.
	maxListed = 8
)

// Events logs events. It is safe for concurrent use.
type Events struct {
	Log zerolog.Logger
	Now func() time.Duration
	// Entity, unless 0, keeps only the trace lines of messages that speak of it.
	Entity world.EntityID
	// Routine is the level of joins and leaves.
	Routine zerolog.Level

	mu     sync.Mutex
	warned map[string]*repeats
}

type repeats struct {
	quietUntil time.Duration
	held       int
}

// Warn starts a warning on a subject, or returns nil, which zerolog ignores, if there was one lately.
// The next one says how many were held back.
func (l *Events) Warn(subject string) *zerolog.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.warned == nil {
		l.warned = map[string]*repeats{}
	}
	if l.warned[subject] == nil {
		l.warned[subject] = &repeats{}
	}
	r, now := l.warned[subject], l.Now()
	if now < r.quietUntil {
		r.held++
		return nil
	}
	line := l.Log.Warn()
	if r.held > 0 {
		line.Int("held_back", r.held)
	}
	*r = repeats{quietUntil: now + quietTime}
	return line
}

// trace starts the line of a message, or returns nil.
func (l *Events) trace(peer string, m *snapshot.Message) *zerolog.Event {
	if l.Log.GetLevel() > zerolog.TraceLevel || l.Entity != 0 && len(m.About(l.Entity)) == 0 {
		return nil
	}
	return envelope(l.Log.Trace().Str("peer", peer), &m.Envelope)
}

func envelope(line *zerolog.Event, e *snapshot.Envelope) *zerolog.Event {
	if !line.Enabled() {
		return line
	}
	return line.Int64("tick", int64(e.Tick)).Strs("kind", e.Schema.KindNames(e.Kinds())).Stringer("carrier", e.Carrier).
		Int64("epoch", int64(e.Epoch)).Int64("seq", int64(e.Seq)).Int("bytes", e.Bytes)
}

func words[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}
