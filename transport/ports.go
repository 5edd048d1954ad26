package transport

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
)

// maxPortTries bounds the search for a port number that is free on both carriers.
const maxPortTries = 16

// ports is what a host listens on.
type ports struct {
	udp   net.PacketConn
	tcp   net.Listener // nil if it was not asked for, or could not be opened
	noTCP error        // why it could not
}

func openPorts(config ListenConfig) (ports, error) {
	host, port, _ := net.SplitHostPort(config.Address)
	number, _ := strconv.Atoi(port)
	for try := 1; ; try++ {
		udp, err := hostSocket(config)
		if err != nil || !config.TCP || config.Socket != nil {
			return ports{udp: udp, tcp: config.TCPListener}, err
		}
		bound := addrPortOf(udp.LocalAddr())
		address := bound.String()
		if bound.Addr().IsUnspecified() {
			address = net.JoinHostPort(host, strconv.Itoa(int(bound.Port())))
		}
		tcp, err := net.Listen(ListenNetwork("tcp", address), address)
		if err == nil {
			return ports{udp: udp, tcp: tcp}, nil
		}
		if number != 0 || try == maxPortTries {
			return ports{udp: udp, noTCP: fmt.Errorf("cannot listen on TCP %s: %w", address, causeOf(err))}, nil
		}
		_ = udp.Close()
	}
}

func hostSocket(config ListenConfig) (socket net.PacketConn, err error) {
	socket = config.Socket
	if socket == nil {
		socket, err = net.ListenPacket(ListenNetwork("udp", config.Address), config.Address)
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen on UDP %s: %w; stop the other program or choose another port", config.Address, syscall.EADDRINUSE)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on UDP %s: %w", config.Address, causeOf(err))
	}
	udp, ok := socket.(*net.UDPConn)
	switch {
	case !ok:
		return socket, nil
	case config.Emulation != nil:
		return newReplyingSocket(udp), nil
	}
	return newSteadySocket(udp), nil
}

// causeOf leaves out the part of a network error that repeats the address.
func causeOf(err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Err
	}
	return err
}
