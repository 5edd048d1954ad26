package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

const overCapacityNote = "real QUIC's congestion control could not carry this much on this link, so a real run would send less"

// table aligns rows, and leaves no spaces at their ends.
func table(w io.Writer, rows [][]string) {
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

// number gives about three significant digits, and every digit of a count.
func number(v float64) string {
	decimals := 0
	switch size := math.Abs(v); {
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
		return number(value)
	}
	return "-"
}

// Brief gives the state of the link in part of a line.
func (m Metrics) Brief() string {
	return fmt.Sprintf("rtt %s ms  jitter %s ms  loss %s%% down, %s%% up  rate %s Hz  age %s ms",
		m.text(RoundTrip), m.text(Jitter), m.text(LossDown), m.text(LossUp), m.text(UpdateRate), m.text(StateAge))
}

// WriteMetrics prints the given metrics that were measured, or all of them, in two columns.
func (r *Run) WriteMetrics(w io.Writer, names ...Metric) {
	if len(names) == 0 {
		names = allMetrics[:]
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
	table(w, rows)
	if r.OverCapacity {
		fmt.Fprintln(w, "note:", overCapacityNote)
	}
}

// WriteSpread prints the percentiles across clients.
func (r *Run) WriteSpread(w io.Writer) {
	rows := [][]string{{"across clients", "min", "p50", "p90", "p99", "max"}}
	for _, name := range allMetrics {
		if s, ok := r.Spread[name]; ok {
			rows = append(rows, []string{string(name), number(s.Min), number(s.Median), number(s.P90), number(s.P99), number(s.Max)})
		}
	}
	table(w, rows)
}

// WriteChecks prints the checks, and explains the first desyncs.
func (r *Run) WriteChecks(w io.Writer) {
	writeChecks(w, r.Checks)
	const enough = 3 // the first is usually the cause of the rest
	for _, d := range r.Desyncs[:min(enough, len(r.Desyncs))] {
		fmt.Fprint(w, "\n", d.Explain())
	}
	if len(r.Desyncs) > enough {
		fmt.Fprintf(w, "\nThose are the first %d of %.0f; --json explains more.\n", enough, r.Metrics[Desyncs]+r.Metrics[LostSpawns])
	}
}

// WriteFailures prints the checks that failed.
func (r *Run) WriteFailures(w io.Writer) {
	writeChecks(w, slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.OK }))
}

func writeChecks(w io.Writer, checks []Check) {
	var rows [][]string
	for _, c := range checks {
		verdict, observed := "FAIL", "null"
		if c.Observed != nil {
			observed = number(*c.Observed)
		}
		if c.OK {
			verdict = "ok"
		}
		rows = append(rows, []string{verdict, c.Check, observed, c.Advice})
	}
	table(w, rows)
}

// WriteComparison prints a row for each combination of profile and link. Over
// several seeds, figures are means and counts are totals.
func WriteComparison(w io.Writer, runs []*Run) {
	columns := []struct {
		title string
		name  Metric
		total bool
	}{
		{"down B/s", DownBytes, false}, {"bits/ent", MotionBits, false}, {"error px", ViewError, false}, {"p99 px", ViewErrorTail, false},
		{"stutter px", Stutter, false}, {"input ms", InputDelay, false}, {"hits", Hits, true}, {"unseen", UnseenHits, true}, {"desyncs", Desyncs, true},
	}
	rows := [][]string{{"sync", "link"}}
	for _, column := range columns {
		rows[0] = append(rows[0], column.title)
	}
	for rest := runs; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(r *Run) bool { return r.Sync != rest[0].Sync || r.Link != rest[0].Link })
		if n < 0 {
			n = len(rest)
		}
		row := []string{rest[0].Sync, rest[0].Link}
		if slices.ContainsFunc(rest[:n], func(r *Run) bool { return r.OverCapacity }) {
			row[1] += " *"
		}
		for _, column := range columns {
			row = append(row, combine(rest[:n], column.name, column.total).text(column.name))
		}
		rows, rest = append(rows, row), rest[n:]
	}
	table(w, rows)
	if slices.ContainsFunc(runs, func(r *Run) bool { return r.OverCapacity }) {
		fmt.Fprintln(w, "*", overCapacityNote)
	}
}

func combine(runs []*Run, name Metric, total bool) Metrics {
	combined, count := Metrics{}, 0.0
	for _, r := range runs {
		if value, ok := r.Metrics[name]; ok {
			combined[name] += value
			count++
		}
	}
	if count > 0 && !total {
		combined[name] /= count
	}
	return combined
}
