package cli_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"ghostfire/transport"
)

// stubResolver makes every DNS lookup fail without sending a packet, and counts the attempts.
func stubResolver(t *testing.T) *atomic.Int64 {
	var lookups atomic.Int64
	original := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = original })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		lookups.Add(1)
		return nil, errors.New("this test has no DNS")
	}}
	return &lookups
}

func TestMalformedProxyIsRefusedWithoutShowingItsValue(t *testing.T) {
	invite := transport.NewIdentity().Invite("game.test:7777").Reveal()
	for name, proxy := range map[string]string{
		"hash":      "http://lovelace:2024#word@proxy.test",
		"slash":     "http://lovelace:2024/word@proxy.test",
		"percent":   "http://lovelace:2024%word@proxy.test",
		"backslash": `http://lovelace:2024\word@proxy.test`,
	} {
		t.Run(name, func(t *testing.T) {
			lookups := stubResolver(t)
			t.Setenv("HTTPS_PROXY", proxy)
			t.Setenv("NO_PROXY", "other.test")
			for _, line := range []string{"smoke --carrier tcp", "join --headless"} {
				got := refusal(t, line+" --connect-timeout 1s "+invite)
				wantText(t, got, "HTTPS_PROXY")
				if strings.Contains(got, "lovelace") || strings.Contains(got, "2024") || lookups.Load() != 0 {
					t.Errorf("%s: after %d lookups: %s", line, lookups.Load(), got)
				}
			}
		})
	}
}
