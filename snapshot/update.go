package snapshot

// The layout of the host's datagrams:
//
//	header:   epoch:3 · seq:12 · seq minus acked seq (0 for none) · tick
//	parts:    clock? · ship? · volleys · removals · lasers · healths · world sum?
//	motion:   a batch of package motion
//	coverage: a flag for a whole update in one datagram, or else all events? · all motion? · ordinal
//	checksum: 8 bits, of every decoded value
//
// The tick has 10 bits once a datagram of the epoch is acked. Until then it is
// the distance from the snapshot's, with a flag for a bare datagram.

import (
	"math"
	"math/bits"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

const (
	epochBits = 3 // enough, as a datagram from before the snapshot's tick is dropped too
	seqBits   = 12
	tickBits  = 10
	// sumBits is short because diverged baselines fail the next datagram as well.
	sumBits      = 8
	volleyIDBits = 12
	// trailerBits is the most that the coverage and the checksum take.
	trailerBits = 14 + sumBits
	maxOrdinal  = 63

	// AckWindow is how many datagrams a sender may run ahead of the acks. Beyond
	// it the sender starts a new epoch, so the short forms never mislead.
	AckWindow Seq = 1 << (seqBits - 1)
	// AckHistory is the same in ticks.
	AckHistory world.Tick = 128
	// MaxLateness is how far behind the newest a datagram may be, and still be decoded.
	MaxLateness world.Tick = 24

	maxListed = 8 * MaxDatagram // more items than this do not fit in a datagram
)

// landmarks are the newest values that the reader knows, to widen short forms against.
type landmarks struct {
	epoch     Epoch
	epochTick world.Tick
	seq       Seq
	tick      world.Tick
	volley    world.VolleyID
}

func (m *Message) codeHeader(c *wire.Coder, near *landmarks) {
	wire.Short(c, &m.Epoch, near.epoch, epochBits)
	wire.Short(c, &m.Seq, near.seq, seqBits)
	var back Seq
	if m.Acked > 0 {
		back = m.Seq - m.Acked
	}
	if wire.Uint(c, &back, 2, AckWindow); back > 0 {
		m.Acked = m.Seq - back
		wire.Short(c, &m.Tick, near.tick, tickBits)
	} else {
		elapsed := m.Tick - near.epochTick
		wire.Uint(c, &elapsed, 3, maxTick-near.epochTick)
		// The snapshot's tick tells this epoch from an old one with the same low bits.
		mark := uint8(near.epochTick)
		if wire.Fixed(c, &mark, 8); mark != uint8(near.epochTick) {
			m.Epoch = 0
		}
		m.Tick, m.Bare = near.epochTick+elapsed, c.Flag(m.Bare)
	}
	m.count(c, KindMotion, true)
}

func (m *Message) codeParts(c *wire.Coder, near *landmarks, codec Codec) {
	m.count(c, KindClock, codeOptional(c, &m.echo, func(e *echo) { e.code(c) }))
	m.count(c, KindShip, codeOptional(c, &m.ship, func(own *ownShip) { codeShip(c, own, m.Tick) }))
	if !c.Flag(len(m.Volleys)+len(m.Removals)+len(m.Lasers)+len(m.Healths) > 0 || m.worldSum.present) {
		return
	}
	// Only the first volley id is given in full.
	previous, first := near.volley, true
	codeID := func(id *world.VolleyID) {
		if first {
			wire.Short(c, id, previous, volleyIDBits)
		} else {
			wire.Near(c, id, previous, 2)
		}
		previous, first = *id, false
	}
	wire.List(c, &m.Volleys, maxListed, func(v *world.Volley) {
		codeID(&v.ID)
		codeVolley(c, v, m.Tick)
	})
	m.count(c, KindVolley, len(m.Volleys) > 0)
	wire.List(c, &m.Removals, maxListed, func(r *world.Removal) {
		codeID(&r.Volley)
		codeMask(c, &r.Gone)
	})
	m.count(c, KindRemoval, len(m.Removals) > 0)
	wire.List(c, &m.Lasers, maxListed, func(l *world.Laser) { codeLaser(c, l, m.Tick) })
	m.count(c, KindLaser, len(m.Lasers) > 0)
	var id world.EntityID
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
	codeOptional(c, &m.worldSum, func(sum *worldSum) { sum.code(c, m.Tick) })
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

// codeSum ends a datagram, and reports whether the reader decoded the values that the writer meant.
func (m *Message) codeSum(c *wire.Coder) bool {
	m.Coverage.code(c)
	want := c.Digest.Top(sumBits)
	sum := want
	wire.Fixed(c, &sum, sumBits)
	padding := uint8(0)
	wire.Fixed(c, &padding, uint(-c.Offset()&7))
	m.count(c, KindMotion, true)
	return sum == want
}

// ownShip is the player's ship, exactly, after the input with the given stamp.
type ownShip struct {
	stamp world.Tick // the message's own tick when clocks are synchronised
	world.Ship
}

func codeShip(c *wire.Coder, own *ownShip, tick world.Tick) {
	wire.Near(c, &own.stamp, tick, 0)
	s := &own.Ship
	wire.Enum(c, &s.Pos.X, world.ArenaWidth+1)
	wire.Enum(c, &s.Pos.Y, world.ArenaHeight+1)
	heading := s.Heading - world.Right
	wire.Fixed(c, &heading, 3)
	s.Heading, s.Flying = world.Right+heading, c.Flag(s.Flying)
	wire.Fixed(c, &s.Resets, world.CounterBits)
	for _, level := range [...]*uint8{&s.Spread, &s.Rate, &s.Power} {
		wire.Enum(c, level, world.MaxLevel+1)
	}
	wire.Enum(c, &s.BurstWait, world.BurstCooldown+1)
	wire.Enum(c, &s.LaserWait, world.LaserCooldown+1)
	codePresses(c, &s.Presses)
}

func codePresses(c *wire.Coder, p *world.Presses) {
	for _, counter := range [...]*world.Counter{&p.Burst, &p.Laser, &p.Start} {
		wire.Fixed(c, counter, world.CounterBits)
	}
}

// codeVolley codes all but the id. The pattern and the level give the side, the speed and the damage.
func codeVolley(c *wire.Coder, v *world.Volley, tick world.Tick) {
	wire.Enum(c, &v.Pattern, world.PatternCount)
	wire.Enum(c, &v.Level, world.MaxLevel+1)
	angleBits := uint(8)
	if v.Pattern.Friendly() {
		wire.Enum(c, &v.Seat, world.Seats)
		wire.Near(c, &v.Fired, tick, 1)
		angleBits = 3
	} else {
		v.Seat = world.NoSeat
		wire.Uint(c, &v.Owner, 8, maxID)
		wire.Near(c, &v.Fired, tick, 6)
	}
	x, y, angle := v.Origin.X/world.Px, v.Origin.Y/world.Px, v.Angle>>(16-angleBits)
	wire.Enum(c, &x, world.ArenaWidth/world.Px+1)
	wire.Enum(c, &y, world.ArenaHeight/world.Px+1)
	wire.Fixed(c, &angle, angleBits)
	v.Origin, v.Angle = world.Vec{X: x * world.Px, Y: y * world.Px}, angle<<(16-angleBits)
	if c.Flag(v.Gone != 0) {
		codeMask(c, &v.Gone)
	}
}

// codeMask is short for the usual case, one bullet.
func codeMask(c *wire.Coder, gone *uint32) {
	if !c.Flag(bits.OnesCount32(*gone) == 1) {
		wire.Uint(c, gone, 3, math.MaxUint32)
		return
	}
	index := bits.TrailingZeros32(*gone)
	wire.Uint(c, &index, 0, 31)
	*gone = 1 << index
}

func codeLaser(c *wire.Coder, l *world.Laser, tick world.Tick) {
	wire.Enum(c, &l.Seat, world.Seats)
	wire.Near(c, &l.Fired, tick, 1)
	var x, y world.Length
	wire.List(c, &l.Points, world.MaxLaserPoints, func(p *world.Vec) {
		nextX, nextY := p.X/world.Px, p.Y/world.Px
		wire.Near(c, &nextX, x, 8)
		wire.Near(c, &nextY, y, 8)
		x, y = nextX, nextY
		*p = world.Vec{X: x * world.Px, Y: y * world.Px}
	})
	c.Require(len(l.Points) > 1)
}
