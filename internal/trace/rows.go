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

// coordinate returns the sample's x for fieldX, and otherwise its y, in pixels.
func (s sample) coordinate(axis field) float64 {
	if axis == fieldX {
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

// table collects the rows of a file, grouped by id.
type table struct {
	*header
	tracks           map[string]*track
	earliest, latest timestamp
	low, high        world.Point // the corners of the bounding box of all positions, in pixels
	mark             decimalMark
	format           rowFormat
	rows             int     // that have a position
	summary          Summary // filled in as the figures become known

	// The row that is being added, and its line number.
	row  []string
	line int

	interval world.FracTick // the median time between two samples of an id; convertTimes sets it
}

// readRows reads all rows after the header, and multiplies their positions by scale. The limiter is the reader beneath text,
// which bounds the size of a row and tells when the last row has no line end.
func readRows(text io.Reader, limiter *rowLimiter, h *header, scale float64) (*table, error) {
	// The bounding box from low to high starts inside out, so that the first position replaces both corners.
	far := math.Inf(1)
	t := &table{
		header: h, line: h.headerLine, tracks: map[string]*track{}, summary: Summary{Scale: scale},
		low: world.Point{X: far, Y: far}, high: world.Point{X: -far, Y: -far},
	}
	cells := newCellReader(text, h.separator)
	for count := 0; ; count++ {
		limiter.startRow()
		row, err := cells.Read()
		if errors.Is(err, io.EOF) {
			return t, t.checkRows()
		}
		syntax, isSyntaxErr := errors.AsType[*csv.ParseError](err)
		switch {
		case isSyntaxErr && limiter.atEOF && syntax.StartLine == syntax.Line && !limiter.afterLineEnd: // the file ends inside a quoted cell
			t.summary.TruncatedLine = h.headerLine + syntax.StartLine
			return t, t.checkRows()
		case isSyntaxErr:
			return nil, h.columnError(h.headerLine+syntax.StartLine, len(row)+1, syntax.Err.Error())
		case errors.Is(err, errLongRow):
			return nil, lineError(t.line+1, "%v", err)
		case err != nil:
			return nil, err
		}
		linesAfterHeader, _ := cells.FieldPos(0)
		t.row, t.line = row, h.headerLine+linesAfterHeader
		if count == maxRows {
			return nil, lineError(t.line, "a trace may have at most %d rows", maxRows)
		}
		add := t.addRow
		if limiter.atEOF {
			add = t.addUnterminatedRow
		}
		if err := add(); err != nil {
			return nil, err
		}
	}
}

// checkRows is called after the last row. It fails if no row had a position, or if the numbers could be read in two ways.
func (t *table) checkRows() error {
	switch {
	case t.rows > 0:
		return t.checkAmbiguousMark()
	case t.summary.Dropped > 0:
		return lineError(t.headerLine, "none of the %d rows has a position in %s and %s", t.summary.Dropped, quote(t.title(fieldX)), quote(t.title(fieldY)))
	}
	return lineError(t.headerLine, "no rows follow the header")
}

// cell returns a field's text in the current row, or "" if the file lacks the field or the row ends before it.
func (t *table) cell(f field) string {
	if column := t.columns[f].number; column != 0 && column <= len(t.row) {
		return strings.TrimSpace(t.row[column-1])
	}
	return ""
}

// rowError returns an error about a field's cell in the current row.
func (t *table) rowError(f field, format string, args ...any) error {
	return t.cellError(t.line, f, format, args...)
}

// trimRow leaves out the empty cells at a row's end.
func trimRow(row []string) []string {
	for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" {
		row = row[:len(row)-1]
	}
	return row
}

// addRow parses the current row and adds it to the samples of its id. A row without a position is only counted as dropped.
func (t *table) addRow() error {
	if t.isIgnoredRow() {
		return nil
	}
	if len(trimRow(t.row)) > len(t.titles) {
		return t.columnError(t.line, len(t.titles)+1,
			"the row has more cells than the header; a cell that holds the separator, such as a decimal comma, needs quotes")
	}
	at, err := t.parseTime()
	if err != nil {
		return err
	}
	if isMissing(t.cell(fieldX)) || isMissing(t.cell(fieldY)) {
		t.summary.Dropped++
		return nil
	}
	parsed, kind, err := t.parseSample(at)
	if err != nil {
		return err
	}
	track, err := t.findTrack(kind)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.updateTimeRange(at), t.checkConstantZ(track)); err != nil {
		return err
	}
	// Register a new id only now, so that a row that fails leaves no empty track behind.
	if len(track.samples) == 0 {
		t.tracks[track.name] = track
	}
	track.samples = append(track.samples, parsed)
	t.format.update(t.row, len(t.titles))
	t.rows++
	return nil
}

// isIgnoredRow reports whether the current row is empty, is a comment, or repeats the header, as it does where two files were joined.
func (t *table) isIgnoredRow() bool {
	row := trimRow(t.row)
	if len(row) == 0 {
		return true
	}
	// A bare # is not enough: "#12" may be an id, and "#N/A" a broken tick.
	if strings.HasPrefix(row[0], "# ") || len(row) == 1 && strings.HasPrefix(row[0], "#") {
		return true
	}
	// The row repeats the header if every column in use holds its own title.
	for f := range fieldCount {
		if t.has(f) && t.cell(f) != t.title(f) {
			return false
		}
	}
	return true
}

// parseTime returns the current row's tick or time, in the file's own unit. A tick must be a whole number.
func (t *table) parseTime() (world.FracTick, error) {
	at, err := t.number(t.timeField(), maxTime)
	if err == nil && t.has(fieldTick) && at != math.Trunc(at) {
		err = t.rowError(fieldTick, "%s is not a whole number; for times, give --trace-columns %s or %s",
			quote(t.cell(fieldTick)), t.columnsArgument("time_s", fieldTick), t.columnsArgument("time_ms", fieldTick))
	}
	return world.FracTick(at), err
}

// parseSample parses the current row's position and rotation, and extends the bounding box of all positions.
// It also returns the kind of entity to draw: an arrow (KindPointer) if the row has a rotation, and otherwise a plain marker.
func (t *table) parseSample(at world.FracTick) (sample, world.Kind, error) {
	x, xErr := t.number(fieldX, maxCoordinate/t.summary.Scale)
	y, yErr := t.number(fieldY, maxCoordinate/t.summary.Scale)
	if err := cmp.Or(xErr, yErr); err != nil {
		return sample{}, 0, err
	}
	p := world.Point{X: x, Y: y}.Scale(t.summary.Scale)
	t.low = world.Point{X: min(t.low.X, p.X), Y: min(t.low.Y, p.Y)}
	t.high = world.Point{X: max(t.high.X, p.X), Y: max(t.high.Y, p.Y)}
	s := sample{at: at, pos: world.VecOf(p), line: t.line}
	if isMissing(t.cell(fieldRotation)) {
		return s, world.KindMarker, nil
	}
	rotation, err := t.number(fieldRotation, maxRotation)
	s.turns = rotation / t.columns[fieldRotation].unit.perTurn()
	return s, world.KindPointer, err
}

// missingValues are the ways in which programming languages print a missing value.
var missingValues = []string{"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "-nan(ind)", "null", "nil", "none"}

// isMissing reports whether a cell is empty or has a word for a missing value, such as "NaN" or "null".
func isMissing(text string) bool {
	if text != "" && text[0] >= '0' && text[0] <= '9' {
		return false // the fast path for nearly every cell
	}
	return slices.ContainsFunc(missingValues, func(word string) bool { return strings.EqualFold(text, word) })
}

// findTrack returns the track (the list of samples) of the current row's id, or a new track that the caller must add to t.tracks.
// It fails if the id is invalid, or if kind differs from the track's, which means that only some of the id's rows have a rotation.
func (t *table) findTrack(kind world.Kind) (*track, error) {
	name := t.cell(fieldID)
	known := t.tracks[name]
	switch {
	case known != nil && known.kind == kind:
		return known, nil
	case known != nil:
		return nil, t.rowError(fieldRotation, "id %s has a rotation on only one of the lines %d and %d; give it on all its rows or on none",
			quote(name), known.samples[0].line, t.line)
	case name == "":
		return nil, t.rowError(fieldID, "the value is missing")
	case len(name) > maxNameBytes:
		return nil, t.rowError(fieldID, "%s is longer than %d bytes", quote(name), maxNameBytes)
	case len(t.tracks) == maxIDs:
		return nil, t.rowError(fieldID, "a trace may have at most %d different ids", maxIDs)
	}
	return &track{name: strings.Clone(name), kind: kind, firstZ: math.NaN()}, nil // without the clone, the name would keep its whole row in memory
}

// decimalMark is what is known about a file's decimal mark. The file may write decimals with a point
// or with a comma, but not with both, because one of the two could then be a thousands separator.
type decimalMark struct {
	character   byte   // '.' or ',', or 0 until a number has a mark
	example     string // the first number that had the mark
	line        int    // of the example
	field       field  // of the example
	unambiguous bool   // the mark has appeared where a thousands separator cannot
	sawInteger  bool   // some coordinate had no mark, as a value below 1000 would if the mark separates thousands
}

// couldBeThousands matches a number such as 1,234, whose mark could also separate thousands.
var couldBeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// number parses a field of the current row, which must be a number from -limit to limit.
func (t *table) number(f field, limit float64) (float64, error) {
	text := t.cell(f)
	if text == "" {
		return 0, t.rowError(f, "the value is missing")
	}
	value, err := parseNumber(text)
	switch {
	case errors.Is(err, strconv.ErrSyntax) && strings.Count(text, ".")+strings.Count(text, ",") > 1:
		return 0, t.rowError(f, "%s is not a number; write it without thousands separators", quote(text))
	case errors.Is(err, strconv.ErrSyntax) || math.IsNaN(value):
		return 0, t.rowError(f, "%s is not a number", quote(text))
	case math.Abs(value) > limit:
		return 0, t.rowError(f, "%s is outside the limits of -%.10g to %.10g", quote(text), limit, limit)
	}
	return value, t.checkSameMark(text, f)
}

// parseNumber parses a number with a decimal point or a decimal comma.
func parseNumber(text string) (float64, error) {
	// Some locales format with the typographic minus sign.
	return strconv.ParseFloat(strings.Replace(strings.Replace(text, ",", ".", 1), "\u2212", "-", 1), 64)
}

// checkSameMark takes the text of a number in a field of the current row. It notes which decimal mark
// the number has, for checkAmbiguousMark, and fails if an earlier number had the other mark.
func (t *table) checkSameMark(text string, f field) error {
	mark := &t.mark
	i := max(strings.IndexByte(text, '.'), strings.IndexByte(text, ','))
	switch {
	case i < 0:
		mark.sawInteger = mark.sawInteger || f == fieldX || f == fieldY
		return nil
	case mark.character == 0: // the first number with a mark
		mark.character, mark.example = text[i], text
		mark.line, mark.field = t.line, f
	case mark.character != text[i]:
		return t.rowError(f, "%s and %s on line %d differ in their decimal mark; use the same mark everywhere, and no thousands separators",
			quote(text), quote(mark.example), mark.line)
	}
	// One number such as 1.5, which cannot be a group of thousands, proves that the mark is a decimal mark.
	mark.unambiguous = mark.unambiguous || !couldBeThousands.MatchString(text)
	return nil
}

// checkAmbiguousMark fails if numbers such as 1,234 could mean either 1.234 or 1234. That is so if the decimal mark is unusual
// for the file's cell separator, always has three digits after it, and is missing from some coordinates.
func (t *table) checkAmbiguousMark() error {
	mark := t.mark
	usual := byte('.')
	if t.separator == ';' {
		usual = ','
	}
	if mark.character == 0 || mark.character == usual || mark.unambiguous || !mark.sawInteger {
		return nil
	}
	return t.cellError(mark.line, mark.field, "%s could hold decimals or thousands; write decimals with %q, and no thousands separators",
		quote(mark.example), string(usual))
}
