package client

import (
	"cmp"
	"slices"
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// TrackLength is how many samples are kept for each entity. It exceeds the longest interpolation buffer.
	TrackLength = 16
	// despawnMemory is the least time for which a despawn is remembered: much longer than a datagram can be late
	// and still be applied.
	despawnMemory = 10 * time.Second
	// maxDespawns bounds the number of despawns in each of despawnLog's two generations.
	maxDespawns = 1 << 17
)

// entity is the client's state for one entity.
type entity struct {
	model.Sprite // the position and angle of the last frame, and the newest health and fields

	spawned    bool       // its spawn has arrived on the stream; until then the entity is not drawn
	seenAt     model.Tick // the tick of the first message that mentioned the entity
	healthTick model.Tick // the tick that Health is from
	// lookAhead is 0 unless the entity's path is precomputed. Then each sample is
	// the position that the entity will have lookAhead ticks after the sample's tick.
	lookAhead model.Tick
	partner   model.Seat // the other player whose avatar this entity is, or NoSeat
	// errorOffset is added to the extrapolated position. It hides a correction at first, and then decays to zero.
	errorOffset model.Point

	step         protocol.EntityStep // nil unless the entity's kind has a step function
	stepped      steppedPose
	segment      segment               // the cached piece of a precomputed path
	relayed      protocol.RelayedSteps // a partner's next steps
	track        track
	extrapolator extrapolator
}

// addSample stores a position sample, and reports whether it is the entity's newest.
// It discards the entity's cached piece of path if the sample affects that piece.
func (e *entity) addSample(tick model.Tick, s *motion.Sample) bool {
	newest := e.track.add(tick, s)
	// After an outage, the next sample of a precomputed path is far away. As a teleport, it would
	// leave the entity frozen until the sample's time, so move the entity there along a curve.
	if newest && e.lookAhead > 0 && e.track.count > 1 && e.track.ticksBetween(0, 1) > float64(e.lookAhead) {
		e.track.back(0).teleport = false
	}
	// lookAhead is nonzero only for a path that is sent in advance, whose samples are that many ticks in the future.
	e.SampleTick = e.track.back(0).tick + e.lookAhead
	if tick <= e.segment.dependsUpTo {
		e.segment = segment{}
	}
	return newest
}

// entityTable holds the entities that the client knows of.
// Datagrams can arrive before the stream, so an entity may have samples before it is spawned.
type entityTable struct {
	byID     map[model.EntityID]*entity
	list     []*entity // the spawned entities, by increasing id
	pending  []*entity // the entities that a datagram has mentioned but the stream has not spawned
	despawns despawnLog
	dirty    bool // list and pending need rebuildLists
}

// add creates an entity and indexes it by id. The caller must add it to the spawned list or to the pending list.
func (t *entityTable) add(id model.EntityID, tick model.Tick) *entity {
	e := &entity{Sprite: model.Sprite{ID: id}, seenAt: tick, partner: model.NoSeat}
	t.byID[id] = e
	return e
}

// findOrAdd returns the entity that a message of the given tick refers to, adding it as pending if it is unknown.
// It returns nil if the entity has been despawned since that tick, or if too many entities are pending.
func (t *entityTable) findOrAdd(id model.EntityID, tick model.Tick) *entity {
	e := t.byID[id]
	if e != nil && tick >= e.seenAt { // an older message may be about an earlier entity with the same id
		return e
	}
	if tick < t.despawns.lastTick(id) {
		return nil
	}
	// The limit keeps a faulty host from filling memory with entities that it never spawns.
	if e == nil && len(t.pending) < motion.MaxSlots {
		e = t.add(id, tick)
		t.pending = append(t.pending, e)
	}
	return e
}

// spawn applies a spawn from the current message. The entity may already exist, with positions and a newer health,
// because datagrams can arrive before the stream. Call rebuildLists after a batch of spawns and despawns.
func (r *Replica) spawn(change *protocol.Change) {
	t, tick := &r.entities, r.message.Tick
	e := t.byID[change.ID]
	if e == nil {
		e = t.add(change.ID, tick)
	}
	if !e.spawned {
		e.spawned = true
		t.list = append(t.list, e)
		t.dirty = true
	}
	e.Fields = change.Fields
	r.classify(e)
	// Keep a newer health that a datagram has already delivered.
	if tick >= e.healthTick {
		e.Health, e.healthTick = change.Health, tick
	}
}

// classify works out from an entity's fields whether it has a step function or a precomputed path, and whether it is
// another player's avatar.
func (r *Replica) classify(e *entity) {
	e.step, e.stepped = r.schema.StepOf(&e.Fields), steppedPose{}
	if r.settings.LookAhead && r.schema.IsPrecomputed(&e.Fields) {
		e.lookAhead = r.schema.LookAhead
	}
	// SeatOf is the game's function, so its result may be out of range.
	e.partner = r.schema.AvatarSeat(e.ID, &e.Fields)
	if e.partner == r.welcome.Seat || e.partner < 0 || int(e.partner) >= r.schema.Seats {
		e.partner = model.NoSeat
	}
}

// despawn removes an entity, and remembers the tick so that late datagrams do not add the entity again.
func (t *entityTable) despawn(id model.EntityID, tick model.Tick, rate model.Rate) {
	t.despawns.add(id, tick, rate)
	e := t.byID[id]
	if e == nil {
		return
	}
	t.remove(e)
	// A sample or a health that is newer than the despawn means that the id has come back. Keep it for the coming spawn.
	sampled := e.track.count > 0 && e.track.back(0).tick >= tick
	if !sampled && e.healthTick < tick {
		return
	}
	reused := t.add(id, e.healthTick)
	reused.Health, reused.healthTick = e.Health, e.healthTick
	if sampled {
		*reused = *e
		reused.seenAt = e.track.back(0).tick
	}
	t.pending = append(t.pending, reused)
}

// remove deletes an entity from the index. It stays in the lists until the next rebuildLists.
func (t *entityTable) remove(e *entity) {
	e.spawned = false
	delete(t.byID, e.ID)
	t.dirty = true
}

// rebuildLists brings the two lists up to date after spawns and despawns. The main list is left with only the spawned
// entities, sorted by id. The pending list keeps only the entities that are still waiting for their spawns.
func (t *entityTable) rebuildLists() {
	if !t.dirty {
		return
	}
	t.dirty = false
	t.list = slices.DeleteFunc(t.list, func(e *entity) bool { return !e.spawned })
	slices.SortFunc(t.list, func(a, b *entity) int { return cmp.Compare(a.ID, b.ID) })
	t.pending = slices.DeleteFunc(t.pending, func(e *entity) bool { return e.spawned || t.byID[e.ID] != e })
}

// replaceEntities rebuilds the entity table from the current message, which is a snapshot.
// Entities that were already known keep their samples.
func (r *Replica) replaceEntities() {
	t, spawns := &r.entities, r.message.Changes
	old := t.byID
	*t = entityTable{byID: make(map[model.EntityID]*entity, len(spawns))}
	for i := range spawns {
		if e := old[spawns[i].ID]; e != nil && t.byID[e.ID] == nil {
			e.spawned = false // so that spawn adds it to the new list
			t.byID[e.ID] = e
		}
		r.spawn(&spawns[i])
	}
	t.rebuildLists()
}

// despawnLog remembers the ticks of recent despawns, in two generations. The zero value is ready to use.
type despawnLog struct {
	recent, older map[model.EntityID]model.Tick
	recentSince   model.Tick
}

// add records a despawn. To bound memory, once the recent generation is full or despawnMemory old, it becomes
// the older generation, and the previous older generation is forgotten.
func (d *despawnLog) add(id model.EntityID, tick model.Tick, rate model.Rate) {
	if d.recent == nil || len(d.recent) >= maxDespawns || rate.Time(tick-d.recentSince) > despawnMemory {
		*d = despawnLog{recent: map[model.EntityID]model.Tick{}, older: d.recent, recentSince: tick}
	}
	d.recent[id] = tick
}

// lastTick returns the tick of an entity's last remembered despawn, or 0.
func (d *despawnLog) lastTick(id model.EntityID) model.Tick { return max(d.recent[id], d.older[id]) }

// sample is an entity's position and angle on one tick.
type sample struct {
	tick     model.Tick
	pos      model.Point
	angle    model.Angle
	teleport bool // the entity did not move here continuously from the previous sample, or there is no previous sample
}

// track holds an entity's newest samples, sorted by tick. The zero value is ready to use.
// Its methods index samples from the newest: sample 0 is the newest, and sample n+1 precedes sample n.
type track struct {
	ring  [TrackLength]sample
	head  uint // the number of samples ever added
	count int  // the number of samples in the ring
}

// back returns sample n, where sample 0 is the newest.
func (t *track) back(n int) *sample { return &t.ring[(t.head-1-uint(n))%TrackLength] }

// countAfter returns the number of samples that are later than the given time.
// That is also the index of the newest sample at or before that time, if there is such a sample.
func (t *track) countAfter(at model.FracTick) (n int) {
	for n < t.count && model.FracTick(t.back(n).tick) > at {
		n++
	}
	return n
}

// add inserts a sample in tick order, and reports whether it is the newest.
// It ignores a sample whose tick is already present or is too old to fit.
func (t *track) add(tick model.Tick, s *motion.Sample) bool {
	n := t.countAfter(model.FracTick(tick))
	if n == TrackLength || n < t.count && t.back(n).tick == tick {
		return false
	}
	t.head++
	t.count = min(t.count+1, TrackLength)
	// Move the n later samples up by one place, to open a gap for this sample.
	for i := range n {
		*t.back(i) = *t.back(i + 1)
	}
	added := t.back(n)
	*added = sample{tick: tick, pos: protocol.FromTenths(s.X, s.Y), angle: model.Angle(s.Angle) * model.CoarseStep}
	added.teleport = t.isTeleport(n)
	if n > 0 { // the following sample now has a different predecessor
		t.back(n - 1).teleport = t.isTeleport(n - 1)
	}
	return n == 0
}

// isTeleport reports whether sample n is far both from the previous sample and from where
// the entity's previous velocity would have taken it. The oldest sample counts as a teleport,
// and so does a long step with no earlier velocity to explain it. Sample 0 is the newest.
func (t *track) isTeleport(n int) bool {
	if n+1 >= t.count {
		return true
	}
	moved := t.back(n).pos.Sub(t.back(n + 1).pos)
	if moved.Dot(moved) <= protocol.TeleportPixels*protocol.TeleportPixels {
		return false
	}
	if n+2 >= t.count {
		return true
	}
	// The move is long, but it is no teleport if the previous velocity explains it.
	expected := t.velocity(n+1, n+2).Scale(t.ticksBetween(n, n+1))
	return moved.Sub(expected).Len() > protocol.TeleportPixels
}

// ticksBetween returns the time between the samples with the given indexes.
func (t *track) ticksBetween(newer, older int) float64 {
	return float64(t.back(newer).tick - t.back(older).tick)
}

// velocity returns the mean velocity, in pixels per tick, between the samples with the given indexes.
func (t *track) velocity(newer, older int) model.Point {
	a, b := t.back(newer), t.back(older)
	if a == b {
		return model.Point{}
	}
	return a.pos.Sub(b.pos).Scale(1 / float64(a.tick-b.tick))
}

// resting reports whether sample n, counted back from the newest, has the same position as the sample before it.
// The host signals that an entity has stopped by repeating its position, and then sends no more samples.
func (t *track) resting(n int) bool { return n+1 < t.count && t.back(n).pos == t.back(n+1).pos }
