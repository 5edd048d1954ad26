package host

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// entityTable is the host's copy of the entities that the stream has described to one client. The stream carries the
// difference between the table and the frame, so the client catches up however the world changed.
type entityTable struct {
	schema *protocol.Schema
	// predicted is the seat whose avatar needs no samples, because this client predicts it.
	predicted    model.Seat
	lookAhead    bool
	entries      []tableEntry // by rising id
	spare        []tableEntry // reused by sync
	checksumTick model.Tick   // when the table's checksum was last sent
	err          error        // set if the world has changed a constant field

	pathsDue       bool           // precomputed paths are due for a sample, and no update has had space for all of them yet
	healthDue      bool           // the next update should send health
	pendingHealths int            // how many entries have healthPending set
	unackedLeftOut bool           // an unacked health did not fit in the last datagram
	healthFrom     model.EntityID // where the next datagram resumes sending healths, so that no entity starves
}

// tableEntry is what one client has been told about an entity.
type tableEntry struct {
	id                       model.EntityID
	spawnTick                model.Tick
	fields                   model.Fields
	hasAngle, hasExtraHealth bool
	predicted                bool
	sampling                 motion.Sampling // Sparse for a precomputed path
	killed                   bool

	health        int32
	healthSince   model.Tick // the tick on which health last changed
	healthAcked   bool
	healthPending bool // the health is waiting for space in a datagram
}

// search returns the index of an entity, and whether the table has it.
func (t *entityTable) search(id model.EntityID) (int, bool) {
	return slices.BinarySearchFunc(t.entries, id, func(e tableEntry, id model.EntityID) int { return cmp.Compare(e.id, id) })
}

// markKilled records that entities were destroyed, so that their despawns say so.
func (t *entityTable) markKilled(kills []model.EntityID) {
	for _, id := range kills {
		if i, found := t.search(id); found {
			t.entries[i].killed = true
		}
	}
}

// sync makes the table equal to the frame, and appends the changes that do the same on the client. If
// resendExtraHealth is set, it also appends the extra health of entities that have not changed.
func (t *entityTable) sync(f *protocol.Frame, changes []protocol.Change, resendExtraHealth bool) []protocol.Change {
	// Fast path: update entries in place for as long as the ids match. Usually all of them do.
	matched := 0
	for ; matched < min(len(t.entries), len(f.Entities)) && t.entries[matched].id == f.Entities[matched].ID; matched++ {
		changes = t.update(&t.entries[matched], &f.Entities[matched], changes, resendExtraHealth)
	}
	// Merge the rest by id. An id that is only in the table is a despawn, and an id that is only in the frame a spawn.
	t.spare = append(t.spare[:0], t.entries[matched:]...)
	old, next := t.spare, t.entries[:matched]
	despawnBelow := func(id model.EntityID) {
		for ; len(old) > 0 && old[0].id < id; old = old[1:] {
			changes = append(changes, protocol.Change{Kind: protocol.KindDespawn, ID: old[0].id, Killed: old[0].killed})
		}
	}
	for i := matched; i < len(f.Entities); i++ {
		e := &f.Entities[i]
		despawnBelow(e.ID)
		if len(old) == 0 || old[0].id != e.ID {
			changes = append(changes, protocol.Change{Kind: protocol.KindSpawn, ID: e.ID, Fields: e.Fields, Health: e.Health})
			entry := tableEntry{id: e.ID, spawnTick: f.Tick, health: e.Health, healthAcked: true, sampling: t.samplingOf(e)}
			t.setFields(&entry, e)
			// A new entity whose path is sent in advance needs its first future position in the next update.
			t.pathsDue = t.pathsDue || entry.sampling == motion.Sparse
			next = append(next, entry)
		} else {
			changes = t.update(&old[0], e, changes, resendExtraHealth)
			next = append(next, old[0])
			old = old[1:]
		}
	}
	despawnBelow(math.MaxUint64) // all the remaining entries
	t.entries = next
	return changes
}

// samplingOf returns how often an entity's position is sent: seldom if its path is sent in advance, and otherwise in
// every update, with priority for avatars.
func (t *entityTable) samplingOf(e *model.Entity) motion.Sampling {
	switch {
	case t.lookAhead && t.schema.IsPrecomputed(&e.Fields):
		return motion.Sparse
	case t.schema.AvatarSeat(e.ID, &e.Fields) != model.NoSeat:
		return motion.Priority
	default:
		return motion.Dense
	}
}

// setFields copies an entity's fields to its entry, and recomputes the flags that depend on them.
func (t *entityTable) setFields(entry *tableEntry, e *model.Entity) {
	entry.fields = e.Fields
	entry.hasAngle = t.schema.HasAngle(&e.Fields)
	entry.predicted = t.schema.IsAvatar(t.predicted, e.ID, &e.Fields)
	entry.hasExtraHealth = t.schema.HasExtraHealth(&e.Fields)
}

// update appends a change for each group of an entity's fields that differs from its entry, and updates the entry.
// If resendExtraHealth is set, the group with the extra health is appended even if it has not changed.
func (t *entityTable) update(entry *tableEntry, e *model.Entity, changes []protocol.Change, resendExtraHealth bool) []protocol.Change {
	if entry.fields == e.Fields && (!resendExtraHealth || !entry.hasExtraHealth) {
		return changes
	}
	before := entry.fields
	t.err = cmp.Or(t.err, t.schema.CheckConstants(e, &before))
	t.setFields(entry, e)
	for _, kind := range t.schema.ChangeKinds {
		repeated := resendExtraHealth && entry.hasExtraHealth && kind == t.schema.ExtraHealthKind
		if kind >= protocol.FirstGroupKind && (repeated || t.schema.FieldsDiffer(&before, &e.Fields, kind)) {
			changes = append(changes, protocol.Change{Kind: kind, ID: e.ID, Fields: e.Fields})
		}
	}
	return changes
}

// sampleSpawns appends the current position of the entities that the changes spawn. Outside a snapshot it includes
// only entities with precomputed paths, whose updates carry only future positions. Call it after sync.
func (t *entityTable) sampleSpawns(f *protocol.Frame, changes []protocol.Change, samples []motion.Sample, snapshot bool) []motion.Sample {
	for i := range changes {
		if changes[i].Kind != protocol.KindSpawn {
			continue
		}
		at, _ := t.search(changes[i].ID)
		if entry := &t.entries[at]; snapshot || entry.sampling == motion.Sparse {
			samples = append(samples, motion.Sample{})
			protocol.SetSample(&samples[len(samples)-1], entry.id, poseOf(&f.Entities[at]), entry.hasAngle)
		}
	}
	return samples
}

// checksum returns the checksum of the table and the global state.
func (t *entityTable) checksum(global any) protocol.TableChecksum {
	sum := t.schema.NewTableChecksum(global)
	for i := range t.entries {
		t.schema.AddToChecksum(&sum, t.entries[i].id, &t.entries[i].fields)
	}
	return sum
}

// prepareUpdate appends a position sample for each entity that is in both the table and the frame, except the avatar
// that the client predicts. If health is due, it also marks the healths to send: those that are not acked yet, and with
// resendHealth those of all entities that have health.
func (t *entityTable) prepareUpdate(f *protocol.Frame, samples []motion.Sample, resendHealth bool) []motion.Sample {
	entities := f.Entities
	t.pendingHealths = 0
	for i := range t.entries {
		entry := &t.entries[i]
		// Both lists are sorted by id. Skip the frame's entities whose spawns have not been sent yet.
		for len(entities) > 0 && entities[0].ID < entry.id {
			entities = entities[1:]
		}
		if len(entities) == 0 || entities[0].ID != entry.id {
			// The entity is gone, but its despawn has not been sent yet.
			entry.healthPending = false
			continue
		}
		e := &entities[0]
		if !entry.predicted {
			samples = append(samples, motion.Sample{})
			t.sample(&samples[len(samples)-1], entry, e)
		}
		// A changed health needs a new ack. Then mark the health to be sent, or keep the mark from an earlier update.
		if e.Health != entry.health {
			entry.health = e.Health
			entry.healthSince = f.Tick
			entry.healthAcked = false
		}
		repeated := resendHealth && max(e.Health, t.schema.RoleValue(model.MaxHealthField, &e.Fields)) > 0
		if entry.healthPending || t.healthDue && (!entry.healthAcked || repeated) {
			entry.healthPending = true
			t.pendingHealths++
		}
	}
	t.healthDue = false
	return samples
}

// sample fills in an entity's sample for an update. An entity with a precomputed path gets its future position if
// paths are due, and is otherwise skipped.
func (t *entityTable) sample(s *motion.Sample, entry *tableEntry, e *model.Entity) {
	switch {
	case entry.sampling != motion.Sparse:
		protocol.SetSample(s, e.ID, poseOf(e), entry.hasAngle)
		s.Sampling, s.SpawnTick = entry.sampling, uint32(entry.spawnTick)
	case t.pathsDue:
		protocol.SetSample(s, e.ID, e.Ahead, entry.hasAngle)
		s.Sampling = motion.Sparse
	default:
		s.ID, s.Sampling = uint64(e.ID), motion.Skipped
	}
}

// fillHealths adds the pending healths that fit in a budget of bytes to a message, sorted by id. Unacked values go
// before repeats of acked values. Each call starts after the last entity sent, so that every entity gets its turn.
func (t *entityTable) fillHealths(m *protocol.Message, budget int) {
	t.unackedLeftOut = false
	if t.pendingHealths == 0 {
		return
	}
	start, _ := t.search(t.healthFrom)
	// Make two passes around the table: first for unacked values, then for acked values.
	for _, acked := range [...]bool{false, true} {
		for i := 0; i < len(t.entries) && t.pendingHealths > 0; i++ {
			entry := &t.entries[(start+i)%len(t.entries)]
			if !entry.healthPending || entry.healthAcked != acked {
				continue
			}
			if budget < healthBytes {
				// The caller must know, because a client that lacks a value cannot verify the health checksum.
				t.unackedLeftOut = t.unackedLeftOut || !acked
				break
			}
			m.Healths = append(m.Healths, protocol.Health{ID: entry.id, Value: entry.health})
			entry.healthPending = false
			t.pendingHealths--
			t.healthFrom = entry.id + 1
			budget -= healthBytes
		}
	}
	slices.SortFunc(m.Healths, func(a, b protocol.Health) int { return cmp.Compare(a.ID, b.ID) })
}

// acknowledge marks the healths in a datagram of the given tick as acked, unless they have changed since that tick.
func (t *entityTable) acknowledge(tick model.Tick, healths []protocol.Health) {
	for _, h := range healths {
		if i, found := t.search(h.ID); found && tick >= t.entries[i].healthSince {
			t.entries[i].healthAcked = true
		}
	}
}

// countExtraHealth returns how many entities have extra health.
func (t *entityTable) countExtraHealth() (n int) {
	for i := range t.entries {
		if t.entries[i].hasExtraHealth {
			n++
		}
	}
	return n
}

// poseOf returns an entity's current position and angle.
func poseOf(e *model.Entity) model.EntityPose { return model.EntityPose{Pos: e.Pos, Angle: e.Angle} }
