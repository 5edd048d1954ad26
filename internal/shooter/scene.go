package shooter

import (
	"iter"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

const (
	// An enemy only flickers when it is hit. A ship shows it for long enough that its player cannot miss it.
	hurtTime, shipHurtTime = 120 * time.Millisecond, 350 * time.Millisecond
	// bossDeathTime fills most of the quiet after a boss.
	bossDeathTime = 2 * time.Second
	// MaxEffects is the most that play at one time.
	MaxEffects = 128
)

var effectTimes = [...]time.Duration{
	world.Spark: 120 * time.Millisecond, world.Explosion: 450 * time.Millisecond, world.Collected: 900 * time.Millisecond,
}

// scene is what a client keeps beside one replica.
type scene struct {
	replica snapshot.Replica
	shots   shots
	round   int32
	effects []effect
	targets []target
	drawnAt world.FracTick
	judged  world.Tick       // the last on which bullets were held against the enemies
	strikes []world.EnemyHit // since the frame before
	told    []world.EnemyHit // by the host, for the next frame
}

type effect struct {
	world.Effect
	since time.Duration
}

func (e *effect) length() time.Duration {
	if e.EntityKind.IsBoss() {
		return bossDeathTime
	}
	return effectTimes[e.Kind]
}

func newHooks(replica snapshot.Replica) engineHooks {
	s := &scene{replica: replica}
	return engineHooks{
		Event: s.hear, Killed: s.addDeath, Snapshot: s.reset, Predicted: s.fireGhosts, Animate: s.animate, View: s.view,
		Updated:  func(tick world.Tick) { s.shots.expire(tick - protocol.MaxLateness) },
		Rewound:  s.shots.rewind,
		Checksum: s.shots.sum,
	}
}

func (s *scene) hear(now time.Duration, e snapshot.Event) {
	id := world.VolleyID(e.Projectile)
	switch value := e.Value.(type) {
	case world.Volley:
		value.ID = id
		s.shots.addVolley(&value, e.Tick)
	case bullets:
		s.showStrikes(now, id, uint32(value), e.Tick)
		s.shots.remove(world.Removal{Volley: id, Bullets: uint32(value)}, e.Tick)
	case world.Laser:
		s.shots.addLaser(&value, now)
	}
}

func (s *scene) reset(round world.Round) {
	s.shots.list = s.shots.list[:0]
	// A new round starts the cooldowns afresh, so its first laser must not be taken for the last one again.
	if round.Number != s.round {
		s.round = round.Number
		clear(s.shots.lasers[:])
	}
}

// fireGhosts shows the player's own shots at once. They need the host's ticks, and so a synchronised clock.
func (s *scene) fireGhosts(now time.Duration, tick world.Tick, ship world.Ship, input world.Input) {
	seat := s.replica.Seat()
	fired := ship.Step(tick, input)
	if fired == (world.FiredWeapons{}) || !s.replica.Settings().ClockSync {
		return
	}
	s.shots.addGhosts(seat, tick, &ship, fired)
	shown := &s.shots.lasers[seat]
	if fired.Laser && shown.isOver(tick) {
		firing := ship // so that only a laser puts a ship on the heap
		laser, _ := world.ChainLaser(&firing, seat, tick, s.enemies(tick))
		*shown = shownLaser{laser, now, true}
	}
}

// enemies yields those that can be hit on a tick, as the last frame had them.
func (s *scene) enemies(tick world.Tick) iter.Seq2[world.EntityID, world.Vec] {
	return func(yield func(world.EntityID, world.Vec) bool) {
		for sprite := range s.replica.Sprites {
			if hostile(&sprite.Fields, tick) && !yield(sprite.ID, world.VecOf(sprite.Pos)) {
				return
			}
		}
	}
}

func (s *scene) addEffect(e world.Effect, now time.Duration) {
	if len(s.effects) < MaxEffects {
		s.effects = append(s.effects, effect{e, now})
	}
}

func (s *scene) addDeath(now time.Duration, sprite *model.Sprite) {
	kind, effect := KindOf(&sprite.Fields), world.Explosion
	if kind.Role() == world.Pickup {
		effect = world.Collected
	}
	s.addEffect(world.Effect{Kind: effect, EntityKind: kind, Pos: sprite.Pos, Radius: kind.Radius().Pixels()}, now)
}

func (s *scene) animate(now time.Duration) {
	s.effects = slices.DeleteFunc(s.effects, func(e effect) bool { return now >= e.since+e.length() })
	s.judgeShots(now)
}

func (s *scene) view(now time.Duration, from *engineView) {
	v := sceneOf(&from.Scene)
	v.Reset()
	v.Time, v.Seat = from.Time, from.Seat
	v.Round, v.Controls = from.Global, from.Input
	v.Ship = from.Self
	v.Sprites = slices.Grow(v.Sprites, len(from.Sprites))[:len(from.Sprites)]
	for i := range from.Sprites {
		sprite, to := &from.Sprites[i], &v.Sprites[i]
		to.ID, to.SampleTick = sprite.ID, sprite.SampleTick
		to.Pos, to.Angle = sprite.Pos, sprite.Angle
		to.Health = sprite.Health
		setTraits(&to.Traits, &sprite.Fields)
		to.Hurt = sprite.HurtAt > 0 && now < sprite.HurtAt+hurtTimeOf(to.Kind)
		if sprite.ID == from.SelfID && s.replica.Settings().Prediction {
			v.Ship.Aim = world.AimOf(sprite.Angle) // it turns before the next tick
		}
	}
	for volley := range s.shots.volleys {
		v.AddVolley(volley)
	}
	for i := range s.shots.lasers {
		if shown := &s.shots.lasers[i]; shown.Points != nil {
			v.AddLaser(&shown.Laser, world.Clock.FracTickAt(max(0, now-shown.since)))
		}
	}
	v.EnemyHits = append(v.EnemyHits, s.strikes...)
	for _, e := range s.effects {
		e.Progress = max(0, min(1, float64(now-e.since)/float64(e.length())))
		v.Effects = append(v.Effects, e.Effect)
	}
}

func hurtTimeOf(kind world.Kind) time.Duration {
	if kind == world.KindShip {
		return shipHurtTime
	}
	return hurtTime
}

// ConvertView is the reverse, for a picture from a recording.
func ConvertView(v *world.View, to *protocol.View) {
	*to = protocol.View{Time: v.Time, Seat: v.Seat, Sprites: to.Sprites[:0], Global: v.Round, Avatar: v.Ship, Input: v.Controls, Scene: v}
	for i := range v.Sprites {
		s := &v.Sprites[i]
		to.Sprites = append(to.Sprites, model.Sprite{ID: s.ID, Pos: s.Pos, Angle: s.Angle, Health: s.Health, Fields: FieldsOf(&s.Traits), SampleTick: s.SampleTick})
	}
}
