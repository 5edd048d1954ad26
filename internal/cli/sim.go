package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ghostfire/internal/game"
	"ghostfire/internal/game/check"
	"ghostfire/internal/lab/chart"
	"ghostfire/internal/lab/outlet"
	"ghostfire/internal/lab/trace"
	"ghostfire/snapshot"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/measure"
	"ghostfire/snapshot/report"
	"ghostfire/snapshot/sim"
	"ghostfire/snapshot/sim/chaos"
	"ghostfire/world"
)

const (
	maxRuns = 100_000
	// A single run repeats its opening: a tenth of it, and maxOpening at most. That costs little.
	openingShare, maxOpening = 10, 4 * time.Second
)

type simFlags struct {
	flags          *pflag.FlagSet
	seeds, clients int
	watch          bool
	chaos, twice   bool
	trace, plot    string
	traceRate      float64
	setupFlags
}

func (a *app) simCommand() *cobra.Command {
	var f *simFlags
	command := &cobra.Command{
		Use:   "sim",
		Short: "Run host, bots and link in virtual time, and measure the sync",
		Long: "Run the real host and clients in virtual time. The same arguments give the same\n" +
			"output, speedup aside. --sync and --link take comma lists, and every combination runs.",
		Example: `  ghostfire sim
  ghostfire sim --sync naive,classic,predictive --link 4g,bad
  ghostfire sim --seeds 200 --link bad
  ghostfire sim --chaos --seeds 200
  ghostfire sim --fault corrupt@5s
  ghostfire sim --trace motion.csv --plot error.png`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.sim(command.Context(), f) },
	}
	f = newSimFlags(command.Flags())
	return reporting(command, virtualTime)
}

func newSimFlags(flags *pflag.FlagSet) *simFlags {
	f := &simFlags{flags: flags}
	flags.IntVar(&f.seeds, "seeds", 1, "run `N` seeds from --seed on, on all cores")
	flags.BoolVar(&f.chaos, "chaos", false, "let each seed draw the flags that are not given, and shrink what fails")
	flags.BoolVar(&f.twice, "twice", false, "run each seed twice, and fail if the two differ")
	flags.IntVar(&f.clients, "clients", 2, "`N` clients: two players, then watchers")
	flags.BoolVar(&f.watch, "watch", false, "make every client a watcher, while the host's bots play")
	flags.StringVar(&f.trace, "trace", "", "sync the motion in this CSV `FILE`, with the columns tick,id,x,y[,rotation]")
	flags.Float64Var(&f.traceRate, "trace-rate", world.TickRate, "the trace's ticks a second, in `HZ`")
	flags.StringVar(&f.plot, "plot", "", "draw error, bandwidth and state age to this SVG or PNG `FILE`; with --entity, its position")
	refuseEmpty(flags, "trace")
	f.register(flags, setup{scenario: world.Swarm, seed: 1, link: "4g", duration: time.Minute, connect: client.DefaultTimeout})
	flags.Lookup("fault").Usage = "plant a `FAULT`, as in outage@10s+5s, stall:2@10s+3s, link@5s+10s=bad or corrupt@5s (repeatable)"
	return f
}

// study is the runs that the flags of sim ask for.
type study struct {
	flags   *simFlags
	runs    []*plannedRun // by profile, link and seed
	changes string        // to the profiles, for a heading
	trace   *trace.Trace  // or nil
	entity  world.EntityID
	format  string // of the plot
}

type plannedRun struct {
	sim.Experiment
	scenario     string
	linkWords    string
	requirements []report.Requirement
	drawn        *drawn // nil without --chaos
}

func (a *app) sim(ctx context.Context, f *simFlags) error {
	s := &study{flags: f}
	err := s.plan()
	if err == nil && f.chaos {
		err = s.draw()
	}
	if err != nil {
		return err
	}
	if a.runs, err = a.carryOut(ctx, s); err != nil {
		return err
	}
	if f.chaos {
		if err := a.shrinkFailures(ctx, s); err != nil {
			return err
		}
	}
	if f.plot != "" {
		if err := s.plot(); err != nil {
			a.unwritten = fmt.Errorf("--plot: %w", err)
		}
	}
	switch {
	case a.json:
	case f.chaos:
		a.printChaos(s)
	default:
		a.printStudy(s)
	}
	return nil
}

func commaList(text string) []string {
	items := strings.Split(text, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

func (s *study) plan() error {
	f := s.flags
	requirements, err := f.run.requirements()
	if err = cmp.Or(err, f.timeouts.check()); err != nil {
		return err
	}
	base, err := s.base()
	if err != nil {
		return err
	}
	profiles, changes, err := f.sync.resolve(commaList(f.sync.profile)...)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		s.changes += ", " + name + " " + changes[name]
	}
	links := commaList(f.link.both)
	if f.seeds < 1 || f.seeds > maxRuns/(len(profiles)*len(links)) {
		return fmt.Errorf("--seeds is %d: it must be 1 or more, and make %d runs at most", f.seeds, maxRuns)
	}
	if f.plot != "" {
		s.format, err = chart.Format(f.plot)
		if err := cmp.Or(err, outlet.CheckFile(f.plot)); err != nil {
			return fmt.Errorf("--plot: %w", err)
		}
	}
	scenario := base.Setup.Scenario
	if s.trace != nil {
		scenario = "trace"
	}
	for _, settings := range profiles {
		for _, words := range links {
			path, err := f.link.path(words)
			if err != nil {
				return err
			}
			for i := range f.seeds {
				run := &plannedRun{Experiment: base, scenario: scenario, linkWords: words, requirements: requirements}
				run.Repeat = f.repeat(len(s.runs), base.Duration)
				run.Settings, run.Link = settings, path.name
				run.Up, run.Down = path.up, path.down
				run.Setup.Seed += uint64(i)
				if f.plot != "" && i == 0 {
					run.Timeline = measure.NewTimeline(base.Duration, s.entity)
				}
				s.runs = append(s.runs, run)
			}
		}
	}
	if f.observe.record != "" && len(s.runs) > 1 {
		return errors.New("--record takes one run: give one profile, one link and one seed")
	}
	return nil
}

// base returns what all of the study's runs have in common.
func (s *study) base() (x sim.Experiment, err error) {
	f := s.flags
	x.Schema, x.NewExtension = game.Schema, check.NewExtension
	if x.Setup, err = f.game.setup(); err != nil {
		return x, err
	}
	x.ConnectTimeout, x.PeerTimeout = f.timeouts.connect, f.timeouts.peer
	x.Duration = f.run.duration
	x.Players = min(f.clients, world.Seats)
	if f.watch {
		x.Players = 0
	}
	x.Watchers = f.clients - x.Players
	if limit := host.DefaultLimits().Watchers; f.clients < 1 || x.Watchers > limit {
		return x, fmt.Errorf("--clients is %d: a room holds from 1 to %d players and up to %d watchers", f.clients, world.Seats, limit)
	}
	switch {
	case f.flags.Changed("trace"):
		err = s.useTrace(&x)
	case f.flags.Changed("trace-rate"):
		err = errors.New("--trace-rate has no effect without --trace")
	default:
		s.entity, err = f.observe.entityID()
	}
	scenario, _ := x.Schema.Scenario(x.Setup)
	if limit := host.DefaultLimits().Players.Load; err == nil && f.clients*scenario.Crowd(x.Setup.Entities) > limit {
		err = fmt.Errorf("--entities times --clients is above a host's limit of %d", limit)
	}
	if err != nil {
		return x, err
	}
	x.Faults, err = f.link.plan(x.Duration)
	for _, planted := range x.Faults {
		if clients := x.Players + x.Watchers; planted.Client > clients && !f.chaos {
			return x, fmt.Errorf("the fault %q is for client %d, and the run has %d", planted, planted.Client, clients)
		}
	}
	return x, err
}

// useTrace puts a trace in the place of the game, with one watcher to receive it.
func (s *study) useTrace(x *sim.Experiment) error {
	f := s.flags
	for _, flag := range []string{"scenario", "entities", "clients"} {
		if f.flags.Changed(flag) {
			return fmt.Errorf("--%s has no effect with --trace, which takes the place of the game", flag)
		}
	}
	if !(f.traceRate > 0) {
		return fmt.Errorf("--trace-rate is %v: it must be above 0", f.traceRate)
	}
	if s.trace == nil {
		if err := s.readTrace(); err != nil {
			return err
		}
	}
	motion := s.trace
	x.Schema = game.With(func(snapshot.Room) game.World { return motion.Play() })
	x.FromFirstClient = true
	x.Players, x.Watchers = 0, 1
	x.Duration = cmp.Or(motion.Duration(), time.Nanosecond)
	if f.flags.Changed("duration") {
		x.Duration = min(x.Duration, f.run.duration)
	}
	if f.observe.entity != "" {
		var found bool
		s.entity, found = motion.EntityID(f.observe.entity)
		if !found {
			return fmt.Errorf("--entity is %q, and %s has no such id", f.observe.entity, f.trace)
		}
	}
	return nil
}

func (s *study) readTrace() error {
	f := s.flags
	file, err := os.Open(f.trace)
	if err != nil {
		return fmt.Errorf("--trace: %w", err)
	}
	defer file.Close()
	if s.trace, err = trace.Read(file, trace.Options{Rate: f.traceRate}); err != nil {
		return fmt.Errorf("%s: %w", f.trace, err)
	}
	return nil
}

// repeat returns how much of a study's nth run is run a second time.
func (f *simFlags) repeat(n int, length time.Duration) time.Duration {
	switch {
	case f.twice, (f.seeds > 1 || f.chaos) && n%chaos.TwiceEvery == 0:
		return length
	case f.seeds == 1:
		return min(length/openingShare, maxOpening)
	default:
		return 0
	}
}
