// Package audit compares a client's replica with what its host sent, sample by
// sample, and explains each difference. It needs both ends in one goroutine, as the simulator has them.
package audit

import (
	"fmt"
	"strings"

	"ghostfire/snapshot"
	"ghostfire/world"
)

// Desync is one difference between what a client holds and what the host sent it.
type Desync struct {
	Tick   world.Tick `json:"tick"` // the first on which it was there
	Client string     `json:"client"`
	snapshot.Difference
	// TraceID is what a trace calls the entity. Whoever has the trace sets it.
	TraceID string `json:"trace_id,omitempty"`
	// Lost says that the client lacks the entity altogether, so it holds no wrong value.
	Lost     bool       `json:"lost_spawn"`
	Before   []Note     `json:"messages_before"`
	HealedAt world.Tick `json:"healed_at"` // 0 if it never was
	Healing  string     `json:"healed_by"`
}

// Note is a message about the entity, and what became of it.
type Note struct {
	Tick    world.Tick   `json:"tick"`
	Carrier string       `json:"carrier"`
	Seq     snapshot.Seq `json:"seq"`
	Kinds   string       `json:"kinds"`
	Fate    string       `json:"fate"`
}

// Explain tells the whole story, in lines.
func (d *Desync) Explain() string {
	var b strings.Builder
	what := "desync"
	if d.Lost {
		what = "lost spawn"
	}
	fmt.Fprintf(&b, "%s at tick %d (%.2f s), client %s, %v\n", what, d.Tick, d.Tick.Time().Seconds(), d.Client, d.Difference)
	if d.TraceID != "" {
		fmt.Fprintf(&b, "  in the trace, its id is %q\n", d.TraceID)
	}
	if len(d.Before) > 0 {
		b.WriteString("  the last messages about it:\n")
	}
	for _, n := range d.Before {
		fmt.Fprintf(&b, "    tick %-6d %-8s #%-5d %-16s %s\n", n.Tick, n.Carrier, n.Seq, n.Kinds, n.Fate)
	}
	if d.HealedAt == 0 {
		b.WriteString("  not healed when the run ended\n")
	} else {
		fmt.Fprintf(&b, "  healed at tick %d, %d ms later, by %s\n", d.HealedAt, (d.HealedAt - d.Tick).Time().Milliseconds(), d.Healing)
	}
	return b.String()
}
