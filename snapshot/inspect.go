package snapshot

import (
	"fmt"
	"iter"
	"slices"

	"ghostfire/snapshot/motion"
	"ghostfire/world"
)

// Differences compares the roster with the host's entities, which come by rising id.
func (r *Replica) Differences(host iter.Seq2[world.EntityID, *world.Traits]) (found []Difference) {
	rest := r.entities.roster
	for id, traits := range host {
		for ; len(rest) > 0 && rest[0].id < id; rest = rest[1:] {
			found = append(found, Existence(rest[0].id, false))
		}
		if len(rest) == 0 || rest[0].id != id {
			found = append(found, Existence(id, true))
			continue
		}
		if *traits != rest[0].traits {
			found = append(found, Differences(id, *traits, rest[0].traits)...)
		}
		rest = rest[1:]
	}
	for _, e := range rest {
		found = append(found, Existence(e.id, false))
	}
	return found
}

// Misread compares an update as it was sent with how it was decoded. It returns the first difference.
func (e *Received) Misread(sent *Message) (Difference, bool) {
	header := func(m *Message) datagramHeader { return datagramHeader{m.Epoch, m.Seq, m.Tick, m.Acked} }
	found := slices.Concat(
		Differences(0, header(sent), header(e.Message)),
		firstDifference("samples", sent.Samples, e.Samples, func(s *motion.Sample) world.EntityID { return world.EntityID(s.ID) }),
		firstDifference("healths", sent.Healths, e.Healths, func(h *Health) world.EntityID { return h.ID }),
		firstDifference("volleys", sent.Volleys, e.Volleys, func(v *world.Volley) world.EntityID { return v.Owner }),
		firstDifference("removals", sent.Removals, e.Removals, func(*world.Removal) world.EntityID { return 0 }),
	)
	if sent.ship.present {
		found = append(found, Differences(0, sent.ship.value.Ship, e.ship.value.Ship)...)
	}
	if !slices.EqualFunc(sent.Lasers, e.Lasers, func(a, b world.Laser) bool {
		return a.Seat == b.Seat && a.Fired == b.Fired && slices.Equal(a.Points, b.Points)
	}) {
		found = append(found, Difference{0, "lasers", fmt.Sprint(sent.Lasers), fmt.Sprint(e.Lasers)})
	}
	if len(found) == 0 {
		return Difference{}, false
	}
	return found[0], true
}

type datagramHeader struct {
	Epoch    Epoch
	Seq      Seq
	Tick     world.Tick
	Baseline Seq
}

func firstDifference[T comparable](list string, sent, got []T, subject func(*T) world.EntityID) []Difference {
	for i := range min(len(sent), len(got)) {
		if sent[i] != got[i] {
			return Differences(subject(&sent[i]), sent[i], got[i])
		}
	}
	if len(sent) != len(got) {
		return []Difference{{0, list, fmt.Sprint(len(sent)), fmt.Sprint(len(got))}}
	}
	return nil
}

// Round returns the scoreboard as the stream has it.
func (r *Replica) Round() world.Round { return r.stream.round }

// victim returns the entity to lose: the toughest, which will outlive the hunt for it.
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
		r.observe(&Planted{e.id})
	}
}

// Corrupt plants a fault: it changes one field of the oldest entity, which in a game is a ship and stays.
func (r *Replica) Corrupt() {
	if len(r.entities.roster) > 0 {
		r.entities.roster[0].traits.MaxHealth += 7
		r.observe(&Planted{})
	}
}
