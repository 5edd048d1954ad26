package main

import (
	"syscall/js"

	"ghostfire/render/term"
)

// surface is the page's screen.js.
type surface struct {
	screen js.Value
	buffer js.Value // a Uint8Array that every frame reuses
	room   int      // its length
}

func (s *surface) Size() term.Size {
	return term.Size{Columns: s.screen.Get("columns").Int(), Rows: s.screen.Get("rows").Int()}
}

func (s *surface) SetStyles(styles []term.CSSStyle) {
	var list []any
	for _, style := range styles {
		list = append(list, map[string]any{"glyph": style.Glyph, "background": style.Background, "bold": style.Bold})
	}
	s.screen.Set("inks", list)
}

func (s *surface) Paint(cells []byte, whole bool) {
	if s.room <= len(cells) {
		s.room = cap(cells) + term.CellBytes
		s.buffer = js.Global().Get("Uint8Array").New(s.room)
	}
	js.CopyBytesToJS(s.buffer, cells)
	s.screen.Call("paint", s.buffer, len(cells), whole)
}
