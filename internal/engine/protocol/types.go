package protocol

import (
	"cmp"
	"reflect"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// AvatarType is an [Avatar] of any types.
type AvatarType interface {
	DisplayName() string
	zero() (input, avatar any)
	codeInput(*wire.Coder, *any)
	code(*wire.Coder, *any)
	Move(avatar any, tick model.Tick, input any) any
	poseOf(avatar any) (model.Point, model.Angle)
	poseAfter(avatar any, tick model.Tick, input any) (model.Point, model.Angle)
	// AppendSteps appends the step that each input makes in turn, from the avatar of a tick.
	AppendSteps(to Steps, avatar any, tick model.Tick, inputs []any) Steps
	teleportCount(avatar any) int
	TakeOver(avatar, held any) any
}

func (t Avatar[I, A]) DisplayName() string { return cmp.Or(t.Name, "avatar") }

func (Avatar[I, A]) zero() (input, avatar any)         { return *new(I), *new(A) }
func (t Avatar[I, A]) codeInput(c *wire.Coder, v *any) { codeBoxed(c, v, t.CodeInput) }
func (t Avatar[I, A]) code(c *wire.Coder, v *any)      { codeBoxed(c, v, t.Code) }

func (t Avatar[I, A]) Move(avatar any, tick model.Tick, input any) any {
	return t.Step(avatar.(A), tick, input.(I))
}

func (t Avatar[I, A]) poseOf(avatar any) (model.Point, model.Angle) { return t.Pose(avatar.(A)) }

func (t Avatar[I, A]) poseAfter(avatar any, tick model.Tick, input any) (model.Point, model.Angle) {
	return t.Pose(t.Step(avatar.(A), tick, input.(I)))
}

func (t Avatar[I, A]) AppendSteps(to Steps, avatar any, tick model.Tick, inputs []any) Steps {
	state := avatar.(A)
	from, _ := t.Pose(state)
	for _, input := range inputs {
		tick++
		state = t.Step(state, tick, input.(I))
		pos, _ := t.Pose(state)
		to = append(to, DisplacementOf(pos.Sub(from)))
		from = pos
	}
	return to
}

func (t Avatar[I, A]) teleportCount(avatar any) int {
	if t.Teleports == nil {
		return 0
	}
	return t.Teleports(avatar.(A))
}

func (t Avatar[I, A]) TakeOver(avatar, held any) any {
	if t.Adopt == nil {
		return held
	}
	return t.Adopt(avatar.(A), held.(I))
}

// GlobalType is a [Global] of any type.
type GlobalType interface {
	name() string
	// code takes nil for the state before a snapshot.
	code(c *wire.Coder, state *any, before any)
}

func (t Global[G]) name() string { return cmp.Or(t.Name, "global") }

func (t Global[G]) code(c *wire.Coder, state *any, before any) {
	earlier, _ := before.(G)
	codeBoxed(c, state, func(c *wire.Coder, g *G) { t.Code(c, g, &earlier) })
}

// noGlobal is for a game that has none.
type noGlobal struct{ Global[struct{}] }

func (noGlobal) code(*wire.Coder, *any, any) {}

// EventType is an [EventOf] any type.
type EventType interface {
	Traits() eventTraits
	code(c *wire.Coder, event *any, tick model.Tick)
	Equal(a, b any) bool
}

type eventTraits struct {
	Name     string
	Mode     model.EventMode
	Bytes    int
	complete bool
}

func (t eventTraits) hasSubject() bool {
	return t.Mode == model.CreatesProjectile || t.Mode == model.UpdatesProjectile
}

func (t EventOf[E]) Traits() eventTraits {
	return eventTraits{t.Name, t.Mode, t.Bytes, t.Code != nil}
}

func (t EventOf[E]) code(c *wire.Coder, event *any, tick model.Tick) {
	codeBoxed(c, event, func(c *wire.Coder, e *E) { t.Code(c, e, tick) })
}

func (EventOf[E]) Equal(a, b any) bool {
	if reflect.TypeFor[E]().Comparable() {
		return a == b
	}
	return reflect.DeepEqual(a, b)
}

// codeBoxed writes a copy, so a coder that rounds as it goes cannot hide that it loses something.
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
