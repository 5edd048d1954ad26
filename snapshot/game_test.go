package snapshot

import (
	"maps"
	"math"
	"slices"
	"time"

	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

// The game that this package's tests play.

const (
	tickRate unit.Rate = 45
	second             = unit.Tick(tickRate)
)

type (
	push  int                         // the input
	pawn  struct{ X, Y int }          // the avatar
	score struct{ Round, Points int } // the global state
	tone  int                         // the value of every event
)

// The fields.
const (
	shieldField = iota
	phaseField
	kindField
	maxHealthField
	teamField
)

// The kinds of entity.
const (
	pawnKind int32 = iota
	chaserKind
	bossKind
)

// The types of event, one of each identity.
const (
	chimeEvent = iota
	puffEvent
	flareEvent
	dimEvent
)

func testGame() Game {
	event := func(name string, identity EventMode) EventType {
		return EventOf[tone]{Name: name, Mode: identity, Code: func(c *wire.Coder, v *tone, _ unit.Tick) { wire.Enum(c, v, 1000) }}
	}
	return Game{
		TickRate: tickRate, Seats: 2,
		Avatar: Avatar[push, pawn]{
			Name:      "pawn",
			CodeInput: func(c *wire.Coder, in *push) { wire.Range(c, "the push", in, -1, 1) },
			Code: func(c *wire.Coder, p *pawn) {
				wire.Near(c, &p.X, 0, 8)
				wire.Enum(c, &p.Y, 1000)
			},
			Step: func(p pawn, _ unit.Tick, in push) pawn { return pawn{p.X + int(in), p.Y} },
			Pose: func(p pawn) (unit.Point, unit.Angle) { return unit.Point{X: float64(p.X), Y: float64(p.Y)}, 0 },
		},
		Global: Global[score]{Name: "score", Code: func(c *wire.Coder, s, before *score) {
			wire.Near(c, &s.Round, before.Round, 0)
			wire.Enum(c, &s.Points, 1000)
		}},
		Fields: []Field{
			shieldField:    {Name: "shield", Max: math.MaxInt32, Group: "shield", Role: ShieldField},
			phaseField:     {Name: "phase", Max: 3, Group: "phase"},
			kindField:      {Name: "kind", Max: bossKind, Role: KindField},
			maxHealthField: {Name: "max_health", Max: 1000, Role: MaxHealthField},
			teamField:      {Name: "team", Min: -1, Max: 1},
		},
		Rotates: func(f *Fields) bool { return f[kindField] != bossKind },
		Events: []EventType{
			chimeEvent: event("chime", Deduplicated), puffEvent: event("puff", Repeating),
			flareEvent: event("flare", CreatesProjectile), dimEvent: event("dim", UpdatesProjectile),
		},
		NewWorld: func(Room) World { return nil }, // tests edit a frame instead
	}
}

// flares is the subjects that last, at either end.
type flares map[ProjectileID]tone

func flare(id ProjectileID, value tone) GameEvent {
	return GameEvent{Type: flareEvent, Projectile: id, Value: value, Urgent: true}
}

func (f flares) Live(events []GameEvent) []GameEvent {
	for _, id := range slices.Sorted(maps.Keys(f)) {
		events = append(events, flare(id, f[id]))
	}
	return events
}

func (f flares) NewestID() (newest ProjectileID) {
	for id := range f {
		newest = max(newest, id)
	}
	return newest
}

func (f flares) Checksum() (sum uint16) {
	for id, value := range f {
		sum += uint16(id) * uint16(value+1)
	}
	return sum
}

// scene is what the client's hooks have been told.
type scene struct {
	flares flares
	heard  []GameEvent
	killed []unit.EntityID
}

func (s *scene) hooks(*Replica) Hooks {
	return Hooks{
		Event:    s.hear,
		Killed:   func(_ time.Duration, sprite *Sprite) { s.killed = append(s.killed, sprite.ID) },
		Snapshot: func(any) { s.flares = flares{} },
		Checksum: func(unit.Tick) uint16 { return s.flares.Checksum() },
	}
}

func (s *scene) hear(_ time.Duration, e GameEvent) {
	s.heard = append(s.heard, e)
	if e.Projectile != 0 {
		s.flares[e.Projectile] = max(s.flares[e.Projectile], e.Value.(tone))
	}
}
