package scores

import (
	"fmt"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// Witness follows the runs that one client sees. The client's lock guards it.
type Witness struct {
	keeper   *Keeper
	member   member // zero unless the keeper records this client's runs
	scenario string
	current  run
	latest   run // the one before, until the current one has a score
}

// NewWitness takes the host's keeper if that is in this process, and otherwise nil. Only a keeper knows ranks.
func NewWitness(keeper *Keeper) *Witness { return &Witness{keeper: keeper} }

// Observe takes one of the client's events.
func (w *Witness) Observe(event protocol.Event) {
	switch e := event.(type) {
	case *client.Welcomed:
		w.scenario = e.Scenario.Name
		if w.keeper != nil {
			w.member = w.keeper.memberOf(e.Peer)
		}
	case *client.Ticked:
		if round, ok := e.Replica.Global().(world.Round); ok {
			w.see(e.Tick, &round)
		}
	}
}

func (w *Witness) see(tick world.Tick, round *world.Round) {
	w.current.follow(tick, round)
	if w.current.Score > 0 || w.latest.Score == 0 {
		w.latest = w.current
	}
}

// Board returns what the client has played.
func (w *Witness) Board() Board { return w.latest.boardIn(w.scenario) }

// Summary sums up the last run in one line. It is empty if the client has seen none.
func (w *Witness) Summary() string {
	if w.latest.number == 0 {
		return ""
	}
	run, standing := w.latest, ""
	if w.member.room != nil {
		run, standing = w.keeper.standing(w.member, run)
	}
	return fmt.Sprintf("%s: score %d, time %s%s", run.outcome(w.Board()), run.Score, run.clock(), standing)
}

func (k *Keeper) memberOf(peer protocol.PeerID) member {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.peers[peer]
}

// standing returns a run that a client has seen as the host has counted it, and words for its rank.
func (k *Keeper) standing(m member, seen run) (run, string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	r := m.room
	rank := k.table.With(r.entry).Rank(r.entry)
	switch {
	case r.recorded.number != seen.number, m.seat != world.NoSeat && r.entry.Pilots[m.seat].Name != m.name:
		return seen, ""
	case k.trouble != nil:
		return r.recorded, ", not saved: the host's log says why"
	case rank == 0:
		return r.recorded, fmt.Sprintf(", outside the host's top %d", Places)
	default:
		return r.recorded, fmt.Sprintf(", rank %d on the host", rank)
	}
}
