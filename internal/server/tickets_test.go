package server

import (
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/server/sshgate"
)

func (ts *tickets) logIn(name string, proof sshgate.Proof) *stay {
	return ts.enter(sshgate.Guest{Proof: proof}, protocol.Hello{Name: name})
}

func TestAKeyGetsItsSeatBackOnlyWhileThatIsAway(t *testing.T) {
	var ts tickets
	bobs := sshgate.Proof{Key: "bob's"}
	first := ts.logIn("bob", bobs)
	if ts.logIn("bob", bobs).ticket == first.ticket {
		t.Error("a second guest with the key took a seat that was in use")
	}
	first.setAway(true)
	for _, proof := range []sshgate.Proof{{Key: "eve's"}, {}} {
		if ts.logIn("bob", proof).ticket == first.ticket {
			t.Errorf("the name and %+v took the seat", proof)
		}
	}
	if ts.logIn("bob", bobs).ticket != first.ticket {
		t.Error("the key did not get its seat back")
	}
}

func TestAGuestsOwnPasswordLastsAsLongAsTheSeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ts tickets
		first := ts.logIn("bob", sshgate.Proof{})
		own := sshgate.Proof{OwnPassword: first.password}
		second := ts.logIn("any", own)
		first.end(0)
		if second.hello != first.hello || !ts.admits(first.password) || ts.admits("") {
			t.Fatal("the password does not lead to the seat, or the earlier login has ended it")
		}
		second.end(time.Minute)
		time.Sleep(time.Minute - time.Nanosecond)
		held := ts.admits(first.password)
		time.Sleep(time.Nanosecond)
		if !held || ts.admits(first.password) || ts.logIn("bob", own) != nil {
			t.Error("the password does not end with the hold")
		}
	})
}
