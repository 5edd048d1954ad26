package client

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// maxSeenEvents bounds the memory used to deduplicate events. While the set is full, new deduplicated
// events are dropped. Filling it takes thousands of events a second.
const maxSeenEvents = 1 << 16

// errSettingsChanged means that a snapshot has different settings from the replica's.
// The caller must pass the snapshot to a new replica on the same connection.
var errSettingsChanged = errors.New("snapshot with different settings")

// Replica is a client's copy of the world, for one connection. All times are on the client's own clock.
type Replica struct {
	schema           *protocol.Schema
	rate             model.Rate
	maxExtrapolation float64 // in ticks
	conn             protocol.Conn
	observe          protocol.Observer
	hooks            protocol.Hooks
	welcome          protocol.Welcome
	settings         *protocol.Settings // points into welcome
	session          *session
	level            *protocol.Level

	// Each snapshot starts an epoch and resets these fields.
	newest     protocol.UnwrapBase // the newest epoch, tick and sequence number, for expanding the truncated values in headers
	stream     protocol.StreamState
	acks       ackTracker
	decoder    *motion.Decoder
	seenEvents map[eventID]bool

	entities  entityTable
	clock     clock
	predictor predictor
	input     any // the player's current input
	animation animation
	resync    resync
	uplink    uplink
	network   Network // LossDown covers only the earlier epochs

	applied      int64         // the number of messages applied, other than keepalives
	newestAt     time.Duration // when the update of newest.Tick arrived
	avatarTick   model.Tick    // of the last message that confirmed the avatar
	timeSyncTick model.Tick    // of the newest time sync

	// These are reused for every message.
	coder          wire.Coder
	message        protocol.Message
	receivedEvent  Received
	deliveredEvent EventDelivered
}

// eventID identifies a deduplicated game event.
type eventID struct {
	tick    model.Tick
	ordinal int
}

// NewReplica returns a replica that waits for its first snapshot.
func NewReplica(schema *protocol.Schema, conn protocol.Conn, observe protocol.Observer) *Replica {
	r := &Replica{schema: schema, rate: schema.TickRate, conn: conn, observe: observe, session: &session{}, input: schema.ZeroInput}
	r.maxExtrapolation = float64(protocol.MaxExtrapolation(r.rate))
	r.welcome.Seat = model.NoSeat
	r.settings = &r.welcome.Settings
	r.clock.rate = r.rate
	r.message.Schema = schema
	r.receivedEvent = Received{Message: &r.message, Replica: r}
	if schema.NewHooks != nil {
		r.hooks = schema.NewHooks(r)
	}
	if r.hooks.Event == nil {
		r.hooks.Event = r.animation.queueEvent
	}
	r.predictor = predictor{schema: schema, hooks: r.hooks, clock: &r.clock}
	return r
}

// Ready reports whether the first snapshot has arrived. Until then only the Receive methods have any effect.
func (r *Replica) Ready() bool { return r.newest.Epoch > 0 }

// Welcome returns the room, seat and settings that the host assigned.
func (r *Replica) Welcome() *protocol.Welcome { return &r.welcome }

// Global returns the game's global state as of the last stream message.
func (r *Replica) Global() any { return r.stream.Global }

func (r *Replica) isPlayer() bool { return r.welcome.Seat != model.NoSeat }

// ReceiveMessage applies a stream message, which is a snapshot or a delta. After an error the replica must be discarded.
func (r *Replica) ReceiveMessage(now time.Duration, b []byte) error {
	// Decode against a copy of the stream state, so that an ignored message changes nothing.
	m, stream := &r.message, r.stream
	m.Reset(protocol.Envelope{Channel: protocol.Stream})
	m.SetSize(b)
	m.CodeStream(r.coder.Read(b), &stream)
	snapshot := m.IsSnapshot()
	if snapshot {
		// A snapshot must have the global state, and an avatar exactly if the client has a seat.
		// A later snapshot may change the settings, but not the seat or the room.
		r.coder.Require(m.Epoch > 0 && m.Global.Present && m.Avatar.Present == (m.Welcome.Value.Seat != model.NoSeat))
		r.coder.Require(!r.Ready() || m.Welcome.Value.EqualExceptSettings(r.welcome))
	}
	r.coder.Require(r.Ready() || snapshot) // the first message must be a snapshot
	if err := r.coder.End(); err != nil {
		return err
	}
	if snapshot && m.Epoch <= r.newest.Epoch { // each snapshot has a higher epoch, so this snapshot is not new
		r.reportReceived(Duplicate, 0)
		return nil
	}
	if snapshot && r.Ready() && m.Welcome.Value.Settings != r.welcome.Settings {
		return errSettingsChanged
	}
	// The message is valid, so apply it.
	r.clock.advance(now)
	if err := cmp.Or(r.receiveLevel(now), r.receiveBatch()); err != nil {
		return err
	}
	r.stream = stream
	if snapshot {
		r.applySnapshot(now)
	} else {
		r.applyDelta(now)
	}
	if len(r.entities.list) > motion.MaxSlots {
		return fmt.Errorf("%w: more than %d entities", wire.ErrMalformed, motion.MaxSlots)
	}
	// Compare the result with the host's checksums, and report how much slower this message was than the fastest.
	r.checkEntityTable()
	r.checkHealth()
	r.reportReceived(Applied, max(0, now-r.rate.Time(m.Tick)-r.clock.minDown))
	return nil
}

// applySnapshot replaces the replica's state and starts a new epoch. Entities that are also
// in the snapshot keep their samples. Entities that are not in it are removed without a Killed call.
func (r *Replica) applySnapshot(now time.Duration) {
	m := &r.message
	first := !r.Ready()
	if first {
		r.join(now)
	}
	r.network.LossDown = r.downlinkLoss() // keep the total, because the ack tracker is about to be reset
	r.finishResync()
	// Reset everything that datagrams are decoded against, because the host has done the same.
	r.newest = protocol.UnwrapBase{Epoch: m.Epoch, EpochTick: m.Tick, Tick: m.Tick, Projectile: m.LastProjectile}
	r.acks = ackTracker{}
	r.decoder = motion.NewDecoder(protocol.MotionFormat(r.settings.Codec))
	r.seenEvents = map[eventID]bool{}
	r.newestAt = now
	r.network.NewestTick = m.Tick
	r.clock.addArrival(now, m.Tick)

	// Load the snapshot's contents. On the first snapshot, join has already taken the player's avatar.
	r.replaceEntities()
	r.applySamples(now)
	if r.hooks.Snapshot != nil {
		r.hooks.Snapshot(m.Global.Value)
	}
	r.applyEvents(now, Applied)
	if m.Avatar.Present && !first {
		r.confirmAvatar(now)
	}
}

// join initializes the state that depends on the first snapshot: the settings, the timers, the interpolation buffer
// and, for a player, the prediction of the avatar.
func (r *Replica) join(now time.Duration) {
	m := &r.message
	r.welcome = m.Welcome.Value
	r.uplink.sentAt = now
	// Without clock sync, the client counts the host's ticks from this snapshot.
	r.uplink.unsyncedOffset = r.rate.Time(m.Tick) - now
	r.animation.at = now
	r.animation.buffer = float64(r.settings.InterpBuffer)
	if m.Avatar.Present {
		r.predictor.start(&m.Avatar.Value, r.settings.MaxPrediction())
		r.avatarTick = m.Tick
		r.resumeInput(r.input)
	}
}

// applyDelta applies the spawns, despawns and field changes of a stream message. A change to an entity that was
// never spawned means that the client is out of sync. Losing extra health, such as armour, counts as being hurt.
func (r *Replica) applyDelta(now time.Duration) {
	m := &r.message
	for i := range m.Changes {
		change := &m.Changes[i]
		e := r.entities.byID[change.ID]
		spawned := e != nil && e.spawned
		switch {
		case change.Kind == protocol.KindSpawn:
			r.spawn(change)
		case change.Kind == protocol.KindDespawn:
			// Tell the game about a kill only if the entity has a position, at which the game can show an effect.
			if spawned && change.Killed && e.track.count > 0 && r.hooks.Killed != nil {
				r.hooks.Killed(now, &e.Sprite)
			}
			r.entities.despawn(change.ID, m.Tick, r.rate)
		case !spawned:
			r.needResync(protocol.UnknownID, change.ID)
		case r.schema.FieldsDiffer(&e.Fields, &change.Fields, change.Kind):
			extraHealthBefore := r.schema.RoleValue(model.ExtraHealthField, &e.Fields)
			r.schema.ApplyChange(change, &e.Fields)
			r.classify(e)
			if r.schema.RoleValue(model.ExtraHealthField, &e.Fields) < extraHealthBefore {
				e.HurtAt = now
			}
			r.observe(&FieldsChanged{m.Tick, change})
		}
	}
	r.entities.rebuildLists()
	r.applySamples(now)
}

// ReceiveDatagram decodes an update, and applies it unless it is stale, a duplicate or corrupt. A corrupt update makes
// the client request a snapshot. After an error the replica must be discarded.
func (r *Replica) ReceiveDatagram(now time.Duration, b []byte) error {
	m := &r.message
	m.Reset(protocol.Envelope{Channel: protocol.Datagram})
	m.SetSize(b)
	m.CodeHeader(r.coder.Read(b), &r.newest)
	if err := r.coder.Err(); err != nil {
		return err
	}
	result, err := r.decodeUpdate()
	if err != nil {
		return err
	}
	var late time.Duration
	if result.Used() || result == TooLate { // even a datagram that is too late to apply says how slow the link is
		r.clock.advance(now)
		late = r.clock.addArrival(now, m.Tick)
	}
	if result.Used() {
		r.applyUpdate(now, result)
		r.checkPassed(protocol.DatagramMismatch)
	}
	if result == Corrupt {
		r.needResync(protocol.DatagramMismatch, 0)
	}
	r.reportReceived(result, late)
	return nil
}

// decodeUpdate decodes the rest of a datagram, unless its header shows that the datagram must be dropped.
func (r *Replica) decodeUpdate() (ReceiveResult, error) {
	m := &r.message
	// The truncated tick wraps around much sooner than the sequence number, so a datagram that was
	// delayed for many seconds seems to be from the future. Its old sequence number gives it away.
	if r.Ready() && m.Acked > 0 && m.Seq < r.acks.newest && m.Tick > r.newest.Tick {
		m.Tick -= 1 << protocol.TickBits
	}
	// The host encoded the positions against the datagrams that arrived up to and including m.Acked.
	ackedCount := r.acks.arrival(m.Acked)
	switch {
	case !r.Ready() || m.Epoch != r.newest.Epoch || m.Tick <= r.newest.EpochTick || m.Seq < 1:
		return WrongEpoch, nil // it does not follow the snapshot that the client has
	case m.Acked > 0 && r.acks.arrivals == 0:
		return WrongEpoch, nil // nothing has been acked in this epoch, so only the epoch's low bits match
	case m.Tick < r.newest.Tick-protocol.MaxLateness || m.Seq <= r.acks.newest-protocol.AckWindow:
		return TooLate, nil // the samples that it was coded against may be gone
	case r.acks.arrival(m.Seq) > 0:
		return Duplicate, nil
	case m.Acked > 0 && ackedCount == 0:
		return TooLate, nil // that datagram is no longer remembered
	}
	m.CodeParts(&r.coder, &r.newest, &r.welcome)
	if err := r.coder.Err(); err != nil {
		return Corrupt, err
	}
	return r.decodeMotion(ackedCount), nil
}

// decodeMotion decodes a datagram's position samples and checksum, and records its arrival. The samples are deltas
// against the first ackedCount datagrams that arrived. A failure is Corrupt rather than an error: valid bytes decode to
// nonsense if the two ends disagree on those datagrams, and a new snapshot repairs that.
func (r *Replica) decodeMotion(ackedCount motion.Arrival) ReceiveResult {
	m, c := &r.message, &r.coder
	samples, err := r.decoder.Read(c, int64(m.Tick), ackedCount)
	m.Samples = append(m.Samples, samples...)
	if err != nil || !m.CodeTrailer(c) || c.End() != nil {
		return Corrupt
	}
	r.acks.add(m.Seq, m.Tick, ackedCount)
	// Store the samples for later deltas, and let the decoder drop the samples that no datagram can refer to any more.
	switch {
	case r.decoder.Accept(r.acks.arrivals, r.acks.oldestBaseline()) != nil:
		return Corrupt
	case m.Tick < r.newest.Tick:
		return AppliedLate
	default:
		return Applied
	}
}

// applyUpdate applies the contents of a decoded datagram: the time sync, positions, other players' coming moves,
// healths, events and the player's own avatar. Checksums are compared only if no newer datagram has arrived.
func (r *Replica) applyUpdate(now time.Duration, result ReceiveResult) {
	m := &r.message
	r.uplink.ackPending = true
	r.newest.Seq = r.acks.newest
	if m.Tick > r.newest.Tick {
		r.newest.Tick, r.newestAt = m.Tick, now
		r.forgetOldEvents()
		if r.hooks.Updated != nil {
			r.hooks.Updated(m.Tick)
		}
	}
	if !m.Keepalive {
		r.network.NewestTick = max(r.network.NewestTick, m.Tick)
	}
	if m.TimeSync.Present {
		r.updateUplinkStats(&m.TimeSync.Value)
	}
	// A reordered datagram must not take the clock back to an earlier clock epoch.
	if m.HasTimeSync() && (result == Applied || m.TimeSync.Value.ClockEpoch == r.clock.epoch) {
		r.clock.addTimeSync(now, m.Tick, &m.TimeSync.Value)
		r.network.TickTime = m.TimeSync.Value.TickTime
	}
	r.applySamples(now)
	if r.settings.LookAhead && !m.Keepalive {
		r.applyRelayedSteps(now)
	}
	r.applyHealths(now)
	r.applyEvents(now, result)
	if m.Avatar.Present && r.isPlayer() {
		r.confirmAvatar(now)
	}
	if m.StateChecksum.Present && result == Applied {
		r.checkState(m.StateChecksum.Value)
	}
	// A later datagram or stream message may have given the entities newer samples, or despawned them.
	if m.PositionChecksum.Present && result == Applied && r.stream.Tick <= m.Tick {
		r.checkPositions()
	}
}

// applySamples stores the position samples of the current message. When a sample moves an entity's extrapolated
// position, the change goes into the entity's error offset, so that the drawn position does not jump.
func (r *Replica) applySamples(now time.Duration) {
	m := &r.message
	at := r.correctionTime(now)
	extrapolating := r.settings.Smoothing == protocol.Extrapolate
	for i := range m.Samples {
		e := r.entities.findOrAdd(model.EntityID(m.Samples[i].ID), m.Tick)
		if e == nil {
			continue
		}
		tick := m.Tick
		if m.Channel == protocol.Stream {
			tick -= e.lookAhead // samples on the stream are of the present, even for a precomputed path
		}
		// Only an entity that is already being drawn has a position to keep continuous.
		keepContinuous := extrapolating && e.spawned && e.SampleTick > 0
		var before model.Point
		if keepContinuous {
			before = r.extrapolate(e, at)
		}
		newest := e.addSample(tick, &m.Samples[i])
		// The host sends no more samples once two equal samples are acked, whichever of them arrived first.
		// Refit the trajectory after a newest sample, or when the entity has come to rest.
		if (newest || e.track.resting(0)) && extrapolating && e.lookAhead == 0 {
			e.extrapolator.update(&e.track, r.maxExtrapolation)
		}
		if keepContinuous {
			e.errorOffset = e.errorOffset.Add(before.Sub(r.extrapolate(e, at)))
		}
		if s := e.track.back(0); newest && s.teleport { // a teleport is shown at once
			e.Pos, e.errorOffset = s.pos, model.Point{}
		}
	}
}

// applyHealths stores each health value in the current datagram that is newer than the entity's.
// A decrease marks the entity as hurt.
func (r *Replica) applyHealths(now time.Duration) {
	m := &r.message
	for _, h := range m.Healths {
		e := r.entities.findOrAdd(h.ID, m.Tick)
		if e == nil || m.Tick <= e.healthTick {
			continue
		}
		if h.Value < e.Health {
			e.HurtAt = now
		}
		if h.Value != e.Health {
			r.resync.pendingChecksum.Present = false // that checksum covers the earlier health
		}
		e.Health, e.healthTick = h.Value, m.Tick
	}
}

// applyEvents passes the current message's events to the game, except duplicates and late unreliable projectiles.
func (r *Replica) applyEvents(now time.Duration, result ReceiveResult) {
	for i, eventType := range r.schema.Events {
		for _, e := range r.message.Events[i] {
			switch eventType.Mode {
			case model.Deduplicated: // deliver it once; if the set is full, drop it rather than risk a repeat
				id := eventID{e.Tick, e.Ordinal}
				if r.seenEvents[id] || len(r.seenEvents) == maxSeenEvents {
					continue
				}
				r.seenEvents[id] = true
			case model.CreatesProjectile:
				// Later datagrams have only the low bits of projectile ids, so remember the newest id.
				r.newest.Projectile = max(r.newest.Projectile, e.Projectile)
				// Without reliable events, a projectile in a reordered datagram is dropped, as in a typical game.
				if result != Applied && !r.settings.ReliableEvents {
					continue
				}
			default: // the game copes with repeats of the other events
			}
			r.deliveredEvent = EventDelivered{e}
			r.observe(&r.deliveredEvent)
			r.hooks.Event(now, e)
		}
	}
}

// forgetOldEvents removes, about once a second, the events that are too old for the host to send again
// from the set that is used to detect repeats.
func (r *Replica) forgetOldEvents() {
	tick, second := r.newest.Tick, r.rate.Second()
	if tick%second != 0 {
		return
	}
	for id := range r.seenEvents {
		if id.tick < tick-protocol.MaxEventSeconds*second-protocol.MaxLateness {
			delete(r.seenEvents, id)
		}
	}
}

// reportReceived counts the current message if it was applied, and reports it to the observer.
func (r *Replica) reportReceived(result ReceiveResult, late time.Duration) {
	r.receivedEvent.Result, r.receivedEvent.Late = result, late
	if r.receivedEvent.appliedState() {
		r.applied++
	}
	r.observe(&r.receivedEvent)
}
