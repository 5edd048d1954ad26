package transport

import (
	"encoding/base32"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"unicode"
)

// A code is the pin, the secret and a 7-bit check, in Crockford's base 32. At 43
// characters, "ghostfire join " and the longest IPv4 invite fill 80 columns.
const (
	pinSize      = 16
	secretSize   = 10
	codeLength   = 43
	codeAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
)

// Invite says where a host is, how to recognise it and how to get in. Only
// [Invite.Reveal] shows the code; printing or marshalling shows the address.
type Invite struct {
	// Address is HOST:PORT, with an IPv6 host in brackets. The code does not
	// depend on it, so it may be changed, for a forwarded port say.
	Address string
	// URL, if set, is the web address at which to reach the host, over TCP alone. [Invite.WithAddress] sets it.
	URL string

	pin    pin
	secret hidden
}

// ParseInvite reads HOST:PORT/CODE. It ignores surrounding space and the code's
// case, and catches any one mistyped character of the code. Its errors repeat
// nothing of text.
func ParseInvite(text string) (Invite, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Invite{}, errors.New("the invite is empty: it should look like HOST:PORT/CODE")
	}
	address, code, hasCode := strings.Cut(text, "/")
	colon := strings.LastIndexByte(address, ':')
	if !hasCode || colon < 0 {
		return Invite{}, errors.New("the invite should look like HOST:PORT/CODE")
	}
	address, err := joinAddress(address[:colon], address[colon+1:])
	if err != nil {
		return Invite{}, fmt.Errorf("the invite's %w", err)
	}
	content, err := decodeCode(code)
	if err != nil {
		return Invite{}, err
	}
	return Invite{Address: address, pin: pin(content), secret: hide(content[pinSize:])}, nil
}

// Reveal returns HOST:PORT/CODE, secret included. An IPv6 host has no brackets,
// which a shell would take for a pattern; the port follows the last colon.
func (i Invite) Reveal() string {
	address := strings.NewReplacer("[", "", "]", "").Replace(i.Address)
	return address + "/" + encodeCode(append(i.pin[:], i.secret.bytes()...))
}

// WithAddress returns the same invite for another HOST:PORT, as a user typed
// it. A HOST alone keeps the port. It also takes a URL, as [ParseURL] does.
func (i Invite) WithAddress(address string) (Invite, error) {
	if strings.Contains(address, "://") {
		return i.withURL(address)
	}
	_, port, _ := net.SplitHostPort(i.Address) // without one, address must have its own
	address, err := completeAddress(address, port)
	if err != nil {
		return Invite{}, fmt.Errorf("the address's %w", err)
	}
	i.Address = address
	i.URL = ""
	return i, nil
}

func (i Invite) withURL(text string) (Invite, error) {
	address, err := ParseURL(text)
	if err != nil {
		return Invite{}, fmt.Errorf("the address %w", err)
	}
	i.URL = address.String()
	i.Address, err = addressOf(address)
	return i, err
}

func (i Invite) String() string { return i.Address + "/(hidden)" }

// Format prints [Invite.String] for every verb.
func (i Invite) Format(out fmt.State, _ rune) { _, _ = io.WriteString(out, i.String()) }

func codeEncoding() *base32.Encoding {
	return base32.NewEncoding(codeAlphabet).WithPadding(base32.NoPadding)
}

func encodeCode(content []byte) string {
	code := codeEncoding().EncodeToString(append(content, crc7(content)))
	return code[:len(code)-1] // the last character holds only the check byte's unused bit
}

func decodeCode(code string) ([]byte, error) {
	code = strings.NewReplacer("o", "0", "i", "1", "l", "1").Replace(strings.ToLower(code))
	if strings.Trim(code, codeAlphabet) != "" {
		return nil, errors.New("the invite's code has a character that does not belong in it: copy it again")
	}
	if len(code) != codeLength {
		return nil, fmt.Errorf("the invite's code has %d characters instead of %d: copy it again", len(code), codeLength)
	}
	const contentSize = pinSize + secretSize
	decoded, err := codeEncoding().DecodeString(code + "0")
	if err != nil || crc7(decoded[:contentSize]) != decoded[contentSize] {
		return nil, errors.New("the invite's code has a typo: copy it again")
	}
	return decoded[:contentSize], nil
}

// containsCode reports whether any word of text is an invite's code. Such text must
// not be used as an address, because addresses are printed and looked up in DNS.
func containsCode(text string) bool {
	for word := range strings.FieldsFuncSeq(text, unicode.IsPunct) {
		if _, err := decodeCode(word); err == nil {
			return true
		}
	}
	return false
}

// crc7 is CRC-7/MMC, in the top seven bits. Unlike a truncated hash it detects
// every error within seven bits in a row, and a character is five.
func crc7(content []byte) (crc byte) {
	for _, b := range content {
		crc ^= b
		for range 8 {
			crc = crc<<1 ^ (crc>>7)*0x12
		}
	}
	return crc
}
