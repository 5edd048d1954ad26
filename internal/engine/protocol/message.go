package protocol

import (
	"hash/crc32"
	"slices"
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Version names the engine's wire protocol.
const Version = 4

// MaxDatagram is the most bytes that every QUIC path carries in one datagram.
const MaxDatagram = 1163

// SilenceLimit is how long either end hears nothing before it takes the other to be away.
const SilenceLimit = time.Second

// Conn is one end of a connection. No method blocks, and none keeps the bytes that it is given.
type Conn interface {
	SendDatagram(b []byte)
	// Send is reliable and ordered.
	Send(message []byte)
	// Budget returns the bytes that can go now without making later ones wait. Call it once for each interval.
	Budget(interval time.Duration) int
}

// HostConn is the host's end of a connection.
type HostConn interface {
	Conn
	// SendOnNewStream cancels the stream in use; later messages follow this one.
	SendOnNewStream(message []byte)
	// Backlog returns the stream bytes that have yet to leave.
	Backlog() int
}

// Epoch counts a connection's snapshots, from 1.
type Epoch int64

// Seq counts an epoch's datagrams, or its stream messages, from 1.
type Seq int64

// Envelope identifies a message and gives its size.
type Envelope struct {
	Schema  *Schema
	Channel Channel
	Epoch   Epoch
	Seq     Seq
	Tick    model.Tick
	Bytes   int
	Digest  uint32           // of its bytes, so that it is known again however it is decoded
	Bits    [KindCount]int32 // how they divide
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// SetSize fills in what follows from a message's bytes.
func (e *Envelope) SetSize(b []byte) { e.Bytes, e.Digest = len(b), crc32.Checksum(b, castagnoli) }

// Kinds lists the kinds that the message has a part of.
func (e *Envelope) Kinds() (kinds []Kind) {
	for kind := range KindCount {
		if e.Bits[kind] > 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Message is what the host sends: an update in a datagram, or a delta or a snapshot on the stream.
type Message struct {
	Envelope

	// An update. A snapshot has samples, an avatar and events too, and a delta the samples of its settled spawns.
	Keepalive     bool // it says only that the host is there
	Samples       []motion.Sample
	Healths       []Health
	Events        [MaxEventTypes][]GameEvent // by type
	Avatar        Optional[OwnAvatar]
	Relayed       Optional[[]Displacements] // of the other seats, in order
	TimeSync      Optional[TimeSync]
	StateChecksum Optional[StateChecksum]
	Acked         Seq // the last arrival that the sender knew of, which names the baselines; 0 for none
	Coverage      Coverage

	// A delta. A snapshot is a delta to an empty roster.
	Changes        []Change
	Global         Optional[any]
	TableChecksum  Optional[TableChecksum]
	Welcome        Optional[Welcome]
	LastProjectile model.ProjectileID // of a snapshot: what the short ids of updates are near

	counted int // bits that have been put down to a kind
}

type Optional[T any] struct {
	Present bool
	Value   T
}

func Some[T any](value T) Optional[T] { return Optional[T]{true, value} }

// Coverage says how much of an update a datagram completes. With it a receiver
// can tell what the link has withheld from what the sender should have sent.
type Coverage struct {
	Ordinal int // of the datagram in its update, from 1
	// Each says that this datagram and those before it hold all that was due.
	Events, Motion bool
}

// Health is an entity's health on the tick of its message.
type Health struct {
	ID    model.EntityID
	Value int32
}

// Change is a spawn, a despawn, or new values for one group of fields.
type Change struct {
	Kind   Kind
	ID     model.EntityID
	Fields model.Fields
	Health int32 // of a spawn
	Killed bool  // of a despawn
}

// IsSnapshot reports whether the message opens an epoch.
func (m *Message) IsSnapshot() bool { return m.Welcome.Present }

// HasAvatar reports whether the message has the player's own avatar.
func (m *Message) HasAvatar() bool { return m.Avatar.Present }

// HasTimeSync reports whether the message has an echo that tells of trips up.
func (m *Message) HasTimeSync() bool { return m.TimeSync.Present && !m.TimeSync.Value.Silent }

// KindsForEntity lists the kinds in which the message speaks of an entity, or of the global state if id is 0.
func (m *Message) KindsForEntity(id model.EntityID) (kinds []Kind) {
	if id == 0 {
		return slices.DeleteFunc(m.Kinds(), func(k Kind) bool { return k != KindGlobal && k != KindSnapshot })
	}
	if slices.ContainsFunc(m.Samples, func(s motion.Sample) bool { return s.ID == uint64(id) }) {
		if m.IsSnapshot() {
			return []Kind{KindSnapshot}
		}
		if m.Channel == Datagram {
			kinds = append(kinds, KindMotion)
		}
	}
	if slices.ContainsFunc(m.Healths, func(h Health) bool { return h.ID == id }) {
		kinds = append(kinds, KindHealth)
	}
	for i := range m.Changes {
		if m.Changes[i].ID == id {
			kinds = append(kinds, m.Changes[i].Kind)
		}
	}
	return kinds
}

// KindsForProjectile lists the kinds of event in which an update speaks of a subject.
func (m *Message) KindsForProjectile(id model.ProjectileID) (kinds []Kind) {
	for eventType, events := range m.Events {
		if slices.ContainsFunc(events, func(e GameEvent) bool { return e.Projectile == id }) {
			kinds = append(kinds, eventKind(eventType))
		}
	}
	return kinds
}

// CopyTo copies the envelope and the parts that About and Misread look at, reusing to's memory.
func (m *Message) CopyTo(to *Message) {
	to.Envelope = m.Envelope
	to.Welcome.Present = m.Welcome.Present
	to.Acked, to.Coverage = m.Acked, m.Coverage
	to.Avatar = m.Avatar
	to.Samples = append(to.Samples[:0], m.Samples...)
	to.Healths = append(to.Healths[:0], m.Healths...)
	to.Changes = append(to.Changes[:0], m.Changes...)
	for i := range m.Schema.Events {
		to.Events[i] = append(to.Events[i][:0], m.Events[i]...)
	}
}

// Reset empties the message, and keeps its memory and its schema.
func (m *Message) Reset(envelope Envelope) {
	envelope.Schema = m.Schema
	m.Envelope = envelope
	m.counted = 0
	m.Keepalive = false
	m.Acked, m.Coverage = 0, Coverage{}
	m.Samples, m.Healths = m.Samples[:0], m.Healths[:0]
	m.Changes = m.Changes[:0]
	for i := range m.Schema.Events {
		m.Events[i] = m.Events[i][:0]
	}
	m.Avatar.Present, m.TimeSync.Present = false, false
	m.Relayed.Present = false
	m.StateChecksum.Present, m.TableChecksum.Present = false, false
	m.Global.Present, m.Welcome.Present = false, false
}

// countBits puts the bits since the last call down to a kind, if the message has such a part.
// Otherwise they go to the next part.
func (m *Message) countBits(c *wire.Coder, kind Kind, present bool) {
	if present {
		c.Name(m.Schema.kindNames[kind])
		m.Bits[kind] += int32(c.Offset() - m.counted)
		m.counted = c.Offset()
	}
}

func codeOptional[T any](c *wire.Coder, o *Optional[T], code func(*T)) bool {
	o.Present = c.Flag(o.Present)
	if o.Present {
		code(&o.Value)
	}
	return o.Present
}

func (m *Message) SnapshotEntities(yield func(model.EntityID, *model.Fields) bool) {
	for i := range m.Changes {
		if !yield(m.Changes[i].ID, &m.Changes[i].Fields) {
			return
		}
	}
}

// EqualExceptSettings reports whether two welcomes differ in their settings at most.
func (w Welcome) EqualExceptSettings(other Welcome) bool {
	w.Settings = other.Settings
	return w == other
}
