package protocol

import "ghostfire/snapshot/model"

// Event is a pointer to one of the event types of packages host and client. Logs, metrics, recordings and
// the checker are all built on events. The value is reused, so an observer must copy what it keeps.
type Event any

// Observer hears of events as they happen.
type Observer func(Event)

// BudgetOffered is either end asking the link how much it may send, on a tick when something is due.
type BudgetOffered struct {
	Tick       model.Tick
	Bytes      int
	Backlogged bool // stream bytes are still waiting to leave
}
