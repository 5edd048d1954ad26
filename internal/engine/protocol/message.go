package protocol

import (
	"hash/crc32"
	"slices"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Epoch numbers a connection's snapshots from 1. Each snapshot resets the state that later messages are coded against.
type Epoch int64

// Seq numbers the datagrams of an epoch from 1. Stream messages are numbered separately in the same way.
type Seq int64

// Envelope identifies a message and gives its size.
type Envelope struct {
	Schema  *Schema
	Channel Channel
	Epoch   Epoch
	Seq     Seq
	Tick    model.Tick
	Bytes   int
	Digest  uint32           // a CRC of the bytes, which matches a received message to the sent message even if it was decoded wrongly
	Bits    [KindCount]int32 // how many bits each kind takes
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// SetSize sets Bytes and Digest from the encoded message.
func (e *Envelope) SetSize(b []byte) { e.Bytes, e.Digest = len(b), crc32.Checksum(b, castagnoli) }

// Kinds lists the kinds of content that the message has, such as motion, health or spawns.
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

	// The parts of an update. A snapshot also uses Samples, Avatar and Events. A delta uses Samples for the positions
	// of precomputed spawns.
	Keepalive     bool // the datagram has no content, and only shows that the host is alive
	Samples       []motion.Sample
	Healths       []Health
	Events        [MaxEventTypes][]GameEvent // by type
	Avatar        Optional[OwnAvatar]
	Relayed       Optional[[]Displacements] // the next steps of other players' avatars, by seat
	TimeSync      Optional[TimeSync]
	StateChecksum Optional[StateChecksum]
	Acked         Seq // the last datagram that the host knows to have arrived, or 0; it identifies the motion baselines
	Coverage      Coverage
	// PositionChecksum covers the entities in Samples. The host computes it from its frame and the client from the
	// positions that it has stored, so it also catches errors in the samples before they are coded and after they are decoded.
	PositionChecksum Optional[uint16]

	// The parts of a delta. A snapshot is a delta against an empty entity table, plus a welcome.
	Changes        []Change
	Global         Optional[any]
	Level          Optional[LevelPatch]
	Batch          Optional[Batch]
	TableChecksum  Optional[TableChecksum]
	Welcome        Optional[Welcome]
	LastProjectile model.ProjectileID // in a snapshot: the base for unwrapping the truncated projectile ids of updates

	countedBits int // bits already added to Envelope.Bits
}

// Optional is a value that may be absent. Unlike a pointer, it needs no allocation.
type Optional[T any] struct {
	Present bool
	Value   T
}

// Some returns an Optional that holds a value.
func Some[T any](value T) Optional[T] { return Optional[T]{true, value} }

// Coverage says whether the datagrams of an update, up to this datagram, hold everything that was due. It lets a
// receiver tell data that the network lost from data that the host never sent.
type Coverage struct {
	Ordinal int // the datagram's position in its update, from 1
	// Events is set once all due events and healths are sent, and Motion once all due samples are sent.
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
	Health int32 // for a spawn
	Killed bool  // for a despawn: the entity was destroyed
}

// IsSnapshot reports whether the message is a snapshot, which starts an epoch.
func (m *Message) IsSnapshot() bool { return m.Welcome.Present }

// HasAvatar reports whether the message has the player's own avatar.
func (m *Message) HasAvatar() bool { return m.Avatar.Present }

// HasTimeSync reports whether the message has the host's timing of the client's datagrams.
// A time sync that only says that no datagram has arrived does not count.
func (m *Message) HasTimeSync() bool { return m.TimeSync.Present && !m.TimeSync.Value.Silent }

// KindsForEntity lists the kinds of content in the message, such as motion, health or a spawn, that mention an entity.
// An id of 0 means the global state. Everything in a snapshot counts as KindSnapshot, and a position in a stream delta
// counts as part of its spawn.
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

// KindsForProjectile lists the types of event in the message that mention a projectile, each as its Kind.
func (m *Message) KindsForProjectile(id model.ProjectileID) (kinds []Kind) {
	for eventType, events := range m.Events {
		if slices.ContainsFunc(events, func(e GameEvent) bool { return e.Projectile == id }) {
			kinds = append(kinds, eventKind(eventType))
		}
	}
	return kinds
}

// CopyTo copies the envelope and the parts that the checker compares into another message, reusing that message's
// memory.
func (m *Message) CopyTo(to *Message) {
	to.Envelope = m.Envelope
	to.Welcome.Present = m.Welcome.Present
	to.Acked, to.Coverage = m.Acked, m.Coverage
	to.Avatar, to.Global = m.Avatar, m.Global
	to.Batch = m.Batch
	to.Samples = append(to.Samples[:0], m.Samples...)
	to.Healths = append(to.Healths[:0], m.Healths...)
	to.Changes = append(to.Changes[:0], m.Changes...)
	for i := range m.Schema.Events {
		to.Events[i] = append(to.Events[i][:0], m.Events[i]...)
	}
}

// Reset empties the message and sets its envelope. The message keeps its memory and its schema.
func (m *Message) Reset(envelope Envelope) {
	envelope.Schema = m.Schema
	m.Envelope = envelope
	m.countedBits = 0
	m.Keepalive = false
	m.Acked, m.Coverage = 0, Coverage{}
	m.Samples, m.Healths = m.Samples[:0], m.Healths[:0]
	m.Changes = m.Changes[:0]
	for i := range m.Schema.Events {
		m.Events[i] = m.Events[i][:0]
	}
	m.Avatar.Present, m.TimeSync.Present = false, false
	m.Relayed.Present, m.PositionChecksum.Present = false, false
	m.StateChecksum.Present, m.TableChecksum.Present = false, false
	m.Global.Present, m.Welcome.Present = false, false
	m.Level, m.Batch = Optional[LevelPatch]{}, Optional[Batch]{}
}

// countBits adds the bits coded since the last count to m.Bits[kind], which is used for bandwidth reports. It also
// labels any range error in those bits with the kind's name. If the optional content was not present it does nothing,
// so the bit that says so is counted with the next content.
func (m *Message) countBits(c *wire.Coder, kind Kind, present bool) {
	if present {
		c.Name(m.Schema.kindNames[kind])
		m.Bits[kind] += int32(c.Offset() - m.countedBits)
		m.countedBits = c.Offset()
	}
}

// codeOptional codes a presence flag and then, if the flag is set, the value. It returns the flag.
func codeOptional[T any](c *wire.Coder, o *Optional[T], code func(*T)) bool {
	o.Present = c.Flag(o.Present)
	if o.Present {
		code(&o.Value)
	}
	return o.Present
}

// SnapshotEntities yields the id and the fields of each entity in a snapshot.
func (m *Message) SnapshotEntities(yield func(model.EntityID, *model.Fields) bool) {
	for i := range m.Changes {
		if !yield(m.Changes[i].ID, &m.Changes[i].Fields) {
			return
		}
	}
}

// Kind classifies a part of a message, for byte counts and reports. [Schema.KindName] returns its name.
type Kind uint8

// The kinds. Every kind before KindSnapshot travels in datagrams, and the rest travel on streams.
const (
	KindMotion Kind = iota // includes the datagram's header and trailer
	KindAvatar
	KindHealth
	firstEventKind
)

// These follow one kind for each event type.
const (
	KindClock Kind = firstEventKind + MaxEventTypes + iota
	KindInput      // includes the acks
	KindSnapshot
	KindSpawn
	KindDespawn
	FirstGroupKind
)

// These follow one kind for each group of fields.
const (
	KindGlobal Kind = FirstGroupKind + MaxGroups + iota
	KindLevel
	KindMessage // the game's reliable messages, and their acks
	KindChecksum
	KindRequest
	KindCount
)

var fixedKindNames = [KindCount]string{
	KindMotion: "motion", KindHealth: "health", KindClock: "clock", KindInput: "input",
	KindSnapshot: "snapshot", KindSpawn: "spawn", KindDespawn: "despawn", KindChecksum: "checksum", KindRequest: "request",
}

// eventKind returns the Kind under which events are reported, given the index of their type in Game.Events.
func eventKind(eventType int) Kind { return firstEventKind + Kind(eventType) }

// Channel returns whether content of this kind travels in datagrams or on the stream.
func (k Kind) Channel() Channel {
	if k < KindSnapshot {
		return Datagram
	}
	return Stream
}

// Kinds lists the kinds of content that this game's messages can have. Unused kinds have no name.
func (s *Schema) Kinds() (kinds []Kind) {
	for kind := range KindCount {
		if s.kindNames[kind] != "" {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// KindName returns the game's name for a kind.
func (s *Schema) KindName(kind Kind) string { return s.kindNames[kind] }

// KindNames returns the name of each kind in a list.
func (s *Schema) KindNames(kinds []Kind) []string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = s.kindNames[kind]
	}
	return names
}

// Channel says whether a message travels in a datagram or on a stream.
type Channel uint8

// The channels.
const (
	Datagram Channel = iota // unreliable
	Stream                  // reliable
)

func (c Channel) String() string { return [...]string{"datagram", "stream"}[c] }
