package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ghostfire/internal/engine/fault"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/world"
)

// setupFlags are those of every command that sets up a game.
type setupFlags struct {
	game     gameFlags
	sync     syncFlags
	link     linkFlags
	run      runFlags
	timeouts timeoutFlags
	observe  observeFlags
}

// setup is one command's defaults for them.
type setup struct {
	scenario          world.Scenario
	seed              uint64
	link              string
	duration, connect time.Duration
}

func (s *setupFlags) register(flags *pflag.FlagSet, defaults setup) {
	s.game.register(flags, defaults.scenario, defaults.seed)
	s.link.register(flags, defaults.link)
	s.run.register(flags, defaults.duration)
	s.observe.register(flags)
	s.timeouts.register(flags, defaults.connect)
	s.sync.register(flags)
}

// gameFlags choose a game.
type gameFlags struct {
	flags      *pflag.FlagSet
	scenario   string
	difficulty string
	entities   int
	seed       uint64
}

func scenarioNames() (names []string) {
	for s := range world.ScenarioCount {
		names = append(names, s.String())
	}
	return names
}

// difficultyNames has the easiest first.
var difficultyNames = []string{world.Easy.String(), world.NormalDifficulty.String(), world.Hard.String()}

// register takes the default seed, or 0 for a random one.
func (g *gameFlags) register(flags *pflag.FlagSet, scenario world.Scenario, seed uint64) {
	g.flags = flags
	flags.StringVar(&g.scenario, "scenario", scenario.String(), "`NAME` of the game: "+strings.Join(scenarioNames(), ", "))
	flags.StringVar(&g.difficulty, "difficulty", world.NormalDifficulty.String(), "`LEVEL` of campaign and boss: "+strings.Join(difficultyNames, ", "))
	flags.IntVar(&g.entities, "entities", 50, "`N` enemies in a swarm")
	help := "`N` that decides everything random"
	if seed == 0 {
		help += " (default: a new one)"
	}
	flags.Uint64Var(&g.seed, "seed", seed, help)
}

func (g *gameFlags) setup() (model.Setup, error) {
	setup := model.Setup{Scenario: g.scenario, Entities: g.entities, Seed: g.seed}
	if g.seed == 0 && !g.flags.Changed("seed") {
		setup.Seed = uint64(rand.Uint32())
	}
	scenario, err := g.chooseScenario()
	if err != nil {
		return setup, err
	}
	setup.Scenario = scenario.String()
	if scenario.CanBeLost() {
		setup.Difficulty = g.difficulty
	}
	_, err = shooter.Schema.Scenario(setup)
	return setup, cmp.Or(checkDifficulty(g.difficulty), err)
}

// chooseScenario lets --entities or --difficulty imply a scenario that has it, unless one is given.
func (g *gameFlags) chooseScenario() (world.Scenario, error) {
	scenario, err := world.ParseScenario(g.scenario)
	if err != nil {
		return scenario, err
	}
	given := g.flags.Changed
	switch {
	case given("scenario"):
	case given("entities"):
		scenario = world.Swarm
	case given("difficulty") && !scenario.CanBeLost():
		scenario = world.Campaign
	}
	switch {
	case given("entities") && scenario != world.Swarm:
		return scenario, fmt.Errorf("--entities has no effect on the scenario %s: only swarm has a set number", scenario)
	case given("difficulty") && !scenario.CanBeLost():
		return scenario, fmt.Errorf("--difficulty has no effect on the scenario %s: only campaign and boss have one", scenario)
	}
	return scenario, nil
}

func checkDifficulty(name string) error {
	if !slices.Contains(difficultyNames, name) {
		return fmt.Errorf("--difficulty is %q: choose from %s", name, strings.Join(difficultyNames, ", "))
	}
	return nil
}

// linkFlags describe an emulated link, and what goes wrong on it.
type linkFlags struct {
	both, up, down string
	faults         []string
}

func (l *linkFlags) register(flags *pflag.FlagSet, preset string) {
	flags.StringVar(&l.both, "link", preset, "emulate a `LINK`: lan, 4g, bad, awful, or netem's words, as in 'delay 50ms 10ms loss 2%'")
	flags.StringVar(&l.up, "link-up", "", "the `LINK` from client to host only")
	flags.StringVar(&l.down, "link-down", "", "the `LINK` from host to client only")
	flags.StringArrayVar(&l.faults, "fault", nil, "plant a `FAULT`: outage@10s+5s, stall@10s+3s, lose-spawn@5s or corrupt@5s (repeatable)")
}

// path is a link in both directions.
type path struct {
	name     string
	up, down link.Spec
}

func (l *linkFlags) path(both string) (p path, err error) {
	p.name = cmp.Or(both, "none")
	if l.up != "" || l.down != "" {
		p.name = fmt.Sprintf("up: %s; down: %s", cmp.Or(l.up, p.name), cmp.Or(l.down, p.name))
	}
	p.name = strings.Join(strings.Fields(p.name), " ")
	if _, err := link.Parse(both); err != nil {
		return p, fmt.Errorf("--link: %w", err)
	}
	if p.up, err = link.Parse(cmp.Or(l.up, both)); err != nil {
		return p, fmt.Errorf("--link-up: %w", err)
	}
	if p.down, err = link.Parse(cmp.Or(l.down, both)); err != nil {
		return p, fmt.Errorf("--link-down: %w", err)
	}
	return p, nil
}

// plan reads the faults of a run of the given length, or of no set length if that is 0.
func (l *linkFlags) plan(length time.Duration) (plan fault.Plan, err error) {
	for _, text := range l.faults {
		f, err := fault.Parse(text)
		if err != nil {
			return nil, err
		}
		if length > 0 && f.At >= length {
			return nil, fmt.Errorf("the fault %q would come after the end of the run, at %v", text, length)
		}
		plan = append(plan, f)
	}
	return plan, nil
}

// network is what the link flags come to on real sockets.
type network struct {
	name      string
	emulation *transport.Emulation // nil leaves the socket alone
	faults    fault.Plan
}

func (l *linkFlags) network(clock live.Clock, length time.Duration, seed uint64) (n network, err error) {
	p, err := l.path(l.both)
	if err != nil {
		return n, err
	}
	if n.faults, err = l.plan(length); err != nil {
		return n, err
	}
	if i := slices.IndexFunc(n.faults, fault.Fault.NeedsSim); i >= 0 {
		return n, fmt.Errorf("only sim can plant the fault %q", l.faults[i])
	}
	n.name = p.name
	if p.up != (link.Spec{}) || p.down != (link.Spec{}) || n.faults.Count(fault.Outage) > 0 {
		n.emulation = &transport.Emulation{Up: p.up, Down: p.down, Seed: seed, Outage: func() bool { return n.faults.Active(fault.Outage, clock()) }}
	}
	return n, nil
}

// maxDuration keeps sums of times far from overflowing.
const maxDuration = 10 * 365 * 24 * time.Hour

// runFlags bound a run and judge it.
type runFlags struct {
	duration  time.Duration
	mustEnd   bool
	requiring []string
}

// register takes the default duration, or 0 for a run that has no end.
func (r *runFlags) register(flags *pflag.FlagSet, duration time.Duration) {
	r.mustEnd = duration > 0
	flags.DurationVar(&r.duration, "duration", duration, "stop after this `TIME`, as in 30s")
	flags.StringArrayVar(&r.requiring, "require", nil, "fail unless this `CHECK` holds, as in 'rtt_ms<80' (repeatable)")
}

func (r *runFlags) requirements() (requirements []measure.Requirement, err error) {
	if r.duration < 0 || r.duration == 0 && r.mustEnd || r.duration > maxDuration {
		return nil, fmt.Errorf("--duration is %v: it must be above 0, and ten years at most", r.duration)
	}
	for _, text := range r.requiring {
		requirement, err := measure.ParseRequirement(text)
		if err != nil {
			return nil, err
		}
		if err := lab.CheckMetric(requirement.Metric); err != nil {
			return nil, fmt.Errorf("--require: %w", err)
		}
		requirements = append(requirements, requirement)
	}
	return requirements, nil
}

// timeoutFlags bound the waits for the other side.
type timeoutFlags struct{ connect, peer time.Duration }

// connectTimeout lets an unreachable host be named within five seconds.
const connectTimeout = 4500 * time.Millisecond

func (t *timeoutFlags) register(flags *pflag.FlagSet, connect time.Duration) {
	flags.DurationVar(&t.connect, "connect-timeout", connect, "give up on getting in after this `TIME`")
	flags.DurationVar(&t.peer, "peer-timeout", 30*time.Second, "hold an absent player's seat while a partner plays on, or keep trying a silent host, for this `TIME`")
}

func (t *timeoutFlags) check() error {
	switch {
	case t.connect <= 0 || t.connect > maxDuration:
		return errors.New("--connect-timeout must be above 0, and ten years at most")
	case t.peer < protocol.SilenceLimit || t.peer > maxDuration:
		return fmt.Errorf("--peer-timeout must be from %v to ten years", protocol.SilenceLimit)
	}
	return nil
}

// completeChoices tells the shell's completion about the flags whose values are a few words.
func completeChoices(command *cobra.Command) {
	links := []string{"lan", "4g", "bad", "awful"}
	choices := map[string][]string{
		"scenario": scenarioNames(), "sync": protocol.Profiles(), "log-level": logLevels, "link": links, "link-up": links, "link-down": links,
		"carrier": carriers, "difficulty": difficultyNames,
	}
	for _, setting := range protocol.SettingTable() {
		if setting.Choices != nil {
			choices[flagFor(setting.Name)] = setting.Choices
		}
	}
	for flag, words := range choices {
		// It fails for a flag that this command lacks, or shares with another.
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	}
}
