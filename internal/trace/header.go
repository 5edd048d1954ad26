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

const separators = ",;\t|"

// header is the line that names the columns.
type header struct {
	line      int
	separator rune
	titles    []string
	columns   [fieldCount]column
	unfound   []string // titles that the user chose, and the line lacks
}

// column is where a field is. Its zero value says that the file lacks it.
type column struct {
	meaning
	number int // from 1
	rival  int // a later column with as good a claim, or 0
}

// findHeader reads up to and including the first line that names every needed column.
func findHeader(text *bufio.Reader, options Options) (*header, error) {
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
		return nil, lineFault(1, "the file is empty; a trace starts with the header tick,id,x,y")
	}
	closest.settle(options.Rate != 0)
	return closest, closest.check()
}

// parseHeader returns nil if the line is blank.
func parseHeader(line string, number int, separator rune, choices Columns) *header {
	cells := newCellReader(strings.NewReader(line), separator)
	cells.LazyQuotes = true // a title above the header need not be CSV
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
			h.columns[c.field] = column{meaning: meaning{c.field, c.unit, chosen}, number: i + 1}
		} else {
			h.unfound = append(h.unfound, quote(c.title))
		}
	}
	for i, title := range titles {
		if !h.reads(i + 1) {
			h.claim(meaningOf(title), i+1)
		}
	}
	if !h.has(fieldY) {
		h.columns[fieldY] = h.columns[fieldZ] // the ground plane alone
		h.columns[fieldZ] = column{}
	}
	return h
}

func (h *header) claim(m meaning, number int) {
	switch held := &h.columns[m.field]; {
	case m.rank > held.rank:
		*held = column{meaning: m, number: number}
	case m.rank == held.rank && m.rank != absent:
		held.rival = number
	}
}

// settle drops the columns that have no say.
func (h *header) settle(rateGiven bool) {
	tick, time := h.columns[fieldTick], h.columns[fieldTime]
	switch {
	case !h.has(fieldTick) || !h.has(fieldTime):
	case tick.rank != chosen && time.rank == chosen, tick.unit == frames && (!rateGiven || time.rank == own):
		h.columns[fieldTick] = column{}
	case tick.rank == chosen && time.rank != chosen, time.rank < own && (rateGiven || time.rival != 0):
		h.columns[fieldTime] = column{}
	}
	if h.columns[fieldTick].rank == chosen && !h.has(fieldTime) && meaningOf(h.title(fieldTick)) != ownTick {
		h.columns[fieldTick].unit = frames
	}
	if rateGiven {
		h.columns[fieldTick].unit = unstated
	}
	if h.columns[fieldY].rank == chosen {
		h.columns[fieldZ] = column{}
	}
	h.columns[fieldZ].rival = 0
	for _, f := range []field{fieldX, fieldY} {
		if c := &h.columns[f]; c.rank == chosen {
			c.unit = meaningOf(h.title(f)).unit
		}
	}
}

func newCellReader(r io.Reader, separator rune) *csv.Reader {
	cells := csv.NewReader(r)
	cells.Comma = separator
	cells.FieldsPerRecord = -1
	cells.TrimLeadingSpace = separator != '\t' // which would swallow empty cells
	cells.ReuseRecord = true
	return cells
}

func (h *header) has(f field) bool { return h.columns[f].number != 0 }

func (h *header) reads(number int) bool {
	return slices.ContainsFunc(h.columns[:], func(c column) bool { return c.number == number })
}

func (h *header) title(f field) string { return h.titles[h.columns[f].number-1] }

// pair returns what to give --trace-columns for a field's column to have a role.
func (h *header) pair(role string, f field) string { return quote(role + "=" + h.title(f)) }

// roles returns the titles of the columns that are played, by role, and the other titles.
func (h *header) roles() (read map[string]string, unread []string) {
	read = map[string]string{}
	played := map[int]bool{}
	for _, r := range roles {
		c := h.columns[r.field]
		otherUnit := (r.unit == milliseconds) != (c.unit == milliseconds) || (r.unit == degrees) != (c.unit == degrees)
		if h.has(r.field) && !otherUnit && (r.field != fieldTime || h.clock() == fieldTime) {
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

// clock returns the field that orders the samples.
func (h *header) clock() field {
	if h.has(fieldTick) {
		return fieldTick
	}
	return fieldTime
}

func (h *header) missing() []string {
	names := slices.Clone(h.unfound)
	for _, needed := range []struct {
		field field
		name  string
	}{{h.clock(), "tick (or time)"}, {fieldID, "id"}, {fieldX, "x"}, {fieldY, "y"}} {
		if !h.has(needed.field) {
			names = append(names, needed.name)
		}
	}
	return names
}

func (h *header) check() error {
	vector := slices.IndexFunc(h.titles, func(title string) bool { return vectorTitle.MatchString(titleKey(title)) })
	if vector >= 0 && (!h.has(fieldX) || !h.has(fieldY)) {
		const cause = "a position in one column, such as (x, y), cannot be read; export x and y as a column each, or if the file has those, name them with --trace-columns"
		return &Error{h.line, vector + 1, h.titles[vector], cause}
	}
	if missing := h.missing(); len(missing) > 0 {
		return lineFault(h.line, "the header must name the columns tick,id,x,y, but %s lacks %s; say which is which with --trace-columns, as in 'id=player,x=east'",
			quote(strings.Join(h.titles, string(h.separator))), strings.Join(missing, ", "))
	}
	for f, c := range h.columns {
		if c.rival != 0 {
			cause := fmt.Sprintf("the earlier column %s means the same; choose one with --trace-columns", quote(h.title(field(f))))
			return &Error{h.line, c.rival, h.titles[c.rival-1], cause}
		}
	}
	if h.columns[fieldTick].unit == frames {
		return h.fault(h.line, fieldTick, "the file does not say how many of these make a second; give --trace-rate, as in --trace-rate 60, or 1000 for milliseconds")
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

func (h *header) fault(line int, f field, format string, args ...any) error {
	return &Error{line, h.columns[f].number, h.title(f), fmt.Sprintf(format, args...)}
}
