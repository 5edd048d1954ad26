package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// The limits on a game.
const (
	// MinTickRate and MaxTickRate bound the tick rate, because the protocol's windows are counted in ticks.
	MinTickRate = 20
	MaxTickRate = 90

	MaxSeats      = 16
	MaxFields     = len(model.Fields{})
	MaxGroups     = 4
	MaxEventTypes = 6
	// maxInputBytes lets one datagram hold MaxDatagramInputs inputs and the longest ack.
	maxInputBytes = 24
	// maxAvatarBytes fits in the part of a datagram that events and healths may not use.
	maxAvatarBytes = 200
	// MaxEventBytes is small enough for even the smallest update to carry one event.
	MaxEventBytes = 64
	// MaxEntities is the most entities that a setup may ask for. A frame can hold somewhat more.
	MaxEntities = 10_000
)

// roleCount is the number of values of model.Role, including the zero value.
const roleCount = model.ExtraHealthField + 1

// Schema is a validated game, plus tables derived from it. It is safe for concurrent use, and must not be modified.
type Schema struct {
	Game
	kindNames  [KindCount]string
	fieldKinds [MaxFields]Kind // the kind of the change that carries each field
	// ChangeKinds lists the kinds that a Change can have: spawn, despawn, and one kind for each group of fields.
	ChangeKinds []Kind
	// ExtraHealthKind is the kind of the change that carries the extra health field, or KindCount if the game has no
	// such field.
	ExtraHealthKind Kind
	Roles           [roleCount]int // the index of the field that has each role, or -1
	Fingerprint     Fingerprint
	ZeroInput       any
	AvatarBits      int // the coded size of a zero avatar, used to estimate the size of an update
}

// Define validates a game and returns its schema. Errors name the fields of the public snapshot.Game.
func Define(game Game) (*Schema, error) {
	s := &Schema{Game: game, kindNames: fixedKindNames, ChangeKinds: []Kind{KindSpawn, KindDespawn}, ExtraHealthKind: KindCount}
	if s.RandomInput == nil {
		s.RandomInput = s.randomInput
	}
	for _, step := range []func() error{s.checkLimits, s.defineFields, s.defineEvents, s.defineMessages, s.defineAvatar} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("invalid game: %w", err)
		}
	}
	// A game may have no global state and no scenarios. Give it an empty coder and one unnamed scenario.
	if s.CodeGlobal == nil {
		s.CodeGlobal = func(*wire.Coder, *any, any) {}
	} else {
		s.kindNames[KindGlobal] = cmp.Or(s.GlobalName, "global")
	}
	if len(s.Scenarios) == 0 {
		s.Scenarios = []model.Scenario{{}}
	}
	if s.CodeLevel != nil {
		s.kindNames[KindLevel] = "level"
	}
	s.Fingerprint = s.newFingerprint()
	return s, nil
}

// checkRange returns an error that names a value if it is not between low and high, inclusive.
func checkRange[T cmp.Ordered](name string, value, low, high T) error {
	if value < low || value > high {
		return fmt.Errorf("%s is %v: it must be from %v to %v", name, value, low, high)
	}
	return nil
}

// checkLimits checks the game's numbers and list lengths against the engine's limits.
func (g *Game) checkLimits() error {
	if (g.LookAhead != 0) != (g.Precomputed != nil) {
		return errors.New("Game.LookAhead and Game.Precomputed must be set together")
	}
	return cmp.Or(
		checkRange("Game.Version", g.Version, 0, math.MaxInt32),
		checkRange("Game.TickRate", g.TickRate, MinTickRate, MaxTickRate),
		checkRange("Game.Players", g.Seats, 1, MaxSeats),
		checkRange("Game.LookAhead", g.LookAhead, 0, MaxExtrapolation(g.TickRate)),
		checkRange("len(Game.Fields)", len(g.Fields), 0, MaxFields),
		checkRange("len(Game.Events)", len(g.Events), 0, MaxEventTypes),
		checkRange("len(Game.Messages)", len(g.Messages), 0, MaxMessageTypes),
	)
}

// defineAvatar measures the coded size of a zero input and a zero avatar, and checks both sizes.
func (s *Schema) defineAvatar() error {
	s.kindNames[KindAvatar] = s.DisplayName()
	var avatar any
	s.ZeroInput, avatar = s.zero()
	var c wire.Coder
	s.codeAvatar(c.Write(), &avatar)
	s.AvatarBits = c.Offset()
	avatarErr := checkRange("the number of bytes that Game.CodeAvatar writes", len(c.Bytes()), 0, maxAvatarBytes)
	s.codeInput(c.Write(), &s.ZeroInput)
	return cmp.Or(avatarErr, checkRange("the number of bytes that Game.CodeInput writes", len(c.Bytes()), 0, maxInputBytes))
}

// defineFields checks the game's entity fields, and finds the field with each role. It also decides which kind of
// change carries each field: a constant field is sent only in the spawn, and any other field together with its group.
func (s *Schema) defineFields() error {
	for role := range s.Roles {
		s.Roles[role] = slices.IndexFunc(s.Fields, func(f model.Field) bool { return f.Role == model.Role(role) })
	}
	if len(s.Steps) > 0 && s.Roles[model.KindField] < 0 {
		return errors.New("Game.Steps needs a field whose Role is KindField")
	}
	for i, f := range s.Fields {
		switch {
		case f.Name == "":
			return fmt.Errorf("Game.Fields[%d] has no Name", i)
		case f.Max <= f.Min:
			return fmt.Errorf("field %s needs a Max above its Min, which is %d", f.Name, f.Min)
		case f.Role >= roleCount || f.Role != 0 && s.Roles[f.Role] != i:
			return fmt.Errorf("field %s has a Role that is unknown or that another field has", f.Name)
		}
		kind := KindSpawn
		if !f.Constant {
			kind = s.groupKind(cmp.Or(f.Group, "fields"))
		}
		if kind == KindCount { // groupKind has run out of kinds
			return fmt.Errorf("Game.Fields has more than %d values of Group", MaxGroups)
		}
		s.fieldKinds[i] = kind
		if f.Role == model.ExtraHealthField {
			s.ExtraHealthKind = kind
		}
	}
	return nil
}

// groupKind returns the Kind that identifies changes to a named group of fields. A new group gets the next unused Kind.
// It returns KindCount, which is not a valid Kind, if there are too many groups.
func (s *Schema) groupKind(group string) Kind {
	for kind := FirstGroupKind; kind < KindGlobal; kind++ {
		if s.kindNames[kind] == "" {
			s.kindNames[kind] = group
			s.ChangeKinds = append(s.ChangeKinds, kind)
		}
		if s.kindNames[kind] == group {
			return kind
		}
	}
	return KindCount
}

// defineEvents checks the game's event types, and records their names for reports.
func (s *Schema) defineEvents() error {
	for i, event := range s.Events {
		switch {
		case event.Name == "" || event.code == nil:
			return fmt.Errorf("Game.Events[%d] needs a Name and a Code", i)
		case event.Mode > model.UpdatesProjectile:
			return fmt.Errorf("event %s has an unknown Mode", event.Name)
		case event.hasProjectile() && s.Hides:
			return fmt.Errorf("event %s has a projectile, which Game.Visible cannot hide: use an entity with a step function", event.Name)
		case event.Bytes < 0 || event.Bytes > MaxEventBytes:
			return fmt.Errorf("event %s needs Bytes from 0 to %d", event.Name, MaxEventBytes)
		}
		s.kindNames[eventKind(i)] = event.Name
	}
	return nil
}

// WireVersion returns the number that the transport compares. The hello then identifies the game.
func (*Schema) WireVersion() int { return engineVersion }

// Profile returns a profile's settings at the game's tick rate.
func (s *Schema) Profile(name string) (Settings, error) { return Profile(name, s.TickRate) }

// ProfileWith returns a profile's settings with some of them changed, as by [Settings.With].
func (s *Schema) ProfileWith(name string, changes map[string]string) (Settings, error) {
	profile, err := s.Profile(name)
	if err != nil {
		return profile, err
	}
	return profile.With(changes)
}

// Scenario validates a setup and returns the scenario that it names. An empty name means the first scenario.
func (s *Schema) Scenario(setup model.Setup) (*model.Scenario, error) {
	if err := checkRange("entities", setup.Entities, 0, MaxEntities); err != nil {
		return nil, err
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

// checkDifficulty returns an error unless the name is empty or is one of the scenario's difficulties.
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

// IdleInput returns the input for an avatar whose player is pressing nothing:
// the zero input, after the game has adapted it to the avatar.
func (s *Schema) IdleInput(avatar any) any { return s.TakeOver(avatar, s.ZeroInput) }

// HasAngle reports whether an entity's angle is sent to clients. A step function always needs the angle.
func (s *Schema) HasAngle(fields *model.Fields) bool {
	return s.Rotates != nil && s.Rotates(fields) || s.StepOf(fields) != nil
}

// IsPrecomputed reports whether the world knows an entity's path LookAhead ticks in advance.
func (s *Schema) IsPrecomputed(fields *model.Fields) bool {
	return s.Precomputed != nil && s.Precomputed(fields)
}

// AvatarSeat returns the seat that controls an entity, or NoSeat if the entity is not an avatar. Unless the game sets
// SeatOf, entity 1 belongs to seat 0, entity 2 to seat 1, and so on.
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

// IsAvatar reports whether an entity is the avatar of the given seat. It is always false for NoSeat.
func (s *Schema) IsAvatar(seat model.Seat, id model.EntityID, fields *model.Fields) bool {
	return seat != model.NoSeat && s.AvatarSeat(id, fields) == seat
}

// MeasureEvent returns an upper bound on the bytes that an event takes in a datagram. It codes the event's value to
// a scratch buffer, and adds space for the tick and index that identify the event.
func (s *Schema) MeasureEvent(e GameEvent) int {
	var c wire.Coder
	s.Events[e.Type].code(c.Write(), &e.Value, e.Tick)
	return len(c.Bytes()) + dedupKeyBytes
}

// carries reports whether a change of the given kind includes the field with the given index.
// A spawn includes every field, and any other change only the fields of its own group.
func (s *Schema) carries(field int, kind Kind) bool {
	return kind == KindSpawn || kind == s.fieldKinds[field]
}

// FieldsDiffer reports whether two sets of field values differ within one group of fields, which kind identifies.
// For KindSpawn it compares all fields.
func (s *Schema) FieldsDiffer(a, b *model.Fields, kind Kind) bool {
	for i := range s.Fields {
		if s.carries(i, kind) && a[i] != b[i] {
			return true
		}
	}
	return false
}

// CheckConstants returns an error if an entity's fields differ from its earlier fields in a value that must be constant.
func (s *Schema) CheckConstants(e *model.Entity, before *model.Fields) error {
	for i, field := range s.Fields {
		if field.Constant && before[i] != e.Fields[i] {
			return fmt.Errorf("the constant field %s of entity %d has changed from %s to %s: do not reuse an id, but Spawn a new entity",
				field.Name, e.ID, s.showField(i, before), s.showField(i, &e.Fields))
		}
	}
	return nil
}

// ApplyChange copies the fields that a change includes into an entity's fields.
func (s *Schema) ApplyChange(change *Change, to *model.Fields) {
	for i := range s.Fields {
		if s.carries(i, change.Kind) {
			to[i] = change.Fields[i]
		}
	}
}

// RoleValue returns the value of the field that has a role, or 0 if no field has that role.
func (s *Schema) RoleValue(role model.Role, fields *model.Fields) int32 {
	if s.Roles[role] < 0 {
		return 0
	}
	return fields[s.Roles[role]]
}

// HasExtraHealth reports whether an entity has a second pool of health, such as armour. It does if the field with the
// ExtraHealthField role, or any field that is sent together with that field, is nonzero.
func (s *Schema) HasExtraHealth(fields *model.Fields) bool {
	return s.FieldsDiffer(fields, &model.Fields{}, s.ExtraHealthKind)
}

// KindOf returns the name of an entity's kind, or "" if the game has no kind field.
func (s *Schema) KindOf(fields *model.Fields) string {
	if s.Roles[model.KindField] < 0 {
		return ""
	}
	return s.showField(s.Roles[model.KindField], fields)
}

// showField formats field i for a report, using the field's Show function if the value is in range.
func (s *Schema) showField(i int, fields *model.Fields) string {
	if f := &s.Fields[i]; f.Show != nil && f.Min <= fields[i] && fields[i] <= f.Max {
		return f.Show(fields[i])
	}
	return fmt.Sprint(fields[i])
}

// FieldDifferences lists the fields of an entity on which the host and a client disagree.
func (s *Schema) FieldDifferences(id model.EntityID, host, client *model.Fields) (found []Difference) {
	for i := range s.Fields {
		if host[i] != client[i] {
			found = append(found, Difference{id, s.Fields[i].Name, s.showField(i, host), s.showField(i, client)})
		}
	}
	return found
}

// engineVersion is the version of the engine's wire format. Raise it whenever a layout changes.
const engineVersion = 2005

// randomInput is the default of Game.RandomInput. It holds an input for some frames, and then finds another by decoding random bytes with the game's coder.
func (s *Schema) randomInput(random *rand.Rand, held any) any {
	const changeOdds = 6 // the input changes on one call in this many
	if random.IntN(changeOdds) != 0 {
		return held
	}
	if input, c := decode(noise(random), s.codeInput); c.Err() == nil {
		return input
	}
	return held
}
