package client

import (
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// ReceiveDatagram applies an update. After an error, close the connection.
func (r *Replica) ReceiveDatagram(now time.Duration, b []byte) error {
	m := &r.message
	m.Reset(protocol.Envelope{Channel: protocol.Datagram})
	m.SetSize(b)
	m.CodeHeader(r.coder.Read(b), &r.near)
	if err := r.coder.Err(); err != nil {
		return err
	}
	fate, err := r.decodeUpdate()
	if err != nil {
		return err
	}
	var late time.Duration
	if fate.Used() || fate == TooLate {
		r.clock.advance(now)
		late = r.clock.hear(now, m.Tick)
	}
	if fate.Used() {
		r.applyUpdate(now, fate)
		r.passed(protocol.DatagramMismatch)
	}
	if fate == Corrupt {
		r.need(protocol.DatagramMismatch, 0)
	}
	r.tellFate(fate, late)
	return nil
}

// decodeUpdate reads the rest of a datagram, unless its header shows that it is of no use.
func (r *Replica) decodeUpdate() (ReceiveResult, error) {
	m, c := &r.message, &r.coder
	// The tick's short form wraps long before the seq's, so one that has queued for many seconds reads as one to come.
	if r.Ready() && m.Acked > 0 && m.Seq < r.received.newest && m.Tick > r.near.Tick {
		m.Tick -= 1 << protocol.TickBits
	}
	switch {
	case !r.Ready() || m.Epoch != r.near.Epoch || m.Tick <= r.near.EpochTick || m.Seq < 1:
		return WrongEpoch, nil
	case m.Acked > 0 && r.received.arrivals == 0:
		return WrongEpoch, nil // only the low bits are alike: nothing of this epoch has been acked
	case m.Tick < r.near.Tick-protocol.MaxLateness || m.Seq <= r.received.newest-protocol.AckWindow:
		return TooLate, nil
	case r.received.arrival(m.Seq) > 0:
		return Duplicate, nil
	}
	state := r.received.arrival(m.Acked)
	if m.Acked > 0 && state == 0 {
		return TooLate, nil
	}
	m.CodeParts(c, &r.near, &r.welcome)
	if err := c.Err(); err != nil {
		return Corrupt, err
	}
	return r.decodeMotion(state), nil
}

// decodeMotion finds no fault malformed: against the wrong baseline good bytes read as nonsense, and a snapshot cures that.
func (r *Replica) decodeMotion(state motion.Arrival) ReceiveResult {
	m, c := &r.message, &r.coder
	samples, err := r.decoder.Read(c, int64(m.Tick), state)
	m.Samples = append(m.Samples, samples...)
	if err != nil || !m.CodeTrailer(c) || c.End() != nil {
		return Corrupt
	}
	r.received.accept(m.Seq, m.Tick, state)
	switch {
	case r.decoder.Accept(r.received.arrivals, r.received.oldestState()) != nil:
		return Corrupt
	case m.Tick < r.near.Tick:
		return AppliedLate
	default:
		return Applied
	}
}

func (r *Replica) applyUpdate(now time.Duration, fate ReceiveResult) {
	m := &r.message
	r.uplink.ackOwed = true
	r.near.Seq = r.received.newest
	if m.Tick > r.near.Tick {
		r.near.Tick, r.newestAt = m.Tick, now
		r.heard.forget(m.Tick, r.rate)
		if r.hooks.Updated != nil {
			r.hooks.Updated(m.Tick)
		}
	}
	if !m.Keepalive {
		r.counts.stateTick = max(r.counts.stateTick, m.Tick)
	}
	r.applyEcho(now, fate)
	r.applySamples(now)
	if m.Relayed.Present {
		r.applyCourses(now)
	}
	r.applyHealths(now)
	r.applyEvents(now, fate)
	if m.Avatar.Present && r.isPlayer() {
		r.confirmAvatar(now)
	}
	if m.StateChecksum.Present && fate == Applied {
		r.checkWorld(&m.StateChecksum.Value)
	}
}

func (r *Replica) applyEcho(now time.Duration, fate ReceiveResult) {
	m := &r.message
	if m.TimeSync.Present {
		r.counts.echoed.hear(m.Tick, &m.TimeSync.Value, r.uplink.datagram.Number)
	}
	if m.HasTimeSync() && (fate == Applied || m.TimeSync.Value.ClockEpoch == r.clock.era) {
		r.clock.hearEcho(now, m.Tick, &m.TimeSync.Value)
		r.counts.tickTime = m.TimeSync.Value.TickTime
	}
}

// applySamples files those of an update or of a stream message. A new guess takes over from the old one by an ease.
func (r *Replica) applySamples(now time.Duration) {
	m := &r.message
	moment, guessing := r.easeMoment(now), r.settings.Smoothing == protocol.Extrapolate
	for i := range m.Samples {
		e := r.entities.mention(model.EntityID(m.Samples[i].ID), m.Tick)
		if e == nil {
			continue
		}
		tick := m.Tick
		if m.Channel == protocol.Stream {
			tick -= e.ahead
		}
		shown := guessing && e.spawned && e.SampleTick > 0
		var before model.Point
		if shown {
			before = r.guess(e, moment)
		}
		newest := e.addSample(tick, &m.Samples[i])
		if newest && guessing && e.ahead == 0 {
			e.forecast.update(&e.track, r.maxAhead)
		}
		if shown {
			e.ease = e.ease.Add(before.Sub(r.guess(e, moment)))
		}
		if fix := e.track.back(0); newest && fix.jump {
			e.Pos, e.ease = fix.pos, model.Point{}
		}
	}
}

func (r *Replica) applyHealths(now time.Duration) {
	m := &r.message
	for _, h := range m.Healths {
		e := r.entities.mention(h.ID, m.Tick)
		if e == nil || m.Tick <= e.healthTick {
			continue
		}
		if h.Value < e.Health {
			e.HurtAt = now
		}
		if h.Value != e.Health {
			r.resync.awaited.Present = false // it no longer has the health of that tick
		}
		e.Health, e.healthTick = h.Value, m.Tick
	}
}

func (r *Replica) applyEvents(now time.Duration, fate ReceiveResult) {
	for i, traits := range r.schema.Events {
		for _, e := range r.message.Events[i] {
			wanted := true
			switch traits.Mode {
			case model.Deduplicated:
				wanted = r.heard.isNews(&e)
			case model.CreatesProjectile:
				r.near.Projectile = max(r.near.Projectile, e.Projectile)
				// Those that are sent once are ordered, as a typical game's spawns are: the late ones are dropped.
				wanted = fate == Applied || r.settings.ReliableEvents
			default:
			}
			if wanted && r.hooks.Event != nil {
				r.hooks.Event(now, e)
			}
		}
	}
}

// confirmAvatar checks the prediction against the host's avatar. A correction snaps the state and eases the picture.
func (r *Replica) confirmAvatar(now time.Duration) {
	m, p := &r.message, &r.predictor
	own := &m.Avatar.Value
	if m.Tick <= r.avatarTick || own.Stamp < p.confirmed {
		return
	}
	r.avatarTick = m.Tick
	moment := r.InputTime(now)
	before, _ := p.at(moment, r.controls)
	resets := r.schema.Teleports(own.State)
	wasReset := r.schema.Teleports(p.avatar()) != resets
	predicted := p.confirm(own)
	after, _ := p.at(moment, r.controls)

	ease := &r.animation.avatarEase
	*ease = ease.Add(before.Sub(after))
	if wasReset {
		*ease = model.Point{}
	}
	if predicted == nil || r.schema.Teleports(predicted) != resets {
		return
	}
	guessed, _ := r.schema.Pose(predicted)
	confirmed, _ := r.schema.Pose(own.State)
	if guessed != confirmed {
		r.observe(&Corrected{m.Tick, guessed, confirmed})
	}
}
