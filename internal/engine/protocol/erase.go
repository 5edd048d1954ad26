package protocol

import (
	"cmp"
	"reflect"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// The engine holds a game's inputs, avatars, global state and events as values of type any.
// This file wraps the game's typed functions so that they take those values.

// Avatar has the operations of an [AvatarOf], with its types erased.
type Avatar interface {
	// DisplayName returns the game's word for an avatar.
	DisplayName() string
	// Move returns the avatar after one tick with the given input.
	Move(avatar any, tick model.Tick, input any, level *Level) any
	// Pose returns an avatar's position and angle.
	Pose(avatar any) (model.Point, model.Angle)
	// PoseAfter returns the pose of Move's result, without allocating that result.
	PoseAfter(avatar any, tick model.Tick, input any, level *Level) (model.Point, model.Angle)
	// AppendSteps moves the avatar of a tick by each input in turn, and appends how far each input moved it.
	AppendSteps(steps Displacements, avatar any, tick model.Tick, inputs []any, level *Level) Displacements
	// Teleports returns a counter that changes whenever the host teleports the avatar.
	Teleports(avatar any) int
	// TakeOver adjusts the input of a player who takes control of an existing avatar.
	TakeOver(avatar, input any) any

	zero() (input, avatar any)
	codeInput(*wire.Coder, *any)
	codeAvatar(*wire.Coder, *any)
}

// AvatarOf implements [Avatar] for inputs of type I and avatars of type A.
// Its fields are documented in snapshot.Game, where Step is called Move.
type AvatarOf[I, A comparable] struct {
	Name      string
	CodeInput func(*wire.Coder, *I)
	Code      func(*wire.Coder, *A)
	Step      func(before A, tick model.Tick, input I, level any) A
	PoseOf    func(A) (model.Point, model.Angle)

	// These may be nil.
	TeleportsOf func(A) int
	Adopt       func(avatar A, input I) I
}

// DisplayName implements [Avatar].
func (t AvatarOf[I, A]) DisplayName() string { return cmp.Or(t.Name, "avatar") }

// Move implements [Avatar].
func (t AvatarOf[I, A]) Move(avatar any, tick model.Tick, input any, level *Level) any {
	return t.Step(avatar.(A), tick, input.(I), level.Value())
}

// Pose implements [Avatar].
func (t AvatarOf[I, A]) Pose(avatar any) (model.Point, model.Angle) { return t.PoseOf(avatar.(A)) }

// PoseAfter implements [Avatar]. It returns the position and angle that the avatar has after one tick with the input.
func (t AvatarOf[I, A]) PoseAfter(avatar any, tick model.Tick, input any, level *Level) (model.Point, model.Angle) {
	return t.PoseOf(t.Step(avatar.(A), tick, input.(I), level.Value()))
}

// AppendSteps implements [Avatar]. Starting from the avatar's state on the given tick, it applies one input per tick,
// and appends how far each input moves the avatar.
func (t AvatarOf[I, A]) AppendSteps(steps Displacements, avatar any, tick model.Tick, inputs []any, level *Level) Displacements {
	state := avatar.(A)
	from, _ := t.PoseOf(state)
	for _, input := range inputs {
		tick++
		state = t.Step(state, tick, input.(I), level.Value())
		to, _ := t.PoseOf(state)
		steps = append(steps, Displacement{ToTenths(to.X - from.X), ToTenths(to.Y - from.Y)})
		from = to
	}
	return steps
}

// Teleports implements [Avatar]. It returns the game's count of the avatar's teleports, or 0 if the game keeps no count.
func (t AvatarOf[I, A]) Teleports(avatar any) int {
	if t.TeleportsOf == nil {
		return 0
	}
	return t.TeleportsOf(avatar.(A))
}

// TakeOver implements [Avatar]. It lets the game adjust the input of a player who takes control of an existing avatar.
// If the game has no Adopt function, the input is unchanged.
func (t AvatarOf[I, A]) TakeOver(avatar, input any) any {
	if t.Adopt == nil {
		return input
	}
	return t.Adopt(avatar.(A), input.(I))
}

// zero returns the zero values of the game's input and avatar types.
func (AvatarOf[I, A]) zero() (input, avatar any) { return *new(I), *new(A) }

func (t AvatarOf[I, A]) codeInput(c *wire.Coder, v *any)  { codeBoxed(c, v, t.CodeInput) }
func (t AvatarOf[I, A]) codeAvatar(c *wire.Coder, v *any) { codeBoxed(c, v, t.Code) }

// GlobalCoder writes or reads the global state. It may code a delta against before, which is nil in a snapshot.
type GlobalCoder func(c *wire.Coder, state *any, before any)

// EraseGlobal wraps a coder for global state of type G, so that it takes values of type any.
// In a snapshot there is no earlier state, and the coder gets the zero G instead.
func EraseGlobal[G any](code func(c *wire.Coder, state, before *G)) GlobalCoder {
	return func(c *wire.Coder, state *any, before any) {
		previous, _ := before.(G)
		codeBoxed(c, state, func(c *wire.Coder, g *G) { code(c, g, &previous) })
	}
}

// EraseLevel wraps a coder for a level of type L, so that it takes a pointer to the level as a value of type any.
// Each read makes a new level.
func EraseLevel[L any](code func(*wire.Coder, *L)) func(*wire.Coder, *any) {
	return func(c *wire.Coder, level *any) {
		if c.Reading() {
			*level = new(L)
		}
		code(c, (*level).(*L))
	}
}

// EventType describes one type of event. Create it with [NewEventType].
type EventType struct {
	Name string
	Mode model.EventMode
	// Bytes, if set, is an upper bound on the coded size, which saves measuring each event.
	Bytes int

	code       func(c *wire.Coder, event *any, tick model.Tick)
	comparable bool // values can be compared with ==
}

// NewEventType describes the events whose values have type E. The coder is given the tick of the message.
func NewEventType[E any](name string, mode model.EventMode, code func(*wire.Coder, *E, model.Tick)) EventType {
	t := EventType{Name: name, Mode: mode, comparable: reflect.TypeFor[E]().Comparable()}
	if code != nil {
		t.code = func(c *wire.Coder, event *any, tick model.Tick) {
			codeBoxed(c, event, func(c *wire.Coder, e *E) { code(c, e, tick) })
		}
	}
	return t
}

// Equal reports whether two event values of this type are equal.
func (t *EventType) Equal(a, b any) bool {
	if t.comparable {
		return a == b
	}
	return reflect.DeepEqual(a, b)
}

// hasProjectile reports whether events of this type carry the id of a projectile.
func (t *EventType) hasProjectile() bool {
	return t.Mode == model.CreatesProjectile || t.Mode == model.UpdatesProjectile
}

// codeBoxed runs a typed coder on a value that is held in an interface. A writer works on a copy,
// so a coder that rounds the value cannot alter the original and hide the loss from the checks.
func codeBoxed[T any](c *wire.Coder, boxed *any, code func(*wire.Coder, *T)) {
	var value T
	if !c.Reading() {
		value = (*boxed).(T)
	}
	code(c, &value)
	if c.Reading() {
		*boxed = value
	}
}
