package world

import "math/bits"

// Pattern says how many bullets a volley has, and how they fly.
type Pattern uint8

// The patterns. Those up to Burst are the ships'.
const (
	Gun Pattern = iota
	TripleGun
	QuintupleGun
	TailGun
	Burst
	Aimed
	Fan
	WideFan
	Ring
	BossFan
	BossRing
	BossLance
	BossBeam
	Snipe
	Spiral
	Wall
	PatternCount
)

type patternRule struct {
	name   string
	count  int   // MaxBullets at most
	gap    Angle // between neighbours
	speed  Length
	damage int32
	life   Tick
	windUp Tick
	hole   int // bullets that are left out, side by side
}

const (
	// WindUpTicks makes a volley start from the far end of its shooter's settled path.
	WindUpTicks = LookAhead

	// BeamRadius is half the width of a beam.
	BeamRadius = 22 * Px
	beamLength = 1500 * Px
	// BulletRadius is the size of a bullet's hit circle.
	BulletRadius = 5 * Px

	// MaxBullets is the most in a volley: Volley.Gone has a bit for each.
	MaxBullets = 32
	// MaxLevel is the highest level of a volley, and of each of a ship's upgrades.
	MaxLevel = 3
	// MaxSpread is the highest of that upgrade.
	MaxSpread = uint8(QuintupleGun - Gun)
)

var patterns = [PatternCount]patternRule{
	Gun:          {"gun", 1, 0, perSecond(720), 10, 60, 0, 0},
	TripleGun:    {"triple gun", 3, 8 * degree, perSecond(720), 7, 50, 0, 0},
	QuintupleGun: {"quintuple gun", 5, 8 * degree, perSecond(720), 6, 45, 0, 0},
	TailGun:      {"tail gun", 3, 14 * degree, perSecond(720), 8, 45, 0, 0},
	Burst:        {"burst", 32, HalfTurn / 16, perSecond(520), 20, 30, 0, 0},
	Aimed:        {"aimed", 1, 0, perSecond(190), 17, 6 * Second, WindUpTicks, 0},
	Fan:          {"fan", 3, 20 * degree, perSecond(150), 17, 6 * Second, WindUpTicks, 0},
	WideFan:      {"wide fan", 5, 18 * degree, perSecond(160), 20, 6 * Second, WindUpTicks, 0},
	Ring:         {"ring", 8, HalfTurn / 4, perSecond(120), 17, 5 * Second, WindUpTicks, 0},
	BossFan:      {"boss fan", 7, 16 * degree, perSecond(160), 22, 7 * Second, WindUpTicks, 0},
	BossRing:     {"boss ring", 16, HalfTurn / 8, perSecond(130), 22, 7 * Second, WindUpTicks, 0},
	BossLance:    {"boss lance", 3, 5 * degree, perSecond(260), 26, 5 * Second, WindUpTicks, 0},
	BossBeam:     {"beam", 1, 0, 0, 51, Second, 3 * WindUpTicks, 0},
	Snipe:        {"snipe", 1, 0, perSecond(480), 29, 4 * Second, 2 * WindUpTicks, 0},
	Spiral:       {"spiral", 5, 72 * degree, perSecond(130), 20, 7 * Second, WindUpTicks, 0},
	Wall:         {"wall", 25, 5 * degree, perSecond(110), 22, 7 * Second, WindUpTicks, 4},
}

func (p Pattern) String() string { return patterns[p].name }

// Friendly reports whether ships fire the pattern.
func (p Pattern) Friendly() bool { return p <= Burst }

// Weapon returns the first pattern of the ship's weapon that fires this one.
func (p Pattern) Weapon() Pattern {
	if p <= QuintupleGun {
		return Gun
	}
	return p
}

// WindUp returns for how long the pattern is announced.
func (p Pattern) WindUp() Tick { return patterns[p].windUp }

// Count returns the number of bullets in the pattern.
func (p Pattern) Count() int { return patterns[p].count }

// FullMask returns a mask with a bit for each of the pattern's bullets.
func (p Pattern) FullMask() uint32 { return 1<<patterns[p].count - 1 }

// VolleyID names a volley. Ids rise from 1, and a game never uses one twice.
type VolleyID uint64

// Volley is a group of bullets fired together. Nothing about it changes in
// flight but Gone, so every bullet is an exact function of the volley and the tick.
type Volley struct {
	ID      VolleyID
	Pattern Pattern  // gives the side, speed and damage
	Level   uint8    // adds damage, and for an enemy speed too
	Seat    Seat     // of the ship that fired it, or NoSeat
	Owner   EntityID // the enemy that fired it
	Fired   Tick     // in the future during the wind-up
	Origin  Vec      // in whole pixels
	Angle   Angle    // in 256ths of a turn
	Removed uint32   // a bit for each bullet that has been removed
}

// Removal takes bullets out of a volley. Before it is fired, that cancels it.
type Removal struct {
	Volley  VolleyID
	Bullets uint32
}

// ShotID names a ship's bullet in a way that its player knows before the host has given the volley an id.
type ShotID struct {
	Seat   Seat
	Fired  Tick
	Weapon Pattern
	Bullet int
}

// ShotID returns the name of bullet i.
func (v *Volley) ShotID(i int) ShotID { return ShotID{v.Seat, v.Fired, v.Pattern.Weapon(), i} }

// LastTick returns the last tick on which the volley can matter.
func (v *Volley) LastTick() Tick { return v.Fired + patterns[v.Pattern].life }

// Armed reports whether the volley can strike on a tick. A ship's waits until its bullets
// have parted, or one enemy that grazes the ship would take a whole burst.
func (v *Volley) Armed(tick Tick) bool {
	return tick > v.Fired || tick == v.Fired && !v.Pattern.Friendly()
}

// Spent reports whether every bullet has been removed.
func (v *Volley) Spent() bool { return v.Removed&v.Pattern.FullMask() == v.Pattern.FullMask() }

// Bullet returns where bullet i is at a moment, and its movement in a tick.
func (v *Volley) Bullet(i int, at FracTick) (pos, step Point) {
	step = v.spread().step(i).Point()
	return v.Origin.Point().Add(step.Scale(float64(at - FracTick(v.Fired)))), step
}

// Remaining yields the number of each bullet that has not been removed.
func (v *Volley) Remaining(yield func(int) bool) {
	for left := v.Pattern.FullMask() &^ v.Removed; left != 0 && yield(bits.TrailingZeros32(left)); {
		left &= left - 1
	}
}

// LiveMask returns a mask of the bullets that can still strike on a tick. Before they are fired, and for a beam, that is all that are left.
func (v *Volley) LiveMask(tick Tick) (mask uint32) {
	if tick > v.LastTick() {
		return 0
	}
	age, spread := max(0, tick-v.Fired), v.spread()
	for i := range v.Remaining {
		if spread.pos(v.Origin, i, age).inArena(0) {
			mask |= 1 << i
		}
	}
	return mask
}

// spread is how a volley's bullets fly apart.
type spread struct {
	first, gap Angle
	speed      Length
}

func (v *Volley) spread() spread {
	rule := &patterns[v.Pattern]
	s := spread{v.Angle - Angle(int(rule.gap)*(rule.count-1)/2), rule.gap, rule.speed}
	if !v.Pattern.Friendly() {
		s.speed += s.speed * Length(v.Level) / 10
	}
	return s
}

// step returns bullet i's movement in a tick.
func (s spread) step(i int) Vec { return polar(s.first+Angle(i)*s.gap, s.speed) }

// pos returns where bullet i is at an age.
func (s spread) pos(origin Vec, i int, age Tick) Vec {
	step := s.step(i)
	return origin.Add(Vec{step.X * Length(age), step.Y * Length(age)})
}

func (v *Volley) damage() int32 {
	damage := patterns[v.Pattern].damage
	return damage + damage*int32(v.Level)/3
}

// beamTouches reports whether a beam's line passes within reach of p.
func (v *Volley) beamTouches(p Vec, reach Length) bool {
	offset := p.Sub(v.Origin)
	along := offset.dot(polar(v.Angle, sineScale)) / sineScale
	across := offset.dot(polar(v.Angle+QuarterTurn, sineScale)) / sineScale
	return along >= 0 && max(across, -across) <= int64(reach)
}
