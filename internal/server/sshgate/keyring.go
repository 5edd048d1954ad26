package sshgate

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	gossh "golang.org/x/crypto/ssh"
)

// keyring is the public keys that admit, in their wire form.
type keyring map[string]bool

func (k keyring) has(key gossh.PublicKey) bool { return k[string(key.Marshal())] }

// loadKeyring fails on a broken line. A key whose restrictions the gate cannot honour is left out
// with a warning, so that a person's own authorized_keys, with its backup key, still serves.
func loadKeyring(path string, log zerolog.Logger) (keyring, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	keys := keyring{}
	firstOmission := ""
	lines := bufio.NewScanner(file)
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		key, _, options, _, err := gossh.ParseAuthorizedKey(line)
		if err != nil {
			// The line is not shown: the file may be a private key, named by mistake.
			return nil, fmt.Errorf(`%s, line %d: not a public key such as "ssh-ed25519 AAAA... name"`, path, number)
		}
		if reason := whyUnusable(key, options); reason != "" {
			log.Warn().Str("file", path).Int("line", number).Str("reason", reason).Msg("an authorized key will not admit")
			firstOmission = cmp.Or(firstOmission, fmt.Sprintf(": on line %d, %s", number, reason))
			continue
		}
		keys[string(key.Marshal())] = true
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s, line %d: %w", path, number, err)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s has no usable key%s", path, firstOmission)
	}
	return keys, nil
}

// whyUnusable returns "" if admitting the key to a game breaks none of its terms.
func whyUnusable(key gossh.PublicKey, options []string) string {
	if _, ok := key.(*gossh.Certificate); ok {
		return "certificates are not supported"
	}
	for _, option := range options {
		name, _, _ := strings.Cut(strings.ToLower(option), "=")
		switch name {
		case "pty", "no-port-forwarding", "no-agent-forwarding", "no-x11-forwarding", "no-user-rc", "permitopen", "permitlisten":
			// These forbid only what nobody may do here.
		case "restrict":
			if !slices.ContainsFunc(options, func(o string) bool { return strings.EqualFold(o, "pty") }) {
				return `the option "restrict" forbids a terminal unless "pty" is given too`
			}
		default:
			return fmt.Sprintf("the option %q is not supported", name)
		}
	}
	return ""
}
