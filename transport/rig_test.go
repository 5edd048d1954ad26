package transport

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ghostfire/transport/link"
	"ghostfire/transport/transporttest"
)

const (
	hostAddress = "127.0.0.1:7777"
	ms          = time.Millisecond
	tick        = time.Second / 45
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bothWays(words string, seed uint64) *Emulation {
	spec := must(link.Parse(words))
	return &Emulation{Up: spec, Down: spec, Seed: seed}
}

// rig is a host on an in-memory network, for use in a synctest bubble. The
// bubble itself fails the test if a goroutine is left behind.
type rig struct {
	*Listener
	t       testing.TB
	network transporttest.Network
	invite  Invite

	refusedMu sync.Mutex
	refused   []error
}

func newRig(t testing.TB, config ListenConfig) *rig {
	r := &rig{t: t}
	config.Identity = NewIdentity()
	config.OnRefused = func(_ net.Addr, why error) {
		r.refusedMu.Lock()
		defer r.refusedMu.Unlock()
		r.refused = append(r.refused, why)
	}
	r.invite = config.Identity.Invite(hostAddress)
	r.listen(config)
	return r
}

func (r *rig) listen(config ListenConfig) {
	config.Socket = r.network.Socket(hostAddress)
	listener := must(Listen(config))
	r.Listener = listener
	r.t.Cleanup(func() { _ = listener.Close() })
}

func (r *rig) refusals() []error {
	r.refusedMu.Lock()
	defer r.refusedMu.Unlock()
	return r.refused
}

func (r *rig) dial(invite Invite, config DialConfig) (*Conn, error) {
	config.Socket = r.network.ClientSocket()
	conn, err := Dial(context.Background(), invite, config)
	if err == nil {
		closeAtEnd(r.t, conn)
	}
	return conn, err
}

func (r *rig) connect(emulation *Emulation) (host, client *Conn) {
	r.t.Helper()
	client = must(r.dial(r.invite, DialConfig{Emulation: emulation}))
	host, _, err := r.Accept(context.Background())
	if err != nil {
		r.t.Fatal(err)
	}
	return host, client
}

func closeAtEnd(t testing.TB, conn *Conn) {
	t.Cleanup(func() {
		conn.Close(0, "")
		<-conn.Done()
	})
}

// handlers is a Handler made of functions, either of which may be nil.
type handlers struct{ datagram, message func([]byte) }

func (h handlers) Datagram(b []byte) {
	if h.datagram != nil {
		h.datagram(b)
	}
}

func (h handlers) Message(b []byte) {
	if h.message != nil {
		h.message(b)
	}
}

// inbox holds what a connection has received, and why it ended.
type inbox struct {
	datagrams, messages chan []byte
	ended               chan error
}

func serve(conn *Conn) inbox {
	in := inbox{make(chan []byte, 4096), make(chan []byte, 4096), make(chan error, 1)}
	go func() {
		in.ended <- conn.Serve(handlers{func(b []byte) { in.datagrams <- b }, func(b []byte) { in.messages <- b }})
	}()
	return in
}
