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

var effectDurations = [...]time.Duration{
	world.Spark: 120 * time.Millisecond, world.Explosion: 450 * time.Millisecond, world.Collected: 900 * time.Millisecond,
}

// scene is what a client keeps beside one replica.
type scene struct {
	replica    snapshot.Replica
	shots      shots
	round      int32
	effects    []effect
	targets    []target
	drawnAt    world.FracTick
	testedTick world.Tick       // the last on which bullets were held against the enemies
	hits       []world.EnemyHit // since the frame before
	hostHits   []world.EnemyHit // by the host, for the next frame
}

type effect struct {
	world.Effect
	startedAt time.Duration
}

func (e *effect) duration() time.Duration {
	if e.EntityKind.IsBoss() {
		return bossDeathTime
	}
	return effectDurations[e.Kind]
}

func newHooks(replica snapshot.Replica) engineHooks {
	s := &scene{replica: replica}
	return engineHooks{
		Event: s.handleEvent, Killed: s.addDeathEffect, Snapshot: s.reset, Predicted: s.predictShots, Animate: s.animate, View: s.fillView,
		Updated:  func(tick world.Tick) { s.shots.expire(tick - protocol.MaxLateness) },
		Rewound:  s.shots.rewind,
		Checksum: s.shots.checksum,
	}
}

func (s *scene) handleEvent(now time.Duration, e snapshot.Event) {
	id := world.VolleyID(e.Projectile)
	switch value := e.Value.(type) {
	case world.Volley:
		value.ID = id
		s.shots.addVolley(&value, e.Tick)
	case bulletMask:
		s.addHostHits(now, id, uint32(value), e.Tick)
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

// predictShots shows the player's own shots at once. They need the host's ticks, and so a synchronised clock.
func (s *scene) predictShots(now time.Duration, tick world.Tick, ship world.Ship, input world.Input) {
	seat := s.replica.Seat()
	fired := ship.Step(tick, input)
	if fired == (world.FiredWeapons{}) || !s.replica.Settings().ClockSync {
		return
	}
	s.shots.addPredicted(seat, tick, &ship, fired)
	shown := &s.shots.lasers[seat]
	if fired.Laser && shown.isReplacedBy(tick) {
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

func (s *scene) addDeathEffect(now time.Duration, sprite *model.Sprite) {
	kind, effect := KindOf(&sprite.Fields), world.Explosion
	if kind.Role() == world.Pickup {
		effect = world.Collected
	}
	s.addEffect(world.Effect{Kind: effect, EntityKind: kind, Pos: sprite.Pos, Radius: kind.Radius().Pixels()}, now)
}

func (s *scene) animate(now time.Duration) {
	s.effects = slices.DeleteFunc(s.effects, func(e effect) bool { return now >= e.startedAt+e.duration() })
	s.detectHits(now)
}

func (s *scene) fillView(now time.Duration, from *engineView) {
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
			v.AddLaser(&shown.Laser, world.Clock.FracTickAt(max(0, now-shown.startedAt)))
		}
	}
	v.EnemyHits = append(v.EnemyHits, s.hits...)
	for _, e := range s.effects {
		e.Progress = max(0, min(1, float64(now-e.startedAt)/float64(e.duration())))
		v.Effects = append(v.Effects, e.Effect)
	}
}

func hurtTimeOf(kind world.Kind) time.Duration {
	if kind == world.KindShip {
		return shipHurtTime
	}
	return hurtTime
}

// ToEngineView is the reverse, for a picture from a recording.
func ToEngineView(v *world.View, to *protocol.View) {
	*to = protocol.View{Time: v.Time, Seat: v.Seat, Sprites: to.Sprites[:0], Global: v.Round, Avatar: v.Ship, Input: v.Controls, Scene: v}
	for i := range v.Sprites {
		s := &v.Sprites[i]
		to.Sprites = append(to.Sprites, model.Sprite{ID: s.ID, Pos: s.Pos, Angle: s.Angle, Health: s.Health, Fields: FieldsOf(&s.Traits), SampleTick: s.SampleTick})
	}
}
