package trace

import (
	"cmp"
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
	at    world.FracTick // in the file's own unit until convertTimes
	pos   world.Vec
	turns float64 // the rotation, not wrapped
	line  int
}

// along returns a coordinate, in px.
func (s sample) along(f field) float64 {
	if f == fieldX {
		return s.pos.Point().X
	}
	return s.pos.Point().Y
}

// track is all the rows of one id.
type track struct {
	name    string
	kind    world.Kind
	z       float64 // its first, or NaN
	samples []sample
}

// table is the rows of a file, grouped by id.
type table struct {
	header           *header
	numbers          numberReader
	tracks           map[string]*track
	scale            float64 // px to a unit of the file
	earliest, latest stamp
	extent           extent
	shape            rowShape
	rows, dropped    int // with a position, and without
	cutLine          int // or 0

	// convertTimes sets these.
	tickRate float64        // 0 if the file has times
	interval world.FracTick // the usual one between two samples of an id
}

func readRows(text io.Reader, budget *rowBudget, h *header, scale float64) (*table, error) {
	t := &table{header: h, numbers: numberReader{header: h}, tracks: map[string]*track{}, scale: scale, extent: emptyExtent()}
	cells := newCellReader(text, h.separator)
	for count, line := 0, h.line; ; count++ {
		budget.renew()
		row, err := cells.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok && budget.ended && syntax.StartLine == syntax.Line && !budget.lineEnded {
			t.cutLine = h.line + syntax.StartLine // within quotes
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
		add := t.add
		if budget.ended {
			add = t.addLast
		}
		if err := add(row, line); err != nil {
			return nil, err
		}
	}
	if len(t.tracks) == 0 && t.dropped > 0 {
		return nil, lineFault(h.line, "none of the %d rows has a position in %s and %s", t.dropped, quote(h.title(fieldX)), quote(h.title(fieldY)))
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

// trimRow leaves out the empty cells at a row's end.
func trimRow(row []string) []string {
	for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" {
		row = row[:len(row)-1]
	}
	return row
}

func (t *table) add(cells []string, line int) error {
	h := t.header
	row := trimRow(cells)
	if h.holdsNoSample(row) {
		return nil
	}
	if len(row) > len(h.titles) {
		return &Error{Line: line, Column: len(h.titles) + 1,
			Cause: "the row has more cells than the header; a cell that holds the separator, such as a decimal comma, needs quotes"}
	}
	at, err := t.parseTime(row, line)
	if err != nil {
		return err
	}
	if saysNone(h.cell(row, fieldX)) || saysNone(h.cell(row, fieldY)) {
		t.dropped++
		return nil
	}
	s, kind, err := t.parseSample(row, line, at)
	if err != nil {
		return err
	}
	track, err := t.trackOf(h.cell(row, fieldID), kind, line)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.noteTime(s, row), t.checkFlat(track, row, line)); err != nil {
		return err
	}
	if len(track.samples) == 0 {
		t.tracks[track.name] = track
	}
	track.samples = append(track.samples, s)
	t.shape.note(cells, len(h.titles))
	t.rows++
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
	for f := range fieldCount {
		if h.has(f) && h.cell(row, f) != h.title(f) {
			return false
		}
	}
	return true
}

func (t *table) parseTime(row []string, line int) (world.FracTick, error) {
	h := t.header
	at, err := t.numbers.read(row, line, h.clock(), maxTime)
	if err == nil && h.has(fieldTick) && at != math.Trunc(at) {
		err = h.fault(line, fieldTick, "%s is not a whole number; for times, give --trace-columns %s or %s",
			quote(h.cell(row, fieldTick)), h.pair("time_s", fieldTick), h.pair("time_ms", fieldTick))
	}
	return world.FracTick(at), err
}

func (t *table) parseSample(row []string, line int, at world.FracTick) (sample, world.Kind, error) {
	h := t.header
	x, xErr := t.numbers.read(row, line, fieldX, maxCoordinate/t.scale)
	y, yErr := t.numbers.read(row, line, fieldY, maxCoordinate/t.scale)
	if err := cmp.Or(xErr, yErr); err != nil {
		return sample{}, 0, err
	}
	p := world.Point{X: x, Y: y}.Scale(t.scale)
	t.extent.include(p)
	s := sample{at: at, pos: world.VecOf(p), line: line}
	if saysNone(h.cell(row, fieldRotation)) {
		return s, world.KindMarker, nil
	}
	rotation, err := t.numbers.read(row, line, fieldRotation, maxRotation)
	s.turns = rotation / h.columns[fieldRotation].unit.perTurn()
	return s, world.KindPointer, err
}

// nones are the ways in which languages print a value that is not there.
var nones = []string{"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "-nan(ind)", "null", "nil", "none"}

func saysNone(text string) bool {
	if text != "" && text[0] >= '0' && text[0] <= '9' {
		return false // as nearly every cell does
	}
	return slices.ContainsFunc(nones, func(none string) bool { return strings.EqualFold(text, none) })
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
	return &track{name: strings.Clone(name), kind: kind, z: math.NaN()}, nil // the cell would keep its whole row in memory
}
