package world

import "sort"

// View is the world as one player, watcher or bot sees it. The code that fills a view reuses its slices.
type View struct {
	Time      FracTick // the time at which the player's ship and all bullets are drawn
	Seat      Seat     // NoSeat for a watcher
	Round     Round
	Ship      Ship     // the player's own ship, for its cooldowns and upgrades
	Sprites   []Sprite // sorted by id; includes both ships
	Bullets   []Bullet
	WindUps   []WindUp
	Beams     []Beam
	Lasers    []LaserTrail
	Effects   []Effect
	EnemyHits []EnemyHit // the hits that the client has predicted since the previous view
	Controls  Input      // the player's current input
	Target    EntityID   // the enemy that the player's gun is aimed at, or 0
}

// Sprite is an entity as it is drawn.
type Sprite struct {
	ID         EntityID
	Pos        Point
	Angle      Angle
	Health     int32
	SampleTick Tick // the tick of its newest position sample
	Hurt       bool // it has just lost health or shield
	Traits
}

// Blocks reports whether the sprite has a front shield that stops an attack from the given position.
func (s *Sprite) Blocks(from Point) bool {
	return kinds[s.Kind].frontShield && s.Kind.Blocks(s.Angle, VecOf(from.Sub(s.Pos)))
}

// Bullet is one bullet in flight.
type Bullet struct {
	Volley   VolleyID // 0 for the player's own bullet until the host confirms it
	Pattern  Pattern
	Seat     Seat // NoSeat for an enemy's bullet
	Pos      Point
	Velocity Point // per tick
}

// WindUp is a volley or a beam that an enemy is about to fire.
type WindUp struct {
	Volley   VolleyID
	Pattern  Pattern
	Owner    EntityID
	Origin   Point
	Angle    Angle
	Progress float64 // from 0 to 1; it fires at 1
}

// Beam is a boss's active beam. It extends BeamRadius to each side of its centre line.
type Beam struct {
	Volley   VolleyID
	From, To Point
}

// LaserTrail is a ship's laser as it is drawn. It starts at Points[0].
type LaserTrail struct {
	Seat     Seat
	Points   []Point
	Progress float64 // from 0 to 1; it has faded out at 1
}

// Effect is a short animation that does not affect play.
type Effect struct {
	Kind       EffectKind
	EntityKind Kind // of the entity that was destroyed or collected
	Pos        Point
	Radius     float64 // of that entity, in pixels
	Progress   float64 // from 0 to 1
}

// EffectKind says what an effect shows.
type EffectKind uint8

// The kinds of effect.
const (
	Spark     EffectKind = iota // a bullet hit something
	Explosion                   // an enemy was destroyed
	Collected                   // a pickup was collected
)

// Reset empties the view and keeps its memory, by copying an empty view over it.
func (v *View) Reset() { (&View{Seat: NoSeat}).CopyTo(v) }

// CopyTo copies the view into dst, reusing the memory of dst's slices. It omits EnemyHits. The two views share the
// points of their lasers, which are never modified.
func (v *View) CopyTo(dst *View) {
	old := *dst
	*dst = *v
	dst.Sprites = copyInto(old.Sprites, v.Sprites)
	dst.Bullets = copyInto(old.Bullets, v.Bullets)
	dst.WindUps = copyInto(old.WindUps, v.WindUps)
	dst.Beams = copyInto(old.Beams, v.Beams)
	dst.Lasers = copyInto(old.Lasers, v.Lasers)
	dst.Effects = copyInto(old.Effects, v.Effects)
	dst.EnemyHits = old.EnemyHits[:0]
}

// copyInto returns a copy of src that reuses the memory of dst.
func copyInto[T any](dst, src []T) []T { return append(dst[:0], src...) }

// Sprite returns the sprite with the given id, or nil.
func (v *View) Sprite(id EntityID) *Sprite {
	i := sort.Search(len(v.Sprites), func(i int) bool { return v.Sprites[i].ID >= id })
	if i == len(v.Sprites) || v.Sprites[i].ID != id {
		return nil
	}
	return &v.Sprites[i]
}

// ShipSprite returns the sprite of a seat's ship, or nil.
func (v *View) ShipSprite(seat Seat) *Sprite {
	for i := range v.Sprites {
		if s := &v.Sprites[i]; s.Kind == KindShip && s.Seat == seat {
			return s
		}
	}
	return nil
}

// Tethered reports whether the view shows both ships flying close enough together for the tether, the link that gives
// them a bonus.
func (v *View) Tethered() bool {
	first, second := v.ShipSprite(0), v.ShipSprite(1)
	if first == nil || second == nil || v.Round.State != Playing {
		return false
	}
	return first.Status.Flying() && second.Status.Flying() && first.Pos.Sub(second.Pos).Len() <= v.Round.TetherRange().Pixels()
}

// AddVolley adds a volley as it appears at the view's time: as a warning (a wind-up) before it is fired, and then as a
// beam or as the bullets that are inside the arena. A volley that is used up or has expired adds nothing.
func (v *View) AddVolley(volley *Volley) {
	rule := &patterns[volley.Pattern]
	age := float64(v.Time - FracTick(volley.Fired)) // in ticks; negative before the volley is fired
	origin := volley.Origin.Point()
	switch {
	case volley.allRemoved() || age > float64(rule.lifetime):
	case age < 0:
		if rule.windUp > 0 { // a ship's volley has no warning
			progress := max(0, 1+age/float64(rule.windUp)) // rises from 0 to 1 during the warning
			v.WindUps = append(v.WindUps, WindUp{volley.ID, volley.Pattern, volley.Owner, origin, volley.Angle, progress})
		}
	case volley.Pattern == BossBeam:
		v.Beams = append(v.Beams, Beam{volley.ID, origin, origin.Add(polar(volley.Angle, beamLength).Point())})
	default:
		spread := volley.fanOut()
		for i := range BulletsIn(volley.remainingMask()) {
			velocity := spread.velocity(i).Point()
			if pos := origin.Add(velocity.Scale(age)); pointInArena(pos) {
				// Setting the fields in place is faster than appending a finished Bullet.
				v.Bullets = append(v.Bullets, Bullet{})
				b := &v.Bullets[len(v.Bullets)-1]
				b.Volley, b.Pattern, b.Seat = volley.ID, volley.Pattern, volley.Seat
				b.Pos, b.Velocity = pos, velocity
			}
		}
	}
}

// AddLaser adds a laser that was fired age ticks ago, unless it has faded out.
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

// View fills a view with the exact state of the frame, as seen from a seat.
func (f *Frame) View(seat Seat, view *View) {
	view.Reset()
	view.Time = FracTick(f.Tick)
	view.Seat = seat
	view.Round = f.Round
	if seat != NoSeat {
		view.Ship = f.Ships[seat]
	}
	for i := range f.Entities {
		entity := &f.Entities[i]
		view.Sprites = append(view.Sprites, Sprite{ID: entity.ID, Pos: entity.Pos.Point(), Angle: entity.Angle, Health: entity.Health, SampleTick: f.Tick, Traits: entity.Traits})
	}
	for i := range f.Volleys {
		view.AddVolley(&f.Volleys[i])
	}
	for i := range f.Lasers {
		view.AddLaser(&f.Lasers[i], 0 /* age */)
	}
}
