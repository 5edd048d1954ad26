package render

import "ghostfire/world"

func pauseCard(scene *Scene, area rect) card {
	view := &scene.View
	k, by := newCard(area, narrowCard), view.Round.PausedBy
	k.add(essential, span{" PAUSED ", inkBanner})
	k.gap()
	switch by {
	case world.NoSeat:
		k.add(essential, span{"The game paused while everyone was away", inkText})
	case view.Seat:
		k.add(essential, span{"You paused the game", inkText})
	default:
		k.add(essential, crewName(view, by), span{" paused the game", inkText})
	}
	k.gap()
	k.addTalk(view)
	prompt := "Press P or Enter to go on"
	if scene.Device == Touchscreen {
		prompt = "Press Enter to go on"
	}
	k.addReadyPrompt(view, prompt, "Either player can go on")
	return k
}
