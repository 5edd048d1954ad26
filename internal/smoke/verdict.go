package smoke

import (
	"errors"
	"fmt"
	"math"
	"time"

	"ghostfire/internal/client"
	"ghostfire/internal/fault"
	"ghostfire/internal/live"
	"ghostfire/internal/report"
	"ghostfire/snapshot"
	"ghostfire/transport"
	"ghostfire/world"
)

// tourTime is how long the tour needs to cause every kind of message.
const tourTime = 5 * time.Second

// resumeTime is how long after an outage or a stall play has to be back.
const resumeTime = 2 * time.Second

const generatorAdvice = "this test's own clients fell behind: run fewer of them on this machine"

// requirements are a smoke test's default checks.
func (r *run) requirements(result *report.Run, settings *snapshot.Settings, missing []snapshot.Kind) []report.Requirement {
	// What the link loses, and the time that planted faults take, is not held against the host.
	share := 1 - result.Metrics[report.LossDown]/100
	for _, f := range r.Faults {
		if f.Length > 0 {
			share *= max(0, 1-(f.Length+resumeTime).Seconds()/r.Duration.Seconds())
		}
	}
	slow := "the host is overloaded, or the link cannot carry the game: see the host's log for stalls"
	if result.Metrics[report.Desyncs] > 0 {
		slow = "datagrams that fail their checksum are dropped: look into the desyncs first"
	} else if result.GeneratorLimited {
		slow = generatorAdvice
	}
	requirements := append(report.SyncRequirements(r.Clients, r.Faults.Count(fault.LoseSpawn)),
		// Each client's first comes with its snapshot, and proves nothing of what follows.
		report.Requirement{Metric: report.Checksums, Operator: ">=", Limit: float64(2 * r.Clients), Advice: "the stream is stuck, so the replicas were not compared"},
		report.Requirement{Metric: report.UpdateRate, Operator: ">=", Limit: math.Floor(9*float64(settings.UpdateRate)*share) / 10, Advice: slow},
	)
	if r.Faults.Count(fault.Corrupt) > 0 {
		requirements = append(requirements, report.Requirement{Metric: report.Desyncs, Operator: ">",
			Advice: "no checksum saw the planted fault: a later change, a snapshot or the end of the run came first"})
	}
	if r.Trial.Scenario == world.Tour.String() && r.Duration >= tourTime {
		requirements = append(requirements,
			report.Requirement{Metric: report.MissingKinds, Operator: "==", Advice: fmt.Sprintf("none arrived of %v", missing)})
	}
	return requirements
}

// Failure is a test that could not be carried out.
type Failure struct {
	Stage  string
	Err    error
	Advice string
}

func (f *Failure) Error() string {
	if f.Advice == "" {
		return fmt.Sprintf("failed at the stage %q: %v", f.Stage, f.Err)
	}
	return fmt.Sprintf("failed at the stage %q: %v; %s", f.Stage, f.Err, f.Advice)
}

func (f *Failure) Unwrap() error { return f.Err }

// diagnose names the stage at which a client failed to get in. The transport's errors bring their own advice.
func diagnose(err error, invite *transport.Invite) *Failure {
	switch {
	case refused(err):
		return &Failure{"admission", err, "check --clients and --entities against the host's limits"}
	case errors.Is(err, transport.ErrWrongSecret), errors.Is(err, transport.ErrVersion), errors.Is(err, transport.ErrBusy):
		return &Failure{"admission", err, ""}
	case errors.Is(err, client.ErrNoSnapshot):
		return &Failure{"snapshot", err, "check that the host is ticking, and that the path carries 1,200-byte packets"}
	case invite != nil:
		return &Failure{"handshake", live.WithAddressHint(err, *invite), ""}
	default:
		return &Failure{"handshake", err, ""}
	}
}

// refused reports whether the host has hung up, with a reason of its own.
func refused(err error) bool {
	_, ok := errors.AsType[*client.Hangup](err)
	return ok
}
