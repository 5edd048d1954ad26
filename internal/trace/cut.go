package trace

import (
	"errors"
	"math"
	"slices"
	"strings"
)

const (
	// leastPattern is how many rows make a fixed number of decimals more than chance.
	leastPattern = 20
	// suddenStep is how many times longer than the step before it one must be to look like lost digits.
	suddenStep = 4
)

// rowShape is what the whole rows of a file have in common.
type rowShape struct {
	fewestCells int
	decimals    int // of the last column
	sameSince   int // rows that have had those decimals, or -1 once one had others
}

func (s *rowShape) note(row []string, columns int) {
	if s.fewestCells == 0 || len(row) < s.fewestCells {
		s.fewestCells = len(row)
	}
	if s.sameSince < 0 || len(row) < columns || saysNone(strings.TrimSpace(row[columns-1])) {
		return
	}
	decimals := decimalsOf(row[columns-1])
	if s.sameSince > 0 && decimals != s.decimals {
		s.sameSince = -1
		return
	}
	s.decimals = decimals
	s.sameSince++
}

func decimalsOf(cell string) int {
	cell = strings.TrimSpace(cell)
	if mark := strings.IndexAny(cell, ".,"); mark >= 0 {
		return len(cell) - mark - 1
	}
	return 0
}

// addLast takes a row that no line end follows. That is how many files are saved, and also what a stopped game leaves.
func (t *table) addLast(row []string, line int) error {
	if t.header.holdsNoSample(trimRow(row)) {
		return nil
	}
	if t.looksCut(row) {
		t.cutLine = line
		return nil
	}
	err := t.add(row, line)
	if fault, ok := errors.AsType[*Error](err); ok && fault.Column == len(row) && isUnfinished(row[len(row)-1]) && t.rows > 0 {
		t.cutLine = line
		return nil
	}
	return err
}

// isUnfinished reports whether a cell is no value yet, and could be the start of one.
func isUnfinished(cell string) bool {
	cell = strings.ToLower(strings.TrimSpace(cell))
	_, asItIs := parseNumber(cell)
	_, continued := parseNumber(cell + "0")
	startsNone := slices.ContainsFunc(nones, func(none string) bool { return strings.HasPrefix(none, cell) })
	return asItIs != nil && (continued == nil || startsNone)
}

func (t *table) looksCut(row []string) bool {
	h := t.header
	last := strings.TrimSpace(row[len(row)-1])
	switch column := len(row); {
	case column < t.shape.fewestCells:
		return true
	case column == h.columns[fieldX].number:
		return last == "" || t.lostDecimals(row) || t.lostDigits(row, fieldX)
	case column == h.columns[fieldY].number:
		return last == "" || t.lostDecimals(row) || t.lostDigits(row, fieldY)
	case column == h.columns[fieldID].number:
		return t.lostLetters(last)
	}
	return !saysNone(last) && t.lostDecimals(row)
}

func (t *table) lostDecimals(row []string) bool {
	last := row[len(row)-1]
	return len(row) == len(t.header.titles) && t.shape.sameSince >= leastPattern && decimalsOf(last) < t.shape.decimals && !saysNone(last)
}

// lostDigits reports whether a coordinate leaps from its entity's last, and would not with more digits.
func (t *table) lostDigits(row []string, f field) bool {
	cell := t.header.cell(row, f)
	known := t.tracks[t.header.cell(row, fieldID)]
	value, err := parseNumber(cell)
	if err != nil || decimalsOf(cell) > 0 || known == nil || len(known.samples) < 2 {
		return false
	}
	value *= t.scale
	before := known.samples[len(known.samples)-1].along(f)
	lastStep := math.Abs(before - known.samples[len(known.samples)-2].along(f))
	step := math.Abs(value - before)
	return step > suddenStep*lastStep && math.Abs(10*value-before) < step
}

// lostLetters reports whether an id is new, and the start of a known one.
func (t *table) lostLetters(id string) bool {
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
