package protocol

import (
	"cmp"
	"slices"

	"ghostfire/snapshot/model"
)

// Viewers is a set of seats. NoSeat stands for all watchers.
type Viewers uint32

// With returns the set with one more seat.
func (v Viewers) With(seat model.Seat) Viewers { return v | 1<<(seat-model.NoSeat) }

// Has reports whether the set has a seat.
func (v Viewers) Has(seat model.Seat) bool { return v.With(seat) == v }

// VisibleFrame holds the part of a room's frames that one seat may see. The zero value is ready to use.
//
// A client's sender is given nothing else, so no message and no checksum can depend on a hidden entity. When an entity
// becomes hidden, the client sees a despawn. When it becomes visible again, the client sees a spawn with the same id.
type VisibleFrame struct{ frame Frame }

// Update returns a frame without the entities that are hidden from a seat, and without their kills, their events and
// their relayed steps. Call it with every frame. The result is valid until the next call.
func (v *VisibleFrame) Update(schema *Schema, whole *Frame, seat model.Seat) *Frame {
	if !schema.Hides {
		return whole
	}
	visible, previous := &v.frame, v.frame
	*visible = *whole
	visible.Hidden = nil
	// A killed entity has left the frame, so go by whether it was visible on the previous tick.
	visible.Kills = slices.DeleteFunc(append(previous.Kills[:0], whole.Kills...), func(id model.EntityID) bool {
		_, wasVisible := FindEntity(previous.Entities, id)
		return !wasVisible
	})
	visible.Events = slices.DeleteFunc(append(previous.Events[:0], whole.Events...), func(e GameEvent) bool { return e.Hidden.Has(seat) })
	visible.Relayed = slices.Replace(previous.Relayed, 0, len(previous.Relayed), whole.Relayed...)
	visible.Entities = previous.Entities[:0]
	for i := range whole.Entities {
		entity := &whole.Entities[i]
		if !whole.Hidden[i].Has(seat) {
			visible.Entities = append(visible.Entities, *entity)
		} else if owner := schema.AvatarSeat(entity.ID, &entity.Fields); owner >= 0 && int(owner) < len(visible.Relayed) {
			visible.Relayed[owner] = RelayedSteps{}
		}
	}
	return visible
}

// FindEntity returns the index of an entity in a list that is sorted by id, and whether the list has the entity.
func FindEntity(entities []model.Entity, id model.EntityID) (int, bool) {
	return slices.BinarySearchFunc(entities, id, func(e model.Entity, id model.EntityID) int { return cmp.Compare(e.ID, id) })
}
