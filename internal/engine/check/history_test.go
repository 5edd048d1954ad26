package check

import (
	"testing"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

func TestHistoryTracksLifetimesAndPrunesOldTicks(t *testing.T) {
	h := NewHistory(&protocol.Schema{Game: protocol.Game{Seats: 2, Avatar: protocol.AvatarOf[int, int]{}}})
	const gone, back = 10, 20
	for tick := model.Tick(1); tick <= 3*HistoryLength; tick++ {
		f := protocol.Frame{Tick: tick, Avatars: []any{0, 0}}
		if tick < gone || tick >= back {
			f.Entities = []model.Entity{{ID: 7, Pos: model.Point{X: float64(tick)}, Health: int32(100 - tick/100)}}
		}
		if tick == gone {
			f.Kills = []model.EntityID{7}
		}
		h.Add(&f, []bool{tick != 30, true})
		if tick != 40 {
			continue
		}
		life := h.Lifetime(7)
		if first := life.At(gone - 1); first == life || !first.Killed || first.Pos(5).X != 5 || life.At(gone) != nil || life.At(back) != life {
			t.Errorf("the two lifetimes are %+v and %+v", first, life)
		}
		if !h.streamStateDiffers(gone-1, gone) || !h.streamStateDiffers(gone, back) || h.streamStateDiffers(gone-1, back) {
			t.Error("the stream's state must differ only while the entity is gone")
		}
		if h.Predictable(0, 29, 35) || !h.Predictable(0, 30, 35) || !h.Predictable(1, 29, 35) {
			t.Error("a late input must make only that seat unpredictable, and only on that tick")
		}
	}
	life := h.Lifetime(7)
	if h.Has(2*HistoryLength) || !h.Has(2*HistoryLength+1) || life.Pos(2*HistoryLength+1).X != float64(2*HistoryLength+1) || life.Previous != nil || len(*life.Health) > 7 {
		t.Errorf("after pruning, Oldest = %d and there are %d health versions", h.Oldest, len(*life.Health))
	}
	if since, had := life.Health.Find(87, 1250, 1400); !had || since != 1300 {
		t.Errorf("Find(87) = %d, %v, want 1300, true", since, had)
	}
	if _, had := life.Health.Find(88, 1300, 1400); had {
		t.Error("Find returned a value from before the requested range")
	}
}
