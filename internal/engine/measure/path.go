package measure

import (
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// linkStats follows the way between a client and its host, over all of the client's connections.
type linkStats struct {
	network     client.Network // a copy, since another goroutine may ask for the figures
	earlier     connectionTotals
	timesInputs bool // inputs are for a tick, and so can be late
	lateAtStart client.Loss

	heard        bool
	heardAt      time.Duration
	silenceDown  time.Duration // the longest that has ended
	first, fresh arrival       // of updates: the first, and that of the newest tick
}

// connectionTotals sums up what some connections have measured.
type connectionTotals struct {
	lossDown, lossUp, lateInputs client.Loss
	silenceUp                    time.Duration
	measured                     bool
}

type arrival struct {
	at   time.Duration
	tick model.Tick
}

func (p *linkStats) total() connectionTotals {
	return connectionTotals{
		lossDown:   p.earlier.lossDown.Add(p.network.LossDown),
		lossUp:     p.earlier.lossUp.Add(p.network.LossUp),
		lateInputs: p.earlier.lateInputs.Add(p.network.LateInputs),
		silenceUp:  max(p.earlier.silenceUp, p.network.SilenceUp),
		measured:   p.earlier.measured || p.network.Measured,
	}
}

func (p *linkStats) reconnect() {
	p.earlier = p.total()
	p.network = client.Network{}
}

// endWarmUp leaves out the inputs that were late while the clock was still being set.
func (p *linkStats) endWarmUp() { p.lateAtStart = p.total().lateInputs }

func (p *linkStats) hear(now time.Duration, e *client.Received) {
	// Silence counts from the first snapshot, which is the first message that can be used.
	if p.heard {
		p.silenceDown = max(p.silenceDown, now-p.heardAt)
	}
	p.heard = p.heard || e.Result.Used()
	p.heardAt = now
	if e.Channel != protocol.Datagram || !e.Result.Used() || e.Tick <= p.fresh.tick {
		return
	}
	p.fresh = arrival{now, e.Tick}
	if p.first.tick == 0 {
		p.first = p.fresh
	}
}

// report puts the figures in a tally. A silence that has not ended counts as it stands.
func (p *linkStats) report(now time.Duration, t *tally) {
	if p.heard {
		t.peaks[silenceDown] = Mean{milliseconds(max(p.silenceDown, now-p.heardAt)), 1}
	}
	if p.fresh.at > p.first.at {
		t.means[tickRate] = Mean{float64(p.fresh.tick - p.first.tick), (p.fresh.at - p.first.at).Seconds()}
	}
	total := p.total()
	if !total.measured {
		return
	}
	t.means[lossDown] = lossPercent(total.lossDown)
	t.means[lossUp] = lossPercent(total.lossUp)
	t.peaks[silenceUp] = Mean{milliseconds(total.silenceUp), 1}
	if p.timesInputs {
		t.means[lateInputs] = lossPercent(total.lateInputs.Since(p.lateAtStart))
	}
}

func lossPercent(loss client.Loss) Mean { return Mean{100 * loss.Fraction(), 1} }
