package main

import (
	"math"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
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
	Seat  model.Seat
	Worth int32
}

var pondGame = protocol.Game{
	Version:  1,
	TickRate: 60,
	Seats:    seats,
	Avatar: protocol.Avatar[Stick, Boat]{
		Name: "boat", CodeInput: codeStick, Code: codeBoat, Step: stepBoat, Pose: placeBoat,
		Teleports: func(b Boat) int { return b.Sunk },
	},
	Global: protocol.Global[Scores]{Name: "scores", Code: func(c *wire.Coder, scores, before *Scores) {
		for seat := range scores {
			wire.Near(c, &scores[seat], before[seat], 0)
		}
	}},
	Fields: []model.Field{
		kindField:  {Name: "kind", Max: mine, Role: model.KindField, Show: showKind},
		worthField: {Name: "worth", Max: maxWorth},
	},
	Rotates: func(fields *model.Fields) bool { return fields[kindField] == boat },
	Events: []protocol.EventType{catchEvent: protocol.EventOf[Catch]{Name: "catch", Code: func(c *wire.Coder, e *Catch, _ model.Tick) {
		wire.Range(c, "the catch's seat", &e.Seat, 0, seats-1)
		wire.Range(c, "the catch's worth", &e.Worth, 1, maxWorth)
	}}},
	NewWorld: newPond,
	NewHooks: newHooks,
	NewBot:   func() func(*protocol.View) any { return chaseBuoy },
}

// newHooks counts the catches that a client has heard of, as its views' scene.
func newHooks(protocol.HookedReplica) protocol.Hooks {
	var catches int
	return protocol.Hooks{
		Event: func(time.Duration, protocol.GameEvent) { catches++ },
		View:  func(_ time.Duration, view *protocol.View) { view.Scene = catches },
	}
}

// chaseBuoy steers for the nearest one.
func chaseBuoy(view *protocol.View) any {
	pos, _ := placeBoat(view.Avatar.(Boat))
	var way model.Point
	nearest := math.Inf(1)
	for _, sprite := range view.Sprites {
		if to := sprite.Pos.Sub(pos); sprite.Fields[kindField] == buoy && to.Len() < nearest {
			way, nearest = to, to.Len()
		}
	}
	way = way.Scale(fullTilt / max(1, nearest))
	return Stick{int(way.X), int(way.Y)}
}
