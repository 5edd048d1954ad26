package snapshot

import (
	"time"

	"ghostfire/world"
)

// Network is the connection as a replica measures it.
type Network struct {
	Measured          bool // an echo has come back
	RoundTrip, Jitter time.Duration
	ClockOffset       time.Duration // the host's clock minus the client's
	Lead              time.Duration // how far the picture runs ahead of the host
	LossDown, LossUp  float64       // from 0 to 1
	TickTime          time.Duration // the host's work for one tick
	NewestTick        world.Tick
}

type lossCount struct{ sent, lost int64 }

func (l lossCount) share() float64 { return float64(l.lost) / float64(max(1, l.sent)) }

// lossSoFar counts the gaps in the datagrams' numbers. It leaves out those before the
// first arrival, which overtook the snapshot.
func (r *Replica) lossSoFar() lossCount {
	in := r.inbox
	sent := int64(in.newest - max(0, in.first-1))
	return lossCount{r.downLoss.sent + sent, r.downLoss.lost + max(0, sent-int64(in.arrivals))}
}

// Network returns the measurements so far.
func (r *Replica) Network() Network {
	if !r.Ready() {
		return Network{}
	}
	return Network{
		Measured: r.clock.ready(), RoundTrip: r.clock.roundTrip(), Jitter: r.clock.jitter,
		ClockOffset: r.clock.offset.value, Lead: r.inputOffset() - r.clock.offset.value,
		LossDown: r.lossSoFar().share(), LossUp: lossCount{r.upLossBasis, r.upLost}.share(), NewestTick: r.near.tick,
		TickTime: r.tickTime,
	}
}

// Roster yields what the stream has said of each entity, by rising id.
func (r *Replica) Roster(yield func(world.EntityID, *world.Traits) bool) {
	for _, e := range r.entities.roster {
		if !yield(e.id, &e.traits) {
			return
		}
	}
}

// Round returns the scoreboard as the stream has it.
func (r *Replica) Round() world.Round { return r.stream.round }

// victim returns the entity to plant a fault in: the toughest, which will outlive the hunt for it.
func (r *Replica) victim() (chosen *entity) {
	for _, e := range r.entities.roster {
		if chosen == nil || e.health > chosen.health {
			chosen = e
		}
	}
	return chosen
}

// ForgetSpawn plants a fault: the replica loses one entity, as if it had never been spawned.
func (r *Replica) ForgetSpawn() {
	if e := r.victim(); e != nil {
		e.spawned, r.entities.unsettled = false, true
		delete(r.entities.byID, e.id)
		r.entities.settle()
	}
}

// Corrupt plants a fault: it changes one field of one entity.
func (r *Replica) Corrupt() {
	if e := r.victim(); e != nil {
		e.traits.MaxHealth += 7
	}
}
