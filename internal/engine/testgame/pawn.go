package testgame

import (
	"maps"
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// The tick rate of PawnGame.
const (
	TickRate  model.Rate = 45
	OneSecond            = model.Tick(TickRate)
)

// Push is the input of PawnGame: a step along X of -1, 0 or 1.
type Push int

// Pawn is the avatar of PawnGame.
type Pawn struct{ X, Y int }

// Score is the global state of PawnGame.
type Score struct{ Round, Points int }

// Tone is the value of every event of PawnGame.
type Tone int

// The index of each field.
const (
	ShieldField = iota
	PhaseField
	KindField
	MaxHealthField
	TeamField
)

// The kinds of entity.
const (
	PawnKind int32 = iota
	ChaserKind
	BossKind
)

// The index of each event type. There is one type for each mode.
const (
	ChimeEvent = iota
	PuffEvent
	FlareEvent
	DimEvent
)

// PawnGame returns a two-player game that uses every field role and every event mode. It has no world.
func PawnGame() protocol.Game {
	event := func(name string, mode model.EventMode) protocol.EventType {
		return protocol.NewEventType(name, mode, func(c *wire.Coder, v *Tone, _ model.Tick) { wire.Enum(c, v, 1000) })
	}
	return protocol.Game{
		TickRate: TickRate, Seats: 2,
		Avatar: protocol.AvatarOf[Push, Pawn]{
			Name:      "pawn",
			CodeInput: func(c *wire.Coder, in *Push) { wire.Range(c, "the push", in, -1, 1) },
			Code: func(c *wire.Coder, p *Pawn) {
				wire.Near(c, &p.X, 0, 8)
				wire.Enum(c, &p.Y, 1000)
			},
			Step:   func(p Pawn, _ model.Tick, in Push, _ any) Pawn { return Pawn{p.X + int(in), p.Y} },
			PoseOf: func(p Pawn) (model.Point, model.Angle) { return model.Point{X: float64(p.X), Y: float64(p.Y)}, 0 },
		},
		GlobalName: "score",
		CodeGlobal: protocol.EraseGlobal(func(c *wire.Coder, s, before *Score) {
			wire.Near(c, &s.Round, before.Round, 0)
			wire.Enum(c, &s.Points, 1000)
		}),
		Fields: []model.Field{
			ShieldField:    {Name: "shield", Max: math.MaxInt32, Group: "shield", Role: model.ExtraHealthField},
			PhaseField:     {Name: "phase", Max: 3, Group: "phase"},
			KindField:      {Name: "kind", Max: BossKind, Role: model.KindField},
			MaxHealthField: {Name: "max_health", Max: 1000, Role: model.MaxHealthField},
			TeamField:      {Name: "team", Min: -1, Max: 1},
		},
		Rotates: func(f *model.Fields) bool { return f[KindField] != BossKind },
		Events: []protocol.EventType{
			ChimeEvent: event("chime", model.Deduplicated), PuffEvent: event("puff", model.Repeating),
			FlareEvent: event("flare", model.CreatesProjectile), DimEvent: event("dim", model.UpdatesProjectile),
		},
		NewWorld: func(protocol.RoomConfig) protocol.World { return nil }, // tests edit a frame instead
	}
}

// Flares holds the live projectiles, on the host or on a client.
type Flares map[model.ProjectileID]Tone

// Flare returns the event that creates a projectile.
func Flare(id model.ProjectileID, value Tone) protocol.GameEvent {
	return protocol.GameEvent{Type: FlareEvent, Projectile: id, Value: value, Urgent: true}
}

// Live implements [protocol.Projectiles].
func (f Flares) Live() (events []protocol.GameEvent) {
	for _, id := range slices.Sorted(maps.Keys(f)) {
		events = append(events, Flare(id, f[id]))
	}
	return events
}

// NewestID implements [protocol.Projectiles].
func (f Flares) NewestID() (newest model.ProjectileID) {
	for id := range f {
		newest = max(newest, id)
	}
	return newest
}

// Checksum implements [protocol.Projectiles].
func (f Flares) Checksum() (sum uint16) {
	for id, value := range f {
		sum += uint16(id) * uint16(value+1)
	}
	return sum
}

// HookLog records the calls to a client's hooks.
type HookLog struct {
	Flares Flares
	Heard  []protocol.GameEvent
	Killed []model.EntityID
}

// Hooks returns hooks that write to the log. Use it as a game's NewHooks.
func (s *HookLog) Hooks(protocol.HookedReplica) protocol.Hooks {
	return protocol.Hooks{
		Event:    s.record,
		Killed:   func(_ time.Duration, sprite *model.Sprite) { s.Killed = append(s.Killed, sprite.ID) },
		Snapshot: func(any) { s.Flares = Flares{} },
		Checksum: func(model.Tick) uint16 { return s.Flares.Checksum() },
	}
}

// record logs an event, and keeps the highest value seen for its projectile.
func (s *HookLog) record(_ time.Duration, e protocol.GameEvent) {
	s.Heard = append(s.Heard, e)
	if e.Projectile != 0 {
		s.Flares[e.Projectile] = max(s.Flares[e.Projectile], e.Value.(Tone))
	}
}
