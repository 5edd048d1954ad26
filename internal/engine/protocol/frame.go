package protocol

import (
	"errors"
	"fmt"
	"math"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
)

// MaxCoordinate is how far from the origin an entity may be on each axis, in pixels.
const MaxCoordinate = 10_000_000

// Frame is the authoritative state of a room on one tick.
type Frame struct {
	Tick     model.Tick
	Entities []model.Entity // by rising id; includes the avatars' entities
	Avatars  []any          // by seat
	Global   any
	// Level is nil if the game has none. WorldLevel points to the world's own copy, which should equal it.
	Level      *Level
	WorldLevel any
	// Hidden has, for each entity, the seats that must not see it. It is nil unless Game.Hides is set.
	Hidden []Viewers
	// PushedAt has, by seat, the last tick on which the world pushed the avatar, or 0.
	PushedAt [MaxSeats]model.Tick
	// Round changes when the world restarts. Every client then gets a snapshot.
	Round int
	// Paused is set while the game waits for its players. The peer timeout does not run during a pause.
	Paused bool

	// Kills, Events and Messages list what happened on this tick.
	Kills    []model.EntityID // entities that were destroyed, as opposed to just removed
	Events   []GameEvent
	Messages []GameMessage
	// Err, if set, says what is wrong with the world. It ends the room.
	Err error

	// Projectiles may be nil unless the game's events create projectiles.
	Projectiles Projectiles
	// World is the value that the game's NewWorld returned. The game's own checks and observers read it.
	World any

	// The host fills in these fields, not the world.
	Relayed     []RelayedSteps // by seat
	Undelivered []GameMessage  // the messages that the host gave up on before this tick's step
}

// GameEvent is an event that the world sends to clients, such as a shot or a pickup.
type GameEvent struct {
	Type  int // an index into Game.Events
	Value any
	// Tick is set by the engine. For a deduplicated event it is when the event happened. For other modes it is the
	// tick of the message.
	Tick model.Tick
	// Projectile identifies the projectile that the event creates or updates.
	Projectile model.ProjectileID
	// Expires is the last tick on which the event is worth sending. The default is a second after it happened.
	Expires model.Tick
	// Urgent events are sent first and repeated sooner. The state checksum covers their projectiles.
	Urgent bool
	Hidden Viewers // the seats that must not get the event

	Ordinal int // the event's index in its frame; with Tick, it identifies a deduplicated event
}

// Projectiles lists the projectiles of a frame.
type Projectiles interface {
	// Live returns an event that creates each live projectile as it is now, by rising id.
	Live() []GameEvent
	// NewestID returns the highest id used so far.
	NewestID() model.ProjectileID
	// Checksum covers the projectiles that urgent events created. A client's Hooks.Checksum must match it.
	Checksum() uint16
}

// CheckFrame returns an error for the first invalid part of a frame. A value that is out of a coder's range is not
// found here, but later, when it is sent.
func (s *Schema) CheckFrame(frame *Frame) error {
	if frame.Err != nil {
		return frame.Err
	}
	if len(frame.Avatars) != s.Seats {
		return fmt.Errorf("Frame.Avatars has %d elements, but Game.Players is %d", len(frame.Avatars), s.Seats)
	}
	for i := range frame.Events {
		if err := s.checkEvent(&frame.Events[i], frame); err != nil {
			return err
		}
	}
	return s.checkEntities(frame.Entities)
}

// checkEvent checks that an event has a known type, and a projectile if its type needs one.
func (s *Schema) checkEvent(e *GameEvent, frame *Frame) error {
	if e.Type < 0 || e.Type >= len(s.Events) {
		return fmt.Errorf("an event has type %T, which Game.Events does not list", e.Value)
	}
	if eventType := s.Events[e.Type]; eventType.hasProjectile() && (e.Projectile == 0 || frame.Projectiles == nil) {
		return fmt.Errorf("event %s needs Event.Projectile and Frame.Projectiles to be set", eventType.Name)
	}
	return nil
}

// CheckLiveProjectile checks an event that [Projectiles.Live] returned for a snapshot.
// It must be a valid event of a type that creates a projectile.
func (s *Schema) CheckLiveProjectile(e *GameEvent, frame *Frame) error {
	if err := s.checkEvent(e, frame); err != nil {
		return err
	}
	if eventType := s.Events[e.Type]; eventType.Mode != model.CreatesProjectile {
		return fmt.Errorf("Projectiles.Live returned event %s, whose Mode is not CreatesProjectile", eventType.Name)
	}
	return nil
}

// checkEntities checks the entities' number, id order and positions, and that they leave unused fields at zero.
func (s *Schema) checkEntities(entities []model.Entity) error {
	if len(entities) > motion.MaxSlots {
		return fmt.Errorf("Frame.Entities has %d elements, but the limit is %d", len(entities), motion.MaxSlots)
	}
	var previous model.EntityID
	for i := range entities {
		e := &entities[i]
		if e.ID == 0 {
			return errors.New("an entity has ID 0: IDs start at 1")
		}
		if e.ID <= previous {
			return fmt.Errorf("entity %d follows entity %d: IDs must be unique and in rising order", e.ID, previous)
		}
		previous = e.ID
		if !fitsWire(e.Pos) {
			return fmt.Errorf("entity %d has Pos %v, but coordinates must be within %d pixels of 0", e.ID, e.Pos, MaxCoordinate)
		}
		if !fitsWire(e.Ahead.Pos) {
			return fmt.Errorf("entity %d has Ahead.Pos %v, but coordinates must be within %d pixels of 0", e.ID, e.Ahead.Pos, MaxCoordinate)
		}
		for _, value := range e.Fields[len(s.Fields):] {
			if value != 0 {
				return fmt.Errorf("entity %d sets a field beyond the %d in Game.Fields", e.ID, len(s.Fields))
			}
		}
	}
	return nil
}

// fitsWire reports whether both coordinates are within MaxCoordinate. It is false for NaN.
func fitsWire(p model.Point) bool {
	return math.Abs(p.X) <= MaxCoordinate && math.Abs(p.Y) <= MaxCoordinate
}

// SetSample fills a zero sample with a pose, rounded to the precision of the wire. Filling in place is much faster
// than returning a sample.
func SetSample(s *motion.Sample, id model.EntityID, pose model.EntityPose, hasAngle bool) {
	s.ID, s.HasAngle = uint64(id), hasAngle
	s.X, s.Y = ToTenths(pose.Pos.X), ToTenths(pose.Pos.Y)
	if hasAngle {
		s.Angle = pose.Angle.Coarse()
	}
}

// roundingHalf is slightly more than a half, because a float64 cannot hold a value such as 0.05 exactly.
const roundingHalf = 0.5 + 1e-6

// ToTenths converts pixels to tenths of a pixel. It rounds halves away from zero, so that x and -x round alike.
func ToTenths(pixels float64) int32 { return int32(pixels*10 + math.Copysign(roundingHalf, pixels)) }

// FromTenths converts a position in tenths of a pixel to pixels.
func FromTenths(x, y int32) model.Point { return model.Point{X: float64(x) / 10, Y: float64(y) / 10} }
