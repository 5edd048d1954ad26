package world

import "math"

// Aim is where a gun points, in 256ths of a turn from straight up.
type Aim uint8

// Angle converts it.
func (a Aim) Angle() Angle { return Up.Angle() + Angle(a)<<8 }

// AimOf rounds an angle.
func AimOf(angle Angle) Aim { return Aim((angle - Up.Angle()).Coarse()) }

const (
	// aimLead is how many ticks before a shot it is aimed. So an input that is a little late still finds the gun turned.
	aimLead = 4
	// A threat must be so many pixels nearer than the target to take its place, or the gun would flit between two.
	fickleness = 60
	// blockedPenalty, in pixels, puts an enemy whose shield faces the ship behind all others.
	blockedPenalty = 2000
)

// AutoAim aims a player's gun at the nearest threat. It works from the player's own picture and puts the
// aim in the input, so the host needs no rule for it and prediction stays exact. Its zero value is ready.
type AutoAim struct {
	// Target is the enemy that it aims at, or 0.
	Target EntityID

	aimedFor Tick // the last shot
	seenAt   FracTick
	seenPos  Point
}

// nextShot returns the tick of the first shot that an input made at a moment is in time for.
func nextShot(ship *Ship, move Direction, at FracTick) Tick {
	period := ship.GunPeriod(move)
	return (Tick(at)/period + 1) * period
}

// Due reports whether Aim would do anything at a moment.
func (g *AutoAim) Due(ship *Ship, move Direction, at FracTick) bool {
	shot := nextShot(ship, move, at)
	return shot != g.aimedFor && shot-Tick(at) <= aimLead
}

// Aim returns the input with the gun turned, if a shot is due and the aim is not locked. With no threat it points where the ship flies.
func (g *AutoAim) Aim(view *View, in Input) Input {
	ship := view.ShipSprite(view.Seat)
	if ship == nil || in.Lock || !view.Ship.Active() {
		g.Target = 0
		return in
	}
	if !g.Due(&view.Ship, in.Move, view.Time) {
		return in
	}
	g.aimedFor = nextShot(&view.Ship, in.Move, view.Time)
	target := g.choose(view, ship.Pos)
	if target == nil {
		g.Target = 0
		if in.Move != Still {
			in.Aim = AimOf(in.Move.Angle())
		}
		return in
	}
	wait := float64(FracTick(g.aimedFor) - view.Time)
	muzzle := ship.Pos.Add(in.Move.Unit().Scale(view.Ship.Speed().Pixels() * wait))
	flight := target.Pos.Sub(muzzle).Len() / patterns[Gun].speed.Pixels()
	way := target.Pos.Add(g.track(target, view.Time).Scale(wait + flight)).Sub(muzzle)
	in.Aim = AimOf(VecOf(way).angle())
	return in
}

func (g *AutoAim) choose(view *View, from Point) (chosen *Sprite) {
	nearest := math.Inf(1)
	for i := range view.Sprites {
		s := &view.Sprites[i]
		if !s.Hostile(Tick(view.Time)) || !inArena(s.Pos) {
			continue
		}
		distance := s.Pos.Sub(from).Len() - s.Kind.Radius().Pixels()
		if s.ID == g.Target {
			distance -= fickleness
		}
		if s.Blocks(from) {
			distance += blockedPenalty
		}
		if distance < nearest {
			chosen, nearest = s, distance
		}
	}
	return chosen
}

// track makes an enemy the target, and returns its movement in a tick since the last shot. A new one has none.
func (g *AutoAim) track(target *Sprite, at FracTick) (step Point) {
	if target.ID == g.Target && at > g.seenAt {
		step = target.Pos.Sub(g.seenPos).Scale(1 / float64(at-g.seenAt))
	}
	g.Target = target.ID
	g.seenAt, g.seenPos = at, target.Pos
	return step
}

// Blocks reports whether the sprite's shield faces a point.
func (s *Sprite) Blocks(from Point) bool {
	return kinds[s.Kind].frontShield && s.Kind.Blocks(s.Angle, VecOf(from.Sub(s.Pos)))
}
