package trace

import (
	"errors"
	"math"
	"slices"
	"strings"
)

const (
	// minMatchingRows is how many rows must have the same number of decimals before that is taken to be the file's format.
	minMatchingRows = 20
	// suddenStep is how many times longer than the previous step a step must be to suggest lost digits.
	suddenStep = 4
)

// rowFormat is what the complete rows of a file have in common. A last row that differs may have been cut short.
type rowFormat struct {
	fewestCells  int
	decimals     int // how many decimals the last column has
	matchingRows int // how many rows had that many decimals, or -1 once a row had a different number
}

// update takes account of a complete row, in a file with the given number of columns.
func (s *rowFormat) update(row []string, columns int) {
	if s.fewestCells == 0 || len(row) < s.fewestCells {
		s.fewestCells = len(row)
	}
	if s.matchingRows < 0 || len(row) < columns || isMissing(strings.TrimSpace(row[columns-1])) {
		return
	}
	decimals := decimalsOf(row[columns-1])
	if s.matchingRows > 0 && decimals != s.decimals {
		s.matchingRows = -1
		return
	}
	s.decimals = decimals
	s.matchingRows++
}

// decimalsOf returns how many characters follow a cell's decimal mark.
func decimalsOf(cell string) int {
	cell = strings.TrimSpace(cell)
	if mark := strings.IndexAny(cell, ".,"); mark >= 0 {
		return len(cell) - mark - 1
	}
	return 0
}

// addUnterminatedRow handles a last row that has no line end. Many complete files end that way, but so does the file
// of a game that was stopped in mid-write, so the row is left out if it looks cut short.
func (t *table) addUnterminatedRow(row []string, line int) error {
	if t.header.isIgnoredRow(trimRow(row)) {
		return nil
	}
	if t.looksTruncated(row) {
		t.truncatedLine = line
		return nil
	}
	err := t.addRow(row, line)
	bad, isColumnErr := errors.AsType[badColumn](err)
	if isColumnErr && bad.column == len(row) && isUnfinished(row[len(row)-1]) && t.rows > 0 {
		t.truncatedLine = line
		return nil
	}
	return err
}

// isUnfinished reports whether a cell is not a number but could be the start of a value, such as "-", "1e" or "nu".
func isUnfinished(cell string) bool {
	cell = strings.ToLower(strings.TrimSpace(cell))
	_, asIs := parseNumber(cell)
	_, continued := parseNumber(cell + "0")
	startsMissing := slices.ContainsFunc(missingValues, func(word string) bool { return strings.HasPrefix(word, cell) })
	return asIs != nil && (continued == nil || startsMissing)
}

// looksTruncated reports whether a row has too few cells, or a last cell that seems to have lost its end.
func (t *table) looksTruncated(row []string) bool {
	h := t.header
	last := strings.TrimSpace(row[len(row)-1])
	switch column := len(row); {
	case column < t.format.fewestCells:
		return true
	case column == h.columns[fieldX].number:
		return last == "" || t.lostDecimals(row) || t.lostDigits(row, fieldX)
	case column == h.columns[fieldY].number:
		return last == "" || t.lostDecimals(row) || t.lostDigits(row, fieldY)
	case column == h.columns[fieldID].number:
		return t.isTruncatedID(last)
	}
	return !isMissing(last) && t.lostDecimals(row)
}

// lostDecimals reports whether a row's last cell has fewer decimals than that column has in every other row.
func (t *table) lostDecimals(row []string) bool {
	last := row[len(row)-1]
	return len(row) == len(t.header.titles) && t.format.matchingRows >= minMatchingRows && decimalsOf(last) < t.format.decimals && !isMissing(last)
}

// lostDigits reports whether a coordinate jumps far from its entity's previous sample, and would be closer with another digit.
func (t *table) lostDigits(row []string, f field) bool {
	cell := t.header.cell(row, f)
	known := t.tracks[t.header.cell(row, fieldID)]
	value, err := parseNumber(cell)
	if err != nil || decimalsOf(cell) > 0 || known == nil || len(known.samples) < 2 {
		return false
	}
	value *= t.scale
	before := known.samples[len(known.samples)-1].coordinate(f)
	lastStep := math.Abs(before - known.samples[len(known.samples)-2].coordinate(f))
	step := math.Abs(value - before)
	return step > suddenStep*lastStep && math.Abs(10*value-before) < step
}

// isTruncatedID reports whether an id is new, and is a prefix of a known id.
func (t *table) isTruncatedID(id string) bool {
	if t.tracks[id] != nil {
		return false
	}
	for name := range t.tracks {
		if strings.HasPrefix(name, id) {
			return true
		}
	}
	return false
}
