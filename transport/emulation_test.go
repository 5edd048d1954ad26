package transport

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/transport/link"
	"ghostfire/transport/transporttest"
)

func TestUpAndDownMeanTheSameAtEitherEnd(t *testing.T) {
	asymmetric := &Emulation{Up: link.Spec{Delay: 10 * ms}, Down: link.Spec{Delay: 70 * ms}}
	for _, c := range []struct{ atHost, atClient *Emulation }{{asymmetric, nil}, {nil, asymmetric}} {
		synctest.Test(t, func(t *testing.T) {
			host, client := newTestHost(t, ListenConfig{Emulation: c.atHost}).connect(c.atClient)
			oneWay := func(from, to *Conn) time.Duration {
				start := time.Now()
				for n := range 20 {
					from.SendDatagram(numbered(n, 0))
					synctest.Wait() // so that each datagram has its own packet
				}
				in := serve(to)
				for n := range 20 {
					if got := <-in.datagrams; int(got[3]) != n {
						t.Fatalf("datagram %d arrived at position %d", got[3], n)
					}
				}
				return time.Since(start)
			}
			if up, down := oneWay(client, host), oneWay(host, client); up != 10*ms || down != 70*ms {
				t.Errorf("%v up and %v down", up, down)
			}
		})
	}
}

func TestEmulatedPeersAreBounded(t *testing.T) {
	var network transporttest.Network
	socket := newEmulatedSocket(network.ClientSocket(), &Emulation{}, link.Spec{}, link.Spec{})
	defer func() { _ = socket.Close() }()
	for port := range maxEmulatedPeers + 100 {
		must(socket.WriteTo([]byte{1}, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 3), Port: port}))
	}
	if len(socket.peers) != maxEmulatedPeers {
		t.Errorf("%d peers", len(socket.peers))
	}
}
