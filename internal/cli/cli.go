// Package cli is ghostfire's command line. Package lab has the commands that any game gets, and this package adds the
// shooter's own through lab's hooks: its flags and commands (commands.go), its screen (play.go), the score table, the
// browser's page and SSH guests on a host (server.go, ssh.go), and recordings and traces (record.go).
package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/lab"
	"ghostfire/internal/record"
	"ghostfire/internal/scores"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/statefile"
	"ghostfire/world"
)

// version is set by the linker in a release.
var version string

// labGame describes the game to the lab.
var labGame = lab.Game{
	Schema: shooter.Schema, Invocation: []string{"ghostfire"},
	NewExtension: checks.NewExtension, Extras: checks.Extras, Tour: world.Tour.String(),
	PlayerMetrics: []measure.Metric{checks.UnseenHits, checks.UnexplainedHits, checks.Misfires, checks.ShotsLanded, checks.PhantomShots},
	// The busiest scenarios are listed twice, to be drawn more often.
	ChaosScenarios: strings.Fields("swarm swarm tour tour campaign boss"),
}

// app is one run of the program: the lab's App, and the state of the hooks.
type app struct {
	*lab.App
	options
	host     gameServer                  // started only by play, host and serve
	controls *shooter.HostControls       // if set, lets the network panel change the host
	session  *shooter.Session            // the screen of this process's player, if there is one
	tracker  *scores.Tracker             // follows that player's score
	recorder *record.Recorder            // nil without --record
	traceID  func(world.EntityID) string // names an entity as the file of --trace does; nil without that flag
}

// New returns the program, ready to run one command.
func New() *lab.App {
	a := &app{App: &lab.App{Game: labGame, Version: version}}
	a.Hooks = lab.Hooks{
		Play: a.show, NeedsTerminal: true, NewClient: a.newClient, Status: status, Finish: a.finishPlay,
		Define: a.define, Check: a.checkFlags, AdjustStudy: a.useTrace, OpenRecorder: a.openRecorder,
		StartServer: a.startServer, Access: a.host.access,
	}
	return a.App
}

// Run runs the command on the process's command line, and returns its exit code.
func Run() int { return New().Main() }

// Main runs a command with the given arguments and streams, and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return New().Run(context.Background(), args, stdin, stdout, stderr)
}

// listScores implements the scores command. It prints the saved high scores, or only those of --difficulty if that is
// set.
func (a *app) listScores(context.Context) error {
	folder, err := statefile.DefaultFolder(a.Schema.Name)
	if err != nil {
		return err
	}
	table, err := scores.Load(folder)
	if err != nil {
		return err
	}
	difficulty := a.Value("difficulty")
	table = slices.DeleteFunc(table, func(entry scores.Entry) bool { return difficulty != "" && entry.Difficulty != difficulty })
	if a.JSON {
		return table.WriteJSON(a.Stdout)
	}
	if len(table) == 0 {
		fmt.Fprintln(a.Stdout, "No scores yet. A run is saved on the machine that hosts it.")
	}
	table.WriteText(a.Stdout)
	return nil
}
