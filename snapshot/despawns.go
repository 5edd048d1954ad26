package snapshot

import "ghostfire/world"

// A despawn is remembered for far longer than a datagram may be late, or until so many have followed it.
const (
	despawnMemory = 10 * world.Second
	maxDespawns   = 1 << 18
)

// despawns is the ids that have left lately. Its zero value is ready.
type despawns struct {
	ticks map[world.EntityID]world.Tick
	queue []despawn // oldest first
}

type despawn struct {
	id   world.EntityID
	tick world.Tick
}

func (d *despawns) add(id world.EntityID, tick world.Tick) {
	if d.ticks == nil {
		d.ticks = map[world.EntityID]world.Tick{}
	}
	for ; len(d.queue) >= maxDespawns || len(d.queue) > 0 && d.queue[0].tick < tick-despawnMemory; d.queue = d.queue[1:] {
		if oldest := d.queue[0]; d.ticks[oldest.id] == oldest.tick {
			delete(d.ticks, oldest.id)
		}
	}
	d.ticks[id], d.queue = tick, append(d.queue, despawn{id, tick})
}
