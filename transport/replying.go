package transport

import (
	"net"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// replyingSocket answers each peer from the address that the peer dialled. On a wildcard address the
// system may choose another, which a NAT would drop. quic-go sees to this itself, but not through an emulation.
type replyingSocket struct {
	*net.UDPConn
	control []byte // for the one reader
}

// caller is a peer's address, with the control message that sets the source of a reply.
type caller struct {
	*net.UDPAddr
	replyFrom []byte
}

func newReplyingSocket(socket *net.UDPConn) *replyingSocket {
	// A socket of one family refuses the other's option, and Windows both.
	_ = ipv4.NewPacketConn(socket).SetControlMessage(ipv4.FlagDst, true)
	_ = ipv6.NewPacketConn(socket).SetControlMessage(ipv6.FlagDst, true)
	return &replyingSocket{socket, append(ipv4.NewControlMessage(ipv4.FlagDst), ipv6.NewControlMessage(ipv6.FlagDst)...)}
}

func (s *replyingSocket) ReadFrom(b []byte) (n int, from net.Addr, err error) {
	err = outlast(func() error {
		size, controlSize, _, peer, err := s.ReadMsgUDP(b, s.control)
		if err == nil {
			n, from = size, &caller{peer, replyControl(s.control[:controlSize])}
		}
		return err
	})
	return n, from, err
}

func (s *replyingSocket) WriteTo(b []byte, peer net.Addr) (int, error) {
	to := peer.(*caller)
	n, _, err := s.WriteMsgUDP(b, to.replyFrom, to.UDPAddr)
	return n, err
}

func replyControl(received []byte) []byte {
	var four ipv4.ControlMessage
	if four.Parse(received) == nil && four.Dst != nil {
		return (&ipv4.ControlMessage{Src: four.Dst}).Marshal()
	}
	var six ipv6.ControlMessage
	if six.Parse(received) == nil && six.Dst != nil {
		return (&ipv6.ControlMessage{Src: six.Dst}).Marshal()
	}
	return nil
}
