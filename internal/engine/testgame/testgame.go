// Package testgame has two tiny games for the engine's tests. [Game] has a world and a bot, for tests that run rooms.
// [PawnGame] has fields, events and projectiles but no world, for tests that edit frames by hand.
package testgame

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Input is a step along a line: -1, 0 or 1.
type Input int

// Walker is the avatar: a position on the line, in pixels.
type Walker int

// Seat is one seat's part of the global state. Score counts the ticks on which the player was present and moving.
type Seat struct {
	Presence model.Presence
	Score    int
}

// Board is the global state.
type Board [protocol.MaxSeats]Seat

// Game returns a game in which each avatar walks along a line. Its bot always walks forward.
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
		NewWorld:  func(room protocol.RoomConfig) protocol.World { return newWorld(room, seats) },
		NewBot:    func() func(*protocol.View) any { return func(*protocol.View) any { return Input(1) } },
	}
}

// Schema returns the schema of an unmodified [Game].
func Schema(rate model.Rate, seats int) *protocol.Schema {
	return MustDefine(Game(rate, seats))
}

func walk(w Walker, _ model.Tick, in Input, _ any) Walker { return w + Walker(in) }
func poseOf(w Walker) (model.Point, model.Angle)          { return model.Point{X: float64(w)}, 0 }

// world has one entity for each seat, followed by the setup's number of entities, which drift along Y.
type world struct{ frame protocol.Frame }

func newWorld(room protocol.RoomConfig, seats int) *world {
	f := protocol.Frame{Tick: room.Tick, Global: Board{}}
	for range seats {
		f.Avatars = append(f.Avatars, Walker(0))
	}
	for i := range seats + room.Entities {
		f.Entities = append(f.Entities, model.Entity{ID: model.EntityID(i + 1)})
	}
	return &world{f}
}

func (s *world) Frame() *protocol.Frame { return &s.frame }

func (s *world) Step(players []protocol.Player) {
	f, board := &s.frame, s.frame.Global.(Board)
	f.Tick++
	for seat, player := range players {
		walker := walk(f.Avatars[seat].(Walker), f.Tick, player.Input.(Input), nil)
		f.Avatars[seat] = walker
		f.Entities[seat].Pos, _ = poseOf(walker)
		board[seat].Presence = player.Presence
		if player.Presence == model.Present && player.Input != Input(0) {
			board[seat].Score++
		}
	}
	f.Global = board
	for i := len(players); i < len(f.Entities); i++ {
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
