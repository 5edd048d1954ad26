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
	maxTick    model.Tick = 1 << 37 // decades at any tick rate, and still within the range of time.Duration
	maxChanges            = (1 + MaxGroups) * motion.MaxSlots
)

// Welcome tells a client its seat, room and settings. Every snapshot repeats it, because a snapshot cancels the
// previous stream, which may not have been delivered.
type Welcome struct {
	Seat model.Seat
	Host string // a name that changes each time the host starts
	Room int    // counts the host's rooms from 1
	Peer PeerID
	// FirstPeer is the connection that first had this seat or watcher's place. The game's messages are numbered from it.
	FirstPeer PeerID
	Scenario  *model.Scenario // points into the schema's Scenarios
	Settings  Settings
	// Smoke tests report these two strings.
	Program string // the version of the host's program
	Refusal string // why the host would refuse a new player now, or "" if it would not
}

// PeerID numbers a host's connections from 1. It is unique, unlike a player's name.
type PeerID int64

// StreamState is what both ends remember about a stream. The next message is coded against it.
type StreamState struct {
	epoch     Epoch
	seq       Seq
	Tick      model.Tick
	Global    any
	codec     string
	lookAhead bool
}

// CodeStream writes or reads a message of the reliable stream, and updates the state that the next message is coded
// against. A delta has entity changes, and optionally the global state, a patch of the level, the game's messages and a
// checksum. A snapshot has the same parts, plus the player's avatar and the projectiles, and its bits are counted as a whole at its end.
func (m *Message) CodeStream(c *wire.Coder, state *StreamState) {
	m.codeStreamHeader(c, state)
	// countBits attributes the bits to a kind of content for bandwidth reports, if its last argument is true.
	var previousID model.EntityID
	wire.List(c, &m.Changes, maxChanges, func(change *Change) {
		m.Schema.codeChange(c, change, previousID, state.codec)
		previousID = change.ID
		m.countBits(c, change.Kind, !m.IsSnapshot())
	})
	m.codeSpawnPositions(c, state.lookAhead)
	if codeOptional(c, &m.Global, func(global *any) { m.Schema.CodeGlobal(c, global, state.Global) }) {
		c.Name(m.Schema.kindNames[KindGlobal])
		state.Global = m.Global.Value
		m.countBits(c, KindGlobal, !m.IsSnapshot())
	}
	if m.Schema.CodeLevel != nil {
		m.countBits(c, KindLevel, codeOptional(c, &m.Level, func(patch *LevelPatch) { patch.code(c) }) && !m.IsSnapshot())
	}
	if len(m.Schema.Messages) > 0 {
		m.countBits(c, KindMessage, codeOptional(c, &m.Batch, func(batch *Batch) { batch.code(c) }) && !m.IsSnapshot())
	}
	hasChecksum := codeOptional(c, &m.TableChecksum, func(sum *TableChecksum) {
		wire.Uint(c, &sum.Entities, mostlyBelow32, motion.MaxSlots)
		wire.Fixed(c, &sum.digest, tableChecksumBits)
	})
	m.countBits(c, KindChecksum, hasChecksum)
	if m.IsSnapshot() {
		m.codeSnapshotTail(c)
	}
}

// codeStreamHeader codes a snapshot's epoch, tick and welcome, or a delta's tick. A snapshot resets the stream state.
// Sequence numbers are not sent, because both ends count the messages.
func (m *Message) codeStreamHeader(c *wire.Coder, state *StreamState) {
	m.Welcome.Present = c.Flag(m.Welcome.Present)
	if m.Welcome.Present {
		wire.Uint(c, &m.Epoch, mostlyBelow4, math.MaxInt32)
		wire.Uint(c, &m.Tick, mostlyBelow65536, maxTick)
		m.Schema.codeWelcome(c, &m.Welcome.Value)
		*state = StreamState{epoch: m.Epoch, codec: m.Welcome.Value.Settings.Codec, lookAhead: m.Welcome.Value.Settings.LookAhead}
	} else {
		elapsed := m.Tick - state.Tick
		wire.Uint(c, &elapsed, mostlyBelow4, maxTick-state.Tick)
		m.Tick = state.Tick + elapsed
	}
	c.Name("the tick")
	state.seq++
	state.Tick = m.Tick
	m.Epoch, m.Seq = state.epoch, state.seq
}

// codeSpawnPositions codes the first positions of the entities that the message spawns. A snapshot has a position for
// every entity. A delta has positions only for entities whose paths are sent in advance, because their updates carry
// only future positions. Other entities get their first position from an update.
func (m *Message) codeSpawnPositions(c *wire.Coder, lookAhead bool) {
	count, snapshot := 0, m.IsSnapshot()
	for i := range m.Changes {
		change := &m.Changes[i]
		if change.Kind != KindSpawn {
			c.Require(!snapshot) // a snapshot has only spawns
			continue
		}
		if hasPosition := snapshot || lookAhead && m.Schema.IsPrecomputed(&change.Fields); !hasPosition {
			continue
		}
		if c.Reading() {
			m.Samples = append(m.Samples, motion.Sample{ID: uint64(change.ID), HasAngle: m.Schema.HasAngle(&change.Fields)})
		}
		sample := &m.Samples[count]
		count++
		wire.Near(c, &sample.X, 0, motion.CoordinateOrder)
		wire.Near(c, &sample.Y, 0, motion.CoordinateOrder)
		if sample.HasAngle {
			wire.Fixed(c, &sample.Angle, byteBits)
		}
	}
	m.countBits(c, KindSpawn, count > 0 && !snapshot)
}

// codeSnapshotTail codes the parts that only a snapshot has: the player's avatar and the live projectiles.
func (m *Message) codeSnapshotTail(c *wire.Coder) {
	codeOptional(c, &m.Avatar, func(own *OwnAvatar) { m.codeAvatar(c, own) })
	// The newest projectile id lets the reader restore the truncated ids in later datagrams.
	wire.Uint(c, &m.LastProjectile, mostlyBelow256, motion.MaxID)
	// Each live projectile is coded as the event that creates it, by rising id.
	for i, eventType := range m.Schema.Events {
		if eventType.Mode != model.CreatesProjectile {
			continue
		}
		var previous model.ProjectileID
		wire.List(c, &m.Events[i], MaxProjectiles, func(e *GameEvent) {
			codeRising(c, &e.Projectile, &previous, mostlyBelow4)
			m.codeEvent(c, e, i)
		})
	}
	m.countBits(c, KindSnapshot, true)
}

// codeRising codes an id in a sorted list as its distance from the previous id, and then updates previous.
func codeRising[T ~uint64](c *wire.Coder, id, previous *T, order uint) {
	gap := *id - *previous
	wire.Uint(c, &gap, order, motion.MaxID-*previous)
	*id = *previous + gap
	*previous = *id
}

// codeChange codes one spawn, despawn or field change. Its id is coded as a distance from previousID, the id of the
// preceding change in the list. The exception is extra health, such as armour, with the float codec: that is written
// as health is, with a full id and 32-bit values.
func (s *Schema) codeChange(c *wire.Coder, change *Change, previousID model.EntityID, codec string) {
	kindIndex := slices.Index(s.ChangeKinds, change.Kind)
	wire.Enum(c, &kindIndex, len(s.ChangeKinds))
	change.Kind = s.ChangeKinds[kindIndex]
	asFloat := codec == Float && change.Kind == s.ExtraHealthKind
	if asFloat {
		wire.Uint(c, &change.ID, motion.WordOrder, motion.MaxID)
		c.Require(change.ID >= previousID)
	} else {
		codeRising(c, &change.ID, &previousID, mostlyBelow4)
	}
	c.Require(change.ID > 0)
	// A spawn has every field, and a field change has the fields of one group.
	for i := range s.Fields {
		if s.carries(i, change.Kind) {
			codeField(c, &s.Fields[i], &change.Fields[i], asFloat)
		}
	}
	switch change.Kind {
	case KindSpawn: // an entity usually spawns at full health
		wire.Near(c, &change.Health, s.RoleValue(model.MaxHealthField, &change.Fields), mostlyZero)
	case KindDespawn:
		change.Killed = c.Flag(change.Killed)
	default: // a field change has nothing more
	}
}

// codeField codes a field's value as its offset from the field's minimum, or as a float32. A value outside the field's
// range fails the coder.
func codeField(c *wire.Coder, f *model.Field, value *int32, asFloat bool) {
	if !c.Within(f.Name, int64(*value), int64(f.Min), int64(f.Max)) {
		return
	}
	if asFloat {
		codeFloat(c, value)
		c.Name(f.Name)
		// Even a malformed message must leave the value within its range.
		if !c.Require(f.Min <= *value && *value <= f.Max) {
			*value = f.Min
		}
		return
	}
	offset := int64(*value) - int64(f.Min)
	wire.Uint(c, &offset, mostlyZero, int64(f.Max)-int64(f.Min))
	*value = int32(int64(f.Min) + offset)
}

// codeFloat codes a non-negative integer as a float32. The value must be small enough for a float32 to hold exactly.
func codeFloat(c *wire.Coder, v *int32) {
	const exactLimit = 1 << 24 // a float32 has 24 significant bits
	c.Within("", int64(*v), 0, exactLimit)
	word := math.Float32bits(float32(*v))
	wire.Fixed(c, &word, floatBits)
	if value := math.Float32frombits(word); c.Require(value >= 0 && value <= exactLimit) {
		*v = int32(value)
	}
}

// codeWelcome writes or reads a welcome. The scenario is coded as its index in the schema.
func (s *Schema) codeWelcome(c *wire.Coder, w *Welcome) {
	wire.Range(c, "the seat", &w.Seat, model.NoSeat, model.Seat(s.Seats-1))
	c.Text(&w.Host, MaxName)
	wire.Uint(c, &w.Room, mostlyZero, math.MaxInt32)
	wire.Uint(c, &w.Peer, mostlyBelow16, motion.MaxID)
	wire.Uint(c, &w.FirstPeer, mostlyBelow16, w.Peer)
	c.Text(&w.Program, MaxWelcomeText)
	c.Text(&w.Refusal, MaxWelcomeText)
	scenario := 0
	for i := range s.Scenarios {
		if w.Scenario == &s.Scenarios[i] {
			scenario = i
		}
	}
	wire.Enum(c, &scenario, len(s.Scenarios))
	w.Scenario = &s.Scenarios[scenario]
	s.codeSettings(c, &w.Settings)
}

// codeSettings codes the profile's name and then each setting as text. The reader applies the values with
// [Settings.With], so they get the same validation as settings from a user. A setting that has no effect is
// sent as an empty string.
func (s *Schema) codeSettings(c *wire.Coder, settings *Settings) {
	c.Text(&settings.Profile, MaxName)
	profile, err := s.Profile(settings.Profile)
	if !c.Require(err == nil) {
		return
	}
	values := settings.Values()
	changes := map[string]string{}
	for i := range settingTable {
		name := settingTable[i].Name
		var text string
		if value, applies := values[name]; applies {
			text = fmt.Sprint(value)
		}
		c.Text(&text, MaxName)
		if text != "" {
			changes[name] = text
		}
	}
	if c.Reading() {
		*settings, err = profile.With(changes)
		c.Require(err == nil)
	}
}

// EqualExceptSettings reports whether two welcomes are equal in every field other than Settings.
func (w Welcome) EqualExceptSettings(other Welcome) bool {
	w.Settings = other.Settings
	return w == other
}
