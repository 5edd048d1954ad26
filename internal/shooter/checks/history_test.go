package checks

import (
	"testing"

	"ghostfire/internal/engine/check"
	"ghostfire/world"
)

func TestABulletThatLeavesTheArenaIsNotRemoved(t *testing.T) {
	var s shotHistory
	fan := world.Volley{ID: 1, Pattern: world.Fan, Seat: world.NoSeat, Fired: 5, Origin: world.Vec{X: world.ArenaWidth - 30*world.Px, Y: 300 * world.Px}}
	for tick := world.Tick(1); tick <= 20; tick++ {
		switch tick {
		case 8:
			fan.Removed = 1
		case 19:
			fan.Removed = fan.Pattern.FullMask()
		}
		s.addVolleys(&world.Frame{Tick: tick, Volleys: []world.Volley{fan}})
	}
	// The bullets move 150 px a second, so the middle bullet takes 9 ticks to cover 30 px.
	if b := s.volley(1).Bullets; b[0].Removed != 8 || b[1].Removed != check.Never || b[1].Leaves < 14 || b[1].Leaves > 14.1 {
		t.Errorf("got %+v", b)
	}
}
