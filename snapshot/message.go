package snapshot

import (
	"hash/crc32"
	"slices"
	"time"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// Version names the wire protocol. Peers of another version are refused.
const Version = 2

// MaxDatagram is the most bytes that every QUIC path carries in one datagram.
const MaxDatagram = 1163

// Silence is how long either end hears nothing before it takes the other to be away.
const Silence = time.Second

// Line is one end of a connection. No method blocks, and none keeps the bytes that it is given.
type Line interface {
	SendDatagram(b []byte)
	// Send is reliable and ordered.
	Send(message []byte)
	// Budget returns the bytes that can go now without making later ones wait. Call it once for each interval.
	Budget(interval time.Duration) int
}

// HostLine is the host's end of a connection.
type HostLine interface {
	Line
	// SendOnNewStream cancels the stream in use; later messages follow this one.
	SendOnNewStream(message []byte)
	// Backlog returns the stream bytes that have yet to leave.
	Backlog() int
}

// Carrier says how a message travels.
type Carrier uint8

// The carriers.
const (
	Datagram Carrier = iota // unreliable
	Stream                  // reliable
)

func (c Carrier) String() string { return [...]string{"datagram", "stream"}[c] }

// Kind says what a part of a message is about.
type Kind uint8

// The kinds. Those before KindSnapshot travel in datagrams.
const (
	KindMotion Kind = iota // with the datagram's header and checksum
	KindShip
	KindHealth
	KindVolley
	KindRemoval
	KindLaser
	KindClock
	KindInput // with the acks
	KindSnapshot
	KindSpawn
	KindDespawn
	KindShield
	KindPhase
	KindStatus
	KindRound
	KindChecksum
	KindRequest
	KindCount
)

var kindNames = [KindCount]string{
	"motion", "ship", "health", "volley", "removal", "laser", "clock", "input",
	"snapshot", "spawn", "despawn", "shield", "boss_phase", "status", "round", "checksum", "request",
}

func (k Kind) String() string { return kindNames[k] }

// Carrier returns what the kind travels on.
func (k Kind) Carrier() Carrier {
	if k < KindSnapshot {
		return Datagram
	}
	return Stream
}

// Epoch counts a connection's snapshots, from 1.
type Epoch int64

// Seq counts an epoch's datagrams, or its stream messages, from 1.
type Seq int64

// Envelope identifies a message and gives its size.
type Envelope struct {
	Carrier Carrier
	Epoch   Epoch
	Seq     Seq
	Tick    world.Tick
	Bytes   int
	Digest  uint32           // of its bytes, so that it is known again however it is decoded
	Bits    [KindCount]int32 // how they divide
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// measure fills in what follows from a message's bytes.
func (e *Envelope) measure(b []byte) { e.Bytes, e.Digest = len(b), crc32.Checksum(b, castagnoli) }

// Kinds lists the kinds that the message has a part of.
func (e *Envelope) Kinds() (kinds []Kind) {
	for kind := range KindCount {
		if e.Bits[kind] > 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Message is what the host sends: an update in a datagram, or a bulletin or a snapshot on the stream.
type Message struct {
	Envelope

	// An update. A snapshot has samples, a ship and volleys too.
	Bare     bool // it says only that the host is there
	Samples  []motion.Sample
	Healths  []Health
	Volleys  []world.Volley
	Removals []world.Removal
	Lasers   []world.Laser
	ship     optional[ownShip]
	echo     optional[echo]
	worldSum optional[worldSum]
	Acked    Seq // the last arrival that the sender knew of, which names the baselines; 0 for none
	Coverage Coverage

	// A bulletin. A snapshot is a bulletin to an empty roster.
	Changes    []Change
	round      optional[world.Round]
	checksum   optional[rosterSum]
	welcome    optional[Welcome]
	lastVolley world.VolleyID // of a snapshot: what the short ids of updates are near

	counted int // bits that have been put down to a kind
}

type optional[T any] struct {
	present bool
	value   T
}

func some[T any](value T) optional[T] { return optional[T]{true, value} }

// Coverage says how much of an update a datagram completes. With it a receiver
// can tell what the link has withheld from what the sender should have sent.
type Coverage struct {
	Ordinal int // of the datagram in its update, from 1
	// Each says that this datagram and those before it hold all that was due.
	Events, Motion bool
}

// Health is an entity's health on the tick of its message.
type Health struct {
	ID    world.EntityID
	Value int32
}

// Change is a spawn, a despawn, or new values for the fields of one kind of message.
type Change struct {
	Kind   Kind
	ID     world.EntityID
	Traits world.Traits
	Health int32 // of a spawn
	Killed bool  // of a despawn
}

// IsSnapshot reports whether the message opens an epoch.
func (m *Message) IsSnapshot() bool { return m.welcome.present }

// HasShip reports whether the message has the player's own ship.
func (m *Message) HasShip() bool { return m.ship.present }

// HasTrips reports whether the message has an echo that tells of trips up.
func (m *Message) HasTrips() bool { return m.echo.present && !m.echo.value.silent }

// About lists the kinds in which the message speaks of an entity, or of the round if id is 0.
func (m *Message) About(id world.EntityID) (kinds []Kind) {
	if id == 0 {
		return slices.DeleteFunc(m.Kinds(), func(k Kind) bool { return k != KindRound && k != KindSnapshot })
	}
	if slices.ContainsFunc(m.Samples, func(s motion.Sample) bool { return s.ID == uint64(id) }) {
		if m.IsSnapshot() {
			return []Kind{KindSnapshot}
		}
		kinds = append(kinds, KindMotion)
	}
	if slices.ContainsFunc(m.Healths, func(h Health) bool { return h.ID == id }) {
		kinds = append(kinds, KindHealth)
	}
	if slices.ContainsFunc(m.Volleys, func(v world.Volley) bool { return v.Owner == id }) {
		kinds = append(kinds, KindVolley)
	}
	for i := range m.Changes {
		if m.Changes[i].ID == id {
			kinds = append(kinds, m.Changes[i].Kind)
		}
	}
	return kinds
}

// AboutVolley lists the kinds in which an update speaks of a volley.
func (m *Message) AboutVolley(id world.VolleyID) (kinds []Kind) {
	if slices.ContainsFunc(m.Volleys, func(v world.Volley) bool { return v.ID == id }) {
		kinds = append(kinds, KindVolley)
	}
	if slices.ContainsFunc(m.Removals, func(r world.Removal) bool { return r.Volley == id }) {
		kinds = append(kinds, KindRemoval)
	}
	return kinds
}

// CopyTo copies the envelope and the parts that About and Misread look at, reusing to's memory.
func (m *Message) CopyTo(to *Message) {
	to.Envelope, to.welcome.present = m.Envelope, m.welcome.present
	to.Acked, to.Coverage = m.Acked, m.Coverage
	to.Samples, to.Healths = append(to.Samples[:0], m.Samples...), append(to.Healths[:0], m.Healths...)
	to.Removals, to.Lasers, to.ship = append(to.Removals[:0], m.Removals...), append(to.Lasers[:0], m.Lasers...), m.ship
	to.Volleys, to.Changes = append(to.Volleys[:0], m.Volleys...), append(to.Changes[:0], m.Changes...)
}

func (m *Message) reset(envelope Envelope) {
	m.Envelope, m.counted = envelope, 0
	m.Bare, m.Acked, m.Coverage = false, 0, Coverage{}
	m.Samples, m.Healths, m.Volleys = m.Samples[:0], m.Healths[:0], m.Volleys[:0]
	m.Removals, m.Lasers, m.Changes = m.Removals[:0], m.Lasers[:0], m.Changes[:0]
	m.ship.present, m.echo.present, m.worldSum.present = false, false, false
	m.round.present, m.checksum.present, m.welcome.present = false, false, false
}

// count puts the bits since the last call down to a kind, if the message has such a part.
// Otherwise they go to the next part.
func (m *Message) count(c *wire.Coder, kind Kind, present bool) {
	if present {
		c.Name(kind.String())
		m.Bits[kind] += int32(c.Offset() - m.counted)
		m.counted = c.Offset()
	}
}

func codeOptional[T any](c *wire.Coder, o *optional[T], code func(*T)) bool {
	if o.present = c.Flag(o.present); o.present {
		code(&o.value)
	}
	return o.present
}
