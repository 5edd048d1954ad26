package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// What a game may have.
const (
	// MinTickRate and MaxTickRate are those between which the protocol's windows, counted in ticks, suit a link.
	MinTickRate = 20
	MaxTickRate = 90

	MaxSeats      = 16
	MaxFields     = len(model.Fields{})
	MaxGroups     = 4
	MaxEventTypes = 6
	// MaxInputBytes lets a datagram hold all of an input's repeats, and the longest ack.
	MaxInputBytes = 24
	// MaxAvatarBytes fits what a datagram's events leave free.
	MaxAvatarBytes = 200
	// MaxEventBytes lets an event through the thinnest update.
	MaxEventBytes = 64
	// MaxEntities is the most that a setup may ask for. A frame has room for some more.
	MaxEntities = 10_000
)

// versionStep keeps a game's version apart from the engine's, in the one number that peers compare.
const versionStep = 1000

// Schema is a game that has been checked. It is safe for concurrent use, and must not be changed.
type Schema struct {
	Game
	kindNames  [KindCount]string
	fieldKinds [MaxFields]Kind // of the message that carries each field when it changes
	// ChangeKinds are those that a Change may have: a spawn, a despawn, and each group.
	ChangeKinds []Kind
	Roles       [RoleCount]int // the index of the field with each, or -1
	ZeroInput   any
	AvatarBits  int // of a zero avatar, to plan with
}

// Define returns a game's schema, or says what the game lacks.
func Define(game Game) (*Schema, error) {
	s := &Schema{Game: game, kindNames: fixedKindNames, ChangeKinds: []Kind{KindSpawn, KindDespawn}}
	if len(s.Scenarios) == 0 {
		s.Scenarios = []model.Scenario{{}}
	}
	if err := cmp.Or(s.checkBasics(), s.defineFields(), s.defineEvents()); err != nil {
		return nil, fmt.Errorf("invalid game: %w", err)
	}
	s.kindNames[KindAvatar] = s.Avatar.DisplayName()
	if s.CodeGlobal == nil {
		s.CodeGlobal = func(*wire.Coder, *any, any) {}
	} else {
		s.kindNames[KindGlobal] = cmp.Or(s.GlobalName, "global")
	}
	var avatar any
	s.ZeroInput, avatar = s.Avatar.zero()
	var c wire.Coder
	s.codeAvatar(c.Write(), &avatar)
	s.AvatarBits = c.Offset()
	s.Avatar.codeInput(c.Write(), &s.ZeroInput)
	if c.Offset() > 8*MaxInputBytes || s.AvatarBits > 8*MaxAvatarBytes {
		return nil, fmt.Errorf("invalid game: the input takes %d bytes and its avatar %d, and they may take %d and %d",
			(c.Offset()+7)/8, (s.AvatarBits+7)/8, MaxInputBytes, MaxAvatarBytes)
	}
	return s, nil
}

func (g *Game) checkBasics() error {
	switch {
	case g.Version < 0:
		return fmt.Errorf("Version is %d: it must not be negative", g.Version)
	case g.TickRate < MinTickRate || g.TickRate > MaxTickRate:
		return fmt.Errorf("TickRate is %d: it must be from %d to %d", g.TickRate, MinTickRate, MaxTickRate)
	case g.Seats < 1 || g.Seats > MaxSeats:
		return fmt.Errorf("Players is %d: it must be from 1 to %d", g.Seats, MaxSeats)
	case (g.LookAhead != 0) != (g.Precomputed != nil):
		return errors.New("LookAhead and Precomputed must be set together")
	case g.LookAhead < 0 || g.LookAhead > MaxExtrapolation(g.TickRate):
		return fmt.Errorf("LookAhead is %d: it must be from 1 to %d", g.LookAhead, MaxExtrapolation(g.TickRate))
	default:
		return nil
	}
}

func (s *Schema) defineFields() error {
	if len(s.Fields) > MaxFields {
		return fmt.Errorf("Fields has %d, and may have %d", len(s.Fields), MaxFields)
	}
	for role := range s.Roles {
		s.Roles[role] = slices.IndexFunc(s.Fields, func(f model.Field) bool { return f.Role == model.Role(role) })
	}
	var groups []string
	for i, f := range s.Fields {
		switch {
		case f.Name == "":
			return fmt.Errorf("Fields[%d] has no Name", i)
		case f.Max <= f.Min:
			return fmt.Errorf("the field %s needs a Max above its Min, which is %d", f.Name, f.Min)
		case f.Role >= RoleCount || f.Role != 0 && s.Roles[f.Role] != i:
			return fmt.Errorf("the field %s has a Role that is unknown, or taken", f.Name)
		}
		if f.Constant {
			s.fieldKinds[i] = KindSpawn
			continue
		}
		group := cmp.Or(f.Group, "fields")
		if !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
		s.fieldKinds[i] = FirstGroupKind + Kind(slices.Index(groups, group))
	}
	if len(groups) > MaxGroups {
		return fmt.Errorf("the fields have %d groups, and may have %d", len(groups), MaxGroups)
	}
	for i, group := range groups {
		kind := FirstGroupKind + Kind(i)
		s.kindNames[kind] = group
		s.ChangeKinds = append(s.ChangeKinds, kind)
	}
	return nil
}

func (s *Schema) defineEvents() error {
	if len(s.Events) > MaxEventTypes {
		return fmt.Errorf("Events has %d, and may have %d", len(s.Events), MaxEventTypes)
	}
	for i, event := range s.Events {
		if event.Name == "" || event.code == nil {
			return fmt.Errorf("Events[%d] needs a Name and a Code", i)
		}
		if event.Mode > model.UpdatesProjectile || event.Bytes < 0 || event.Bytes > MaxEventBytes {
			return fmt.Errorf("the event %s has an unknown Mode, or Bytes beyond %d", event.Name, MaxEventBytes)
		}
		s.kindNames[eventKind(i)] = event.Name
	}
	return nil
}

// WireVersion returns the number that peers must agree on: the engine's version and the game's.
func (s *Schema) WireVersion() int { return s.Version*versionStep + Version }

// Profile returns a profile's settings at the game's tick rate.
func (s *Schema) Profile(name string) (Settings, error) { return Profile(name, s.TickRate) }

// ProfileWith is Profile with some settings changed, as by [Settings.With].
func (s *Schema) ProfileWith(name string, changes map[string]string) (Settings, error) {
	profile, err := s.Profile(name)
	if err != nil {
		return profile, err
	}
	return profile.With(changes)
}

// Scenario returns the one that a setup asks for, or says what is wrong with the setup.
func (s *Schema) Scenario(setup model.Setup) (*model.Scenario, error) {
	if setup.Entities < 0 || setup.Entities > MaxEntities {
		return nil, fmt.Errorf("entities is %d: it must be from 0 to %d", setup.Entities, MaxEntities)
	}
	var names []string
	for i := range s.Scenarios {
		if setup.Scenario == "" || setup.Scenario == s.Scenarios[i].Name {
			return &s.Scenarios[i], checkDifficulty(&s.Scenarios[i], setup.Difficulty)
		}
		names = append(names, s.Scenarios[i].Name)
	}
	return nil, fmt.Errorf("unknown scenario %q: choose from %s", setup.Scenario, strings.Join(names, ", "))
}

func checkDifficulty(s *model.Scenario, name string) error {
	switch {
	case name == "" || slices.Contains(s.Difficulties, name):
		return nil
	case len(s.Difficulties) == 0:
		return fmt.Errorf("difficulty has no effect on the scenario %s", s.Name)
	default:
		return fmt.Errorf("unknown difficulty %q: choose from %s", name, strings.Join(s.Difficulties, ", "))
	}
}

// IdleInput returns the input of a player who holds nothing.
func (s *Schema) IdleInput(avatar any) any { return s.Avatar.TakeOver(avatar, s.ZeroInput) }

// HasAngle reports whether an entity's angle is synced.
func (s *Schema) HasAngle(fields *model.Fields) bool { return s.Rotates != nil && s.Rotates(fields) }

// IsPrecomputed reports whether an entity's path is settled for the game's LookAhead.
func (s *Schema) IsPrecomputed(fields *model.Fields) bool {
	return s.Precomputed != nil && s.Precomputed(fields)
}

// AvatarSeat returns the seat whose avatar an entity is, or NoSeat.
func (s *Schema) AvatarSeat(id model.EntityID, fields *model.Fields) model.Seat {
	switch {
	case s.SeatOf != nil:
		return s.SeatOf(fields)
	case id <= model.EntityID(s.Seats):
		return model.Seat(id) - 1
	default:
		return model.NoSeat
	}
}

// IsAvatar reports whether an entity is the one that a seat's player steers. A watcher has none.
func (s *Schema) IsAvatar(seat model.Seat, id model.EntityID, fields *model.Fields) bool {
	return seat != model.NoSeat && s.AvatarSeat(id, fields) == seat
}

func (s *Schema) MeasureEvent(e GameEvent) int {
	var c wire.Coder
	s.Events[e.Type].code(c.Write(), &e.Value, e.Tick)
	return (c.Offset()+7)/8 + numberBytes
}
