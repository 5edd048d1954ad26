package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

const (
	// Faults fall within a storm that lasts between these. It is well short of the 30 s after which a seat is given up.
	shortestStorm, longestStorm = 4 * time.Second, 14 * time.Second
	mostFaults                  = 7
	// calmTime is how long a run goes on after the storm.
	calmTime = RecoveryLimit + time.Second
	// MinChaosDuration holds a second of storm, and the calm.
	MinChaosDuration = calmTime + time.Second
	// One run or link in so many has each. They are rare because each hides other things: inputs, or plain order.
	allWatchOdds, duplicateOdds, reorderOdds = 12, 5, 6
	// MaxDraws is how often a seed draws again when its case cannot be run.
	MaxDraws = 200
	// grain keeps the times in a command short.
	grain = 10 * time.Millisecond
)

// Constraints says what the user has chosen, which is then not drawn.
type Constraints struct {
	Schema *protocol.Schema
	// Scenarios is those to draw from, each as often as it is listed; all of the game's if it is empty.
	Scenarios []string

	Sync, Settings, Link, Difficulty, Entities, Watch, Faults bool
	Scenario                                                  string        // empty if not given
	Clients                                                   int           // 0 if not given, as with Duration
	Duration                                                  time.Duration // of the whole run
	FaultsEnd                                                 time.Duration // of those given
	// Trace says that there is no game, but one watcher of a trace.
	Trace bool
}

// Generator draws cases for one seed. Later ones are for when the first does not go with what the user has given.
type Generator struct {
	*rand.Rand
	given Constraints
}

// NewGenerator returns the dice of a seed.
func NewGenerator(seed uint64, given Constraints) Generator {
	const stream = 0xc4a05 // apart from the game's and the links'
	if len(given.Scenarios) == 0 {
		for _, scenario := range given.Schema.Scenarios {
			given.Scenarios = append(given.Scenarios, scenario.Name)
		}
	}
	return Generator{rand.New(rand.NewPCG(seed, stream)), given}
}

func (d Generator) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d Generator, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d Generator) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(d.Int64N(int64(max(1, most-least))))).Truncate(grain)
}

// Draw returns the next case.
func (d Generator) Draw() Case {
	c := Case{Recover: true}
	if !d.given.Sync {
		// Half are the default, which is what people play.
		c.Sync = pick(d, protocol.DefaultProfile, pick(d, protocol.Profiles()...))
	}
	if !d.given.Settings && d.oneIn(2) {
		c.Settings = d.settings()
	}
	if !d.given.Link {
		c.Link = pick(d, "lan", "lan", "delay 10ms", "delay 40ms", "4g", "4g", "bad")
	}
	if !d.given.Trace {
		d.drawRoom(&c)
	}
	storm := d.given.Duration - calmTime
	if d.given.Duration == 0 {
		storm = max(d.between(shortestStorm, longestStorm), d.given.FaultsEnd+time.Second).Truncate(time.Second)
		c.Duration = storm + calmTime
	}
	if storm < time.Second {
		storm, c.Recover = d.given.Duration/2, false // a short trace
	}
	c.Recover = c.Recover && d.given.FaultsEnd <= storm
	if !d.given.Faults {
		c.Faults = d.faults(storm, cmp.Or(d.given.Clients, c.Clients, 1))
		c.Recover = c.Recover && len(c.Faults) > 0
	}
	if !d.given.Difficulty {
		c.Difficulty = d.difficulty(cmp.Or(d.given.Scenario, c.Scenario))
	}
	return c
}

// difficulty is empty unless a scenario is named that has some.
func (d Generator) difficulty(name string) string {
	scenario, err := d.given.Schema.Scenario(model.Setup{Scenario: name})
	if name == "" || err != nil || len(scenario.Difficulties) == 0 {
		return ""
	}
	return pick(d, scenario.Difficulties...)
}

func (d Generator) drawRoom(c *Case) {
	if d.given.Scenario == "" && !d.given.Entities {
		c.Scenario = pick(d, d.given.Scenarios...)
		if scenario, err := d.given.Schema.Scenario(model.Setup{Scenario: c.Scenario}); err == nil && scenario.TakesEntityCount {
			c.Entities = pick(d, 3, 10, 20, 20, 50, 50, pick(d, 100, 150, 300))
		}
	}
	if d.given.Clients == 0 {
		seats := d.given.Schema.Seats
		c.Clients = pick(d, 1, seats, seats, seats+1, seats+1, seats+2)
	}
	c.Watch = !d.given.Watch && d.oneIn(allWatchOdds)
}

type settingChoice struct {
	name   string
	values []string
}

// settingChoices has values from all over each setting's range. A mix that has no effect is drawn again.
func settingChoices(rate model.Rate) []settingChoice {
	return []settingChoice{
		{"update_rate", []string{"2", "7", "20", "30", fmt.Sprint(rate - 1), fmt.Sprint(rate)}},
		{"codec", []string{"float", "packed"}},
		{"smoothing", []string{"none", "chase", "interpolate", "extrapolate"}},
		{"prediction", []string{"true", "false"}},
		{"clock_sync", []string{"true", "false"}},
		{"interp_buffer", []string{"2", "6", "10"}},
		{"chase_rate", []string{"4", "40", "1000"}},
		{"threshold", []string{"0", "1", "8"}},
		{"snapshot_size", []string{"0", "64", "150", "2000"}},
		{"far_rate", []string{"1", "2", "7"}},
		{"max_rewind", []string{"1", "4", "90"}},
		{"safe_volleys", []string{"true", "false"}},
	}
}

func (d Generator) settings() map[string]string {
	choices := settingChoices(d.given.Schema.TickRate)
	settings := map[string]string{}
	for range 1 + d.IntN(4) {
		choice := pick(d, choices...)
		settings[choice.name] = pick(d, choice.values...)
	}
	return settings
}

// faults draws a storm. As in swarm testing, each run has only some of the kinds, so that it has more of each.
func (d Generator) faults(storm time.Duration, clients int) (plan measure.FaultPlan) {
	kinds := []measure.FaultKind{measure.FaultOutage, measure.FaultStall, measure.FaultLoseSpawn, measure.FaultDrift, measure.FaultHostStall, measure.FaultReconnect, measure.FaultRestart, measure.FaultQuit}
	if !d.given.Trace {
		kinds = append(kinds, measure.FaultLateJoin, pick(d, measure.FaultHostRestart, measure.FaultLateJoin))
	}
	if !d.given.Trace && len(d.given.Schema.DebugCommands) > 0 {
		kinds = append(kinds, measure.FaultDebugCommand, measure.FaultDebugCommand, measure.FaultDebugCommand)
	}
	kinds = slices.DeleteFunc(kinds, func(measure.FaultKind) bool { return d.oneIn(2) })
	if !d.given.Link {
		kinds = append(kinds, measure.FaultLink, measure.FaultLink, measure.FaultLinkUp, measure.FaultLinkDown)
	}
	for n := d.IntN(mostFaults + 1); n > 0 && len(kinds) > 0; n-- {
		plan = append(plan, d.fault(pick(d, kinds...), storm, clients))
	}
	slices.SortStableFunc(plan, func(a, b measure.Fault) int { return cmp.Compare(a.At, b.At) })
	return plan
}

func (d Generator) fault(kind measure.FaultKind, storm time.Duration, clients int) measure.Fault {
	f := measure.Fault{Kind: kind, At: d.between(0, storm)}
	longest := storm - f.At
	switch kind {
	case measure.FaultLink, measure.FaultLinkUp, measure.FaultLinkDown:
		// Many last from the first packet, or to the end of the storm.
		f.At = pick(d, 0, f.At, f.At)
		f.Length = max(grain, pick(d, storm-f.At, d.between(0, storm-f.At)))
		f.Value = d.link()
		f.Spec, _ = link.Parse(f.Value) // a test reads all that are drawn
	case measure.FaultDebugCommand:
		f.Value = pick(d, d.given.Schema.DebugCommands...)
	case measure.FaultDrift:
		f.At = 0
		f.Length = storm
		f.PPM = d.IntN(2*measure.MaxDrift+1) - measure.MaxDrift
	case measure.FaultOutage, measure.FaultStall, measure.FaultHostStall, measure.FaultRestart, measure.FaultQuit:
		// Around a tick, the second of silence, the three of history, and longer.
		f.Length = max(grain, d.between(0, min(longest, pick(d, 200*time.Millisecond, 1500*time.Millisecond, 4*time.Second, storm))))
	default:
	}
	if kind.AffectsClients() && clients > 1 && !d.oneIn(3) {
		f.Client = 1 + d.IntN(clients)
	}
	return f
}

// link draws one that is narrow, slow, lossy, bursty or out of order, or several of those.
func (d Generator) link() string {
	if d.oneIn(4) {
		return pick(d, "4g", "bad", "awful")
	}
	delay := pick(d, 1, 10, 25, 50, 100, 200, 400)
	words := []string{fmt.Sprintf("delay %dms", delay)}
	if d.oneIn(2) {
		words = append(words, fmt.Sprintf("%dms", 1+d.IntN(delay)))
	}
	switch d.IntN(4) {
	case 0:
		words = append(words, fmt.Sprintf("loss %d%%", pick(d, 1, 5, 15, 30, 60)))
	case 1:
		words = append(words, fmt.Sprintf("loss gemodel %d%% %d%%", pick(d, 1, 2, 10), pick(d, 5, 10, 30)))
	default:
	}
	if d.oneIn(duplicateOdds) {
		words = append(words, fmt.Sprintf("duplicate %d%%", pick(d, 5, 50)))
	}
	if d.oneIn(reorderOdds) {
		words = append(words, fmt.Sprintf("reorder %d%%", pick(d, 2, 25)))
	}
	if d.oneIn(2) {
		words = append(words, fmt.Sprintf("rate %dkbit", pick(d, 24, 48, 64, 128, 256, 1000)))
		if d.oneIn(3) {
			words = append(words, fmt.Sprint("limit ", pick(d, 3, 10, 50)))
		}
	}
	return strings.Join(words, " ")
}
