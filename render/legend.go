package render

import (
	"slices"

	"ghostfire/render/term"
	"ghostfire/world"
)

// The legend's width, and where its meanings start after the small looks and after the large.
const legendWidth, smallIndent, largeIndent = 34, 7, 10

// legendColumns shows what the arena does, small or large. The ships have the colours of a seat and its partner's.
func legendColumns(c *canvas, seat world.Seat, roomy bool) []helpColumn {
	own, partner := inksOf(max(0, seat)), inksOf(1-max(0, seat))
	title, marks := []helpRow{heading("LEGEND")}, markRows(c, own, partner, roomy)
	if !roomy {
		rows := slices.Concat(title, smallShipRows(seat, own, partner), marks, smallKindRows())
		return []helpColumn{{legendWidth, smallIndent, rows}}
	}
	enemies, pickups := largeKindRows()
	return []helpColumn{
		{legendWidth, largeIndent, slices.Concat(title, largeShipRows(seat, own, partner), marks, pickups)},
		{legendWidth, largeIndent, enemies},
	}
}

func smallShipRows(seat world.Seat, own, partner seatInk) []helpRow {
	you, other := "you, hit in the middle only", "your partner, no shield"
	if seat == world.NoSeat {
		you, other = "a ship with its shield", "the other, without"
	}
	return []helpRow{{span{"(▲)", own.filled}, you}, {span{"-△-", partner.trim}, other}}
}

func largeShipRows(seat world.Seat, own, partner seatInk) []helpRow {
	you, other := "you", "your partner"
	if seat == world.NoSeat {
		you, other = "a ship", "the other"
	}
	up := octant(world.Up.Angle())
	return slices.Concat(
		artRows(myWings[up], myHull[up], own.trim, you),
		artRows(partnerWings[up], partnerHull[up], partner.trim, other),
		[]helpRow{{span{"▲ △", own.trim}, "only these can be hit"}, {span{"( )", own.shot}, "a shield"}},
	)
}

func markRows(c *canvas, own, partner seatInk, roomy bool) []helpRow {
	shots, target := "▀ ▄", "» «"
	if !c.Unicode {
		shots = "o o"
	}
	if roomy {
		target = "┌ ┐"
	}
	return []helpRow{
		{span{"X Z", partner.trim}, "down, disconnected"},
		{span{"• •", own.trim}, "the link"},
		{span{target, own.trim}, "the gun's target"},
		{span{shots, inkEnemyShot}, "enemy shots: dodge"},
		{span{"!", inkWarning}, "about to fire"},
		{span{":░█", inkDanger}, "a beam: leave its line"},
	}
}

func smallKindRows() (rows []helpRow) {
	for _, look := range looks {
		if look.about != "" {
			rows = append(rows, helpRow{span{look.small, look.ink}, look.about})
		}
	}
	return rows
}

func largeKindRows() (enemies, pickups []helpRow) {
	for _, look := range looks {
		switch {
		case look.large != nil:
			enemies = append(enemies, artRows(look.large, 0, look.ink, look.about)...)
		case look.word != "":
			pickups = append(pickups, helpRow{span{look.word, look.ink}, look.about})
		}
	}
	return enemies, pickups
}

// artRows is a bitmap as the arena draws it, and a blank row. A hull, unless it is 0, goes in the middle.
func artRows(art bitmap, hull rune, ink ink, about string) (rows []helpRow) {
	size := art.size()
	centre := dot{size.x / 2, size.y / 2}
	c := canvas{&term.Grid{Unicode: true}}
	c.Reset(term.Size{Columns: size.x, Rows: (size.y + 1) / 2})
	a := arena{canvas: c, area: c.bounds()}
	a.stamp(art, centre, size, brush{blocks: &solid})
	if hull != 0 {
		a.set(centre.x, centre.row(), hull, ink)
	}
	for _, text := range c.lines() {
		rows = append(rows, helpRow{sample: span{text, ink}})
	}
	rows[centre.row()].about = about
	return append(rows, helpRow{})
}
