package world

// EntryTick is the tick on which a new enemy enters, in a short form that wraps. It is 0 from then on.
// Until then the enemy is a mark, which cannot hit or be hit. A client's picture runs ahead of
// what it has been told, so it needs the tick and not a mere flag.
type EntryTick int32

// MaxEntryTick makes the form wrap after 23 s, which is longer than a picture runs on without news.
const MaxEntryTick = 1024

func entryOn(tick Tick) EntryTick { return EntryTick(tick%MaxEntryTick) + 1 }

// Pending reports whether the enemy has yet to enter on a tick.
func (e EntryTick) Pending(tick Tick) bool {
	wait := (e - entryOn(tick)) & (MaxEntryTick - 1)
	return e != 0 && wait != 0 && wait < MaxEntryTick/2
}
