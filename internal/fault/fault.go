// Package fault reads the faults that a run can plant.
package fault

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ghostfire/snapshot"
)

// Kind says what goes wrong.
type Kind string

// The kinds. All but an outage strike the first client.
const (
	Outage    Kind = "outage"     // nothing passes
	Stall     Kind = "stall"      // the client freezes
	LoseSpawn Kind = "lose-spawn" // the client forgets one spawn
	Corrupt   Kind = "corrupt"    // one field of the client's replica is changed
)

// Fault is one thing going wrong, at a time from the start of the run.
type Fault struct {
	Kind       Kind
	At, Length time.Duration
}

// Parse reads KIND@TIME[+LENGTH].
func Parse(text string) (Fault, error) {
	kind, when, _ := strings.Cut(text, "@")
	at, length, hasLength := strings.Cut(when, "+")
	f := Fault{Kind: Kind(kind)}
	if !slices.Contains([]Kind{Outage, Stall, LoseSpawn, Corrupt}, f.Kind) {
		return f, fmt.Errorf("unknown fault %q: choose from outage@TIME+LENGTH, stall@TIME+LENGTH, lose-spawn@TIME, corrupt@TIME", text)
	}
	var err error
	if f.At, err = time.ParseDuration(at); err != nil || f.At < 0 {
		return f, fmt.Errorf("the fault %q needs a time, as in %s@5s", text, kind)
	}
	if f.Kind == LoseSpawn || f.Kind == Corrupt {
		if hasLength {
			return f, fmt.Errorf("the fault %q takes no length", text)
		}
		return f, nil
	}
	if f.Length, err = time.ParseDuration(length); err != nil || f.Length <= 0 {
		return f, fmt.Errorf("the fault %q needs a length, as in %s@%s+3s", text, kind, at)
	}
	return f, nil
}

// Plant strikes a replica with a fault that takes no time.
func (f Fault) Plant(replica *snapshot.Replica) {
	switch f.Kind {
	case LoseSpawn:
		replica.ForgetSpawn()
	case Corrupt:
		replica.Corrupt()
	default:
	}
}

// Plan is the faults of a run.
type Plan []Fault

// Active reports whether a fault of the kind is going on at a time.
func (p Plan) Active(kind Kind, now time.Duration) bool {
	return slices.ContainsFunc(p, func(f Fault) bool { return f.Kind == kind && now >= f.At && now-f.At < f.Length })
}

// Count returns how many faults of the kind there are.
func (p Plan) Count(kind Kind) (n int) {
	for _, f := range p {
		if f.Kind == kind {
			n++
		}
	}
	return n
}
