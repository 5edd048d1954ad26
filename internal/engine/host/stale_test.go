package host_test

import (
	"testing"

	"ghostfire/internal/engine/protocol"
)

// A client that has started afresh on a restarted host keeps its token, and a dial from its old game may still arrive.
func TestADialFromThePreviousHostsGameLeavesTheSeatAlone(t *testing.T) {
	r := newRig(t, nil)
	current := r.join(hello{Name: "a"})
	r.join(hello{Name: "a", Resume: &protocol.Resume{Host: "an earlier host"}}).wantClosed(protocol.CloseSeatGone, "restarted")
	current.wantPlace(1, 0)
}

func TestALateFirstHelloOfAKilledProcessLeavesItsSuccessorTheSeat(t *testing.T) {
	r := newRig(t, nil)
	successor := r.join(hello{Name: "a", Generation: 8, Dial: 1})
	r.join(hello{Name: "a", Generation: 7, Dial: 1}).wantClosed(protocol.CloseSeatGone, "taken over")
	successor.wantPlace(1, 0)
}
