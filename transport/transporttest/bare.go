package transporttest

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
)

// Traffic is what one end of a bare connection sends: a datagram of Bytes
// (1,163 at most) in each Interval.
type Traffic struct {
	Bytes    int
	Interval time.Duration
}

// BareHost is a host with nothing on top of quic-go. Like a game's host it sends
// to all its clients from one ticker, and reads and discards what they send.
// Run it in one process and [RunBareClients] in another, and divide its CPU time
// by the growth of Sent.
type BareHost struct {
	listener       *quic.Listener
	sent, received atomic.Int64

	mu      sync.Mutex
	clients map[*quic.Conn]struct{}
}

// ListenBare opens a bare host on a free loopback port.
func ListenBare() (*BareHost, error) {
	config, err := bareTLS()
	if err != nil {
		return nil, err
	}
	listener, err := quic.ListenAddr("127.0.0.1:0", config, bareQUIC())
	if err != nil {
		return nil, err
	}
	return &BareHost{listener: listener, clients: map[*quic.Conn]struct{}{}}, nil
}

// Addr returns the address for [RunBareClients].
func (h *BareHost) Addr() netip.AddrPort { return h.listener.Addr().(*net.UDPAddr).AddrPort() }

// Sent counts the datagrams sent: one for each client in each tick.
func (h *BareHost) Sent() int64 { return h.sent.Load() }

// Received counts the datagrams received.
func (h *BareHost) Received() int64 { return h.received.Load() }

// Clients counts the open connections.
func (h *BareHost) Clients() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.clients)
}

// Run serves until ctx ends, and then closes the host.
func (h *BareHost) Run(ctx context.Context, down Traffic) error {
	var goroutines sync.WaitGroup
	goroutines.Go(func() {
		for {
			conn, err := h.listener.Accept(ctx)
			if err != nil {
				return
			}
			goroutines.Go(func() { h.serve(ctx, conn) })
		}
	})
	down.repeat(ctx, func(datagram []byte) {
		h.mu.Lock()
		defer h.mu.Unlock()
		for conn := range h.clients {
			if conn.SendDatagram(datagram) == nil {
				h.sent.Add(1)
			}
		}
	})
	goroutines.Wait()
	return h.listener.Close()
}

func (h *BareHost) serve(ctx context.Context, conn *quic.Conn) {
	h.mu.Lock()
	h.clients[conn] = struct{}{}
	h.mu.Unlock()
	discard(ctx, conn, &h.received)
	h.mu.Lock()
	delete(h.clients, conn)
	h.mu.Unlock()
}

// RunBareClients connects count clients to a [BareHost], each from its own
// socket, and has them send until ctx ends. It returns how many datagrams they
// received.
func RunBareClients(ctx context.Context, host netip.AddrPort, count int, up Traffic) (received int64, err error) {
	if !host.Addr().IsLoopback() {
		return 0, fmt.Errorf("a bare host is on loopback, not at %s", host)
	}
	config, err := bareTLS()
	if err != nil {
		return 0, err
	}
	var total atomic.Int64
	var clients sync.WaitGroup
	failures := make(chan error, count)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	dialling := make(chan struct{}, 8) // well within quic-go's accept queue
	for range count {
		clients.Go(func() {
			dialling <- struct{}{}
			conn, err := quic.DialAddr(ctx, host.String(), config, bareQUIC())
			<-dialling
			if err != nil {
				failures <- err
				cancel()
				return
			}
			clients.Go(func() { discard(ctx, conn, &total) })
			up.repeat(conn.Context(), func(datagram []byte) { _ = conn.SendDatagram(datagram) })
		})
	}
	clients.Wait()
	close(failures)
	return total.Load(), <-failures
}

// repeat calls send once in each interval, until ctx ends.
func (t Traffic) repeat(ctx context.Context, send func(datagram []byte)) {
	datagram := make([]byte, t.Bytes)
	ticker := time.NewTicker(t.Interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			send(datagram)
		case <-ctx.Done():
			return
		}
	}
}

// discard counts datagrams until the connection ends, and closes the connection when ctx ends.
func discard(ctx context.Context, conn *quic.Conn, count *atomic.Int64) {
	defer context.AfterFunc(ctx, func() { _ = conn.CloseWithError(0, "") })()
	for {
		if _, err := conn.ReceiveDatagram(context.Background()); err != nil {
			return
		}
		count.Add(1)
	}
}

func bareQUIC() *quic.Config {
	return &quic.Config{EnableDatagrams: true, InitialPacketSize: 1200, DisablePathMTUDiscovery: true}
}

// bareTLS returns the TLS settings for both ends. The key is fixed so that two processes agree on it.
// That is safe because the connections carry only zeros, on loopback.
func bareTLS() (*tls.Config, error) {
	const name = "bare"
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{name}, NotAfter: time.Unix(1<<33, 0)}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(encoded)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{encoded}, PrivateKey: key}},
		RootCAs:      roots, ServerName: name, NextProtos: []string{name},
	}, nil
}
