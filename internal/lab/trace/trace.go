// Package trace reads motion that another game exported as CSV, and plays it as frames.
//
// A file passes four stages: header.go finds the columns, rows.go collects each id's samples,
// lives.go cuts them into the spans in which the entity exists, and player.go resamples those
// one tick at a time. Nothing is resampled ahead, so memory follows the size of the file.
package trace

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ghostfire/world"
)

// Options says what a file cannot.
type Options struct {
	Rate float64 // ticks a second in the file; 0 means world.TickRate
}

// Trace is a file that has been read. It never changes, so goroutines may share it.
type Trace struct {
	names []string // of the entities, by id from 1
	lives []life   // by first tick, then by id
	end   world.Tick
}

// Read reads a whole trace. A fault in the file is an *Error.
func Read(r io.Reader, options Options) (*Trace, error) {
	rate := cmp.Or(options.Rate, world.TickRate)
	if !(rate >= minRate && rate <= maxRate) {
		return nil, fmt.Errorf("the trace's rate is %v ticks a second; it must be from %v to %v", rate, minRate, maxRate)
	}
	budget := &rowBudget{source: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	text := bufio.NewReader(budget)
	header, err := findHeader(text)
	if err != nil {
		return nil, err
	}
	table, err := readRows(text, budget, header)
	if err != nil {
		return nil, err
	}
	if err := table.convertTimes(rate); err != nil {
		return nil, err
	}
	return assemble(table)
}

// Duration returns the time of the last frame that has something new.
func (t *Trace) Duration() time.Duration { return world.Clock.Time(t.end) }

// EntityID returns the id in frames of the entity that the file calls name.
func (t *Trace) EntityID(name string) (world.EntityID, bool) {
	i, found := slices.BinarySearchFunc(t.names, strings.TrimSpace(name), compareNames)
	if !found {
		return 0, false
	}
	return world.EntityID(i + 1), true
}

// Name returns what the file calls an entity, or "" if it has no such entity. It is text from a user.
func (t *Trace) Name(id world.EntityID) string {
	if id < 1 || id > world.EntityID(len(t.names)) {
		return ""
	}
	return t.names[id-1]
}

// compareNames puts short names first, which orders natural numbers of any size by value:
// a file whose ids are 1 to N keeps them.
func compareNames(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
