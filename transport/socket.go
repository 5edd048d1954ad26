package transport

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"golang.org/x/net/ipv4"
)

// A passing error that comes back for a second, with no packet between, has not passed.
const (
	readPause    = 10 * time.Millisecond
	maxReadTries = 100
)

// passingErrors leave a socket usable: the kernel is short of memory, or reports on an earlier packet.
var passingErrors = []syscall.Errno{
	syscall.ENOBUFS, syscall.ENOMEM, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.ENETDOWN,
}

// ListenNetwork returns the network, of the protocol "udp" or "tcp", on which to listen at an address.
// Left to itself, package net opens IPv6 too for 0.0.0.0.
func ListenNetwork(protocol, address string) string {
	host, _, _ := net.SplitHostPort(address)
	if ip, err := netip.ParseAddr(host); err == nil && ip.Unmap().Is4() {
		return protocol + "4"
	}
	return protocol
}

// steadySocket reads again after a passing error, on which quic-go would end every connection and stop listening.
type steadySocket struct {
	*net.UDPConn
	readBatch func([]ipv4.Message, int) (int, error)
}

func newSteadySocket(socket *net.UDPConn) *steadySocket {
	return &steadySocket{UDPConn: socket, readBatch: ipv4.NewPacketConn(socket).ReadBatch}
}

// ReadBatch is how quic-go reads, where the system allows it.
func (s *steadySocket) ReadBatch(messages []ipv4.Message, flags int) (n int, err error) {
	err = outlast(func() error {
		n, err = s.readBatch(messages, flags)
		return err
	})
	return n, err
}

func (s *steadySocket) ReadFrom(b []byte) (n int, from net.Addr, err error) {
	err = outlast(func() error {
		n, from, err = s.UDPConn.ReadFrom(b)
		return err
	})
	return n, from, err
}

func outlast(read func() error) error {
	for tries := 1; ; tries++ {
		err := read()
		errno, _ := errors.AsType[syscall.Errno](err)
		if tries == maxReadTries || !slices.Contains(passingErrors, errno) {
			return err
		}
		time.Sleep(readPause)
	}
}
