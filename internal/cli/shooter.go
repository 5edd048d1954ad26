package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/lab"
	"ghostfire/internal/record"
	"ghostfire/internal/scores"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/statefile"
	"ghostfire/render/term"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// labGame describes the game to the lab.
var labGame = lab.Game{
	Schema: shooter.Schema, NewExtension: checks.NewExtension, Extras: checks.Extras, Tour: world.Tour.String(),
	PlayerMetrics: []measure.Metric{checks.UnseenHits, checks.UnexplainedHits, checks.Misfires, checks.ShotsLanded, checks.PhantomShots},
}

// chaosScenarios is what chaos draws from. The busiest scenarios are listed twice, to be drawn more often.
var chaosScenarios = strings.Fields("swarm swarm tour tour campaign boss")

// difficultyNames has the easiest first.
var difficultyNames = strings.Fields("easy normal hard")

// scenarioNames returns the names that --scenario accepts.
func scenarioNames() (names []string) {
	for s := range world.ScenarioCount {
		names = append(names, s.String())
	}
	return names
}

// chooseSetup returns the scenario, difficulty, number of entities and seed that the flags ask for. A chaos test passes
// its random choices in chaos, and each field that is set there counts as a flag that was given. Without --scenario,
// --entities selects swarm, and --difficulty selects a scenario that has difficulties. Only a scenario that can be lost
// has difficulties.
func (a *app) chooseSetup(chaos model.Setup) (model.Setup, error) {
	setup := model.Setup{Entities: cmp.Or(chaos.Entities, a.entities), Seed: a.seed}
	if a.seed == 0 && !a.given("seed") {
		setup.Seed = uint64(rand.Uint32())
	}
	scenario, err := world.ParseScenario(cmp.Or(chaos.Scenario, a.scenario))
	hasEntities := a.given("entities") || chaos.Entities != 0
	hasDifficulty := a.given("difficulty") || chaos.Difficulty != ""
	switch {
	case err != nil:
		return setup, err
	case a.given("scenario") || chaos.Scenario != "": // keep the chosen scenario
	case hasEntities:
		scenario = world.Swarm
	case hasDifficulty && !scenario.CanBeLost():
		scenario = world.Campaign
	}
	switch {
	case hasEntities && scenario != world.Swarm:
		return setup, fmt.Errorf("--entities has no effect on the scenario %s: only swarm has a fixed number of enemies", scenario)
	case scenario.CanBeLost():
		setup.Difficulty = cmp.Or(chaos.Difficulty, a.difficulty)
	case hasDifficulty:
		return setup, fmt.Errorf("--difficulty has no effect on the scenario %s: only campaign and boss have a difficulty", scenario)
	}
	setup.Scenario = scenario.String()
	_, err = shooter.Schema.Scenario(setup)
	return setup, err
}

// listScores implements the scores command. It prints the saved high scores, or only those of --difficulty if that is
// set.
func (a *app) listScores(context.Context) error {
	folder, err := statefile.DefaultFolder()
	if err != nil {
		return err
	}
	table, err := scores.Load(folder)
	if err != nil {
		return err
	}
	table = slices.DeleteFunc(table, func(entry scores.Entry) bool { return a.difficulty != "" && entry.Difficulty != a.difficulty })
	if a.json {
		return table.WriteJSON(a.stdout)
	}
	if len(table) == 0 {
		fmt.Fprintln(a.stdout, "No scores yet. A run is saved on the machine that hosts it.")
	}
	table.WriteText(a.stdout)
	return nil
}

// printScore tells this process's player how the run went. Call it after the host has stopped and saved the run.
// It avoids stdout, which scripts read. A headless client logs the line, since its stderr is its log.
func (a *app) printScore() {
	if a.tracker == nil {
		return
	}
	switch summary := a.tracker.Summary(); {
	case summary == "":
	case a.headless:
		a.log.Info().Msg(summary)
	default:
		fmt.Fprintln(a.stderr, summary)
	}
}

// runReplay implements the replay command. It shows a recording interactively, prints one tick with --at, or lists
// suspected sync errors with --check. Suspected errors fail the command through its exit code, with no error message.
func (a *app) runReplay(ctx context.Context) error {
	a.replay.Files = a.args
	a.replay.JSON = a.json
	a.replay.FPS = a.fps
	if a.given("at") {
		tick, err := record.ParseTick(a.at)
		if err != nil {
			return err
		}
		a.replay.At = &tick
	} else if !a.replay.Check {
		a.log.KeepOffScreen()
	}
	switch err := record.Replay(ctx, a.replay, a.stdout); {
	case errors.Is(err, record.ErrSuspects):
		a.replayFailed = true
		return nil
	case errors.Is(err, term.ErrNoTerminal):
		return errors.New("replay needs a terminal; without one, use --at TICK or --check")
	default:
		return err
	}
}
