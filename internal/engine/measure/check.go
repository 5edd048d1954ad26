package measure

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Requirement is a bound on a metric.
type Requirement struct {
	Metric   Metric
	Operator string
	Limit    float64
	Advice   string // what a failure means, and what to look at
}

var requirementSyntax = regexp.MustCompile(`^\s*(\w+)\s*(<=|>=|==|<|>)\s*(\S+)\s*$`)

// ParseRequirement reads METRIC<N and the like. An unknown metric is no error here: it fails its check.
func ParseRequirement(text string) (Requirement, error) {
	if parts := requirementSyntax.FindStringSubmatch(text); parts != nil {
		if limit, err := strconv.ParseFloat(parts[3], 64); err == nil && !math.IsNaN(limit) {
			return Requirement{Metric: Metric(parts[1]), Operator: parts[2], Limit: limit}, nil
		}
	}
	return Requirement{}, fmt.Errorf("cannot read the requirement %q: write a metric, one of < <= == >= >, and a number, as in 'rtt_ms<80'", text)
}

func (r Requirement) String() string {
	return string(r.Metric) + r.Operator + strconv.FormatFloat(r.Limit, 'f', -1, 64)
}

// SyncRequirements is what every run must meet: all clients are in the game at its
// end, and none has lost anything but the spawns that were planted.
func SyncRequirements(clients, plantedLosses int) []Requirement {
	return []Requirement{
		{Clients, "==", float64(clients), "a client lost the host, or never got in"},
		{Desyncs, "==", 0, "a client held something other than what the host sent"},
		{LostSpawns, "<=", float64(plantedLosses), "a client lacked an entity that the stream had spawned"},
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
	// Client, if set, says that each client was checked by itself, and that this one did worst.
	Client string `json:"client,omitempty"`
}

// Check holds the metrics to a requirement.
func (r Requirement) Check(metrics Metrics) Check {
	c := Check{Metric: r.Metric, Limit: r.Limit, Check: r.String()}
	value, measured := metrics[r.Metric]
	if !measured {
		c.Advice = "this run did not measure it"
	} else {
		c.Observed = &value
		c.OK = value < r.Limit && strings.Contains(r.Operator, "<") ||
			value > r.Limit && strings.Contains(r.Operator, ">") ||
			value == r.Limit && strings.Contains(r.Operator, "=")
		if !c.OK {
			c.Advice = r.Advice
		}
	}
	return c
}
