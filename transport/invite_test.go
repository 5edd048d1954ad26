package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
)

func fixedIdentity() Identity {
	return Identity{seed: hide(bytes.Repeat([]byte("K"), 32)), secret: hide([]byte("SSSSSSSSSS"))}
}

// fixedCode belongs to fixedIdentity. If it changes, invites already handed out break.
const fixedCode = "bd0v616ztr2js6td2vmdqeccm59n6mtkad9n6mtkacr"

func TestInviteRoundTrip(t *testing.T) {
	for address, shown := range map[string]string{
		"255.255.255.255:65535": "255.255.255.255:65535",
		"example.com:7777":      "example.com:7777",
		"[2001:db8::1]:7777":    "2001:db8::1:7777",
		"[fe80::1%eth0]:7":      "fe80::1%eth0:7",
	} {
		invite := fixedIdentity().Invite(address)
		if text := invite.Reveal(); text != shown+"/"+fixedCode || len("ghostfire join "+text) > 80 {
			t.Errorf("%s is shown as %s", address, text)
		}
		lookalikes := strings.NewReplacer("0", "O", "1", "l").Replace(strings.ToUpper(fixedCode))
		for _, text := range []string{invite.Reveal(), " " + address + "/" + lookalikes + "\r\n"} {
			if got, err := ParseInvite(text); err != nil || got != invite {
				t.Errorf("ParseInvite(%q) = %v, %v", text, got, err)
			}
		}
	}
}

func TestEveryMistypedCharacterIsCaught(t *testing.T) {
	for i := range fixedCode {
		for _, typo := range strings.ReplaceAll(codeAlphabet, fixedCode[i:i+1], "") {
			if _, err := ParseInvite("host:1/" + fixedCode[:i] + string(typo) + fixedCode[i+1:]); err == nil {
				t.Fatalf("%c at %d passed", typo, i)
			}
		}
	}
}

func TestBadInvitesAreExplainedWithoutTheCode(t *testing.T) {
	for text, want := range map[string]string{
		" ":                                   "empty",
		fixedCode:                             "HOST:PORT/CODE",
		"host/" + fixedCode:                   "HOST:PORT/CODE",
		":7777/" + fixedCode:                  "host is not",
		"10.0.0.256:7777/" + fixedCode:        "host is not",
		"host:0/" + fixedCode:                 "port is not",
		"host:" + fixedCode + "/" + fixedCode: "port is not",
		"host:1/" + fixedCode[:40]:            "40 characters",
		"host:1/" + fixedCode + ".":           "does not belong",
		"host:1/" + fixedCode[1:] + "a":       "typo",
	} {
		_, err := ParseInvite(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), fixedCode[5:15]) {
			t.Errorf("ParseInvite(%q) failed with %v; want %q", text, err, want)
		}
	}
}

func TestWithAddress(t *testing.T) {
	invite := fixedIdentity().Invite("10.0.0.1:7777")
	for typed, want := range map[string]string{"example.com": "example.com:7777", "[::1]:9": "[::1]:9", "::1": "[::1]:7777"} {
		if got, err := invite.WithAddress(typed); err != nil || got != fixedIdentity().Invite(want) {
			t.Errorf("WithAddress(%q) = %v, %v", typed, got, err)
		}
	}
	if _, err := invite.WithAddress(invite.Reveal()); err == nil || strings.Contains(err.Error(), fixedCode) {
		t.Errorf("a whole invite as the address: %v", err)
	}
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	identity := fixedIdentity()
	invite := identity.Invite("host:1")
	type unexported struct {
		identity Identity
		invite   Invite
	}
	for _, value := range []any{identity, &identity, invite, &invite, unexported{identity, invite}} {
		shown := string(must(json.Marshal(value)))
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
			shown += fmt.Sprintf(verb, value)
		}
		for _, leak := range []string{"SSSS", "KKKK", "53535353", "4b4b4b4b", "83 83", "75 75", "U1NT", "S0tL", fixedCode[28:38]} {
			if strings.Contains(shown, leak) {
				t.Errorf("%T shows %q: %s", value, leak, shown)
			}
		}
	}
}

func FuzzParseInvite(f *testing.F) {
	f.Add("192.0.2.1:7777/" + fixedCode)
	f.Add(" [fe80::1%eth0]:07/" + strings.ToUpper(fixedCode))
	f.Fuzz(func(t *testing.T, text string) {
		invite, err := ParseInvite(text)
		if err != nil {
			return
		}
		if again, err := ParseInvite(invite.Reveal()); err != nil || again != invite {
			t.Fatalf("%q came back as %v, %v", invite.Reveal(), again, err)
		}
		if strings.ContainsAny(invite.Reveal(), " \n\x1b[]*?$'\"`;&|<>()\\!~#") {
			t.Fatalf("%q needs quoting", invite.Reveal())
		}
	})
}

// An address is printed in errors and sent to DNS servers, and a URL is sent to proxies.
func TestCodeIsNeverAcceptedAsPartOfAnAddress(t *testing.T) {
	invite := fixedIdentity().Invite(hostAddress)
	original := net.DefaultResolver
	defer func() { net.DefaultResolver = original }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		t.Error("a name was looked up")
		return nil, errors.ErrUnsupported
	}}
	for _, text := range []string{fixedCode, strings.ToUpper(fixedCode) + ":7777", invite.Reveal(), "https://" + invite.Reveal()} {
		_, addressErr := invite.WithAddress(text)
		_, advertiseErr := Advertise(text, "", netip.MustParseAddrPort(hostAddress))
		_, listenErr := Listen(ListenConfig{Address: text, Identity: fixedIdentity()})
		for name, err := range map[string]error{"WithAddress": addressErr, "Advertise": advertiseErr, "Listen": listenErr} {
			if err == nil || strings.Contains(strings.ToLower(err.Error()), fixedCode) {
				t.Errorf("%s(%q) returned %v", name, text, err)
			}
		}
	}
}
