package lab

import (
	"fmt"
	"math"
	"time"

	"ghostfire/internal/engine/fault"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/world"
)

// tourTime is how long the tour needs to cause every kind of message.
const tourTime = 5 * time.Second

// leastChecksums is for each client. Its first comes with its snapshot, and proves nothing of what follows.
const leastChecksums = 2

// namesShown keeps a load test's list of bots to part of a line.
const namesShown = 3

const (
	generatorAdvice = "this test's own clients fell behind: run fewer of them on this machine"
	desyncAdvice    = "datagrams that fail their checksum are dropped: look into the desyncs first"
)

// judge makes a smoke test's default checks.
func (r *run) judge(result *measure.Run, bots []bot, settings *protocol.Settings, missing []string) {
	for _, requirement := range measure.SyncRequirements(r.Clients, r.Faults.Count(fault.LoseSpawn)) {
		requirement.Advice = culprits(bots, requirement.Metric) + ": " + requirement.Advice
		result.Require(requirement)
	}
	if result.OwnHost {
		result.Require(result.AuditRequirements()...)
	} else {
		result.Require(measure.Requirement{
			Metric: measure.HealthChecksums, Operator: ">=", Limit: float64(r.Clients),
			Advice: "updates were too thin to carry them, so health and volleys were not compared: use fewer --entities",
		})
	}
	result.Require(measure.Requirement{
		Metric: measure.Checksums, Operator: ">=", Limit: float64(leastChecksums * r.Clients),
		Advice: "the stream is stuck, so the replicas were not compared",
	})
	if r.Faults.Count(fault.Corrupt) > 0 {
		result.Require(measure.Requirement{
			Metric: measure.Desyncs, Operator: ">",
			Advice: "no checksum saw the planted fault: a later change, a snapshot or the end of the run came first",
		})
	}
	if r.Trial.Scenario == world.Tour.String() && r.Duration >= tourTime {
		result.Require(measure.Requirement{Metric: measure.MissingKinds, Operator: "==", Advice: fmt.Sprintf("none arrived of %v", missing)})
	}
	judgeAdmission(result, bots)
	r.judgePlay(result, bots, settings)
}

// judgeAdmission fails a host that has room for tests and none for players.
func judgeAdmission(result *measure.Run, bots []bot) {
	var refusals float64
	var why string
	for _, b := range bots {
		if b.welcome != nil && b.welcome.Refusal != "" {
			refusals++
			why = text.Plain(b.welcome.Refusal)
		}
	}
	result.Metrics[measure.PlayerRefusals] = refusals
	result.Require(measure.Requirement{Metric: measure.PlayerRefusals, Operator: "==", Advice: "a player would be refused: " + why})
}

// judgePlay holds each bot to each bound, and keeps the check of the one that did worst.
func (r *run) judgePlay(result *measure.Run, bots []bot, settings *protocol.Settings) {
	for _, bound := range bounds {
		if bound.metric == measure.LateInputs && !settings.ClockSync {
			continue // inputs are for no tick in particular
		}
		var worst measure.Check
		least := math.Inf(1)
		for _, b := range bots {
			requirement := bound.requirement(r.allowance(b.faults, settings))
			room := margin(requirement, b.metrics)
			if room < least {
				least = room
				worst = checkBot(requirement, b, result.GeneratorLimited)
			}
		}
		result.Checks = append(result.Checks, worst)
	}
}

// margin is how far a figure is inside its bound. One that was not measured is the worst of all.
func margin(requirement measure.Requirement, metrics measure.Metrics) float64 {
	value, measured := metrics[requirement.Metric]
	switch {
	case !measured:
		return math.Inf(-1)
	case requirement.Operator == atLeast:
		return value - requirement.Limit
	default:
		return requirement.Limit - value
	}
}

func checkBot(requirement measure.Requirement, b bot, generatorLimited bool) measure.Check {
	check := requirement.Check(b.metrics)
	check.Client = b.name
	switch {
	case check.OK:
		return check
	case check.Observed == nil:
		check.Advice = "too little got through to measure it: check that the path carries UDP both ways"
	case b.metrics[measure.Desyncs] > 0:
		check.Advice = desyncAdvice
	case generatorLimited:
		check.Advice += "; or " + generatorAdvice
	}
	check.Advice = b.name + ": " + check.Advice
	return check
}

// culprits names the bots that a total is owed to.
func culprits(bots []bot, metric measure.Metric) string {
	var names []string
	for _, b := range bots {
		if metric == measure.Clients && !b.playing || b.metrics[metric] > 0 {
			names = append(names, b.name)
		}
	}
	return text.List(names, namesShown)
}
