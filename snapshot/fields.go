package snapshot

import (
	"math"

	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// field is a row for each field of world.Traits. Spawns, changes, snapshots and
// the checksum all read this table, so syncing a new field needs nothing else.
type field struct {
	name     string
	kind     Kind // of the message that carries it when it changes
	min, max int32
	at       func(*world.Traits) *int32
}

var fields = [...]field{
	{"kind", KindStatus, 0, int32(world.KindCount) - 1, func(t *world.Traits) *int32 { return (*int32)(&t.Kind) }},
	{"seat", KindStatus, int32(world.NoSeat), world.Seats - 1, func(t *world.Traits) *int32 { return (*int32)(&t.Seat) }},
	{"max_health", KindStatus, 0, math.MaxInt32, func(t *world.Traits) *int32 { return &t.MaxHealth }},
	{"shield", KindShield, 0, math.MaxInt32, func(t *world.Traits) *int32 { return &t.Shield }},
	{"max_shield", KindShield, 0, math.MaxInt32, func(t *world.Traits) *int32 { return &t.MaxShield }},
	{"phase", KindPhase, 0, world.BossPhases, func(t *world.Traits) *int32 { return &t.Phase }},
	{"status", KindStatus, 0, int32(world.Exposed), func(t *world.Traits) *int32 { return (*int32)(&t.Status) }},
	{"revival", KindStatus, 0, world.RevivalSteps, func(t *world.Traits) *int32 { return &t.Revival }},
}

// changeKinds are the kinds that a Change may have.
var changeKinds = [...]Kind{KindSpawn, KindDespawn, KindShield, KindPhase, KindStatus}

func (f *field) ridesIn(kind Kind) bool { return kind == KindSpawn || kind == f.kind }

// differ reports whether a message of the given kind would change a to b.
func differ(a, b *world.Traits, kind Kind) bool {
	for i := range fields {
		if f := &fields[i]; f.ridesIn(kind) && *f.at(a) != *f.at(b) {
			return true
		}
	}
	return false
}

func (change *Change) applyTo(t *world.Traits) {
	for i := range fields {
		if f := &fields[i]; f.ridesIn(change.Kind) {
			*f.at(t) = *f.at(&change.Traits)
		}
	}
}

// rosterSum is the checksum of all that the stream has said.
type rosterSum struct {
	entities int
	digest   uint32
}

// add counts an entity in. The order does not matter.
func (sum *rosterSum) add(id world.EntityID, t *world.Traits) {
	d := wire.Digest(0).Add(uint64(id))
	for i := range fields {
		d = d.Add(uint64(*fields[i].at(t)))
	}
	sum.entities, sum.digest = sum.entities+1, sum.digest+uint32(d.Top(32))
}

func roundSum(round world.Round) rosterSum {
	var c wire.Coder
	codeRound(c.Write(), &round, &world.Round{})
	return rosterSum{digest: uint32(c.Digest.Top(32))}
}
