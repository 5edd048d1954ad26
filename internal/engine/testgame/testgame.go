// Package testgame is the least game that the engine's tests can play.
package testgame

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Input is a step along a line: -1, 0 or 1.
type Input int

// Walker is an avatar: its place on the line, in pixels.
type Walker int

// Seat is what the global state has of a seat. Score counts the ticks on which its player was present and walked.
type Seat struct {
	Presence model.Presence
	Score    int
}

// Board is the global state.
type Board [protocol.MaxSeats]Seat

// Game returns the game, for a test to change before it defines it. Its bot walks on for ever.
func Game(rate model.Rate, seats int) protocol.Game {
	return protocol.Game{
		TickRate: rate, Seats: seats,
		Avatar: protocol.AvatarOf[Input, Walker]{
			CodeInput: func(c *wire.Coder, in *Input) { wire.Range(c, "the step", in, -1, 1) },
			Code:      func(c *wire.Coder, w *Walker) { wire.Near(c, w, 0, 8) },
			Step:      walk, PoseOf: poseOf,
		},
		CodeGlobal: protocol.EraseGlobal(func(c *wire.Coder, board, before *Board) {
			for seat := range seats {
				wire.Range(c, "the presence", &board[seat].Presence, model.Vacant, model.Away)
				wire.Near(c, &board[seat].Score, before[seat].Score, 0)
			}
		}),
		Scenarios: []model.Scenario{{Name: "swarm", TakesEntityCount: true}},
		NewWorld:  func(room protocol.RoomConfig) protocol.World { return newSource(room, seats) },
		NewBot:    func() func(*protocol.View) any { return func(*protocol.View) any { return Input(1) } },
	}
}

// Schema returns the game as it is.
func Schema(rate model.Rate, seats int) *protocol.Schema {
	return MustDefine(Game(rate, seats))
}

func walk(w Walker, _ model.Tick, in Input) Walker { return w + Walker(in) }
func poseOf(w Walker) (model.Point, model.Angle)   { return model.Point{X: float64(w)}, 0 }

// source has an entity for each seat, and then the setup's, which drift.
type source struct{ frame protocol.Frame }

func newSource(room protocol.RoomConfig, seats int) *source {
	f := protocol.Frame{Tick: room.Tick, Global: Board{}}
	for range seats {
		f.Avatars = append(f.Avatars, Walker(0))
	}
	for i := range seats + room.Entities {
		f.Entities = append(f.Entities, model.Entity{ID: model.EntityID(i + 1)})
	}
	return &source{f}
}

func (s *source) Frame() *protocol.Frame { return &s.frame }

func (s *source) Step(pilots []protocol.Player) {
	f, board := &s.frame, s.frame.Global.(Board)
	f.Tick++
	for seat, pilot := range pilots {
		walker := walk(f.Avatars[seat].(Walker), f.Tick, pilot.Input.(Input))
		f.Avatars[seat] = walker
		f.Entities[seat].Pos, _ = poseOf(walker)
		board[seat].Presence = pilot.Presence
		if pilot.Presence == model.Present && pilot.Input != Input(0) {
			board[seat].Score++
		}
	}
	f.Global = board
	for i := len(pilots); i < len(f.Entities); i++ {
		f.Entities[i].Pos.Y++
	}
}

// MustDefine returns a game's schema, and panics if the game is invalid.
func MustDefine(game protocol.Game) *protocol.Schema {
	schema, err := protocol.Define(game)
	if err != nil {
		panic(err)
	}
	return schema
}
