package client

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// MaxCoast is how many ticks an entity flies on when the buffer runs dry. It bridges the far rate's gaps.
	MaxCoast = 9
	// bufferSlew is the share by which playback may run fast or slow, which the eye does not catch.
	bufferSlew = 0.05
	// likelyRun is the chance from which a run of losses is worth one more update of delay.
	likelyRun = 0.015
)

// interpolate returns where a track was at a moment, given the ticks between updates.
func (t *track) interpolate(at, interval model.FracTick) (model.Point, model.Angle) {
	n := 0
	for n < t.count-1 && model.FracTick(t.back(n).tick) > at {
		n++
	}
	from := t.back(n)
	elapsed := float64(at - model.FracTick(from.tick))
	switch {
	case elapsed <= 0, n == 0 && from.jump, n > 0 && t.back(n-1).jump:
		return from.pos, from.angle
	case n == 0:
		return from.pos.Add(t.velocity(0, 1).Scale(min(elapsed, MaxCoast))), from.angle
	}
	to := t.back(n - 1)
	span := float64(to.tick - from.tick)
	if idle := span - float64(interval); t.resting(n) && idle > 0 {
		// Nothing was sent while it rested, so it set off within the last update.
		elapsed, span = max(0, elapsed-idle), span-idle
	}
	share := elapsed / span
	return from.pos.Lerp(to.pos, share), from.angle + model.Angle(int32(float64(int16(to.angle-from.angle))*share))
}

// wantedBuffer returns how many updates behind the host playback should run: the
// trip, the next update and the jitter, and one more for each loss in a row that is likely.
func wantedBuffer(trip, jitter, interval time.Duration, loss float64) float64 {
	updates := 1 + float64(trip+2*jitter)/float64(interval)
	for chance := loss; chance > likelyRun && updates < protocol.MaxBuffer; chance *= loss {
		updates++
	}
	return max(protocol.MinBuffer, min(protocol.MaxBuffer, updates))
}
