package protocol

import (
	"fmt"
	"math"
	"slices"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// MaxName is the most bytes in the name of a player or a room.
const MaxName = 48

// MaxWelcomeText is the most bytes in a welcome's program or refusal.
const MaxWelcomeText = 200

// MaxProjectiles is the most that may last at one time.
const MaxProjectiles = 1024

const (
	maxTick     model.Tick     = 1 << 37 // decades at any rate, which a time.Duration still holds
	maxEntityID model.EntityID = 1 << 62
	maxChanges                 = (1 + MaxGroups) * motion.MaxSlots
)

// Welcome tells a client where it is. Every snapshot repeats it, since a snapshot cancels the stream before it.
type Welcome struct {
	Seat     model.Seat
	Host     string // differs each time that the host starts
	Room     int    // counts the host's rooms from 1
	Peer     PeerID
	Scenario *model.Scenario // one of the schema's
	Settings Settings
	// For a smoke test. Both are the host's own text.
	Program string // the host's version
	Refusal string // why a player who came now would be turned away; empty if none would be
}

// PeerID counts a host's connections from 1. Names need not be unique, and this is.
type PeerID int64

// StreamState is what both ends remember of a stream, to code the next message against.
type StreamState struct {
	epoch     Epoch
	seq       Seq
	Tick      model.Tick
	Global    any
	codec     string
	lookAhead bool
}

// CodeStream codes a delta or a snapshot, and moves the state past it.
func (m *Message) CodeStream(c *wire.Coder, state *StreamState) {
	m.codeStreamHeader(c, state)
	var previous model.EntityID
	wire.List(c, &m.Changes, maxChanges, func(change *Change) {
		m.Schema.codeChange(c, change, previous, state.codec)
		previous = change.ID
		m.countBits(c, change.Kind, !m.IsSnapshot())
	})
	m.codePlaces(c, state.lookAhead)
	if codeOptional(c, &m.Global, func(global *any) { m.Schema.CodeGlobal(c, global, state.Global) }) {
		c.Name(m.Schema.kindNames[KindGlobal])
		state.Global = m.Global.Value
		m.countBits(c, KindGlobal, !m.IsSnapshot())
	}
	hasSum := codeOptional(c, &m.TableChecksum, func(sum *TableChecksum) {
		wire.Uint(c, &sum.Entities, 5, motion.MaxSlots)
		wire.Fixed(c, &sum.digest, 32)
	})
	m.countBits(c, KindChecksum, hasSum)
	if m.IsSnapshot() {
		m.codeSnapshotRest(c)
	}
}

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

// codePlaces codes where the spawns are: all of a snapshot, and the settled ones of a delta.
func (m *Message) codePlaces(c *wire.Coder, lookAhead bool) {
	placed := 0
	for i := range m.Changes {
		spawn := &m.Changes[i]
		c.Require(spawn.Kind == KindSpawn || !m.IsSnapshot())
		if spawn.Kind != KindSpawn || !m.IsSnapshot() && (!lookAhead || !m.Schema.IsPrecomputed(&spawn.Fields)) {
			continue
		}
		if c.Reading() {
			m.Samples = append(m.Samples, motion.Sample{ID: uint64(spawn.ID), HasAngle: m.Schema.HasAngle(&spawn.Fields)})
		}
		s := &m.Samples[placed]
		placed++
		wire.Near(c, &s.X, 0, 14)
		wire.Near(c, &s.Y, 0, 14)
		if s.HasAngle {
			wire.Fixed(c, &s.Angle, 8)
		}
	}
	m.countBits(c, KindSpawn, placed > 0 && !m.IsSnapshot())
}

func (m *Message) codeSnapshotRest(c *wire.Coder) {
	codeOptional(c, &m.Avatar, func(own *OwnAvatar) { m.codeAvatar(c, own) })
	wire.Uint(c, &m.LastProjectile, 8, model.ProjectileID(maxEntityID))
	for i, traits := range m.Schema.Events {
		if traits.Mode != model.CreatesProjectile {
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

// codeRising codes an id as its distance above the one before it in a list.
func codeRising[T ~uint64](c *wire.Coder, id, previous *T, order uint) {
	gap := *id - *previous
	wire.Uint(c, &gap, order, T(maxEntityID)-*previous)
	*id = *previous + gap
	*previous = *id
}

func (s *Schema) codeChange(c *wire.Coder, change *Change, previous model.EntityID, codec string) {
	kind := slices.Index(s.ChangeKinds, change.Kind)
	wire.Enum(c, &kind, len(s.ChangeKinds))
	change.Kind = s.ChangeKinds[kind]
	asWords := codec == Float && s.CarriesShield(change.Kind)
	if asWords {
		wire.Uint(c, &change.ID, motion.WordOrder, maxEntityID)
		c.Require(change.ID >= previous)
	} else {
		codeRising(c, &change.ID, &previous, 2)
	}
	c.Require(change.ID > 0)
	for i := range s.Fields {
		if s.ridesIn(i, change.Kind) {
			codeField(c, &s.Fields[i], &change.Fields[i], asWords)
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

func codeField(c *wire.Coder, f *model.Field, value *int32, asWord bool) {
	if !c.Within(f.Name, int64(*value), int64(f.Min), int64(f.Max)) {
		return
	}
	if asWord {
		codeFloat(c, value)
		c.Name(f.Name)
		if !c.Require(f.Min <= *value && *value <= f.Max) {
			*value = f.Min
		}
		return
	}
	above := int64(*value) - int64(f.Min)
	wire.Uint(c, &above, 0, int64(f.Max)-int64(f.Min))
	*value = int32(int64(f.Min) + above)
}

// codeFloat codes a health or a shield, which a float32 holds exactly, as the float codec does.
func codeFloat(c *wire.Coder, v *int32) {
	const exactLimit = 1 << 24
	c.Within("", int64(*v), 0, exactLimit)
	word := math.Float32bits(float32(*v))
	wire.Fixed(c, &word, 32)
	if value := math.Float32frombits(word); c.Require(value >= 0 && value <= exactLimit) {
		*v = int32(value)
	}
}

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

// codeSettings sends a profile and changes to it, so the client checks them as it would a user's.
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
