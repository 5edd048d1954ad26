package check

import (
	"cmp"
	"maps"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// recurrenceTicks is how long a finding must stay absent before it is closed. A problem that a snapshot did not cure
// shows again within a second, and this is at least a second at any tick rate.
const recurrenceTicks = protocol.MaxTickRate

// OpenFindings merges repeated reports of the same problem into one finding with a start and an end. The zero value is
// ready to use.
type OpenFindings struct {
	open map[findingKey]*Finding
}

type findingKey struct {
	class      Class
	entity     model.EntityID
	projectile model.ProjectileID
	name       string // for a subject that has no ID
	field      string
}

// Add records that something is wrong on f.Tick. It reports whether f is a new finding rather than a repeat of an open
// finding.
func (o *OpenFindings) Add(f *Finding) (isNew bool) {
	key := findingKey{class: f.Class, entity: f.Entity, projectile: f.Projectile, field: f.Field}
	if f.Entity == 0 && f.Projectile == 0 {
		key.name = f.Kind
	}
	known := o.open[key]
	if known == nil {
		if o.open == nil {
			o.open = map[findingKey]*Finding{}
		}
		o.open[key] = f
		known = f
	}
	known.LastSeen = max(known.LastSeen, f.Tick)
	known.HealedAt, known.HealedBy = 0, ""
	known.snapshot = ""
	return known == f
}

// Advance marks the findings that were not reported on the given tick as healed, and closes findings that have stayed
// healed. Call it after all of the tick's findings have been added. Snapshot describes a snapshot that has just been
// applied, or is "".
func (o *OpenFindings) Advance(tick model.Tick, snapshot string) {
	maps.DeleteFunc(o.open, func(_ findingKey, f *Finding) bool {
		// Several frames can share a tick, so the cure may show only in a later frame than the snapshot.
		f.snapshot = cmp.Or(snapshot, f.snapshot)
		if f.LastSeen >= tick {
			return false
		}
		// A decoding error shows only intermittently, but it lasts until a snapshot resets the baselines.
		if f.HealedAt == 0 && (f.snapshot != "" || !f.isDecoding()) {
			f.HealedAt, f.HealedBy = tick, f.snapshot
		}
		return f.HealedAt != 0 && tick > f.HealedAt+recurrenceTicks
	})
}

// AllHealed reports whether every open finding has healed.
func (o *OpenFindings) AllHealed() bool {
	for _, f := range o.open {
		if f.HealedAt == 0 {
			return false
		}
	}
	return true
}
