package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/internal/text"
)

// chaosScenarios lists twice those that have the most going on.
var chaosScenarios = []string{"swarm", "swarm", "tour", "tour", "campaign", "boss"}

// drawn is what a run of --chaos is made from.
type drawn struct {
	sim.Case
	given []string // the user's flags, with the seed
}

func (d drawn) args() []string { return slices.Concat(d.given, d.Args()) }

func (f *simFlags) given() sim.Constraints {
	changed := f.flags.Changed
	given := sim.Constraints{
		Schema: shooter.Schema, Scenarios: chaosScenarios,
		Sync: changed("sync"), Settings: changed("config"), Link: changed("link") || changed("link-up") || changed("link-down"),
		Difficulty: changed("difficulty"), Entities: changed("entities"), Watch: changed("watch"), Faults: changed("fault"), Trace: changed("trace"),
	}
	for _, setting := range protocol.SettingTable() {
		given.Settings = given.Settings || changed(flagFor(setting.Name))
	}
	if changed("scenario") {
		given.Scenario = f.game.scenario
	}
	if changed("clients") {
		given.Clients = f.clients
	}
	if changed("duration") {
		given.Duration = f.run.duration
	}
	return given
}

// draw replaces each of the study's runs with what its seed draws.
func (s *study) draw() error {
	given := s.flags.given()
	if given.Trace {
		given.Duration = s.runs[0].Duration
	} else if given.Duration > 0 && given.Duration < sim.LeastDuration {
		return fmt.Errorf("--duration is %v: --chaos needs %v or more, for clients to get over its faults", given.Duration, sim.LeastDuration)
	}
	given.FaultsEnd = s.runs[0].Faults.End()
	for i, plain := range s.runs {
		from := drawn{given: s.givenArgs(plain, given.Sync, s.flags.flags.Changed("link"))}
		dice := sim.NewGenerator(plain.Setup.Seed, given)
		var run *plannedRun
		var err error
		for n := 0; run == nil && n < sim.MaxDraws; n++ {
			from.Case = dice.Draw()
			from.Twice = plain.Repeat == plain.Duration && !s.flags.twice
			run, err = s.planDrawn(from)
		}
		if err != nil {
			return err
		}
		run.Timeline = plain.Timeline
		run.Swept = plain.Swept
		if plain.Repeat == 0 {
			run.Repeat = 0
		}
		s.runs[i] = run
	}
	return nil
}

// planDrawn reads a case as the flags of a plain command, so that the command which is printed cannot differ from the run.
func (s *study) planDrawn(from drawn) (*plannedRun, error) {
	flags := pflag.NewFlagSet("sim", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	f := newSimFlags(flags)
	if err := flags.Parse(from.args()); err != nil {
		return nil, err
	}
	single := &study{flags: f, trace: s.trace}
	if err := single.plan(); err != nil {
		return nil, err
	}
	run := single.runs[0]
	run.drawn = &from
	return run, nil
}

// shrinkFailures puts the simplest run that fails alike in the place of the first failure with each symptom.
func (a *app) shrinkFailures(ctx context.Context, s *study) error {
	for _, i := range sim.WorthShrinking(a.runs) {
		from := *s.runs[i].drawn
		from.Case, a.runs[i].Shrunk = sim.Shrink(from.Case, a.runs[i], func(c sim.Case) *measure.Run {
			planned, err := s.planDrawn(drawn{c, from.given})
			if err != nil {
				return nil
			}
			result, _ := planned.CarryOut(ctx) // an interruption is reported below
			return result
		})
		a.runs[i].Repeat = simCommandLine(from.args())
	}
	return context.Cause(ctx)
}

// printChaos tells of the failures that were shrunk, and counts the rest.
func (a *app) printChaos(s *study) {
	var faults, slowest, recovering int
	var others []string
	for i, run := range a.runs {
		faults += len(s.runs[i].Faults)
		if s.runs[i].drawn.Recover {
			recovering++
			slowest = max(slowest, int(run.Metrics[measure.Recovery]))
		}
	}
	fmt.Fprintf(a.stdout, "chaos, %s; faults planted: %d\n", s.seeds(), faults)
	a.printInputs(s)
	if recovering > 0 {
		fmt.Fprintf(a.stdout, "runs whose clients had to be whole again within %d ms: %d; the slowest took %d ms\n",
			sim.RecoveryLimit.Milliseconds(), recovering, slowest)
	}
	if len(a.runs) == 1 {
		fmt.Fprintf(a.stdout, "\nit drew this run, which is also what --record and --plot show:\n%s\n", simCommandLine(s.runs[0].drawn.args()))
	}
	for _, run := range a.runs {
		switch {
		case run.Shrunk != nil:
			fmt.Fprintf(a.stdout, "\nseed %d, shrunk:\n%s\n", run.Seed, run.Repeat)
			run.Shrunk.WriteFailures(a.stdout, 1)
		case !run.OK():
			others = append(others, fmt.Sprint(run.Seed))
		}
	}
	if len(others) > 0 {
		const listed = 20
		fmt.Fprintf(a.stdout, "\nThese seeds fail too: %s. Give one to --seed to shrink it.\n", text.List(others, listed))
	}
	fmt.Fprintln(a.stdout)
	a.printTally()
}
