package main

import (
	"math"

	"ghostfire/snapshot"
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

// showKind returns the name of a kind of entity, for logs and reports.
func showKind(kind int32) string { return []string{"boat", "buoy", "mine"}[kind] }

// The index of each field of an entity.
const (
	kindField = iota
	worthField
)

// Scores is the global state.
type Scores [seats]int

// Catch is the event of a boat reaching a buoy.
type Catch struct {
	Seat  model.Seat
	Worth int32
}

// The engine's types, for this game.
type (
	Frame = snapshot.Frame[Boat, Scores]
	View  = snapshot.View[Stick, Boat, Scores]
)

var game = snapshot.Game[Stick, Boat, Scores]{
	Version:    1,
	TickRate:   60,
	Players:    seats,
	Move:       moveBoat,
	Pose:       boatPose,
	Teleports:  func(b Boat) int { return b.Respawns },
	CodeInput:  codeStick,
	CodeAvatar: codeBoat,
	CodeGlobal: codeScores,
	NewWorld:   newPond,
	AvatarName: "boat",
	GlobalName: "scores",
	Fields: []model.Field{
		kindField:  {Name: "kind", Max: mine, Role: model.KindField, Show: showKind},
		worthField: {Name: "worth", Max: maxWorth},
	},
	Rotates: func(fields *model.Fields) bool { return fields[kindField] == boat },
	Events:  []snapshot.EventType{snapshot.EventOf[Catch]{Name: "catch", Code: codeCatch}},
}

// codeScores encodes or decodes each score as its difference from the score that was last sent.
func codeScores(c *wire.Coder, scores, before *Scores) {
	for seat := range scores {
		wire.Near(c, &scores[seat], before[seat], 0)
	}
}

// codeCatch encodes or decodes the event of a boat reaching a buoy.
func codeCatch(c *wire.Coder, e *Catch, _ model.Tick) {
	wire.Range(c, "the catch's seat", &e.Seat, 0, seats-1)
	wire.Range(c, "the catch's worth", &e.Worth, 1, maxWorth)
}

// chaseBuoy is a bot that tilts the stick fully toward the nearest buoy.
func chaseBuoy(view *View) Stick {
	pos, _ := boatPose(view.Self)
	var toNearest model.Point
	nearest := math.Inf(1)
	for _, sprite := range view.Sprites {
		if offset := sprite.Pos.Sub(pos); sprite.Fields[kindField] == buoy && offset.Len() < nearest {
			toNearest, nearest = offset, offset.Len()
		}
	}
	toNearest = toNearest.Scale(fullTilt / max(1, nearest))
	return Stick{int(toNearest.X), int(toNearest.Y)}
}
