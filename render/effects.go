package render

import (
	"math"
	"strings"

	"ghostfire/world"
)

// effect keeps clear of the enemy shots' shape and ink, so that nobody dodges a decoration.
func (a *arena) effect(e world.Effect) {
	switch {
	case e.Kind == world.Spark:
		a.plot(e.Pos, '×', inkText)
	case e.Kind == world.Collected:
		a.collected(e)
	case e.EntityKind.IsBoss():
		a.bossDeath(e)
	default:
		a.explosion(e.Pos, e.Radius, e.Progress)
	}
}

// embers are what an explosion shows as it cools, each for an equal time.
var embers = [...]struct {
	glyph rune
	ink   ink
	radii float64 // from the middle
}{{'*', inkWarning, 0.8}, {'*', inkFlame, 1.5}, {'·', inkRock, 2}}

// explosion grows in a few steps, as each is a ring of cells to send and to wipe.
func (a *arena) explosion(centre world.Point, radius, progress float64) {
	stage := min(len(embers)-1, int(progress*float64(len(embers))))
	ember := embers[stage]
	sparks := 6
	if a.roomy() {
		sparks = 14
		a.ring(centre, radius*ember.radii/2, sparks/2, ember.glyph, ember.ink)
	}
	if stage == 0 {
		a.plot(centre, '▓', ember.ink)
	}
	a.ring(centre, radius*ember.radii, sparks, ember.glyph, ember.ink)
}

// bossDeath is a fireball that hollows out into a shock wave, which crosses the arena.
func (a *arena) bossDeath(e world.Effect) {
	const (
		steps  = 16  // of the whole, as each sends the wave anew
		blasts = 7   // smaller ones, in turn around it
		reach  = 560 // pixels
	)
	progress := math.Floor(e.Progress*steps) / steps
	front := e.Radius + (reach-e.Radius)*progress*progress
	depth := e.Radius * (1 - progress) * (1 - progress)
	a.fireRing(e.Pos, front, max(depth, a.cell.Y/2), progress)
	for i := range blasts {
		// Each lasts two turns, and lies across from the last.
		if age := (e.Progress*(blasts+1) - float64(i)) / 2; age >= 0 && age < 1 {
			a.explosion(towards(e.Pos, partOfTurn(3*i, blasts), e.Radius), e.Radius/2, age)
		}
	}
}

// flames run from the front of a ring of fire to its back, and from its start to its end.
var flames = [...]struct {
	glyph rune
	ink   ink
}{{'▓', inkWarning}, {'▒', inkWarning}, {'▒', inkFlame}, {'░', inkFlame}, {'░', inkCore}}

func (a *arena) fireRing(centre world.Point, front, depth, cooled float64) {
	corner := world.Point{X: front, Y: front}
	left, top := a.locate(centre.Sub(corner))
	right, bottom := a.locate(centre.Add(corner))
	for y := max(top, a.area.y); y <= min(bottom, a.area.bottom()); y++ {
		for x := max(left, a.area.x); x <= min(right, a.area.right()); x++ {
			behind := (front - a.middle(x, y).Sub(centre).Len()) / depth
			if behind >= 0 && behind < 1 {
				flame := flames[min(len(flames)-1, int((cooled+behind/2)*float64(len(flames))))]
				a.set(x, y, flame.glyph, flame.ink)
			}
		}
	}
}

// collected names the pickup, in a ring that widens.
func (a *arena) collected(e world.Effect) {
	const sparks = 12
	const rise = 2 // rows
	a.ring(e.Pos, e.Radius*(1+2*e.Progress), sparks, '+', inkSecondSeat)
	name := strings.Trim(looks[e.EntityKind].word, "[]") // or it would pass for another pickup
	a.caption(e.Pos, a.shipReach().y+2+int(rise*e.Progress), span{name, inkBright})
}
