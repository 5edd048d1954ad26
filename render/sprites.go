package render

import (
	"unicode/utf8"

	"ghostfire/world"
)

// sprites draws all but the ships. A boss lies above its escorts.
func (a *arena) sprites() {
	view := a.view
	for _, bosses := range [...]bool{false, true} {
		for i := range view.Sprites {
			if s := &view.Sprites[i]; s.Kind != world.KindShip && s.Kind.IsBoss() == bosses {
				a.sprite(s)
			}
		}
	}
	if target := view.Sprite(view.Target); target != nil {
		a.targetMark(target)
	}
}

func (a *arena) sprite(s *world.Sprite) {
	look := &looks[s.Kind]
	switch {
	case s.Entry.Pending(world.Tick(a.view.Time)):
		a.entryMark(s.Pos, look.ink)
	case s.Kind.IsBoss():
		a.boss(s)
	case s.Kind == world.KindPointer:
		a.plot(s.Pos, arrows[octant(s.Angle)], look.ink)
	case s.Kind == world.KindBulwark:
		a.frontShield(s)
		a.body(s, look)
	default:
		a.body(s, look)
	}
}

func (a *arena) body(s *world.Sprite, look *look) {
	centre := a.dotAt(s.Pos)
	switch {
	case a.roomy() && look.large != nil:
		brush := brush{blocks: &solid, body: look.ink, second: look.ink}
		if s.Hurt {
			brush.body = inkText
		}
		a.stamp(look.large, centre, look.large.size(), brush)
	case a.roomy() && look.word != "":
		a.label(centre.x-len(look.word)/2, centre.row(), look.word, look.ink)
	case s.Hurt:
		a.label(centre.x-look.halfWidth(), centre.row(), look.small, inkBright)
	default:
		a.label(centre.x-look.halfWidth(), centre.row(), look.small, look.ink)
	}
	if s.Shield > 0 {
		a.brackets(centre.x, centre.row(), a.clearOf(s), shieldPair, inkShield)
	}
}

func (l *look) halfWidth() int { return utf8.RuneCountInString(l.small) / 2 }

// clearOf returns how many columns from a sprite's middle the first free one is, and how many rows its body reaches.
func (a *arena) clearOf(s *world.Sprite) step {
	switch look := &looks[s.Kind]; {
	case s.Kind.IsBoss():
		_, size := a.bossArt(s.Kind)
		return step{size.x/2 + 2, size.y / 4}
	case a.roomy() && look.large != nil:
		return step{look.large.size().x/2 + 2, look.large.size().y / 4}
	default:
		return step{look.halfWidth() + 1, 0}
	}
}

// frontShield draws a wall round the side that blocks.
func (a *arena) frontShield(s *world.Sprite) {
	// The wall is clear of the body at 80x24, and has no gap at 300x100.
	const radius, pieces = 50, 96
	// It is measured from the middle of a cell, so that it does not crawl.
	from := a.middle(a.locate(s.Pos))
	for i := range pieces {
		offset := towards(world.Point{}, partOfTurn(i, pieces), radius)
		switch {
		case !s.Kind.Blocks(s.Angle, world.VecOf(offset)):
		case a.roomy():
			a.light(a.dotAt(from.Add(offset)), inkShield)
		default:
			a.plot(from.Add(offset), '▓', inkShield) // in monochrome a dot would pass for a shot
		}
	}
}

// targetMark shows what the player's gun aims at.
func (a *arena) targetMark(s *world.Sprite) {
	ink := crewLookOf(a.view, a.view.Seat).trim
	x, y := a.locate(s.Pos)
	reach := a.clearOf(s)
	if s.Shield > 0 {
		reach.x++
	}
	if reach.y == 0 {
		a.brackets(x, y, reach, [2]rune{'»', '«'}, ink)
		return
	}
	reach.y++
	a.set(x-reach.x, y-reach.y, '┌', ink)
	a.set(x+reach.x, y-reach.y, '┐', ink)
	a.set(x-reach.x, y+reach.y, '└', ink)
	a.set(x+reach.x, y+reach.y, '┘', ink)
}

// entryMark shows where an enemy is about to enter: on the edge, for one that comes from outside.
func (a *arena) entryMark(pos world.Point, ink ink) {
	x, y := a.locate(pos)
	x = max(a.area.x, min(a.area.right()-1, x))
	y = max(a.area.y, min(a.area.bottom()-1, y))
	if a.roomy() {
		a.label(x-2, y, "── ──", ink)
		a.set(x, y-1, '│', ink)
		a.set(x, y+1, '│', ink)
	}
	a.set(x, y, '+', ink)
}
