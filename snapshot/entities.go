package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ghostfire/snapshot/motion"
	"ghostfire/world"
)

// despawnMemory is how long a despawned id is remembered.
// It is far longer than a datagram may be late.
const despawnMemory = 10 * world.Second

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
	despawned map[world.EntityID]world.Tick
	unsettled bool
}

// mention returns the entity that a datagram of the given tick speaks of, or nil if it had left by then.
func (es *entities) mention(id world.EntityID, tick world.Tick) *entity {
	e := es.byID[id]
	if e != nil && tick >= e.seenAt {
		return e
	}
	if left, ok := es.despawned[id]; ok && tick < left {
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
	es.despawned[id] = tick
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
	*es = entities{byID: make(map[world.EntityID]*entity, len(spawns)), despawned: map[world.EntityID]world.Tick{}}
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

// forget bounds the memory of despawns.
func (es *entities) forget(tick world.Tick) {
	maps.DeleteFunc(es.despawned, func(_ world.EntityID, left world.Tick) bool {
		return left < tick-despawnMemory || len(es.despawned) > maxChanges
	})
}

// differences lists what a snapshot's spawns would change.
func (es *entities) differences(spawns []Change) (found []Difference) {
	rest := es.roster
	for i := range spawns {
		spawn := &spawns[i]
		for ; len(rest) > 0 && rest[0].id < spawn.ID; rest = rest[1:] {
			found = append(found, Existence(rest[0].id, false))
		}
		if len(rest) == 0 || rest[0].id != spawn.ID {
			found = append(found, Existence(spawn.ID, true))
			continue
		}
		found, rest = append(found, Differences(spawn.ID, spawn.Traits, rest[0].traits)...), rest[1:]
	}
	for _, e := range rest {
		found = append(found, Existence(e.id, false))
	}
	return found
}
