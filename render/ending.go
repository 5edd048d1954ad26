package render

import (
	"fmt"
	"strings"

	"ghostfire/world"
)

// endCard sums up a run that is won or over.
func endCard(scene *Scene, area rect) card {
	view := &scene.View
	k, round := newCard(area, narrowCard), &view.Round
	won := round.State == world.Won
	if won {
		k.add(essential, span{" VICTORY ", inkPickup})
		k.add(detail, span{fmt.Sprintf("All %d sectors are clear", world.Sectors), inkText})
	} else {
		k.add(essential, span{" GAME OVER ", inkAlarm})
	}
	if cause := round.Result.Cause.String(); cause != "" {
		k.addWrapped(useful, strings.ToUpper(cause[:1])+cause[1:], inkText)
	}
	k.gap()
	seconds := int(round.Result.Time / world.Second)
	k.addWrapped(useful, fmt.Sprintf("%s in %d:%02d on %s", reach(round), seconds/60, seconds%60, round.Difficulty), inkBright)
	k.add(essential, teamScore(round, scene.hasPerson())...)
	k.gap()
	k.addResults(view)
	k.gap()
	k.addTalk(view)
	if won {
		k.addReadyPrompt(view, "Press Enter to go on for ever", "The players may go on for ever")
	} else {
		k.addReadyPrompt(view, "Press Enter to play again", "The players may play again")
	}
	return k
}

// reach counts bosses outside the campaign, as no other scenario ends.
func reach(round *world.Round) string {
	if round.Sector == 0 {
		return fmt.Sprintf("Boss %d", max(1, round.Wave))
	}
	return fmt.Sprintf("Sector %d, %s,", round.Sector, round.SectorName())
}

// teamScore calls only a run that counts a new best.
func teamScore(round *world.Round, counts bool) line {
	l := line{{"Team score ", inkText}}.number(round.TeamScore(), 0, inkBright)
	if !counts || round.Best == world.NoRecord {
		return l.text(" (bots set no record)", inkText)
	}
	if round.TeamScore() <= round.Best || round.TeamScore() == 0 {
		return l.text(", best ", inkText).number(round.Best, 0, inkText)
	}
	l = l.text("  NEW BEST", inkWarning)
	if round.Best > 0 {
		l = l.text(", was ", inkText).number(round.Best, 0, inkText)
	}
	return l
}

// addResults adds a table of the players. On a narrow card their names give way.
func (k *card) addResults(view *world.View) {
	const headings = "score kills revivals"
	round, gutter := &view.Round, " "
	if k.width == narrowCard {
		gutter = "  "
	}
	// A score may have a digit more than its heading has letters.
	scoreCells := len(gutter+"score") + 1
	killCells, revivalCells := len(gutter+"kills"), len(gutter+"revivals")
	readyCells := len(gutter + "not ready")
	nameCells := k.width - scoreCells - killCells - revivalCells - readyCells
	k.addLeft(useful, span{blanks.take(nameCells+1) + gutter + strings.ReplaceAll(headings, " ", gutter), inkText})
	for seat := range world.Seat(world.Seats) {
		row := crewLabel(view, seat, nameCells)
		row = row.number(round.Scores[seat], scoreCells, inkBright)
		row = row.number(round.Result.Kills[seat], killCells, inkBright)
		row = row.number(round.Result.Revivals[seat], revivalCells, inkBright)
		k.addLeft(essential, append(row.text(gutter, inkText), readiness(round, seat))...)
	}
}
