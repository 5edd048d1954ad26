package lab

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
)

// variableFor returns the name of the environment variable that sets a flag.
func (a *App) variableFor(flag string) string {
	return strings.ToUpper(a.Schema.Name + "_" + strings.ReplaceAll(flag, "-", "_"))
}

// noVariable lists, by command, the flags that ignore their variable because other commands give
// it another meaning: an invite file that they read, or the name of a room instead of its number.
var noVariable = map[string]string{"play": "invite-file", "host": "invite-file", "replay": "room"}

// neverEmpty lists the flags whose default is less safe than any value, such as a password in place
// of keys, or a test of something else. A script whose value is missing must not get that default.
const neverEmpty = "authorized-keys listen advertise room remote address carrier via ssh-command require config trace best baseline"

// spellChecked lists, by command, the flags whose variable must not be misspelt
// unnoticed, since smoke would then test the wrong host, or a host would be more open than intended.
var spellChecked = map[string]string{
	"smoke": "invite invite-file remote address",
	"host":  "listen authorized-keys",
	"serve": "listen authorized-keys",
}

// readEnvironment sets each flag that is not on the command line from its environment variable, or else to
// the running command's default. It returns an error if a flag that must not be empty, or its variable, is set to the
// empty string.
func (a *App) readEnvironment() (err error) {
	a.flags.VisitAll(func(f *pflag.Flag) {
		if err != nil || hasWord("help version "+noVariable[a.Command], f.Name) {
			return
		}
		variable := a.variableFor(f.Name)
		value, set := os.LookupEnv(variable)
		mustNotBeEmpty := hasWord(neverEmpty, f.Name) || f.Name == "invite-file" && a.Command == "serve"
		switch {
		case f.Changed && mustNotBeEmpty && f.Value.String() == "":
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", f.Name)
		case f.Changed: // the command line takes precedence
		case value != "":
			if err = a.flags.Set(f.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		case set && mustNotBeEmpty:
			err = fmt.Errorf("%s is empty: give it a value, or unset it", variable)
		case f.Value.String() != f.DefValue: // commands share a flag's value, but each has its own default
			err = f.Value.Set(f.DefValue)
		}
	})
	return err
}

// checkSpelling returns an error if the name of an environment variable is one typo away from the variable of a flag
// that spellChecked lists for this command. The error never shows the value, which may be a secret.
func (a *App) checkSpelling() error {
	for flag := range strings.FieldsSeq(spellChecked[a.Command]) {
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); oneTypoApart(name, a.variableFor(flag)) {
				return fmt.Errorf("unknown variable %s: did you mean %s?", name, a.variableFor(flag))
			}
		}
	}
	return nil
}

// oneTypoApart reports whether a and b differ by one character that was dropped, added, changed, or swapped with the next.
func oneTypoApart(a, b string) bool {
	// Remove the common prefix and suffix, which leaves only the part that differs.
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || max(len(a), len(b)) == 1
}

// Given reports whether the user set a flag, on the command line or through its variable.
func (a *App) Given(flag string) bool { return a.flags.Changed(flag) }

// Value returns a flag's value as text, or "" if the command has no such flag.
func (a *App) Value(flag string) string {
	if f := a.flags.Lookup(flag); f != nil {
		return f.Value.String()
	}
	return ""
}

// Active reports whether the user set a flag to something other than nothing or false.
func (a *App) Active(flag string) bool {
	return a.Given(flag) && a.Value(flag) != "" && a.Value(flag) != "false"
}

const (
	// MaxLimit is far beyond any machine, and keeps the products of limits from overflowing.
	MaxLimit = 100_000_000
	// maxDuration, ten years, keeps sums of times from overflowing.
	maxDuration = 10 * 365 * 24 * time.Hour
	// minSmokeDuration leaves one second to measure after the first second, which is left out of the rates.
	minSmokeDuration = 2 * time.Second
)

// checkFlags refuses values that are out of range, and flags that other flags would leave without effect.
func (a *App) checkFlags() error {
	var minDuration time.Duration
	maxClients := maxBots
	switch a.Command {
	case "smoke":
		minDuration = minSmokeDuration
	case "sim":
		minDuration = time.Nanosecond
		maxClients = a.Schema.Seats + host.DefaultLimits().Watchers
	}
	return cmp.Or(
		InRange(a, "clients", a.clients, 1, maxClients),
		InRange(a, "max-rooms", a.maxRooms, 1, MaxLimit),
		InRange(a, "max-clients", a.maxClients, 1, MaxLimit),
		InRange(a, "max-test-load", a.maxTestLoad, 0, MaxLimit),
		InRange(a, "duration", a.duration, minDuration, maxDuration),
		InRange(a, "drain", a.drain, 0, maxDuration),
		InRange(a, "connect-timeout", a.connectTimeout, time.Nanosecond, maxDuration),
		InRange(a, "peer-timeout", a.peerTimeout, protocol.SilenceLimit, maxDuration),
		a.checkChoice("difficulty"),
		a.checkChoice("carrier"),
		a.checkChoice("plot-axes"),
		a.CheckAddress("listen"),
		a.CheckAddress("metrics"),
		protocol.CheckName("name", a.name),
		protocol.CheckName("room", a.room),
		a.RefuseIf(a.watch, "bot", "with --watch: a watcher has no "+a.Schema.DisplayName()),
		a.RefuseIf(a.JSON, "print-invite", "with --json, which prints only the report: read --invite-file"),
		a.RefuseIf(a.Given("at"), "require best baseline twice", "with --at, which stops the run before it is judged"),
		a.RefuseIf(a.plotFile == "" || a.entity == "", "plot-axes", "without --plot and --entity"),
		a.RefuseIf(a.chaos, "best baseline", "with --chaos, where every seed is a different test"),
	)
}

// InRange returns an error if a flag was given and its value is not from low to high.
func InRange[T cmp.Ordered](a *App, flag string, value, low, high T) error {
	if a.Given(flag) && (value < low || value > high) {
		return fmt.Errorf("--%s is %v: it must be from %v to %v", flag, value, low, high)
	}
	return nil
}

// checkChoice returns an error if the user gave a flag a value that is neither its default nor one of its allowed
// words.
func (a *App) checkChoice(flag string) error {
	if value := a.Value(flag); a.Given(flag) && value != a.flags.Lookup(flag).DefValue && !slices.Contains(a.Choices[flag], value) {
		return fmt.Errorf("--%s is %q: choose from %s", flag, value, a.choiceList(flag))
	}
	return nil
}

// CheckAddress returns an error if a flag is set and is not HOST:PORT with a valid port. Checking it early makes the
// program exit with the code for bad input, and not with the code for a network failure.
func (a *App) CheckAddress(flag string) error {
	_, port, _ := net.SplitHostPort(a.Value(flag)) // on an error the port is empty
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && a.Active(flag) {
		return fmt.Errorf("--%s is %q: write HOST:PORT or :PORT, with a port up to 65535", flag, a.Value(flag))
	}
	return nil
}

// RefuseIf returns the error "--FLAG has no effect REASON" if condition is true and the user has set one of the flags,
// whose names are separated by spaces.
func (a *App) RefuseIf(condition bool, flags, reason string) error {
	for flag := range strings.FieldsSeq(flags) {
		if condition && a.Active(flag) {
			return fmt.Errorf("--%s has no effect %s", flag, reason)
		}
	}
	return nil
}

// parsed holds what the flags amount to.
type parsed struct {
	// parseFlags sets these for every command.
	requirements []measure.Requirement
	faults       measure.FaultPlan
	overrides    Overrides
	baseline     Baseline

	// planRealTime sets these for the commands that use real sockets.
	clock     live.Clock
	setup     model.Setup
	settings  protocol.Settings
	changes   map[string]string    // the settings that the user has overridden, by name
	emulation *transport.Emulation // nil for a plain socket
}

// parseFlags parses the flags that have their own syntax (--require, --fault, --entity and the sync settings), and
// reads the --config and --baseline files. It stores the results in a.
func (a *App) parseFlags() error {
	for _, text := range a.requireTexts {
		requirement, err := measure.ParseRequirement(text)
		if err := cmp.Or(err, FlagError("require", a.checkMetric(requirement.Metric))); err != nil {
			return err
		}
		a.requirements = append(a.requirements, requirement)
	}
	for _, text := range a.faultTexts {
		fault, err := measure.ParseFault(text)
		if err != nil {
			return err
		}
		a.faults = append(a.faults, fault)
	}
	a.overrides = Overrides{Path: a.configFile, Flags: Lists{}}
	for _, name := range settingNames() {
		if a.Given(name) { // a setting's name has underscores, which the flag set treats as hyphens
			a.overrides.Flags[name] = commaList(a.Value(name))
		}
	}
	var configErr, baselineErr error
	a.overrides.File, configErr = parseFile("config", a.configFile, maxConfigBytes, parseConfig)
	a.baseline, baselineErr = parseFile("baseline", a.baselineFile, maxBaselineBytes, ParseBaseline)
	return cmp.Or(configErr, baselineErr, a.parseEntity())
}

// commaList splits a list at its commas, and trims each item.
func commaList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		items = append(items, strings.TrimSpace(item))
	}
	return items
}

// planRealTime prepares a run on real sockets, as opposed to a simulation. It starts the clock, chooses the scenario
// and the sync settings, and checks that the injected faults are possible. It sets up link emulation only if the flags
// ask for an impaired link or an outage.
func (a *App) planRealTime() error {
	a.clock = live.NewClock()
	var setupErr, settingsErr error
	a.setup, setupErr = a.chooseSetup(model.Setup{})
	a.settings, a.changes, settingsErr = a.overrides.Resolve(a.Schema, a.profile)
	up, down, linkErr := a.Link.Parse()
	for _, fault := range a.faults {
		if fault.NeedsSim() {
			return fmt.Errorf("only sim can inject the fault %q", fault)
		}
		if a.duration > 0 && fault.At >= a.duration {
			return fmt.Errorf("the fault %q would come after the end of the run, at %v", fault, a.duration)
		}
	}
	if up != (link.Spec{}) || down != (link.Spec{}) || a.faults.Count(measure.FaultOutage) > 0 {
		a.emulation = &transport.Emulation{Up: up, Down: down, Seed: a.setup.Seed, Outage: func() bool { return a.faults.Active(measure.FaultOutage, a.clock()) }}
	}
	return cmp.Or(setupErr, settingsErr, linkErr)
}
