package lab

import (
	"fmt"
	"math"
	"time"

	"ghostfire/internal/engine/fault"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/world"
)

const (
	// resumeTime is how long after an outage or a stall play has to be back, on a link with no delay.
	resumeTime = 2 * time.Second
	// resumeTrips is the round trips that a new connection takes: the handshake, the snapshot and the first echo.
	resumeTrips = 3
	// queueBytes is what a sender puts into a narrow link before it has learnt the rate: some ten full packets.
	queueBytes = 10 * transport.MaxDatagram
	// badLuck is the chance of a run of losses that is still allowed for.
	badLuck = 1e-3
	// deviations is how far a planted loss may stray from its mean, in standard deviations.
	deviations = 3
)

// allowance is what one client is excused: what the user planted, and the wait that the profile's
// update rate implies. It is worked out from the flags and the settings, never from the run.
type allowance struct {
	up, down   leg
	updateRate float64 // that the link has room for
	updateGap  time.Duration

	silence       time.Duration // that the link and the faults can cause
	resend        time.Duration // that a snapshot can take to get through
	backlog       time.Duration // that a stalled client's messages wait for it
	downtimeShare float64       // of the run, that faults take
	unsteadyShare float64       // of the run, that the link's delay can change by
	reconnects    int
}

// leg is one direction of the planted link.
type leg struct {
	delay  time.Duration // at most, with jitter and a queue
	swing  time.Duration // of that, the part that comes and goes
	loss   float64       // as a share, in an unlucky run
	streak float64       // packets lost in a row, in an unlucky run
}

func (t *Smoke) allowance(faults fault.Plan, settings *protocol.Settings) *allowance {
	var planted transport.Emulation
	if t.Emulation != nil {
		planted = *t.Emulation
	}
	a := &allowance{updateRate: float64(settings.UpdateRate), updateGap: time.Second / time.Duration(settings.UpdateRate)}
	if planted.Down.Rate > 0 {
		a.updateRate = min(a.updateRate, 1/carry(planted.Down, transport.MaxDatagram).Seconds())
	}
	a.up = legOf(planted.Up, world.TickRate*t.Duration.Seconds())
	a.down = legOf(planted.Down, a.updateRate*t.Duration.Seconds())
	roundTrip := a.up.delay + a.down.delay

	// A silence one way stops the acks, and so silences the other way too.
	streaks := max(scale(world.Clock.Time(1), a.up.streak), scale(a.updateGap, a.down.streak))
	a.silence = streaks + a.up.swing + a.down.swing
	a.resend = a.down.delay
	if a.down.loss > 0 {
		a.resend += roundTrip
	}
	a.unsteadyShare = a.silence.Seconds() / t.Duration.Seconds()
	a.addFaults(faults, roundTrip, t.Duration)
	if a.silence > maxSilence {
		// A connection is given up only after a second of silence.
		a.reconnects = int(math.Ceil(a.silence.Seconds() / protocol.SilenceLimit.Seconds()))
	}
	return a
}

// CheckFaults refuses faults that would excuse the whole run.
func (t *Smoke) CheckFaults() error {
	var planted allowance
	planted.addFaults(t.Faults, 0, t.Duration)
	if planted.downtimeShare >= 1 {
		return fmt.Errorf("the faults and getting over them take %v, which leaves nothing of %v to judge: raise --duration", planted.silence, t.Duration)
	}
	return nil
}

func (a *allowance) addFaults(faults fault.Plan, roundTrip, duration time.Duration) {
	for _, f := range faults {
		if f.Length == 0 {
			continue
		}
		// QUIC's probes back off as a break goes on, so a short one is mended sooner.
		downtime := f.Length + min(f.Length, resumeTime) + resumeTrips*roundTrip
		a.silence += downtime
		a.downtimeShare += downtime.Seconds() / duration.Seconds()
		if f.Kind == fault.Stall {
			a.backlog += f.Length
		}
	}
}

// legOf works out what a link can do to a run that sends so many packets over it.
func legOf(spec link.Spec, packets float64) leg {
	queue := carry(spec, queueBytes)
	l := leg{delay: spec.Delay + spec.MaxJitter() + queue, swing: 2*spec.MaxJitter() + queue, loss: spec.MeanLoss()}
	if l.loss == 0 {
		return l
	}
	again := spec.LossAfterLoss()
	if again >= 1 {
		l.loss = 1
		l.streak = packets
		return l
	}
	// Losses that come together vary as much as fewer that do not.
	correlation := (again - l.loss) / (1 - l.loss)
	independent := packets * (1 - correlation) / (1 + correlation)
	l.loss += deviations * math.Sqrt(l.loss*(1-l.loss)/independent)
	l.streak = min(packets, math.Log(badLuck)/math.Log(again))
	return l
}

// carry returns how long a link's rate takes over some bytes.
func carry(spec link.Spec, bytes int) time.Duration {
	if spec.Rate == 0 {
		return 0
	}
	return time.Duration(bytes) * 8 * time.Second / time.Duration(spec.Rate)
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
