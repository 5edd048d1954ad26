package render

import (
	"cmp"
	"math"
	"strings"

	"ghostfire/world"
)

// This file has what every page says of the two players.

const botName = "bot"

var (
	unnamedPilots = [world.Seats]string{"player 1", "player 2"}
	seatTags      = [world.Seats]string{" #1", " #2"}
)

// pilotName has a tag for a player who could be taken for the bot, or for the other.
func pilotName(round *world.Round, seat world.Seat) (name, tag string) {
	pilot, other := round.Players[seat], round.Players[1-seat]
	if pilot.Presence == world.Vacant {
		return botName, ""
	}
	name = cmp.Or(pilot.Name, unnamedPilots[seat])
	if strings.EqualFold(name, botName) || other.Presence != world.Vacant && strings.EqualFold(name, other.Name) {
		return name, seatTags[seat]
	}
	return name, ""
}

// shortName is a pilot's name and tag in so many cells.
func shortName(round *world.Round, seat world.Seat, cells int) string {
	name, tag := pilotName(round, seat)
	return shorten(name, min(cells, maxNameCells)-len(tag)) + tag
}

// crewName returns a seat's name, in its colour.
func crewName(view *world.View, seat world.Seat) span {
	return span{shortName(&view.Round, seat, maxNameCells), crewLookOf(view, seat).trim}
}

// crewLabel starts a row of a table with a seat's ship and name, in so many cells.
func crewLabel(view *world.View, seat world.Seat, cells int) line {
	look := crewLookOf(view, seat)
	return line{{look.icon + " ", look.trim}}.padded(shortName(&view.Round, seat, cells-3), cells-2, look.trim)
}

// labelCells is room for a ship, the longest name, and a blank after each.
const labelCells = maxNameCells + 3

// readiness says whether a seat keeps the other waiting.
func readiness(round *world.Round, seat world.Seat) span {
	switch presence := round.Players[seat].Presence; {
	case presence == world.Away:
		return span{"away", inkText}
	case presence == world.Vacant, round.Seats[seat].Ready:
		return span{"READY", inkBright}
	default:
		return span{"not ready", inkText}
	}
}

// addTalk adds what each player has just called, or else typed.
func (k *card) addTalk(view *world.View) {
	for seat := range world.Seat(world.Seats) {
		crew, name := &view.Round.Seats[seat], crewName(view, seat)
		said := cmp.Or(crew.Callout.String(), crew.Chat)
		if said == "" {
			continue
		}
		need := useful
		for _, row := range wrapRows(name.text+": "+said, k.width, name.ink) {
			k.add(need, row)
			need = detail
		}
	}
}

// addReadyPrompt says what Enter does, or who is waited for. A watcher is told what the players are deciding.
func (k *card) addReadyPrompt(view *world.View, toPlayer, toWatcher string) {
	prompt := toPlayer
	switch {
	case view.Seat == world.NoSeat:
		prompt = toWatcher
	case view.Round.Seats[view.Seat].Ready:
		prompt = "Waiting for " + crewName(view, 1-view.Seat).text
	}
	k.gap()
	k.addWrapped(essential, prompt, inkWarning)
}

// secondsLeft rounds up the time until a countdown or the picking ends. The picture may reach that before the news does.
func secondsLeft(view *world.View) int {
	return max(1, int(math.Ceil(float64(world.FracTick(view.Round.Deadline)-view.Time)/world.TickRate)))
}
