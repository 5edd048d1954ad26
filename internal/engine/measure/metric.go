package measure

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ghostfire/internal/engine/check"
)

// Metric is the name of a measured value, as it appears in reports and requirements.
type Metric string

// The engine's metrics, in the order in which reports list them. docs/sync.md defines each metric.
var (
	DownBytes              = define("down_bytes_per_s")
	UpBytes                = define("up_bytes_per_s")
	DownPayload            = define("down_payload_bytes_per_s")
	MotionBits             = define("motion_bits_per_entity")
	UpdateRate             = define("update_rate_hz")
	TickTime               = define("tick_ms_p99")
	LateTicks              = define("late_ticks")
	Entities               = define("entities_mean")
	ViewError              = define("view_error_px_mean")
	ViewErrorP99           = define("view_error_px_p99")
	MissingEntities        = define("missing_entities_percent")
	Stutter                = define("stutter_px_p99")
	PartnerError           = define("partner_error_px_mean")
	PartnerStutter         = define("partner_stutter_px_p99")
	StateAge               = define("state_age_ms_p99")
	EntityAge              = define("entity_age_ms_p99")
	Corrections            = define("corrections")
	Pushes                 = define("pushes")
	Suspects               = define("suspects")
	UnexplainedCorrections = define("unexplained_corrections")
	UnexplainedSnapshots   = define("unexplained_snapshots")
	Recovery               = define("recovery_ms")
	Divergences            = define("divergences")
	Panics                 = define("panics")
	Desyncs                = define("desyncs")
	LostSpawns             = define("lost_spawns")
	Checksums              = define("checksums")
	HealthChecksums        = define("health_checksums")
	PositionChecksums      = define("position_checksums")
	SnapshotRequests       = define("snapshot_requests")
	Reconnects             = define("reconnects")
	Silence                = define("silence_ms_max")
	MissingKinds           = define("missing_message_kinds")
	Clients                = define("clients")
	Handshake              = define("handshake_ms")
	RoundTrip              = define("rtt_ms")
	Jitter                 = define("jitter_ms")
	LossDown               = define("loss_down_percent")
	LossUp                 = define("loss_up_percent")
	LateInputs             = define("late_inputs_percent")
	SilenceDown            = define("silence_down_ms_max")
	SilenceUp              = define("silence_up_ms_max")
	TickRate               = define("tick_rate_hz")
	PlayerRefusals         = define("player_refusals")
	FailedRejoins          = define("failed_rejoins")
	GeneratorLag           = define("generator_lag_ms_p99")
	Speedup                = define("speedup")
)

// allMetrics lists the engine's metrics in the order in which they are defined above.
var allMetrics []Metric

// define adds a metric to allMetrics.
func define(name Metric) Metric {
	allMetrics = append(allMetrics, name)
	return name
}

// Metrics holds the values that were measured. A metric that was not measured is absent, and is null in JSON.
type Metrics map[Metric]float64

// Extras is what a game adds to the reports of its runs.
type Extras struct {
	Metrics []ExtraMetric
	Checks  []FindingCheck
	Columns []Column // for WriteSweep
}

// ExtraMetric is a game's own metric. Reports list it after the metric After.
type ExtraMetric struct{ Name, After Metric }

// MetricNames lists every metric that the run can have, in the order of reports.
func (r *Run) MetricNames() []Metric {
	all := slices.Clone(allMetrics)
	for _, extra := range r.Extras.Metrics {
		all = slices.Insert(all, slices.Index(all, extra.After)+1, extra.Name)
	}
	return all
}

// Requirement is a bound on a metric.
type Requirement struct {
	Metric   Metric
	Operator string
	Limit    float64
	Advice   string // shown if the check fails
}

var requirementSyntax = regexp.MustCompile(`^\s*(\w+)\s*(<=|>=|==|<|>)\s*(\S+)\s*$`)

// ParseRequirement parses text such as "rtt_ms<80". It accepts an unknown metric, whose check then fails.
func ParseRequirement(text string) (Requirement, error) {
	if parts := requirementSyntax.FindStringSubmatch(text); parts != nil {
		if limit, err := strconv.ParseFloat(parts[3], 64); err == nil && !math.IsNaN(limit) {
			return Requirement{Metric: Metric(parts[1]), Operator: parts[2], Limit: limit}, nil
		}
	}
	return Requirement{}, fmt.Errorf("cannot read the requirement %q: write a metric, one of < <= == >= >, and a number, as in 'rtt_ms<80'", text)
}

// String returns the requirement as a user writes it, as in "rtt_ms<80".
func (r Requirement) String() string {
	return string(r.Metric) + r.Operator + strconv.FormatFloat(r.Limit, 'f', -1, 64)
}

// SyncRequirements returns the requirements of every run. The first is that all clients are in the game at the end.
// The others are that no client had a desync, or lost more spawns than were injected.
func SyncRequirements(clients, injectedLosses int) []Requirement {
	return []Requirement{
		{Clients, "==", float64(clients), "a client lost its connection or never joined"},
		{Desyncs, "==", 0, "a client's state differed from what the host sent"},
		{LostSpawns, "<=", float64(injectedLosses), "a client lacked an entity that the stream had spawned"},
	}
}

// Check is a requirement and its outcome.
type Check struct {
	Check    string   `json:"check"`
	Metric   Metric   `json:"-"`
	Limit    float64  `json:"-"`
	Observed *float64 `json:"observed"`
	OK       bool     `json:"ok"`
	Advice   string   `json:"advice,omitempty"`
	// Client is set if each client was checked separately. It names the client with the worst value.
	Client string `json:"client,omitempty"`
}

// Check tests the requirement against the metrics. It fails if the metric was not measured.
func (r Requirement) Check(metrics Metrics) Check {
	c := Check{Metric: r.Metric, Limit: r.Limit, Check: r.String()}
	value, measured := metrics[r.Metric]
	if !measured {
		c.Advice = "this run did not measure it"
		return c
	}
	c.Observed = &value
	// The operator lists the outcomes that pass: "<=" contains both "<" and "=".
	c.OK = value < r.Limit && strings.Contains(r.Operator, "<") ||
		value > r.Limit && strings.Contains(r.Operator, ">") ||
		value == r.Limit && strings.Contains(r.Operator, "=")
	if !c.OK {
		c.Advice = r.Advice
	}
	return c
}

// FindingCheck names the metric that counts a class of finding. A run fails unless the count is 0.
type FindingCheck struct {
	Class  check.Class
	Metric Metric
	Advice string
}

var findingChecks = []FindingCheck{
	{check.Suspect, Suspects, "a client showed an error that latency, the link and the profile do not explain"},
	{check.UnexplainedCorrection, UnexplainedCorrections, "a player's prediction was corrected although no input was late"},
	{check.UnexplainedSnapshot, UnexplainedSnapshots, "a snapshot was requested or sent although nothing was wrong"},
}

// addFindings copies the sync errors that the checker found into the run, and sets the metric that counts each class of
// error. Desyncs and lost spawns are also listed in r.Desyncs.
func (r *Run) addFindings(outcome *check.Outcome) {
	for _, c := range slices.Concat(findingChecks, r.Extras.Checks) {
		r.Metrics[c.Metric] = float64(outcome.Counts[c.Class])
	}
	r.Findings = make([]check.Finding, len(outcome.Findings))
	for i, found := range outcome.Findings {
		r.Findings[i] = found.Clone()
		if found.Desync || found.LostSpawn {
			r.Desyncs = append(r.Desyncs, &r.Findings[i])
		}
	}
}

// FindingRequirements returns a requirement for each class of sync error that the checker can find, which says that its
// count is 0. The requirements apply only if the host was in the same process.
func (r *Run) FindingRequirements() (requirements []Requirement) {
	for _, c := range slices.Concat(findingChecks, r.Extras.Checks) {
		requirements = append(requirements, Requirement{c.Metric, "==", 0, c.Advice})
	}
	return requirements
}
