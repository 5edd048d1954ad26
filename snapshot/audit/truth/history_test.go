package truth

import (
	"testing"

	"ghostfire/world"
)

func TestAHistoryKeepsLivesAndForgetsOldOnes(t *testing.T) {
	var h History
	const gone, back = 10, 20
	for tick := world.Tick(1); tick <= 3*Length; tick++ {
		f := world.Frame{Tick: tick}
		if tick < gone || tick >= back {
			f.Entities = []world.Entity{{ID: 7, Pos: world.Vec{X: world.Length(tick) * world.Px}, Health: int32(100 - tick/100)}}
		}
		if tick == gone {
			f.Kills = []world.EntityID{7}
		}
		h.Add(&f, [world.Seats]bool{tick != 30, true})
		if tick != 40 {
			continue
		}
		life := h.Life(7)
		if first := life.On(gone - 1); first == life || !first.Killed || first.Pos(5).X != 5 || life.On(gone) != nil || life.On(back) != life {
			t.Errorf("the two lives are %+v and %+v", first, life)
		}
		if h.Foreseeable(0, 29, 35) || !h.Foreseeable(0, 30, 35) || !h.Foreseeable(1, 29, 35) {
			t.Error("one late input makes only its own ship and its own tick a surprise")
		}
	}
	life := h.Life(7)
	if h.Has(2*Length) || !h.Has(2*Length+1) || life.Pos(2*Length+1).X != float64(2*Length+1) || life.Earlier != nil || len(life.Health) > 7 {
		t.Errorf("at the end it has the ticks from %d, and %d healths", h.Oldest, len(life.Health))
	}
	if since, had := life.Health.Had(87, 1250, 1400); !had || since != 1300 {
		t.Errorf("it had 87 from tick %d: %v", since, had)
	}
	if _, had := life.Health.Had(88, 1300, 1400); had {
		t.Error("a value from before the first tick asked for counts")
	}
}

func TestABulletThatLeavesTheArenaIsNotRemoved(t *testing.T) {
	var h History
	fan := world.Volley{ID: 1, Pattern: world.Fan, Seat: world.NoSeat, Fired: 5, Origin: world.Vec{X: world.ArenaWidth - 30*world.Px, Y: 300 * world.Px}}
	for tick := world.Tick(1); tick <= 20; tick++ {
		switch tick {
		case 8:
			fan.Gone = 1
		case 19:
			fan.Gone = fan.Pattern.All()
		}
		h.Add(&world.Frame{Tick: tick, Volleys: []world.Volley{fan}}, [world.Seats]bool{})
	}
	// It flies 150 px a second, so the middle one takes 9 ticks over 30 px.
	if b := h.Volley(1).Bullets; b[0].Removed != 8 || b[1].Removed != Never || b[1].Leaves < 14 || b[1].Leaves > 14.1 {
		t.Errorf("got %+v", b)
	}
}
