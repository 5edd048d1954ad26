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

// update notes how many cells a complete row has, and whether its last column has as many decimals as in
// all earlier rows. A row with no value in that column says nothing about the decimals.
// These facts later show whether the file's last line was cut short. matchingRows is -1 once the decimals have varied.
func (f *rowFormat) update(row []string, columnCount int) {
	if f.fewestCells == 0 || len(row) < f.fewestCells {
		f.fewestCells = len(row)
	}
	if f.matchingRows < 0 || len(row) < columnCount || isMissing(strings.TrimSpace(row[columnCount-1])) {
		return
	}
	decimals := decimalsOf(row[columnCount-1])
	if f.matchingRows > 0 && decimals != f.decimals {
		f.matchingRows = -1
		return
	}
	f.decimals = decimals
	f.matchingRows++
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
func (t *table) addUnterminatedRow() error {
	if t.isIgnoredRow() {
		return nil
	}
	if t.looksTruncated() {
		t.summary.TruncatedLine = t.line
		return nil
	}
	err := t.addRow()
	bad, isColumnErr := errors.AsType[badColumn](err)
	// An error in the last cell is forgiven if the cell is the start of a valid value, and is not in the only row.
	if isColumnErr && bad.column == len(t.row) && isUnfinished(t.lastCell()) && t.rows > 0 {
		t.summary.TruncatedLine = t.line
		return nil
	}
	return err
}

// isUnfinished reports whether a cell is not a number but could be the start of a value, such as "-", "1e" or "nu".
func isUnfinished(cell string) bool {
	cell = strings.ToLower(cell)
	_, errAsIs := parseNumber(cell)
	_, errWithDigit := parseNumber(cell + "0")
	startsMissing := slices.ContainsFunc(missingValues, func(word string) bool { return strings.HasPrefix(word, cell) })
	return errAsIs != nil && (errWithDigit == nil || startsMissing)
}

// lastCell returns the text of the current row's last cell.
func (t *table) lastCell() string { return strings.TrimSpace(t.row[len(t.row)-1]) }

// looksTruncated reports whether the current row has fewer cells than every earlier row, or a last cell that seems to
// have lost its end. The signs of a lost end depend on whether that cell is a coordinate, the id, or something else.
func (t *table) looksTruncated() bool {
	last := t.lastCell()
	switch column := len(t.row); {
	case column < t.format.fewestCells:
		return true
	case column == t.columns[fieldX].number:
		return last == "" || t.lostDecimals() || t.lostDigits(fieldX)
	case column == t.columns[fieldY].number:
		return last == "" || t.lostDecimals() || t.lostDigits(fieldY)
	case column == t.columns[fieldID].number:
		return t.isTruncatedID(last)
	}
	return t.lostDecimals()
}

// lostDecimals reports whether the current row's last cell has fewer decimals than that column has in every other row.
func (t *table) lostDecimals() bool {
	last := t.lastCell()
	return len(t.row) == len(t.titles) && t.format.matchingRows >= minMatchingRows && decimalsOf(last) < t.format.decimals && !isMissing(last)
}

// lostDigits reports whether the current row's x or y seems to have lost its last digit: it is a whole number
// that jumps much further than its entity's previous step, and ten times the value would be a smaller jump.
func (t *table) lostDigits(axis field) bool {
	cell := t.cell(axis)
	known := t.tracks[t.cell(fieldID)]
	value, err := parseNumber(cell)
	if err != nil || decimalsOf(cell) > 0 || known == nil || len(known.samples) < 2 {
		return false
	}
	value *= t.summary.Scale
	previous := known.samples[len(known.samples)-1].coordinate(axis)
	lastStep := math.Abs(previous - known.samples[len(known.samples)-2].coordinate(axis))
	step := math.Abs(value - previous)
	return step > suddenStep*lastStep && math.Abs(10*value-previous) < step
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
