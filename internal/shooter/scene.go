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
	// How long an entity flashes after a hit. A ship flashes longer than an enemy, so that its player notices.
	hurtTime, shipHurtTime = 120 * time.Millisecond, 350 * time.Millisecond
	// bossDeathTime is the length of a boss's explosion. It fills most of the break after the boss.
	bossDeathTime = 2 * time.Second
	// MaxEffects is the most effects that play at the same time.
	MaxEffects = 128
)

var effectDurations = [...]time.Duration{
	world.Spark: 120 * time.Millisecond, world.Explosion: 450 * time.Millisecond, world.Collected: 900 * time.Millisecond,
}

// scene is the shooter's client-side state for one replica: the shots and effects, which the engine does not track.
type scene struct {
	replica    snapshot.Replica
	shots      shots
	round      int32 // the round's number
	effects    []effect
	targets    []target         // the enemies on testedTick
	drawnAt    world.FracTick   // the view time of the last frame
	testedTick world.Tick       // the last tick on which bullets were tested against enemies
	hits       []world.EnemyHit // the hits to show in this frame
	hostHits   []world.EnemyHit // hits that the host reported, to show in the next frame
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

// newHooks creates a scene for a replica, and returns the hooks through which the engine updates the scene.
func newHooks(replica snapshot.Replica) engineHooks {
	s := &scene{replica: replica}
	return engineHooks{
		Event: s.handleEvent, Killed: s.addDeathEffect, Snapshot: s.reset, Predicted: s.predictShots, Animate: s.animate, View: s.fillView,
		Updated:  func(tick world.Tick) { s.shots.expire(tick - protocol.MaxLateness) },
		Rewound:  s.shots.rewind,
		Checksum: s.shots.checksum,
	}
}

// handleEvent applies a volley, a bullet removal or a laser from the host.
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

// reset discards the host's volleys when a snapshot arrives. The snapshot's own events then add the live volleys.
func (s *scene) reset(round world.Round) {
	s.shots.list = s.shots.list[:0]
	// A new round resets the cooldowns, so its first laser must not be mistaken for a repeat of the previous laser.
	if round.Number != s.round {
		s.round = round.Number
		clear(s.shots.lasers[:])
	}
}

// predictShots shows the shots that the player's ship fires on a predicted tick, without waiting for the host. It
// requires clock sync, because predicted shots are matched to the host's by tick.
func (s *scene) predictShots(now time.Duration, tick world.Tick, ship world.Ship, input world.Input) {
	seat := s.replica.Seat()
	fired := ship.Step(tick, input)
	if fired == (world.FiredWeapons{}) || !s.replica.Settings().ClockSync {
		return
	}
	s.shots.addPredicted(seat, tick, &ship, fired)
	shown := &s.shots.lasers[seat]
	if fired.Laser && shown.isReplacedBy(tick) {
		firing := ship // the copy keeps ship off the heap unless a laser fires
		laser, _ := world.ChainLaser(&firing, seat, tick, s.enemies(tick))
		*shown = shownLaser{laser, now, true}
	}
}

// enemies yields the enemies that can be hit on a tick, at their positions in the last frame.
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

// addDeathEffect starts an explosion for a killed entity, or the collection effect for a pickup.
func (s *scene) addDeathEffect(now time.Duration, sprite *model.Sprite) {
	kind, effect := KindOf(&sprite.Fields), world.Explosion
	if kind.Role() == world.Pickup {
		effect = world.Collected
	}
	s.addEffect(world.Effect{Kind: effect, EntityKind: kind, Pos: sprite.Pos, Radius: kind.Radius().Pixels()}, now)
}

// animate runs once per frame. It removes finished effects and detects bullet hits.
func (s *scene) animate(now time.Duration) {
	s.effects = slices.DeleteFunc(s.effects, func(e effect) bool { return now >= e.startedAt+e.duration() })
	s.detectHits(now)
}

// fillView fills the shooter's view, which is stored in from.Scene, from the engine's view and the scene's shots and
// effects.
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
		SetTraits(&to.Traits, &sprite.Fields)
		to.Hurt = sprite.HurtAt > 0 && now < sprite.HurtAt+hurtTimeOf(to.Kind)
		if sprite.ID == from.SelfID && s.replica.Settings().Prediction {
			v.Ship.Aim = world.AimOf(sprite.Angle) // show a new aim at once, without waiting for the next tick
		}
	}
	for volley := range s.shots.volleys {
		v.AddVolley(volley)
	}
	for i := range s.shots.lasers {
		if shown := &s.shots.lasers[i]; shown.Points != nil && v.Time < world.FracTick(shown.Fired+MaxLaserDelay) {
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

// ToEngineView fills an engine view from a recorded shooter view, for the checker.
func ToEngineView(v *world.View, to *protocol.View) {
	*to = protocol.View{Time: v.Time, Seat: v.Seat, Sprites: to.Sprites[:0], Global: v.Round, Avatar: v.Ship, Input: v.Controls, Scene: v}
	for i := range v.Sprites {
		s := &v.Sprites[i]
		to.Sprites = append(to.Sprites, model.Sprite{ID: s.ID, Pos: s.Pos, Angle: s.Angle, Health: s.Health, SampleTick: s.SampleTick})
		SetFields(&to.Sprites[i].Fields, &s.Traits)
	}
}

// MaxLaserDelay is how long after it was fired a laser may still be drawn. A client that wakes from a stall
// receives lasers that are far older, between enemies that have long gone.
const MaxLaserDelay = 3 * world.Second
