// Package cli is the command line: flags in, a report and an exit code out.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	xterm "golang.org/x/term"

	"ghostfire/internal/game"
	"ghostfire/internal/server/statefile"
	"ghostfire/render/term"
	"ghostfire/snapshot/report"
)

// version is stamped in by the linker in a release.
var version string

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	folder         statefile.Folder
	logging        logging
	json           bool
	runs           []*report.Run
	// reports says that a command has run whose --json prints a report.
	reports bool
	failed  bool                          // a check that is in no report
	screen  atomic.Pointer[term.Terminal] // once the game is on it
}

// restoreTerminal leaves the shell usable, and the stack readable, when a goroutine is about to crash the process.
func (a *app) restoreTerminal() {
	if terminal := a.screen.Load(); terminal != nil {
		terminal.Close()
	}
}

// Main runs a command and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, folder: statefile.DefaultFolder()}
	ctx, stop := watchSignals()
	defer stop()
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...))
	err := root.ExecuteContext(ctx)
	a.logging.close()

	// A bad flag can stop the parser before it reaches --json.
	fromEnvironment, _ := strconv.ParseBool(os.Getenv(variableFor("json")))
	a.json = a.json || err != nil && (fromEnvironment || slices.Contains(args, "--json") || slices.Contains(args, "--json=true"))
	return a.finish(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := a.playCommand()
	root.Use, root.Version = "ghostfire", programVersion()+fmt.Sprintf(" (protocol %d)", game.Schema.WireVersion())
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
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	// The bare command takes play's flags, which would crowd out the commands in its help.
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	a.logging.register(root.PersistentFlags())
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON object")
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		if err := cmp.Or(checkSpelling(root), readEnvironment(command.Flags())); err != nil {
			return err
		}
		a.reports = command.Annotations[printsReport] != ""
		return a.logging.open(a.stderr)
	}
	root.AddCommand(a.playCommand(), a.hostCommand(), a.joinCommand(), a.serveCommand(), a.smokeCommand(), a.simCommand(), a.replayCommand())
	for _, command := range append(root.Commands(), root) {
		command.Flags().SortFlags = false
		completeChoices(command)
	}
	return root
}

// printsReport annotates the commands whose --json prints a report.
const printsReport = "report"

func reporting(command *cobra.Command) *cobra.Command {
	command.Annotations = map[string]string{printsReport: "yes"}
	return command
}

// errHungUp is the cause of a context that ended because the terminal went away.
var errHungUp = errors.New("the terminal hung up")

// errInterrupted is the cause of one that another signal ended.
var errInterrupted = errors.New("interrupted by a signal")

// watchSignals returns a context that the first signal ends. A second one ends the process.
func watchSignals() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	// Under nohup a hang-up must stay ignored.
	watched := slices.DeleteFunc([]os.Signal{syscall.SIGTERM, os.Interrupt, syscall.SIGHUP}, func(s os.Signal) bool {
		return s == syscall.SIGHUP && signal.Ignored(s)
	})
	signal.Notify(signals, watched...)
	go func() {
		select {
		case s := <-signals:
			if s == syscall.SIGHUP {
				cancel(errHungUp) // a closing terminal may send several
				return
			}
			cancel(errInterrupted)
			signal.Reset(syscall.SIGTERM, os.Interrupt)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		cancel(nil)
		signal.Stop(signals)
	}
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

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && xterm.IsTerminal(int(file.Fd()))
}
