package host

import (
	"slices"
	"testing"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

func TestOutdatedInputsAreNotRelayed(t *testing.T) {
	var q inputQueue
	q.add(14, []any{"a", "b", "c", "d"}, true)
	q.newest = 14
	q.take(11)
	if got := q.upcoming(nil, 2); !slices.Equal(got, []any{"b", "c"}) {
		t.Errorf("got %v", got)
	}
	// The client's clock has stepped back.
	q.add(12, []any{"x"}, true)
	q.newest = 12
	if got := q.upcoming(nil, protocol.MaxRelayedSteps); !slices.Equal(got, []any{"x"}) {
		t.Errorf("got %v", got)
	}
	if got := (protocol.Displacements{{X: 10}, {Y: 20}}).Total(3.5); got != (model.Point{X: 1, Y: 5}) {
		t.Errorf("the steps lead to %v", got)
	}
}
