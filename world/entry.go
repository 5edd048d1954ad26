package world

// Entry is the tick on which a new enemy enters, in a short form that wraps. It is 0 from then on.
// Until then the enemy is a mark, which cannot hit or be hit. A client's picture runs ahead of
// what it has been told, so it needs the tick and not a mere flag.
type Entry int32

// MaxEntry makes the form wrap after 23 s, which is longer than a picture runs on without news.
const MaxEntry = 1024

func entryOn(tick Tick) Entry { return Entry(tick%MaxEntry) + 1 }

// Pending reports whether the enemy has yet to enter on a tick.
func (e Entry) Pending(tick Tick) bool {
	wait := (e - entryOn(tick)) & (MaxEntry - 1)
	return e != 0 && wait != 0 && wait < MaxEntry/2
}
