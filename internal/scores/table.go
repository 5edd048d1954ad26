// Package scores keeps a host's best runs. A [Keeper] follows the rooms' events and
// saves a [Table] in the state folder. A [Tracker] summarizes the last run that one client saw.
package scores

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// boardSize is how many entries each board keeps.
const boardSize = 10

// Board identifies a leaderboard. Only runs on the same board are compared.
type Board struct {
	Scenario   string `json:"scenario"`
	Difficulty string `json:"difficulty"`
}

// Progress is how far a run has come.
type Progress struct {
	Score   int32 `json:"score"`  // the team's score
	Sector  int32 `json:"sector"` // 0 outside the campaign
	Wave    int32 `json:"wave"`   // in the boss scenario, each boss counts as a wave
	Won     bool  `json:"won"`
	Seconds int64 `json:"time_s"` // spent fighting
}

// reached says where the run got to, as in "sector 3" or "boss 2".
func (p Progress) reached() string {
	if p.Sector == 0 {
		return fmt.Sprint("boss ", max(1, p.Wave))
	}
	return fmt.Sprint("sector ", p.Sector)
}

// duration formats the time spent fighting as minutes and seconds.
func (p Progress) duration() string { return fmt.Sprintf("%d:%02d", p.Seconds/60, p.Seconds%60) }

// Player is who played in a seat. Name is text from a user.
type Player struct {
	Name string `json:"name"`
	Bot  bool   `json:"bot"`
}

// Entry is one run in the table.
type Entry struct {
	ID string `json:"id"` // random; a run that continues replaces the entry with its ID
	Board
	Progress
	Players []Player  `json:"pilots"` // by seat
	Date    time.Time `json:"date"`   // when the run began
}

// names lists the entry's players, as in "ada, bot [bot]".
func (e Entry) names() string {
	var names []string
	for _, player := range e.Players {
		name := player.Name
		if player.Bot {
			name += " [bot]"
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// Table is a list of entries, grouped by board and best first within a board. It is never modified in place.
type Table []Entry

// with returns a sorted copy of the table that includes the given entries. An entry replaces an older entry
// with the same ID. Only the best boardSize entries of each leaderboard are kept.
func (t Table) with(entries ...Entry) Table {
	byID := map[string]Entry{}
	for _, entry := range slices.Concat(t, entries) {
		byID[entry.ID] = entry
	}
	kept := Table{}
	counts := map[Board]int{}
	for _, entry := range slices.SortedFunc(maps.Values(byID), compare) {
		counts[entry.Board]++
		if counts[entry.Board] <= boardSize {
			kept = append(kept, entry)
		}
	}
	return kept
}

// compare orders entries by board, with the campaign first, and then by
// descending score. Of two equal scores the earlier run ranks higher.
func compare(a, b Entry) int {
	return cmp.Or(
		cmp.Compare(b.Scenario, a.Scenario), cmp.Compare(a.Difficulty, b.Difficulty),
		cmp.Compare(b.Score, a.Score), a.Date.Compare(b.Date), cmp.Compare(a.ID, b.ID))
}

// rank returns an entry's position on its leaderboard, counted from 1, or 0 if the entry is not in the table.
func (t Table) rank(entry Entry) int {
	board := slices.DeleteFunc(slices.Clone(t), func(e Entry) bool { return e.Board != entry.Board })
	return 1 + slices.IndexFunc(board, func(e Entry) bool { return e.ID == entry.ID })
}

// WriteText prints each board under a heading. Names are the last column, because their width on a terminal is not known.
func (t Table) WriteText(out io.Writer) {
	const row = "%4v  %8v  %-9v  %-3v  %6v  %-10v  %v\n"
	for i, entry := range t {
		rank := t.rank(entry)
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
		fmt.Fprintf(out, row, rank, entry.Score, entry.reached(), won, entry.duration(), entry.Date.Local().Format(time.DateOnly), entry.names())
	}
}

// WriteJSON prints the table as one object. Like every report it has the
// fields "ok" and "error", so that a script can tell it from a failure.
func (t Table) WriteJSON(out io.Writer) error {
	type rankedEntry struct {
		Rank int `json:"rank"`
		Entry
	}
	entries := []rankedEntry{}
	for _, entry := range t {
		entries = append(entries, rankedEntry{t.rank(entry), entry})
	}
	return json.NewEncoder(out).Encode(struct {
		OK      bool          `json:"ok"`
		Error   *string       `json:"error"`
		Version int           `json:"version"`
		Scores  []rankedEntry `json:"scores"`
	}{OK: true, Version: version, Scores: entries})
}
