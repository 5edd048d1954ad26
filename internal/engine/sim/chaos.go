package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

// RecoveryRequirement is the requirement of a case with Recover set.
var RecoveryRequirement = measure.Requirement{Metric: measure.Recovery, Operator: "<=", Limit: float64(check.RecoveryLimit.Milliseconds())}

// TwiceEvery says that one run in this many is simulated twice, to check that it is deterministic.
const TwiceEvery = 16

// Case is the parameters of a run that a seed has drawn. A zero field was not drawn, and keeps the user's value or the
// default.
type Case struct {
	Sync       string
	Settings   map[string]string
	Link       string
	Scenario   string
	Difficulty string
	Entities   int
	Clients    int
	Watch      bool
	Duration   time.Duration
	Faults     measure.FaultPlan
	// Recover requires every client to recover within RecoveryLimit.
	Recover bool
	Twice   bool // simulate the run twice, to check that it is deterministic
}

// Args returns the case as flags of the sim command.
func (c Case) Args() (args []string) {
	add := func(given bool, flag string, value any) {
		if given {
			args = append(args, "--"+flag, fmt.Sprint(value))
		}
	}
	add(c.Sync != "", "sync", c.Sync)
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		args = append(args, "--"+strings.ReplaceAll(name, "_", "-")+"="+c.Settings[name])
	}
	add(c.Link != "", "link", c.Link)
	add(c.Scenario != "", "scenario", c.Scenario)
	add(c.Difficulty != "", "difficulty", c.Difficulty)
	add(c.Entities > 0, "entities", c.Entities)
	add(c.Clients > 0, "clients", c.Clients)
	if c.Watch {
		args = append(args, "--watch")
	}
	add(c.Duration > 0, "duration", c.Duration)
	for _, f := range c.Faults {
		add(true, "fault", f)
	}
	add(c.Recover, "require", RecoveryRequirement)
	if c.Twice {
		args = append(args, "--twice")
	}
	return args
}

// Apply sets the duration, the faults, the clients and the repetition of x from the case. Unless the case has drawn
// otherwise, there are the given number of clients, and they all watch if watch is set.
// The caller resolves the rest of the case, which can be invalid: the settings, the link and the scenario.
func (c Case) Apply(x *Experiment, clients int, watch bool) {
	x.Duration = cmp.Or(c.Duration, x.Duration)
	x.Faults = slices.Concat(x.Faults, c.Faults)
	clients = cmp.Or(c.Clients, clients)
	if !watch && !c.Watch {
		x.Players = min(clients, x.Schema.Seats)
	}
	x.Watchers = clients - x.Players
	if c.Twice {
		x.Repeat = x.Duration
	}
}

// Failure is the error for a seed whose run has failed. Case and Run have been shrunk.
type Failure struct {
	Seed uint64
	Case Case
	Run  *measure.Run
}

func (f *Failure) Error() string {
	var failures strings.Builder
	f.Run.WriteFailures(&failures, 1)
	return fmt.Sprintf("seed %d fails:\n%s", f.Seed, &failures)
}

// Hunt searches for bugs: it draws and runs a random test case for each seed from first to last.
// It returns a [Failure] with the simplest failing case that it can find for the first seed that fails.
func Hunt(ctx context.Context, schema *protocol.Schema, first, last uint64) error {
	for seed := first; seed <= last; seed++ {
		c, err := Draw(seed, Constraints{Schema: schema}, func(c Case) error {
			_, err := c.settings(schema)
			return err
		})
		if err != nil {
			return err
		}
		// Some seeds are simulated twice, to check determinism.
		c.Twice = seed%TwiceEvery == 1
		try := func(c Case) (*measure.Run, error) { return c.run(ctx, schema, seed) }
		run, err := try(c)
		if err != nil {
			return err
		}
		if run.OK() {
			continue
		}
		c, run = Shrink(c, run, try)
		return &Failure{seed, c, run}
	}
	return nil
}

// settings returns the case's profile with the case's settings applied.
func (c Case) settings(schema *protocol.Schema) (protocol.Settings, error) {
	return schema.ProfileWith(cmp.Or(c.Sync, protocol.DefaultProfile), c.Settings)
}

// run builds an experiment from a random test case alone, with no parameters from the user, and simulates it.
func (c Case) run(ctx context.Context, schema *protocol.Schema, seed uint64) (*measure.Run, error) {
	settings, settingsErr := c.settings(schema)
	spec, linkErr := link.Parse(c.Link)
	if err := cmp.Or(settingsErr, linkErr); err != nil {
		return nil, err
	}
	setup := model.Setup{Seed: seed, Scenario: c.Scenario, Entities: c.Entities, Difficulty: c.Difficulty}
	x := Experiment{Config: Config{Schema: schema, Setup: setup, Settings: settings, Up: spec, Down: spec}}
	c.Apply(&x, 1, false) // unless the case says otherwise, there is one client, and it plays
	x.Watchers = min(x.Watchers, host.DefaultLimits().Watchers)
	run, err := x.Run(ctx)
	if err == nil && c.Recover {
		run.Require(RecoveryRequirement)
	}
	return run, err
}

const (
	// All faults happen in one period, which starts the run unless the run is very long.
	minFaultPeriod, maxFaultPeriod = 4 * time.Second, 14 * time.Second
	maxFaults                      = 7
	// recoveryPeriod is how long a run continues after the period of faults.
	recoveryPeriod = check.RecoveryLimit + time.Second
	// boundedPeriod extends a run of drawn length, so that the quality bounds have time to fail.
	boundedPeriod = 2 * time.Second
	// In one run of absenceOdds, a client is away for nearly as long as its seat is held.
	longAbsence, absenceOdds = 25 * time.Second, 12
	// One in marathonOdds of the small rooms plays for long enough that sequence numbers wrap.
	marathon, marathonOdds, fewEntities = 110 * time.Second, 4, 10
	// In one run of partnerQuitOdds, the second client quits and stays away until the faults end.
	partnerQuitOdds = 6
	// In one run of recurrenceOdds, a fault recurs often enough that the short counters of snapshots and clock epochs wrap.
	recurrences, recurrenceOdds = 12, 10
	// openingPeriod is about how long the first clients take to join, and the first entities to enter play.
	openingPeriod = 500 * time.Millisecond
	// freezeLength lets precomputed paths run out and clients converge.
	freezeLength = 4 * time.Second
	// MinChaosDuration allows for one second of faults and for the recovery period.
	MinChaosDuration = recoveryPeriod + time.Second
	// One run or link in this many gets each feature. They are rare because each hides other bugs: a run of watchers
	// has no inputs, and duplicates and reordering replace ordinary in-order delivery.
	allWatchOdds, duplicateOdds, reorderOdds = 12, 5, 6
	// maxDraws is how many cases a seed may draw to find a valid case.
	maxDraws = 200
	// timeStep is the resolution of drawn times, which keeps them short on a command line.
	timeStep = 10 * time.Millisecond
)

// Constraints says which parameters the user has given. Those parameters are not drawn.
type Constraints struct {
	Schema *protocol.Schema
	// Scenarios lists the scenarios to draw from. Repeating a name makes it likelier. The default is all of the game's
	// scenarios.
	Scenarios []string

	// Each of these is true if the user has given it.
	Sync, Settings, Link, Difficulty, Entities, Watch, Faults bool
	Scenario                                                  string        // empty if not given
	Clients                                                   int           // 0 if not given
	Duration                                                  time.Duration // 0 if not given
	FaultsEnd                                                 time.Duration // when the user's faults end
	// Trace is true if a trace replaces the game. The only client is then a watcher.
	Trace bool
}

// generator draws the cases of one seed. Changing the order of its draws changes what every seed means.
type generator struct {
	*rand.Rand
	given Constraints
}

// Draw generates random test cases from a seed, and returns the first for which accept returns nil.
// A case is rejected when its settings are invalid, or
// conflict with what the user has given. If no case is accepted, Draw returns the last error.
func Draw(seed uint64, given Constraints, accept func(Case) error) (c Case, err error) {
	const stream = 0xc4a05 // differs from the random streams of the game and the links
	if len(given.Scenarios) == 0 {
		for _, scenario := range given.Schema.Scenarios {
			given.Scenarios = append(given.Scenarios, scenario.Name)
		}
	}
	g := generator{rand.New(rand.NewPCG(seed, stream)), given}
	for range maxDraws {
		c = g.next()
		if err = accept(c); err == nil {
			break
		}
	}
	return c, err
}

// oneIn returns true with a probability of 1/n.
func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// pick returns a random element of choices.
func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// between returns a random duration from low up to high, rounded down to a multiple of timeStep.
func (g generator) between(low, high time.Duration) time.Duration {
	return (low + time.Duration(g.Int64N(int64(max(1, high-low))))).Truncate(timeStep)
}

// next draws a random test case, leaving out whatever the user has fixed in g.given.
// The run has a period of faults, followed by time to recover.
func (g generator) next() Case {
	c := Case{Recover: true}
	if !g.given.Sync {
		// At least half of the runs use the default profile, because most people play with it.
		c.Sync = pick(g, protocol.DefaultProfile, pick(g, protocol.Profiles()...))
	}
	if !g.given.Settings && g.oneIn(2) {
		c.Settings = g.settings()
	}
	if !g.given.Link {
		c.Link = pick(g, "lan", "lan", "delay 10ms", "delay 40ms", "4g", "4g", "bad")
	}
	// A recorded trace already fixes the scenario and the clients.
	if !g.given.Trace {
		g.drawRoom(&c)
	}
	// Choose how long the faults last. If the user gave no duration, derive the duration from that period.
	period := g.given.Duration - recoveryPeriod
	var delay time.Duration // how long the run plays before the period starts
	if g.given.Duration == 0 {
		period = max(g.between(minFaultPeriod, maxFaultPeriod), g.given.FaultsEnd+time.Second).Truncate(time.Second)
		// Sometimes leave room for a client's long absence.
		if g.oneIn(absenceOdds) {
			period = max(period, longAbsence+2*time.Second)
		}
		c.Duration = period + recoveryPeriod + boundedPeriod
		// A small world is cheap to simulate, so it sometimes gets a very long run. The faults may then come after
		// the room has outlived every timeout.
		if c.Entities > 0 && c.Entities <= fewEntities && g.oneIn(marathonOdds) {
			delay = g.between(0, marathon-c.Duration)
			c.Duration = marathon
		}
	}
	if period < time.Second {
		period, c.Recover = g.given.Duration/2, false // a trace that is too short to recover in
	}
	// Require recovery only if the user's own faults end in time, and if there is a fault to recover from.
	c.Recover = c.Recover && g.given.FaultsEnd <= period
	if !g.given.Faults {
		clients := cmp.Or(g.given.Clients, c.Clients, 1)
		c.Faults = g.faults(period, clients)
		for i := range c.Faults {
			c.Faults[i].At += delay
		}
		c.Recover = c.Recover && len(c.Faults) > 0
		c.Faults = append(c.Faults, g.harmlessFaults(delay+period, cmp.Or(c.Duration, g.given.Duration), clients)...)
	}
	if !g.given.Difficulty {
		c.Difficulty = g.difficulty(cmp.Or(g.given.Scenario, c.Scenario))
	}
	return c
}

// difficulty draws a difficulty of the named scenario. It returns "" if the name is empty or the scenario has no
// difficulties.
func (g generator) difficulty(name string) string {
	scenario, err := g.given.Schema.Scenario(model.Setup{Scenario: name})
	if name == "" || err != nil || len(scenario.Difficulties) == 0 {
		return ""
	}
	return pick(g, scenario.Difficulties...)
}

// drawRoom draws the scenario, the number of entities, the number of clients, and whether all clients only watch.
func (g generator) drawRoom(c *Case) {
	if g.given.Scenario == "" && !g.given.Entities {
		c.Scenario = pick(g, g.given.Scenarios...)
		if scenario, err := g.given.Schema.Scenario(model.Setup{Scenario: c.Scenario}); err == nil && scenario.TakesEntityCount {
			// Repeated values are more likely. Large worlds are rare because they are slow.
			c.Entities = pick(g, 3, 10, 20, 20, 50, 50, pick(g, 100, 150, 300))
		}
	}
	if g.given.Clients == 0 {
		seats := g.given.Schema.Seats
		c.Clients = pick(g, 1, seats, seats, seats+1, seats+1, seats+2)
	}
	c.Watch = !g.given.Watch && g.oneIn(allWatchOdds)
}

// settings draws one to four settings. The values cover each setting's range.
func (g generator) settings() map[string]string {
	// Each choice lists a setting's candidate values, separated by spaces.
	rate := g.given.Schema.TickRate
	choices := []struct{ name, values string }{
		{"update_rate", fmt.Sprintf("2 7 20 30 %d %d", rate-1, rate)},
		{"codec", "float packed"},
		{"smoothing", "none chase interpolate extrapolate"},
		{"prediction", "true false"},
		{"clock_sync", "true false"},
		{"interp_buffer", "2 6 10"},
		{"chase_rate", "4 40 1000"},
		{"threshold", "0 1 8"},
		{"snapshot_size", "0 64 150 2000"},
		{"far_rate", "1 2 7"},
		{"max_rewind", "1 4 90"},
		{"safe_volleys", "true false"},
	}
	settings := map[string]string{}
	for range 1 + g.IntN(4) {
		choice := pick(g, choices...)
		settings[choice.name] = pick(g, strings.Fields(choice.values)...)
	}
	return settings
}

// faults draws the faults of a run, all within the given period. As in swarm testing, each run uses a random subset of
// the kinds, so that it has more faults of each kind.
func (g generator) faults(period time.Duration, clients int) (plan measure.FaultPlan) {
	kinds := []measure.FaultKind{measure.FaultOutage, measure.FaultStall, measure.FaultLoseSpawn, measure.FaultDrift, measure.FaultHostStall, measure.FaultReconnect, measure.FaultRestart, measure.FaultQuit}
	// Choose the kinds. A recorded trace rules out the kinds that would change the recorded game.
	if !g.given.Trace {
		kinds = append(kinds, measure.FaultLateJoin, pick(g, measure.FaultHostRestart, measure.FaultLateJoin))
	}
	canDebug := !g.given.Trace && len(g.given.Schema.DebugCommands) > 0
	kinds = slices.DeleteFunc(kinds, func(measure.FaultKind) bool { return g.oneIn(2) })
	// Unless the user fixed the network conditions, they may change in both directions, upstream or downstream.
	if !g.given.Link {
		kinds = append(kinds, measure.FaultLink, measure.FaultLink, measure.FaultLinkUp, measure.FaultLinkDown)
	}
	// Draw the faults of those kinds.
	for n := g.IntN(maxFaults + 1); n > 0 && len(kinds) > 0; n-- {
		f := g.fault(pick(g, kinds...), period, clients)
		plan = append(plan, f)
		if f.Kind == measure.FaultOutage && g.oneIn(2) {
			// As on a change of network, the old connection does not survive, and the first dials are lost.
			plan = append(plan, measure.Fault{Kind: measure.FaultReconnect, Client: f.Client, At: f.At})
		}
	}
	if g.oneIn(recurrenceOdds) {
		plan = append(plan, g.recurringFault(period, clients)...)
	}
	// Add any number of the game's debug commands.
	for canDebug && g.oneIn(2) {
		plan = append(plan, g.fault(measure.FaultDebugCommand, period, clients))
	}
	// Sometimes the second client quits early, and returns only when the period ends.
	if clients > 1 && g.oneIn(partnerQuitOdds) {
		at := g.between(0, period/2)
		plan = append(plan, measure.Fault{Kind: measure.FaultQuit, Client: 2, At: at, Length: period - at})
	}
	// If the period has room for a long absence, that absence replaces all faults but the debug commands.
	if period > longAbsence {
		away := g.fault(pick(g, measure.FaultStall, measure.FaultOutage, measure.FaultRestart), period-longAbsence, clients)
		away.At, away.Length = max(away.At, time.Second), longAbsence
		// Further interruptions could add up to more than the time for which a seat is held.
		plan = append(slices.DeleteFunc(plan, func(f measure.Fault) bool { return f.Kind != measure.FaultDebugCommand }), away)
	}
	// Sometimes the network conditions change for the rest of the run, which a length of 0 stands for.
	if !g.given.Link && g.oneIn(4) {
		lasting := g.fault(measure.FaultLink, period, clients)
		lasting.Length = 0
		lasting.Value = pick(g, "delay 5ms", "delay 60ms", "delay 100ms", "delay 140ms", "4g", "delay 30ms rate 256kbit", "delay 20ms rate 1mbit")
		lasting.Spec, _ = link.Parse(lasting.Value)
		plan = append(plan, lasting)
	}
	slices.SortStableFunc(plan, func(a, b measure.Fault) int { return cmp.Compare(a.At, b.At) })
	return plan
}

// recurringFault draws one brief fault, and repeats it at even intervals throughout the period.
func (g generator) recurringFault(period time.Duration, clients int) (plan measure.FaultPlan) {
	interval := (period / recurrences).Truncate(timeStep)
	f := g.fault(pick(g, measure.FaultLoseSpawn, measure.FaultLoseSpawn, measure.FaultReconnect, measure.FaultHostStall), interval, clients)
	for range recurrences {
		plan = append(plan, f)
		f.At += interval
	}
	return plan
}

// harmlessFaults draws unusual but harmless events, which must not lower the quality of play and need no recovery.
// faultPeriod is the first part of the run's duration, in which the harmful faults happen.
func (g generator) harmlessFaults(faultPeriod, duration time.Duration, clients int) (plan measure.FaultPlan) {
	if g.given.Trace { // a recorded game cannot be changed
		return nil
	}
	// Some players press random keys until the run ends.
	for client := 1; client <= min(clients, g.given.Schema.Seats); client++ {
		if at := g.between(0, faultPeriod); g.oneIn(3) {
			plan = append(plan, measure.Fault{Kind: measure.FaultMash, Client: client, At: at, Length: duration - at})
		}
	}
	// The world may stand still for a while, just after the harmful faults.
	if g.oneIn(4) {
		plan = append(plan, measure.Fault{Kind: measure.FaultFreeze, At: g.between(faultPeriod, faultPeriod+2*time.Second), Length: freezeLength})
	}
	// Tick numbers and timestamps may wrap around during the run. Half of the wraps come in the first moments, because
	// a wrap matters most on a tick on which something happens, and that is when clients join and the world fills.
	if g.oneIn(2) {
		plan = append(plan, measure.Fault{Kind: measure.FaultWrap, At: g.between(0, pick(g, openingPeriod, duration-2*time.Second))})
	}
	return plan
}

// fault draws the time, length, value and client of one fault, which ends within the given period.
func (g generator) fault(kind measure.FaultKind, period time.Duration, clients int) measure.Fault {
	f := measure.Fault{Kind: kind, At: g.between(0, period)}
	longest := period - f.At
	switch kind {
	case measure.FaultLink, measure.FaultLinkUp, measure.FaultLinkDown:
		// Many link faults start with the first packet, or last to the end of the period.
		f.At = pick(g, 0, f.At, f.At)
		f.Length = max(timeStep, pick(g, period-f.At, g.between(0, period-f.At)))
		f.Value = g.link()
		f.Spec, _ = link.Parse(f.Value) // a test checks that every drawn link parses
	case measure.FaultDebugCommand:
		f.Value = pick(g, g.given.Schema.DebugCommands...)
	case measure.FaultDrift:
		// The clock runs fast or slow for the whole period, by up to MaxDrift parts per million.
		f.At = 0
		f.Length = period
		f.PPM = g.IntN(2*measure.MaxDrift+1) - measure.MaxDrift
	case measure.FaultOutage, measure.FaultStall, measure.FaultHostStall, measure.FaultRestart, measure.FaultQuit:
		// The scales are a few ticks, just over the 1 s silence timeout, just over the 3 s of history, and the whole
		// period.
		f.Length = max(timeStep, g.between(0, min(longest, pick(g, 200*time.Millisecond, 1500*time.Millisecond, 4*time.Second, period))))
	default:
	}
	// Usually aim the fault at one client. Otherwise Client stays 0, which means the kind's default target.
	if kind.AffectsClients() && clients > 1 && !g.oneIn(3) {
		f.Client = 1 + g.IntN(clients)
	}
	return f
}

// link draws the text of a link: a preset, or a delay with any of jitter, loss, duplication, reordering and a rate
// limit.
func (g generator) link() string {
	if g.oneIn(4) {
		return pick(g, "4g", "bad", "awful")
	}
	delay := pick(g, 1, 10, 25, 50, 100, 200, 400)
	words := []string{fmt.Sprintf("delay %dms", delay)}
	if g.oneIn(2) {
		words = append(words, fmt.Sprintf("%dms", 1+g.IntN(delay))) // the jitter
	}
	// A quarter of the links have independent loss, and a quarter have bursts of loss.
	switch g.IntN(4) {
	case 0:
		words = append(words, fmt.Sprintf("loss %d%%", pick(g, 1, 5, 15, 30, 60)))
	case 1:
		words = append(words, fmt.Sprintf("loss gemodel %d%% %d%%", pick(g, 1, 2, 10), pick(g, 5, 10, 30)))
	default:
	}
	if g.oneIn(duplicateOdds) {
		words = append(words, fmt.Sprintf("duplicate %d%%", pick(g, 5, 50)))
	}
	if g.oneIn(reorderOdds) {
		words = append(words, fmt.Sprintf("reorder %d%%", pick(g, 2, 25)))
	}
	if g.oneIn(2) {
		words = append(words, fmt.Sprintf("rate %dkbit", pick(g, 24, 48, 64, 128, 256, 1000)))
		if g.oneIn(3) {
			words = append(words, fmt.Sprint("limit ", pick(g, 3, 10, 50)))
		}
	}
	return strings.Join(words, " ")
}
