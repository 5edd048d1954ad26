package trace

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"ghostfire/world"
)

// sample is one row.
type sample struct {
	at    world.Moment // in the file's own unit until convertTimes
	pos   world.Vec
	turns float64 // the rotation, not wrapped
	line  int
}

// track is all the rows of one id.
type track struct {
	name    string
	kind    world.Kind
	samples []sample
}

// table is the rows of a file, grouped by id.
type table struct {
	header           *header
	numbers          numberReader
	tracks           map[string]*track
	earliest, latest stamp
}

func readRows(text io.Reader, budget *rowBudget, h *header) (*table, error) {
	t := &table{header: h, numbers: numberReader{header: h}, tracks: map[string]*track{}}
	cells := newCellReader(text, h.separator)
	for count, line := 0, h.line; ; count++ {
		budget.renew()
		row, err := cells.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, h.readFault(err, line+1, len(row)+1)
		}
		line, _ = cells.FieldPos(0)
		line += h.line
		if count == maxRows {
			return nil, lineFault(line, "a trace may have at most %d rows", maxRows)
		}
		if err := t.add(row, line); err != nil {
			return nil, err
		}
	}
	if len(t.tracks) == 0 {
		return nil, lineFault(h.line, "no rows follow the header")
	}
	return t, t.numbers.checkMark()
}

func (h *header) readFault(err error, line, column int) error {
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return &Error{Line: h.line + syntax.StartLine, Column: column, Cause: syntax.Err.Error()}
	}
	if errors.Is(err, errLongRow) {
		return lineFault(line, "%v", err)
	}
	return err
}

func (t *table) add(row []string, line int) error {
	h := t.header
	for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" {
		row = row[:len(row)-1]
	}
	if h.holdsNoSample(row) {
		return nil
	}
	if len(row) > len(h.titles) {
		return &Error{Line: line, Column: len(h.titles) + 1,
			Cause: "the row has more cells than the header; a cell that holds the separator, such as a decimal comma, needs quotes"}
	}
	s, kind, err := t.parseSample(row, line)
	if err != nil {
		return err
	}
	track, err := t.trackOf(h.cell(row, fieldID), kind, line)
	if err != nil {
		return err
	}
	if err := t.noteTime(s, row); err != nil {
		return err
	}
	track.samples = append(track.samples, s)
	return nil
}

// holdsNoSample recognises an empty row, a comment, and the header again where files were joined.
func (h *header) holdsNoSample(row []string) bool {
	if len(row) == 0 {
		return true
	}
	// A bare # is not enough: "#12" may be an id, and "#N/A" a broken tick.
	if strings.HasPrefix(row[0], "# ") || len(row) == 1 && strings.HasPrefix(row[0], "#") {
		return true
	}
	for f, column := range h.columns {
		if column != 0 && h.cell(row, field(f)) != h.titles[column-1] {
			return false
		}
	}
	return true
}

func (t *table) parseSample(row []string, line int) (sample, world.Kind, error) {
	h := t.header
	at, err := t.numbers.read(row, line, h.clock(), maxTime)
	if err != nil {
		return sample{}, 0, err
	}
	if h.has(fieldTick) && at != math.Trunc(at) {
		return sample{}, 0, h.fault(line, fieldTick, "%s is not a whole number; for times, use milliseconds and name the column time_ms",
			quote(h.cell(row, fieldTick)))
	}
	var p world.Point
	if p.X, err = t.numbers.read(row, line, fieldX, maxCoordinate); err != nil {
		return sample{}, 0, err
	}
	if p.Y, err = t.numbers.read(row, line, fieldY, maxCoordinate); err != nil {
		return sample{}, 0, err
	}
	s := sample{at: world.Moment(at), pos: world.VecOf(p), line: line}
	if saysNone(h.cell(row, fieldRotation)) {
		return s, world.KindMarker, nil
	}
	rotation, err := t.numbers.read(row, line, fieldRotation, maxRotation)
	s.turns = rotation / h.unit.perTurn()
	return s, world.KindPointer, err
}

// saysNone recognises the ways in which languages print a value that is not there.
func saysNone(text string) bool {
	return slices.ContainsFunc([]string{"", "na", "n/a", "nan", "null", "nil", "none"},
		func(none string) bool { return strings.EqualFold(text, none) })
}

func (t *table) trackOf(name string, kind world.Kind, line int) (*track, error) {
	h, known := t.header, t.tracks[name]
	switch {
	case known != nil && known.kind == kind:
		return known, nil
	case known != nil:
		return nil, h.fault(line, fieldRotation, "id %s has a rotation on only one of the lines %d and %d; give it on all its rows or on none",
			quote(name), known.samples[0].line, line)
	case name == "":
		return nil, h.fault(line, fieldID, "the value is missing")
	case len(name) > maxNameBytes:
		return nil, h.fault(line, fieldID, "%s is longer than %d bytes", quote(name), maxNameBytes)
	case len(t.tracks) == maxIDs:
		return nil, h.fault(line, fieldID, "a trace may have at most %d different ids", maxIDs)
	}
	added := &track{name: strings.Clone(name), kind: kind} // the cell would keep its whole row in memory
	t.tracks[added.name] = added
	return added, nil
}
