package shooter

import (
	"slices"
	"testing"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// shownLines gives a chat log one view, and then an empty view every half second. It returns the line that seat 0 shows
// in each frame. The round is in the given state in that frame.
func shownLines(first protocol.View, states ...world.RoundState) (shown []string) {
	var log chatLog
	view := &first
	for i, state := range states {
		round := world.Round{State: state}
		round.Players[0].Presence = world.Present
		log.update(time.Duration(i)*chatInterval/2, view, &round)
		shown = append(shown, round.Seats[0].Chat)
		view = &protocol.View{}
	}
	return shown
}

func TestChatLogShowsEveryLine(t *testing.T) {
	const lobby, fight = world.Lobby, world.Playing
	two := []any{chatLine{Text: "left"}, chatLine{Text: "right"}}
	for name, test := range map[string]struct {
		view   protocol.View
		states []world.RoundState
		want   []string
	}{
		"lines that arrive together get a second each": {
			protocol.View{Messages: two}, []world.RoundState{lobby, lobby, lobby, lobby, lobby}, []string{"left", "left", "right", "right", "right"},
		},
		"lines wait for the end of a fight": {
			protocol.View{Messages: two}, []world.RoundState{fight, fight, lobby, lobby, lobby}, []string{"", "", "left", "left", "right"},
		},
		"the sender sees that a line was lost": {
			protocol.View{Undelivered: two[:1]}, []world.RoundState{lobby}, []string{"(not delivered) left"},
		},
	} {
		if got := shownLines(test.view, test.states...); !slices.Equal(got, test.want) {
			t.Errorf("%s: the frames show %q, want %q", name, got, test.want)
		}
	}
}
