package lab

import (
	"math"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// Where a game stops being playable. Nothing that a run measures moves these: only an [allowance] does.
const (
	// maxRoundTrip is twice that of the link `bad`, the poorest that the game is meant for.
	maxRoundTrip = 400 * time.Millisecond
	// maxStateAge is as long as the client waits before it calls the host silent.
	maxStateAge = protocol.SilenceLimit
	// maxSilence is short of the second after which the host parks a ship and a client dials again.
	maxSilence = protocol.SilenceLimit * 3 / 4
	// maxLoss is for each way. It leaves a path that loses a tenth its bad luck over a few seconds.
	maxLoss = 0.25
	// maxLateInputs is maxLoss, since on a steady path each lost datagram makes one input late.
	maxLateInputs = maxLoss
	// minPace is the share of its ticks, and of its updates, that a host must keep up. Less is slow motion.
	minPace = 0.9
)

const (
	atMost  = "<="
	atLeast = ">="
)

// bound is a check that each client must pass by itself.
type bound struct {
	metric   measure.Metric
	operator string
	limit    func(*allowance) float64
	advice   string
}

var bounds = [...]bound{
	{
		measure.RoundTrip, atMost,
		func(a *allowance) float64 { return milliseconds(maxRoundTrip + a.up.delay + a.down.delay + a.backlog) },
		"the host is too far away, or a queue stands on the path: ping it, with and without the test",
	},
	{
		measure.LossDown, atMost,
		func(a *allowance) float64 { return 100 * either(maxLoss, a.down.loss, a.downtimeShare) },
		"packets from the host are lost: look at the path, and at the host's outgoing bandwidth",
	},
	{
		measure.LossUp, atMost,
		func(a *allowance) float64 { return 100 * either(maxLoss, a.up.loss, a.downtimeShare) },
		"packets to the host are lost: look at the path, and at the host's log for a small UDP buffer",
	},
	{
		measure.SilenceDown, atMost,
		func(a *allowance) float64 { return milliseconds(maxSilence + a.updateGap + a.silence) },
		"nothing came from the host: look for stalls in its log, and for an outage on the path",
	},
	{
		measure.SilenceUp, atMost,
		func(a *allowance) float64 { return milliseconds(maxSilence + a.silence) },
		"nothing reached the host: look for an outage on the way up, or a firewall that forgets UDP flows",
	},
	{
		measure.StateAge, atMost,
		func(a *allowance) float64 { return milliseconds(maxStateAge + a.updateGap + a.silence + a.resend) },
		"the picture was stale: look for stalls in the host's log, and for a queue or an outage on the way down",
	},
	{
		measure.LateInputs, atMost,
		func(a *allowance) float64 {
			return 100 * either(maxLateInputs, a.up.loss, a.downtimeShare, a.unsteadyShare)
		},
		"the ship was flown without its pilot's input: look at loss and changing delay on the way up",
	},
	{
		measure.Reconnects, atMost,
		func(a *allowance) float64 { return float64(a.reconnects) },
		"it lost its connection and dialled again: look at the host's log, and at NATs and firewalls on the path",
	},
	{
		measure.TickRate, atLeast,
		func(a *allowance) float64 {
			return minPace * world.TickRate * (1 - either(a.downtimeShare, a.unsteadyShare))
		},
		"the game ran slow, as the host is overloaded: see its log for stalls, and its tick_seconds",
	},
	{
		measure.UpdateRate, atLeast,
		func(a *allowance) float64 {
			return minPace * a.updateRate * (1 - either(maxLoss, a.down.loss, a.downtimeShare))
		},
		"the host is overloaded, or the link loses or cannot carry the game: see the host's log for stalls",
	},
}

func (b *bound) requirement(a *allowance) measure.Requirement {
	const tenths = 10 // further digits would only clutter the report
	limit := math.Round(b.limit(a)*tenths) / tenths
	return measure.Requirement{Metric: b.metric, Operator: b.operator, Limit: limit, Advice: b.advice}
}

// either returns the share that is lost to at least one of some independent causes.
func either(shares ...float64) float64 {
	kept := 1.0
	for _, share := range shares {
		kept *= 1 - min(1, share)
	}
	return 1 - kept
}

func milliseconds(d time.Duration) float64 { return float64(d.Round(time.Millisecond).Milliseconds()) }
