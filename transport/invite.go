package transport

import (
	"encoding/base32"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"unicode"
)

// An invite's code is the pin, the secret and a 7-bit checksum, in Crockford's base 32.
// With 43 characters, a join command with the longest IPv4 invite fits in 80 columns.
const (
	pinSize      = 16
	secretSize   = 10
	codeLength   = 43
	codeAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
)

var codeEncoding = base32.NewEncoding(codeAlphabet).WithPadding(base32.NoPadding)

// Invite holds a host's address, the hash of its key and the secret that admits a client.
// Only [Invite.Reveal] shows the secret; printing or marshalling an invite does not.
type Invite struct {
	// Address is HOST:PORT, with an IPv6 host in brackets. The code does not
	// depend on the address, so it may be changed, for example to a forwarded port.
	Address string
	// URL, if set, is where to reach the host, over TCP only. [Invite.WithAddress] sets it.
	URL string

	pin    pin
	secret hidden
}

// ParseInvite parses HOST:PORT/CODE. It ignores surrounding space and the case of the code,
// and detects any single mistyped character in the code. Its errors never quote the text.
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
	address, err := joinHostPort(address[:colon], address[colon+1:])
	if err != nil {
		return Invite{}, fmt.Errorf("the invite's %w", err)
	}
	content, err := decodeCode(code)
	if err != nil {
		return Invite{}, err
	}
	// The code holds the hash of the host's key (the pin), followed by the secret, which must never be printed.
	return Invite{Address: address, pin: pin(content), secret: hide(content[pinSize:])}, nil
}

// Reveal returns HOST:PORT/CODE, which includes the secret. An IPv6 host has no brackets,
// because a shell would treat them as a pattern. The port follows the last colon.
func (i Invite) Reveal() string {
	address := strings.NewReplacer("[", "", "]", "").Replace(i.Address)
	content := slices.Concat(i.pin[:], i.secret.bytes())
	code := codeEncoding.EncodeToString(append(content, crc7(content)))
	return address + "/" + code[:len(code)-1] // the last character holds only the unused bit of the checksum byte
}

// WithAddress returns the same invite with another address, as a user typed it. The address
// is a HOST:PORT, a HOST that keeps the invite's port, or a URL that [ParseURL] accepts.
func (i Invite) WithAddress(address string) (Invite, error) {
	if strings.Contains(address, "://") {
		parsed, err := ParseURL(address)
		if err != nil {
			return Invite{}, fmt.Errorf("the address %w", err)
		}
		i.URL = parsed.String()
		i.Address, err = hostPortOf(parsed)
		return i, err
	}
	_, port, _ := net.SplitHostPort(i.Address) // if the invite has no port, the new address must have a port
	address, err := parseHostPort(address, port)
	if err != nil {
		return Invite{}, fmt.Errorf("the address's %w", err)
	}
	i.Address = address
	i.URL = ""
	return i, nil
}

// String returns the invite's address, without the code.
func (i Invite) String() string { return i.Address + "/(hidden)" }

// decodeCode verifies a code's checksum, and returns the hash of the host's key followed by the secret.
// It accepts upper case, and the letters that Crockford's base 32 reads as 0 and 1.
func decodeCode(code string) ([]byte, error) {
	code = strings.NewReplacer("o", "0", "i", "1", "l", "1").Replace(strings.ToLower(code))
	// Trimming leaves something only if a character is outside the alphabet.
	if strings.Trim(code, codeAlphabet) != "" {
		return nil, errors.New("the invite's code has a character that does not belong in it: copy it again")
	}
	if len(code) != codeLength {
		return nil, fmt.Errorf("the invite's code has %d characters instead of %d: copy it again", len(code), codeLength)
	}
	const contentSize = pinSize + secretSize
	decoded, err := codeEncoding.DecodeString(code + "0") // restores the character that Reveal leaves out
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

// crc7 returns the CRC-7/MMC of content in the top seven bits. Unlike a truncated hash, it detects
// every error within seven consecutive bits, and so every change to one five-bit character.
func crc7(content []byte) (crc byte) {
	const polynomial = 0x09 << 1 // x^7 + x^3 + 1, aligned with the top seven bits
	for _, b := range content {
		crc ^= b
		for range 8 {
			topBit := crc >> 7
			crc = crc<<1 ^ topBit*polynomial
		}
	}
	return crc
}
