package lab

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

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	xterm "golang.org/x/term"

	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/server"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
)

// The exit codes.
const (
	exitOK      = 0
	exitChecks  = 1 // a check failed, or a signal cut the checks short
	ExitInput   = 2 // any error that is not marked otherwise
	exitNetwork = 3
)

// networkError marks a failure to listen, connect or join, or the loss of the host or of one of its ports.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

// codePattern matches an invite's code, even a damaged one: any long word after
// a port or after the # of a browser URL, or a word of about the right length anywhere.
var codePattern = regexp.MustCompile(`(:\d+/|/#)[^\s"]{20,}|\b[0-9A-Za-z]{41,45}\b`)

// Hooks let a game add to the commands. Every field is optional.
type Hooks struct {
	// Play shows the game until the player quits, ctx ends or the client stops. It returns ErrHungUp if the player's
	// terminal was lost. Without Play there are no play, host and join commands.
	Play func(ctx context.Context, client *live.Client) error
	// NeedsTerminal makes those commands fail before they connect, unless stdin and stdout are a terminal.
	NeedsTerminal bool
	// NewClient replaces [live.NewClient] for the player's client. If onAway is not nil, the game should call it when
	// the player's terminal stops answering, and when it answers again.
	NewClient func(config live.ClientConfig, onAway func(away bool)) *live.Client
	// Status returns the game's state as one word, and its figures, for the line that join --headless prints.
	Status func(*protocol.View) (state, figures string)

	// Define adds flags, and adds or changes commands. The key of the root command is "".
	Define func(flags *pflag.FlagSet, commands map[string]*Command)
	// Check validates the flags that Define added. It runs before every command.
	Check func() error
	// AdjustStudy may change what sim runs, before the jobs are planned.
	AdjustStudy func(*Study) error
	// OpenRecorder is called before a run, and returns nil if the run is not recorded. The setup and the settings are
	// zero for join, which learns them from the host.
	OpenRecorder func(ctx context.Context, setup model.Setup, settings protocol.Settings, link string) (Recorder, error)
	// StartServer replaces [server.Start].
	StartServer func(server.Config) (*server.Server, error)
	// Access appends to the lines with which serve says how to join, and may return advice to log after them. It may
	// add fields to the log line that says that the host is serving.
	Access func(lines []string, showSecrets bool, logLine *zerolog.Event) (_ []string, advice string)
	// Finish runs after every command, before the report is printed.
	Finish func()
}

// App is one run of a game's program. Set Game, and optionally Hooks and Version, and then call Main or Run once.
// The other exported fields are for the hooks, and for the commands that they add.
type App struct {
	Game
	Hooks
	Version string // by default the module's version

	stdin          io.Reader
	Stdout, Stderr stream
	signals        *signals
	// Choices holds the values of the flags that take one of a few words, for help, checks and shell completion.
	Choices map[string][]string

	// The command that is running.
	Command string
	flags   *pflag.FlagSet
	Args    []string
	options
	parsed
	Invite string // set by play and host, for the player to pass on

	// Its outputs.
	Log      *logging.Log
	Events   logging.EventLogger
	recorder Recorder // nil unless the run is recorded
	tap      logging.TapFiles
	// RestoreTerminal, if Play sets it, is called before a panic in the engine ends the process.
	RestoreTerminal atomic.Pointer[func()]

	// Its results.
	Runs      []*measure.Run
	summary   measure.Summary
	Failed    bool  // makes the exit code say that a check failed
	outputErr error // why an output file is incomplete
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

// Main is Run with the process's own arguments and streams. It first erases any invite from the
// process's command line, which other users of the machine can read with ps.
func (a *App) Main() int {
	var args []string
	for _, arg := range os.Args[1:] {
		args = append(args, strings.Clone(arg))
		if codePattern.MatchString(arg) {
			// On Linux and macOS, the strings of os.Args share their bytes with the command line that ps shows.
			copy(unsafe.Slice(unsafe.StringData(arg), len(arg)), strings.Repeat("*", len(arg)))
		}
	}
	return a.Run(context.Background(), args, os.Stdin, os.Stdout, os.Stderr)
}

// Run runs a command and returns its exit code. The command stops early if ctx ends or a signal comes.
func (a *App) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, a.signals = watchSignals(ctx)
	defer a.signals.stop()
	a.Version = cmp.Or(a.Version, moduleVersion())
	a.stdin, a.Stdout, a.Stderr = stdin, newStream(stdout), newStream(stderr)
	defer a.Stderr.queue.Close()
	defer a.Stdout.queue.Close()
	// Stdout carries results, so writes to it wait for the reader until a signal comes.
	a.Stdout.Writer = a.Stdout.queue.Blocking(ctx)

	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	err := root.ExecuteContext(ctx)
	if a.Finish != nil {
		a.Finish()
	}
	err = cmp.Or(err, a.outputErr, a.tap.Close())
	err = cmp.Or(err, a.closeLog(err == nil))

	// A bad flag can stop the parser before it reaches --json, so after an error look for that flag here.
	fromEnvironment, _ := strconv.ParseBool(os.Getenv(a.variableFor("json")))
	a.JSON = a.JSON || err != nil && (fromEnvironment || slices.Contains(args, "--json") || slices.Contains(args, "--json=true"))
	return a.report(err)
}

// prepare runs before every command. It fills in flags from the environment, checks and parses the flags, and opens the
// log. It makes SIGHUP reopen the log file in serve, for log rotation, and end every other command.
func (a *App) prepare(command *cobra.Command, args []string) error {
	a.Command = command.Name()
	if !command.HasParent() && a.Play != nil {
		a.Command = "play" // the program plays when no command is given
	}
	a.flags = command.Flags()
	a.Args = args
	for _, step := range []func() error{a.checkSpelling, a.readEnvironment, a.checkFlags, a.Check, a.checkFiles, a.parseFlags} {
		if step == nil {
			continue
		}
		if err := step(); err != nil {
			return err
		}
	}
	if err := a.openLog(command.Context()); err != nil {
		return err
	}
	if a.Command == "serve" {
		a.signals.onHangUp(a.Log.Reopen)
	} else {
		a.signals.endOnHangUp()
	}
	return nil
}

// report prints the command's error, if any, and the JSON report if --json is set. It returns the exit code. The
// commands that do not run a game print their own JSON, so they get a report only on an error.
func (a *App) report(err error) int {
	var shown error
	if err != nil {
		// An invite typed in the wrong place must not reach a log by way of an error.
		line := codePattern.ReplaceAllString(strings.ReplaceAll(err.Error(), "\n", "; "), "$1...")
		shown = errors.New(text.Plain(line))
		fmt.Fprintln(a.Stderr, a.Schema.Name+":", shown)
	}
	result := measure.NewReport(a.Runs, a.summary, shown)
	writeErr := a.Stdout.queue.Err()
	if a.JSON && (err != nil || hasWord("play host join serve smoke sim", a.Command)) {
		writeErr = cmp.Or(writeErr, result.WriteJSON(a.Stdout))
	}
	switch {
	case errors.As(err, &networkError{}):
		return exitNetwork
	case errors.Is(err, errInterrupted), errors.Is(err, ErrHungUp): // the checks did not finish, so they did not pass
		return exitChecks
	case err != nil:
		return ExitInput
	case writeErr != nil:
		fmt.Fprintln(a.Stderr, a.Schema.Name+": cannot write the result:", writeErr)
		return ExitInput
	case !result.OK || a.Failed:
		return exitChecks
	}
	return exitOK
}

// HostName returns the random name of the host that this command runs, or "" if it runs none.
func (a *App) HostName() string { return a.server.Host.Name }

// beforeCrash restores the terminal and flushes the log, when a goroutine is about to crash the process.
func (a *App) beforeCrash() {
	if restore := a.RestoreTerminal.Load(); restore != nil {
		(*restore)()
	}
	a.Log.Flush()
}

// forDuration returns a context that also ends after --duration, unless that is 0.
func (a *App) forDuration(ctx context.Context) (context.Context, context.CancelFunc) {
	if a.duration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, a.duration)
}

// moduleVersion returns the version of the program's module, or "devel" if it has none.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return "devel"
}

// hasWord reports whether word is one of the space-separated words in list.
func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
