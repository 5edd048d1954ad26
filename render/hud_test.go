package render

import (
	"strings"
	"testing"

	"ghostfire/render/term"
	"ghostfire/world"
)

// lateView has the longest names and figures of a run.
func lateView() world.View {
	view := quietView()
	round := &view.Round
	round.Sector, round.Stage, round.SpareLives = 4, 3, 2
	round.Scores, round.Best = [world.Seats]int32{100_000, 23_456}, 234_567
	round.Seats[0].Perks = 1<<world.TailGunner | 1<<world.Reprisal | 1<<world.Medic | 1<<world.Blade
	return view
}

func TestTheGaugesTellTheWholeRun(t *testing.T) {
	view := lateView()
	small := strings.Join(Text(&view, standard), "\n")
	wantText(t, small, "4 The Graveyard", "WAVE 3/6 Scavengers", "SPARES 2", "SCORE 123456", "BEST 234567", "Tai", "Rep", "Med", "Bla")
	large := strings.Join(Text(&view, term.Size{Columns: 200, Rows: 56}), "\n")
	wantText(t, large, "Tail gun Reprisal Medic Blade")

	view.Sprites = append(view.Sprites, world.Sprite{ID: 9, Traits: world.Traits{Kind: world.KindLancer, Phase: 2, Status: world.Exposed}})
	wantText(t, Text(&view, standard)[1], "THE LANCER 2/3", "EXPOSED", "SPARES 2", "SCORE 123456")
}

func TestAHitFlashesTheWallsOfItsPlayerOnly(t *testing.T) {
	view := quietView()
	view.ShipSprite(0).Hurt = true
	for seat, want := range []ink{inkAlarm, inkFaint} {
		view.Seat = world.Seat(seat)
		c := canvas{new(term.Grid)}
		c.Reset(standard)
		drawView(&c, c.bounds(), &view)
		if got := c.At(standard.Columns/2, 1).Style; got != want {
			t.Errorf("seat %d sees ink %d, want %d", seat, got, want)
		}
	}
}

func TestTheWaveStaysWithinItsBounds(t *testing.T) {
	view := lateView()
	view.Round.Stage = view.Round.Stages() + 1
	wantText(t, Text(&view, standard)[1], "WAVE 6/6")
	view.Round.Sector, view.Round.Wave = 0, 0
	wantText(t, Text(&view, standard)[1], "WAVE 1 ")
}
