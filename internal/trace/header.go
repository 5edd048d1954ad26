package trace

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// separators are the characters that may separate cells.
const separators = ",;\t|"

// header is the line that names the columns.
type header struct {
	line           int
	separator      rune
	titles         []string
	columns        [fieldCount]column
	missingChoices []string // titles that --trace-columns names and the line lacks
}

// column is the column that holds a field. The zero value means that the file lacks the field.
type column struct {
	meaning
	number    int // from 1
	duplicate int // the number of a later column that fits the field equally well, or 0
}

// findHeader reads up to and including the first line that names every required column, trying each separator.
// If no line does, the error is about the line that came closest.
func findHeader(text *bufio.Reader, options Options) (*header, error) {
	var closest *header
	for number := 1; number <= maxHeaderLine; number++ {
		line, err := text.ReadString('\n')
		if errors.Is(err, errLongRow) {
			return nil, lineError(number, "%v", err)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if strings.Contains(strings.TrimSpace(line), "\r") {
			return nil, lineError(number, "lines end in a carriage return alone; save the file with LF or CRLF line ends")
		}
		for _, separator := range separators {
			h := parseHeader(line, number, separator, options.Columns)
			if h != nil && (closest == nil || len(h.missing()) < len(closest.missing())) {
				closest = h
			}
		}
		if err != nil || closest != nil && len(closest.missing()) == 0 {
			break
		}
	}
	if closest == nil {
		return nil, lineError(1, "the file is empty; a trace starts with the header tick,id,x,y")
	}
	closest.resolve(options.Rate != 0)
	return closest, closest.check()
}

// parseHeader treats a line as the header, and assigns its columns to fields: first by the user's choices, then by their titles.
// It returns nil if the line is blank.
func parseHeader(line string, number int, separator rune, choices Columns) *header {
	cells := newCellReader(strings.NewReader(line), separator)
	cells.LazyQuotes = true // a heading above the header need not be valid CSV
	titles, err := cells.Read()
	if err != nil {
		return nil
	}
	titles = titles[:min(len(titles), maxColumns)]
	h := &header{line: number, separator: separator, titles: titles}
	for i, title := range titles {
		titles[i] = strings.TrimSpace(title)
	}
	for _, c := range choices.choices {
		if i := c.find(titles); i >= 0 {
			h.columns[c.field] = column{meaning: meaning{c.field, c.unit, rankChosen}, number: i + 1}
		} else {
			h.missingChoices = append(h.missingChoices, quote(c.title))
		}
	}
	for i, title := range titles {
		if !h.isAssigned(i + 1) {
			h.assign(meaningOf(title), i+1)
		}
	}
	if !h.has(fieldY) {
		h.columns[fieldY] = h.columns[fieldZ] // a file with only x and z describes the ground plane
		h.columns[fieldZ] = column{}
	}
	return h
}

// assign gives a field to a column, unless an earlier column has a higher rank. A tie is noted as a duplicate.
func (h *header) assign(m meaning, number int) {
	switch current := &h.columns[m.field]; {
	case m.rank > current.rank:
		*current = column{meaning: m, number: number}
	case m.rank == current.rank && m.rank != rankNone:
		current.duplicate = number
	}
}

// resolve makes the decisions that depend on several columns: whether the ticks or the times are used,
// whether the ticks need --trace-rate, and whether z is checked.
func (h *header) resolve(rateGiven bool) {
	tick, time := h.columns[fieldTick], h.columns[fieldTime]
	switch {
	// With both ticks and times, drop the column that is less trustworthy. If neither is, keep both, and checkTickRate compares them.
	case !h.has(fieldTick) || !h.has(fieldTime):
	case tick.rank != rankChosen && time.rank == rankChosen, tick.unit == frames && (!rateGiven || time.rank == rankNative):
		h.columns[fieldTick] = column{}
	case tick.rank == rankChosen && time.rank != rankChosen, time.rank < rankNative && (rateGiven || time.duplicate != 0):
		h.columns[fieldTime] = column{}
	}
	// A column that the user chose as the tick has no default rate, unless its title is "tick".
	if h.columns[fieldTick].rank == rankChosen && !h.has(fieldTime) && meaningOf(h.title(fieldTick)) != nativeTick {
		h.columns[fieldTick].unit = frames
	}
	if rateGiven {
		h.columns[fieldTick].unit = unstated
	}
	if h.columns[fieldY].rank == rankChosen {
		h.columns[fieldZ] = column{}
	}
	h.columns[fieldZ].duplicate = 0
	// A coordinate that the user chose still has the unit that its title states.
	for _, f := range []field{fieldX, fieldY} {
		if c := &h.columns[f]; c.rank == rankChosen {
			c.unit = meaningOf(h.title(f)).unit
		}
	}
}

// newCellReader returns a CSV reader that accepts rows of any length. Each row is valid only until the next is read.
func newCellReader(r io.Reader, separator rune) *csv.Reader {
	cells := csv.NewReader(r)
	cells.Comma = separator
	cells.FieldsPerRecord = -1
	cells.TrimLeadingSpace = separator != '\t' // trimming tabs would remove empty cells
	cells.ReuseRecord = true
	return cells
}

// has reports whether the file has a column for a field.
func (h *header) has(f field) bool { return h.columns[f].number != 0 }

// isAssigned reports whether the column with a number holds any field.
func (h *header) isAssigned(number int) bool {
	return slices.ContainsFunc(h.columns[:], func(c column) bool { return c.number == number })
}

// title returns the title of a field's column, which must exist.
func (h *header) title(f field) string { return h.titles[h.columns[f].number-1] }

// columnsArgument returns the value of --trace-columns that gives a role to a field's column, for advice in an error.
func (h *header) columnsArgument(role string, f field) string { return quote(role + "=" + h.title(f)) }

// describeColumns returns the titles of the columns that are played, by role, and the titles of all other columns.
func (h *header) describeColumns() (read map[string]string, unread []string) {
	read = map[string]string{}
	played := map[int]bool{}
	for _, r := range roles {
		c := h.columns[r.field]
		otherUnit := (r.unit == milliseconds) != (c.unit == milliseconds) || (r.unit == degrees) != (c.unit == degrees)
		if h.has(r.field) && !otherUnit && (r.field != fieldTime || h.timeField() == fieldTime) {
			read[r.name] = h.title(r.field)
			played[c.number] = true
		}
	}
	for i, title := range h.titles {
		if !played[i+1] && title != "" {
			unread = append(unread, title)
		}
	}
	return read, unread
}

// timeField returns the field that gives each sample's time: the tick if there is one, and otherwise the time.
func (h *header) timeField() field {
	if h.has(fieldTick) {
		return fieldTick
	}
	return fieldTime
}

// missing names the required columns that the header lacks.
func (h *header) missing() []string {
	names := slices.Clone(h.missingChoices)
	for _, needed := range []struct {
		field field
		name  string
	}{{h.timeField(), "tick (or time)"}, {fieldID, "id"}, {fieldX, "x"}, {fieldY, "y"}} {
		if !h.has(needed.field) {
			names = append(names, needed.name)
		}
	}
	return names
}

// check returns an error if the header lacks a column, has two columns for one field, or needs --trace-rate.
func (h *header) check() error {
	vector := slices.IndexFunc(h.titles, func(title string) bool { return vectorTitle.MatchString(normalizeTitle(title)) })
	if vector >= 0 && (!h.has(fieldX) || !h.has(fieldY)) {
		const cause = "a position in one column, such as (x, y), cannot be read; export x and y as a column each, or, if the file has such columns, name them with --trace-columns"
		return h.columnError(h.line, vector+1, cause)
	}
	if missing := h.missing(); len(missing) > 0 {
		return lineError(h.line, "the header must name the columns tick,id,x,y, but %s lacks %s; name the columns with --trace-columns, as in 'id=player,x=east'",
			quote(strings.Join(h.titles, string(h.separator))), strings.Join(missing, ", "))
	}
	for f, c := range h.columns {
		if c.duplicate != 0 {
			cause := fmt.Sprintf("the earlier column %s means the same; choose between them with --trace-columns", quote(h.title(field(f))))
			return h.columnError(h.line, c.duplicate, cause)
		}
	}
	if h.columns[fieldTick].unit == frames {
		return h.cellError(h.line, fieldTick, "the file does not say how many of these ticks or frames make a second; give --trace-rate, as in --trace-rate 60, or 1000 for milliseconds")
	}
	return nil
}

// cell returns a field's text in a row. A row may leave out empty cells at its end.
func (h *header) cell(row []string, f field) string {
	if column := h.columns[f].number; column != 0 && column <= len(row) {
		return strings.TrimSpace(row[column-1])
	}
	return ""
}

// cellError returns an error about a field's cell on a line.
func (h *header) cellError(line int, f field, format string, args ...any) error {
	return h.columnError(line, h.columns[f].number, fmt.Sprintf(format, args...))
}
