package client

import (
	"testing"

	"ghostfire/snapshot/model"
)

func TestAHealthThatOvertakesADespawnIsKeptForTheNextSpawn(t *testing.T) {
	const id, despawnTick, rate = 7, 20, 45
	for healthTick, wantKept := range map[model.Tick]bool{despawnTick - 1: false, despawnTick + 5: true} {
		table := entityTable{byID: map[model.EntityID]*entity{}}
		e := table.add(id, 1)
		e.Health, e.healthTick = 3, healthTick
		table.despawn(id, despawnTick, rate)
		kept := table.byID[id]
		if (kept != nil) != wantKept || wantKept && (kept.Health != 3 || kept.seenAt != healthTick) {
			t.Errorf("with a health of tick %d, the table keeps %+v", healthTick, kept)
		}
	}
}
