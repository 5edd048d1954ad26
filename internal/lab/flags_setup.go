package lab

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ghostfire/snapshot/model"
)

// defineSetupFlags defines those of --scenario, --difficulty and --entities that the game's scenarios use.
func (a *App) defineSetupFlags(f *pflag.FlagSet) {
	for _, scenario := range a.Schema.Scenarios {
		a.Choices["scenario"] = append(a.Choices["scenario"], scenario.Name)
		for _, difficulty := range scenario.Difficulties {
			if !slices.Contains(a.Choices["difficulty"], difficulty) {
				a.Choices["difficulty"] = append(a.Choices["difficulty"], difficulty)
			}
		}
	}
	if names := a.choiceList("scenario"); names != "" {
		f.StringVar(&a.scenario, "scenario", a.Schema.Scenarios[0].Name, "`NAME` of the game: "+names)
	}
	if names := a.scenarioNames(hasDifficulties); names != "" {
		f.String("difficulty", a.Choices["difficulty"][0], "`LEVEL` of "+names+": "+a.choiceList("difficulty"))
	}
	if names := a.scenarioNames(takesEntityCount); names != "" {
		f.IntVar(&a.entities, "entities", 50, "`N` entities in "+names)
	}
}

func hasDifficulties(s model.Scenario) bool  { return len(s.Difficulties) > 0 }
func takesEntityCount(s model.Scenario) bool { return s.TakesEntityCount }

// scenarioNames returns the names of the scenarios that match, as in "campaign and boss", or "" if none matches.
func (a *App) scenarioNames(matches func(model.Scenario) bool) string {
	var names []string
	for _, scenario := range a.Schema.Scenarios {
		if matches(scenario) {
			names = append(names, a.title(scenario.Name, ""))
		}
	}
	return strings.Join(names, " and ")
}

// chooseSetup returns the scenario, difficulty, number of entities and seed that the flags ask for. A chaos test passes
// its random choices in chaos, and each field that is set there counts as a flag that was given. Without --scenario,
// it picks the default scenario if that uses --entities and --difficulty as given, and otherwise the first that does.
func (a *App) chooseSetup(chaos model.Setup) (model.Setup, error) {
	setup := model.Setup{Entities: cmp.Or(chaos.Entities, a.entities), Difficulty: chaos.Difficulty, Seed: a.seed}
	if a.seed == 0 && !a.Given("seed") {
		setup.Seed = uint64(rand.Uint32())
	}
	if a.Given("difficulty") {
		setup.Difficulty = a.Value("difficulty")
	}
	name := cmp.Or(chaos.Scenario, a.scenario)
	index := slices.Index(a.Choices["scenario"], name)
	if index < 0 {
		return setup, fmt.Errorf("unknown scenario %q: choose from %s", name, a.choiceList("scenario"))
	}
	// checkUse returns an error if a scenario would ignore --entities or --difficulty.
	checkUse := func(s model.Scenario) error {
		const format = "--%s has no effect on the scenario %s: it applies only to %s"
		switch {
		case (a.Given("entities") || chaos.Entities != 0) && !takesEntityCount(s):
			return fmt.Errorf(format, "entities", s.Name, a.scenarioNames(takesEntityCount))
		case setup.Difficulty != "" && !hasDifficulties(s):
			return fmt.Errorf(format, "difficulty", s.Name, a.scenarioNames(hasDifficulties))
		}
		return nil
	}
	scenario := a.Schema.Scenarios[index]
	for _, other := range a.Schema.Scenarios {
		if !a.Given("scenario") && chaos.Scenario == "" && checkUse(scenario) != nil && checkUse(other) == nil {
			scenario = other
		}
	}
	setup.Scenario = scenario.Name
	if hasDifficulties(scenario) {
		setup.Difficulty = cmp.Or(setup.Difficulty, scenario.Difficulties[0])
	}
	_, err := a.Schema.Scenario(setup)
	return setup, cmp.Or(checkUse(scenario), err)
}
