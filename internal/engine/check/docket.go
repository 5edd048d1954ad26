package check

import (
	"cmp"
	"maps"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// recurrenceTicks is the ticks that a finding must stay away to be over. A fault that a snapshot has not cured is back within a second at any rate.
const recurrenceTicks = protocol.MaxTickRate

// OpenFindings gathers what is found on each tick into findings that have a start and an end. Its zero value is ready.
type OpenFindings struct {
	open map[findingKey]*Finding
}

type findingKey struct {
	class      Class
	entity     model.EntityID
	projectile model.ProjectileID
	name       string // of a thing with no id
	field      string
}

// Add takes something that is wrong on f.Tick, and reports whether that is news.
func (d *OpenFindings) Add(f *Finding) (isNew bool) {
	key := findingKey{class: f.Class, entity: f.Entity, projectile: f.Projectile, field: f.Field}
	if f.Entity == 0 && f.Projectile == 0 {
		key.name = f.Kind
	}
	known := d.open[key]
	if known == nil {
		if d.open == nil {
			d.open = map[findingKey]*Finding{}
		}
		d.open[key] = f
		known = f
	}
	known.LastSeen = max(known.LastSeen, f.Tick)
	known.HealedAt, known.HealedBy = 0, ""
	known.snapshot = ""
	return known == f
}

// Advance says that everything up to a tick has been filed. Snapshot, unless it is empty, names one that has just come.
func (d *OpenFindings) Advance(tick model.Tick, snapshot string) {
	maps.DeleteFunc(d.open, func(_ findingKey, f *Finding) bool {
		// Several pictures may share a tick, so the one with the snapshot may not be the first to show a cure.
		f.snapshot = cmp.Or(snapshot, f.snapshot)
		if f.LastSeen >= tick {
			return false
		}
		// Decoding goes wrong only now and then, and stays wrong until a snapshot empties the baselines.
		if f.HealedAt == 0 && (f.snapshot != "" || !f.isDecoding()) {
			f.HealedAt, f.HealedBy = tick, f.snapshot
		}
		return f.HealedAt != 0 && tick > f.HealedAt+recurrenceTicks
	})
}

// AllHealed reports whether every finding has been healed.
func (d *OpenFindings) AllHealed() bool {
	for _, f := range d.open {
		if f.HealedAt == 0 {
			return false
		}
	}
	return true
}
