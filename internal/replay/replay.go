// Package replay shows a host's truth beside a client's picture, from recordings.
//
// [Run] chooses a pair of tracks. An instant is both of them on one tick, with
// their differences, each traced to the host's past, and the checker's suspects.
// It is printed as text or JSON, or drawn by the replay screen of package render.
package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"time"

	"ghostfire/internal/record"
	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/world"
)

// Options says what to replay.
type Options struct {
	// Files is one recording, or a host's and a client's in either order.
	Files []string
	// At prints one tick, instead of taking over the terminal.
	At *world.Tick
	// Check lists every suspect of every client instead, or of the one that is named.
	Check  bool
	JSON   bool   // with At or Check
	Client string // by default one from the client's file, then one that had a desync, then the first by name
	Room   int    // by default the client's
	FPS    int
}

// Run replays until the user quits or the context ends. Without a terminal it
// returns term.ErrNoTerminal, and a check may return ErrSuspects. Its other errors are about the input.
func Run(ctx context.Context, options Options, stdout io.Writer) error {
	switch {
	case len(options.Files) < 1 || len(options.Files) > 2:
		return errors.New("give one recording, or two: the host's and a client's")
	case options.Check && options.At != nil:
		return errors.New("--check looks at every tick, and --at at one: give one of them")
	case options.JSON && options.At == nil && !options.Check:
		return errors.New("--json needs --at TICK or --check")
	}
	var recordings []*record.Recording
	for _, path := range options.Files {
		recording, err := record.Open(ctx, path)
		if err != nil {
			return err
		}
		defer recording.Close()
		recordings = append(recordings, recording)
	}
	pairs, err := choosePairs(recordings, options)
	if err != nil {
		return err
	}
	if options.Check {
		if options.Client != "" {
			pairs = slices.DeleteFunc(pairs, func(p *pair) bool { return p.client.Client != options.Client })
		}
		return listSuspects(ctx, stdout, pairs, options.JSON)
	}
	if options.At != nil {
		return printTick(stdout, pairs[0], *options.At, options.JSON)
	}
	terminal, err := term.OpenLocal()
	if err != nil {
		return err
	}
	defer terminal.Close()
	searching, stop := context.WithCancel(ctx)
	reel := newReel(searching, pairs)
	defer reel.running.Wait()
	defer stop()
	return render.Replay(ctx, terminal, reel, render.Options{FPS: options.FPS})
}

// ParseTick reads a tick, or a time that falls on one.
func ParseTick(text string) (world.Tick, error) {
	if tick, err := strconv.ParseInt(text, 0, 64); err == nil {
		return world.Tick(tick), nil
	}
	at, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("--at is %q: give a tick, as in 225, or a time, as in 5s", text)
	}
	return world.Clock.TickAt(at), nil
}

func printTick(out io.Writer, p *pair, tick world.Tick, asJSON bool) error {
	if first, last := p.span(); tick < first || tick > last {
		return fmt.Errorf("tick %d is not in the recording, which runs from tick %d to %d", tick, first, last)
	}
	in, err := p.instant(tick)
	if err != nil {
		return err
	}
	return write(out, in, asJSON)
}

// upperControls are left bare by encoding/json, and obeyed by some terminals.
var upperControls = regexp.MustCompile(`[\x{80}-\x{9f}]`)

func write(out io.Writer, value interface{ text() string }, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(out, value.text())
		return err
	}
	b, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, upperControls.ReplaceAllStringFunc(string(b), func(r string) string { return fmt.Sprintf(`\u%04x`, []rune(r)[0]) }))
	return err
}
