package render

import (
	"strings"
	"time"
	"unicode/utf8"

	"ghostfire/internal/text"
	"ghostfire/render/term"
)

// typingGap is longer than a typist takes to find the next letter.
const typingGap = 1500 * time.Millisecond

// field is a line of text that the player is typing. Its zero value is closed.
type field struct {
	open    bool
	line    string
	refused bool // the game did not take it, as it came too soon

	// The fight may close the field under a typist who has yet to notice.
	typedAt time.Time // zero once the typist is done
	last    rune
}

// take reports whether an event was typing, and so must mean nothing else.
func (f *field) take(e term.Event, now time.Time, say func(string) bool) bool {
	if e.Kind != term.KeyPress && e.Kind != term.KeyRepeat && e.Kind != term.Paste {
		return false
	}
	if !f.open {
		return f.trailing(now) && f.swallow(e, now)
	}
	f.typedAt, f.refused = now, false
	switch {
	case e.Kind == term.Paste:
		f.add(e.Text)
		if e.EndsInEnter {
			f.send(say)
		}
	case e.Key == term.KeyEnter && e.Kind == term.KeyPress:
		f.send(say)
	case e.Key == term.KeyEscape:
		*f = field{}
	case e.Key == term.KeyBackspace:
		f.erase()
	case e.Char != 0:
		f.add(string(e.Char))
	}
	return true
}

func (f *field) add(more string) { f.line = text.Cut(f.line+text.Plain(more), text.MaxLine) }

// erase takes back the last character that shows, with its marks.
func (f *field) erase() {
	for width := 0; width == 0 && f.line != ""; {
		r, size := utf8.DecodeLastRuneInString(f.line)
		f.line = f.line[:len(f.line)-size]
		_, width = printable(r)
	}
}

func (f *field) send(say func(string) bool) {
	if line := strings.TrimSpace(f.line); line == "" || say(line) {
		*f = field{}
	} else {
		f.refused = true
	}
}

// interrupt closes the field, and drops its line.
func (f *field) interrupt() { *f = field{typedAt: f.typedAt} }

// trailing reports whether the rest of an interrupted line may still be coming.
func (f *field) trailing(now time.Time) bool { return now.Sub(f.typedAt) < typingGap }

// swallow takes the rest of an interrupted line, but for the letters that fly, since the ship must be able to dodge.
func (f *field) swallow(e term.Event, now time.Time) bool {
	_, flies := steps[e.Physical]
	switch {
	case e.Kind == term.Paste, e.Key == term.KeyBackspace:
	case e.Char == 0:
		f.typedAt = time.Time{}
	case !flies && e.Char != f.last: // one key over and over is a player who wants a skill
		f.typedAt, f.last = now, e.Char
	}
	return !flies
}

// draw shows as much of the line's end as fits.
func (f *field) draw(c *canvas, row rect) {
	const prompt, cursor = "Say: ", "_"
	advice := span{"  Enter sends, Esc drops", inkText}
	if f.refused {
		advice = span{"  Too soon: Enter again", inkWarning}
	}
	row = row.centred(wideCard, 1)
	if row.width < narrowCard && !f.refused {
		advice = span{}
	}
	shown := f.line
	for textWidth(shown) > row.width-len(prompt+cursor+advice.text) {
		_, size := utf8.DecodeRuneInString(shown)
		shown = shown[size:]
	}
	c.write(row, row.y, span{prompt, inkWarning}, span{shown, inkBright}, span{cursor, inkWarning})
	c.writeRight(row, row.y, advice)
}
