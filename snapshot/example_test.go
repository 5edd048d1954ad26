package snapshot_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/sim"
	"ghostfire/snapshot/wire"
)

// Step is the input: -1, 0 or 1 pixels along a line.
type Step int

// Walker is the avatar: a position on the line.
type Walker int

// Laps is the global state: how many times any walker has reached the goal.
type Laps int

// NoLevel is the level of a game that has no map.
type NoLevel struct{}

// Arrival is an event: a walker has reached the goal.
type Arrival struct{ Tick model.Tick }

type (
	Frame = snapshot.Frame[Walker, Laps, NoLevel]
	View  = snapshot.View[Step, Walker, Laps, NoLevel]
)

const lapLength = 10

var race = snapshot.Game[Step, Walker, Laps, NoLevel]{
	Name:       "race",
	TickRate:   60,
	Players:    2,
	Move:       func(w Walker, _ model.Tick, step Step, _ *NoLevel) Walker { return w + Walker(step) },
	Pose:       func(w Walker) (model.Point, model.Angle) { return model.Point{X: float64(w)}, 0 },
	CodeInput:  func(c *wire.Coder, step *Step) { wire.Range(c, "the step", step, -1, 1) },
	CodeAvatar: func(c *wire.Coder, w *Walker) { wire.Near(c, w, 0, 8) },
	CodeGlobal: func(c *wire.Coder, laps, before *Laps) { wire.Near(c, laps, *before, 0) },
	NewWorld:   func(snapshot.Room, *Frame) snapshot.World[Step, Walker, Laps, NoLevel] { return track{} },
	Events: []snapshot.EventType{snapshot.EventOf[Arrival]{
		Name: "arrival",
		Code: func(c *wire.Coder, e *Arrival, tick model.Tick) { wire.Near(c, &e.Tick, tick, 2) },
	}},
}

// track is the world. The engine moves the walkers, so it only counts laps.
type track struct{}

func (track) Step(frame *Frame, players []snapshot.Player[Step]) {
	for seat, walker := range frame.Avatars {
		if players[seat].Input != 0 && walker%lapLength == 0 {
			frame.Global++
			frame.Emit(Arrival{frame.Tick})
		}
	}
}

func walkOn(*View) Step { return 1 }

// A server and a client on loopback. The client walks until the host has counted a lap.
func Example() {
	ctx := context.Background()
	server, err := snapshot.Listen(ctx, race, "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	client, err := snapshot.Dial(ctx, race, server.Invite())
	if err != nil {
		log.Print(err)
		return
	}
	defer client.Close()

	client.SetInput(1)
	for client.View().Global == 0 && client.Err() == nil {
		time.Sleep(time.Second / 60)
	}
	view := client.View()
	fmt.Println("seat", view.Seat, "has walked a lap:", view.Self >= lapLength)
	// Output: seat 0 has walked a lap: true
}

// Settings are checked when the server starts.
func ExampleListenWith() {
	config := snapshot.ServerConfig{Settings: snapshot.Settings{UpdateRate: 100}}
	_, err := snapshot.ListenWith(context.Background(), race, "127.0.0.1:0", config)
	fmt.Println(err)
	// Output: invalid settings: update_rate is "100": it must be a whole number from 2 to 60
}

// Package sim measures a game on a modelled link, in virtual time.
func Example_simulation() {
	config := sim.Config{Link: "delay 50ms", Settings: snapshot.Settings{UpdateRate: 20}}
	result, err := sim.Run(context.Background(), race, walkOn, config)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f updates a second, passed: %v\n", result.Metrics["update_rate_hz"], result.Failure == "")
	// Output: 20 updates a second, passed: true
}
