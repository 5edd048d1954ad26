package snapshot

// The layout of the host's datagrams:
//
//	header:   epoch:3 · seq:12 · seq minus acked seq (0 for none) · tick
//	parts:    clock? · avatar? · courses? (with look_ahead) · a list for each type of event · healths · world sum?
//	motion:   a batch of package motion
//	coverage: a flag for a whole update in one datagram, or else all events? · all motion? · ordinal
//	checksum: 8 bits, of every decoded value
//
// The tick has 10 bits once a datagram of the epoch is acked. Until then it is
// the distance from the snapshot's, with a flag for a bare datagram.

import (
	"fmt"
	"math"
	"slices"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

const (
	epochBits = 3 // enough, as a datagram from before the snapshot's tick is dropped too
	seqBits   = 12
	tickBits  = 10
	// sumBits is short because diverged baselines fail the next datagram as well.
	sumBits     = 8
	subjectBits = 12
	// trailerBits is the most that the coverage and the checksum take.
	trailerBits = 14 + sumBits
	maxOrdinal  = 63

	// AckWindow is how many datagrams a sender may run ahead of the acks. Beyond
	// it the sender starts a new epoch, so the short forms never mislead.
	AckWindow Seq = 1 << (seqBits - 1)
	// AckHistory is the same in ticks.
	AckHistory unit.Tick = 128
	// MaxLateness is how far behind the newest a datagram may be, and still be decoded.
	MaxLateness unit.Tick = 24

	maxListed = 8 * MaxDatagram // more items than this do not fit in a datagram
)

// references are the newest values that the reader knows, to widen short forms against.
type references struct {
	epoch      Epoch
	epochTick  unit.Tick
	seq        Seq
	tick       unit.Tick
	projectile ProjectileID
}

func (m *Message) codeHeader(c *wire.Coder, near *references) {
	wire.Short(c, &m.Epoch, near.epoch, epochBits)
	wire.Short(c, &m.Seq, near.seq, seqBits)
	var back Seq
	if m.Acked > 0 {
		back = m.Seq - m.Acked
	}
	wire.Uint(c, &back, 2, AckWindow)
	if back > 0 {
		m.Acked = m.Seq - back
		wire.Short(c, &m.Tick, near.tick, tickBits)
	} else {
		elapsed := m.Tick - near.epochTick
		wire.Uint(c, &elapsed, 3, maxTick-near.epochTick)
		// The snapshot's tick tells this epoch from an old one with the same low bits.
		mark := uint8(near.epochTick)
		wire.Fixed(c, &mark, 8)
		if mark != uint8(near.epochTick) {
			m.Epoch = 0
		}
		m.Tick = near.epochTick + elapsed
		m.Keepalive = c.Flag(m.Keepalive)
	}
	m.count(c, KindMotion, true)
}

func (m *Message) codeParts(c *wire.Coder, near *references, welcome *Welcome) {
	codec := welcome.Settings.Codec
	m.count(c, KindClock, codeOptional(c, &m.timeSync, func(e *timeSync) { e.code(c) }))
	m.count(c, KindAvatar, codeOptional(c, &m.avatar, func(own *ownAvatar) { m.codeAvatar(c, own) }))
	if welcome.Settings.LookAhead {
		m.count(c, KindMotion, codeOptional(c, &m.relayed, func(courses *[]steps) { codeCourses(c, courses, welcome.Seat, m.Schema.Seats) }))
	}
	hasEvents := slices.ContainsFunc(m.Events[:], func(events []GameEvent) bool { return len(events) > 0 })
	if !c.Flag(hasEvents || len(m.Healths) > 0 || m.stateChecksum.present) {
		return
	}
	m.codeEvents(c, near.projectile)
	var id unit.EntityID
	wire.List(c, &m.Healths, maxListed, func(h *Health) {
		if codec == Float {
			wire.Uint(c, &h.ID, motion.WordOrder, maxID)
			codeFloat(c, &h.Value)
		} else {
			codeRising(c, &h.ID, &id, 4)
			wire.Uint(c, &h.Value, 6, math.MaxInt32)
		}
	})
	m.count(c, KindHealth, len(m.Healths) > 0)
	// It is counted with the datagram's own checksum: KindChecksum is the stream's.
	codeOptional(c, &m.stateChecksum, func(sum *stateChecksum) { sum.code(c, m.Tick) })
}

func (m *Message) codeEvents(c *wire.Coder, near ProjectileID) {
	first := true // of the subjects, only that one's id is given in full
	for i, traits := range m.Schema.eventTraits {
		wire.List(c, &m.Events[i], maxListed, func(e *GameEvent) {
			switch {
			case traits.mode == Deduplicated:
				wire.Near(c, &e.Tick, m.Tick, 1)
				c.Require(m.Tick-maxEventLife*m.Schema.TickRate.Second() <= e.Tick && e.Tick <= m.Tick)
				wire.Uint(c, &e.ordinal, 0, math.MaxInt32)
			case traits.hasSubject() && first:
				wire.Short(c, &e.Projectile, near, subjectBits)
				near, first = e.Projectile, false
			case traits.hasSubject():
				wire.Near(c, &e.Projectile, near, 2)
				near = e.Projectile
			}
			m.codeEvent(c, e, i)
		})
		m.count(c, eventKind(i), len(m.Events[i]) > 0)
	}
}

func (m *Message) codeEvent(c *wire.Coder, e *GameEvent, eventType int) {
	traits := &m.Schema.eventTraits[eventType]
	e.Type = eventType
	if traits.mode != Deduplicated {
		e.Tick = m.Tick
	}
	m.Schema.Events[eventType].code(c, &e.Value, m.Tick)
	c.Name(traits.name)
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

// codeTrailer ends a datagram, and reports whether the reader decoded the values that the writer meant.
func (m *Message) codeTrailer(c *wire.Coder) bool {
	m.Coverage.code(c)
	want := c.Digest.Top(sumBits)
	sum := want
	wire.Fixed(c, &sum, sumBits)
	padding := uint8(0)
	wire.Fixed(c, &padding, uint(-c.Offset()&7))
	m.count(c, KindMotion, true)
	return sum == want
}

// ownAvatar is the player's, exactly, after the input with the given stamp.
type ownAvatar struct {
	stamp unit.Tick // the message's own tick when clocks are synchronised
	state any
}

func (m *Message) codeAvatar(c *wire.Coder, own *ownAvatar) {
	wire.Near(c, &own.stamp, m.Tick, 0)
	m.Schema.Avatar.code(c, &own.state)
	c.Name(m.Schema.kindNames[KindAvatar])
}

// finishMessage returns the message just written, or why it must not be sent.
func finishMessage(c *wire.Coder, carrier Channel) ([]byte, error) {
	b := c.Writer.Bytes()
	if carrier == Datagram && len(b) > MaxDatagram {
		return nil, fmt.Errorf("a datagram takes %d bytes, and may take %d: the input or the avatar is too large", len(b), MaxDatagram)
	}
	return b, c.Unfit()
}
