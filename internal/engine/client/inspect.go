package client

import (
	"fmt"
	"iter"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Differences compares the roster with the host's entities, which come by rising id.
func (r *Replica) Differences(host iter.Seq2[model.EntityID, *model.Fields]) (found []protocol.Difference) {
	rest := r.entities.roster
	for id, fields := range host {
		for ; len(rest) > 0 && rest[0].ID < id; rest = rest[1:] {
			found = append(found, protocol.ExistenceDifference(rest[0].ID, false))
		}
		if len(rest) == 0 || rest[0].ID != id {
			found = append(found, protocol.ExistenceDifference(id, true))
			continue
		}
		found = append(found, r.schema.FieldDifferences(id, fields, &rest[0].Fields)...)
		rest = rest[1:]
	}
	for _, e := range rest {
		found = append(found, protocol.ExistenceDifference(e.ID, false))
	}
	return found
}

// FirstDifference compares an update as it was sent with how it was decoded. It returns the first difference.
func (e *Received) FirstDifference(sent *protocol.Message) (protocol.Difference, bool) {
	header := func(m *protocol.Message) datagramHeader { return datagramHeader{m.Epoch, m.Seq, m.Tick, m.Acked} }
	var found []protocol.Difference
	if header(sent) != header(e.Message) {
		found = protocol.Differences(0, header(sent), header(e.Message))
	}
	found = append(found, firstDifference("samples", sent.Samples, e.Samples, func(s *motion.Sample) model.EntityID { return model.EntityID(s.ID) })...)
	found = append(found, firstDifference("healths", sent.Healths, e.Healths, func(h *protocol.Health) model.EntityID { return h.ID })...)
	for i, eventType := range sent.Schema.Events {
		found = append(found, eventDifferences(eventType, sent.Events[i], e.Events[i])...)
	}
	if sent.Avatar.Present && sent.Avatar.Value.State != e.Avatar.Value.State {
		found = append(found, named(sent.Schema.Avatar.DisplayName(), protocol.Differences(0, sent.Avatar.Value.State, e.Avatar.Value.State))...)
	}
	if len(found) == 0 {
		return protocol.Difference{}, false
	}
	return found[0], true
}

func eventDifferences(eventType protocol.EventType, sent, got []protocol.GameEvent) []protocol.Difference {
	if len(sent)+len(got) == 0 {
		return nil
	}
	name := eventType.Name
	if len(sent) != len(got) {
		return []protocol.Difference{{0, name + "_count", fmt.Sprint(len(sent)), fmt.Sprint(len(got))}}
	}
	for i := range sent {
		if sent[i].Projectile != got[i].Projectile {
			return []protocol.Difference{{0, name + "_id", fmt.Sprint(sent[i].Projectile), fmt.Sprint(got[i].Projectile)}}
		}
		if eventType.Equal(sent[i].Value, got[i].Value) {
			continue
		}
		return named(name, protocol.Differences(0, sent[i].Value, got[i].Value))
	}
	return nil
}

// named puts the name of a part of a message before those of its fields.
func named(part string, found []protocol.Difference) []protocol.Difference {
	for i := range found {
		found[i].Field = part + "_" + found[i].Field
	}
	return found
}

type datagramHeader struct {
	Epoch    protocol.Epoch
	Seq      protocol.Seq
	Tick     model.Tick
	Baseline protocol.Seq
}

func firstDifference[T comparable](list string, sent, got []T, subject func(*T) model.EntityID) []protocol.Difference {
	for i := range min(len(sent), len(got)) {
		if sent[i] != got[i] {
			return protocol.Differences(subject(&sent[i]), sent[i], got[i])
		}
	}
	if len(sent) != len(got) {
		return []protocol.Difference{{0, list, fmt.Sprint(len(sent)), fmt.Sprint(len(got))}}
	}
	return nil
}

// victim returns the entity to lose: the toughest, which will outlive the hunt for it.
func (r *Replica) victim() (chosen *entity) {
	for _, e := range r.entities.roster {
		if chosen == nil || e.Health > chosen.Health {
			chosen = e
		}
	}
	return chosen
}

// ForgetSpawn plants a fault: the replica loses one entity, as if it had never been spawned.
func (r *Replica) ForgetSpawn() {
	if e := r.victim(); e != nil {
		e.spawned, r.entities.unsettled = false, true
		delete(r.entities.byID, e.ID)
		r.entities.settle()
		r.observe(&FaultInjected{e.ID})
	}
}

// CorruptField plants a fault: it changes one field of the oldest entity, which in a game is an avatar and stays.
func (r *Replica) CorruptField() {
	if len(r.entities.roster) == 0 {
		return
	}
	const wrongBy = 7
	e := r.entities.roster[0]
	if len(r.schema.Fields) == 0 {
		e.Health += wrongBy
	} else {
		i := max(0, r.schema.Roles[model.MaxHealthField])
		f := &r.schema.Fields[i]
		// It stays in range, or the game might index by it.
		span := int64(f.Max) - int64(f.Min) + 1
		above := int64(e.Fields[i]) - int64(f.Min)
		e.Fields[i] = f.Min + int32((above+min(wrongBy, span-1))%span)
	}
	r.observe(&FaultInjected{})
}
