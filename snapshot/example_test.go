package snapshot_test

import (
	"fmt"
	"time"

	"ghostfire/snapshot"
	"ghostfire/world"
)

// perfectLine hands everything over at once.
type perfectLine struct{ datagram, message func([]byte) error }

func (l *perfectLine) SendDatagram(b []byte)    { check(l.datagram(b)) }
func (l *perfectLine) Send(b []byte)            { check(l.message(b)) }
func (l *perfectLine) SendOnNewStream(b []byte) { l.Send(b) }
func (l *perfectLine) Budget(time.Duration) int { return snapshot.MaxDatagram }
func (l *perfectLine) Backlog() int             { return 0 }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Keep a watcher's replica in step with a game for a second.
func Example() {
	settings, err := snapshot.Profile(snapshot.DefaultProfile)
	check(err)
	var now time.Duration
	var down, up perfectLine
	ignore := func(snapshot.Event) {}
	sender := snapshot.NewSender(snapshot.Welcome{Seat: world.NoSeat, Settings: settings}, &down, ignore)
	replica := snapshot.NewReplica(&up, ignore)
	down.datagram = func(b []byte) error { return replica.ReceiveDatagram(now, b) }
	down.message = func(b []byte) error { return replica.ReceiveMessage(now, b) }
	up.datagram = func(b []byte) error { return sender.ReceiveDatagram(now, b) }
	up.message = sender.ReceiveMessage

	game := world.NewGame(world.Config{Scenario: world.Swarm, Entities: 20}, 0)
	for range world.Second {
		game.Step([world.Seats]world.Input{})
		now = world.Clock.Time(game.Frame().Tick)
		check(sender.Step(game.Frame()))
		check(replica.Advance(now))
	}

	var view world.View
	replica.Animate(now)
	replica.View(now, &view)
	fmt.Printf("%d of %d entities at tick %.0f\n", len(view.Sprites), len(game.Frame().Entities), view.Moment)
	// Output: 23 of 23 entities at tick 45
}
