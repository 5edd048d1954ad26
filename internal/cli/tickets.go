package cli

import (
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"sync"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/sshd"
)

// ticket lets an SSH guest reconnect to a seat. The guest must log in with the same public
// key, or with a resume password that only this guest was shown. A name proves nothing, and
// neither does the host's shared password.
type ticket struct {
	hello       protocol.Hello // includes the seat's token
	fingerprint string         // of the guest's public key, or ""
	password    string         // the resume password; "" for a guest with a key, and for a watcher

	// ticketTable.mu guards these fields.
	logins  int       // how many logins have used the ticket; the newest login has the seat
	away    bool      // whether the newest login has stopped answering or has ended
	expires time.Time // zero while a guest is connected
}

// hasPassword reports, in constant time, whether password is the ticket's resume password.
func (t *ticket) hasPassword(password string) bool {
	return t.password != "" && subtle.ConstantTimeCompare([]byte(t.password), []byte(password)) == 1
}

// ticketTable holds a host's tickets. The zero value is ready to use, and it is safe for concurrent use.
type ticketTable struct {
	mu      sync.Mutex
	tickets []*ticket
}

// find deletes the expired tickets, and returns the first ticket that matches or nil. The caller holds mu.
func (table *ticketTable) find(matches func(*ticket) bool) *ticket {
	table.tickets = slices.DeleteFunc(table.tickets, func(t *ticket) bool { return !t.expires.IsZero() && time.Until(t.expires) <= 0 })
	if i := slices.IndexFunc(table.tickets, matches); i >= 0 {
		return table.tickets[i]
	}
	return nil
}

// hasPassword reports whether password is the resume password of a ticket that has not expired.
func (table *ticketTable) hasPassword(password string) bool {
	table.mu.Lock()
	defer table.mu.Unlock()
	return table.find(func(t *ticket) bool { return t.hasPassword(password) }) != nil
}

// logIn starts an SSH guest's login. A returning guest gets the ticket (the right to a seat) that matches the credential,
// and anyone else gets a new ticket with the name and room in hello. A public key matches only a ticket whose guest
// is away, because two people may share a key. logIn returns nil if the credential is a resume password that has expired.
func (table *ticketTable) logIn(credential sshd.Credential, hello protocol.Hello) *guestLogin {
	table.mu.Lock()
	defer table.mu.Unlock()
	held := table.find(func(t *ticket) bool {
		sameGuest := t.fingerprint != "" && t.fingerprint == credential.Fingerprint && t.hello.Name == hello.Name && t.hello.Room == hello.Room
		return sameGuest && t.away || t.hasPassword(credential.ResumePassword)
	})
	resuming := credential.ResumePassword != ""
	if held == nil && resuming {
		return nil
	}
	if held == nil {
		hello.Token = rand.Text()
		held = &ticket{hello: hello, fingerprint: credential.Fingerprint}
		// A player without a public key needs a personal password to resume. A watcher has no seat to resume.
		if held.fingerprint == "" && !hello.Watch {
			held.password = sshd.NewPassword()
		}
		table.tickets = append(table.tickets, held)
	}
	// The guest is present, so the ticket does not expire.
	held.logins++
	held.away = false
	held.expires = time.Time{}
	login := &guestLogin{table: table, ticket: held, hello: held.hello}
	login.hello.Generation = held.logins // the host gives the seat to the highest generation
	if resuming {
		login.hello.Resume = &protocol.Resume{} // a resume password must not lead to any other seat
	}
	return login
}

// guestLogin is one SSH connection's use of a ticket.
type guestLogin struct {
	table  *ticketTable
	ticket *ticket
	hello  protocol.Hello // what this login's client sends to the host
}

// setAway records whether the guest has stopped answering. It does nothing if a newer login has the seat.
func (l *guestLogin) setAway(away bool) {
	l.table.mu.Lock()
	defer l.table.mu.Unlock()
	if l.hello.Generation == l.ticket.logins {
		l.ticket.away = away
	}
}

// end marks the guest as away, and makes the ticket expire after
// seatHold. It does nothing if a newer login has the seat.
func (l *guestLogin) end(seatHold time.Duration) {
	l.table.mu.Lock()
	defer l.table.mu.Unlock()
	if l.hello.Generation == l.ticket.logins {
		l.ticket.away = true
		l.ticket.expires = time.Now().Add(seatHold)
	}
}

// resumeHelp returns the lines that show the guest the resume password, or nil if the ticket has none.
func (l *guestLogin) resumeHelp() []string {
	if l.ticket.password == "" {
		return nil
	}
	return []string{"If your connection drops, this password gets your seat back: " + l.ticket.password, "Private: don't share it."}
}
