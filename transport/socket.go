package transport

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// A transient read error that repeats for a second, with no packet in between, is treated as permanent.
const (
	readRetryDelay = 10 * time.Millisecond
	maxReadTries   = 100
)

// transientErrors leave a socket usable. The kernel is short of memory, or is reporting on an earlier packet.
var transientErrors = []syscall.Errno{
	syscall.ENOBUFS, syscall.ENOMEM, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.ENETDOWN,
}

// udpSocket is a host's UDP socket. It adds two things to net.UDPConn:
//
//   - It reads again after a transient error, on which quic-go would end every connection and stop listening.
//   - It replies from the address that the peer dialled. On a wildcard address the system may choose another source,
//     which a NAT would drop. quic-go does this itself on a real socket, but it cannot through an emulation.
type udpSocket struct {
	*net.UDPConn
	readBatch func([]ipv4.Message, int) (int, error)
	control   []byte // the buffer for ReadFrom's control messages; nil without an emulation
}

// replyAddr is a peer's address, with the control message that sets the source address of replies.
type replyAddr struct {
	*net.UDPAddr
	control []byte
}

// listenUDP opens a host's socket. For use under an emulation, it asks the system for each packet's destination address,
// so that replies can leave from the same address. Without an emulation, quic-go does that itself.
func listenUDP(address string, emulated bool) (*udpSocket, error) {
	conn, err := net.ListenPacket(ListenNetwork("udp", address), address)
	if err != nil {
		return nil, err
	}
	v4 := ipv4.NewPacketConn(conn)
	socket := &udpSocket{UDPConn: conn.(*net.UDPConn), readBatch: v4.ReadBatch}
	if emulated {
		// A socket of one IP version rejects the option of the other version, and Windows rejects both.
		_ = v4.SetControlMessage(ipv4.FlagDst, true)
		_ = ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true)
		socket.control = append(ipv4.NewControlMessage(ipv4.FlagDst), ipv6.NewControlMessage(ipv6.FlagDst)...)
	}
	return socket, nil
}

// ReadBatch reads several packets, and retries after a transient error. quic-go uses it where the system allows.
func (s *udpSocket) ReadBatch(messages []ipv4.Message, flags int) (int, error) {
	for try := 1; ; try++ {
		if n, err := s.readBatch(messages, flags); !waitToRetry(err, try) {
			return n, err
		}
	}
}

// ReadFrom reads one packet, and retries after a transient error.
// If the system reports the packet's destination address, it returns a *replyAddr.
func (s *udpSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	for try := 1; ; try++ {
		n, controlSize, _, peer, err := s.ReadMsgUDP(b, s.control)
		switch {
		case waitToRetry(err, try): // read again
		case err != nil, controlSize == 0:
			return n, peer, err
		default:
			return n, &replyAddr{peer, replyControl(s.control[:controlSize])}, nil
		}
	}
}

// WriteTo sends a packet. For a *replyAddr, it sets the source to the address that the peer dialled.
func (s *udpSocket) WriteTo(b []byte, peer net.Addr) (int, error) {
	to, ok := peer.(*replyAddr)
	if !ok {
		return s.UDPConn.WriteTo(b, peer)
	}
	n, _, err := s.WriteMsgUDP(b, to.control, to.UDPAddr)
	return n, err
}

// waitToRetry reports whether a failed read should be repeated, which is so if the error is
// transient and this was not the last attempt. If so, it first sleeps briefly.
func waitToRetry(err error, attempt int) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	if attempt == maxReadTries || !slices.Contains(transientErrors, errno) {
		return false
	}
	time.Sleep(readRetryDelay)
	return true
}

// replyControl takes the control message of a received packet. It returns a
// control message that sets a reply's source address to that packet's destination.
func replyControl(received []byte) []byte {
	var v4 ipv4.ControlMessage
	if v4.Parse(received) == nil && v4.Dst != nil {
		return (&ipv4.ControlMessage{Src: v4.Dst}).Marshal()
	}
	var v6 ipv6.ControlMessage
	if v6.Parse(received) == nil && v6.Dst != nil {
		return (&ipv6.ControlMessage{Src: v6.Dst}).Marshal()
	}
	return nil
}

const (
	// receiveQueueLength is the size of a virtualSocket's receive buffer, in packets.
	receiveQueueLength = 4096
	// maxPacketRead is larger than any packet that quic-go reads.
	maxPacketRead = 2048
)

type packet struct {
	data []byte
	peer net.Addr
}

// virtualSocket is a net.PacketConn whose packets come from goroutines instead of from the system.
// It is the base of emulatedSocket and tunnelSocket, which add WriteTo. It implements only what quic-go needs.
type virtualSocket struct {
	local      net.Addr
	received   chan packet
	interrupt  chan struct{}
	ctx        context.Context // ends when the socket fails or is closed; the cause is ReadFrom's error
	fail       context.CancelCauseFunc
	goroutines sync.WaitGroup // Close waits for them
}

// newVirtualSocket returns a socket whose reads return the packets that are sent on its received channel.
func newVirtualSocket(local net.Addr) *virtualSocket {
	s := &virtualSocket{local: local, received: make(chan packet, receiveQueueLength), interrupt: make(chan struct{}, 1)}
	s.ctx, s.fail = context.WithCancelCause(context.Background())
	return s
}

// ReadFrom waits for the next packet, for the socket to fail, or for SetReadDeadline to interrupt it.
func (s *virtualSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	select {
	case p := <-s.received:
		return copy(b, p.data), p.peer, nil
	case <-s.ctx.Done():
		return 0, nil, context.Cause(s.ctx)
	case <-s.interrupt:
		return 0, nil, os.ErrDeadlineExceeded
	}
}

// SetReadDeadline makes the current or next read time out at once, unless the deadline
// is zero. That is enough for quic-go, which sets a deadline only to stop its reader.
func (s *virtualSocket) SetReadDeadline(deadline time.Time) error {
	if !deadline.IsZero() {
		trySend(s.interrupt, struct{}{})
	}
	return nil
}

// Close makes reads fail, and waits for the socket's goroutines to exit.
func (s *virtualSocket) Close() error {
	s.fail(net.ErrClosed)
	s.goroutines.Wait()
	return nil
}

func (s *virtualSocket) LocalAddr() net.Addr            { return s.local }
func (*virtualSocket) SetDeadline(time.Time) error      { return os.ErrNoDeadline }
func (*virtualSocket) SetWriteDeadline(time.Time) error { return os.ErrNoDeadline }

// SetReadBuffer does nothing. Without it, quic-go logs a warning about the buffer size.
func (*virtualSocket) SetReadBuffer(int) error { return nil }

// SetWriteBuffer does nothing. Without it, quic-go logs a warning about the buffer size.
func (*virtualSocket) SetWriteBuffer(int) error { return nil }

// trySend sends a value on a channel, or drops the value if the channel is full.
func trySend[T any](channel chan T, value T) {
	select {
	case channel <- value:
	default:
	}
}

// sleep waits for the duration, and returns false if the context ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
