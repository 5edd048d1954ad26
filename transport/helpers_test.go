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

// bothWays returns an emulation with the same link in both directions.
func bothWays(text string, seed uint64) *Emulation {
	spec := must(link.Parse(text))
	return &Emulation{Up: spec, Down: spec, Seed: seed}
}

// testHost is a host on an in-memory network, for use in a synctest bubble. The
// bubble itself fails the test if a goroutine is left behind.
type testHost struct {
	*Listener
	t       testing.TB
	network transporttest.Network
	invite  Invite

	refusedMu sync.Mutex
	refused   []error
}

func newTestHost(t testing.TB, config ListenConfig) *testHost {
	h := &testHost{t: t}
	config.Identity = NewIdentity()
	config.OnRefused = func(_ net.Addr, reason error) {
		h.refusedMu.Lock()
		defer h.refusedMu.Unlock()
		h.refused = append(h.refused, reason)
	}
	h.invite = config.Identity.Invite(hostAddress)
	h.listen(config)
	return h
}

func (h *testHost) listen(config ListenConfig) {
	config.Socket = h.network.Socket(hostAddress)
	listener := must(Listen(config))
	h.Listener = listener
	h.t.Cleanup(func() { _ = listener.Close() })
}

func (h *testHost) refusals() []error {
	h.refusedMu.Lock()
	defer h.refusedMu.Unlock()
	return h.refused
}

func (h *testHost) dial(invite Invite, config DialConfig) (*Conn, error) {
	config.Socket = h.network.ClientSocket()
	conn, err := Dial(context.Background(), invite, config)
	if err == nil {
		closeAtEnd(h.t, conn)
	}
	return conn, err
}

func (h *testHost) connect(emulation *Emulation) (host, client *Conn) {
	h.t.Helper()
	client = must(h.dial(h.invite, DialConfig{Emulation: emulation}))
	host, _, err := h.Accept(context.Background())
	if err != nil {
		h.t.Fatal(err)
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
