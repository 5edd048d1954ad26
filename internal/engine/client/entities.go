package client

import (
	"cmp"
	"slices"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// entity is what a client knows of one id.
type entity struct {
	model.Sprite // as the last frame had it, but for what has arrived since

	spawned    bool       // the stream has described it; until then it is decoded but not drawn
	seenAt     model.Tick // when a datagram first spoke of it
	healthTick model.Tick
	// ahead is how much later than their updates its fixes hold, which is 0 unless its path is settled.
	ahead    model.Tick
	partner  model.Seat  // whose avatar it is, or NoSeat if it is nobody's or the player's own
	ease     model.Point // what is left of the corrections to where it is guessed to be
	arc      segment
	course   protocol.RelayedSteps // of a partner
	track    track
	forecast extrapolator
}

// addSample reports whether the sample is the newest.
func (e *entity) addSample(tick model.Tick, s *motion.Sample) bool {
	newest := e.track.add(tick, s)
	// After an outage a settled path goes on from far away. To wait for a jump there would freeze it for longer.
	if newest && e.ahead > 0 && e.track.count > 1 && tick-e.track.back(1).tick > e.ahead {
		e.track.back(0).jump = false
	}
	e.SampleTick = e.track.back(0).tick + e.ahead
	if tick <= e.arc.reach {
		e.arc = segment{}
	}
	return newest
}

func newEntity(id model.EntityID, tick model.Tick) *entity {
	return &entity{Sprite: model.Sprite{ID: id}, seenAt: tick, partner: model.NoSeat}
}

// entities is the client's roster. Its zero value is ready for replace.
type entities struct {
	byID      map[model.EntityID]*entity
	roster    []*entity // those spawned, by rising id
	strangers []*entity // those that a datagram spoke of first
	despawned despawns
	unsettled bool
}

// mention returns the entity that a datagram of the given tick speaks of, or nil if it had left by then.
func (es *entities) mention(id model.EntityID, tick model.Tick) *entity {
	e := es.byID[id]
	if e != nil && tick >= e.seenAt {
		return e
	}
	if left, ok := es.despawned.ticks[id]; ok && tick < left {
		return nil
	}
	if e == nil && len(es.strangers) < motion.MaxSlots {
		e = newEntity(id, tick)
		es.addStranger(e)
	}
	return e
}

func (es *entities) addStranger(e *entity) {
	es.byID[e.ID] = e
	es.strangers = append(es.strangers, e)
}

// spawn adds an entity to the roster. Call settle after a run of spawns and despawns.
func (es *entities) spawn(change *protocol.Change, tick model.Tick, classify func(*entity)) {
	e := es.byID[change.ID]
	if e == nil {
		e = newEntity(change.ID, tick)
		es.byID[e.ID] = e
	}
	if !e.spawned {
		e.spawned = true
		es.roster = append(es.roster, e)
		es.unsettled = true
	}
	e.Fields = change.Fields
	classify(e)
	if tick >= e.healthTick {
		e.Health, e.healthTick = change.Health, tick
	}
}

func (es *entities) despawn(id model.EntityID, tick model.Tick, rate model.Rate) {
	es.despawned.add(id, tick, rate)
	e := es.byID[id]
	if e == nil {
		return
	}
	e.spawned, es.unsettled = false, true
	delete(es.byID, id)
	// A game may bring an id back, and its motion may have overtaken the stream.
	if e.track.count > 0 && e.track.back(0).tick >= tick {
		again := *e
		again.seenAt = e.track.back(0).tick
		es.addStranger(&again)
	}
}

func (es *entities) settle() {
	if !es.unsettled {
		return
	}
	es.unsettled = false
	es.roster = slices.DeleteFunc(es.roster, func(e *entity) bool { return !e.spawned })
	slices.SortFunc(es.roster, func(a, b *entity) int { return cmp.Compare(a.ID, b.ID) })
	es.strangers = slices.DeleteFunc(es.strangers, func(e *entity) bool { return e.spawned || es.byID[e.ID] != e })
}

// replace makes the roster that of a snapshot.
func (es *entities) replace(spawns []protocol.Change, tick model.Tick, classify func(*entity)) {
	old := es.byID
	*es = entities{byID: make(map[model.EntityID]*entity, len(spawns))}
	for i := range spawns {
		if e := old[spawns[i].ID]; e != nil && es.byID[e.ID] == nil {
			e.spawned, es.byID[e.ID] = false, e
		}
		es.spawn(&spawns[i], tick, classify)
	}
	es.settle()
}

// overdue returns an id whose spawn should have come by the stream's given tick, or 0.
func (es *entities) overdue(tick model.Tick) model.EntityID {
	for _, e := range es.strangers {
		if e.seenAt <= tick {
			return e.ID
		}
	}
	return 0
}
