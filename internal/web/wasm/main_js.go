// Command wasm is the game's client in a browser.
//
// It calls these members of the global object ghostfire, which page.js defines:
//
//	ready(join)                   the module has started; join(request) connects to the host
//	entered(controls)             the client is in a room; newControls lists what the page may now call
//	typing(on)                    the player has started or finished typing a chat line
//	ended(message, offer, score)  the game has ended, or connecting has failed
//	screen                        the canvas, as screen.js wraps it
package main

import (
	"context"
	"syscall/js"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/internal/web"
	"ghostfire/render"
	"ghostfire/render/term"
)

// main gives the page a function that joins a game, and then waits forever so that the page can call it.
func main() {
	page := js.Global().Get("ghostfire")
	page.Call("ready", js.FuncOf(func(_ js.Value, args []js.Value) any {
		go join(page, args[0]) // a callback from JavaScript must not block
		return nil
	}))
	select {}
}

// join plays one game as the page's request describes, and tells the page how it ended.
func join(page, request js.Value) {
	score := ""
	config, err := web.ClientConfig(request.Get("url").String(), request.Get("code").String(), readHello(request))
	if err == nil {
		game := shooter.NewSession(config, nil)
		game.Device = render.Browser
		if request.Get("touch").Truthy() {
			game.Device = render.Touchscreen
		}
		game.OnTyping = func(typing bool) { page.Call("typing", typing) }
		// Closing waits for the WebSocket's closing handshake, so tell the page first.
		defer game.Client().Close(true)
		err = connectAndPlay(page, game)
		score = web.DescribeScore(game.LastScoredRound())
	}
	message, offer := web.Explain(err)
	page.Call("ended", message, offer, score)
}

// readHello builds the client's first message from the page's request.
func readHello(request js.Value) protocol.Hello {
	hello := protocol.Hello{
		Name:       request.Get("name").String(),
		Room:       request.Get("room").String(),
		Token:      request.Get("token").String(),
		Watch:      request.Get("watch").Truthy(),
		Generation: request.Get("generation").Int(),
	}
	// After a reload in mid-game, ask for the old seat and accept no other.
	if request.Get("seated").Truthy() && !hello.Watch {
		hello.Resume = &protocol.Resume{}
	}
	return hello
}

// connectAndPlay joins the host, gives the page the functions with which it passes on input,
// and draws the game until the player leaves or the client fails.
func connectAndPlay(page js.Value, game *shooter.Session) error {
	client := game.Client()
	client.Start()
	if err := client.AwaitJoin(context.Background()); err != nil {
		return err
	}
	browser := term.OpenBrowser(&surface{screen: page.Get("screen")})
	controls := map[string]any{}
	for name, control := range newControls(game, browser) {
		function := js.FuncOf(func(_ js.Value, args []js.Value) any { return control(args) })
		defer function.Release()
		controls[name] = function
	}
	page.Call("entered", controls)
	if err := game.Show(context.Background(), browser.Terminal, term.DefaultFPS); err != nil {
		return err
	}
	return client.Err()
}

// control is a function that the page calls.
type control func(args []js.Value) any

// newControls returns the functions that the page may call during a game, by name.
func newControls(game *shooter.Session, browser *term.Browser) map[string]control {
	return map[string]control{
		"key":    func(args []js.Value) any { return browser.Key(readKey(args[0])) },
		"say":    func(args []js.Value) any { return game.Say(args[0].String()) },
		"score":  func([]js.Value) any { return web.DescribeScore(game.LastScoredRound()) },
		"paste":  noResult(func(args []js.Value) { browser.Paste(args[0].String()) }),
		"away":   noResult(func(args []js.Value) { game.Client().SetAway(args[0].Bool()) }),
		"blur":   noResult(func([]js.Value) { browser.Blur() }),
		"resize": noResult(func([]js.Value) { browser.Resize() }),
		"leave":  noResult(func([]js.Value) { browser.Close() }),
	}
}

// noResult makes a control of a function that returns nothing.
func noResult(f func(args []js.Value)) control {
	return func(args []js.Value) any {
		f(args)
		return nil
	}
}

// readKey converts a JavaScript KeyboardEvent, or an object with the same fields.
func readKey(event js.Value) term.BrowserKey {
	key := term.BrowserKey{Label: event.Get("key").String(), Code: event.Get("code").String()}
	switch {
	case event.Get("type").String() == "keyup":
		key.Kind = term.KeyRelease
	case event.Get("repeat").Truthy():
		key.Kind = term.KeyRepeat
	}
	return key
}

// surface implements term.Surface by calling the page's Screen, which screen.js defines.
type surface struct {
	screen      js.Value
	buffer      js.Value // a Uint8Array that every frame reuses
	bufferBytes int
}

// Size returns how many character cells the page's canvas has.
func (s *surface) Size() term.Size {
	return term.Size{Columns: s.screen.Get("columns").Int(), Rows: s.screen.Get("rows").Int()}
}

// SetStyles gives the page the colours and weight of each style. Painted cells refer to a style by its index.
func (s *surface) SetStyles(styles []term.CSSStyle) {
	var list []any
	for _, style := range styles {
		list = append(list, map[string]any{"glyph": style.Glyph, "background": style.Background, "bold": style.Bold})
	}
	s.screen.Set("styles", list)
}

// Paint copies the encoded cells to JavaScript, and has the page draw them.
func (s *surface) Paint(cells []byte, cleared bool) {
	if s.bufferBytes <= len(cells) {
		s.bufferBytes = cap(cells) + term.CellBytes
		s.buffer = js.Global().Get("Uint8Array").New(s.bufferBytes)
	}
	js.CopyBytesToJS(s.buffer, cells)
	s.screen.Call("paint", s.buffer, len(cells), cleared)
}
