// Package cli is the command line: flags in, a report and an exit code out.
//
// Every flag is defined once, in flags.go, and commands.go says which flags each command takes. Before a command
// runs, prepare reads the environment and checks the flags (check.go) and the files that they name (files.go).
// The commands themselves are in host.go, join.go and lab.go. What is particular to the shooter is in shooter.go.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	xterm "golang.org/x/term"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/internal/scores"
	"ghostfire/internal/text"
	"ghostfire/render/term"
)

// version is set by the linker in a release.
var version string

// The exit codes.
const (
	exitOK      = 0
	exitChecks  = 1 // a check failed, or a signal cut the checks short
	exitInput   = 2 // any error that is not marked otherwise
	exitNetwork = 3
)

// networkError marks a failure to listen, connect or join, or the loss of the host or of one of its ports.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

// codePattern matches an invite's code, even a damaged one: any long word after
// a port or after the # of a browser URL, or a word of about the right length anywhere.
var codePattern = regexp.MustCompile(`(:\d+/|/#)[^\s"]{20,}|\b[0-9A-Za-z]{41,45}\b`)

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr stream
	signals        *signals

	// The command that is running.
	command string
	flags   *pflag.FlagSet
	args    []string
	options
	parsed

	// Its outputs.
	log      *logging.Log
	events   logging.EventLogger
	recorder *record.Recorder // nil without --record
	tap      logging.TapFiles
	screen   atomic.Pointer[term.Terminal] // set while the game is shown

	// Its results.
	runs         []*measure.Run
	summary      measure.Summary
	tracker      *scores.Tracker // follows the score of this process's player, if there is one
	replayFailed bool            // replay --check found a suspect
	outputErr    error           // why an output file is incomplete
}

// stream is stdout or stderr. While a game runs, print to its queue, which never blocks.
type stream struct {
	io.Writer
	queue    *logging.AsyncWriter
	terminal bool
}

// newStream returns a stream whose writes are queued, and copied to out in the background.
func newStream(out io.Writer) stream {
	queue := logging.NewAsyncWriter(out)
	return stream{queue, queue, isTerminal(out)}
}

// isTerminal reports whether a reader or writer is a file that is connected to a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && xterm.IsTerminal(int(file.Fd()))
}

// Run is Main with the process's own arguments and streams. It first erases any invite from the
// process's command line, which other users of the machine can read with ps.
func Run() int {
	var args []string
	for _, arg := range os.Args[1:] {
		args = append(args, strings.Clone(arg))
		if codePattern.MatchString(arg) {
			// On Linux and macOS, the strings of os.Args share their bytes with the command line that ps shows.
			copy(unsafe.Slice(unsafe.StringData(arg), len(arg)), strings.Repeat("*", len(arg)))
		}
	}
	return Main(args, os.Stdin, os.Stdout, os.Stderr)
}

// Main runs a command and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, signals := watchSignals()
	defer signals.stop()
	a := &app{stdin: stdin, stdout: newStream(stdout), stderr: newStream(stderr), signals: signals}
	defer a.stderr.queue.Close()
	defer a.stdout.queue.Close()
	// Stdout carries results, so writes to it wait for the reader until a signal comes.
	a.stdout.Writer = a.stdout.queue.Blocking(ctx)

	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	err := root.ExecuteContext(ctx)
	a.printScore()
	err = cmp.Or(err, a.outputErr, a.tap.Close())
	err = cmp.Or(err, a.closeLog(err == nil))

	// A bad flag can stop the parser before it reaches --json, so after an error look for that flag here.
	fromEnvironment, _ := strconv.ParseBool(os.Getenv(variableFor("json")))
	a.json = a.json || err != nil && (fromEnvironment || slices.Contains(args, "--json") || slices.Contains(args, "--json=true"))
	return a.finish(err)
}

// prepare runs before every command. It fills in flags from the environment, checks and parses the flags, and opens the
// log. It makes SIGHUP reopen the log file in serve, for log rotation, and end every other command.
func (a *app) prepare(command *cobra.Command, args []string) error {
	a.command = command.Name()
	if !command.HasParent() {
		a.command = "play" // the program plays when no command is given
	}
	a.flags = command.Flags()
	a.args = args
	for _, step := range []func() error{a.checkSpelling, a.readEnvironment, a.checkFlags, a.checkFiles, a.parseFlags} {
		if err := step(); err != nil {
			return err
		}
	}
	if err := a.openLog(command.Context()); err != nil {
		return err
	}
	if a.command == "serve" {
		a.signals.onHangUp(a.log.Reopen)
	} else {
		a.signals.endOnHangUp()
	}
	return nil
}

// finish prints the command's error, if any, and the JSON report if --json is set. It returns the exit code. The
// commands that do not run a game print their own JSON, so they get a report only on an error.
func (a *app) finish(err error) int {
	var shown error
	if err != nil {
		// An invite typed in the wrong place must not reach a log by way of an error.
		line := codePattern.ReplaceAllString(strings.ReplaceAll(err.Error(), "\n", "; "), "$1...")
		shown = errors.New(text.Plain(line))
		fmt.Fprintln(a.stderr, "ghostfire:", shown)
	}
	result := measure.NewReport(a.runs, a.summary, shown)
	writeErr := a.stdout.queue.Err()
	if a.json && (err != nil || hasWord("play host join serve smoke sim", a.command)) {
		writeErr = cmp.Or(writeErr, result.WriteJSON(a.stdout))
	}
	switch {
	case errors.As(err, &networkError{}):
		return exitNetwork
	case errors.Is(err, errInterrupted), errors.Is(err, errHungUp): // the checks did not finish, so they did not pass
		return exitChecks
	case err != nil:
		return exitInput
	case writeErr != nil:
		fmt.Fprintln(a.stderr, "ghostfire: cannot write the result:", writeErr)
		return exitInput
	case !result.OK || a.replayFailed:
		return exitChecks
	}
	return exitOK
}

// beforeCrash restores the terminal and flushes the log, when a goroutine is about to crash the process.
func (a *app) beforeCrash() {
	if terminal := a.screen.Load(); terminal != nil {
		terminal.Close()
	}
	a.log.Flush()
}

// forDuration returns a context that also ends after --duration, unless that is 0.
func (a *app) forDuration(ctx context.Context) (context.Context, context.CancelFunc) {
	if a.duration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, a.duration)
}

// programVersion returns the version that the linker set, or else the module's version, or else "devel".
func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "devel")
	}
	return cmp.Or(version, "devel")
}

// hasWord reports whether word is one of the space-separated words in list.
func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
