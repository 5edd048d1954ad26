package main

import (
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	seats      = 4
	maxScore   = 10  // wins the round
	sightRange = 330 // pixels
	maxChat    = 70  // bytes
)

// The kinds of entity.
const (
	tankKind int32 = iota
	shellKind
)

// The index of each field of an entity.
const (
	kindField = iota
	ownerField
)

// Scores is the global state.
type Scores [seats]int

// Hit is the event of a shell hitting a tank.
type Hit struct{ Seat model.Seat }

// Chat is a message. A player sends it to the host, which fills in the seat and sends it on to everyone.
type Chat struct {
	Seat model.Seat
	Text string
}

// The engine's types, for this game.
type (
	Frame  = snapshot.Frame[Tank, Scores, Arena]
	View   = snapshot.View[Stick, Tank, Scores, Arena]
	Client = snapshot.Client[Stick, Tank, Scores, Arena]
)

var game = snapshot.Game[Stick, Tank, Scores, Arena]{
	Name:       "tanks",
	TickRate:   60,
	Players:    seats,
	Move:       drive,
	Pose:       func(t Tank) (model.Point, model.Angle) { return t.pos(), t.Heading },
	Teleports:  func(t Tank) int { return t.Respawns },
	CodeInput:  codeStick,
	CodeAvatar: codeTank,
	CodeGlobal: codeScores,
	CodeLevel:  codeArena,
	NewWorld:   newBattle,
	AvatarName: "tank",
	GlobalName: "scores",
	Fields: []model.Field{
		kindField:  {Name: "kind", Max: shellKind, Constant: true, Role: model.KindField, Show: showKind},
		ownerField: {Name: "owner", Max: seats - 1, Constant: true},
	},
	Rotates:  func(*model.Fields) bool { return true },
	Steps:    map[int32]snapshot.StepFunc[Arena]{shellKind: flyShell},
	Visible:  inSight,
	Events:   []snapshot.EventType{snapshot.EventOf[Hit]{Name: "hit", Code: codeHit}},
	Messages: []snapshot.MessageType{snapshot.MessageOf[Chat]{Name: "chat", Code: codeChat}},
}

// showKind returns the name of a kind of entity, for logs and reports.
func showKind(kind int32) string { return []string{"tank", "shell"}[kind] }

// inSight is the fog of war: a player sees only what is near their tank. A watcher could be a player's second
// window, so a watcher sees only shells.
func inSight(frame *Frame, seat model.Seat, entity *model.Entity) bool {
	if seat == model.NoSeat {
		return entity.Fields[kindField] == shellKind
	}
	return entity.Pos.Sub(frame.Avatars[seat].pos()).Len() <= sightRange
}

// codeScores writes or reads each score as its difference from the score that was last sent.
func codeScores(c *wire.Coder, scores, before *Scores) {
	for seat := range scores {
		wire.Near(c, &scores[seat], before[seat], 0)
	}
}

func codeHit(c *wire.Coder, hit *Hit, _ model.Tick) { wire.Enum(c, &hit.Seat, seats) }

func codeChat(c *wire.Coder, chat *Chat) {
	wire.Enum(c, &chat.Seat, seats)
	c.Text(&chat.Text, maxChat)
}

// hunt is a bot. It fires all the time, and drives at a tank that it can see, or else toward the door. For part of
// every few seconds it drives sideways, which gets it around walls. It complains when it is hit.
func hunt(view *View) Stick {
	const period, sidewaysTicks = 180, 50
	for hit := range snapshot.EventsOf[Hit](view.Events) {
		if hit.Seat == view.Seat {
			_ = view.Send(Chat{Text: "Ouch!"}) // a bot need not mind if its line is refused
		}
	}
	target := doorCentre
	for _, sprite := range view.Sprites {
		if sprite.Fields[kindField] == tankKind && sprite.ID != view.SelfID {
			target = sprite.Pos
		}
	}
	tilt := func(distance float64) int { return max(-1, min(1, int(distance/tankRadius))) }
	offset := target.Sub(view.Self.pos())
	if int(view.Time)%period < sidewaysTicks {
		offset = model.Point{X: -offset.Y, Y: offset.X}
	}
	return Stick{X: tilt(offset.X), Y: tilt(offset.Y), Fire: true}
}
