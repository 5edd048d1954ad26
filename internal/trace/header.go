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
	headerLine     int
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

// parseHeader treats a line as the header, and decides which column holds which field: first by the user's choices
// in --trace-columns, and then by the titles of the remaining columns. It returns nil if the line is blank.
func parseHeader(line string, lineNumber int, separator rune, choices Columns) *header {
	cells := newCellReader(strings.NewReader(line), separator)
	cells.LazyQuotes = true // a heading above the header need not be valid CSV
	titles, err := cells.Read()
	if err != nil {
		return nil
	}
	titles = titles[:min(len(titles), maxColumns)]
	h := &header{headerLine: lineNumber, separator: separator, titles: titles}
	for i, title := range titles {
		titles[i] = strings.TrimSpace(title)
	}
	for _, chosen := range choices {
		if i := chosen.find(titles); i >= 0 {
			h.columns[chosen.field] = column{meaning: meaning{chosen.field, chosen.unit, rankChosen}, number: i + 1}
		} else {
			h.missingChoices = append(h.missingChoices, quote(chosen.title))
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

// assign makes the column with a number the source of the field that its title suggests, unless an earlier column's title
// fits that field better. If both fit equally well, it keeps the earlier column and notes the new column as a duplicate.
func (h *header) assign(guess meaning, number int) {
	switch current := &h.columns[guess.field]; {
	case guess.rank > current.rank:
		*current = column{meaning: guess, number: number}
	case guess.rank == current.rank && guess.rank != rankNone:
		current.duplicate = number
	}
}

// resolve finishes a header with the decisions that depend on several columns. rateGiven says whether --trace-rate was given.
// A column is "chosen" if the user named it in --trace-columns.
func (h *header) resolve(rateGiven bool) {
	if h.has(fieldTick) && h.has(fieldTime) {
		h.dropTicksOrTimes(rateGiven)
	}
	// Only a column titled "tick" has a default rate. Any other tick column needs --trace-rate or a time column.
	// The unit "frames" marks a column whose rate is unknown, which header.check then reports as an error.
	if tick := &h.columns[fieldTick]; rateGiven {
		tick.unit = unstated
	} else if tick.rank == rankChosen && !h.has(fieldTime) && meaningOf(h.title(fieldTick)) != standardTick {
		tick.unit = frames
	}
	// A user who chose y has chosen the plane, so z need not be constant. Nor is a second z column an error, since z is not played.
	if h.columns[fieldY].rank == rankChosen {
		h.columns[fieldZ] = column{}
	}
	h.columns[fieldZ].duplicate = 0
	// A chosen coordinate still has the unit that its title states.
	for _, axis := range []field{fieldX, fieldY} {
		if c := &h.columns[axis]; c.rank == rankChosen {
			c.unit = meaningOf(h.title(axis)).unit
		}
	}
}

// dropTicksOrTimes is for a header that has both a tick column and a time column, and ignores the less trustworthy of the two.
// If neither is, both stay, and checkTickRate later compares them. rateGiven says whether --trace-rate was given.
// A column's rank says how it was recognised: by a guess from its title, by its standard title, or by the user's choice.
func (h *header) dropTicksOrTimes(rateGiven bool) {
	tick, time := h.columns[fieldTick], h.columns[fieldTime]
	switch {
	case tick.rank != rankChosen && time.rank == rankChosen, // the user chose the times
		tick.unit == frames && (!rateGiven || time.rank == rankStandard): // frame numbers need a rate, and yield to a time with our own title
		h.columns[fieldTick] = column{}
	case tick.rank == rankChosen && time.rank != rankChosen, // the user chose the ticks
		time.rank < rankStandard && (rateGiven || time.duplicate != 0): // a guessed time column is not needed, or is ambiguous
		h.columns[fieldTime] = column{}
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

// describeColumns returns the title of each column that is used, keyed by its role in --trace-columns, and the titles of the rest.
// Times and rotations have a role for each unit, of which it picks the column's. Times that only confirm the ticks count as unread.
func (h *header) describeColumns() (read map[string]string, unread []string) {
	read = map[string]string{}
	usedColumns := map[int]bool{}
	for _, role := range roles {
		source := h.columns[role.field]
		// Skip a role such as time_ms if the column is in seconds, or rotation_deg if it is in radians, and the reverse.
		otherUnit := (role.unit == milliseconds) != (source.unit == milliseconds) || (role.unit == degrees) != (source.unit == degrees)
		if h.has(role.field) && !otherUnit && (role.field != fieldTime || h.timeField() == fieldTime) {
			read[role.name] = h.title(role.field)
			usedColumns[source.number] = true
		}
	}
	for i, title := range h.titles {
		if !usedColumns[i+1] && title != "" {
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
	// If x or y is missing and a title such as "position" is present, that column probably holds both.
	vector := slices.IndexFunc(h.titles, func(title string) bool { return vectorTitle.MatchString(normalizeTitle(title)) })
	if vector >= 0 && (!h.has(fieldX) || !h.has(fieldY)) {
		const cause = "a position in one column, such as (x, y), cannot be read; export x and y as a column each, or, if the file has such columns, name them with --trace-columns"
		return h.columnError(h.headerLine, vector+1, cause)
	}
	if missing := h.missing(); len(missing) > 0 {
		return lineError(h.headerLine, "the header must name the columns tick,id,x,y, but %s lacks %s; name the columns with --trace-columns, as in 'id=player,x=east'",
			quote(strings.Join(h.titles, string(h.separator))), strings.Join(missing, ", "))
	}
	for f, c := range h.columns {
		if c.duplicate != 0 {
			cause := fmt.Sprintf("the earlier column %s means the same; choose between them with --trace-columns", quote(h.title(field(f))))
			return h.columnError(h.headerLine, c.duplicate, cause)
		}
	}
	// The unit "frames" marks a tick column whose rate is unknown.
	if h.columns[fieldTick].unit == frames {
		return h.titleError(fieldTick, "the file does not say how many of these ticks or frames make a second; give --trace-rate, as in --trace-rate 60, or 1000 for milliseconds")
	}
	return nil
}

// cellError returns an error about a field's cell on a line.
func (h *header) cellError(line int, f field, format string, args ...any) error {
	return h.columnError(line, h.columns[f].number, fmt.Sprintf(format, args...))
}

// titleError returns an error about a field's whole column, which points at the column's title.
func (h *header) titleError(f field, format string, args ...any) error {
	return h.cellError(h.headerLine, f, format, args...)
}
