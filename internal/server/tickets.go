package server

import (
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"sync"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/server/sshgate"
)

// ticket leads an SSH guest back to a seat. Its holder proves either the key that the guest came in
// with, or a password that only that guest was shown. A name proves nothing, nor does the host's password.
type ticket struct {
	hello    protocol.Hello // with the seat's token
	key      string         // a fingerprint, or ""
	password string         // "" if there is a key

	// The tickets' lock guards these.
	logins  int // so far; the last has the seat
	away    bool
	expires time.Time // zero while a guest is connected
}

// tickets is those of a host. It is ready at its zero value, and safe for concurrent use.
type tickets struct {
	mu   sync.Mutex
	held []*ticket
}

// stay is one login on a ticket. Once a later one has the seat, its methods do nothing.
type stay struct {
	*ticket
	tickets *tickets
	login   int
	// resumeOnly is set for a guest who showed the ticket's password, which admits to no other seat.
	resumeOnly bool
}

// admits reports whether a password is a ticket's.
func (ts *tickets) admits(password string) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.find(func(t *ticket) bool { return t.hasPassword(password) }) != nil
}

func (t *ticket) hasPassword(password string) bool {
	return t.password != "" && subtle.ConstantTimeCompare([]byte(t.password), []byte(password)) == 1
}

// find forgets the tickets that have expired.
func (ts *tickets) find(matches func(*ticket) bool) *ticket {
	ts.held = slices.DeleteFunc(ts.held, func(t *ticket) bool { return !t.expires.IsZero() && !time.Now().Before(t.expires) })
	if i := slices.IndexFunc(ts.held, matches); i >= 0 {
		return ts.held[i]
	}
	return nil
}

// enter gives a guest the ticket that it has proved, or else a new one for the hello. A key finds
// only a seat whose guest is away, since two people may share a key. It is nil if the password has expired meanwhile.
func (ts *tickets) enter(guest sshgate.Guest, hello protocol.Hello) *stay {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.find(func(t *ticket) bool {
		sameGuest := t.key != "" && t.key == guest.Key && t.hello.Name == hello.Name && t.hello.Room == hello.Room
		return sameGuest && t.away || t.hasPassword(guest.OwnPassword)
	})
	if t == nil && guest.OwnPassword != "" {
		return nil
	}
	if t == nil {
		hello.Token = rand.Text()
		t = &ticket{hello: hello, key: guest.Key}
		if guest.Key == "" && !hello.Watch {
			t.password = sshgate.NewPassword()
		}
		ts.held = append(ts.held, t)
	}
	t.logins++
	t.away = false
	t.expires = time.Time{}
	return &stay{t, ts, t.logins, guest.OwnPassword != ""}
}

func (s *stay) setAway(away bool) {
	s.tickets.mu.Lock()
	defer s.tickets.mu.Unlock()
	if s.login == s.logins {
		s.away = away
	}
}

// end leaves the ticket good for as long as the seat may be held.
func (s *stay) end(hold time.Duration) {
	s.tickets.mu.Lock()
	defer s.tickets.mu.Unlock()
	if s.login == s.logins {
		s.away = true
		s.expires = time.Now().Add(hold)
	}
}
