// Package scores keeps a host's best runs. A [Keeper] hears the rooms' events and writes
// a [Table] to the state folder; a [Witness] sums up the run that one client was in.
package scores

import (
	"cmp"
	"slices"
	"time"
)

// Places is how many runs a board holds.
const Places = 10

// Board is the runs that are compared with each other.
type Board struct {
	Scenario   string `json:"scenario"`
	Difficulty string `json:"difficulty"`
}

// Progress is how far a run has come.
type Progress struct {
	Score   int32 `json:"score"`  // the team's
	Sector  int32 `json:"sector"` // 0 outside the campaign
	Wave    int32 `json:"wave"`   // in the boss fights, each boss is one
	Won     bool  `json:"won"`
	Seconds int64 `json:"time_s"` // of fighting
}

// Pilot is who flew a ship. Name is text from a user.
type Pilot struct {
	Name string `json:"name"`
	Bot  bool   `json:"bot"`
}

// Entry is one run.
type Entry struct {
	ID string `json:"id"` // random, so that a run that goes on replaces its own entry
	Board
	Progress
	Pilots []Pilot   `json:"pilots"`
	Date   time.Time `json:"date"` // when it began
}

// Table has the entries of each board together, the best first. It is never changed in place.
type Table []Entry

// With returns the table with some entries added, or replacing those with their ids, and each board cut to its Places.
func (t Table) With(entries ...Entry) Table {
	byID := map[string]Entry{}
	for _, entry := range slices.Concat(t, entries) {
		byID[entry.ID] = entry
	}
	var all Table
	for _, entry := range byID {
		all = append(all, entry)
	}
	slices.SortFunc(all, compare)
	kept := Table{}
	filled := map[Board]int{}
	for _, entry := range all {
		filled[entry.Board]++
		if filled[entry.Board] <= Places {
			kept = append(kept, entry)
		}
	}
	return kept
}

// compare puts the campaign before the boss fights, and gives a tie to the earlier run.
func compare(a, b Entry) int {
	return cmp.Or(
		cmp.Compare(b.Scenario, a.Scenario), cmp.Compare(a.Difficulty, b.Difficulty),
		cmp.Compare(b.Score, a.Score), a.Date.Compare(b.Date), cmp.Compare(a.ID, b.ID))
}

// Rank returns an entry's place on its board, from 1, or 0 if it has none.
func (t Table) Rank(entry Entry) int {
	return 1 + slices.IndexFunc(t.of(entry.Board), func(e Entry) bool { return e.ID == entry.ID })
}

func (t Table) of(board Board) Table {
	return slices.DeleteFunc(slices.Clone(t), func(e Entry) bool { return e.Board != board })
}
