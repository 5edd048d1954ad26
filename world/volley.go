package world

import (
	"iter"
	"math/bits"
)

// Pattern says how many bullets a volley has, and how they fly.
type Pattern uint8

// The patterns. Ships fire Gun through Burst, and enemies fire the rest.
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

const (
	// BeamRadius is half the width of a beam.
	BeamRadius = 22 * Px
	beamLength = 1500 * Px
	// BulletRadius is the radius of a bullet's hit circle.
	BulletRadius = 5 * Px

	// MaxBullets is the most bullets in a volley. Volley.Removed has a bit for each.
	MaxBullets = 32
	// MaxLevel is the highest value of Volley.Level, Ship.Rate and Ship.Power.
	MaxLevel = 3
	// MaxSpread is the highest value of Ship.Spread.
	MaxSpread = uint8(QuintupleGun - Gun)

	// wallHole is the number of adjacent bullets that a Wall omits, so that a ship can fly through.
	wallHole = 4
)

var patterns = [PatternCount]struct {
	name     string
	count    int    // at most MaxBullets
	gap      Angle  // between adjacent bullets
	speed    Length // per tick
	damage   int32
	lifetime Tick
	// windUp is the time from announcing a volley to firing it. An enemy's wind-up is at least LookAhead,
	// so the volley starts from the end of the enemy's precomputed path.
	windUp Tick
}{
	Gun:          {"gun", 1, 0, perSecond(720), 10, 60, 0},
	TripleGun:    {"triple gun", 3, 8 * degree, perSecond(720), 7, 50, 0},
	QuintupleGun: {"quintuple gun", 5, 8 * degree, perSecond(720), 6, 45, 0},
	TailGun:      {"tail gun", 3, 14 * degree, perSecond(720), 8, 45, 0},
	Burst:        {"burst", 32, HalfTurn / 16, perSecond(520), 20, 30, 0},
	Aimed:        {"aimed", 1, 0, perSecond(190), 17, 6 * Second, LookAhead},
	Fan:          {"fan", 3, 20 * degree, perSecond(150), 17, 6 * Second, LookAhead},
	WideFan:      {"wide fan", 5, 18 * degree, perSecond(160), 20, 6 * Second, LookAhead},
	Ring:         {"ring", 8, HalfTurn / 4, perSecond(120), 17, 5 * Second, LookAhead},
	BossFan:      {"boss fan", 7, 16 * degree, perSecond(160), 22, 7 * Second, LookAhead},
	BossRing:     {"boss ring", 16, HalfTurn / 8, perSecond(130), 22, 7 * Second, LookAhead},
	BossLance:    {"boss lance", 3, 5 * degree, perSecond(260), 26, 5 * Second, LookAhead},
	BossBeam:     {"beam", 1, 0, 0, 51, Second, 3 * LookAhead},
	Snipe:        {"snipe", 1, 0, perSecond(480), 29, 4 * Second, 2 * LookAhead},
	Spiral:       {"spiral", 5, 72 * degree, perSecond(130), 20, 7 * Second, LookAhead},
	Wall:         {"wall", 25, 5 * degree, perSecond(110), 22, 7 * Second, LookAhead},
}

func (p Pattern) String() string { return patterns[p].name }

// Friendly reports whether ships, and not enemies, fire the pattern. The ships' patterns are numbered first, up to
// Burst.
func (p Pattern) Friendly() bool { return p <= Burst }

// Weapon returns Gun for the single, triple and quintuple forms of a ship's main gun, and otherwise the pattern itself.
func (p Pattern) Weapon() Pattern {
	if p <= QuintupleGun {
		return Gun
	}
	return p
}

// WindUp returns the ticks from announcing a volley of this pattern to firing it.
func (p Pattern) WindUp() Tick { return patterns[p].windUp }

// Count returns the number of bullets in the pattern.
func (p Pattern) Count() int { return patterns[p].count }

// FullMask returns a mask with a bit set for each of the pattern's bullets.
func (p Pattern) FullMask() uint32 { return 1<<p.Count() - 1 }

// VolleyID identifies a volley. Ids increase from 1, and a game never reuses an id.
type VolleyID uint64

// Volley is a group of bullets that are fired together. Only Removed changes after
// it is created, so each bullet's position is an exact function of the volley and the tick.
type Volley struct {
	ID      VolleyID
	Pattern Pattern
	Level   uint8    // increases the damage, and for an enemy's volley also the speed
	Seat    Seat     // of the ship that fired it, or NoSeat
	Owner   EntityID // the enemy that fired it
	Fired   Tick     // in the future during the wind-up
	Origin  Vec      // in whole pixels
	Angle   Angle    // a multiple of 1/256 of a turn
	Removed uint32   // a bit for each bullet that has been removed
}

// Removal records that bullets were removed from a volley. Removing them all during the wind-up cancels the volley.
type Removal struct {
	Volley  VolleyID
	Bullets uint32 // a bit for each removed bullet
}

// ShotID identifies a ship's bullet by values that the client knows before the host has assigned the volley an id.
type ShotID struct {
	Seat   Seat
	Fired  Tick
	Weapon Pattern
	Bullet int
}

// ShotID returns an id for the volley's bullet i that the host and a predicting client both compute in the same way.
func (v *Volley) ShotID(i int) ShotID { return ShotID{v.Seat, v.Fired, v.Pattern.Weapon(), i} }

// LastTick returns the last tick of the volley's lifetime.
func (v *Volley) LastTick() Tick { return v.Fired + patterns[v.Pattern].lifetime }

// Armed reports whether the volley can hit on the given tick. A ship's volley arms one tick after it is fired,
// when its bullets have spread out. Otherwise an enemy that touches the ship would absorb a whole burst.
func (v *Volley) Armed(tick Tick) bool {
	return tick > v.Fired || tick == v.Fired && !v.Pattern.Friendly()
}

// BulletsIn yields the index of each bullet in a mask, which has bit i set for bullet i.
func BulletsIn(mask uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for mask != 0 && yield(bits.TrailingZeros32(mask)) {
			mask &= mask - 1 // clears the lowest set bit
		}
	}
}

// remainingMask returns a mask of the bullets that have not been removed.
func (v *Volley) remainingMask() uint32 { return v.Pattern.FullMask() &^ v.Removed }

// allRemoved reports whether every bullet has been removed.
func (v *Volley) allRemoved() bool { return v.remainingMask() == 0 }

// Bullet returns the position of bullet i at the given time, and its movement per tick.
func (v *Volley) Bullet(i int, at FracTick) (pos, velocity Point) {
	velocity = v.fanOut().velocity(i).Point()
	return v.Origin.Point().Add(velocity.Scale(float64(at - FracTick(v.Fired)))), velocity
}

// positions yields the index of each remaining bullet and its position on the given tick.
// Before the volley is fired, every bullet is at the origin.
func (v *Volley) positions(tick Tick) iter.Seq2[int, Vec] {
	return func(yield func(int, Vec) bool) {
		age, spread := Length(max(0, tick-v.Fired)), v.fanOut() // age is in ticks, and is a Length only for multiplying
		for i := range BulletsIn(v.remainingMask()) {
			velocity := spread.velocity(i)
			if !yield(i, v.Origin.Add(Vec{velocity.X * age, velocity.Y * age})) {
				return
			}
		}
	}
}

// LiveMask returns a mask of the bullets that can still hit something on the given tick:
// they have not been removed, have not expired, and are inside the arena.
func (v *Volley) LiveMask(tick Tick) (mask uint32) {
	if tick > v.LastTick() {
		return 0
	}
	for i, pos := range v.positions(tick) {
		if pos.inArena(0 /* margin */) {
			mask |= 1 << i
		}
	}
	return mask
}

// bulletFan holds the directions and the speed of a volley's bullets.
type bulletFan struct {
	first, gap Angle
	speed      Length
}

// fanOut returns the directions and the speed of the volley's bullets, which fan out evenly on both sides of the
// volley's angle. Each level makes an enemy's bullets 10% faster.
func (v *Volley) fanOut() bulletFan {
	rule := &patterns[v.Pattern]
	// The fan is count-1 gaps wide, so the first bullet is half that width from the volley's angle.
	fan := bulletFan{first: v.Angle - Angle(int(rule.gap)*(rule.count-1)/2), gap: rule.gap, speed: rule.speed}
	if !v.Pattern.Friendly() {
		fan.speed += fan.speed * Length(v.Level) / 10
	}
	return fan
}

// velocity returns the movement per tick of bullet i.
func (s bulletFan) velocity(i int) Vec { return polar(s.first+Angle(i)*s.gap, s.speed) }

// damage returns the damage of one bullet. Each level adds a third of the pattern's damage.
func (v *Volley) damage() int32 {
	damage := patterns[v.Pattern].damage
	return damage + damage*int32(v.Level)/3
}

// beamTouches reports whether the centre line of a beam passes within distance of pos. It projects pos onto the beam's
// direction and onto the perpendicular, both fixed-point unit vectors. A position behind the origin is never touched.
func (v *Volley) beamTouches(pos Vec, distance Length) bool {
	offset := pos.Sub(v.Origin)
	along := offset.dot(polar(v.Angle, sineScale)) / sineScale
	across := offset.dot(polar(v.Angle+QuarterTurn, sineScale)) / sineScale
	return along >= 0 && abs(across) <= int64(distance)
}

// addVolley assigns the next id to a volley and adds it to the frame.
func (g *Game) addVolley(v Volley) {
	g.LastVolley++
	v.ID = g.LastVolley
	g.Volleys = append(g.Volleys, v)
}

// removeBullets removes bullets from a volley, given a mask with a bit for each, and records an event that tells the
// clients. Bullets that were already removed are ignored.
func (g *Game) removeBullets(v *Volley, mask uint32) {
	mask &= v.remainingMask()
	if mask != 0 {
		v.Removed |= mask
		g.Removals = append(g.Removals, Removal{v.ID, mask})
	}
}

// removeVolleys removes all bullets of the volleys that match.
func (g *Game) removeVolleys(match func(*Volley) bool) {
	for i := range g.Volleys {
		if v := &g.Volleys[i]; match(v) {
			g.removeBullets(v, v.remainingMask())
		}
	}
}

// clearEnemyFire removes all enemy bullets and beams, including the volleys that are announced but not yet fired.
func (g *Game) clearEnemyFire() {
	g.removeVolleys(func(v *Volley) bool { return !v.Pattern.Friendly() })
}

// clearEnemyFireNear removes the enemy bullets in flight within radius of centre. Beams, and volleys that are not yet
// fired, stay.
func (g *Game) clearEnemyFireNear(centre Vec, radius Length) {
	for i := range g.Volleys {
		v := &g.Volleys[i]
		if v.Pattern.Friendly() || v.Pattern == BossBeam || g.Tick < v.Fired {
			continue
		}
		var nearMask uint32
		for bullet, pos := range v.positions(g.Tick) {
			if pos.within(radius, centre) {
				nearMask |= 1 << bullet
			}
		}
		g.removeBullets(v, nearMask)
	}
}
