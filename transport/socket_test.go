package transport

import (
	"errors"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/net/ipv4"
)

func TestIPv4AddressOpensOnlyIPv4(t *testing.T) {
	for address, want := range map[string]string{
		"0.0.0.0:7777": "udp4", "[::ffff:0.0.0.0]:7777": "udp4", ":7777": "udp", "[::]:7777": "udp", "localhost:7777": "udp",
	} {
		if got := ListenNetwork("udp", address); got != want {
			t.Errorf("%s: got %s", address, got)
		}
	}
}

// listenWithErrors returns a listener on loopback whose first reads fail.
func listenWithErrors(t *testing.T, errno syscall.Errno, times int64) (*Listener, Invite) {
	if runtime.GOOS == "windows" {
		t.Skip("quic-go does not read in batches here")
	}
	identity := NewIdentity()
	socket := must(listenUDP("127.0.0.1:0", false))
	read := socket.readBatch
	var reads atomic.Int64
	socket.readBatch = func(messages []ipv4.Message, flags int) (int, error) {
		if reads.Add(1) <= times {
			return 0, &net.OpError{Op: "read", Err: os.NewSyscallError("recvmmsg", errno)}
		}
		return read(messages, flags)
	}
	listener := must(Listen(ListenConfig{Identity: identity, Socket: socket}))
	t.Cleanup(func() { _ = listener.Close() })
	return listener, identity.Invite(listener.Addr().String())
}

func TestListenerSurvivesATransientReadError(t *testing.T) {
	listener, invite := listenWithErrors(t, syscall.ENOBUFS, 3)
	client := must(Dial(t.Context(), invite, DialConfig{}))
	closeAtEnd(t, client)
	host, _, err := listener.Accept(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	closeAtEnd(t, host)
}

func TestAcceptReturnsAPermanentReadError(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	for errno, times := range map[syscall.Errno]int64{syscall.EBADF: 1, syscall.ENOBUFS: maxReadTries} {
		listener, _ := listenWithErrors(t, errno, times)
		if _, _, err := listener.Accept(t.Context()); !errors.Is(err, errno) {
			t.Errorf("got %v, want %v", err, errno)
		}
	}
}
