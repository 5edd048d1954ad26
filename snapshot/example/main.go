// Pond is a small game on the engine: four boats race for buoys, and mines sink them.
// The program hosts it on loopback, and four bots play over QUIC for ten seconds.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

var schema = protocol.MustDefine(pondGame)

func main() {
	if err := play(os.Stdout, 10); err != nil {
		log.Fatal(err)
	}
}

// play prints what the first bot sees, once a second.
func play(out io.Writer, seconds int) error {
	server, err := live.StartHost(live.HostConfig{
		Host:   host.Config{Schema: schema},
		Listen: transport.ListenConfig{Address: "127.0.0.1:0", Identity: transport.NewIdentity()},
	})
	if err != nil {
		return err
	}
	defer server.Close()

	var bots [seats]*live.Client
	for i := range bots {
		config := client.Config{Schema: schema, Bot: true, Hello: protocol.Hello{Name: fmt.Sprint("bot-", i+1)}}
		bots[i] = live.NewClient(live.ClientConfig{Client: config, Invite: server.LocalInvite(), Headless: true})
		bots[i].Start()
		defer bots[i].Close(true)
		select {
		case <-bots[i].Joined():
		case <-bots[i].Done():
			return bots[i].Err()
		}
	}

	var view protocol.View
	for range seconds {
		time.Sleep(time.Second)
		bots[0].With(func(now time.Duration, c *client.Client) { c.Render(now, &view) })
		fmt.Fprintf(out, "tick %.0f: %d entities, %d catches, scores %v\n", view.Time, len(view.Sprites), view.Scene, view.Global)
	}
	return bots[0].Err()
}
