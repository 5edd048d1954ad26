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

// Frame is the truth of one tick.
type Frame struct {
	Tick     model.Tick
	Entities []model.Entity // by rising id. The avatars are among them: see [Game.SeatOf]
	Avatars  []any          // by seat
	Global   any
	// Round changes when the world starts afresh. Every client then gets a snapshot.
	Round int
	// Paused says that the game is waiting for its players. Meanwhile an absent player does not lose their seat to the peer timeout.
	Paused bool

	// What happened on this tick. The host empties both before each step.
	Kills  []model.EntityID // destroyed, as opposed to gone quietly
	Events []GameEvent

	// Projectiles is needed only with events that open them.
	Projectiles Projectiles
	// World is the value that the game's NewWorld returned. The game's own checks and observers read it.
	World any

	Relayed []RelayedSteps // by seat
}

// GameEvent is something that has happened.
type GameEvent struct {
	Type  int // an index of [Game.Events]
	Value any
	// Tick is set by the engine: when a numbered event happened, or for another the tick of its message.
	Tick model.Tick
	// Projectile is needed if the type opens or amends one.
	Projectile model.ProjectileID
	// Expires is the last tick on which it is worth sending; a second on if it is 0.
	Expires model.Tick
	// Urgent events go first, and the checksum of subjects covers them.
	Urgent bool

	Ordinal int // among the events of its tick
}

// Projectiles is what events have opened, as of a frame.
type Projectiles interface {
	// Live returns an event that opens each subject that lasts, as it is now, by rising id.
	Live() []GameEvent
	// NewestID returns the last id that has been given out.
	NewestID() model.ProjectileID
	// Checksum is a checksum of the urgent ones, which [Hooks.Sum] must match.
	Checksum() uint16
}

// CheckFrame names the first thing in a frame that the schema does not allow. What a coder cannot hold shows only when it is sent.
func (s *Schema) CheckFrame(f *Frame) error {
	if len(f.Avatars) != s.Seats {
		return fmt.Errorf("the frame has %d avatars, and the game %d seats", len(f.Avatars), s.Seats)
	}
	for i := range f.Events {
		if err := s.checkEvent(&f.Events[i], f); err != nil {
			return err
		}
	}
	return s.checkEntities(f.Entities)
}

func (s *Schema) checkEvent(e *GameEvent, f *Frame) error {
	if e.Type < 0 || e.Type >= len(s.Events) {
		return fmt.Errorf("an event has the type %T, which Game.Events does not list", e.Value)
	}
	if t := s.Events[e.Type]; t.hasProjectile() && (e.Projectile == 0 || f.Projectiles == nil) {
		return fmt.Errorf("the event %s needs a Subject, and its frame needs Subjects", t.Name)
	}
	return nil
}

func (s *Schema) CheckLiveProjectile(e *GameEvent, f *Frame) error {
	if err := s.checkEvent(e, f); err != nil {
		return err
	}
	if t := s.Events[e.Type]; t.Mode != model.CreatesProjectile {
		return fmt.Errorf("the event %s is listed as lasting, and opens no subject", t.Name)
	}
	return nil
}

func (s *Schema) checkEntities(entities []model.Entity) error {
	if len(entities) > motion.MaxSlots {
		return fmt.Errorf("the frame has %d entities, and may have %d", len(entities), motion.MaxSlots)
	}
	var previous model.EntityID
	for i := range entities {
		e := &entities[i]
		if e.ID == 0 {
			return errors.New("an entity has the id 0: ids start at 1")
		}
		if e.ID <= previous {
			return fmt.Errorf("entity %d follows %d: a frame lists ids rising", e.ID, previous)
		}
		previous = e.ID
		if !onTheWire(e.Pos) {
			return fmt.Errorf("entity %d is at %v, and the wire holds %d pixels each way", e.ID, e.Pos, MaxCoordinate)
		}
		if !onTheWire(e.Ahead.Pos) {
			return fmt.Errorf("entity %d will be at %v, and the wire holds %d pixels each way", e.ID, e.Ahead.Pos, MaxCoordinate)
		}
		for _, value := range e.Fields[len(s.Fields):] {
			if value != 0 {
				return fmt.Errorf("entity %d has a value beyond the game's %d fields", e.ID, len(s.Fields))
			}
		}
	}
	return nil
}

// onTheWire is written so that what is not a number fails.
func onTheWire(p model.Point) bool {
	return math.Abs(p.X) <= MaxCoordinate && math.Abs(p.Y) <= MaxCoordinate
}

// SetSample rounds a place to what the motion codec carries. It fills a zero sample in place, which is much quicker than to return one.
func SetSample(s *motion.Sample, id model.EntityID, at model.EntityPose, turns bool) {
	s.ID, s.HasAngle = uint64(id), turns
	s.X, s.Y = ToTenths(at.Pos.X), ToTenths(at.Pos.Y)
	if turns {
		s.Angle = at.Angle.Coarse()
	}
}

// ToTenths rounds half away from zero, so that both sides of an axis round alike.
func ToTenths(pixels float64) int32 {
	// A hair over a half, since a float holds 0.05 a little short or long.
	const half = 0.5 + 1e-6
	return int32(pixels*10 + math.Copysign(half, pixels))
}

// FromTenths is the reverse.
func FromTenths(x, y int32) model.Point { return model.Point{X: float64(x) / 10, Y: float64(y) / 10} }
