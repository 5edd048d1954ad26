package trace

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"
)

// field is a column that means something to a trace.
type field int

const (
	fieldTick field = iota
	fieldTime
	fieldID
	fieldX
	fieldY
	fieldRotation
	fieldCount
)

// angleUnit is what the title of the rotation column says about its values.
type angleUnit int

const (
	unstated angleUnit = iota // radians, unless the values contradict it
	radians
	degrees
)

func (u angleUnit) perTurn() float64 {
	if u == degrees {
		return 360
	}
	return 2 * math.Pi
}

// meanings is keyed by a title's letters and digits in lower case, so "Time (ms)" is "timems".
var meanings = map[string]struct {
	field field
	unit  angleUnit
}{
	"tick":            {field: fieldTick},
	"timems":          {field: fieldTime},
	"id":              {field: fieldID},
	"x":               {field: fieldX},
	"xpx":             {field: fieldX},
	"y":               {field: fieldY},
	"ypx":             {field: fieldY},
	"rotation":        {fieldRotation, unstated},
	"rotationrad":     {fieldRotation, radians},
	"rotationradians": {fieldRotation, radians},
	"rotationdeg":     {fieldRotation, degrees},
	"rotationdegrees": {fieldRotation, degrees},
}

const separators = ",;\t|"

// header is the line that names the columns.
type header struct {
	line      int
	separator rune
	titles    []string
	columns   [fieldCount]int // from 1; 0 if the file lacks the field
	unit      angleUnit
	repeated  int // a column whose field an earlier one has, or 0
}

// findHeader reads up to and including the first line that names every needed column.
func findHeader(text *bufio.Reader) (*header, error) {
	var closest *header
	for number := 1; number <= maxTitleLines; number++ {
		line, err := text.ReadString('\n')
		if errors.Is(err, errLongRow) {
			return nil, lineFault(number, "%v", err)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if strings.Contains(strings.TrimSpace(line), "\r") {
			return nil, lineFault(number, "lines end in a carriage return alone; save the file with LF or CRLF line ends")
		}
		for _, separator := range separators {
			h := parseHeader(line, number, separator)
			if h != nil && (closest == nil || len(h.missing()) < len(closest.missing())) {
				closest = h
			}
		}
		if err != nil || closest != nil && len(closest.missing()) == 0 {
			break
		}
	}
	if closest == nil {
		return nil, lineFault(1, "the file is empty; a trace starts with the header tick,id,x,y")
	}
	return closest, closest.check()
}

// parseHeader returns nil if the line is blank.
func parseHeader(line string, number int, separator rune) *header {
	cells := newCellReader(strings.NewReader(line), separator)
	cells.LazyQuotes = true // a title above the header need not be CSV
	titles, err := cells.Read()
	if err != nil {
		return nil
	}
	h := &header{line: number, separator: separator, titles: titles}
	for i, title := range titles {
		titles[i] = strings.TrimSpace(title)
		meaning, known := meanings[strings.Map(keepAlphanumeric, title)]
		switch {
		case !known:
		case h.has(meaning.field):
			h.repeated = i + 1
		default:
			h.columns[meaning.field] = i + 1
			h.unit = max(h.unit, meaning.unit)
		}
	}
	return h
}

func keepAlphanumeric(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return unicode.ToLower(r)
	}
	return -1
}

func newCellReader(r io.Reader, separator rune) *csv.Reader {
	cells := csv.NewReader(r)
	cells.Comma = separator
	cells.FieldsPerRecord = -1
	cells.TrimLeadingSpace = separator != '\t' // which would swallow empty cells
	cells.ReuseRecord = true
	return cells
}

func (h *header) has(f field) bool { return h.columns[f] != 0 }

// clock returns the field that orders the samples.
func (h *header) clock() field {
	if h.has(fieldTick) {
		return fieldTick
	}
	return fieldTime
}

func (h *header) missing() []string {
	var names []string
	for _, needed := range []struct {
		field field
		name  string
	}{{h.clock(), "tick (or time_ms)"}, {fieldID, "id"}, {fieldX, "x"}, {fieldY, "y"}} {
		if !h.has(needed.field) {
			names = append(names, needed.name)
		}
	}
	return names
}

func (h *header) check() error {
	if missing := h.missing(); len(missing) > 0 {
		return lineFault(h.line, "the header must name the columns tick,id,x,y, but %s lacks %s",
			quote(strings.Join(h.titles, string(h.separator))), strings.Join(missing, ", "))
	}
	if h.repeated != 0 {
		return &Error{h.line, h.repeated, h.titles[h.repeated-1], "an earlier column means the same; rename or remove one"}
	}
	return nil
}

// cell returns a field's text in a row. A row may leave out empty cells at its end.
func (h *header) cell(row []string, f field) string {
	if column := h.columns[f]; column != 0 && column <= len(row) {
		return strings.TrimSpace(row[column-1])
	}
	return ""
}

func (h *header) fault(line int, f field, format string, args ...any) error {
	return &Error{line, h.columns[f], h.titles[h.columns[f]-1], fmt.Sprintf(format, args...)}
}
