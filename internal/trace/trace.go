// Package trace reads motion that another game exported as CSV, and plays it as frames.
//
// A file passes through four stages: header.go and columns.go find the columns, rows.go collects each id's samples,
// units.go checks and converts their units, and player.go resamples them one tick at a time.
// Nothing is resampled in advance, so memory is proportional to the size of the file.
package trace

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ghostfire/world"
)

// Options gives what a file cannot say itself. If an option is left out and the file is ambiguous without it, Read fails.
type Options struct {
	Rate    float64 // ticks a second in the file; 0 means world.TickRate, for a column named tick
	Scale   float64 // pixels per unit of the file; 0 means 1, if the positions look like pixels
	Columns Columns
}

// check fails if the rate or the scale is given and is out of range, or is NaN.
func (o Options) check() error {
	if o.Rate != 0 && !(o.Rate >= minRate && o.Rate <= maxRate) {
		return fmt.Errorf("--trace-rate is %v: it must be from %v to %v", o.Rate, minRate, maxRate)
	}
	if o.Scale != 0 && !(o.Scale >= minScale && o.Scale <= maxScale) {
		return fmt.Errorf("--trace-scale is %v: it must be from %v to %v", o.Scale, minScale, maxScale)
	}
	return nil
}

// Trace is a file that has been read. It is immutable, so goroutines may share it.
type Trace struct {
	names []string   // the file's ids; entity N is names[N-1]
	spans []lifespan // sorted by first tick, then by id
	end   world.Tick

	summary Summary
}

// Read reads a whole trace. An error about the file is one line, and quotes any text that comes from the file.
func Read(r io.Reader, options Options) (*Trace, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	// A byte order mark selects UTF-8 or UTF-16, and is removed.
	limiter := &rowLimiter{source: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	text := bufio.NewReader(limiter)
	header, err := findHeader(text, options)
	if err != nil {
		return nil, err
	}
	table, err := readRows(text, limiter, header, cmp.Or(options.Scale, 1))
	if err != nil {
		return nil, err
	}
	trace, err := assemble(table, options.Rate)
	if err != nil {
		return nil, err
	}
	// Without a scale, the positions must look like pixels.
	if options.Scale == 0 {
		if err := table.checkPixels(); err != nil {
			return nil, err
		}
	}
	return trace, nil
}

// Summary returns how the file was understood.
func (t *Trace) Summary() Summary { return t.summary }

// Duration returns the time of the trace's last sample, rounded to a tick.
func (t *Trace) Duration() time.Duration { return world.Clock.Time(t.end) }

// EntityID returns the entity that has the given id in the file.
func (t *Trace) EntityID(name string) (world.EntityID, bool) {
	i, found := slices.BinarySearchFunc(t.names, strings.TrimSpace(name), compareNames)
	if !found {
		return 0, false
	}
	return world.EntityID(i + 1), true
}

// Name returns an entity's id in the file, or "" if there is no such entity. The result is untrusted text.
func (t *Trace) Name(id world.EntityID) string {
	if id < 1 || id > world.EntityID(len(t.names)) {
		return ""
	}
	return t.names[id-1]
}

// compareNames sorts shorter names first. This orders natural numbers of any size by value,
// so in a file whose ids are 1 to N each entity keeps its id.
func compareNames(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// Read refuses a file beyond these limits.
const (
	maxRows        = 10_000_000 // a row is kept in 32 bytes
	maxIDs         = 1_000_000
	maxNameBytes   = 256
	maxRowBytes    = 1 << 20 // stops early at an unclosed quote, or at a file that is not text
	maxHeaderLine  = 100
	maxColumns     = 16_384 // as many as a spreadsheet has
	maxDuration    = 24 * time.Hour
	maxEntityTicks = 500_000_000 // a few rows far apart must not cause days of work
	maxCoordinate  = 10_000_000  // px; the difference of two fits a world.Length
	maxRotation    = 1_000_000_000
	maxTime        = 1 << 53 // a float64 holds every whole number up to here
	minRate        = 0.01
	maxRate        = 100_000
	minScale       = 1e-9
	maxScale       = 1e9
)

var errLongRow = errors.New("no row ends within 1 MiB: a quote is not closed, or this is not a CSV file")

// rowLimiter is a reader that fails after maxRowBytes without a call of startRow, because encoding/csv has no limit on a row.
type rowLimiter struct {
	source       io.Reader
	rowBytes     int
	afterLineEnd bool // the last byte that was read is a line end
	atEOF        bool // the CSV reader asked for more and there was none, so its row has no line end
}

// Read fails with errLongRow if the current row is too long. It reports EOF only on a read that returns
// no bytes, so that atEOF is not set while complete rows are still waiting in a buffer.
func (l *rowLimiter) Read(p []byte) (int, error) {
	if l.rowBytes > maxRowBytes {
		return 0, errLongRow
	}
	n, err := l.source.Read(p)
	l.rowBytes += n
	if n > 0 {
		l.afterLineEnd = p[n-1] == '\n'
	}
	if n > 0 && errors.Is(err, io.EOF) {
		return n, nil
	}
	l.atEOF = errors.Is(err, io.EOF)
	return n, err
}

// startRow resets the count of bytes. Call it before reading each row.
func (l *rowLimiter) startRow() { l.rowBytes = 0 }

// lineError returns an error about a line of the file, counted from 1.
func lineError(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

// badColumn is an error about one cell of a row.
type badColumn struct {
	error
	column int
}

// columnError returns an error about a cell. Lines and columns are counted from 1.
func (h *header) columnError(line, column int, cause string) error {
	title := ""
	if column <= len(h.titles) && h.titles[column-1] != "" {
		title = " (" + quote(h.titles[column-1]) + ")"
	}
	return badColumn{fmt.Errorf("line %d, column %d%s: %s", line, column, title, cause), column}
}

// quote shortens and escapes text from the file, so that it is safe to print in a terminal.
func quote(text string) string {
	const longest = 60
	if len(text) > longest {
		return strconv.Quote(text[:longest]) + "..."
	}
	return strconv.Quote(text)
}
