package lab_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/lab"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// The tests run this test binary as the program of a small game. The variable chooses which program.
const programVariable = "LAB_TEST_PROGRAM"

func TestMain(m *testing.M) {
	switch os.Getenv(programVariable) {
	case "":
		os.Exit(m.Run())
	case "playable":
		lab.MainWith(race, walkOn, lab.Config[int, walker, struct{}, struct{}]{Play: play})
	case "renamed":
		race.Name = "relay"
	case "faster":
		race.TickRate++
	case "invalid":
		race.Move = nil
	case "lossy":
		race.CodeAvatar = func(c *wire.Coder, w *walker) { wire.Near(c, &w.X, 0, 8) }
	}
	lab.Main(race, walkOn)
}

// walker is the avatar. It walks along a diagonal.
type walker struct{ X, Y int }

type (
	frame  = snapshot.Frame[walker, struct{}, struct{}]
	view   = snapshot.View[int, walker, struct{}, struct{}]
	client = snapshot.Client[int, walker, struct{}, struct{}]
)

// race has only what a game must have: no scenarios, fields, events, global state or level.
var race = snapshot.Game[int, walker, struct{}, struct{}]{
	Name: "race", TickRate: 30, Players: 3,
	Move:      func(w walker, _ model.Tick, step int, _ *struct{}) walker { return walker{w.X + 2*step, w.Y + step} },
	Pose:      func(w walker) (model.Point, model.Angle) { return model.Point{X: float64(w.X), Y: float64(w.Y)}, 0 },
	CodeInput: func(c *wire.Coder, step *int) { wire.Range(c, "the step", step, -1, 1) },
	CodeAvatar: func(c *wire.Coder, w *walker) {
		wire.Near(c, &w.X, 0, 8)
		wire.Near(c, &w.Y, 0, 8)
	},
	NewWorld: func(snapshot.Room, *frame) snapshot.World[int, walker, struct{}, struct{}] { return track{} },
}

// track is a world with no rules. The engine moves the walkers.
type track struct{}

func (track) Step(*frame, []snapshot.Player[int]) {}

func walkOn(*view) int { return 1 }

// play walks ten steps, and prints the seat and the invite. The first player then stays until the context ends.
func play(ctx context.Context, c *client) error {
	c.SetInput(1)
	for c.View().Self.Y < 10 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	seat := c.View().Seat
	fmt.Printf("seat %d invite %s\n", seat, lab.Invite(ctx))
	if seat == 0 {
		<-ctx.Done()
	}
	return ctx.Err()
}
