// Package report holds the results of runs, judges them, and prints them as JSON or as tables.
package measure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Report is the outcome of a command.
type Report struct {
	OK    bool    `json:"ok"`
	Error *string `json:"error"`
	Summary
	Runs []*Run `json:"runs"`
}

// Summary is what a report says of its runs together.
type Summary struct {
	// Trace says how the file was read that took the place of the game.
	Trace any `json:"trace,omitempty"`
	// Ranked is the metric whose lowest value was sought. Then runs may fail, and the report is OK if it has a Best.
	Ranked   Metric       `json:"ranked_by,omitempty"`
	Best     *Best        `json:"best,omitempty"`
	Baseline []Comparison `json:"baseline,omitempty"`
}

// Best is the combination that won a sweep.
type Best struct {
	Metric   Metric         `json:"metric"`
	Value    float64        `json:"value"` // the mean over its seeds
	Run      int            `json:"run"`   // the index of the first of them
	Sync     string         `json:"sync"`
	Link     string         `json:"link"`
	Settings map[string]any `json:"settings"`
	Config   string         `json:"config"` // the settings as the text of a file
}

// Run is one game, measured.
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
	// Carrier is what the clients played over at the end: udp, tcp, or tcp+udp. A simulated run has none.
	Carrier string `json:"carrier,omitempty"`
	// Seconds is how long a simulated run was.
	Seconds float64 `json:"duration_s,omitempty"`
	// Traffic says where the bytes go.
	Traffic *Traffic `json:"bytes_per_s_by_kind,omitempty"`
	// Swept names the settings that differ among the runs of a sweep.
	Swept []string `json:"-"`
	// HostVersion is that of the program that a smoke test played against, and OwnHost says that the test started it.
	HostVersion string `json:"host_version,omitempty"`
	OwnHost     bool   `json:"own_host,omitempty"`
	// Spread gives percentiles across the clients of a load test.
	Spread map[Metric]Spread `json:"across_clients,omitempty"`
	// OverCapacity marks a simulated run that its link could not carry in full.
	OverCapacity bool `json:"over_capacity,omitempty"`
	// GeneratorLimited marks a load test whose own clients fell behind.
	GeneratorLimited bool `json:"generator_limited,omitempty"`
	// Findings explains the first things that the audit found, and Desyncs lists those that are desyncs or lost spawns.
	Findings []check.Finding  `json:"findings,omitempty"`
	Desyncs  []*check.Finding `json:"desyncs,omitempty"`
	// TickRate and Extras are the game's.
	TickRate model.Rate `json:"-"`
	Extras   Extras     `json:"-"`
	// Causes says what lies behind some metrics, for a check on them that has no advice of its own.
	Causes map[Metric]string `json:"-"`
	// Repeat is the command that gives a failed run again, or gives Shrunk: the simplest run found that fails alike.
	Repeat string `json:"repeat,omitempty"`
	Shrunk *Run   `json:"shrunk,omitempty"`
}

// NewRun returns a run that has been measured, and is yet to be described and judged.
func NewRun(metrics Metrics, rate model.Rate, extras Extras) *Run {
	return &Run{Metrics: metrics, Checks: []Check{}, TickRate: rate, Extras: extras}
}

// Describe says what was run, and where. The settings are zero if they were never learnt.
func (r *Run) Describe(setup model.Setup, settings protocol.Settings, link, target string) {
	r.Scenario, r.Seed = setup.Scenario, setup.Seed
	r.Difficulty = setup.Difficulty
	r.Link, r.Target = link, target
	if settings != (protocol.Settings{}) {
		r.Sync, r.Settings = settings.Profile, settings.Values()
	}
}

// Spread is how a metric varies from client to client.
type Spread struct {
	Min    float64 `json:"min"`
	Median float64 `json:"p50"`
	P90    float64 `json:"p90"`
	P99    float64 `json:"p99"`
	Max    float64 `json:"max"`
}

// SpreadOf sums up one value from each client. It sorts them.
func SpreadOf(values []float64) Spread {
	slices.Sort(values)
	at := func(share float64) float64 { return values[min(len(values)-1, int(share*float64(len(values))))] }
	return Spread{values[0], at(0.5), at(0.9), at(0.99), at(1)}
}

// Require checks the run against requirements.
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

// RequireWithout is Judge for a run in which some metrics mean nothing. It leaves them out, with the checks on them that
// have passed so far. The requirements still see them, so that one list can serve every sort of run.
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
func (r *Run) OK() bool { return !slices.ContainsFunc(r.Checks, func(c Check) bool { return !c.OK }) }

// NewReport gathers runs, and the error that cut them short if there was one.
func NewReport(runs []*Run, summary Summary, err error) *Report {
	r := &Report{Summary: summary, Runs: append([]*Run{}, runs...)}
	if summary.Ranked != "" {
		r.OK = summary.Best != nil
	} else {
		r.OK = Combination(runs).OK()
	}
	if err != nil {
		text := err.Error()
		r.Error = &text
		r.OK = false
	}
	return r
}

// WriteJSON prints the report as one object.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // checks hold < and >
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// MarshalJSON gives every metric, with null for those that were not measured.
func (r *Run) MarshalJSON() ([]byte, error) {
	all := map[Metric]*float64{}
	for _, name := range r.MetricNames() {
		all[name] = nil
	}
	for name, value := range r.Metrics {
		all[name] = &value
	}
	type plain Run // without this method
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		*plain
		Metrics map[Metric]*float64 `json:"metrics"`
	}{(*plain)(r), all})
	return b.Bytes(), err
}
