package scores

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
)

// WriteText prints each board under a heading. Names come last, since their width on a terminal is not known.
func (t Table) WriteText(out io.Writer) {
	const row = "%4v  %8v  %-9v  %-3v  %6v  %-10v  %v\n"
	for i, entry := range t {
		rank := t.Rank(entry)
		if rank == 1 && i > 0 {
			fmt.Fprintln(out)
		}
		if rank == 1 {
			fmt.Fprintf(out, "%s on %s\n", entry.Scenario, entry.Difficulty)
			fmt.Fprintf(out, row, "rank", "score", "reached", "won", "time", "date", "pilots")
		}
		won := "no"
		if entry.Won {
			won = "yes"
		}
		fmt.Fprintf(out, row, rank, entry.Score, entry.reached(), won, entry.clock(), entry.Date.Local().Format(time.DateOnly), entry.names())
	}
}

func (e Entry) names() string {
	var names []string
	for _, pilot := range e.Pilots {
		name := pilot.Name
		if pilot.Bot {
			name += " [bot]"
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// WriteJSON prints one object, which begins as a report does, so that a script can tell it from an error's.
func (t Table) WriteJSON(out io.Writer) error {
	type ranked struct {
		Rank int `json:"rank"`
		Entry
	}
	all := []ranked{}
	for _, entry := range t {
		all = append(all, ranked{t.Rank(entry), entry})
	}
	return json.NewEncoder(out).Encode(struct {
		OK      bool     `json:"ok"`
		Error   *string  `json:"error"`
		Version int      `json:"version"`
		Scores  []ranked `json:"scores"`
	}{OK: true, Version: version, Scores: all})
}
