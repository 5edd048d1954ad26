package transport

import (
	"net/netip"
	"strings"
	"testing"
)

func TestAdvertise(t *testing.T) {
	const ssh = "198.51.100.9 50000 203.0.113.5 22"
	for _, c := range []struct {
		preferred, ssh, bound, want string
		private                     bool
	}{
		{"example.com", ssh, "[::]:7777", "example.com:7777", false},
		{"192.168.1.2:9", ssh, "[::]:7777", "192.168.1.2:9", true},
		{"2001:db8::1", "", "[::]:7777", "[2001:db8::1]:7777", false},
		{"", ssh, "[::]:7777", "203.0.113.5:7777", false},
		{"", ssh, "127.0.0.1:7777", "127.0.0.1:7777", true},
	} {
		got, err := Advertise(c.preferred, c.ssh, netip.MustParseAddrPort(c.bound))
		private := IsPrivate(got)
		if got != c.want || private != c.private || err != nil {
			t.Errorf("%+v: got %s, %v, %v", c, got, private, err)
		}
	}
	if _, err := Advertise("host:http", "", netip.AddrPort{}); err == nil || !strings.Contains(err.Error(), "its port is not") {
		t.Errorf("an invalid port: %v", err)
	}
}

func TestOwnAddress(t *testing.T) {
	for _, c := range []struct{ bound, ssh, interfaces, want string }{
		{"::", "", "127.0.0.1 fe80::1", "127.0.0.1"},
		{"::", "", "127.0.0.1 10.0.0.2 203.0.113.5", "203.0.113.5"},
		{"::", "", "2001:db8::1 10.0.0.2 172.17.0.1", "10.0.0.2"},
		{"::", "", "::1 fd00::1 2001:db8::1", "2001:db8::1"},
		{"::", "::1 50000 ::1 22", "10.0.0.2", "10.0.0.2"},
		{"0.0.0.0", "2001:db8::2 50000 2001:db8::1 22", "2001:db8::1", "127.0.0.1"},
	} {
		var interfaces []netip.Addr
		for ip := range strings.FieldsSeq(c.interfaces) {
			interfaces = append(interfaces, netip.MustParseAddr(ip))
		}
		got := ownAddress(netip.MustParseAddr(c.bound), c.ssh, interfaces)
		if got.String() != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestIsPrivate(t *testing.T) {
	for address, want := range map[string]bool{
		"10.1.2.3:7": true, "100.64.0.1": true, "[fe80::1%eth0]:7": true, "::1": true, "localhost:7": true, "desk.local:7": true,
		"203.0.113.5:7": false, "[2001:db8::1]:7": false, "example.com:7": false,
	} {
		if IsPrivate(address) != want {
			t.Errorf("IsPrivate(%q) is not %v", address, want)
		}
	}
}
