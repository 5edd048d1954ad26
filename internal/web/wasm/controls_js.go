package main

import (
	"syscall/js"

	"ghostfire/internal/shooter"
	"ghostfire/internal/web/visit"
	"ghostfire/render/term"
)

// control is something that the page calls.
type control func(args []js.Value) any

func controlsOf(game *shooter.Game, browser *term.Browser) map[string]control {
	return map[string]control{
		"key": func(args []js.Value) any { return browser.Key(readKey(args[0])) },
		"say": func(args []js.Value) any { return game.Say(args[0].String()) },
		"score": func([]js.Value) any {
			run := game.LastRun()
			return visit.Score(&run)
		},
		"paste":  silent(func(args []js.Value) { browser.Paste(args[0].String()) }),
		"away":   silent(func(args []js.Value) { game.Client().SetAway(args[0].Bool()) }),
		"blur":   silent(func([]js.Value) { browser.Blur() }),
		"resize": silent(func([]js.Value) { browser.Resize() }),
		"leave":  silent(func([]js.Value) { browser.Close() }),
	}
}

// silent makes a control that returns nothing.
func silent(do func(args []js.Value)) control {
	return func(args []js.Value) any {
		do(args)
		return nil
	}
}

// readKey takes a KeyboardEvent, or an object like one.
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

// export makes an object of the controls, which the page may call until release.
func export(controls map[string]control) (object map[string]any, release func()) {
	object = map[string]any{}
	for name, do := range controls {
		object[name] = js.FuncOf(func(_ js.Value, args []js.Value) any { return do(args) })
	}
	return object, func() {
		for _, function := range object {
			function.(js.Func).Release()
		}
	}
}
