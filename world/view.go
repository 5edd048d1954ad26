package world

import (
	"math/bits"
	"slices"
	"sort"
)

// View is a picture of the world: what one player, watcher or bot can see.
// Whoever fills it reuses its slices.
type View struct {
	Time      FracTick // where the player's ship and all bullets stand
	Seat      Seat     // NoSeat for a watcher
	Round     Round
	Ship      Ship     // the player's own, for its cooldowns and upgrades
	Sprites   []Sprite // by rising id, both ships included
	Bullets   []Bullet
	WindUps   []WindUp
	Beams     []Beam
	Lasers    []LaserTrail
	Effects   []Effect
	EnemyHits []EnemyHit // as the picture has judged them since the last frame
	Controls  Input      // what the player holds now
	Target    EntityID   // that the player's gun aims at, or 0
}

// Sprite is an entity as it is drawn.
type Sprite struct {
	ID         EntityID
	Pos        Point
	Angle      Angle
	Health     int32
	SampleTick Tick // of its newest sample
	Hurt       bool // it lost health or shield a moment ago
	Traits
}

// Bullet is one shot in flight.
type Bullet struct {
	Volley   VolleyID // 0 for the player's own shot that the host has yet to confirm
	Pattern  Pattern
	Seat     Seat // NoSeat for an enemy's
	Pos      Point
	Velocity Point // its movement in a tick
}

// WindUp is a volley or a beam that an enemy is about to fire.
type WindUp struct {
	Volley   VolleyID
	Pattern  Pattern
	Owner    EntityID
	Origin   Point
	Angle    Angle
	Progress float64 // from 0 to 1, when it fires
}

// Beam is a boss's beam while it burns. It is BeamRadius wide to each side.
type Beam struct {
	Volley   VolleyID
	From, To Point
}

// LaserTrail is a ship's laser, which starts at Points[0].
type LaserTrail struct {
	Seat     Seat
	Points   []Point
	Progress float64 // from 0 to 1, when it has faded
}

// Effect is a decoration that plays once.
type Effect struct {
	Kind       EffectKind
	EntityKind Kind // the thing that was destroyed or claimed
	Pos        Point
	Radius     float64 // of the thing that it happened to, in pixels
	Progress   float64 // from 0 to 1
}

// EffectKind says what an effect shows.
type EffectKind uint8

// The effects.
const (
	Spark     EffectKind = iota // a bullet struck something
	Explosion                   // an enemy was destroyed
	Collected                   // a pickup was claimed
)

// Reset empties the view and keeps its memory.
func (v *View) Reset() {
	*v = View{
		Seat: NoSeat, Sprites: v.Sprites[:0], Bullets: v.Bullets[:0], WindUps: v.WindUps[:0],
		Beams: v.Beams[:0], Lasers: v.Lasers[:0], Effects: v.Effects[:0], EnemyHits: v.EnemyHits[:0],
	}
}

// CopyTo copies the view, reusing the memory of the other. They share the points of lasers, which nothing changes. The strikes are left out.
func (v *View) CopyTo(to *View) {
	own := *to
	own.Sprites = append(own.Sprites[:0], v.Sprites...)
	own.Bullets = append(own.Bullets[:0], v.Bullets...)
	own.WindUps = append(own.WindUps[:0], v.WindUps...)
	own.Beams = append(own.Beams[:0], v.Beams...)
	own.Lasers = append(own.Lasers[:0], v.Lasers...)
	own.Effects = append(own.Effects[:0], v.Effects...)
	*to = *v
	to.Sprites = own.Sprites
	to.Bullets = own.Bullets
	to.WindUps = own.WindUps
	to.Beams = own.Beams
	to.Lasers = own.Lasers
	to.Effects = own.Effects
	to.EnemyHits = nil
}

// Sprite returns the one with an id, or nil.
func (v *View) Sprite(id EntityID) *Sprite {
	i := sort.Search(len(v.Sprites), func(i int) bool { return v.Sprites[i].ID >= id })
	if i == len(v.Sprites) || v.Sprites[i].ID != id {
		return nil
	}
	return &v.Sprites[i]
}

// ShipSprite returns the ship of a seat, or nil.
func (v *View) ShipSprite(seat Seat) *Sprite {
	for i := range v.Sprites {
		if s := &v.Sprites[i]; s.Kind == KindShip && s.Seat == seat {
			return s
		}
	}
	return nil
}

// AddVolley adds whatever the volley is at the view's moment: a wind-up, a beam or bullets.
func (v *View) AddVolley(volley *Volley) {
	rule := &patterns[volley.Pattern]
	age := float64(v.Time - FracTick(volley.Fired))
	origin := volley.Origin.Point()
	switch {
	case volley.Spent() || age > float64(rule.life):
	case age < 0:
		if rule.windUp > 0 {
			progress := max(0, 1+age/float64(rule.windUp))
			v.WindUps = append(v.WindUps, WindUp{volley.ID, volley.Pattern, volley.Owner, origin, volley.Angle, progress})
		}
	case volley.Pattern == BossBeam:
		v.Beams = append(v.Beams, Beam{volley.ID, origin, origin.Add(polar(volley.Angle, beamLength).Point())})
	default:
		v.addBullets(volley, origin, age)
	}
}

func (v *View) addBullets(volley *Volley, origin Point, age float64) {
	n, spread := len(v.Bullets), volley.spread()
	bullets := slices.Grow(v.Bullets, volley.Pattern.Count())[:n+volley.Pattern.Count()]
	for left := volley.Pattern.FullMask() &^ volley.Removed; left != 0; left &= left - 1 {
		step := spread.step(bits.TrailingZeros32(left)).Point()
		pos := origin.Add(step.Scale(age))
		if !inArena(pos) {
			continue
		}
		b := &bullets[n]
		b.Volley = volley.ID
		b.Pattern = volley.Pattern
		b.Seat = volley.Seat
		b.Pos, b.Velocity = pos, step
		n++
	}
	v.Bullets = bullets[:n]
}

// AddLaser adds a laser that was fired age ticks ago, unless it has faded.
func (v *View) AddLaser(laser *Laser, age FracTick) {
	if age < 0 || age >= LaserFade {
		return
	}
	points := make([]Point, len(laser.Points))
	for i, p := range laser.Points {
		points[i] = p.Point()
	}
	v.Lasers = append(v.Lasers, LaserTrail{laser.Seat, points, float64(age / LaserFade)})
}

// View fills v with the frame as it is, seen from a seat.
func (f *Frame) View(seat Seat, v *View) {
	v.Reset()
	v.Time = FracTick(f.Tick)
	v.Seat = seat
	v.Round = f.Round
	if seat != NoSeat {
		v.Ship = f.Ships[seat]
	}
	for i := range f.Entities {
		e := &f.Entities[i]
		v.Sprites = append(v.Sprites, Sprite{ID: e.ID, Pos: e.Pos.Point(), Angle: e.Angle, Health: e.Health, SampleTick: f.Tick, Traits: e.Traits})
	}
	for i := range f.Volleys {
		v.AddVolley(&f.Volleys[i])
	}
	for i := range f.Lasers {
		v.AddLaser(&f.Lasers[i], 0)
	}
}
