package transport

import (
	"errors"
	"testing"
)

func TestProxyFromTheEnvironment(t *testing.T) {
	t.Setenv("https_proxy", "")
	t.Setenv("NO_PROXY", "exempt.test")
	const malformed = "http://ada:2024#word@proxy"
	for _, c := range []struct {
		value, address, want string
		err                  error
	}{
		{"", "game.test:1", "", nil},
		{"proxy:3128", "game.test:1", "http://proxy:3128", nil},
		{"ada:word@proxy:3128", "game.test:1", "http://ada:word@proxy:3128", nil},
		{"https://ada:2024%23w@rd@proxy/", "game.test:1", "https://ada:2024%23w%40rd@proxy/", nil},
		{malformed, "game.test:1", "", errMalformedProxy},
		{"http://ada:2024?word@proxy", "game.test:1", "", errMalformedProxy},
		{"http://ada:p@ss/word@proxy", "game.test:1", "", errMalformedProxy},
		{"ada:a://b@proxy", "game.test:1", "", errMalformedProxy},
		{malformed, "exempt.test:1", "", nil},
		{malformed, "127.0.0.1:1", "", nil},
	} {
		t.Setenv("HTTPS_PROXY", c.value)
		proxy, err := proxyFor(c.address)
		got := ""
		if proxy != nil {
			got = proxy.String()
		}
		if got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
