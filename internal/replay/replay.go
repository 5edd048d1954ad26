// Package replay shows a host's truth beside a client's picture, from recordings.
//
// [Run] chooses a pair of tracks. An instant is both of them on one tick, with
// their differences, each traced to the host's past to tell lag from a fault.
// It is printed as text or JSON, or drawn by the replay screen of package render.
package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"ghostfire/internal/record"
	"ghostfire/render"
	"ghostfire/world"
)

// Options says what to replay.
type Options struct {
	// Files is one recording, or a host's and a client's in either order.
	Files []string
	// At prints one tick, instead of taking over the terminal.
	At     *world.Tick
	JSON   bool   // with At
	Client string // by default one from the client's file, then one that had a desync, then the first by name
	Room   int    // by default the client's
	FPS    int
}

// Run replays until the user quits or the context ends. Without a terminal it
// returns render.ErrNoTerminal. Its other errors are about the input.
func Run(ctx context.Context, options Options, stdout io.Writer) error {
	switch {
	case len(options.Files) < 1 || len(options.Files) > 2:
		return errors.New("give one recording, or two: the host's and a client's")
	case options.JSON && options.At == nil:
		return errors.New("--json prints one tick: choose it with --at TICK")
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
	if options.At != nil {
		return printTick(stdout, pairs[0], *options.At, options.JSON)
	}
	terminal, err := render.OpenLocal()
	if err != nil {
		return err
	}
	defer terminal.Close()
	return render.Replay(ctx, terminal, &reel{pairs: pairs}, render.Options{FPS: options.FPS})
}

func printTick(out io.Writer, p *pair, tick world.Tick, asJSON bool) error {
	if first, last := p.span(); tick < first || tick > last {
		return fmt.Errorf("tick %d is not in the recording, which runs from tick %d to %d", tick, first, last)
	}
	in, err := p.instant(tick)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(out, in)
	}
	_, err = io.WriteString(out, in.text())
	return err
}

// upperControls are left bare by encoding/json, and obeyed by some terminals.
var upperControls = regexp.MustCompile(`[\x{80}-\x{9f}]`)

func printJSON(out io.Writer, in *instant) error {
	b, err := json.Marshal(in)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, upperControls.ReplaceAllStringFunc(string(b), func(r string) string { return fmt.Sprintf(`\u%04x`, []rune(r)[0]) }))
	return err
}
