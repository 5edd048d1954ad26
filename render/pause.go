package render

import "ghostfire/world"

func pauseCard(view *world.View, area rect) card {
	k, by := newCard(area, narrowCard), view.Round.PausedBy
	k.add(essential, span{" PAUSED ", inkBanner})
	k.gap()
	if by == view.Seat {
		k.add(essential, span{"You paused the game", inkText})
	} else {
		k.add(essential, crewName(view, by), span{" paused the game", inkText})
	}
	k.gap()
	k.addTalk(view)
	k.addReadyPrompt(view, "Press P or Enter to go on", "Either player can go on")
	return k
}
