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

// duration returns how long the effect plays. A boss's explosion is longer than other effects.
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
		Event: s.handleEvent, Killed: s.addDeathEffect, Snapshot: s.onSnapshot, Predicted: s.predictShots, Animate: s.animate, View: s.fillView,
		Updated:  func(tick world.Tick) { s.shots.expire(tick - protocol.MaxLateness) },
		Rewound:  s.shots.rewind,
		Checksum: s.shots.checksum,
	}
}

// handleEvent applies a volley, a bullet removal or a laser from the host.
func (s *scene) handleEvent(now time.Duration, event snapshot.Event) {
	id := world.VolleyID(event.Projectile)
	switch value := event.Value.(type) {
	case world.Volley:
		value.ID = id
		s.shots.addVolley(&value, event.Tick)
	case bulletMask:
		s.addHostHits(now, id, uint32(value), event.Tick)
		s.shots.removeBullets(world.Removal{Volley: id, Bullets: uint32(value)}, event.Tick)
	case world.Laser:
		s.shots.addLaser(&value, now)
	}
}

// onSnapshot discards the volleys received from the host when a full snapshot arrives. The snapshot's own events then add
// the live volleys.
func (s *scene) onSnapshot(round world.Round) {
	s.shots.received = s.shots.received[:0]
	// A new round resets the cooldowns, so its first laser must not be mistaken for a repeat of the previous laser.
	if round.Number != s.round {
		s.round = round.Number
		clear(s.shots.lasers[:])
	}
}

// predictShots shows the shots that the player's ship fires on a predicted tick, without waiting for the host. It
// requires clock sync, because predicted shots are matched to the host's by tick. The ship is a copy of its state
// before the tick, and is stepped only to learn which weapons fire.
func (s *scene) predictShots(now time.Duration, tick world.Tick, ship world.Ship, input world.Input) {
	seat := s.replica.Seat()
	fired := ship.Step(tick, input)
	if fired == (world.FiredWeapons{}) || !s.replica.Settings().ClockSync {
		return
	}
	s.shots.addPredicted(seat, tick, &ship, fired)
	// Each seat shows one laser at a time. Trace the new laser through the enemies as the client sees them.
	shown := &s.shots.lasers[seat]
	if fired.Laser && shown.isReplacedBy(tick) {
		firing := ship // the copy keeps ship off the heap unless a laser fires
		laser, _ := world.ChainLaser(&firing, seat, tick, s.enemies(tick))
		*shown = shownLaser{Laser: laser, startedAt: now, predicted: true}
	}
}

// enemies yields the enemies that can be hit on a tick, at their positions in the last frame.
func (s *scene) enemies(tick world.Tick) iter.Seq2[world.EntityID, world.Vec] {
	return func(yield func(world.EntityID, world.Vec) bool) {
		for sprite := range s.replica.Sprites {
			if isHittableEnemy(&sprite.Fields, tick) && !yield(sprite.ID, world.VecOf(sprite.Pos)) {
				return
			}
		}
	}
}

// addEffect starts an animation, unless MaxEffects are already playing.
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

// fillView builds the shooter's view of one frame. It converts the entities of the engine's view, and adds the scene's
// volleys, lasers, hits and effects. The result is stored in the Scene field of the engine's view.
func (s *scene) fillView(now time.Duration, engine *engineView) {
	view := sceneOf(&engine.Scene)
	view.Reset()
	view.Time, view.Seat = engine.Time, engine.Seat
	view.Round, view.Controls = engine.Global, engine.Input
	view.Ship = engine.Self
	view.Sprites = slices.Grow(view.Sprites, len(engine.Sprites))[:len(engine.Sprites)]
	for i := range engine.Sprites {
		engineSprite, sprite := &engine.Sprites[i], &view.Sprites[i]
		sprite.ID, sprite.SampleTick = engineSprite.ID, engineSprite.SampleTick
		sprite.Pos, sprite.Angle = engineSprite.Pos, engineSprite.Angle
		sprite.Health = engineSprite.Health
		SetTraits(&sprite.Traits, &engineSprite.Fields)
		// An entity flashes for a short time after it was damaged. HurtAt is 0 if it never was.
		sprite.Hurt = engineSprite.HurtAt > 0 && now < engineSprite.HurtAt+hurtTimeOf(sprite.Kind)
		if engineSprite.ID == engine.SelfID && s.replica.Settings().Prediction {
			view.Ship.Aim = world.AimOf(engineSprite.Angle) // show a new aim at once, without waiting for the next tick
		}
	}
	for volley := range s.shots.volleys {
		view.AddVolley(volley)
	}
	// A laser's animation runs from when the client first showed it. A laser that was fired too long ago is skipped.
	for i := range s.shots.lasers {
		if shown := &s.shots.lasers[i]; shown.Points != nil && view.Time < world.FracTick(shown.Fired+MaxLaserDelay) {
			view.AddLaser(&shown.Laser, world.Clock.FracTickAt(max(0, now-shown.startedAt)))
		}
	}
	view.EnemyHits = append(view.EnemyHits, s.hits...)
	for _, effect := range s.effects {
		effect.Progress = max(0, min(1, float64(now-effect.startedAt)/float64(effect.duration())))
		view.Effects = append(view.Effects, effect.Effect)
	}
}

// hurtTimeOf returns how long an entity of the given kind flashes after a hit.
func hurtTimeOf(kind world.Kind) time.Duration {
	if kind == world.KindShip {
		return shipHurtTime
	}
	return hurtTime
}

// ToEngineView fills an engine view from a recorded shooter view, for the desync checker.
func ToEngineView(view *world.View, engine *protocol.View) {
	*engine = protocol.View{Time: view.Time, Seat: view.Seat, Sprites: engine.Sprites[:0], Global: view.Round, Avatar: view.Ship, Input: view.Controls, Scene: view}
	for i := range view.Sprites {
		sprite := &view.Sprites[i]
		engine.Sprites = append(engine.Sprites, model.Sprite{ID: sprite.ID, Pos: sprite.Pos, Angle: sprite.Angle, Health: sprite.Health, SampleTick: sprite.SampleTick})
		SetFields(&engine.Sprites[i].Fields, &sprite.Traits)
	}
}

// MaxLaserDelay is how long after it was fired a laser may still be drawn. A client that wakes from a stall
// receives lasers that are far older, between enemies that have long gone.
const MaxLaserDelay = 3 * world.Second
