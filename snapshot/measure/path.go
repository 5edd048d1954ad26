package measure

import (
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/unit"
)

// path follows the way between a client and its host, over all of the client's connections.
type path struct {
	network     snapshot.Network // a copy, since another goroutine may ask for the figures
	earlier     connections
	timesInputs bool // inputs are for a tick, and so can be late
	lateAtStart snapshot.Loss

	heard        bool
	heardAt      time.Duration
	silenceDown  time.Duration // the longest that has ended
	first, fresh arrival       // of updates: the first, and that of the newest tick
}

// connections sums up what some connections have measured.
type connections struct {
	lossDown, lossUp, lateInputs snapshot.Loss
	silenceUp                    time.Duration
	measured                     bool
}

type arrival struct {
	at   time.Duration
	tick unit.Tick
}

func (p *path) total() connections {
	return connections{
		lossDown:   p.earlier.lossDown.Add(p.network.LossDown),
		lossUp:     p.earlier.lossUp.Add(p.network.LossUp),
		lateInputs: p.earlier.lateInputs.Add(p.network.LateInputs),
		silenceUp:  max(p.earlier.silenceUp, p.network.SilenceUp),
		measured:   p.earlier.measured || p.network.Measured,
	}
}

func (p *path) reconnect() {
	p.earlier = p.total()
	p.network = snapshot.Network{}
}

// endWarmUp leaves out the inputs that were late while the clock was still being set.
func (p *path) endWarmUp() { p.lateAtStart = p.total().lateInputs }

func (p *path) hear(now time.Duration, e *snapshot.Received) {
	// Silence counts from the first snapshot, which is the first message that can be used.
	if p.heard {
		p.silenceDown = max(p.silenceDown, now-p.heardAt)
	}
	p.heard = p.heard || e.Result.Used()
	p.heardAt = now
	if e.Channel != snapshot.Datagram || !e.Result.Used() || e.Tick <= p.fresh.tick {
		return
	}
	p.fresh = arrival{now, e.Tick}
	if p.first.tick == 0 {
		p.first = p.fresh
	}
}

// report puts the figures in a tally. A silence that has not ended counts as it stands.
func (p *path) report(now time.Duration, t *tally) {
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
	t.means[lossDown] = percent(total.lossDown)
	t.means[lossUp] = percent(total.lossUp)
	t.peaks[silenceUp] = Mean{milliseconds(total.silenceUp), 1}
	if p.timesInputs {
		t.means[lateInputs] = percent(total.lateInputs.Since(p.lateAtStart))
	}
}

func percent(loss snapshot.Loss) Mean { return Mean{100 * loss.Share(), 1} }
