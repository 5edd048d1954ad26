// Package testgame is the least game that the engine's tests can play.
package testgame

import (
	"ghostfire/snapshot"
	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

// Input is a step along a line: -1, 0 or 1.
type Input int

// Walker is an avatar: its place on the line, in pixels.
type Walker int

// Seat is what the global state has of a seat. Score counts the ticks on which its player was present and walked.
type Seat struct {
	Presence snapshot.Presence
	Score    int
}

// Board is the global state.
type Board [snapshot.MaxSeats]Seat

// Game returns the game, for a test to change before it defines it. Its bot walks on for ever.
func Game(rate unit.Rate, seats int) snapshot.Game {
	return snapshot.Game{
		TickRate: rate, Seats: seats,
		Avatar: snapshot.Avatar[Input, Walker]{
			CodeInput: func(c *wire.Coder, in *Input) { wire.Range(c, "the step", in, -1, 1) },
			Code:      func(c *wire.Coder, w *Walker) { wire.Near(c, w, 0, 8) },
			Step:      walk, Pose: place,
		},
		Global: snapshot.Global[Board]{Code: func(c *wire.Coder, board, before *Board) {
			for seat := range seats {
				wire.Range(c, "the presence", &board[seat].Presence, snapshot.Vacant, snapshot.Away)
				wire.Near(c, &board[seat].Score, before[seat].Score, 0)
			}
		}},
		Scenarios: []snapshot.Scenario{{Name: "swarm", TakesEntityCount: true}},
		NewWorld:  func(room snapshot.Room) snapshot.World { return newSource(room, seats) },
		NewBot:    func() func(*snapshot.View) any { return func(*snapshot.View) any { return Input(1) } },
	}
}

// Schema returns the game as it is.
func Schema(rate unit.Rate, seats int) *snapshot.Schema {
	return snapshot.MustDefine(Game(rate, seats))
}

func walk(w Walker, _ unit.Tick, in Input) Walker { return w + Walker(in) }
func place(w Walker) (unit.Point, unit.Angle)     { return unit.Point{X: float64(w)}, 0 }

// source has an entity for each seat, and then the setup's, which drift.
type source struct{ frame snapshot.Frame }

func newSource(room snapshot.Room, seats int) *source {
	f := snapshot.Frame{Tick: room.Tick, Global: Board{}}
	for range seats {
		f.Avatars = append(f.Avatars, Walker(0))
	}
	for i := range seats + room.Entities {
		f.Entities = append(f.Entities, snapshot.Entity{ID: unit.EntityID(i + 1)})
	}
	return &source{f}
}

func (s *source) Frame() *snapshot.Frame { return &s.frame }

func (s *source) Step(pilots []snapshot.Player) {
	f, board := &s.frame, s.frame.Global.(Board)
	f.Tick++
	for seat, pilot := range pilots {
		walker := walk(f.Avatars[seat].(Walker), f.Tick, pilot.Input.(Input))
		f.Avatars[seat] = walker
		f.Entities[seat].Pos, _ = place(walker)
		board[seat].Presence = pilot.Presence
		if pilot.Presence == snapshot.Present && pilot.Input != Input(0) {
			board[seat].Score++
		}
	}
	f.Global = board
	for i := len(pilots); i < len(f.Entities); i++ {
		f.Entities[i].Pos.Y++
	}
}
