package protocol

import (
	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// TableChecksum is the checksum of all that the stream has said.
type TableChecksum struct {
	Entities int
	digest   uint32
}

// NewTableChecksum returns the sum of a roster with no entities.
func (s *Schema) NewTableChecksum(global any) TableChecksum {
	var c wire.Coder
	s.CodeGlobal(c.Write(), &global, nil)
	return TableChecksum{digest: uint32(c.Digest.Top(32))}
}

// AddToChecksum counts an entity in. The order does not matter.
func (s *Schema) AddToChecksum(sum *TableChecksum, id model.EntityID, fields *model.Fields) {
	d := wire.Digest(0).Add(uint64(id))
	for _, value := range fields[:len(s.Fields)] {
		d = d.Add(uint64(value))
	}
	sum.Entities++
	sum.digest += uint32(d.Top(32))
}

const (
	// WorldSumRate is the most in a second. A client cannot compare every one.
	WorldSumRate = 2
	// worldSumBits is short because a fault that lasts fails the next sum as well.
	worldSumBits = 16
)

// StateChecksum is the checksum of what travels in datagrams until it is acked: health, and the urgent subjects.
//
// It is taken from the frame and not from what was sent, so it also shows what the sender has forgotten.
// It rides in a datagram that repeats all of those facts that have yet to be acked. So whoever
// applies that datagram as its newest has the frame's values, whatever the link has lost before.
type StateChecksum struct {
	Stream      model.Tick // of the last stream message, which leaves a roster with the frame's entities
	Entities    int
	Healths     uint16
	Projectiles Optional[uint16] // only if events are repeated
}

func (sum *StateChecksum) code(c *wire.Coder, tick model.Tick) {
	wire.Near(c, &sum.Stream, tick, 3)
	wire.Uint(c, &sum.Entities, 5, motion.MaxSlots)
	wire.Fixed(c, &sum.Healths, worldSumBits)
	codeOptional(c, &sum.Projectiles, func(digest *uint16) { wire.Fixed(c, digest, worldSumBits) })
}

func SumWorld(f *Frame, stream model.Tick, repeating bool) StateChecksum {
	sum := StateChecksum{Stream: stream, Entities: len(f.Entities)}
	for i := range f.Entities {
		sum.Healths += HealthDigest(f.Entities[i].ID, f.Entities[i].Health)
	}
	if repeating && f.Projectiles != nil {
		sum.Projectiles = Some(f.Projectiles.Checksum())
	}
	return sum
}

func HealthDigest(id model.EntityID, health int32) uint16 {
	return uint16(wire.Digest(0).Add(uint64(id)).Add(uint64(health)).Top(worldSumBits))
}
