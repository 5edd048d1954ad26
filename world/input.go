package world

import "math"

// Direction is one of the eight directions of flight, or Still.
type Direction uint8

// The directions, clockwise on the screen.
const (
	Still Direction = iota
	Right
	DownRight
	Down
	DownLeft
	Left
	UpLeft
	Up
	UpRight
)

// DirectionOf returns the direction of a step of -1, 0 or 1 on each axis. Positive y is down.
func DirectionOf(x, y int) Direction {
	return [3][3]Direction{{UpLeft, Up, UpRight}, {Left, Still, Right}, {DownLeft, Down, DownRight}}[y+1][x+1]
}

// Angle returns the direction as an angle. The directions are numbered clockwise from Right, an eighth of a turn
// apart. The result is meaningless for Still.
func (d Direction) Angle() Angle { return Angle(d-Right) * (QuarterTurn / 2) }

// Unit returns the direction as a unit vector, or the zero vector for Still.
func (d Direction) Unit() Point {
	const diagonal = math.Sqrt2 / 2
	return [...]Point{{}, {X: 1}, {X: diagonal, Y: diagonal}, {Y: 1}, {X: -diagonal, Y: diagonal}, {X: -1}, {X: -diagonal, Y: -diagonal}, {Y: -1}, {X: diagonal, Y: -diagonal}}[d]
}

// Intent is what a player or a bot wants to do now. Move and Lock stay in
// effect until the next intent. Each of the other fields is a single key press.
type Intent struct {
	Move  Direction
	Lock  bool // keep the current aim
	Burst bool
	Laser bool
	Start bool // signal ready, or resume after a pause
	Pause bool
	// Number is a key from 1 to CalloutCount, or 0 for none. It picks a perk while perks are on offer, and otherwise sends a callout.
	Number int
}

// Counter counts the presses of one key, modulo 2^CounterBits. Inputs carry counts,
// so a duplicated input presses nothing, and the next input makes up for a lost input.
type Counter uint8

// CounterBits is wide enough that a counter cannot wrap all the way round between two inputs that arrive.
const CounterBits = 4

// incrementIf adds 1 to the counter if the condition holds. The counter wraps at CounterBits bits.
func (c *Counter) incrementIf(condition bool) {
	if condition {
		*c = (*c + 1) % (1 << CounterBits)
	}
}

// Presses holds a counter for each key that acts once per press.
type Presses struct{ Burst, Laser, Start, Pause, Number Counter }

// Input is the full state of a player's controls on one tick.
type Input struct {
	Move    Direction
	Aim     Aim
	Lock    bool
	Number  uint8 // the number key that was pressed last, minus 1
	Presses Presses
}

// With returns the input after an intent is applied to it. The held controls are replaced, and each key press
// increments that key's counter.
func (in Input) With(intent Intent) Input {
	in.Move, in.Lock = intent.Move, intent.Lock
	hasNumber := intent.Number >= 1 && intent.Number <= CalloutCount
	if hasNumber {
		in.Number = uint8(intent.Number - 1)
	}
	in.Presses.Burst.incrementIf(intent.Burst)
	in.Presses.Laser.incrementIf(intent.Laser)
	in.Presses.Start.incrementIf(intent.Start)
	in.Presses.Pause.incrementIf(intent.Pause)
	in.Presses.Number.incrementIf(hasNumber)
	return in
}

// Aim is the direction of a ship's gun, in 256ths of a turn from straight up.
type Aim uint8

// Angle converts the aim, which counts 256ths of a turn from straight up, to an angle.
func (a Aim) Angle() Angle { return Up.Angle() + Angle(a)*CoarseAngleStep }

// AimOf rounds an angle to the nearest aim, which counts 256ths of a turn from straight up.
func AimOf(angle Angle) Aim { return Aim((angle - Up.Angle()).Coarse()) }

const (
	// aimLead is how many ticks before a shot the gun is aimed, so that the aim reaches the host in time even if an input is a little late.
	aimLead = 4
	// switchMargin is how many pixels nearer than the current target an enemy must be to replace it. Without it the gun would flick between two enemies.
	switchMargin = 60
	// blockedPenalty is added to the distance of an enemy whose shield faces the ship, so that it is chosen last.
	blockedPenalty = 2000
)

// AutoAim aims a player's gun at the nearest enemy. It works from the player's own view and puts the aim
// in the input, so the host needs no aiming rule and prediction stays exact. The zero value is ready to use.
type AutoAim struct {
	// Target is the enemy that the gun is aimed at, or 0.
	Target EntityID

	aimedShot Tick // the tick of the last shot that was aimed
	// When and where the target was last seen, to estimate its velocity.
	seenAt  FracTick
	seenPos Point
}

// nextShot returns the first tick after now on which the ship's gun fires. The gun fires automatically on every tick
// that is a multiple of its period.
func nextShot(ship *Ship, move Direction, now FracTick) Tick {
	period := ship.gunPeriod(move)
	return (Tick(now)/period + 1) * period
}

// Due reports whether the next shot is at most aimLead ticks away and has not been aimed yet.
func (a *AutoAim) Due(ship *Ship, move Direction, now FracTick) bool {
	shot := nextShot(ship, move, now)
	return shot != a.aimedShot && shot-Tick(now) <= aimLead
}

// Aim returns the input with its aim set for the next automatic shot. It aims once per shot, shortly before the shot,
// at where the target will be when the bullet arrives. With no enemy to shoot, it aims in the direction of flight. It
// leaves the input alone if the player has locked the aim or the ship cannot fire.
func (a *AutoAim) Aim(view *View, in Input) Input {
	ship := view.ShipSprite(view.Seat)
	if ship == nil || in.Lock || !view.Ship.Active() {
		a.Target = 0
		return in
	}
	if !a.Due(&view.Ship, in.Move, view.Time) {
		return in
	}
	a.aimedShot = nextShot(&view.Ship, in.Move, view.Time)
	target := a.chooseTarget(view, ship.Pos)
	if target == nil {
		a.Target = 0
		if in.Move != Still {
			in.Aim = AimOf(in.Move.Angle())
		}
		return in
	}
	// Lead the target: track returns its velocity, which is assumed to last until the bullet arrives.
	ticksToShot := float64(FracTick(a.aimedShot) - view.Time)
	muzzle := ship.Pos.Add(in.Move.Unit().Scale(view.Ship.Speed().Pixels() * ticksToShot)) // where the ship will be when it fires
	flightTicks := target.Pos.Sub(muzzle).Len() / patterns[Gun].speed.Pixels()
	impact := target.Pos.Add(a.track(target, view.Time).Scale(ticksToShot + flightTicks))
	in.Aim = AimOf(VecOf(impact.Sub(muzzle)).angle())
	return in
}

// chooseTarget returns the nearest enemy in the arena, or nil. It prefers the current target, and avoids enemies whose shield is in the way.
func (a *AutoAim) chooseTarget(view *View, from Point) (chosen *Sprite) {
	nearest := math.Inf(1)
	for i := range view.Sprites {
		enemy := &view.Sprites[i]
		if !enemy.Hostile(Tick(view.Time)) || !pointInArena(enemy.Pos) {
			continue
		}
		distance := enemy.Pos.Sub(from).Len() - enemy.Kind.Radius().Pixels()
		if enemy.ID == a.Target {
			distance -= switchMargin
		}
		if enemy.Blocks(from) {
			distance += blockedPenalty
		}
		if distance < nearest {
			chosen, nearest = enemy, distance
		}
	}
	return chosen
}

// track makes an enemy the target and returns its mean movement per tick since the previous call.
// The velocity of a new target is unknown, and is returned as zero.
func (a *AutoAim) track(target *Sprite, now FracTick) (velocity Point) {
	if target.ID == a.Target && now > a.seenAt {
		velocity = target.Pos.Sub(a.seenPos).Scale(1 / float64(now-a.seenAt))
	}
	a.Target = target.ID
	a.seenAt, a.seenPos = now, target.Pos
	return velocity
}
