package host_test

import (
	"testing"

	"ghostfire/snapshot/admission"
)

// A client that has started afresh on a restarted host keeps its token, and a dial from its old game may still arrive.
func TestADialFromThePreviousHostsGameLeavesTheSeatAlone(t *testing.T) {
	r := newRig(t, nil)
	current := r.join(hello{Name: "a"})
	r.join(hello{Name: "a", Resume: &admission.Resume{Host: "an earlier host"}}).wantClosed(admission.CloseSeatGone, "restarted")
	current.wantPlace(1, 0)
}

func TestALateFirstHelloOfAKilledProcessLeavesItsSuccessorTheSeat(t *testing.T) {
	r := newRig(t, nil)
	successor := r.join(hello{Name: "a", Generation: 8, Dial: 1})
	r.join(hello{Name: "a", Generation: 7, Dial: 1}).wantClosed(admission.CloseSeatGone, "taken over")
	successor.wantPlace(1, 0)
}
