package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/lab"
	"ghostfire/internal/logging"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/trace"
	"ghostfire/world"
)

// A single run repeats its opening: a tenth of it, and maxOpening at most. That costs little.
const openingShare, maxOpening = 10, 4 * time.Second

type simFlags struct {
	flags          *pflag.FlagSet
	seeds, clients int
	watch          bool
	chaos, twice   bool
	best, plot     string
	trace          traceFlags
	baseline       baselineFlag
	setupFlags
}

func (a *app) simCommand() *cobra.Command {
	var f *simFlags
	command := &cobra.Command{
		Use:   "sim",
		Short: "Run host, bots and link in virtual time, and measure the sync",
		Long: "Run the real host and clients in virtual time. The same arguments give the same\n" +
			"output, speedup aside. --sync, --link and the settings take comma lists, and every\n" +
			"combination runs.",
		Example: `  ghostfire sim
  ghostfire sim --sync naive,classic,predictive --link 4g,bad
  ghostfire sim --seeds 200 --link bad
  ghostfire sim --chaos --seeds 200
  ghostfire sim --fault corrupt@5s
  ghostfire sim --trace motion.csv --plot error.png
  ghostfire sim --update-rate 10,15,45 --require 'down_bytes_per_s<=3000' --best view_error_px_mean
  ghostfire sim --seeds 5 --baseline before.json`,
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
	f.trace.register(flags)
	flags.StringVar(&f.best, "best", "", "of the runs that pass every check, name the one with the lowest `METRIC`, and print its settings")
	f.baseline.register(flags)
	flags.StringVar(&f.plot, "plot", "", "draw the runs over time to this SVG or PNG `FILE`; with lists of settings or --best, error against bytes")
	f.register(flags, setup{scenario: world.Swarm, seed: 1, link: "4g", duration: time.Minute, connect: client.DefaultTimeout})
	flags.Lookup("fault").Usage = "plant a `FAULT`, as in outage@10s+5s, stall:2@10s+3s, link@5s+10s=bad or corrupt@5s (repeatable)"
	return f
}

// study is the runs that the flags of sim ask for.
type study struct {
	flags   *simFlags
	grid    *lab.Grid
	runs    []*plannedRun // by settings, link and seed
	changes string        // to the profiles, for a heading
	trace   *trace.Trace  // or nil
	entity  world.EntityID
	format  string       // of the plot
	verdict *lab.Verdict // with --best, once the runs are done
}

type plannedRun struct {
	lab.Job
	linkWords string
	drawn     *drawn // nil without --chaos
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
	if a.runs, err = a.runStudy(ctx, s); err != nil {
		return err
	}
	if f.chaos {
		if err := a.shrinkFailures(ctx, s); err != nil {
			return err
		}
	}
	if err := a.sumUp(s); err != nil {
		return err
	}
	if f.plot != "" {
		if err := s.plot(a.runs); err != nil {
			a.unwritten = fmt.Errorf("--plot: %w", err)
		}
	}
	switch {
	case a.json:
		if why := s.runs[0].TooShort(a.runs[0]); why != "" {
			a.log.Warn().Msg(why)
		}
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
	if err = cmp.Or(err, f.timeouts.check(), f.checkVerdict(), s.checkPlot(), s.planGrid()); err != nil {
		return err
	}
	links := commaList(f.link.both)
	if f.seeds < 1 || f.seeds > lab.MaxRuns/len(s.grid.Settings)/len(links) {
		return fmt.Errorf("--seeds is %d: it must be 1 or more, and make %d runs at most", f.seeds, lab.MaxRuns)
	}
	base, err := s.base()
	if err != nil {
		return err
	}
	// One value may stand: the table of --best has every setting, and --chaos draws this one.
	if base.Players == 0 && slices.Contains(s.grid.Swept, lab.FarRate) {
		return errors.New("a list for far_rate has no effect with --trace or --watch: nothing is far from a watcher")
	}
	job := lab.Job{Experiment: base, Requirements: requirements, Trace: s.trace, Swept: s.grid.Swept}
	for _, settings := range s.grid.Settings {
		job.Settings = settings
		for _, words := range links {
			if err := s.planSeeds(job, words); err != nil {
				return err
			}
		}
	}
	if f.observe.record != "" && len(s.runs) > 1 {
		return errors.New("--record takes one run: give one profile, one link, one seed and one value for each setting")
	}
	return nil
}

// checkVerdict checks the flags that judge the runs together.
func (f *simFlags) checkVerdict() error {
	if f.chaos && (f.best != "" || f.baseline.path != "") {
		return errors.New("--best and --baseline compare like with like, and under --chaos each seed is another test")
	}
	if f.best != "" && strings.Contains(f.link.both, ",") {
		return errors.New("--best takes one link, since the better link would always win")
	}
	if f.best != "" {
		if err := lab.CheckMetric(measure.Metric(f.best)); err != nil {
			return fmt.Errorf("--best: %w", err)
		}
	}
	return f.baseline.read()
}

func (s *study) checkPlot() (err error) {
	if s.flags.plot == "" {
		return nil
	}
	s.format, err = lab.ChartFormat(s.flags.plot)
	if err := cmp.Or(err, logging.CheckWritable(s.flags.plot)); err != nil {
		return fmt.Errorf("--plot: %w", err)
	}
	return nil
}

func (s *study) planGrid() error {
	layers, err := s.flags.sync.layers()
	if err != nil {
		return err
	}
	lists := layers.Lists()
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		s.changes += ", " + name + " " + strings.Join(lists[name], "|")
	}
	s.grid, err = lab.NewGrid(shooter.Schema, commaList(s.flags.sync.profile), layers)
	return err
}

// planSeeds adds a run for each seed of a job, on a link.
func (s *study) planSeeds(job lab.Job, linkWords string) error {
	f := s.flags
	path, err := f.link.path(linkWords)
	if err != nil {
		return err
	}
	job.Link = path.name
	job.Up, job.Down = path.up, path.down
	for i := range f.seeds {
		run := &plannedRun{Job: job, linkWords: linkWords}
		run.Repeat = f.repeat(len(s.runs), job.Duration)
		run.Setup.Seed += uint64(i)
		if f.plot != "" && i == 0 && s.plotsOverTime() {
			run.Timeline = measure.NewTimeline(job.Duration, s.entity)
		}
		s.runs = append(s.runs, run)
	}
	return nil
}

// base returns what all of the study's runs have in common.
func (s *study) base() (x sim.Experiment, err error) {
	f := s.flags
	x.Schema, x.NewExtension = shooter.Schema, checks.NewExtension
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
	if f.flags.Changed("trace") {
		err = s.useTrace(&x)
	} else {
		s.entity, err = f.observe.entityID()
		err = cmp.Or(f.trace.checkUnused(), err)
	}
	scenario, _ := x.Schema.Scenario(x.Setup)
	if limit := host.DefaultLimits().Players.Load; err == nil && f.clients*scenario.MaxEntities(x.Setup.Entities) > limit {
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
	for _, flag := range []string{"scenario", "difficulty", "entities", "clients"} {
		if f.flags.Changed(flag) {
			return fmt.Errorf("--%s has no effect with --trace, which takes the place of the game", flag)
		}
	}
	if s.trace == nil {
		var err error
		if s.trace, err = f.trace.read(); err != nil {
			return err
		}
	}
	motion := s.trace
	x.Schema = shooter.With(func(protocol.RoomConfig) shooter.World { return motion.Play() })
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
			return fmt.Errorf("--entity is %q, and %s has no such id", f.observe.entity, f.trace.path)
		}
	}
	return nil
}

// repeat returns how much of a study's nth run is run a second time.
func (f *simFlags) repeat(n int, length time.Duration) time.Duration {
	switch {
	case f.twice, (f.seeds > 1 || f.chaos) && n%sim.TwiceEvery == 0:
		return length
	case f.seeds == 1:
		return min(length/openingShare, maxOpening)
	default:
		return 0
	}
}
