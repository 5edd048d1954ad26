package cli

import (
	"strings"
	"testing"

	"ghostfire/transport"
)

func TestAnHTTPURLIsOnlyForAPrivateAddress(t *testing.T) {
	for _, c := range []struct{ address, webURL, want string }{
		{"127.0.0.1:7777", "", "http://127.0.0.1:7777/#"},
		{"192.168.1.5:7777", "", "http://192.168.1.5:7777/#"},
		{"[fd00::1]:7777", "", "http://[fd00::1]:7777/#"},
		{"203.0.113.7:7777", "", ""},
		{"game.example.org:7777", "", ""},
		{"203.0.113.7:7777", "https://example.org/game/", "https://example.org/game/#"},
		{"192.168.1.5:7777", "https://example.org/", "https://example.org/#"},
	} {
		invite := transport.NewIdentity().Invite(c.address)
		_, code, _ := strings.Cut(invite.Reveal(), "/")
		url, advice := urlFor(invite, c.webURL)
		refused := url == "" && strings.Contains(advice, "--web-url")
		if c.want == "" && !refused || c.want != "" && url != c.want+code {
			t.Errorf("%s with %q got %q and %q", c.address, c.webURL, url, advice)
		}
	}
}
