package trace

import (
	"fmt"
	"strconv"
)

// Error is a fault in a file. Its text is one line, in which the file's own text is quoted.
type Error struct {
	Line   int    // from 1; 0 if the fault is in no one line
	Column int    // from 1, counted in cells; 0 if the fault is in no one cell
	Title  string // of the column
	Cause  string
}

func (e *Error) Error() string {
	switch {
	case e.Line == 0:
		return e.Cause
	case e.Column == 0:
		return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
	case e.Title == "":
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
	}
	return fmt.Sprintf("line %d, column %d (%s): %s", e.Line, e.Column, quote(e.Title), e.Cause)
}

func lineFault(line int, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// quote makes text from the file short and safe for a terminal.
func quote(text string) string {
	const longest = 60
	if len(text) > longest {
		return strconv.Quote(text[:longest]) + "..."
	}
	return strconv.Quote(text)
}
