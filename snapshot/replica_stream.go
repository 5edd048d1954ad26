package snapshot

import (
	"fmt"
	"time"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// ReceiveMessage applies a bulletin or a snapshot. After an error, close the connection.
func (r *Replica) ReceiveMessage(now time.Duration, b []byte) error {
	m, stream := &r.message, r.stream
	m.reset(Envelope{Carrier: Stream})
	m.measure(b)
	m.codeStream(r.coder.Read(b), &stream)
	if m.IsSnapshot() {
		r.coder.Require(m.Epoch > 0 && m.round.present && m.ship.present == (m.welcome.value.Seat != world.NoSeat))
		r.coder.Require(!r.Ready() || m.welcome.value == r.welcome)
	}
	r.coder.Require(r.Ready() || m.IsSnapshot())
	if err := r.coder.End(); err != nil {
		return err
	}
	if m.IsSnapshot() && m.Epoch <= r.near.epoch {
		r.report(Duplicate, 0)
		return nil
	}
	r.clock.advance(now)
	if m.IsSnapshot() {
		r.applySnapshot(now)
	} else {
		r.applyBulletin(now)
	}
	r.stream = stream
	if len(r.entities.roster) > motion.MaxSlots {
		return fmt.Errorf("%w: more than %d entities", wire.ErrMalformed, motion.MaxSlots)
	}
	r.checkRoster(now)
	r.checkHealth()
	r.report(Applied, max(0, now-world.Clock.Time(m.Tick)-r.clock.bestDown))
	return nil
}

func (r *Replica) applyBulletin(now time.Duration) {
	m := &r.message
	for i := range m.Changes {
		change := &m.Changes[i]
		e := r.entities.byID[change.ID]
		switch {
		case change.Kind == KindSpawn:
			r.entities.spawn(change, m.Tick)
		case change.Kind == KindDespawn:
			if e != nil && e.spawned && change.Killed {
				r.picture.addDeath(e, now)
			}
			r.entities.despawn(change.ID, m.Tick)
		case e == nil || !e.spawned:
			r.need(UnknownID, change.ID)
		case differ(&e.traits, &change.Traits, change.Kind):
			if change.Kind == KindShield && change.Traits.Shield < e.traits.Shield {
				e.hurtUntil = now + hurtTime
			}
			change.applyTo(&e.traits)
			r.observe(&Changed{m.Tick, change})
		}
	}
	r.entities.settle()
}

// checkRoster looks for signs that the stream and the replica disagree.
//
// Datagrams overtake the stream, so an unknown id has a grace: it lasts until the
// stream has reached the tick on which the id was seen, however long that takes.
func (r *Replica) checkRoster(now time.Duration) {
	m := &r.message
	if id := r.entities.overdue(m.Tick); id != 0 {
		r.need(UnknownID, id)
	}
	if !m.checksum.present {
		return
	}
	sum := roundSum(r.stream.round)
	for _, e := range r.entities.roster {
		sum.add(e.id, &e.traits)
	}
	switch want := m.checksum.value; {
	case sum.entities < want.entities:
		r.need(UnknownID, 0)
	case sum != want:
		r.need(RosterMismatch, 0)
	case r.welcome.Scenario == world.Tour && !r.drilled && !r.wanted.present && now >= r.joinedAt+drillAfter:
		// Only now, or the snapshot could heal a desync that no checksum has seen.
		r.drilled = true
		r.need(Drill, 0)
	default:
		r.passed(UnknownID)
		r.passed(RosterMismatch)
	}
}

// applySnapshot starts an epoch. It fires no effects, and keeps the tracks of entities that stay.
func (r *Replica) applySnapshot(now time.Duration) {
	m := &r.message
	first := !r.Ready()
	if first {
		r.join(now)
	} else {
		r.downLoss = r.lossSoFar()
	}
	if r.asked {
		resynced := Resynced{r.wanted.value, m.Tick, r.Differences(m.spawns)}
		r.observe(&resynced)
		r.unproven = some(resynced)
	}
	r.awaited.present = false
	r.wanted.present, r.asked = false, false
	r.near = landmarks{epoch: m.Epoch, epochTick: m.Tick, tick: m.Tick, volley: m.lastVolley}
	r.inbox, r.decoder, r.newestAt = &inbox{}, motion.NewDecoder(r.settings.Codec.format()), now
	r.stateTick = m.Tick
	r.clock.hear(now, m.Tick)

	r.entities.replace(m.Changes, m.Tick)
	r.applySamples(now)
	r.shots.list = r.shots.list[:0]
	if m.round.value.Number != r.stream.round.Number {
		// A new round starts the cooldowns afresh, so its first laser must not be taken for the last one again.
		r.shots.lasers = [world.Seats]shownLaser{}
	}
	for i := range m.Volleys {
		r.shots.addVolley(&m.Volleys[i], m.Tick)
	}
	if m.ship.present && !first {
		r.confirmShip(now)
	}
}

func (m *Message) spawns(yield func(world.EntityID, *world.Traits) bool) {
	for i := 0; i < len(m.Changes) && yield(m.Changes[i].ID, &m.Changes[i].Traits); {
		i++
	}
}

func (r *Replica) join(now time.Duration) {
	m := &r.message
	r.welcome, r.joinedAt, r.uplinkedAt, r.origin = m.welcome.value, now, now, world.Clock.Time(m.Tick)-now
	r.picture.animatedAt, r.picture.buffer = now, float64(r.settings.InterpBuffer)
	if !m.ship.present {
		return
	}
	r.predictor.start(&m.ship.value)
	r.controls.Presses, r.shipTick = m.ship.value.Presses, m.Tick
	r.predictor.reach = r.settings.PredictionReach()
}
