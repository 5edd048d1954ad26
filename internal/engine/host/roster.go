package host

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// entityTable is the entities as the stream has described them to one client. What
// goes on the stream is its difference from the frame, so however an entity
// came or went, the client converges.
type entityTable struct {
	schema *protocol.Schema
	// predicted is the seat whose avatar needs no samples, since its player has it exactly.
	predicted model.Seat
	lookAhead bool
	entries   []tableEntry // by rising id
	spare     []tableEntry
	summedAt  model.Tick
	shielded  int // entries that have a shield

	pathsDue   bool // a beat has begun or a path has, and no update has had room for all that are due
	healthDue  bool
	healthOwed int            // entries whose health waits to be sent
	newsOwed   bool           // and some of those have not been acked
	healthFrom model.EntityID // where the last datagram ran out of room, so that none starves
}

type tableEntry struct {
	id              model.EntityID
	fields          model.Fields
	turns, shielded bool
	predicted       bool
	sampling        motion.Sampling // Sparse if its samples are of its place ahead
	killed          bool

	health      int32
	healthSince model.Tick
	healthAcked bool
	healthOwed  bool
}

func (r *entityTable) search(id model.EntityID) (int, bool) {
	return slices.BinarySearchFunc(r.entries, id, func(e tableEntry, id model.EntityID) int { return cmp.Compare(e.id, id) })
}

func (r *entityTable) noteKills(kills []model.EntityID) {
	for _, id := range kills {
		if i, found := r.search(id); found {
			r.entries[i].killed = true
		}
	}
}

// catchUp makes the roster equal the frame, and appends the changes that take a
// client the same way. With allShields it repeats those that have not changed.
func (r *entityTable) catchUp(f *protocol.Frame, changes []protocol.Change, allShields bool) []protocol.Change {
	r.shielded = 0
	// Mostly nothing has come or gone, and the entries can stay where they are.
	kept := 0
	for ; kept < min(len(r.entries), len(f.Entities)) && r.entries[kept].id == f.Entities[kept].ID; kept++ {
		changes = r.update(&r.entries[kept], &f.Entities[kept], changes, allShields)
		if r.entries[kept].shielded {
			r.shielded++
		}
	}
	r.spare = append(r.spare[:0], r.entries[kept:]...)
	old, next := r.spare, r.entries[:kept]
	despawnBelow := func(id model.EntityID) {
		for ; len(old) > 0 && old[0].id < id; old = old[1:] {
			changes = append(changes, protocol.Change{Kind: protocol.KindDespawn, ID: old[0].id, Killed: old[0].killed})
		}
	}
	for i := kept; i < len(f.Entities); i++ {
		e := &f.Entities[i]
		despawnBelow(e.ID)
		if len(old) == 0 || old[0].id != e.ID {
			changes = append(changes, protocol.Change{Kind: protocol.KindSpawn, ID: e.ID, Fields: e.Fields, Health: e.Health})
			next = append(next, tableEntry{id: e.ID, health: e.Health, healthAcked: true, sampling: r.samplingOf(e)})
			r.describe(&next[len(next)-1], e)
			r.pathsDue = r.pathsDue || next[len(next)-1].sampling == motion.Sparse
		} else {
			changes = r.update(&old[0], e, changes, allShields)
			next = append(next, old[0])
			old = old[1:]
		}
		if next[len(next)-1].shielded {
			r.shielded++
		}
	}
	despawnBelow(math.MaxUint64)
	r.entries = next
	return changes
}

func (r *entityTable) samplingOf(e *model.Entity) motion.Sampling {
	switch {
	case r.lookAhead && r.schema.IsPrecomputed(&e.Fields):
		return motion.Sparse
	case r.schema.AvatarSeat(e.ID, &e.Fields) != model.NoSeat:
		return motion.Priority
	default:
		return motion.Dense
	}
}

func (r *entityTable) describe(entry *tableEntry, e *model.Entity) {
	entry.fields = e.Fields
	entry.turns = r.schema.HasAngle(&e.Fields)
	entry.predicted = r.schema.IsAvatar(r.predicted, e.ID, &e.Fields)
	entry.shielded = r.schema.HasExtraHealth(&e.Fields)
}

// update appends a change for each group of an entity's fields that is new.
func (r *entityTable) update(entry *tableEntry, e *model.Entity, changes []protocol.Change, allShields bool) []protocol.Change {
	if entry.fields == e.Fields && (!allShields || !entry.shielded) {
		return changes
	}
	before := entry.fields
	r.describe(entry, e)
	for _, kind := range r.schema.ChangeKinds {
		repeated := allShields && entry.shielded && kind == r.schema.ExtraHealthKind
		if kind >= protocol.FirstGroupKind && (repeated || r.schema.FieldsDiffer(&before, &e.Fields, kind)) {
			changes = append(changes, protocol.Change{Kind: kind, ID: e.ID, Fields: e.Fields})
		}
	}
	return changes
}

// placeSpawns appends the present place of each entity that changes spawn, or with all unset of those that
// are settled: their updates tell only of what is to come. The roster must have caught up with the frame.
func (r *entityTable) placeSpawns(f *protocol.Frame, changes []protocol.Change, samples []motion.Sample, all bool) []motion.Sample {
	for i := range changes {
		if changes[i].Kind != protocol.KindSpawn {
			continue
		}
		at, _ := r.search(changes[i].ID)
		if entry := &r.entries[at]; all || entry.sampling == motion.Sparse {
			samples = append(samples, motion.Sample{})
			protocol.SetSample(&samples[len(samples)-1], entry.id, poseOf(&f.Entities[at]), entry.turns)
		}
	}
	return samples
}

func (r *entityTable) sum(global any) protocol.TableChecksum {
	sum := r.schema.NewTableChecksum(global)
	for i := range r.entries {
		r.schema.AddToChecksum(&sum, r.entries[i].id, &r.entries[i].fields)
	}
	return sum
}

// follow appends a sample for each entity that the client has been told of, and notes whose health is owed.
func (r *entityTable) follow(f *protocol.Frame, samples []motion.Sample, allHealth bool) []motion.Sample {
	entities := f.Entities
	r.healthOwed = 0
	for i := range r.entries {
		entry := &r.entries[i]
		for len(entities) > 0 && entities[0].ID < entry.id {
			entities = entities[1:]
		}
		if len(entities) == 0 || entities[0].ID != entry.id {
			entry.healthOwed = false
			continue
		}
		e := &entities[0]
		if !entry.predicted {
			samples = append(samples, motion.Sample{})
			r.sample(&samples[len(samples)-1], entry, e)
		}
		if e.Health != entry.health {
			entry.health = e.Health
			entry.healthSince = f.Tick
			entry.healthAcked = false
		}
		repeated := allHealth && max(e.Health, r.schema.RoleValue(model.MaxHealthField, &e.Fields)) > 0
		if entry.healthOwed || r.healthDue && (!entry.healthAcked || repeated) {
			entry.healthOwed = true
			r.healthOwed++
		}
	}
	r.healthDue = false
	return samples
}

// sample fills in what an update tells of an entity.
func (r *entityTable) sample(s *motion.Sample, entry *tableEntry, e *model.Entity) {
	switch {
	case entry.sampling != motion.Sparse:
		protocol.SetSample(s, e.ID, poseOf(e), entry.turns)
		s.Sampling = entry.sampling
	case r.pathsDue:
		protocol.SetSample(s, e.ID, e.Ahead, entry.turns)
		s.Sampling = motion.Sparse
	default:
		s.ID, s.Sampling = uint64(e.ID), motion.Skipped
	}
}

// fillHealths adds owed healths to a message, news before repeats.
func (r *entityTable) fillHealths(m *protocol.Message, room int) {
	r.newsOwed = false
	if r.healthOwed == 0 {
		return
	}
	start, _ := r.search(r.healthFrom)
	for _, repeats := range [...]bool{false, true} {
		for i := 0; i < len(r.entries) && r.healthOwed > 0; i++ {
			entry := &r.entries[(start+i)%len(r.entries)]
			if !entry.healthOwed || entry.healthAcked != repeats {
				continue
			}
			if room < healthBytes {
				r.newsOwed = r.newsOwed || !repeats
				break
			}
			m.Healths = append(m.Healths, protocol.Health{entry.id, entry.health})
			entry.healthOwed = false
			r.healthOwed--
			r.healthFrom = entry.id + 1
			room -= healthBytes
		}
	}
	slices.SortFunc(m.Healths, func(a, b protocol.Health) int { return cmp.Compare(a.ID, b.ID) })
}

func (r *entityTable) acknowledge(tick model.Tick, healths []protocol.Health) {
	for _, h := range healths {
		if i, found := r.search(h.ID); found && tick >= r.entries[i].healthSince {
			r.entries[i].healthAcked = true
		}
	}
}

func poseOf(e *model.Entity) model.EntityPose { return model.EntityPose{Pos: e.Pos, Angle: e.Angle} }
