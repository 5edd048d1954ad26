package transporttest

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestBareHostAndClientsExchangeDatagrams(t *testing.T) {
	const clients, interval = 3, 2 * time.Millisecond
	host, err := ListenBare()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	hostErr := make(chan error)
	go func() { hostErr <- host.Run(ctx, Traffic{Bytes: 110, Interval: interval}) }()
	go Traffic{Interval: interval}.repeat(ctx, func([]byte) {
		if host.Clients() == clients && min(host.Sent(), host.Received()) > 200 {
			cancel()
		}
	})
	received, err := RunBareClients(ctx, host.Addr(), clients, Traffic{Bytes: 25, Interval: interval})
	cancel()
	if err = errors.Join(err, <-hostErr); err != nil || received == 0 || host.Clients() != 0 {
		t.Errorf("received %d, with %d clients left: %v", received, host.Clients(), err)
	}
}
