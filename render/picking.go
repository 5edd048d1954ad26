package render

import (
	"fmt"

	"ghostfire/world"
)

func pickingCard(view *world.View, area rect) card {
	k, round := newCard(area, wideCard), &view.Round
	title := " BOSS DESTROYED "
	if round.Sector > 0 {
		title = fmt.Sprintf(" SECTOR %d CLEARED ", round.Sector)
	}
	k.add(useful, span{title, inkPickup})
	k.gap()
	if view.Seat != world.NoSeat {
		k.addOffers(&round.Seats[view.Seat])
		k.gap()
	}
	for seat := range world.Seat(world.Seats) {
		if seat != view.Seat {
			k.add(useful, pickOf(view, seat, k.width)...)
		}
	}
	k.addNextSector(*round, roomyIn(area))
	k.gap()
	k.addTalk(view)
	k.add(essential, span{pickingPrompt(view), inkWarning})
	return k
}

// addOffers lists them as a table, or on a narrow card as paragraphs.
func (k *card) addOffers(crew *world.SeatState) {
	const nameCells = len(" 1  Tail gun  ")
	for i, perk := range crew.Offers {
		if perk == world.NoPerk {
			continue
		}
		key := span{fmt.Sprintf(" %d ", i+1), inkBanner}
		ink := inkBright
		switch crew.Picked {
		case world.NoPerk:
		case perk:
			key = span{">>>", inkPickup}
		default:
			key.ink, ink = inkBright, inkText
		}
		k.gap()
		name := line{key, {" ", ink}}
		if k.width == wideCard {
			k.addLeft(essential, name.padded(perk.String(), nameCells-spansWidth(name), ink).text(perk.Description(), inkText)...)
			continue
		}
		need := essential
		for _, row := range wrapRows(perk.String()+": "+perk.Description(), k.width-spansWidth(name), ink) {
			k.addLeft(need, name.text(row.text, ink)...)
			name, need = line{{blanks.take(spansWidth(name)), inkText}}, useful
		}
	}
}

// pickOf says what another player has picked, and if there is room what that does.
func pickOf(view *world.View, seat world.Seat, width int) line {
	l, crew := line{crewName(view, seat)}, &view.Round.Seats[seat]
	switch {
	case crew.Offers[0] == world.NoPerk:
		return l.text(" has every perk", inkText)
	case crew.Picked == world.NoPerk:
		return l.text(" is picking", inkText)
	}
	l = l.text(" picked ", inkText).text(crew.Picked.String(), inkBright)
	if about := ": " + crew.Picked.Description(); view.Seat == world.NoSeat && spansWidth(l)+textWidth(about) <= width {
		return l.text(about, inkText)
	}
	return l
}

func (k *card) addNextSector(round world.Round, roomy bool) {
	if round.Sector == 0 {
		return
	}
	round.Sector++
	k.gap()
	k.add(detail, span{fmt.Sprintf("Next: sector %d, ", round.Sector), inkText}, span{round.SectorName(), inkBright})
	news := &looks[round.SectorEnemy()]
	row := line{{"Look out for ", inkText}, {news.inOneRow(roomy), news.ink}}
	if spansWidth(row) > k.width {
		row = row[1:]
	}
	k.add(detail, row...)
}

func pickingPrompt(view *world.View) string {
	if view.Seat == world.NoSeat {
		return fmt.Sprintf("The players pick perks (%d s left)", secondsLeft(view))
	}
	switch crew := &view.Round.Seats[view.Seat]; {
	case crew.Offers[0] == world.NoPerk:
		return fmt.Sprintf("Going on in %d s", secondsLeft(view))
	case crew.Picked != world.NoPerk:
		return fmt.Sprintf("Another number changes it (%d s left)", secondsLeft(view))
	default:
		return fmt.Sprintf("Press a perk's number (%d s left)", secondsLeft(view))
	}
}
