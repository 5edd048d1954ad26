package measure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Report is the outcome of a command.
type Report struct {
	OK    bool    `json:"ok"`
	Error *string `json:"error"`
	Summary
	// NotExercised names what no run reached.
	NotExercised []string `json:"not_exercised"`
	Runs         []*Run   `json:"runs"`
}

// Summary holds the parts of a report that concern all of its runs.
type Summary struct {
	// Trace describes how the trace file was read, if a trace replaced the game.
	Trace any `json:"trace,omitempty"`
	// Ranked is the metric that a search minimized. In a search some runs may fail, and the report is OK if it has a
	// Best.
	Ranked   Metric       `json:"ranked_by,omitempty"`
	Best     *Best        `json:"best,omitempty"`
	Baseline []Comparison `json:"baseline,omitempty"`
}

// Best is the combination that won a sweep.
type Best struct {
	Metric   Metric         `json:"metric"`
	Value    float64        `json:"value"` // the mean over its seeds
	Run      int            `json:"run"`   // the index of its first run
	Sync     string         `json:"sync"`
	Link     string         `json:"link"`
	Settings map[string]any `json:"settings"`
	Config   string         `json:"config"` // the settings in the form of a settings file
}

// Run holds the parameters, metrics and checks of one game.
type Run struct {
	Sync     string         `json:"sync"`
	Link     string         `json:"link"`
	Scenario string         `json:"scenario"`
	Seed     uint64         `json:"seed"`
	Target   string         `json:"target"`
	Settings map[string]any `json:"settings"`
	Metrics  Metrics        `json:"metrics"`
	Checks   []Check        `json:"checks"`

	// Difficulty is empty for a scenario that has none.
	Difficulty string `json:"difficulty,omitempty"`
	// Carrier is the protocol that the clients used at the end: udp, tcp, or tcp+udp. It is empty for a simulated run.
	Carrier string `json:"carrier,omitempty"`
	// Seconds is how long a simulated run was.
	Seconds float64 `json:"duration_s,omitempty"`
	// Traffic divides the bytes per second among the kinds of message.
	Traffic *Traffic `json:"bytes_per_s_by_kind,omitempty"`
	// Swept names the settings that differ among the runs of a sweep.
	Swept []string `json:"-"`
	// HostVersion is the version of the host in a smoke test. OwnHost is true if the test started that host itself.
	HostVersion string `json:"host_version,omitempty"`
	OwnHost     bool   `json:"own_host,omitempty"`
	// Spread gives percentiles across the clients of a load test.
	Spread map[Metric]Spread `json:"across_clients,omitempty"`
	// OverCapacity marks a simulated run whose link was too slow for all of its updates.
	OverCapacity bool `json:"over_capacity,omitempty"`
	// GeneratorLimited marks a load test whose own clients fell behind.
	GeneratorLimited bool `json:"generator_limited,omitempty"`
	// Findings holds the checker's first findings. Desyncs points to the findings that are desyncs or lost spawns.
	Findings []check.Finding  `json:"findings,omitempty"`
	Desyncs  []*check.Finding `json:"desyncs,omitempty"`
	// NotExercised names the kinds of message, the events and the checks that the run never reached. It is nil if the
	// run was not measured.
	NotExercised []string `json:"not_exercised"`
	// At is set if a simulation was stopped on a tick.
	At *State `json:"at,omitempty"`
	// TickRate and Extras describe the game.
	TickRate model.Rate `json:"-"`
	Extras   Extras     `json:"-"`
	// Causes explains the values of some metrics. A failed check that has no advice shows the cause instead.
	Causes map[Metric]string `json:"-"`
	// Shrunk is the simplest run found that fails in the same way. Repeat is the command that reproduces Shrunk if it
	// is set, and otherwise this run.
	Repeat string `json:"repeat,omitempty"`
	Shrunk *Run   `json:"shrunk,omitempty"`
}

// NewRun returns a run with metrics, but with no description and no checks yet.
func NewRun(metrics Metrics, rate model.Rate, extras Extras) *Run {
	return &Run{Metrics: metrics, Checks: []Check{}, TickRate: rate, Extras: extras}
}

// Describe records the run's parameters. The settings are zero if the client never received them.
func (r *Run) Describe(setup model.Setup, settings protocol.Settings, link, target string) {
	r.Scenario, r.Seed = setup.Scenario, setup.Seed
	r.Difficulty = setup.Difficulty
	r.Link, r.Target = link, target
	if settings != (protocol.Settings{}) {
		r.Sync, r.Settings = settings.Profile, settings.Values()
	}
}

// Spread holds the percentiles of a metric across clients.
type Spread struct {
	Min    float64 `json:"min"`
	Median float64 `json:"p50"`
	P90    float64 `json:"p90"`
	P99    float64 `json:"p99"`
	Max    float64 `json:"max"`
}

// spreadOf returns the percentiles of values, which it sorts in place.
func spreadOf(values []float64) Spread {
	slices.Sort(values)
	at := func(share float64) float64 { return values[min(len(values)-1, int(share*float64(len(values))))] }
	return Spread{values[0], at(0.5), at(0.9), at(0.99), at(1)}
}

// Require checks the run's metrics against the requirements, and appends the results to r.Checks. A requirement that
// has no advice for its failure gets the metric's entry in r.Causes.
func (r *Run) Require(requirements ...Requirement) {
	for _, requirement := range requirements {
		requirement.Advice = cmp.Or(requirement.Advice, r.Causes[requirement.Metric])
		check := requirement.Check(r.Metrics)
		if !check.OK && !slices.Contains(r.MetricNames(), requirement.Metric) {
			check.Advice = "there is no such metric: --json lists them all"
		}
		r.Checks = append(r.Checks, check)
	}
}

// RequireWithout is like Require, for a run in which some metrics are meaningless. It removes the earlier checks on
// those metrics that passed, checks the requirements, and then removes the metrics. The requirements can still refer
// to the metrics, so one list of requirements serves every kind of run.
func (r *Run) RequireWithout(meaningless []Metric, requirements ...Requirement) {
	r.Checks = slices.DeleteFunc(r.Checks, func(c Check) bool { return c.OK && slices.Contains(meaningless, c.Metric) })
	r.Require(requirements...)
	for _, metric := range meaningless {
		delete(r.Metrics, metric)
	}
}

// Failed returns the checks that did not pass.
func (r *Run) Failed() []Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.OK })
}

// OK reports whether every check passed.
func (r *Run) OK() bool { return len(r.Failed()) == 0 }

// NewReport returns the report of some runs. err is the error that stopped the command, or nil. The report is OK if
// there is no error and every run passed. In a search for the best settings, it is enough that a winner was found.
func NewReport(runs []*Run, summary Summary, err error) *Report {
	r := &Report{Summary: summary, NotExercised: NotExercised(runs), Runs: append([]*Run{}, runs...)}
	if summary.Ranked != "" {
		r.OK = summary.Best != nil
	} else {
		r.OK = Combination(runs).OK()
	}
	if err != nil {
		r.Error = new(err.Error())
		r.OK = false
	}
	return r
}

// NotExercised returns the messages, events and checks that occurred in none of the runs: the intersection of the runs'
// own lists. A run whose list is nil was not measured, and is ignored. If no run was measured, the result is nil.
func NotExercised(runs []*Run) (names []string) {
	for _, run := range runs {
		if names == nil {
			names = slices.Clone(run.NotExercised)
		} else if run.NotExercised != nil {
			names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(run.NotExercised, name) })
		}
	}
	return names
}

// WriteJSON prints the report as one object.
func (r *Report) WriteJSON(w io.Writer) error { return writeJSON(w, r) }

// writeJSON prints a value as indented JSON.
func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // the checks contain < and >
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// MarshalJSON encodes the run with every metric, using null for the metrics that were not measured.
func (r *Run) MarshalJSON() ([]byte, error) {
	all := map[Metric]*float64{}
	for _, name := range r.MetricNames() {
		all[name] = nil
	}
	for name, value := range r.Metrics {
		all[name] = &value
	}
	type plain Run // has no MarshalJSON method, so it does not recurse
	var b bytes.Buffer
	err := writeJSON(&b, struct {
		*plain
		Metrics map[Metric]*float64 `json:"metrics"`
	}{(*plain)(r), all})
	return b.Bytes(), err
}

// Combination is a non-empty group of runs that differ only in their seed.
type Combination []*Run

// Combine groups consecutive runs that have the same scenario, difficulty, profile, link and settings.
func Combine(runs []*Run) (all []Combination) {
	for _, run := range runs {
		if len(all) == 0 || !all[len(all)-1][0].sameSetup(run) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], run)
	}
	return all
}

// sameSetup reports whether two runs have the same scenario, difficulty, profile, link and settings. It compares
// settings as text, because a run that was read from JSON has different number types.
func (r *Run) sameSetup(other *Run) bool {
	same := func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }
	sameGame := r.Scenario == other.Scenario && r.Difficulty == other.Difficulty
	return sameGame && r.Sync == other.Sync && r.Link == other.Link && maps.EqualFunc(r.Settings, other.Settings, same)
}

// Name returns the run's profile, its link, and its value for each setting that varies among the runs of the report.
func (r *Run) Name() string { return r.NameBy(r.Swept) }

// NameBy returns the run's profile, its link, and the name and value of each of the given settings, separated by
// commas.
func (r *Run) NameBy(settings []string) string {
	words := []string{r.Sync, r.Link}
	for _, name := range settings {
		words = append(words, name+" "+r.Setting(name))
	}
	return strings.Join(words, ", ")
}

// Setting returns a setting's value as a flag takes it, or "-" if the run has none.
func (r *Run) Setting(name string) string {
	switch value := r.Settings[name].(type) {
	case nil:
		return "-"
	case float64: // every number that was read from JSON
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// OK reports whether every run in the group passed every check.
func (c Combination) OK() bool { return len(c.Failed()) == 0 }

// Failed returns the checks that failed in any run of the group. It includes only the first failure of each check.
func (c Combination) Failed() (failed []Check) {
	for _, run := range c {
		for _, check := range run.Failed() {
			if !slices.ContainsFunc(failed, func(known Check) bool { return known.Check == check.Check }) {
				failed = append(failed, check)
			}
		}
	}
	return failed
}

// Values returns a metric's value in each run that measured it.
func (c Combination) Values(name Metric) (values []float64) {
	for _, run := range c {
		if value, measured := run.Metrics[name]; measured {
			values = append(values, value)
		}
	}
	return values
}

// Mean returns a metric's mean over the runs that measured it, and whether any run did.
func (c Combination) Mean(name Metric) (float64, bool) {
	values := c.Values(name)
	return sum(values) / float64(max(1, len(values))), len(values) > 0
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// Overhead is the Traffic key for bytes that belong to no kind of message: QUIC's headers, acks, retransmissions and
// padding.
const Overhead = "overhead"

// Traffic divides a client's bytes per second among the kinds of message. Kinds that were never sent are absent.
type Traffic struct {
	Down map[string]float64 `json:"down"`
	Up   map[string]float64 `json:"up"`
}

// Comparison compares one combination with the matching runs of a baseline report.
type Comparison struct {
	Name        string   `json:"name"`
	RunsBefore  int      `json:"runs_before"` // 0 if the baseline has no matching run
	RunsNow     int      `json:"runs_now"`
	Differences []string `json:"differences,omitempty"` // the parameters that differ
	Changes     []Change `json:"changes,omitempty"`
}

// Write prints a table of each metric in the baseline and now, followed by an empty line. A star marks each metric that
// changed by more than it varies between seeds.
func (c Comparison) Write(w io.Writer) {
	if c.RunsBefore == 0 {
		fmt.Fprintf(w, "%s: the baseline has no run like it\n\n", c.Name)
		return
	}
	heading := fmt.Sprintf("%s, against the baseline; runs before: %d, now: %d", c.Name, c.RunsBefore, c.RunsNow)
	fmt.Fprintf(w, "%s\n\n", strings.Join(append([]string{heading}, c.Differences...), "\n  "))
	// The column with no title holds the change as a percentage.
	rows := [][]string{{"metric", "before", "now", "change", "", "spread"}}
	moved := 0
	for _, change := range c.Changes {
		mark := ""
		if change.Moved {
			mark = "*"
			moved++
		}
		difference, percent := change.amounts()
		rows = append(rows, []string{string(change.Metric), formatOptional(change.Before), formatOptional(change.Now), difference, percent, formatOptional(change.Spread), mark})
	}
	writeTable(w, rows)
	if c.RunsBefore == 1 && c.RunsNow == 1 {
		fmt.Fprint(w, "One seed gives no spread, so nothing is marked: give sim --seeds 5, or append several reports to the baseline.\n\n")
		return
	}
	fmt.Fprintf(w, "* moved by more than the seeds' own spread: %d of %d\n\n", moved, len(c.Changes))
}

// Change holds a metric's mean in the baseline and now. A value that was not measured is nil.
type Change struct {
	Metric Metric   `json:"metric"`
	Before *float64 `json:"before"`
	Now    *float64 `json:"now"`
	Spread *float64 `json:"spread"` // the range of the metric across seeds
	Moved  bool     `json:"moved"`  // the mean changed by more than Spread
}

// amounts formats the change as a signed difference and as a percentage. Both are "" if there is no change to show.
func (c Change) amounts() (signed, percent string) {
	if c.Before == nil || c.Now == nil || *c.Before == *c.Now {
		return "", ""
	}
	difference := *c.Now - *c.Before
	signed = FormatNumber(difference)
	if difference > 0 {
		signed = "+" + signed
	}
	if *c.Before != 0 {
		percent = fmt.Sprintf("%+.1f%%", 100*difference/math.Abs(*c.Before))
	}
	return signed, percent
}
