package measure

import (
	"fmt"
	"io"
	"math"
	"strings"
)

// Comparison holds one combination against its counterpart in an earlier report.
type Comparison struct {
	Name        string   `json:"name"`
	RunsBefore  int      `json:"runs_before"` // 0 if it has no counterpart
	RunsNow     int      `json:"runs_now"`
	Differences []string `json:"differences,omitempty"` // in how the two were set up
	Changes     []Change `json:"changes,omitempty"`
}

// Change is a metric's mean on either side. What was not measured is nil.
type Change struct {
	Metric Metric   `json:"metric"`
	Before *float64 `json:"before"`
	Now    *float64 `json:"now"`
	Spread *float64 `json:"spread"` // from seed to seed
	Moved  bool     `json:"moved"`  // by more than the spread
}

// Write prints the comparison, and an empty line.
func (c Comparison) Write(w io.Writer) {
	if c.RunsBefore == 0 {
		fmt.Fprintf(w, "%s: the baseline has no run like it\n\n", c.Name)
		return
	}
	heading := fmt.Sprintf("%s, against the baseline; runs before: %d, now: %d", c.Name, c.RunsBefore, c.RunsNow)
	fmt.Fprintf(w, "%s\n\n", strings.Join(append([]string{heading}, c.Differences...), "\n  "))
	rows := [][]string{{"metric", "before", "now", "change", "", "spread"}}
	moved := 0
	for _, change := range c.Changes {
		mark := ""
		if change.Moved {
			mark = "*"
			moved++
		}
		by, share := change.amounts()
		rows = append(rows, []string{string(change.Metric), orDash(change.Before), orDash(change.Now), by, share, orDash(change.Spread), mark})
	}
	writeTable(w, rows)
	if c.RunsBefore == 1 && c.RunsNow == 1 {
		fmt.Fprint(w, "One seed gives no spread, so nothing is marked: give sim --seeds 5, or append several reports to the baseline.\n\n")
		return
	}
	fmt.Fprintf(w, "* moved by more than the seeds' own spread: %d of %d\n\n", moved, len(c.Changes))
}

func (c Change) amounts() (by, share string) {
	if c.Before == nil || c.Now == nil || *c.Before == *c.Now {
		return "", ""
	}
	difference := *c.Now - *c.Before
	by = FormatNumber(difference)
	if difference > 0 {
		by = "+" + by
	}
	if *c.Before != 0 {
		share = fmt.Sprintf("%+.1f%%", 100*difference/math.Abs(*c.Before))
	}
	return by, share
}

func orDash(value *float64) string {
	if value == nil {
		return "-"
	}
	return FormatNumber(*value)
}
