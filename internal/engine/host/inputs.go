package host

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// inputQueue holds a client's inputs on the host until their ticks. However many
// a client sends, the game takes one a tick. Its zero value is ready.
type inputQueue struct {
	ahead   [protocol.InputRing]stampedInput
	current any
	stamp   model.Tick // of current; 0 until the client has sent one
	tick    model.Tick // the last one taken
	// newest is the last stamp in the client's latest datagram. It has taken any later ones back, as its clock has stepped.
	newest model.Tick
}

type stampedInput struct {
	stamp model.Tick
	input any
}

// file takes inputs that end with the one stamped newest. One that is late, or
// has no tick because clocks are not synchronised, applies from the next tick.
func (q *inputQueue) file(newest model.Tick, inputs []any, onTheirTicks bool) {
	for i, input := range inputs {
		stamp := newest - model.Tick(len(inputs)-1-i)
		switch {
		case stamp <= q.stamp:
		case stamp <= q.tick || !onTheirTicks:
			q.current, q.stamp = input, stamp
		case stamp < q.tick+protocol.InputRing:
			q.ahead[stamp%protocol.InputRing] = stampedInput{stamp, input}
		}
	}
}

// coming appends the inputs that are held for the ticks after the last one taken, up to a limit.
// If there is none, it appends the one that would be used again.
func (q *inputQueue) coming(inputs []any, limit model.Tick) []any {
	for tick := q.tick + 1; tick <= min(q.newest, q.tick+limit) && q.ahead[tick%protocol.InputRing].stamp == tick; tick++ {
		inputs = append(inputs, q.ahead[tick%protocol.InputRing].input)
	}
	if len(inputs) == 0 && q.current != nil {
		inputs = append(inputs, q.current)
	}
	return inputs
}

// take returns the input for a tick, the last one if it is missing, or nil if there has been none.
func (q *inputQueue) take(tick model.Tick) any {
	q.tick = tick
	if entry := &q.ahead[tick%protocol.InputRing]; entry.stamp == tick {
		q.current, q.stamp = entry.input, tick
	}
	return q.current
}
