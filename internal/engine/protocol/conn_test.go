package protocol

import (
	"bytes"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"ghostfire/snapshot/model"
)

const token = "0123456789abcdef"

func TestDecodeHelloErrors(t *testing.T) {
	for _, c := range []struct {
		hello []byte
		want  string
	}{
		{nil, "malformed"},
		{[]byte(`null`), "malformed"},
		{[]byte(`{"token":"` + token + `","watch":"yes"}`), "malformed"},
		{(&Hello{Token: token[1:]}).Encode(), "malformed"},
		{(&Hello{Token: strings.Repeat(token, 4)}).Encode(), "malformed"},
		{(&Hello{Token: token, Name: strings.Repeat("n", 49)}).Encode(), "the name is 49 bytes long, but the limit is 48"},
		{(&Hello{Token: token, Room: "a\x1b[2J"}).Encode(), `the room "a\x1b[2J" contains a character that is not printable`},
		{(&Hello{Token: token, Name: "a\u202eb"}).Encode(), "not printable"},
	} {
		if _, err := DecodeHello(c.hello); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.hello, err, c.want)
		}
	}
}

func TestNamesMayBeInAnyScript(t *testing.T) {
	for _, name := range []string{"", "Zoë Smith", "玩家", "👩\u200d🚀"} {
		if hello, err := DecodeHello((&Hello{Token: token, Name: name}).Encode()); err != nil || hello.Name != name {
			t.Errorf("%q came back as %q: %v", name, hello.Name, err)
		}
	}
}

func FuzzDecodeHello(f *testing.F) {
	f.Add((&Hello{Name: "ada", Room: "den", Token: token, Resume: &Resume{Host: "h"}, Watch: true}).Encode())
	f.Add((&Hello{Token: token, SmokeTest: &SmokeTest{Setup: model.Setup{Scenario: "swarm", Entities: 50}, Settings: map[string]string{"update_rate": "10"}}}).Encode())
	f.Add([]byte(`{"token":"` + token + `","name":"\ud800\n"}`))
	f.Fuzz(func(t *testing.T, b []byte) {
		hello, err := DecodeHello(b)
		if err != nil {
			return
		}
		if text := hello.Name + hello.Room; !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			t.Errorf("%q was accepted", text)
		}
		if again, err := DecodeHello(hello.Encode()); err != nil || !bytes.Equal(again.Encode(), hello.Encode()) {
			t.Errorf("%+v came back as %+v: %v", hello, again, err)
		}
	})
}
