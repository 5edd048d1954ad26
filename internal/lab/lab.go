// Package lab is the command line that every game gets: sim, smoke and serve, and play, host and join if the game has a
// screen. It knows no particular game. Package snapshot/lab is its public form, and package cli extends it for the shooter.
//
// An [App] (app.go) takes flags in, and gives a report and an exit code. flags.go defines each flag once, and commands.go
// says which flags each command takes. Before a command runs, the App reads the environment, and checks the flags
// (flags_check.go) and the files that they name (flags_files.go). The commands themselves are in the files cmd_*.go.
//
// A [Study] does the work of sim: it plans simulations (study.go, with settings from grid.go), runs them,
// picks the best (best.go), compares them with an earlier report (baseline.go), and prints (print.go) or plots
// them (plot.go, chart.go). A [Smoke] does the work of smoke: bots play over real QUIC (smoke.go), and must
// stay within fixed bounds (bounds.go).
package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

// Game is what the lab needs to know about the game under test.
type Game struct {
	// Schema is the game. Its name is also the program's name, its state folder, and the prefix of its environment
	// variables and metrics.
	Schema *protocol.Schema
	// Invocation is the shell words that start the program, for the command that repeats a failed run.
	Invocation []string

	// The remaining fields are optional.

	// NewExtension adds the game's own checks to a run, and Extras describes the metrics that they add.
	NewExtension func() measure.Extension
	Extras       measure.Extras
	// PlayerMetrics lists the Extras that mean nothing when every client is a watcher.
	PlayerMetrics []measure.Metric
	// Tour names the scenario that sends every kind of message within tourTime.
	Tour string
	// ChaosScenarios is what chaos draws from. The default is all of the game's scenarios.
	ChaosScenarios []string
}

// title names a scenario with its difficulty, if it has one. An unnamed scenario is called by the game's name.
func (g Game) title(scenario, difficulty string) string {
	return strings.TrimSuffix(cmp.Or(scenario, g.Schema.Name)+" on "+difficulty, " on ")
}

// maxEntities returns the host's estimate of the most entities in a room. The setup must be valid.
func (g Game) maxEntities(setup model.Setup) int {
	if scenario, _ := g.Schema.Scenario(setup); scenario.MaxEntities != nil {
		return scenario.MaxEntities(setup.Entities)
	}
	return setup.Entities + g.Schema.Seats
}

// newMeter returns a meter for a run in real time. It adds the game's schema and checks to the config.
func (g Game) newMeter(config measure.MeterConfig) *measure.SharedMeter {
	config.Schema = g.Schema
	if g.NewExtension != nil {
		config.Extension = g.NewExtension()
	}
	return measure.NewSharedMeter(config)
}

// checkMetric returns an error that suggests similar names if the game has no such metric.
func (g Game) checkMetric(metric measure.Metric) error {
	const maxSuggestions = 4 // keeps the error to one line
	known := (&measure.Run{Extras: g.Extras}).MetricNames()
	if slices.Contains(known, metric) {
		return nil
	}
	var similar []string
	for _, name := range known {
		if strings.Contains(string(name), strings.ToLower(string(metric))) {
			similar = append(similar, string(name))
		}
	}
	if similar == nil { // suggest the two most useful metrics
		similar = []string{string(measure.ViewError), string(measure.DownBytes)}
	}
	return fmt.Errorf("there is no metric %q: try %s; --json lists them all", metric, text.List(similar, maxSuggestions))
}

// Link is an emulated network link as the user wrote it. Up and Down, if set, replace Both in one direction.
type Link struct{ Both, Up, Down string }

// Name returns what reports call the link.
func (l Link) Name() string {
	name := cmp.Or(l.Both, "none")
	if l.Up != "" || l.Down != "" {
		name = fmt.Sprintf("up: %s; down: %s", cmp.Or(l.Up, name), cmp.Or(l.Down, name))
	}
	return strings.Join(strings.Fields(name), " ")
}

// Parse returns the link from client to host and the link from host to client. An error names the flag that caused it.
func (l Link) Parse() (up, down link.Spec, err error) {
	_, bothErr := link.Parse(l.Both)
	up, upErr := link.Parse(cmp.Or(l.Up, l.Both))
	down, downErr := link.Parse(cmp.Or(l.Down, l.Both))
	return up, down, cmp.Or(FlagError("link", bothErr), FlagError("link-up", upErr), FlagError("link-down", downErr))
}

// FlagError prefixes err with the flag that caused it. It returns nil if err is nil.
func FlagError(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--%s: %w", flag, err)
}

// flagName returns the name of a setting's flag.
func flagName(setting string) string { return strings.ReplaceAll(setting, "_", "-") }

// settingNames returns the names of the sync settings, in the order in which reports list them.
func settingNames() (names []string) {
	for _, setting := range protocol.SettingTable() {
		names = append(names, setting.Name)
	}
	return names
}
