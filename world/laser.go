package world

import (
	"iter"
	"slices"
)

const (
	// MaxLaserPoints is the ship and the most enemies that one laser strikes.
	MaxLaserPoints = 7

	laserReach  = 380 * Px
	laserHop    = 240 * Px
	laserDamage = 70
	// laserPower is added for each level of Power.
	laserPower = 20
	// arcReach is how much further that perk takes each leap, in percent.
	arcReach = 160

	// LaserFade is the ticks for which a laser is drawn.
	LaserFade = 14
)

// Laser is a ship's laser. It strikes all of its targets on one tick.
type Laser struct {
	Seat   Seat
	Fired  Tick
	Points []Vec // in whole pixels: the ship, then each target
}

// ChainLaser fires a ship's laser, which hops from each target to the nearest
// enemy that it has not struck. With nothing in reach it goes straight ahead.
func ChainLaser(ship *Ship, seat Seat, tick Tick, enemies iter.Seq2[EntityID, Vec]) (Laser, []EntityID) {
	points := []Vec{ship.Pos.wholePixels()}
	var struck []EntityID
	for reach := laserReach; len(points) < MaxLaserPoints; reach = laserHop {
		if ship.Perks.Has(Arc) {
			reach = reach * arcReach / 100
		}
		from, nearest := points[len(points)-1], int64(reach)*int64(reach)
		var target EntityID
		var at Vec
		for id, pos := range enemies {
			if d := from.distanceSquared(pos); d < nearest && !slices.Contains(struck, id) {
				nearest = d
				target = id
				at = pos
			}
		}
		if target == 0 {
			break
		}
		points, struck = append(points, at.wholePixels()), append(struck, target)
	}
	if len(struck) == 0 {
		points = append(points, ship.Pos.Add(polar(ship.Aim.Angle(), laserReach)).wholePixels())
	}
	return Laser{seat, tick, points}, struck
}

func (g *Game) fireLaser(seat Seat) {
	ship := &g.frame.Ships[seat]
	laser, struck := ChainLaser(ship, seat, g.frame.Tick, func(yield func(EntityID, Vec) bool) {
		g.targets(func(a *actor) bool { return yield(a.ID, a.Pos) })
	})
	g.frame.Lasers = append(g.frame.Lasers, laser)
	damage := laserDamage + laserPower*int32(ship.Power)
	if ship.Perks.Has(Arc) {
		damage *= 2
	}
	for a := range g.targets {
		if leap := slices.Index(struck, a.ID); leap >= 0 {
			g.hitEnemy(a, damage, seat, laser.Points[leap])
		}
	}
}
