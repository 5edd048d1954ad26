package snapshot

import (
	"cmp"
	"slices"
	"time"

	"ghostfire/snapshot/motion"
	"ghostfire/world"
)

// entity is what a client knows of one id.
type entity struct {
	id      world.EntityID
	spawned bool       // the stream has described it; until then it is decoded but not drawn
	seenAt  world.Tick // when a datagram first spoke of it
	traits  world.Traits

	health     int32
	healthTick world.Tick
	hurtUntil  time.Duration

	drawn    world.Point // where the last frame had it
	ease     world.Point // what is left of the corrections to its forecast
	forecast forecast
	track    track
}

func (e *entity) isTarget() bool { return e.track.count > 0 && e.traits.Kind.Role() == world.Enemy }

// entities is the client's roster. Its zero value is ready for replace.
type entities struct {
	byID      map[world.EntityID]*entity
	roster    []*entity // those spawned, by rising id
	strangers []*entity // those that a datagram spoke of first
	despawned despawns
	unsettled bool
}

// mention returns the entity that a datagram of the given tick speaks of, or nil if it had left by then.
func (es *entities) mention(id world.EntityID, tick world.Tick) *entity {
	e := es.byID[id]
	if e != nil && tick >= e.seenAt {
		return e
	}
	if left, ok := es.despawned.ticks[id]; ok && tick < left {
		return nil
	}
	if e == nil && len(es.strangers) < motion.MaxSlots {
		e = &entity{id: id, seenAt: tick}
		es.byID[id], es.strangers = e, append(es.strangers, e)
	}
	return e
}

// spawn adds an entity to the roster. Call settle after a run of spawns and despawns.
func (es *entities) spawn(change *Change, tick world.Tick) {
	e := es.byID[change.ID]
	if e == nil {
		e = &entity{id: change.ID, seenAt: tick}
		es.byID[e.id] = e
	}
	if !e.spawned {
		e.spawned, es.roster, es.unsettled = true, append(es.roster, e), true
	}
	if e.traits = change.Traits; tick >= e.healthTick {
		e.health, e.healthTick = change.Health, tick
	}
}

func (es *entities) despawn(id world.EntityID, tick world.Tick) {
	es.despawned.add(id, tick)
	e := es.byID[id]
	if e == nil {
		return
	}
	e.spawned, es.unsettled = false, true
	delete(es.byID, id)
	// A trace may bring an id back, and its motion may have overtaken the stream.
	if e.track.count > 0 && e.track.back(0).tick >= tick {
		again := *e
		again.seenAt = e.track.back(0).tick
		es.byID[id], es.strangers = &again, append(es.strangers, &again)
	}
}

func (es *entities) settle() {
	if !es.unsettled {
		return
	}
	es.unsettled = false
	es.roster = slices.DeleteFunc(es.roster, func(e *entity) bool { return !e.spawned })
	slices.SortFunc(es.roster, func(a, b *entity) int { return cmp.Compare(a.id, b.id) })
	es.strangers = slices.DeleteFunc(es.strangers, func(e *entity) bool { return e.spawned || es.byID[e.id] != e })
}

// replace makes the roster that of a snapshot.
func (es *entities) replace(spawns []Change, tick world.Tick) {
	old := es.byID
	*es = entities{byID: make(map[world.EntityID]*entity, len(spawns))}
	for i := range spawns {
		if e := old[spawns[i].ID]; e != nil && es.byID[e.id] == nil {
			e.spawned, es.byID[e.id] = false, e
		}
		es.spawn(&spawns[i], tick)
	}
	es.settle()
}

// overdue returns an id whose spawn should have come by the stream's given tick, or 0.
func (es *entities) overdue(tick world.Tick) world.EntityID {
	for _, e := range es.strangers {
		if e.seenAt <= tick {
			return e.id
		}
	}
	return 0
}
