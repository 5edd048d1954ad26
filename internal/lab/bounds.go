package lab

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/transport"
	"ghostfire/transport/link"
)

// The limits of a playable game, for a smoke test. Only the link and the faults that the user injects loosen them.
const (
	// maxRoundTrip is twice the round trip of the link `bad`, the poorest link that the game is meant for.
	maxRoundTrip = 400 * time.Millisecond
	// maxStateAge is how long a client waits before it reports the host as silent.
	maxStateAge = protocol.SilenceLimit
	// maxSilence is less than the second after which the host parks a player and a client reconnects.
	maxSilence = protocol.SilenceLimit * 3 / 4
	// maxLoss applies to each direction. It leaves room for a link with 10% loss to be unlucky for a few seconds.
	// It also limits late inputs, since on a steady link each lost datagram makes one input late.
	maxLoss = 0.25
	// minSpeed is the share of its ticks and updates that a host must keep up. Less looks like slow motion.
	minSpeed = 0.9
)

// The model of what an injected link or fault may cost.
const (
	// resumeTime is how long play may take to resume after an outage or a stall, on a link with no delay.
	resumeTime = 2 * time.Second
	// reconnectTrips is the round trips of a new connection: the handshake, the snapshot and the first time sync.
	reconnectTrips = 3
	// queueBytes is what a sender puts into a narrow link before it has learnt the rate: about ten full packets.
	queueBytes = 10 * transport.MaxDatagram
	// streakChance is the probability of the longest streak of losses that is still allowed.
	streakChance = 1e-3
	// lossDeviations is how many standard deviations the measured loss may be above the injected mean.
	lossDeviations = 3
)

const (
	// tourTime is how long Game.Tour needs to send every kind of message.
	tourTime = 5 * time.Second
	// minChecksums is for each bot. The first checksum comes with the snapshot, and proves nothing about later updates.
	minChecksums = 2
	// maxNamedBots keeps a load test's list of bots to part of a line.
	maxNamedBots = 3

	generatorAdvice = "this test's own bots fell behind: run fewer of them on this machine"
)

// judgeSync adds the checks that every bot stayed in the game and kept a correct copy of the host's state. If the host
// is in this process, the sync checker has compared every frame. A remote host can only be compared through checksums,
// so enough checksums must have arrived. missingKinds names the kinds of message that no bot received.
func (t *Smoke) judgeSync(run *measure.Run, missingKinds []string) {
	require := func(metric measure.Metric, operator string, limit int, advice string) {
		run.Require(measure.Requirement{Metric: metric, Operator: operator, Limit: float64(limit), Advice: advice})
	}
	for _, requirement := range measure.SyncRequirements(t.Clients, t.Faults.Count(measure.FaultLoseSpawn)) {
		var culprits []string // the bots that have left the game, or that have counted this kind of error
		for _, b := range t.bots {
			if requirement.Metric == measure.Clients && !b.playing || b.metrics[requirement.Metric] > 0 {
				culprits = append(culprits, b.name)
			}
		}
		requirement.Advice = text.List(culprits, maxNamedBots) + ": " + requirement.Advice
		run.Require(requirement)
	}
	if run.OwnHost {
		run.Require(run.FindingRequirements()...)
	} else {
		// Expect on average one checksum of each kind for each bot.
		require(measure.HealthChecksums, ">=", t.Clients, "updates were truncated and had no room for these checksums: use fewer entities")
		require(measure.PositionChecksums, ">=", t.Clients, "no positions were compared: the host sent none, or the updates were lost")
		require(measure.UnexplainedCorrections, "==", 0, "a prediction was corrected although no input was late: the host moves players by other rules than this program")
	}
	require(measure.Checksums, ">=", minChecksums*t.Clients, "the stream is stuck, so the replicas were not compared")
	// State that was corrupted on purpose must have been detected.
	if t.Faults.Count(measure.FaultCorrupt) > 0 {
		require(measure.Desyncs, ">", 0, "no checksum detected the injected fault: a later change, a snapshot or the end of the run came first")
	}
	// The tour scenario sends every kind of message, if it runs for long enough.
	if t.Game.Tour != "" && t.Request.Scenario == t.Game.Tour && t.Duration >= tourTime {
		require(measure.MissingKinds, "==", 0, fmt.Sprintf("these kinds of message never arrived: %v", missingKinds))
	}
}

// judgeAdmission adds a check that real players could join the host too. The host tells each bot, in its welcome
// message, whether it would have refused a player at that time.
func (t *Smoke) judgeAdmission(run *measure.Run) {
	var reason string
	run.Metrics[measure.PlayerRefusals] = 0
	for _, b := range t.bots {
		if welcome := b.welcome.Load(); welcome != nil && welcome.Refusal != "" {
			run.Metrics[measure.PlayerRefusals]++
			reason = text.Plain(welcome.Refusal)
		}
	}
	run.Require(measure.Requirement{Metric: measure.PlayerRefusals, Operator: "==", Advice: "a player would be refused: " + reason})
}

// judgeBots adds a check for each network limit, such as round-trip time or loss. The limits differ between bots,
// because injected faults loosen them, so each check is made on the bot that is nearest to its limit or furthest beyond
// it.
func (t *Smoke) judgeBots(run *measure.Run, settings protocol.Settings) {
	bounds := map[*bot][]measure.Requirement{} // every list has the same metrics in the same order
	for _, b := range t.bots {
		bounds[b] = t.bounds(b.faults, settings)
	}
	for i, bound := range bounds[t.bots[0]] {
		if bound.Metric == measure.LateInputs && !settings.ClockSync {
			continue // without clock sync, inputs are not meant for a particular tick
		}
		worst := t.bots[0]
		for _, b := range t.bots {
			if headroom(bounds[b][i], b.metrics) < headroom(bounds[worst][i], worst.metrics) {
				worst = b
			}
		}
		run.Checks = append(run.Checks, worst.check(bounds[worst][i], run.GeneratorLimited))
	}
}

// headroom returns how far a metric is from breaking its limit. It is negative if the limit is broken, and minus
// infinity if the metric was not measured.
func headroom(bound measure.Requirement, metrics measure.Metrics) float64 {
	switch value, measured := metrics[bound.Metric]; {
	case !measured:
		return math.Inf(-1)
	case bound.Operator == ">=":
		return value - bound.Limit
	default:
		return bound.Limit - value
	}
}

// check tests one of the bot's metrics against a limit. If the check fails, its advice names the bot and the likeliest
// cause. testerOverloaded says that the machine running the bots could not keep up.
func (b *bot) check(bound measure.Requirement, testerOverloaded bool) measure.Check {
	check := bound.Check(b.metrics)
	check.Client = b.name
	switch {
	case check.OK:
		return check
	case check.Observed == nil:
		check.Advice = "too little got through to measure it: check that the network carries UDP both ways"
	case b.metrics[measure.Desyncs] > 0:
		check.Advice = "datagrams that fail their checksum are dropped: look into the desyncs first"
	case testerOverloaded:
		check.Advice += "; or " + generatorAdvice
	}
	check.Advice = b.name + ": " + check.Advice
	return check
}

// bounds returns what one bot must meet: the limits of a playable game, loosened by the emulated link, the
// bot's faults and the profile's update rate. They depend on the flags and settings only, never on measurements.
func (t *Smoke) bounds(faults measure.FaultPlan, settings protocol.Settings) []measure.Requirement {
	emulated := cmp.Or(t.Emulation, &transport.Emulation{})
	tickRate := t.Game.Schema.TickRate
	seconds := t.Duration.Seconds()
	updateGap := time.Second / time.Duration(settings.UpdateRate)
	// A narrow link may carry fewer full datagrams a second than the profile sends.
	updateRate := min(float64(settings.UpdateRate), 1/transmitTime(emulated.Down, transport.MaxDatagram).Seconds())
	// Find the worst delay, loss and streak of consecutive losses to expect in each direction, for the packets of the
	// whole test: one input a tick upstream, and the updates downstream.
	up := worstCaseOf(emulated.Up, float64(tickRate)*seconds)
	down := worstCaseOf(emulated.Down, updateRate*seconds)
	roundTrip := up.delay + down.delay

	// The longest silence is the longest streak of losses, plus the variation in delay, plus the faults' downtime.
	// A silence in one direction stops the acks, and so silences the other direction too.
	lossSilence := time.Duration(max(float64(tickRate.Time(1))*up.streak, float64(updateGap)*down.streak))
	linkSilence := lossSilence + up.delayRange + down.delayRange
	downtime, stallTime := downtimeOf(faults, roundTrip)
	silence := linkSilence + downtime
	// The limits on loss and rates allow for the fractions of the test that these two kinds of silence take.
	linkSilenceFraction := linkSilence.Seconds() / seconds
	downtimeFraction := downtime.Seconds() / seconds
	// The state that a client shows is older by the time that it takes to arrive.
	snapshotDelay := down.delay
	if down.loss > 0 {
		snapshotDelay += roundTrip // it may have to be sent again
	}
	reconnects := 0.0
	if silence > maxSilence {
		// A client gives up on a connection only after a second of silence.
		reconnects = math.Ceil(silence.Seconds() / protocol.SilenceLimit.Seconds())
	}

	bound := func(metric measure.Metric, operator string, limit float64, advice string) measure.Requirement {
		const tenths = 10 // more digits would only clutter the report
		return measure.Requirement{Metric: metric, Operator: operator, Limit: math.Round(limit*tenths) / tenths, Advice: advice}
	}
	// Each limit is the value for a good network (a max or min constant), loosened by the allowances above.
	// Losses and late inputs are in percent.
	return []measure.Requirement{
		bound(measure.RoundTrip, "<=", milliseconds(maxRoundTrip+roundTrip+stallTime),
			"the host is too far away, or the link has a standing queue: ping the host, with and without the test"),
		bound(measure.LossDown, "<=", 100*combinedLoss(maxLoss, down.loss, downtimeFraction),
			"packets from the host are lost: check the network and the host's outgoing bandwidth"),
		bound(measure.LossUp, "<=", 100*combinedLoss(maxLoss, up.loss, downtimeFraction),
			"packets to the host are lost: check the network, and the host's log for a small UDP buffer"),
		bound(measure.SilenceDown, "<=", milliseconds(maxSilence+updateGap+silence),
			"nothing came from the host: look for stalls in its log, and for a network outage"),
		bound(measure.SilenceUp, "<=", milliseconds(maxSilence+silence),
			"nothing reached the host: look for an upstream outage, or a firewall that drops idle UDP flows"),
		bound(measure.StateAge, "<=", milliseconds(maxStateAge+updateGap+silence+snapshotDelay),
			"the view was stale: look for stalls in the host's log, and for a downstream queue or outage"),
		bound(measure.LateInputs, "<=", 100*combinedLoss(maxLoss, up.loss, downtimeFraction, linkSilenceFraction),
			"inputs reached the host too late for their tick: look for upstream loss and jitter"),
		bound(measure.Reconnects, "<=", reconnects,
			"it lost its connection and reconnected: check the host's log, and any NAT or firewall on the way"),
		bound(measure.TickRate, ">=", minSpeed*float64(tickRate)*(1-combinedLoss(downtimeFraction, linkSilenceFraction)),
			"the game ran slow because the host is overloaded: see its log for stalls, and its tick_seconds metric"),
		bound(measure.UpdateRate, ">=", minSpeed*updateRate*(1-combinedLoss(maxLoss, down.loss, downtimeFraction)),
			"the host is overloaded, or the link is too lossy or too narrow for the game: see the host's log for stalls"),
	}
}

// CheckFaults returns an error if the injected outages and stalls, with the time to recover from them, would take up
// the whole test, so that any result would pass.
func (t *Smoke) CheckFaults() error {
	if downtime, _ := downtimeOf(t.Faults, 0); downtime >= t.Duration {
		return fmt.Errorf("the faults and recovering from them take %v, which leaves nothing of %v to judge: raise --duration", downtime, t.Duration)
	}
	return nil
}

// downtimeOf returns how long the injected faults may interrupt play, including the time to recover and reconnect. It
// also returns the total length of the stalls, which are the faults that freeze a client.
func downtimeOf(faults measure.FaultPlan, roundTrip time.Duration) (downtime, stalled time.Duration) {
	for _, fault := range faults {
		if fault.Length > 0 {
			// QUIC's probes back off during an outage, so it recovers sooner from a short one.
			downtime += fault.Length + min(fault.Length, resumeTime) + reconnectTrips*roundTrip
		}
		if fault.Kind == measure.FaultStall {
			stalled += fault.Length
		}
	}
	return downtime, stalled
}

// worstCase is what one direction of an emulated link can do in an unlucky run.
type worstCase struct {
	delay      time.Duration // the longest, with jitter and queueing
	delayRange time.Duration // between the shortest delay and the longest
	loss       float64       // the share of packets lost
	streak     float64       // packets lost in a row
}

// worstCaseOf returns the highest delay and loss to expect when the given number of packets is sent over an emulated
// link.
func worstCaseOf(spec link.Spec, packets float64) worstCase {
	queueDelay := transmitTime(spec, queueBytes)
	meanLoss := spec.MeanLoss()
	worst := worstCase{delay: spec.Delay + spec.MaxJitter() + queueDelay, delayRange: 2*spec.MaxJitter() + queueDelay}
	lossAfterLoss := spec.LossAfterLoss()
	switch {
	case meanLoss == 0: // nothing is lost
	case lossAfterLoss >= 1: // after the first loss, every packet is lost
		worst.loss = 1
		worst.streak = packets
	default:
		// Correlated losses vary as much as a smaller number of independent trials would.
		correlation := (lossAfterLoss - meanLoss) / (1 - meanLoss)
		trials := packets * (1 - correlation) / (1 + correlation)
		// Allow lossDeviations standard deviations of the binomial distribution above the mean.
		worst.loss = meanLoss + lossDeviations*math.Sqrt(meanLoss*(1-meanLoss)/trials)
		// A streak of n further losses has the probability lossAfterLoss^n. Solve that for streakChance.
		worst.streak = min(packets, math.Log(streakChance)/math.Log(lossAfterLoss))
	}
	return worst
}

// transmitTime returns how long a link takes to send some bytes, or 0 if the link has no rate limit. The rate is in
// bits per second.
func transmitTime(spec link.Spec, bytes int) time.Duration {
	if spec.Rate == 0 {
		return 0
	}
	return time.Duration(bytes) * 8 * time.Second / time.Duration(spec.Rate)
}

// combinedLoss returns the share that is lost to at least one of several independent causes.
func combinedLoss(shares ...float64) float64 {
	kept := 1.0
	for _, share := range shares {
		kept *= 1 - min(1, share)
	}
	return 1 - kept
}

// milliseconds returns d in whole milliseconds, rounded to the nearest.
func milliseconds(d time.Duration) float64 { return float64(d.Round(time.Millisecond).Milliseconds()) }
