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

// Options says what a file cannot. Where one is left out and the file leaves it in doubt, Read refuses.
type Options struct {
	Rate    float64 // ticks a second in the file; 0 means world.TickRate, for a column named tick
	Scale   float64 // px to a unit of the file; 0 means 1, if the positions look like px
	Columns Columns
}

func (o Options) check() error {
	if o.Rate != 0 && !(o.Rate >= minRate && o.Rate <= maxRate) {
		return fmt.Errorf("--trace-rate is %v: it must be from %v to %v", o.Rate, minRate, maxRate)
	}
	if o.Scale != 0 && !(o.Scale >= minScale && o.Scale <= maxScale) {
		return fmt.Errorf("--trace-scale is %v: it must be from %v to %v", o.Scale, minScale, maxScale)
	}
	return nil
}

// Trace is a file that has been read. It never changes, so goroutines may share it.
type Trace struct {
	names []string // of the entities, by id from 1
	lives []life   // by first tick, then by id
	end   world.Tick

	reading Summary
}

// Read reads a whole trace. A fault in the file is an *Error.
func Read(r io.Reader, options Options) (*Trace, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	budget := &rowBudget{source: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	text := bufio.NewReader(budget)
	header, err := findHeader(text, options)
	if err != nil {
		return nil, err
	}
	table, err := readRows(text, budget, header, cmp.Or(options.Scale, 1))
	if err != nil {
		return nil, err
	}
	trace, err := assemble(table, options.Rate)
	if err != nil {
		return nil, err
	}
	if options.Scale == 0 {
		if err := table.checkPixels(trace.reading); err != nil {
			return nil, err
		}
	}
	return trace, nil
}

// Summary returns how the file was understood.
func (t *Trace) Summary() Summary { return t.reading }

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
