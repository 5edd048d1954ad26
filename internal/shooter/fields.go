package shooter

import (
	"fmt"
	"math"

	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// The index of each field of world.Traits.
const (
	shieldField = iota
	maxShieldField
	phaseField
	kindField
	seatField
	maxHealthField
	statusField
	revivalField
	entryField
)

// The groups that reports count.
const (
	ShieldGroup = "shield"
	PhaseGroup  = "boss_phase"
)

var fields = []model.Field{
	shieldField:    {Name: "shield", Max: math.MaxInt32, Group: ShieldGroup, Role: model.ExtraHealthField},
	maxShieldField: {Name: "max_shield", Max: math.MaxInt32, Group: ShieldGroup},
	phaseField:     {Name: "phase", Max: world.BossPhases, Group: PhaseGroup},
	kindField:      {Name: "kind", Max: int32(world.KindCount) - 1, Constant: true, Role: model.KindField, Show: enumName[world.Kind]},
	seatField:      {Name: "seat", Min: int32(world.NoSeat), Max: world.Seats - 1, Constant: true},
	maxHealthField: {Name: "max_health", Max: math.MaxInt32, Constant: true, Role: model.MaxHealthField},
	statusField:    {Name: "status", Max: int32(world.Exposed), Group: "status", Show: enumName[world.Status]},
	revivalField:   {Name: "revival", Max: world.RevivalSteps, Group: "status"},
	entryField:     {Name: "entry", Max: world.MaxEntryTick, Group: "status"},
}

func enumName[T ~int32](value int32) string { return fmt.Sprint(T(value)) }

// FieldsOf converts an entity's traits for the engine.
func FieldsOf(t *world.Traits) (f model.Fields) {
	setFields(&f, t)
	return f
}

// TraitsOf is the reverse.
func TraitsOf(f *model.Fields) (t world.Traits) {
	setTraits(&t, f)
	return t
}

// setFields and setTraits work in place, which is several times as quick for each entity of each frame.
func setFields(f *model.Fields, t *world.Traits) {
	f[shieldField] = t.Shield
	f[maxShieldField] = t.MaxShield
	f[phaseField] = t.Phase
	f[kindField] = int32(t.Kind)
	f[seatField] = int32(t.Seat)
	f[maxHealthField] = t.MaxHealth
	f[statusField] = int32(t.Status)
	f[revivalField] = t.Revival
	f[entryField] = int32(t.Entry)
}

func setTraits(t *world.Traits, f *model.Fields) {
	t.Shield = f[shieldField]
	t.MaxShield = f[maxShieldField]
	t.Phase = f[phaseField]
	t.Kind = KindOf(f)
	t.Seat = world.Seat(f[seatField])
	t.MaxHealth = f[maxHealthField]
	t.Status = world.Status(f[statusField])
	t.Revival = f[revivalField]
	t.Entry = world.EntryTick(f[entryField])
}

// hostile is [world.Traits.Hostile] without the conversion.
func hostile(f *model.Fields, tick world.Tick) bool {
	return KindOf(f).Role() == world.Enemy && !world.EntryTick(f[entryField]).Pending(tick)
}

// KindOf returns only the kind.
func KindOf(f *model.Fields) world.Kind { return world.Kind(f[kindField]) }
