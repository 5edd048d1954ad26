package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"ghostfire/internal/text"
	"ghostfire/world"
)

// The replay files show the host's state beside a client's view, from recordings.
//
// [Replay] first pairs each client with its room (replay_pair.go). A tickReport is a pair on one tick (replay_tick.go), with the
// differences between the two frames (replay_compare.go). The engine's checker decides which differences are suspects
// (replay_check.go). A tickReport is printed as text or JSON, or drawn by the replay screen of package render (replay_screen.go).

// ReplayOptions says what to replay.
type ReplayOptions struct {
	// Files is one recording, or a host's and a client's in either order.
	Files []string
	// At, if set, prints one tick instead of opening the replay screen.
	At *world.Tick
	// Check lists the suspects of every client, or of the named client, instead of opening the replay screen.
	Check bool
	// JSON applies to At and Check.
	JSON bool
	// Client defaults to a client from the client's file, then a client that had a finding, then the first by name.
	Client string
	// Room defaults to the client's room.
	Room int
	FPS  int
}

// Replay replays until the user quits or ctx ends. It returns term.ErrNoTerminal if it needs a terminal and has none,
// and ErrSuspects if a check finds any. All other errors are about the options or the files.
func Replay(ctx context.Context, options ReplayOptions, stdout io.Writer) error {
	switch {
	case len(options.Files) < 1 || len(options.Files) > 2:
		return errors.New("give one recording, or two: the host's and a client's")
	case options.Check && options.At != nil:
		return errors.New("--check looks at every tick and --at at a single tick: give only one of the two flags")
	case options.JSON && options.At == nil && !options.Check:
		return errors.New("--json needs --at TICK or --check")
	}
	var recordings []*Recording
	for _, path := range options.Files {
		recording, err := Open(ctx, path)
		if err != nil {
			return err
		}
		defer recording.Close()
		recordings = append(recordings, recording)
	}
	// A pair is a client's recorded frames with those of its room. Print one tick for --at, show the interactive
	// screen by default, or list the suspected sync bugs for --check.
	pairs, err := choosePairs(recordings, options)
	switch {
	case err != nil:
		return err
	case options.At != nil:
		return printTick(stdout, pairs[0], *options.At, options.JSON)
	case !options.Check:
		return showScreen(ctx, pairs, options.FPS)
	case options.Client != "":
		pairs = slices.DeleteFunc(pairs, func(p *trackPair) bool { return p.client.Client != options.Client })
	}
	return printSuspects(ctx, stdout, pairs, options.JSON)
}

// printTick prints the host's and the client's frame of one tick, with their differences. It is the output of --at.
func printTick(out io.Writer, tracks *trackPair, tick world.Tick, asJSON bool) error {
	if first, last := tracks.span(); tick < first || tick > last {
		return fmt.Errorf("tick %d is not in the recording, which runs from tick %d to %d", tick, first, last)
	}
	report, err := tracks.reportAt(tick)
	if err != nil {
		return err
	}
	return printResult(out, report, asJSON)
}

// c1Controls are control characters that encoding/json does not escape, and that some terminals obey.
var c1Controls = regexp.MustCompile(`[\x{80}-\x{9f}]`)

// printResult prints a result as text or as JSON. Either way, strings from the file cannot control the terminal.
func printResult(out io.Writer, result interface{ lines() []string }, asJSON bool) error {
	var lines []string
	if asJSON {
		encoded, err := json.Marshal(result)
		if err != nil {
			return err
		}
		// json.Marshal leaves the C1 control characters as they are, and some terminals obey them.
		escape := func(control string) string { return fmt.Sprintf(`\u%04x`, []rune(control)[0]) }
		lines = append(lines, c1Controls.ReplaceAllStringFunc(string(encoded), escape))
	} else {
		for _, line := range result.lines() {
			lines = append(lines, text.Plain(line))
		}
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}
