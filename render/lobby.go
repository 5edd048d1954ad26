package render

import (
	"slices"

	"ghostfire/world"
)

// drawLobby has no frame, which would be copied with the invite.
func drawLobby(c *canvas, area rect, scene *Scene) {
	view, k := &scene.View, newCard(area, area.width)
	k.add(detail, span{"Difficulty: ", inkText}, span{view.Round.Difficulty.String(), inkBright})
	for seat := range world.Seat(world.Seats) {
		state := readiness(&view.Round, seat)
		if view.Round.Players[seat].Presence == world.Vacant {
			state = span{"seat open", inkText}
		}
		k.add(useful, crewLabel(view, seat, labelCells).padded(state.text, len("not ready"), state.ink)...)
	}
	k.gap()
	access, _ := scene.access()
	k.addAccess(access)
	k.gap()
	k.addTalk(view)
	prompt := "Press Enter when you are ready."
	if view.Seat != world.NoSeat && view.Round.Players[1-view.Seat].Presence == world.Vacant {
		prompt = "Waiting for a partner. Press Enter to start with a bot."
	}
	k.addReadyPrompt(view, prompt, "Waiting for the players to be ready.")

	title := newCard(area, area.width)
	for _, row := range titleRows(c, area, len(k.rows)+1) {
		title.add(spacing, row)
	}
	title.add(spacing)
	k.rows = slices.Concat(title.rows, k.rows)
	k.drawBare(c, area)
}

// addAccess pads an invite's lines to one width, so that they are centred as a block. The first line is the one to copy.
func (k *card) addAccess(lines []string) {
	block := card{}
	for _, text := range lines {
		for _, row := range wrapRows(text, k.width, inkBright) {
			block.width = max(block.width, textWidth(row.text))
		}
	}
	for i, text := range lines {
		need := detail
		if i == 0 {
			need = essential
		} else if text == "" {
			need = spacing
		}
		for _, row := range wrapRows(text, k.width, inkBright) {
			block.addLeft(need, row)
		}
	}
	k.rows = append(k.rows, block.rows...)
}
