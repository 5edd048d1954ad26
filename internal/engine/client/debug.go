package client

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// differences compares the entity table with the host's entities, which must be in order of increasing id.
// It lists the entities that only one side has, and the fields that differ in the entities that both have.
func (r *Replica) differences(host iter.Seq2[model.EntityID, *model.Fields]) (found []protocol.Difference) {
	// Walk both sorted lists together. rest is the part of the client's list that has not been compared yet.
	rest := r.entities.list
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

// datagramHeader holds the header fields that FirstDifference compares. The field names appear in its results.
type datagramHeader struct {
	Epoch    protocol.Epoch
	Seq      protocol.Seq
	Tick     model.Tick
	Baseline protocol.Seq
}

// FirstDifference compares the decoded update with the update that the host sent.
// It returns the first difference, or false if they are equal.
func (e *Received) FirstDifference(sent *protocol.Message) (protocol.Difference, bool) {
	header := func(m *protocol.Message) datagramHeader { return datagramHeader{m.Epoch, m.Seq, m.Tick, m.Acked} }
	// Compare the header, the position samples, the healths, the events and the player's avatar, in that order.
	var found []protocol.Difference
	if header(sent) != header(e.Message) {
		found = protocol.Differences(0, header(sent), header(e.Message))
	}
	found = append(found, listDifferences("samples", sent.Samples, e.Samples, func(s *motion.Sample) model.EntityID { return model.EntityID(s.ID) })...)
	found = append(found, listDifferences("healths", sent.Healths, e.Healths, func(h *protocol.Health) model.EntityID { return h.ID })...)
	for i, eventType := range sent.Schema.Events {
		found = append(found, eventDifferences(eventType, sent.Events[i], e.Events[i])...)
	}
	if sent.Avatar.Present && sent.Avatar.Value.State != e.Avatar.Value.State {
		found = append(found, prefixedDifferences(sent.Schema.DisplayName(), sent.Avatar.Value.State, e.Avatar.Value.State)...)
	}
	if len(found) == 0 {
		return protocol.Difference{}, false
	}
	return found[0], true
}

// listDifferences compares a list that the host sent with the list that the client decoded. It describes the first pair
// of elements that differ. If there is no such pair but the lengths differ, it reports the lengths under the given name.
func listDifferences[T comparable](name string, sent, got []T, entityOf func(*T) model.EntityID) []protocol.Difference {
	for i := range min(len(sent), len(got)) {
		if sent[i] != got[i] {
			return protocol.Differences(entityOf(&sent[i]), sent[i], got[i])
		}
	}
	if len(sent) != len(got) {
		return oneDifference(name, len(sent), len(got))
	}
	return nil
}

// eventDifferences compares the events that the host sent with the events that the client decoded. It reports unequal
// counts, or else the first pair of events whose projectile ids or values differ.
func eventDifferences(eventType protocol.EventType, sent, got []protocol.GameEvent) []protocol.Difference {
	if len(sent) != len(got) {
		return oneDifference(eventType.Name+"_count", len(sent), len(got))
	}
	for i := range sent {
		if sent[i].Projectile != got[i].Projectile {
			return oneDifference(eventType.Name+"_id", sent[i].Projectile, got[i].Projectile)
		}
		if !eventType.Equal(sent[i].Value, got[i].Value) {
			return prefixedDifferences(eventType.Name, sent[i].Value, got[i].Value)
		}
	}
	return nil
}

// oneDifference returns a difference in a single field that belongs to no entity.
func oneDifference(field string, sent, got any) []protocol.Difference {
	return []protocol.Difference{{Field: field, Host: fmt.Sprint(sent), Client: fmt.Sprint(got)}}
}

// prefixedDifferences compares two values field by field, and puts prefix before the name of each field that differs.
func prefixedDifferences(prefix string, sent, got any) []protocol.Difference {
	found := protocol.Differences(0, sent, got)
	for i := range found {
		found[i].Field = prefix + "_" + found[i].Field
	}
	return found
}

// ForgetSpawn injects a fault: it removes an entity, as if its spawn had been lost. It picks
// the entity with the most health, which is the most likely to live until the loss is detected.
func (r *Replica) ForgetSpawn() {
	if len(r.entities.list) == 0 {
		return
	}
	e := slices.MaxFunc(r.entities.list, func(a, b *entity) int { return cmp.Compare(a.Health, b.Health) })
	r.entities.remove(e)
	r.entities.rebuildLists()
	r.observe(&FaultInjected{e.ID})
}

// CorruptField injects a fault: it changes one field of the entity with the lowest id, or its health if the game
// has no fields. That entity is normally an avatar, so it lives until the change is detected.
func (r *Replica) CorruptField() {
	if len(r.entities.list) == 0 {
		return
	}
	const wrongBy = 7 // any nonzero amount would do
	e := r.entities.list[0]
	if len(r.schema.Fields) == 0 {
		e.Health += wrongBy
	} else {
		// Use the max health field, or the first field if the game has none.
		i := max(0, r.schema.Roles[model.MaxHealthField])
		field := &r.schema.Fields[i]
		// Wrap around within the field's range, because the game may use the value as an index.
		size := int64(field.Max) - int64(field.Min) + 1
		aboveMin := int64(e.Fields[i]) - int64(field.Min)
		e.Fields[i] = field.Min + int32((aboveMin+min(wrongBy, size-1))%size)
	}
	r.observe(&FaultInjected{})
}
