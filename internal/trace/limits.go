package trace

import (
	"errors"
	"io"
	"time"
)

const (
	maxRows        = 10_000_000 // a row is kept in 32 bytes
	maxIDs         = 1_000_000
	maxNameBytes   = 256
	maxRowBytes    = 1 << 20 // ends an unclosed quote, or a file that is not text, early
	maxTitleLines  = 100
	maxColumns     = 16_384 // as many as a spreadsheet has
	maxDuration    = 24 * time.Hour
	maxEntityTicks = 500_000_000 // a few rows far apart must not stand for days of work
	maxCoordinate  = 10_000_000  // px; the difference of two fits a world.Length
	maxRotation    = 1_000_000_000
	maxTime        = 1 << 53 // a float64 holds every whole number up to here
	minRate        = 0.01
	maxRate        = 100_000
	minScale       = 1e-9
	maxScale       = 1e9
)

var errLongRow = errors.New("no row ends within 1 MiB: a quote is not closed, or this is not a CSV file")

// rowBudget fails once maxRowBytes have been read since the last renewal, since encoding/csv has no limit.
type rowBudget struct {
	source    io.Reader
	spent     int
	lineEnded bool // by the last byte so far
	ended     bool // more was asked for and there is none, so the last row has no line end
}

func (b *rowBudget) Read(p []byte) (int, error) {
	if b.spent > maxRowBytes {
		return 0, errLongRow
	}
	n, err := b.source.Read(p)
	b.spent += n
	if n > 0 {
		b.lineEnded = p[n-1] == '\n'
	}
	if n > 0 && errors.Is(err, io.EOF) {
		return n, nil
	}
	b.ended = errors.Is(err, io.EOF)
	return n, err
}

func (b *rowBudget) renew() { b.spent = 0 }
