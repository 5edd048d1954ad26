package protocol

import (
	"fmt"
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// The sizes of a datagram's fields in bits, and the windows that make the truncated fields unambiguous.
const (
	EpochBits = 3 // enough, because a datagram older than the snapshot's tick is dropped as well
	seqBits   = 12
	TickBits  = 10
	// datagramChecksumBits can be small, because diverged baselines that one checksum misses fail the next checksum.
	datagramChecksumBits = 8
	projectileBits       = 12
	clockEpochBits       = 3
	byteBits             = 8
	floatBits            = 32
	// TrailerBits is the most bits that a trailer takes without a position checksum.
	TrailerBits = 15 + datagramChecksumBits
	maxOrdinal  = 63

	// AckWindow is the most datagrams that the host sends beyond the last ack. It then stops until it can start a new
	// epoch, so a truncated sequence number is never ambiguous.
	AckWindow Seq = 1 << (seqBits - 1)
	// AckHistory is the most ticks for which the host keeps sending without an ack.
	AckHistory model.Tick = 128
	// MaxLateness is how many ticks older than the newest datagram a datagram may be and still be decoded.
	MaxLateness model.Tick = 24

	maxListItems = 8 * MaxDatagram // each item takes at least one bit
)

// UnwrapBase holds the newest values that the reader knows. A datagram carries only the low bits of these values, and
// the reader picks the full value that is nearest to the base.
type UnwrapBase struct {
	Epoch      Epoch
	EpochTick  model.Tick // the tick of the epoch's snapshot
	Seq        Seq
	Tick       model.Tick
	Projectile model.ProjectileID
}

// CodeHeader writes or reads a datagram's epoch, sequence number, last acked sequence number and tick. Until the epoch
// has an ack, the tick is coded relative to the snapshot's tick, and a keepalive flag follows. The reader gets epoch 0
// for a datagram that it can tell is from an older epoch. Only the low bits of most values are sent, and the reader
// restores the rest from the newest values that it knows.
func (m *Message) CodeHeader(c *wire.Coder, known *UnwrapBase) {
	wire.Short(c, &m.Epoch, known.Epoch, EpochBits)
	wire.Short(c, &m.Seq, known.Seq, seqBits)
	var ackDistance Seq // 0 means that nothing has been acked
	if m.Acked > 0 {
		ackDistance = m.Seq - m.Acked
	}
	wire.Uint(c, &ackDistance, mostlyBelow4, AckWindow)
	if ackDistance > 0 {
		m.Acked = m.Seq - ackDistance
		wire.Short(c, &m.Tick, known.Tick, TickBits)
	} else {
		elapsed := m.Tick - known.EpochTick
		wire.Uint(c, &elapsed, mostlyBelow8, maxTick-known.EpochTick)
		// The low bits of the snapshot's tick distinguish this epoch from an older epoch with the same truncated
		// number.
		epochMark := uint8(known.EpochTick)
		wire.Fixed(c, &epochMark, byteBits)
		if epochMark != uint8(known.EpochTick) {
			m.Epoch = 0
		}
		m.Tick = known.EpochTick + elapsed
		m.Keepalive = c.Flag(m.Keepalive)
	}
	m.countBits(c, KindMotion, true)
}

// CodeParts writes or reads everything between a datagram's header and its motion batch: the time sync, the avatar,
// the relayed steps, the events, the healths and the state checksum.
func (m *Message) CodeParts(c *wire.Coder, known *UnwrapBase, welcome *Welcome) {
	// Each optional part starts with a presence flag. countBits attributes a part's bits for bandwidth reports.
	m.countBits(c, KindClock, codeOptional(c, &m.TimeSync, func(t *TimeSync) { t.Code(c) }))
	m.countBits(c, KindAvatar, codeOptional(c, &m.Avatar, func(own *OwnAvatar) { m.codeAvatar(c, own) }))
	if welcome.Settings.LookAhead {
		m.countBits(c, KindMotion, codeOptional(c, &m.Relayed, func(relayed *[]Displacements) { codeRelayedSteps(c, relayed, welcome.Seat, m.Schema.Seats) }))
	}
	// Most datagrams have none of the remaining parts, so one flag covers them all.
	hasEvents := slices.ContainsFunc(m.Events[:], func(events []GameEvent) bool { return len(events) > 0 })
	if !c.Flag(hasEvents || len(m.Healths) > 0 || m.StateChecksum.Present) {
		return
	}
	m.codeEvents(c, known.Projectile)
	// The float codec writes each id and health as a 32-bit word. The packed codec writes the gaps between ids.
	var previousID model.EntityID
	wire.List(c, &m.Healths, maxListItems, func(h *Health) {
		if welcome.Settings.Codec == Float {
			wire.Uint(c, &h.ID, motion.WordOrder, motion.MaxID)
			codeFloat(c, &h.Value)
		} else {
			codeRising(c, &h.ID, &previousID, mostlyBelow16)
			wire.Uint(c, &h.Value, mostlyBelow64, math.MaxInt32)
		}
	})
	m.countBits(c, KindHealth, len(m.Healths) > 0)
	// The trailer charges these bits to KindMotion. KindChecksum counts only the stream's checksum.
	codeOptional(c, &m.StateChecksum, func(sum *StateChecksum) { sum.code(c, m.Tick) })
}

// codeEvents codes a list of events for each event type. A deduplicated event starts with its tick and its index
// within that tick, by which the reader recognises repeats. A projectile event starts with its projectile's id.
func (m *Message) codeEvents(c *wire.Coder, knownID model.ProjectileID) {
	// Only the low bits of the first projectile id are sent, and the reader restores the rest from the newest id that
	// it knows. Each later id is a difference from the previous id.
	first := true
	for i, eventType := range m.Schema.Events {
		wire.List(c, &m.Events[i], maxListItems, func(e *GameEvent) {
			switch {
			case eventType.Mode == model.Deduplicated:
				wire.Near(c, &e.Tick, m.Tick, mostlyWithin1)
				c.Require(m.Tick-MaxEventSeconds*m.Schema.TickRate.Second() <= e.Tick && e.Tick <= m.Tick)
				wire.Uint(c, &e.Ordinal, mostlyZero, math.MaxInt32)
			case eventType.hasProjectile() && first:
				wire.Short(c, &e.Projectile, knownID, projectileBits)
				knownID, first = e.Projectile, false
			case eventType.hasProjectile():
				wire.Near(c, &e.Projectile, knownID, mostlyWithin2)
				knownID = e.Projectile
			}
			m.codeEvent(c, e, i)
		})
		m.countBits(c, eventKind(i), len(m.Events[i]) > 0)
	}
}

// codeEvent codes an event's value with the game's coder. It also fills in what is not sent: the event's type, and
// the message's tick unless the event has a tick of its own.
func (m *Message) codeEvent(c *wire.Coder, e *GameEvent, typeIndex int) {
	eventType := &m.Schema.Events[typeIndex]
	e.Type = typeIndex
	if eventType.Mode != model.Deduplicated {
		e.Tick = m.Tick
	}
	eventType.code(c, &e.Value, m.Tick)
	c.Name(eventType.Name)
}

// codeCoverage writes or reads how complete an update is: the datagram's position in the update, and whether all due
// events and all due positions have been sent. The position checksum follows. The usual case, a complete update in one
// datagram with no position checksum, takes one bit.
func (m *Message) codeCoverage(c *wire.Coder) {
	coverage := &m.Coverage
	if complete := (Coverage{Ordinal: 1, Events: true, Motion: true}); c.Flag(*coverage == complete && !m.PositionChecksum.Present) {
		*coverage = complete
		return
	}
	coverage.Events = c.Flag(coverage.Events)
	coverage.Motion = c.Flag(coverage.Motion)
	index := coverage.Ordinal - 1 // counted from 0, which has the shortest code
	wire.Uint(c, &index, mostlyZero, maxOrdinal-1)
	coverage.Ordinal = index + 1
	if len(m.Samples) > 0 {
		codeOptional(c, &m.PositionChecksum, func(sum *uint16) { wire.Fixed(c, sum, PositionChecksumBits) })
	}
}

// CodeTrailer writes or reads a datagram's coverage, position checksum, checksum and padding. It reports whether the
// checksum matches, meaning that the reader decoded the same values as the writer encoded.
func (m *Message) CodeTrailer(c *wire.Coder) bool {
	m.codeCoverage(c)
	// The writer sends its checksum. The reader overwrites sum with the writer's checksum, and compares it with its own.
	want := c.Digest.Top(datagramChecksumBits)
	sum := want
	wire.Fixed(c, &sum, datagramChecksumBits)
	padding := uint8(0)
	wire.Fixed(c, &padding, uint(-c.Offset())%byteBits) // up to the next whole byte
	m.countBits(c, KindMotion, true)
	return sum == want
}

// OwnAvatar is the exact state of the player's avatar after the host applied one of the player's inputs.
type OwnAvatar struct {
	Stamp model.Tick // the tick stamped on that input; with clock sync, the tick of the message
	State any
	// These let the client tell the host's own changes from mispredictions.
	PushedAt Optional[model.Tick] // the last tick on which the world pushed the avatar, if that was recently
	LevelAt  model.Tick           // the Since of the host's level
}

// codeAvatar codes the player's avatar with the game's coder, and then how long ago the world last pushed the avatar
// and changed the level.
func (m *Message) codeAvatar(c *wire.Coder, own *OwnAvatar) {
	wire.Near(c, &own.Stamp, m.Tick, mostlyZero)
	m.Schema.codeAvatar(c, &own.State)
	c.Name(m.Schema.kindNames[KindAvatar])
	codePast := func(tick *model.Tick) {
		age := m.Tick - *tick
		wire.Uint(c, &age, mostlyBelow16, m.Tick)
		*tick = m.Tick - age
	}
	if !codeOptional(c, &own.PushedAt, codePast) {
		own.PushedAt.Value = 0
	}
	if m.Schema.CodeLevel != nil {
		codePast(&own.LevelAt)
	}
}

// FinishMessage returns the bytes that the coder has written. It returns an error if a value was out of range or if a
// datagram is too large.
func FinishMessage(c *wire.Coder, channel Channel) ([]byte, error) {
	b := c.Bytes()
	if channel == Datagram && len(b) > MaxDatagram {
		return nil, fmt.Errorf("a datagram takes %d bytes, but the limit is %d: Game.CodeInput or Game.CodeAvatar writes too much", len(b), MaxDatagram)
	}
	return b, c.Err()
}

const (
	// MaxRelayedSteps is the most steps relayed for one avatar. The host buffers fewer inputs than this even on a poor
	// link.
	MaxRelayedSteps = 8
	// stepOrder is the order of the Golomb code for a step. It suits a few pixels per tick.
	stepOrder = 7
)

// Displacement is an avatar's movement in one tick, in tenths of a pixel.
type Displacement struct{ X, Y int32 }

// Displacements lists an avatar's steps on the coming ticks. The last step repeats indefinitely. The list is empty if
// the steps are unknown.
type Displacements []Displacement

// Total returns how far an avatar moves in a number of ticks, which may have a fraction, in pixels.
// Each step lasts one tick, except the last step, which lasts for all the remaining ticks.
func (s Displacements) Total(ticks float64) (total model.Point) {
	for i, next := range s {
		fraction := min(1, ticks)
		if i == len(s)-1 {
			fraction = ticks
		}
		total = total.Add(FromTenths(next.X, next.Y).Scale(fraction))
		ticks -= fraction
	}
	return total
}

// RelayedSteps is the steps that an avatar will make after a tick, computed from inputs that the host has buffered.
type RelayedSteps struct {
	Tick  model.Tick
	Steps Displacements
}

// codeRelayedSteps codes how far each other player's avatar will move on each of the next ticks. The client's own seat
// is left out. A step that equals the previous step takes one bit.
func codeRelayedSteps(c *wire.Coder, relayed *[]Displacements, own model.Seat, seats int) {
	*relayed = slices.Grow((*relayed)[:0], seats)[:seats] // sets the length, and keeps the elements
	for seat := range model.Seat(seats) {
		if seat == own {
			continue
		}
		var last Displacement
		wire.List(c, (*[]Displacement)(&(*relayed)[seat]), MaxRelayedSteps, func(next *Displacement) {
			if c.Flag(*next == last) {
				*next = last
				return
			}
			wire.Near(c, &next.X, 0, stepOrder)
			wire.Near(c, &next.Y, 0, stepOrder)
			last = *next
		})
	}
}

// Timestamp is a time in units of TimestampUnit. On the wire it wraps after 105 s.
type Timestamp int64

// The precision and the sizes of a time sync's values.
const (
	TimestampUnit = 100 * time.Microsecond
	TimestampBits = 20
	LossBits      = 10

	// EarlyReports is how many time syncs are sent at a faster rate at the start, so that a client has a clock
	// estimate within one or two round trips.
	EarlyReports = 6
)

// TimestampOf converts a duration to a timestamp, rounding toward zero.
func TimestampOf(d time.Duration) Timestamp { return Timestamp(d / TimestampUnit) }

// TimeSync is the host's report on a client's recent datagrams. A trip time is the host's time of arrival minus the
// client's timestamp, which equals the network delay plus the offset between the two clocks.
type TimeSync struct {
	LateInputs     int64      // how many ticks so far were stepped before their input arrived
	Counting       bool       // LateInputs is being counted: clock sync is on, and the first input has been applied
	LongestSilence model.Tick // the longest gap so far between the client's datagrams, including a gap still in progress

	// Silent is set if nothing has arrived since the last report. The fields below are then not sent.
	Silent                 bool
	ClockEpoch             uint8         // changes when the host rebases its clock after a stall
	Fastest, Mean, Slowest Timestamp     // trip times since the last report
	Lost                   int64         // how many of the client's datagrams have been lost so far
	TickTime               time.Duration // how long the host's last tick took
}

// Code writes or reads the time sync.
func (t *TimeSync) Code(c *wire.Coder) {
	wire.Uint(c, &t.LateInputs, mostlyBelow4, int64(maxTick))
	t.Counting = c.Flag(t.Counting)
	wire.Uint(c, &t.LongestSilence, mostlyBelow4, maxTick)
	t.Silent = c.Flag(t.Silent)
	if t.Silent {
		return
	}
	wire.Fixed(c, &t.ClockEpoch, clockEpochBits)
	// The mean and the slowest trip time are sent as differences, which are small.
	toMean, toSlowest := t.Mean-t.Fastest, t.Slowest-t.Mean
	wire.Fixed(c, &t.Fastest, TimestampBits)
	wire.Uint(c, &toMean, mostlyBelow128, 1<<TimestampBits)
	wire.Uint(c, &toSlowest, mostlyBelow128, 1<<TimestampBits)
	t.Mean, t.Slowest = t.Fastest+toMean, t.Fastest+toMean+toSlowest
	wire.Fixed(c, &t.Lost, LossBits)
	// The tick time is capped at a second, and rounded down to this unit.
	const tickTimeUnit = 10 * time.Microsecond
	units := min(t.TickTime, time.Second) / tickTimeUnit
	wire.Uint(c, &units, mostlyBelow16, time.Second/tickTimeUnit)
	t.TickTime = units * tickTimeUnit
}
