package snapshot_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/sim"
	"ghostfire/snapshot/wire"
)

// This file has a game with a level, messages and kinds of entity. Each test gives it a world and a bot.

// Corridor is the level. Walkers stop at the wall, and the decor only takes up space.
type Corridor struct {
	Wall  Walker
	Decor []byte
}

// Note is a message.
type Note string

type (
	corridorGame  = snapshot.Game[Step, Walker, Laps, Corridor]
	corridorFrame = snapshot.Frame[Walker, Laps, Corridor]
	corridorView  = snapshot.View[Step, Walker, Laps, Corridor]
	players       = []snapshot.Player[Step]
)

const (
	second  model.Tick = 60
	farWall Walker     = 100_000
)

type corridorWorld func(*corridorFrame, players)

func (w corridorWorld) Step(frame *corridorFrame, seats players) { w(frame, seats) }

// newCorridorGame returns the game with the given decor in its first level, and with step as its world.
func newCorridorGame(decor []byte, step corridorWorld) corridorGame {
	return corridorGame{
		Name: "corridor", TickRate: 60, Players: 2,
		Move: func(w Walker, _ model.Tick, step Step, level *Corridor) Walker {
			return min(w+Walker(step), max(w, level.Wall))
		},
		Pose: race.Pose, CodeInput: race.CodeInput, CodeAvatar: race.CodeAvatar, CodeGlobal: race.CodeGlobal, Events: race.Events,
		CodeLevel: func(c *wire.Coder, level *Corridor) {
			wire.Near(c, &level.Wall, 0, 20)
			c.Blob(&level.Decor, 2<<20)
		},
		NewWorld: func(_ snapshot.Room, frame *corridorFrame) snapshot.World[Step, Walker, Laps, Corridor] {
			frame.Level = Corridor{farWall, append([]byte(nil), decor...)}
			return step
		},
		Fields: []model.Field{{Name: "kind", Max: 2, Constant: true, Role: model.KindField}, {Name: "mood", Max: 100}},
		Messages: []snapshot.MessageType{snapshot.MessageOf[Note]{Name: "note", Code: func(c *wire.Coder, note *Note) {
			c.Text((*string)(note), 2000)
		}}},
	}
}

func stayStill(*corridorView) Step   { return 0 }
func walkForward(*corridorView) Step { return 1 }

// simulate runs one player for 10 s unless the config says otherwise. The run's failure must contain wantFailure, or be
// empty if wantFailure is.
func simulate(t *testing.T, game corridorGame, bot func(*corridorView) Step, config sim.Config, wantFailure string) sim.Result {
	t.Helper()
	config.Players, config.Duration = cmp.Or(config.Players, 1), cmp.Or(config.Duration, 10*time.Second)
	result, err := sim.Run(t.Context(), game, bot, config)
	if err != nil || !strings.Contains(result.Failure, wantFailure) || wantFailure == "" && result.Failure != "" {
		t.Fatalf("got %v and the failure\n%s\nwant %q", err, result.Failure, wantFailure)
	}
	return result
}
