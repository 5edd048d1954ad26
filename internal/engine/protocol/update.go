package protocol

import (
	"fmt"
	"math"
	"slices"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	EpochBits = 3 // enough, as a datagram from before the snapshot's tick is dropped too
	seqBits   = 12
	TickBits  = 10
	// sumBits is short because diverged baselines fail the next datagram as well.
	sumBits     = 8
	subjectBits = 12
	// TrailerBits is the most that the coverage and the checksum take.
	TrailerBits = 14 + sumBits
	maxOrdinal  = 63

	// AckWindow is how many datagrams a sender may run ahead of the acks. Beyond
	// it the sender starts a new epoch, so the short forms never mislead.
	AckWindow Seq = 1 << (seqBits - 1)
	// AckHistory is the same in ticks.
	AckHistory model.Tick = 128
	// MaxLateness is how far behind the newest a datagram may be, and still be decoded.
	MaxLateness model.Tick = 24

	maxListed = 8 * MaxDatagram // more items than this do not fit in a datagram
)

// UnwrapBase are the newest values that the reader knows, to widen short forms against.
type UnwrapBase struct {
	Epoch      Epoch
	EpochTick  model.Tick
	Seq        Seq
	Tick       model.Tick
	Projectile model.ProjectileID
}

func (m *Message) CodeHeader(c *wire.Coder, near *UnwrapBase) {
	wire.Short(c, &m.Epoch, near.Epoch, EpochBits)
	wire.Short(c, &m.Seq, near.Seq, seqBits)
	var back Seq
	if m.Acked > 0 {
		back = m.Seq - m.Acked
	}
	wire.Uint(c, &back, 2, AckWindow)
	if back > 0 {
		m.Acked = m.Seq - back
		wire.Short(c, &m.Tick, near.Tick, TickBits)
	} else {
		elapsed := m.Tick - near.EpochTick
		wire.Uint(c, &elapsed, 3, maxTick-near.EpochTick)
		// The snapshot's tick tells this epoch from an old one with the same low bits.
		mark := uint8(near.EpochTick)
		wire.Fixed(c, &mark, 8)
		if mark != uint8(near.EpochTick) {
			m.Epoch = 0
		}
		m.Tick = near.EpochTick + elapsed
		m.Keepalive = c.Flag(m.Keepalive)
	}
	m.countBits(c, KindMotion, true)
}

func (m *Message) CodeParts(c *wire.Coder, near *UnwrapBase, welcome *Welcome) {
	codec := welcome.Settings.Codec
	m.countBits(c, KindClock, codeOptional(c, &m.TimeSync, func(e *TimeSync) { e.Code(c) }))
	m.countBits(c, KindAvatar, codeOptional(c, &m.Avatar, func(own *OwnAvatar) { m.codeAvatar(c, own) }))
	if welcome.Settings.LookAhead {
		m.countBits(c, KindMotion, codeOptional(c, &m.Relayed, func(courses *[]Displacements) { codeCourses(c, courses, welcome.Seat, m.Schema.Seats) }))
	}
	hasEvents := slices.ContainsFunc(m.Events[:], func(events []GameEvent) bool { return len(events) > 0 })
	if !c.Flag(hasEvents || len(m.Healths) > 0 || m.StateChecksum.Present) {
		return
	}
	m.codeEvents(c, near.Projectile)
	var id model.EntityID
	wire.List(c, &m.Healths, maxListed, func(h *Health) {
		if codec == Float {
			wire.Uint(c, &h.ID, motion.WordOrder, maxEntityID)
			codeFloat(c, &h.Value)
		} else {
			codeRising(c, &h.ID, &id, 4)
			wire.Uint(c, &h.Value, 6, math.MaxInt32)
		}
	})
	m.countBits(c, KindHealth, len(m.Healths) > 0)
	// It is counted with the datagram's own checksum: KindChecksum is the stream's.
	codeOptional(c, &m.StateChecksum, func(sum *StateChecksum) { sum.code(c, m.Tick) })
}

func (m *Message) codeEvents(c *wire.Coder, near model.ProjectileID) {
	first := true // of the subjects, only that one's id is given in full
	for i, traits := range m.Schema.Events {
		wire.List(c, &m.Events[i], maxListed, func(e *GameEvent) {
			switch {
			case traits.Mode == model.Deduplicated:
				wire.Near(c, &e.Tick, m.Tick, 1)
				c.Require(m.Tick-MaxEventSeconds*m.Schema.TickRate.Second() <= e.Tick && e.Tick <= m.Tick)
				wire.Uint(c, &e.Ordinal, 0, math.MaxInt32)
			case traits.hasProjectile() && first:
				wire.Short(c, &e.Projectile, near, subjectBits)
				near, first = e.Projectile, false
			case traits.hasProjectile():
				wire.Near(c, &e.Projectile, near, 2)
				near = e.Projectile
			}
			m.codeEvent(c, e, i)
		})
		m.countBits(c, eventKind(i), len(m.Events[i]) > 0)
	}
}

func (m *Message) codeEvent(c *wire.Coder, e *GameEvent, eventType int) {
	traits := &m.Schema.Events[eventType]
	e.Type = eventType
	if traits.Mode != model.Deduplicated {
		e.Tick = m.Tick
	}
	m.Schema.Events[eventType].code(c, &e.Value, m.Tick)
	c.Name(traits.Name)
}

func (v *Coverage) code(c *wire.Coder) {
	if whole := (Coverage{1, true, true}); c.Flag(*v == whole) {
		*v = whole
		return
	}
	v.Events = c.Flag(v.Events)
	v.Motion = c.Flag(v.Motion)
	before := v.Ordinal - 1
	wire.Uint(c, &before, 0, maxOrdinal-1)
	v.Ordinal = before + 1
}

// CodeTrailer ends a datagram, and reports whether the reader decoded the values that the writer meant.
func (m *Message) CodeTrailer(c *wire.Coder) bool {
	m.Coverage.code(c)
	want := c.Digest.Top(sumBits)
	sum := want
	wire.Fixed(c, &sum, sumBits)
	padding := uint8(0)
	wire.Fixed(c, &padding, uint(-c.Offset()&7))
	m.countBits(c, KindMotion, true)
	return sum == want
}

// OwnAvatar is the player's, exactly, after the input with the given stamp.
type OwnAvatar struct {
	Stamp model.Tick // the message's own tick when clocks are synchronised
	State any
}

func (m *Message) codeAvatar(c *wire.Coder, own *OwnAvatar) {
	wire.Near(c, &own.Stamp, m.Tick, 0)
	m.Schema.codeAvatar(c, &own.State)
	c.Name(m.Schema.kindNames[KindAvatar])
}

// FinishMessage returns the message just written, or why it must not be sent.
func FinishMessage(c *wire.Coder, carrier Channel) ([]byte, error) {
	b := c.Bytes()
	if carrier == Datagram && len(b) > MaxDatagram {
		return nil, fmt.Errorf("a datagram takes %d bytes, and may take %d: the input or the avatar is too large", len(b), MaxDatagram)
	}
	return b, c.Err()
}
