package cli

import (
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/sshd"
)

var bob = protocol.Hello{Name: "bob"}

func TestAKeyGetsItsSeatBackOnlyWhileItsGuestIsAway(t *testing.T) {
	var table ticketTable
	bobsKey := sshd.Credential{Fingerprint: "bob's"}
	first := table.logIn(bobsKey, bob)
	if table.logIn(bobsKey, bob).ticket == first.ticket {
		t.Error("a second guest with the key took a seat that was in use")
	}
	first.setAway(true)
	for _, credential := range []sshd.Credential{{Fingerprint: "eve's"}, {}} {
		if table.logIn(credential, bob).ticket == first.ticket {
			t.Errorf("the name and %+v took the seat", credential)
		}
	}
	if table.logIn(bobsKey, bob).ticket != first.ticket {
		t.Error("the key did not get its seat back")
	}
}

func TestAResumePasswordLastsAsLongAsTheSeatIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table ticketTable
		first := table.logIn(sshd.Credential{}, bob)
		password := first.ticket.password
		resume := sshd.Credential{ResumePassword: password}
		second := table.logIn(resume, protocol.Hello{Name: "any"})
		first.end(0)
		if got := second.hello; got.Name != "bob" || got.Token != first.hello.Token || got.Generation != 2 || got.Resume == nil {
			t.Fatalf("the second login sends %+v, which does not resume the seat", got)
		}
		if !table.hasPassword(password) || table.hasPassword("") {
			t.Fatal("the earlier login ended the ticket, or an empty password is accepted")
		}
		second.end(time.Minute)
		time.Sleep(time.Minute - time.Nanosecond)
		held := table.hasPassword(password)
		time.Sleep(time.Nanosecond)
		if !held || table.hasPassword(password) || table.logIn(resume, bob) != nil {
			t.Error("the password does not expire with the seat")
		}
	})
}
