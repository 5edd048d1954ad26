package world

// paths holds the settled places of the coming ticks: a row for each, round and round, with a place for each actor.
// A tick reads and writes one row, so a host of many rooms takes few cache misses for it.
type paths [LookAhead][]Pose

func (p *paths) row(tick Tick) []Pose { return p[tick%LookAhead] }

// add gives a new actor its path, on which it stands still.
func (p *paths) add(at Pose) {
	for i := range p {
		p[i] = append(p[i], at)
	}
}

// drop closes the gaps that actors leave, given their rising indexes.
func (p *paths) drop(gone []int) {
	if len(gone) == 0 {
		return
	}
	for i, row := range p {
		kept := row[:gone[0]]
		for n, at := range gone {
			end := len(row)
			if n+1 < len(gone) {
				end = gone[n+1]
			}
			kept = append(kept, row[at+1:end]...)
		}
		p[i] = kept
	}
}
