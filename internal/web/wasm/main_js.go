// Command wasm is the game's client in a browser.
//
// It talks to the object that the page has left in the global ghostfire:
//
//	ready(join)         at the start; join(request) begins a visit
//	entered(controls)   the client is in; controls_js.go lists what the page may then call
//	typing(on)          the player has begun a line on the screen, or that is over
//	ended(text, offer, score)  the visit is over, or has failed
//	screen              is drawn on, as surface_js.go does
package main

import (
	"context"
	"syscall/js"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/internal/web/visit"
	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/world"
)

func main() {
	page := js.Global().Get("ghostfire")
	page.Call("ready", js.FuncOf(func(_ js.Value, args []js.Value) any {
		go join(page, readRequest(args[0]), readDevice(args[0]))
		return nil
	}))
	select {}
}

func readRequest(from js.Value) visit.Request {
	request := visit.Request{
		URL:  from.Get("url").String(),
		Code: from.Get("code").String(),
		Hello: protocol.Hello{
			Name:  from.Get("name").String(),
			Room:  from.Get("room").String(),
			Token: from.Get("token").String(),
			Watch: from.Get("watch").Truthy(),

			Generation: from.Get("generation").Int(),
		},
	}
	if from.Get("seated").Truthy() && !request.Hello.Watch {
		request.Hello.Resume = &protocol.Resume{}
	}
	return request
}

func readDevice(from js.Value) render.Device {
	if from.Get("touch").Truthy() {
		return render.Touchscreen
	}
	return render.Browser
}

func join(page js.Value, request visit.Request, device render.Device) {
	var lastRun world.Round
	config, err := request.Config()
	if err == nil {
		game := shooter.New(config, nil)
		game.Device = device
		game.Typing = func(typing bool) { page.Call("typing", typing) }
		// Closing waits for the WebSocket's handshake, so the page is told first.
		defer game.Client().Close(true)
		err = sit(page, game)
		lastRun = game.LastRun()
	}
	text, offer := visit.Explain(err)
	page.Call("ended", text, string(offer), visit.Score(&lastRun))
}

// sit plays until the player leaves or the client fails.
func sit(page js.Value, game *shooter.Game) error {
	client := game.Client()
	client.Start()
	select {
	case <-client.Joined():
	case <-client.Done():
		return client.Err()
	}
	browser := term.OpenBrowser(&surface{screen: page.Get("screen")})
	controls, release := export(controlsOf(game, browser))
	defer release()
	page.Call("entered", controls)
	if err := game.Show(context.Background(), browser.Terminal, term.DefaultFPS); err != nil {
		return err
	}
	return client.Err()
}
