package snapshot

// The layout of the host's stream messages:
//
//	bulletin: 0 · ticks since the last · changes · round? · checksum?
//	snapshot: 1 · epoch · tick · welcome · changes (all spawns) · round? · checksum? · a place for each spawn · ship? · last volley id · volleys

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// MaxName is the most bytes in the name of a player or a room.
const MaxName = 48

// MaxRemark is the most bytes in a welcome's program or refusal.
const MaxRemark = 200

const (
	maxTick    world.Tick     = 1 << 38 // almost two centuries, which a time.Duration still holds
	maxID      world.EntityID = 1 << 62
	maxChanges                = 4 * motion.MaxSlots
	maxVolleys                = 1024
)

// Welcome tells a client where it is. Every snapshot repeats it, since a snapshot cancels the stream before it.
type Welcome struct {
	Seat     world.Seat
	Host     string // differs each time that the host starts
	Peer     PeerID
	Scenario world.Scenario
	Settings Settings

	// For a smoke test. Both are the host's own text.
	Program string // the host's version
	Refusal string // why a player who came now would be turned away; empty if none would be
}

// PeerID counts a host's connections from 1. Names need not be unique, and this is.
type PeerID int64

// streamState is what both ends remember of a stream, to code the next message against.
type streamState struct {
	epoch Epoch
	seq   Seq
	tick  world.Tick
	round world.Round
	codec Codec
}

// codeStream codes a bulletin or a snapshot, and moves the state past it.
func (m *Message) codeStream(c *wire.Coder, state *streamState) {
	if m.welcome.present = c.Flag(m.welcome.present); m.welcome.present {
		wire.Uint(c, &m.Epoch, 2, math.MaxInt32)
		wire.Uint(c, &m.Tick, 16, maxTick)
		codeWelcome(c, &m.welcome.value)
		*state = streamState{epoch: m.Epoch, codec: m.welcome.value.Settings.Codec}
	} else {
		elapsed := m.Tick - state.tick
		wire.Uint(c, &elapsed, 2, maxTick-state.tick)
		m.Tick = state.tick + elapsed
	}
	state.seq, state.tick = state.seq+1, m.Tick
	m.Epoch, m.Seq = state.epoch, state.seq

	var previous world.EntityID
	wire.List(c, &m.Changes, maxChanges, func(change *Change) {
		codeChange(c, change, previous, state.codec)
		previous = change.ID
		m.count(c, change.Kind, !m.IsSnapshot())
	})
	if codeOptional(c, &m.round, func(r *world.Round) { codeRound(c, r, &state.round) }) {
		state.round = m.round.value
		m.count(c, KindRound, !m.IsSnapshot())
	}
	hasSum := codeOptional(c, &m.checksum, func(sum *rosterSum) {
		wire.Uint(c, &sum.entities, 5, motion.MaxSlots)
		wire.Fixed(c, &sum.digest, 32)
	})
	m.count(c, KindChecksum, hasSum)
	if m.IsSnapshot() {
		m.codeSnapshotRest(c)
	}
}

func (m *Message) codeSnapshotRest(c *wire.Coder) {
	if c.Reading() {
		m.Samples = append(m.Samples, make([]motion.Sample, len(m.Changes))...)
	}
	for i := range m.Samples {
		s, spawn := &m.Samples[i], &m.Changes[i]
		c.Require(spawn.Kind == KindSpawn)
		s.ID, s.Turns = uint64(spawn.ID), spawn.Traits.Kind.Turns()
		wire.Near(c, &s.X, 0, 14)
		wire.Near(c, &s.Y, 0, 14)
		if s.Turns {
			wire.Fixed(c, &s.Angle, 8)
		}
	}
	codeOptional(c, &m.ship, func(own *ownShip) { codeShip(c, own, m.Tick) })
	wire.Uint(c, &m.lastVolley, 8, world.VolleyID(maxID))
	var previous world.VolleyID
	wire.List(c, &m.Volleys, maxVolleys, func(v *world.Volley) {
		codeRising(c, &v.ID, &previous, 2)
		codeVolley(c, v, m.Tick)
	})
	m.count(c, KindSnapshot, true)
}

// codeRising codes an id as its distance above the one before it in a list.
func codeRising[T ~uint64](c *wire.Coder, id, previous *T, order uint) {
	gap := *id - *previous
	wire.Uint(c, &gap, order, T(maxID)-*previous)
	*id, *previous = *previous+gap, *previous+gap
}

func codeChange(c *wire.Coder, change *Change, previous world.EntityID, codec Codec) {
	kind := slices.Index(changeKinds[:], change.Kind)
	wire.Enum(c, &kind, len(changeKinds))
	change.Kind = changeKinds[kind]
	if codec == Float && change.Kind == KindShield {
		wire.Uint(c, &change.ID, motion.WordOrder, maxID)
		c.Require(change.ID >= previous)
	} else {
		codeRising(c, &change.ID, &previous, 2)
	}
	c.Require(change.ID > 0)
	for i := range fields {
		f := &fields[i]
		switch {
		case !f.ridesIn(change.Kind):
		case codec == Float && change.Kind == KindShield:
			codeFloat(c, f.at(&change.Traits))
		default:
			above := *f.at(&change.Traits) - f.min
			wire.Uint(c, &above, 0, f.max-f.min)
			*f.at(&change.Traits) = f.min + above
		}
		c.Name(f.name)
	}
	switch change.Kind {
	case KindSpawn:
		wire.Near(c, &change.Health, change.Traits.MaxHealth, 0)
	case KindDespawn:
		change.Killed = c.Flag(change.Killed)
	default:
	}
}

// codeFloat codes a health or a shield, which a float32 holds exactly, as the float codec does.
func codeFloat(c *wire.Coder, v *int32) {
	const exactLimit = 1 << 24
	c.Fits(int64(*v), exactLimit)
	word := math.Float32bits(float32(*v))
	wire.Fixed(c, &word, 32)
	if value := math.Float32frombits(word); c.Require(value >= 0 && value <= exactLimit) {
		*v = int32(value)
	}
}

// codeRound codes the scoreboard against the last one on the stream.
func codeRound(c *wire.Coder, r, before *world.Round) {
	wire.Near(c, &r.Number, before.Number, 0)
	wire.Enum(c, &r.State, world.Over+1)
	c.Name("the round's state")
	wire.Near(c, &r.Wave, before.Wave, 0)
	for seat := range world.Seats {
		wire.Near(c, &r.Scores[seat], before.Scores[seat], 4)
		if pilot := &r.Pilots[seat]; c.Flag(*pilot != before.Pilots[seat]) {
			c.Text(&pilot.Name, MaxName)
			wire.Enum(c, &pilot.Presence, world.Away+1)
			c.Name("a pilot's name or presence")
		} else {
			*pilot = before.Pilots[seat]
		}
	}
}

// codeWelcome sends settings as a profile and changes to it, so the client checks them as it would a user's.
func codeWelcome(c *wire.Coder, w *Welcome) {
	codeSeat(c, &w.Seat)
	c.Text(&w.Host, MaxName)
	wire.Uint(c, &w.Peer, 4, PeerID(maxID))
	c.Text(&w.Program, MaxRemark)
	c.Text(&w.Refusal, MaxRemark)
	wire.Enum(c, &w.Scenario, world.ScenarioCount)
	c.Text(&w.Settings.Profile, MaxName)
	profile, err := Profile(w.Settings.Profile)
	if !c.Require(err == nil) {
		return
	}
	changes := map[string]string{}
	for name, value := range w.Settings.Values() {
		changes[name] = fmt.Sprint(value)
	}
	if c.Reading() {
		clear(changes)
	}
	for i := range settingTable {
		name := settingTable[i].Name
		text := changes[name]
		c.Text(&text, MaxName)
		changes[name] = text
	}
	maps.DeleteFunc(changes, func(_, text string) bool { return text == "" })
	if c.Reading() {
		w.Settings, err = profile.With(changes)
		c.Require(err == nil)
	}
}

func codeSeat(c *wire.Coder, seat *world.Seat) {
	above := *seat - world.NoSeat
	wire.Enum(c, &above, world.Seats+1)
	*seat = world.NoSeat + above
}
