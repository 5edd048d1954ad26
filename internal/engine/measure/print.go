package measure

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"ghostfire/internal/engine/check"
)

const overCapacityNote = "the link was too slow for this run, so the send budget truncated a tenth of the updates or more"

// maxFindings is how many findings a report explains. The first is usually the cause of the rest.
const maxFindings = 3

// writeTable prints rows in aligned columns, without trailing spaces.
func writeTable(w io.Writer, rows [][]string) {
	var b strings.Builder
	aligned := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // a strings.Builder cannot fail
	for line := range strings.Lines(b.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// writeSideBySide prints two tables with the same number of columns next to each other.
func writeSideBySide(w io.Writer, left, right [][]string) {
	for i, row := range right {
		if i == len(left) { // pad the left table with empty cells
			left = append(left, make([]string, len(row)))
		}
		left[i] = append(left[i], row...)
	}
	writeTable(w, left)
}

// FormatNumber formats a value with about three significant digits. An integer keeps all of its digits.
func FormatNumber(v float64) string {
	decimals := 0
	size := math.Abs(v)
	switch {
	case v == math.Trunc(v) || size >= 100: // no decimals
	case size >= 10:
		decimals = 1
	default:
		decimals = 2
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// text formats a metric's value, or returns "-" if it was not measured.
func (m Metrics) text(name Metric) string {
	if value, ok := m[name]; ok {
		return FormatNumber(value)
	}
	return "-"
}

// LinkSummary formats the main network metrics for a status line.
func (m Metrics) LinkSummary() string {
	return fmt.Sprintf("rtt %s ms  jitter %s ms  loss %s%% down, %s%% up  rate %s Hz  age %s ms",
		m.text(RoundTrip), m.text(Jitter), m.text(LossDown), m.text(LossUp), m.text(UpdateRate), m.text(StateAge))
}

// Headline returns the few figures that say most about a run. It omits those that were not measured.
func (r *Run) Headline() string {
	var figures []string
	for _, c := range []Column{
		{Title: "%s B/s down", Metric: DownBytes}, {Title: "%s updates/s", Metric: UpdateRate}, {Title: "round trip %s ms", Metric: RoundTrip},
		{Title: "loss %s%%", Metric: LossDown}, {Title: "position error %s px", Metric: ViewError},
	} {
		if value, measured := r.Metrics[c.Metric]; measured {
			figures = append(figures, fmt.Sprintf(c.Title, FormatNumber(value)))
		}
	}
	return strings.Join(figures, ", ")
}

// WriteMetrics prints the named metrics in two columns, or all metrics if none are named. It skips the metrics that
// were not measured.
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
	half := (len(cells) + 1) / 2
	writeSideBySide(w, cells[:half], cells[half:])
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

// WriteChecks prints a row for each of the run's checks, and explains the first few sync errors that the checker found.
func (r *Run) WriteChecks(w io.Writer) {
	WriteChecks(w, r.Checks)
	r.writeFindings(w, maxFindings)
}

// WriteFailures prints the checks that failed, and explains up to maxExplained of the sync errors that the checker
// found.
func (r *Run) WriteFailures(w io.Writer, maxExplained int) {
	WriteChecks(w, r.Failed())
	r.writeFindings(w, maxExplained)
}

// writeFindings explains up to limit findings, which are the sync errors that the checker found. It explains only the
// first finding of each class and field, because one bug often causes many alike. If the run failed, it skips the
// findings that the test caused on purpose. If limit is above 1 and findings are left, it says where to see them.
func (r *Run) writeFindings(w io.Writer, limit int) {
	explained := map[string]bool{}
	for i := range r.Findings {
		finding := &r.Findings[i]
		if key := string(finding.Class) + " " + finding.Field; !explained[key] && len(explained) < limit && (finding.Class != check.InjectedLoss || r.OK()) {
			explained[key] = true
			fmt.Fprint(w, "\n", finding.Explain(r.TickRate))
		}
	}
	if limit > 1 && len(r.Findings) > len(explained) {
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

// WriteTraffic prints the traffic by kind of message, followed by an empty line. It prints nothing if no traffic was
// measured.
func (r *Run) WriteTraffic(w io.Writer) {
	if r.Traffic == nil {
		return
	}
	writeSideBySide(w, trafficRows("down", r.Traffic.Down), trafficRows("up", r.Traffic.Up))
	fmt.Fprintln(w)
}

// trafficRows returns the table of one direction's traffic, with the largest kind first.
func trafficRows(direction string, rates map[string]float64) [][]string {
	kinds := slices.SortedFunc(maps.Keys(rates), func(a, b string) int { return cmp.Or(cmp.Compare(rates[b], rates[a]), cmp.Compare(a, b)) })
	total := 0.0
	for _, kind := range kinds {
		total += rates[kind]
	}
	rows := [][]string{{"bytes " + direction, "B/s", "share  "}}
	for _, kind := range kinds {
		rows = append(rows, []string{kind, FormatNumber(rates[kind]), fmt.Sprintf("%.0f%%", 100*rates[kind]/total)})
	}
	return rows
}

// Column is a column of the table that WriteSweep prints.
type Column struct {
	Title  string // up to titleRows words, each printed on its own row
	Metric Metric
	Total  bool // show the sum over the seeds instead of the mean
}

const (
	titleRows   = 3
	sweepLegend = "Error is how far an entity is drawn from its true position. Stutter is the error in its step per frame, at p99.\nCounts are totals over the seeds, and the other figures are means."
)

var errorColumns = []Column{
	{"traffic down B/s", DownBytes, false}, {"bits per entity", MotionBits, false},
	{"mean error px", ViewError, false}, {"p99 error px", ViewErrorP99, false}, {"stutter px", Stutter, false},
	{"partner error px", PartnerError, false}, {"partner stutter px", PartnerStutter, false},
}

// WriteSweep prints a table with a row for each group of runs that differ only in their seed. It omits the columns that
// no run measured. If the runs were ranked by a metric, rankedBy names it, and the table gets a column for that metric
// and a column of failed checks.
func WriteSweep(w io.Writer, runs []*Run, rankedBy Metric) {
	// Choose the columns. The column of sync errors shows a total instead of a mean.
	columns := slices.Concat(errorColumns, runs[0].Extras.Columns, []Column{{Title: "sync errors found", Metric: Suspects, Total: true}})
	if !slices.ContainsFunc(columns, func(c Column) bool { return c.Metric == rankedBy }) {
		columns = append(columns, Column{Title: string(rankedBy), Metric: rankedBy})
	}
	columns = slices.DeleteFunc(columns, func(c Column) bool { return Combination(runs).Values(c.Metric) == nil })
	titles := append([]string{"sync", "link"}, runs[0].Swept...)
	for _, column := range columns {
		titles = append(titles, column.Title)
	}
	if rankedBy != "" {
		titles = append(titles, "failed checks")
	}
	// Print each title with one word per row, aligned at the bottom.
	rows := make([][]string, titleRows)
	for _, title := range titles {
		words := strings.Fields(title)
		for i, word := range append(make([]string, titleRows-len(words)), words...) {
			rows[i] = append(rows[i], word)
		}
	}
	// Add a row for each group of runs.
	for _, group := range Combine(runs) {
		row := group.row(columns)
		if rankedBy != "" {
			var failed []string
			for _, check := range group.Failed() {
				failed = append(failed, check.Check)
			}
			row = append(row, strings.Join(failed, " "))
		}
		rows = append(rows, row)
	}
	writeTable(w, rows)
	fmt.Fprintln(w, sweepLegend)
	if Combination(runs).overCapacity() {
		fmt.Fprintln(w, "*", overCapacityNote)
	}
}

// row returns one row of the results table, for runs that differ only in their seed. It has their profile, their link,
// the settings that vary between rows, and then each column's mean or total. A star marks a link that was too slow.
func (c Combination) row(columns []Column) []string {
	row := []string{c[0].Sync, c[0].Link}
	if c.overCapacity() {
		row[1] += " *"
	}
	for _, name := range c[0].Swept {
		row = append(row, c[0].Setting(name))
	}
	for _, column := range columns {
		switch mean, measured := c.Mean(column.Metric); {
		case !measured:
			row = append(row, "-")
		case column.Total:
			row = append(row, FormatNumber(sum(c.Values(column.Metric))))
		default:
			row = append(row, FormatNumber(mean))
		}
	}
	return row
}

// overCapacity reports whether the link was too slow for any of the runs.
func (c Combination) overCapacity() bool {
	return slices.ContainsFunc(c, func(r *Run) bool { return r.OverCapacity })
}

// formatOptional formats a value that may not have been measured.
func formatOptional(value *float64) string {
	if value == nil {
		return "-"
	}
	return FormatNumber(*value)
}
