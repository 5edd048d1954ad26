package trace

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// numberReader reads the numbers of one file. The file may write decimals with a point or with
// a comma, but not both ways: then one of them could be a thousands separator.
type numberReader struct {
	header  *header
	mark    byte   // the decimal mark, or 0 before the first
	example string // the first number that had it
	line    int    // of the example
	field   field  // of the example
	proven  bool   // the mark stood where no thousands separator could
	plain   bool   // some coordinate had no mark, as one below 1000 would among grouped ones
}

var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// read returns a field of a row as a number from -limit to limit.
func (n *numberReader) read(row []string, line int, f field, limit float64) (float64, error) {
	text := n.header.cell(row, f)
	if text == "" {
		return 0, n.header.fault(line, f, "the value is missing")
	}
	value, err := parseNumber(text)
	switch {
	case errors.Is(err, strconv.ErrSyntax) && strings.Count(text, ".")+strings.Count(text, ",") > 1:
		return 0, n.header.fault(line, f, "%s is not a number; write it without thousands separators", quote(text))
	case errors.Is(err, strconv.ErrSyntax) || math.IsNaN(value):
		return 0, n.header.fault(line, f, "%s is not a number", quote(text))
	case math.Abs(value) > limit:
		return 0, n.header.fault(line, f, "%s is outside the limits of -%.10g to %.10g", quote(text), limit, limit)
	}
	return value, n.noteMark(text, line, f)
}

func parseNumber(text string) (float64, error) {
	// Some locales format with the typographic minus sign.
	return strconv.ParseFloat(strings.Replace(strings.Replace(text, ",", ".", 1), "\u2212", "-", 1), 64)
}

func (n *numberReader) noteMark(text string, line int, f field) error {
	i := max(strings.IndexByte(text, '.'), strings.IndexByte(text, ','))
	switch {
	case i < 0:
		n.plain = n.plain || f == fieldX || f == fieldY
		return nil
	case n.mark == 0:
		n.mark, n.example = text[i], text
		n.line, n.field = line, f
	case n.mark != text[i]:
		return n.header.fault(line, f, "%s and %s on line %d differ in their decimal mark; use one, and no thousands separators",
			quote(text), quote(n.example), n.line)
	}
	n.proven = n.proven || !grouped.MatchString(text)
	return nil
}

// checkMark refuses a file whose mark is unusual for its separator and could always separate thousands.
func (n *numberReader) checkMark() error {
	usual := byte('.')
	if n.header.separator == ';' {
		usual = ','
	}
	if n.mark == 0 || n.mark == usual || n.proven || !n.plain {
		return nil
	}
	return n.header.fault(n.line, n.field, "%s could hold decimals or thousands; write decimals with %q, and no thousands separators",
		quote(n.example), string(usual))
}
