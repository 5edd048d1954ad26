package client

import (
	"time"

	"ghostfire/snapshot/model"
)

// A despawn is remembered for far longer than a datagram may be late, or until so many have followed it.
const (
	despawnMemory = 10 * time.Second
	maxDespawns   = 1 << 18
)

// despawns is the ids that have left lately. Its zero value is ready.
type despawns struct {
	ticks map[model.EntityID]model.Tick
	queue []despawn // oldest first
}

type despawn struct {
	id   model.EntityID
	tick model.Tick
}

func (d *despawns) add(id model.EntityID, tick model.Tick, rate model.Rate) {
	if d.ticks == nil {
		d.ticks = map[model.EntityID]model.Tick{}
	}
	forgotten := tick - rate.TickAt(despawnMemory)
	for len(d.queue) >= maxDespawns || len(d.queue) > 0 && d.queue[0].tick < forgotten {
		if oldest := d.queue[0]; d.ticks[oldest.id] == oldest.tick {
			delete(d.ticks, oldest.id)
		}
		d.queue = d.queue[1:]
	}
	d.ticks[id] = tick
	d.queue = append(d.queue, despawn{id, tick})
}
