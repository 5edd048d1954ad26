// Package cli is the command line: flags in, a report and an exit code out.
package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/logging"
	"ghostfire/internal/shooter"
	"ghostfire/render/term"
)

// version is stamped in by the linker in a release.
var version string

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr stream
	signals        *signals
	logFlags       logFlags
	log            *logging.Log // once the flags are read
	tap            logging.TapFiles
	json           bool
	runs           []*measure.Run
	summary        measure.Summary
	// reports says that a command has run whose --json prints a report.
	reports   bool
	failed    bool                          // a check that is in no report
	unwritten error                         // why a result, such as a recording, is not whole
	seat      *seat                         // once this process has a player
	screen    atomic.Pointer[term.Terminal] // once the game is on it
}

// beforeCrash leaves the shell usable, the stack readable and the log whole, when a goroutine is about to crash the process.
func (a *app) beforeCrash() {
	if terminal := a.screen.Load(); terminal != nil {
		terminal.Close()
	}
	a.log.Flush()
}

// Run is Main with the process's own arguments and streams. It first erases any invite from the
// process's command line, which other users of the machine can read with ps.
func Run() int {
	var args []string
	for _, arg := range os.Args[1:] {
		args = append(args, strings.Clone(arg))
		// On Linux and macOS, the strings of os.Args share their bytes with the command line that ps shows.
		shown := unsafe.Slice(unsafe.StringData(arg), len(arg))
		if codePattern.MatchString(arg) {
			copy(shown, strings.Repeat("*", len(arg)))
		}
	}
	return Main(args, os.Stdin, os.Stdout, os.Stderr)
}

// Main runs a command and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, signals := watchSignals()
	defer signals.stop()
	a := &app{stdin: stdin, stdout: newStdout(ctx, stdout), stderr: newStderr(stderr), signals: signals}
	defer a.stderr.queue.Close()
	defer a.stdout.queue.Close()
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...))
	err := root.ExecuteContext(ctx)
	a.sumUpRun()
	err = cmp.Or(err, a.unwritten, a.tap.Close())
	err = cmp.Or(err, a.closeLog(err == nil))

	// A bad flag can stop the parser before it reaches --json.
	fromEnvironment, _ := strconv.ParseBool(os.Getenv(variableFor("json")))
	a.json = a.json || err != nil && (fromEnvironment || slices.Contains(args, "--json") || slices.Contains(args, "--json=true"))
	return a.finish(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := a.playCommand()
	root.Use, root.Version = "ghostfire", programVersion()+fmt.Sprintf(" (protocol %d)", shooter.Schema.WireVersion())
	root.Short = "A two-player co-op shooter in the terminal, synchronised over QUIC"
	root.Long = root.Short + ".\n\nWith no command it plays at once. Every flag can come from the environment too:\n--log-level is GHOSTFIRE_LOG_LEVEL."
	root.Example = `  ghostfire          play now, with a bot for a partner
  ghostfire join     take the bot's seat, from a second terminal
  ghostfire smoke    test the netcode over real QUIC, with no terminal
  ghostfire sim      measure it in virtual time`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SuggestionsMinimumDistance = 2
	root.Args = func(root *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		hint := "see ghostfire --help"
		if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
			hint = fmt.Sprintf("did you mean %q?", similar[0])
		} else if codePattern.MatchString(args[0]) {
			hint = "an invite goes after join or smoke"
		}
		return fmt.Errorf("unknown command %q: %s", args[0], hint)
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, command.CommandPath())
	})
	root.SetUsageFunc(printUsage)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	// The bare command takes play's flags, which would crowd out the commands in its help.
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	a.logFlags.register(root.PersistentFlags())
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON object")
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		if err := cmp.Or(checkSpelling(command), readEnvironment(command), checkFiles(command, args)); err != nil {
			return err
		}
		a.reports = command.Annotations[printsReport] != ""
		return a.openLog(command)
	}
	root.AddCommand(a.playCommand(), a.hostCommand(), a.joinCommand(), a.serveCommand(), a.smokeCommand(), a.simCommand(), a.replayCommand(), a.scoresCommand())
	for _, command := range append(root.Commands(), root) {
		command.Flags().SortFlags = false
		completeChoices(command)
	}
	return root
}

// The annotations of commands.
const (
	printsReport = "report"  // its --json prints one
	virtualTime  = "virtual" // it can wait for its log
	daemon       = "daemon"  // SIGHUP reopens its log, and does not end it
)

func reporting(command *cobra.Command, others ...string) *cobra.Command {
	command.Annotations = map[string]string{}
	for _, annotation := range append(others, printsReport) {
		command.Annotations[annotation] = "yes"
	}
	return command
}

func (a *app) openLog(command *cobra.Command) (err error) {
	a.log, err = a.logFlags.open(command.Context(), a.stderr, command.Annotations[virtualTime] != "")
	if err != nil {
		return err
	}
	if command.Annotations[daemon] != "" {
		a.signals.onHangUp(a.log.Reopen)
	} else {
		a.signals.endOnHangUp()
	}
	return nil
}

func (a *app) closeLog(succeeded bool) error {
	if a.log == nil {
		return nil
	}
	if succeeded {
		a.log.Begin() // a command that logged nothing still leaves its file
	}
	if lost := a.stdout.queue.Flush() + a.stdout.queue.Dropped(); lost > 0 {
		a.log.Warn().Int64("lines", lost).Msg("lines of stdout were lost, since its reader had stalled")
	}
	return a.log.Close()
}

func programVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
