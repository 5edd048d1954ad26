package measure

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"ghostfire/internal/engine/check"
)

const overCapacityNote = "the link could not carry all of this, so the send budget thinned a tenth of the updates or more"

// writeTable aligns rows, and leaves no spaces at their ends.
func writeTable(w io.Writer, rows [][]string) {
	var b strings.Builder
	aligned := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // into memory
	for line := range strings.Lines(b.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// FormatNumber gives about three significant digits, and every digit of a count.
func FormatNumber(v float64) string {
	decimals := 0
	size := math.Abs(v)
	switch {
	case v == math.Trunc(v) || size >= 100:
	case size >= 10:
		decimals = 1
	default:
		decimals = 2
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

func (m Metrics) text(name Metric) string {
	if value, ok := m[name]; ok {
		return FormatNumber(value)
	}
	return "-"
}

// LinkSummary gives the state of the link in part of a line.
func (m Metrics) LinkSummary() string {
	return fmt.Sprintf("rtt %s ms  jitter %s ms  loss %s%% down, %s%% up  rate %s Hz  age %s ms",
		m.text(RoundTrip), m.text(Jitter), m.text(LossDown), m.text(LossUp), m.text(UpdateRate), m.text(StateAge))
}

// WriteMetrics prints the given metrics that were measured, or all of them, in two columns.
func (r *Run) WriteMetrics(w io.Writer, names ...Metric) {
	if len(names) == 0 {
		names = r.MetricNames()
	}
	var cells [][]string
	for _, name := range names {
		if _, measured := r.Metrics[name]; measured {
			cells = append(cells, []string{string(name), r.Metrics.text(name) + "  "})
		}
	}
	rows := cells[:(len(cells)+1)/2]
	for i, right := range cells[len(rows):] {
		rows[i] = append(rows[i], right...)
	}
	writeTable(w, rows)
	if r.OverCapacity {
		fmt.Fprintln(w, "note:", overCapacityNote)
	}
}

// WriteSpread prints the percentiles across clients.
func (r *Run) WriteSpread(w io.Writer) {
	rows := [][]string{{"across clients", "min", "p50", "p90", "p99", "max"}}
	for _, name := range allMetrics {
		if s, ok := r.Spread[name]; ok {
			rows = append(rows, []string{string(name), FormatNumber(s.Min), FormatNumber(s.Median), FormatNumber(s.P90), FormatNumber(s.P99), FormatNumber(s.Max)})
		}
	}
	writeTable(w, rows)
}

// WriteChecks prints the checks, and explains the first findings.
func (r *Run) WriteChecks(w io.Writer) {
	const enough = 3 // the first is usually the cause of the rest
	WriteChecks(w, r.Checks)
	r.writeFindings(w, enough)
}

// WriteFailures prints the checks that failed, and explains so many findings.
func (r *Run) WriteFailures(w io.Writer, findings int) {
	WriteChecks(w, r.Failed())
	r.writeFindings(w, findings)
}

// writeFindings explains the first finding of each sort, since a fault that strikes many things tells one story.
func (r *Run) writeFindings(w io.Writer, most int) {
	type sort struct {
		class check.Class
		field string
	}
	told := map[sort]bool{}
	for i := range r.Findings {
		f := &r.Findings[i]
		if key := (sort{f.Class, f.Field}); !told[key] && len(told) < most && (f.Class != check.InjectedLoss || r.OK()) {
			told[key] = true
			fmt.Fprint(w, "\n", f.Explain(r.TickRate))
		}
	}
	if most > 1 && len(r.Findings) > len(told) {
		fmt.Fprintln(w, "\n--json explains more of the findings.")
	}
}

// WriteChecks prints a row for each check.
func WriteChecks(w io.Writer, checks []Check) {
	var rows [][]string
	for _, c := range checks {
		verdict, observed := "FAIL", "null"
		if c.Observed != nil {
			observed = FormatNumber(*c.Observed)
		}
		if c.OK {
			verdict = "ok"
		}
		rows = append(rows, []string{verdict, c.Check, observed, c.Advice})
	}
	writeTable(w, rows)
}
