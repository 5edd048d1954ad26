package sshgate

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	gossh "golang.org/x/crypto/ssh"
)

// keyring is the public keys that authenticate, in their wire form.
type keyring map[string]terms

// terms is what a key's options come to here.
type terms struct{ forbidsTerminal bool }

// loadKeyring fails on a broken line. A key that cannot get a game is passed over with
// a warning, so that a person's own authorized_keys, with its backup key, still serves.
func loadKeyring(path string, log zerolog.Logger) (keyring, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	keys := keyring{}
	usable := false
	firstOmission := ""
	lines := bufio.NewScanner(file)
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		reason, isKey := keys.add(line)
		if !isKey {
			// The line is not shown: the file may be a private key, named by mistake.
			return nil, fmt.Errorf(`%s, line %d: not a public key such as "ssh-ed25519 AAAA... name"`, path, number)
		}
		if reason == "" {
			usable = true
			continue
		}
		log.Warn().Str("file", path).Int("line", number).Str("reason", reason).Msg("an authorized key will not admit")
		firstOmission = cmp.Or(firstOmission, fmt.Sprintf(": on line %d, %s", number, reason))
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s, line %d: %w", path, number, err)
	}
	if !usable {
		return nil, fmt.Errorf("%s has no usable key%s", path, firstOmission)
	}
	return keys, nil
}

// add reads a line, and returns why it admits to no game, or "". As in OpenSSH, a key's first line counts.
func (k keyring) add(line []byte) (reason string, isKey bool) {
	key, _, options, _, err := gossh.ParseAuthorizedKey(line)
	if err != nil {
		kind := unknownKeyType(string(line))
		return fmt.Sprintf("the key type %q is not supported", kind), kind != ""
	}
	if _, ok := key.(*gossh.Certificate); ok {
		return "certificates are not supported", true
	}
	forbidder, unsupported := readOptions(options)
	if unsupported != "" {
		return fmt.Sprintf("the option %q is not supported", unsupported), true
	}
	if _, listed := k[string(key.Marshal())]; !listed {
		k[string(key.Marshal())] = terms{forbidsTerminal: forbidder != ""}
	}
	if forbidder != "" {
		return fmt.Sprintf(`the option %q forbids a terminal unless "pty" follows it`, forbidder), true
	}
	return "", true
}

// readOptions returns the option that forbids a terminal, and one that the gate cannot honour.
// As in OpenSSH, a later option overrides an earlier one.
func readOptions(options []string) (forbidder, unsupported string) {
	for _, option := range options {
		name, _, _ := strings.Cut(strings.ToLower(option), "=")
		switch name {
		case "restrict", "no-pty":
			forbidder = name
		case "pty":
			forbidder = ""
		case "port-forwarding", "agent-forwarding", "x11-forwarding", "user-rc", "permitopen", "permitlisten",
			"no-port-forwarding", "no-agent-forwarding", "no-x11-forwarding", "no-user-rc":
			// These allow or forbid only what nobody may do here.
		default:
			return "", name
		}
	}
	return forbidder, ""
}

// unknownKeyType returns the type of a line's key if the library lacks it, and otherwise "".
// A key of any type repeats the word before it as its first field (RFC 4253, section 6.6).
func unknownKeyType(line string) string {
	known := slices.Concat(gossh.SupportedAlgorithms().PublicKeyAuths, gossh.InsecureAlgorithms().PublicKeyAuths)
	words := strings.Fields(line)
	for i, word := range words[1:] {
		var key struct {
			Type string
			Rest []byte `ssh:"rest"`
		}
		blob, err := base64.StdEncoding.DecodeString(word)
		if err == nil && gossh.Unmarshal(blob, &key) == nil && key.Type == words[i] && !slices.Contains(known, key.Type) {
			return oneLine(key.Type, maxNameBytes)
		}
	}
	return ""
}
