package client

import (
	"errors"
	"fmt"
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// ErrSettingsChanged says that a snapshot has other settings than the replica. Give it to a new one, on the same connection.
var ErrSettingsChanged = errors.New("snapshot with other settings")

// ReceiveMessage applies a delta or a snapshot. After an error other than [ErrSettingsChanged], close the connection.
func (r *Replica) ReceiveMessage(now time.Duration, b []byte) error {
	m, stream := &r.message, r.stream
	m.Reset(protocol.Envelope{Channel: protocol.Stream})
	m.SetSize(b)
	m.CodeStream(r.coder.Read(b), &stream)
	if m.IsSnapshot() {
		r.coder.Require(m.Epoch > 0 && m.Global.Present && m.Avatar.Present == (m.Welcome.Value.Seat != model.NoSeat))
		r.coder.Require(!r.Ready() || m.Welcome.Value.EqualExceptSettings(r.welcome))
	}
	r.coder.Require(r.Ready() || m.IsSnapshot())
	if err := r.coder.End(); err != nil {
		return err
	}
	if m.IsSnapshot() && m.Epoch <= r.near.Epoch {
		r.tellFate(Duplicate, 0)
		return nil
	}
	if m.IsSnapshot() && r.Ready() && m.Welcome.Value.Settings != r.welcome.Settings {
		return ErrSettingsChanged
	}
	r.clock.advance(now)
	r.stream = stream
	if m.IsSnapshot() {
		r.applySnapshot(now)
	} else {
		r.applyDelta(now)
	}
	if len(r.entities.roster) > motion.MaxSlots {
		return fmt.Errorf("%w: more than %d entities", wire.ErrMalformed, motion.MaxSlots)
	}
	r.checkRoster()
	r.checkHealth()
	r.tellFate(Applied, max(0, now-r.rate.Time(m.Tick)-r.clock.bestDown))
	return nil
}

func (r *Replica) applyDelta(now time.Duration) {
	m := &r.message
	for i := range m.Changes {
		change := &m.Changes[i]
		e := r.entities.byID[change.ID]
		known := e != nil && e.spawned
		switch {
		case change.Kind == protocol.KindSpawn:
			r.entities.spawn(change, m.Tick, r.classify)
		case change.Kind == protocol.KindDespawn:
			if known && change.Killed && e.track.count > 0 && r.hooks.Killed != nil {
				r.hooks.Killed(now, &e.Sprite)
			}
			r.entities.despawn(change.ID, m.Tick, r.rate)
		case !known:
			r.need(protocol.UnknownID, change.ID)
		case r.schema.FieldsDiffer(&e.Fields, &change.Fields, change.Kind):
			shield := r.schema.RoleValue(model.ExtraHealthField, &e.Fields)
			r.schema.ApplyChange(change, &e.Fields)
			r.classify(e)
			if r.schema.RoleValue(model.ExtraHealthField, &e.Fields) < shield {
				e.HurtAt = now
			}
			r.observe(&FieldsChanged{m.Tick, change})
		}
	}
	r.entities.settle()
	r.applySamples(now)
}

// checkRoster looks for signs that the stream and the replica disagree.
//
// Datagrams overtake the stream, so an unknown id has a grace: it lasts until the
// stream has reached the tick on which the id was seen, however long that takes.
func (r *Replica) checkRoster() {
	m := &r.message
	if id := r.entities.overdue(m.Tick); id != 0 {
		r.need(protocol.UnknownID, id)
	}
	if !m.TableChecksum.Present {
		return
	}
	r.counts.rosterSums++
	sum := r.schema.NewTableChecksum(r.stream.Global)
	for _, e := range r.entities.roster {
		r.schema.AddToChecksum(&sum, e.ID, &e.Fields)
	}
	switch {
	case sum.Entities < m.TableChecksum.Value.Entities:
		r.need(protocol.UnknownID, 0)
	case sum != m.TableChecksum.Value:
		r.need(protocol.EntityTableMismatch, 0)
	default:
		r.passed(protocol.UnknownID)
		r.passed(protocol.EntityTableMismatch)
	}
}

// applySnapshot starts an epoch. It tells of no kills, and keeps the tracks of entities that stay.
func (r *Replica) applySnapshot(now time.Duration) {
	m := &r.message
	first := !r.Ready()
	if first {
		r.join(now)
	} else {
		r.counts.lossDown = r.lossSoFar()
	}
	r.answered()
	r.near = protocol.UnwrapBase{Epoch: m.Epoch, EpochTick: m.Tick, Tick: m.Tick, Projectile: m.LastProjectile}
	r.received = &receivedDatagrams{}
	r.decoder = motion.NewDecoder(protocol.MotionFormat(r.settings.Codec))
	r.heard = heardEvents{}
	r.newestAt = now
	r.counts.stateTick = m.Tick
	r.clock.hear(now, m.Tick)

	r.entities.replace(m.Changes, m.Tick, r.classify)
	r.applySamples(now)
	if r.hooks.Snapshot != nil {
		r.hooks.Snapshot(m.Global.Value)
	}
	r.applyEvents(now, Applied)
	if m.Avatar.Present && !first {
		r.confirmAvatar(now)
	}
}

func (r *Replica) join(now time.Duration) {
	m := &r.message
	r.welcome = m.Welcome.Value
	r.uplink.sentAt = now
	r.uplink.origin = r.rate.Time(m.Tick) - now
	r.animation.at = now
	r.animation.buffer = float64(r.settings.InterpBuffer)
	if !m.Avatar.Present {
		return
	}
	r.predictor.start(&m.Avatar.Value)
	r.predictor.reach = r.settings.MaxPrediction()
	r.avatarTick = m.Tick
	r.Resume(r.controls)
}
