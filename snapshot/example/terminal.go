package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"ghostfire/snapshot"
	"ghostfire/snapshot/lab"
	"ghostfire/snapshot/model"
)

const (
	frameInterval = time.Second / 30
	help          = "WASD: drive   X: stop   Space: fire on/off   Enter: chat   I: invite   Q: quit"
	ctrlC         = '\x03'
	// ANSI escape sequences.
	openScreen, closeScreen = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"
	home, endLine, endPage  = "\x1b[H", "\x1b[K\r\n", "\x1b[J"
)

// A terminal reports no key releases, so a direction lasts until the next key.
var directions = map[rune]Stick{'w': {Y: -1}, 'a': {X: -1}, 's': {Y: 1}, 'd': {X: 1}, 'x': {}}

// screen is the state of the user interface.
type screen struct {
	client *Client
	invite string
	stick  Stick
	typing bool
	typed  []rune
	news   string // the last chat line or notice
}

// play shows the game in the terminal until the player quits.
func play(ctx context.Context, client *Client) error {
	saved, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return fmt.Errorf("tanks needs a terminal: %w", err)
	}
	fmt.Print(openScreen)
	defer func() {
		fmt.Print(closeScreen)
		_ = term.Restore(int(os.Stdin.Fd()), saved) // it fails only if the terminal has gone
	}()
	s := screen{client: client, invite: lab.Invite(ctx)}
	keys, frames := readKeys(), time.Tick(frameInterval)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-frames:
			s.draw(client.View())
		case key, open := <-keys:
			if !open || key == ctrlC || key == 'q' && !s.typing {
				return nil
			}
			s.press(key)
		}
	}
}

// readKeys returns a channel of the characters that are typed.
func readKeys() <-chan rune {
	keys, input := make(chan rune), bufio.NewReader(os.Stdin)
	go func() {
		defer close(keys)
		for key, _, err := input.ReadRune(); err == nil; key, _, err = input.ReadRune() {
			keys <- key
		}
	}()
	return keys
}

// press handles one key.
func (s *screen) press(key rune) {
	direction, steers := directions[unicode.ToLower(key)]
	switch {
	case key == '\r':
		s.sendTyped()
		s.typing = !s.typing
	case s.typing && unicode.IsControl(key): // such as Backspace
		s.typed = s.typed[:max(0, len(s.typed)-1)]
	case s.typing && len(string(s.typed)+string(key)) <= maxChat:
		s.typed = append(s.typed, key)
	case s.typing: // the line is full
	case steers:
		s.stick.X, s.stick.Y = direction.X, direction.Y
	case key == ' ':
		s.stick.Fire = !s.stick.Fire
	case key == 'i':
		s.news = s.invite
	}
	s.client.SetInput(s.stick)
}

// sendTyped sends the chat line, if there is one. A line that cannot be sent stays for another try.
func (s *screen) sendTyped() {
	if !s.typing || len(s.typed) == 0 {
		return
	}
	if err := s.client.Send(Chat{Text: string(s.typed)}); err != nil {
		s.news = err.Error()
		return
	}
	s.typed = nil
}

// draw draws a frame, with two characters for each tile.
func (s *screen) draw(view View) {
	// Chat is untrusted, so %q escapes any control characters.
	for chat := range snapshot.MessagesOf[Chat](view.Messages) {
		s.news = fmt.Sprintf("Tank %d: %q", chat.Seat+1, chat.Text)
	}
	for chat := range snapshot.MessagesOf[Chat](view.Undelivered) {
		s.news = fmt.Sprintf("Not delivered: %q", chat.Text)
	}
	cells, health := drawArena(&view), int32(0)
	for _, sprite := range view.Sprites {
		cell := &cells[min(int(sprite.Pos.Y/tileSize), rows-1)][min(int(sprite.Pos.X/tileSize), columns-1)]
		owner := sprite.Fields[ownerField] + 1
		switch {
		case sprite.ID == view.SelfID:
			*cell, health = fmt.Sprintf("\x1b[7;3%dmT%[1]d\x1b[m", owner), sprite.Health
		case sprite.Fields[kindField] == tankKind:
			*cell = fmt.Sprintf("\x1b[3%dmT%[1]d\x1b[m", owner)
		case len(*cell) == 2: // a shell does not cover a tank
			*cell = fmt.Sprintf("\x1b[3%dm* \x1b[m", owner)
		}
	}
	page := home
	for _, row := range cells {
		page += strings.Join(row[:], "") + endLine
	}
	prompt := help
	if s.typing {
		prompt = "Say: " + string(s.typed)
	}
	fmt.Print(page, fmt.Sprintf("Health %d   Scores %v", health, view.Global), endLine, prompt, endLine, s.news, endPage)
}

// drawArena returns the text of each tile. The floor is dotted where the player can see.
func drawArena(view *View) (cells [rows][columns]string) {
	for row := range rows {
		for column := range columns {
			centre := model.Point{X: float64(column) + 0.5, Y: float64(row) + 0.5}.Scale(tileSize)
			switch tile := view.Level.Tiles[row][column]; {
			case tile == wall:
				cells[row][column] = "##"
			case tile == door && !view.Level.DoorOpen:
				cells[row][column] = "[]"
			case centre.Sub(view.Self.pos()).Len() <= sightRange:
				cells[row][column] = ". "
			default:
				cells[row][column] = "  "
			}
		}
	}
	return cells
}
