package measure

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Column is one of a comparison's.
type Column struct {
	Title  string
	Metric Metric
	Total  bool // over several seeds, and not their mean
}

var errorColumns = []Column{
	{"down B/s", DownBytes, false}, {"bits/ent", MotionBits, false},
	{"error px", ViewError, false}, {"p99 px", ViewErrorP99, false}, {"stutter px", Stutter, false},
	{"partner px", PartnerError, false}, {"p. stutter", PartnerStutter, false},
}

// WriteSweep prints a row for each combination. Over several seeds, figures are means and counts are totals.
// What no run has measured gets no column. With a metric to rank by, that has one, and so have the checks that failed.
func WriteSweep(w io.Writer, runs []*Run, ranked Metric) {
	columns := slices.Concat(errorColumns, runs[0].Extras.Columns, []Column{{"suspects", Suspects, true}})
	if !slices.ContainsFunc(columns, func(c Column) bool { return c.Metric == ranked }) {
		columns = append(columns, Column{Title: string(ranked), Metric: ranked})
	}
	columns = slices.DeleteFunc(columns, func(c Column) bool { return Combination(runs).Values(c.Metric) == nil })
	titles := append([]string{"sync", "link"}, runs[0].Swept...)
	for _, column := range columns {
		titles = append(titles, column.Title)
	}
	if ranked != "" {
		titles = append(titles, "fails")
	}
	rows := [][]string{titles}
	for _, c := range Combine(runs) {
		row := c.row(columns)
		if ranked != "" {
			row = append(row, c.failures())
		}
		rows = append(rows, row)
	}
	writeTable(w, rows)
	if Combination(runs).overCapacity() {
		fmt.Fprintln(w, "*", overCapacityNote)
	}
}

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
			row = append(row, FormatNumber(total(c.Values(column.Metric))))
		default:
			row = append(row, FormatNumber(mean))
		}
	}
	return row
}

func (c Combination) overCapacity() bool {
	return slices.ContainsFunc(c, func(r *Run) bool { return r.OverCapacity })
}

func (c Combination) failures() string {
	var checks []string
	for _, check := range c.Failed() {
		checks = append(checks, check.Check)
	}
	return strings.Join(checks, " ")
}
