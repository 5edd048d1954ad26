package trace

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ghostfire/world"
)

// sample is the position and rotation in one row.
type sample struct {
	at    world.FracTick // in the file's own unit until convertTimes
	pos   world.Vec
	turns float64 // the rotation in whole turns, not wrapped
	line  int
}

// coordinate returns x or y, in pixels.
func (s sample) coordinate(f field) float64 {
	if f == fieldX {
		return s.pos.Point().X
	}
	return s.pos.Point().Y
}

// track holds the samples of one id.
type track struct {
	name    string
	kind    world.Kind
	firstZ  float64 // NaN until a row has a z
	samples []sample
}

// table holds the rows of a file, grouped by id.
type table struct {
	header           *header
	numbers          numberReader
	tracks           map[string]*track
	scale            float64 // pixels per unit of the file
	earliest, latest timestamp
	extent           extent
	format           rowFormat
	rows, dropped    int // rows with a position, and rows without
	truncatedLine    int // the number of the last line if it was left out, or 0

	// convertTimes sets these.
	tickRate float64        // 0 if the file has times
	interval world.FracTick // the median time between two samples of an id
}

// readRows reads all rows after the header. The limiter is the reader beneath text.
func readRows(text io.Reader, limiter *rowLimiter, h *header, scale float64) (*table, error) {
	t := &table{header: h, numbers: numberReader{header: h}, tracks: map[string]*track{}, scale: scale, extent: emptyExtent()}
	cells := newCellReader(text, h.separator)
	for count, line := 0, h.line; ; count++ {
		limiter.startRow()
		row, err := cells.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok && limiter.atEOF && syntax.StartLine == syntax.Line && !limiter.afterLineEnd {
			t.truncatedLine = h.line + syntax.StartLine // the file ends inside a quoted cell
			break
		}
		if err != nil {
			return nil, h.readError(err, line+1, len(row)+1)
		}
		line, _ = cells.FieldPos(0)
		line += h.line
		if count == maxRows {
			return nil, lineError(line, "a trace may have at most %d rows", maxRows)
		}
		add := t.addRow
		if limiter.atEOF {
			add = t.addUnterminatedRow
		}
		if err := add(row, line); err != nil {
			return nil, err
		}
	}
	if len(t.tracks) == 0 && t.dropped > 0 {
		return nil, lineError(h.line, "none of the %d rows has a position in %s and %s", t.dropped, quote(h.title(fieldX)), quote(h.title(fieldY)))
	}
	if len(t.tracks) == 0 {
		return nil, lineError(h.line, "no rows follow the header")
	}
	return t, t.numbers.checkAmbiguousMark()
}

// readError adds the position to an error of the CSV reader. The line is used only if the error does not have one.
func (h *header) readError(err error, line, column int) error {
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return h.columnError(h.line+syntax.StartLine, column, syntax.Err.Error())
	}
	if errors.Is(err, errLongRow) {
		return lineError(line, "%v", err)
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

// addRow parses a row and adds its sample to the track of its id. A row without a position is counted as dropped.
func (t *table) addRow(cells []string, line int) error {
	h := t.header
	row := trimRow(cells)
	if h.isIgnoredRow(row) {
		return nil
	}
	if len(row) > len(h.titles) {
		return h.columnError(line, len(h.titles)+1,
			"the row has more cells than the header; a cell that holds the separator, such as a decimal comma, needs quotes")
	}
	at, err := t.parseTime(row, line)
	if err != nil {
		return err
	}
	if isMissing(h.cell(row, fieldX)) || isMissing(h.cell(row, fieldY)) {
		t.dropped++
		return nil
	}
	s, kind, err := t.parseSample(row, line, at)
	if err != nil {
		return err
	}
	track, err := t.findTrack(h.cell(row, fieldID), kind, line)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.updateTimeRange(s, row), t.checkConstantZ(track, row, line)); err != nil {
		return err
	}
	if len(track.samples) == 0 {
		t.tracks[track.name] = track
	}
	track.samples = append(track.samples, s)
	t.format.update(cells, len(h.titles))
	t.rows++
	return nil
}

// isIgnoredRow reports whether a row is empty, is a comment, or repeats the header, as it does where two files were joined.
func (h *header) isIgnoredRow(row []string) bool {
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

// parseTime returns a row's tick or time, in the file's own unit.
func (t *table) parseTime(row []string, line int) (world.FracTick, error) {
	h := t.header
	at, err := t.numbers.read(row, line, h.timeField(), maxTime)
	if err == nil && h.has(fieldTick) && at != math.Trunc(at) {
		err = h.cellError(line, fieldTick, "%s is not a whole number; for times, give --trace-columns %s or %s",
			quote(h.cell(row, fieldTick)), h.columnsArgument("time_s", fieldTick), h.columnsArgument("time_ms", fieldTick))
	}
	return world.FracTick(at), err
}

// parseSample parses a row's position and rotation. The kind is a pointer if the row has a rotation, and otherwise a marker.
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
	if isMissing(h.cell(row, fieldRotation)) {
		return s, world.KindMarker, nil
	}
	rotation, err := t.numbers.read(row, line, fieldRotation, maxRotation)
	s.turns = rotation / h.columns[fieldRotation].unit.perTurn()
	return s, world.KindPointer, err
}

// missingValues are the ways in which programming languages print a missing value.
var missingValues = []string{"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "-nan(ind)", "null", "nil", "none"}

// isMissing reports whether a cell is one of missingValues.
func isMissing(text string) bool {
	if text != "" && text[0] >= '0' && text[0] <= '9' {
		return false // the fast path for nearly every cell
	}
	return slices.ContainsFunc(missingValues, func(word string) bool { return strings.EqualFold(text, word) })
}

// findTrack returns the track of an id, or a new track that the caller must add to t.tracks.
// It fails if the id is invalid, or has a rotation on only some of its rows.
func (t *table) findTrack(name string, kind world.Kind, line int) (*track, error) {
	h, known := t.header, t.tracks[name]
	switch {
	case known != nil && known.kind == kind:
		return known, nil
	case known != nil:
		return nil, h.cellError(line, fieldRotation, "id %s has a rotation on only one of the lines %d and %d; give it on all its rows or on none",
			quote(name), known.samples[0].line, line)
	case name == "":
		return nil, h.cellError(line, fieldID, "the value is missing")
	case len(name) > maxNameBytes:
		return nil, h.cellError(line, fieldID, "%s is longer than %d bytes", quote(name), maxNameBytes)
	case len(t.tracks) == maxIDs:
		return nil, h.cellError(line, fieldID, "a trace may have at most %d different ids", maxIDs)
	}
	return &track{name: strings.Clone(name), kind: kind, firstZ: math.NaN()}, nil // without the clone, the name would keep its whole row in memory
}

// numberReader reads the numbers of one file. The file may write decimals with a point or with a comma,
// but not with both, because one of the two could then be a thousands separator.
type numberReader struct {
	header      *header
	mark        byte   // the decimal mark, or 0 until a number has one
	example     string // the first number that had the mark
	line        int    // of the example
	field       field  // of the example
	unambiguous bool   // the mark has appeared where a thousands separator cannot
	sawInteger  bool   // some coordinate had no mark, as a value below 1000 would if the mark separates thousands
}

// couldBeThousands matches a number such as 1,234, whose mark could also separate thousands.
var couldBeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// read returns a field of a row as a number from -limit to limit.
func (n *numberReader) read(row []string, line int, f field, limit float64) (float64, error) {
	text := n.header.cell(row, f)
	if text == "" {
		return 0, n.header.cellError(line, f, "the value is missing")
	}
	value, err := parseNumber(text)
	switch {
	case errors.Is(err, strconv.ErrSyntax) && strings.Count(text, ".")+strings.Count(text, ",") > 1:
		return 0, n.header.cellError(line, f, "%s is not a number; write it without thousands separators", quote(text))
	case errors.Is(err, strconv.ErrSyntax) || math.IsNaN(value):
		return 0, n.header.cellError(line, f, "%s is not a number", quote(text))
	case math.Abs(value) > limit:
		return 0, n.header.cellError(line, f, "%s is outside the limits of -%.10g to %.10g", quote(text), limit, limit)
	}
	return value, n.checkSameMark(text, line, f)
}

// parseNumber parses a number with a decimal point or a decimal comma.
func parseNumber(text string) (float64, error) {
	// Some locales format with the typographic minus sign.
	return strconv.ParseFloat(strings.Replace(strings.Replace(text, ",", ".", 1), "\u2212", "-", 1), 64)
}

// checkSameMark remembers the decimal mark of a number, and fails if an earlier number had the other mark.
func (n *numberReader) checkSameMark(text string, line int, f field) error {
	i := max(strings.IndexByte(text, '.'), strings.IndexByte(text, ','))
	switch {
	case i < 0:
		n.sawInteger = n.sawInteger || f == fieldX || f == fieldY
		return nil
	case n.mark == 0:
		n.mark, n.example = text[i], text
		n.line, n.field = line, f
	case n.mark != text[i]:
		return n.header.cellError(line, f, "%s and %s on line %d differ in their decimal mark; use the same mark everywhere, and no thousands separators",
			quote(text), quote(n.example), n.line)
	}
	n.unambiguous = n.unambiguous || !couldBeThousands.MatchString(text)
	return nil
}

// checkAmbiguousMark is called after the last row. It fails if the file's decimal mark is unusual for its separator,
// and could be a thousands separator in every number.
func (n *numberReader) checkAmbiguousMark() error {
	usual := byte('.')
	if n.header.separator == ';' {
		usual = ','
	}
	if n.mark == 0 || n.mark == usual || n.unambiguous || !n.sawInteger {
		return nil
	}
	return n.header.cellError(n.line, n.field, "%s could hold decimals or thousands; write decimals with %q, and no thousands separators",
		quote(n.example), string(usual))
}
