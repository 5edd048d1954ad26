package main

import (
	"math"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

const (
	seats    = 4
	maxWorth = 5
	maxScore = 50 // wins the round
)

// The kinds of entity.
const (
	boat int32 = iota
	buoy
	mine
)

func showKind(kind int32) string { return []string{"boat", "buoy", "mine"}[kind] }

// The index of each field of an entity.
const (
	kindField = iota
	worthField
)

// Scores is the global state.
type Scores [seats]int

const catchEvent = 0 // its index among the game's events

// Catch is the game's one event: a boat has reached a buoy.
type Catch struct {
	Seat  unit.Seat
	Worth int32
}

var pondGame = snapshot.Game{
	Version:  1,
	TickRate: 60,
	Seats:    seats,
	Avatar: snapshot.Avatar[Stick, Boat]{
		Name: "boat", CodeInput: codeStick, Code: codeBoat, Step: stepBoat, Pose: placeBoat,
		Teleports: func(b Boat) int { return b.Sunk },
	},
	Global: snapshot.Global[Scores]{Name: "scores", Code: func(c *wire.Coder, scores, before *Scores) {
		for seat := range scores {
			wire.Near(c, &scores[seat], before[seat], 0)
		}
	}},
	Fields: []snapshot.Field{
		kindField:  {Name: "kind", Max: mine, Role: snapshot.KindField, Show: showKind},
		worthField: {Name: "worth", Max: maxWorth},
	},
	Rotates: func(fields *snapshot.Fields) bool { return fields[kindField] == boat },
	Events: []snapshot.EventType{catchEvent: snapshot.EventOf[Catch]{Name: "catch", Code: func(c *wire.Coder, e *Catch, _ unit.Tick) {
		wire.Range(c, "the catch's seat", &e.Seat, 0, seats-1)
		wire.Range(c, "the catch's worth", &e.Worth, 1, maxWorth)
	}}},
	NewWorld: newPond,
	NewHooks: newHooks,
	NewBot:   func() func(*snapshot.View) any { return chaseBuoy },
}

// newHooks counts the catches that a client has heard of, as its views' scene.
func newHooks(*snapshot.Replica) snapshot.Hooks {
	var catches int
	return snapshot.Hooks{
		Event: func(time.Duration, snapshot.GameEvent) { catches++ },
		View:  func(_ time.Duration, view *snapshot.View) { view.Scene = catches },
	}
}

// chaseBuoy steers for the nearest one.
func chaseBuoy(view *snapshot.View) any {
	pos, _ := placeBoat(view.Avatar.(Boat))
	var way unit.Point
	nearest := math.Inf(1)
	for _, sprite := range view.Sprites {
		if to := sprite.Pos.Sub(pos); sprite.Fields[kindField] == buoy && to.Len() < nearest {
			way, nearest = to, to.Len()
		}
	}
	way = way.Scale(fullTilt / max(1, nearest))
	return Stick{int(way.X), int(way.Y)}
}
