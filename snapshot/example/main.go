// Pond is a small game on the engine: four boats race for buoys, and mines sink them.
// The program hosts it on loopback, and four bots play over QUIC for ten seconds.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"ghostfire/snapshot"
)

func main() {
	if err := play(context.Background(), os.Stdout, 10); err != nil {
		log.Fatal(err)
	}
}

// play lets four bots play, and prints what the first bot sees once a second.
func play(ctx context.Context, out io.Writer, seconds int) error {
	server, err := snapshot.Listen(ctx, game, "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer server.Close()
	var clients [seats]*snapshot.Client[Stick, Boat, Scores]
	for i := range clients {
		if clients[i], err = snapshot.Dial(ctx, game, server.Invite()); err != nil {
			return err
		}
		defer clients[i].Close()
	}
	const framesPerSecond = 60
	catches := 0
	for frame := 1; frame <= seconds*framesPerSecond; frame++ {
		time.Sleep(time.Second / framesPerSecond)
		var views [seats]View
		for i, client := range clients {
			views[i] = client.View()
			client.SetInput(chaseBuoy(&views[i]))
		}
		first := &views[0]
		for range snapshot.EventsOf[Catch](first.Events) {
			catches++
		}
		if frame%framesPerSecond == 0 {
			fmt.Fprintf(out, "tick %.0f: %d entities, %d catches, scores %v\n", first.Time, len(first.Sprites), catches, first.Global)
		}
	}
	return clients[0].Err()
}
