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
	maxTick     model.Tick     = 1 << 37 // decades at any tick rate, and still within the range of time.Duration
	maxEntityID model.EntityID = 1 << 62
	maxChanges                 = (1 + MaxGroups) * motion.MaxSlots
)

// Welcome tells a client its seat, room and settings. Every snapshot repeats it, because a snapshot cancels the
// previous stream, which may not have been delivered.
type Welcome struct {
	Seat     model.Seat
	Host     string // a name that changes each time the host starts
	Room     int    // counts the host's rooms from 1
	Peer     PeerID
	Scenario *model.Scenario // points into the schema's Scenarios
	Settings Settings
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

// CodeStream writes or reads a delta or a snapshot, and updates the stream state.
func (m *Message) CodeStream(c *wire.Coder, state *StreamState) {
	m.codeStreamHeader(c, state)
	var previous model.EntityID
	wire.List(c, &m.Changes, maxChanges, func(change *Change) {
		m.Schema.codeChange(c, change, previous, state.codec)
		previous = change.ID
		m.countBits(c, change.Kind, !m.IsSnapshot())
	})
	m.codeSpawnPositions(c, state.lookAhead)
	if codeOptional(c, &m.Global, func(global *any) { m.Schema.CodeGlobal(c, global, state.Global) }) {
		c.Name(m.Schema.kindNames[KindGlobal])
		state.Global = m.Global.Value
		m.countBits(c, KindGlobal, !m.IsSnapshot())
	}
	hasChecksum := codeOptional(c, &m.TableChecksum, func(sum *TableChecksum) {
		wire.Uint(c, &sum.Entities, 5, motion.MaxSlots)
		wire.Fixed(c, &sum.digest, 32)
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
		wire.Uint(c, &m.Epoch, 2, math.MaxInt32)
		wire.Uint(c, &m.Tick, 16, maxTick)
		m.Schema.codeWelcome(c, &m.Welcome.Value)
		*state = StreamState{epoch: m.Epoch, codec: m.Welcome.Value.Settings.Codec, lookAhead: m.Welcome.Value.Settings.LookAhead}
	} else {
		elapsed := m.Tick - state.Tick
		wire.Uint(c, &elapsed, 2, maxTick-state.Tick)
		m.Tick = state.Tick + elapsed
	}
	c.Name("the tick")
	state.seq++
	state.Tick = m.Tick
	m.Epoch, m.Seq = state.epoch, state.seq
}

// codeSpawnPositions codes the position of every spawn in a snapshot. In a delta it codes only the positions of
// precomputed spawns, and only with look-ahead: other spawns get their first position from an update.
func (m *Message) codeSpawnPositions(c *wire.Coder, lookAhead bool) {
	count := 0
	for i := range m.Changes {
		spawn := &m.Changes[i]
		c.Require(spawn.Kind == KindSpawn || !m.IsSnapshot())
		if spawn.Kind != KindSpawn || !m.IsSnapshot() && (!lookAhead || !m.Schema.IsPrecomputed(&spawn.Fields)) {
			continue
		}
		if c.Reading() {
			m.Samples = append(m.Samples, motion.Sample{ID: uint64(spawn.ID), HasAngle: m.Schema.HasAngle(&spawn.Fields)})
		}
		s := &m.Samples[count]
		count++
		wire.Near(c, &s.X, 0, 14)
		wire.Near(c, &s.Y, 0, 14)
		if s.HasAngle {
			wire.Fixed(c, &s.Angle, 8)
		}
	}
	m.countBits(c, KindSpawn, count > 0 && !m.IsSnapshot())
}

// codeSnapshotTail codes the parts that only a snapshot has: the player's avatar and the live projectiles.
func (m *Message) codeSnapshotTail(c *wire.Coder) {
	codeOptional(c, &m.Avatar, func(own *OwnAvatar) { m.codeAvatar(c, own) })
	wire.Uint(c, &m.LastProjectile, 8, model.ProjectileID(maxEntityID))
	for i, eventType := range m.Schema.Events {
		if eventType.Mode != model.CreatesProjectile {
			continue
		}
		var previous model.ProjectileID
		wire.List(c, &m.Events[i], MaxProjectiles, func(e *GameEvent) {
			codeRising(c, &e.Projectile, &previous, 2)
			m.codeEvent(c, e, i)
		})
	}
	m.countBits(c, KindSnapshot, true)
}

// codeRising codes an id in a sorted list as its distance from the previous id, and then updates previous.
func codeRising[T ~uint64](c *wire.Coder, id, previous *T, order uint) {
	gap := *id - *previous
	wire.Uint(c, &gap, order, T(maxEntityID)-*previous)
	*id = *previous + gap
	*previous = *id
}

// codeChange codes one spawn, despawn or field change. previous is the id of the preceding change in the list. The
// float codec writes extra health as it writes health: with a full id and 32-bit values.
func (s *Schema) codeChange(c *wire.Coder, change *Change, previous model.EntityID, codec string) {
	kind := slices.Index(s.ChangeKinds, change.Kind)
	wire.Enum(c, &kind, len(s.ChangeKinds))
	change.Kind = s.ChangeKinds[kind]
	asFloat := codec == Float && change.Kind == s.ExtraHealthKind
	if asFloat {
		wire.Uint(c, &change.ID, motion.WordOrder, maxEntityID)
		c.Require(change.ID >= previous)
	} else {
		codeRising(c, &change.ID, &previous, 2)
	}
	c.Require(change.ID > 0)
	for i := range s.Fields {
		if s.carries(i, change.Kind) {
			codeField(c, &s.Fields[i], &change.Fields[i], asFloat)
		}
	}
	switch change.Kind {
	case KindSpawn:
		wire.Near(c, &change.Health, s.RoleValue(model.MaxHealthField, &change.Fields), 0)
	case KindDespawn:
		change.Killed = c.Flag(change.Killed)
	default:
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
		if !c.Require(f.Min <= *value && *value <= f.Max) {
			*value = f.Min
		}
		return
	}
	offset := int64(*value) - int64(f.Min)
	wire.Uint(c, &offset, 0, int64(f.Max)-int64(f.Min))
	*value = int32(int64(f.Min) + offset)
}

// codeFloat codes a non-negative integer as a float32. The value must be small enough for a float32 to hold exactly.
func codeFloat(c *wire.Coder, v *int32) {
	const exactLimit = 1 << 24
	c.Within("", int64(*v), 0, exactLimit)
	word := math.Float32bits(float32(*v))
	wire.Fixed(c, &word, 32)
	if value := math.Float32frombits(word); c.Require(value >= 0 && value <= exactLimit) {
		*v = int32(value)
	}
}

// codeWelcome writes or reads a welcome. The scenario is coded as its index in the schema.
func (s *Schema) codeWelcome(c *wire.Coder, w *Welcome) {
	wire.Range(c, "the seat", &w.Seat, model.NoSeat, model.Seat(s.Seats-1))
	c.Text(&w.Host, MaxName)
	wire.Uint(c, &w.Room, 0, math.MaxInt32)
	wire.Uint(c, &w.Peer, 4, PeerID(maxEntityID))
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
// [Settings.With], so they get the same validation as a user's flags.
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
