package measure

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Overhead names the bytes that are of no kind of message: QUIC's headers, acks and resends, and padding.
const Overhead = "overhead"

// Traffic divides a client's bytes a second among the kinds of message that had any.
type Traffic struct {
	Down map[string]float64 `json:"down"`
	Up   map[string]float64 `json:"up"`
}

// WriteTraffic prints where the bytes go, the most first, and an empty line. It prints nothing if none were measured.
func (r *Run) WriteTraffic(w io.Writer) {
	if r.Traffic == nil {
		return
	}
	rows := trafficRows("down", r.Traffic.Down)
	for i, right := range trafficRows("up", r.Traffic.Up) {
		if i == len(rows) {
			rows = append(rows, make([]string, len(right)))
		}
		rows[i] = append(rows[i], right...)
	}
	writeTable(w, rows)
	fmt.Fprintln(w)
}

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
