package transport

import (
	"strings"
	"testing"
)

// Hosts have this encoding of fixedIdentity on disk, so it must not change.
const fixedIdentityJSON = `{"format":1,"key":"S0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0s=","secret":"U1NTU1NTU1NTUw=="}` + "\n"

func TestIdentityEncoding(t *testing.T) {
	if got := string(fixedIdentity().Reveal()); got != fixedIdentityJSON {
		t.Errorf("the encoding is %s", got)
	}
	if parsed, err := ParseIdentity([]byte(fixedIdentityJSON)); err != nil || parsed != fixedIdentity() {
		t.Errorf("parsing returned a different identity, or the error %v", err)
	}
	first, second := NewIdentity(), NewIdentity()
	if first.seed == second.seed || first.secret == second.secret {
		t.Error("two new identities share a key or a secret")
	}
}

func TestParseIdentityErrors(t *testing.T) {
	for data, want := range map[string]string{
		"":                          "damaged",
		`{"format":1,"key":"AAAA"}`: "damaged",
		`{"format":2,"key":[{}]}`:   "format 2",
	} {
		if _, err := ParseIdentity([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}
