package sshd

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"
	"golang.org/x/time/rate"
)

const (
	maxAuthAttempts   = 20              // per connection; an agent may offer many keys before the password
	maxWrongPasswords = 3               // per connection; ssh prompts this many times
	guessBurst        = 10              // wrong passwords from one source before guessInterval applies
	guessInterval     = 6 * time.Second // ten guesses a minute
	maxGuessSources   = 4096            // sources whose wrong passwords are remembered
)

var (
	errUnknownKey     = errors.New("unknown key")
	errWrongPassword  = errors.New("wrong password")
	errTooManyGuesses = errors.New("too many wrong passwords; try again in a moment")
)

// NewPassword returns 75 random bits in the form "k3vqa-7mzde-wy2tb". It has no 0 or 1 to mistake for a letter.
func NewPassword() string {
	text := strings.ToLower(rand.Text())
	return text[:5] + "-" + text[5:10] + "-" + text[10:15]
}

// NewHostKey returns a new Ed25519 private key in OpenSSH's file format.
func NewHostKey() []byte {
	// Neither call can fail: the system's random source does not, and the key's type is supported.
	_, key, _ := ed25519.GenerateKey(nil)
	block, _ := ssh.MarshalPrivateKey(key, "ghostfire")
	return pem.EncodeToMemory(block)
}

// login is what the session needs to know about a successful authentication.
type login struct {
	Credential
	noTerminal bool // whether the key's options forbid a terminal
}

// loginKey is the key of a login in ssh.Permissions.ExtraData.
const loginKey = "login"

// permissions wraps a login, so that the SSH library passes it on if that attempt authenticates the peer.
func (l login) permissions() *ssh.Permissions {
	return &ssh.Permissions{ExtraData: map[any]any{loginKey: l}}
}

// handshakeConfig returns an SSH configuration whose callbacks belong to this connection.
func (c *conn) handshakeConfig() *ssh.ServerConfig {
	config := &ssh.ServerConfig{
		ServerVersion:       "SSH-2.0-ghostfire",
		MaxAuthTries:        maxAuthAttempts,
		PreAuthConnCallback: func(preAuth ssh.ServerPreAuthConn) { c.preAuth = preAuth },
		PublicKeyCallback:   c.checkKey,
	}
	if c.server.config.Password != "" {
		config.PasswordCallback = c.checkPassword
	}
	config.AddHostKey(c.server.config.HostKey)
	return config
}

// checkKey accepts a public key if it is in the authorized keys. It also notes that the peer has offered
// credentials, which is the reason to report if the handshake fails later.
func (c *conn) checkKey(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
	c.refusalReason = refusedCredentials
	login, listed := c.server.keys[ssh.FingerprintSHA256(key)]
	if !listed {
		return nil, errUnknownKey
	}
	return login.permissions(), nil
}

// checkPassword accepts the password that all guests share, or a password that one guest was given for reconnecting.
// It closes the connection after too many wrong passwords on the connection, or from the peer's address.
func (c *conn) checkPassword(_ ssh.ConnMetadata, attempt []byte) (*ssh.Permissions, error) {
	if c.wrongPasswords >= maxWrongPasswords {
		return nil, errTooManyGuesses // the peer sent this attempt before the connection was closed
	}
	config := &c.server.config
	var login login
	if config.IsResumePassword(string(attempt)) {
		login.ResumePassword = string(attempt)
	}
	// Compare hashes, so that timing does not reveal the password's length.
	got, want := sha256.Sum256(attempt), sha256.Sum256([]byte(config.Password))
	correct := subtle.ConstantTimeCompare(got[:], want[:]) == 1 || login.ResumePassword != ""
	// Apply the limit on guesses from the peer's address.
	err := c.server.guesses.check(sourceOf(c.socket), correct, time.Now())
	if err == nil {
		return login.permissions(), nil
	}
	c.server.sampledLog.Warn().Stringer("peer", c.socket.RemoteAddr()).Err(err).Msg("refused an SSH password")
	c.refusalReason = refusedCredentials
	c.wrongPasswords++
	if c.wrongPasswords == maxWrongPasswords || errors.Is(err, errTooManyGuesses) {
		c.refusalReason = refusedGuessing
		_ = c.preAuth.SendAuthBanner(guestMessage(errTooManyGuesses) + "\r\n")
		c.close()
	}
	return nil, err
}

// guessLimiter limits the rate of wrong passwords from each source address. It is safe for concurrent use.
type guessLimiter struct {
	mu      sync.Mutex
	sources map[netip.Prefix]*rate.Limiter
}

// check counts a password attempt, and returns nil if the attempt may log in. A source
// that is over its limit is refused even with the correct password, or it could keep guessing.
func (g *guessLimiter) check(source netip.Prefix, passwordOK bool, now time.Time) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	// Each source address has a token bucket, and each wrong password takes a token.
	limiter := g.sources[source]
	switch {
	case limiter != nil && limiter.TokensAt(now) < 1:
		return errTooManyGuesses
	case passwordOK:
		return nil
	case limiter == nil:
		g.evictIfFull(now)
		limiter = rate.NewLimiter(rate.Every(guessInterval), guessBurst)
		g.sources[source] = limiter
	}
	limiter.AllowN(now, 1)
	return errWrongPassword
}

// evictIfFull makes space for a new source by forgetting the source with the fewest recent wrong passwords.
func (g *guessLimiter) evictIfFull(now time.Time) {
	if len(g.sources) < maxGuessSources {
		return
	}
	var victim netip.Prefix
	mostTokens := -1.0
	for source, limiter := range g.sources {
		if tokens := limiter.TokensAt(now); tokens > mostTokens {
			victim, mostTokens = source, tokens
		}
	}
	delete(g.sources, victim)
}

// authorizedKeys holds the public keys that may log in, by fingerprint.
type authorizedKeys map[string]login

// loadAuthorizedKeys reads a file in OpenSSH's format. It fails on a malformed
// line, and if no key is usable. A valid key that cannot play is skipped with a
// warning, so that a user's own authorized_keys works even if it has restricted keys.
func loadAuthorizedKeys(path string, log zerolog.Logger) (authorizedKeys, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	keys := authorizedKeys{}
	anyUsable := false
	firstProblem := ""
	for i, line := range strings.Split(string(content), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		problem, isKey := keys.add(line)
		switch {
		case !isKey:
			// Do not quote the line: the file may be a private key that was named by mistake.
			return nil, fmt.Errorf(`%s, line %d: not a public key such as "ssh-ed25519 AAAA... name"`, path, i+1)
		case problem == "":
			anyUsable = true
		default:
			log.Warn().Str("file", path).Int("line", i+1).Str("reason", problem).Msg("an authorized key cannot be used")
			firstProblem = cmp.Or(firstProblem, fmt.Sprintf(": on line %d, %s", i+1, problem))
		}
	}
	if !anyUsable {
		return nil, fmt.Errorf("%s has no usable key%s", path, firstProblem)
	}
	return keys, nil
}

// add parses one line of an authorized_keys file and adds its key. It returns why the key cannot be used to play, or "" if
// it can, and whether the line holds a key at all. As in OpenSSH, the first line for a key wins.
func (keys authorizedKeys) add(line string) (problem string, isKey bool) {
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		keyType := unsupportedKeyType(line)
		return fmt.Sprintf("the key type %q is not supported", keyType), keyType != ""
	}
	if _, ok := key.(*ssh.Certificate); ok {
		return "certificates are not supported", true
	}
	for _, option := range options {
		name, _, _ := strings.Cut(strings.ToLower(option), "=")
		switch name {
		case "restrict", "no-pty":
			problem = fmt.Sprintf(`the option %q forbids a terminal unless "pty" follows it`, name)
		case "pty":
			problem = "" // as in OpenSSH, a later option overrides an earlier option
		case "port-forwarding", "agent-forwarding", "x11-forwarding", "user-rc", "permitopen", "permitlisten",
			"no-port-forwarding", "no-agent-forwarding", "no-x11-forwarding", "no-user-rc":
			// These options concern features that this server does not have.
		default:
			return fmt.Sprintf("the option %q is not supported", name), true
		}
	}
	// A key without a terminal may still log in, so that its owner can be told what is wrong.
	fingerprint := ssh.FingerprintSHA256(key)
	keys[fingerprint] = cmp.Or(keys[fingerprint], login{Credential: Credential{Fingerprint: fingerprint}, noTerminal: problem != ""})
	return problem, true
}

// unsupportedKeyType returns the type of the key on a line if the SSH library does
// not know that type, and otherwise "". It recognizes a key by its base64 data, whose
// first field repeats the type name that comes before the data (RFC 4253, section 6.6).
func unsupportedKeyType(line string) string {
	known := slices.Concat(ssh.SupportedAlgorithms().PublicKeyAuths, ssh.InsecureAlgorithms().PublicKeyAuths)
	words := strings.Fields(line)
	for i, word := range words[1:] {
		var key struct {
			Type string
			Rest []byte `ssh:"rest"`
		}
		blob, err := base64.StdEncoding.DecodeString(word)
		// words[i] is the word before the data, because the loop starts at the second word.
		if err == nil && ssh.Unmarshal(blob, &key) == nil && key.Type == words[i] && !slices.Contains(known, key.Type) {
			return oneLine(key.Type, maxNameBytes)
		}
	}
	return ""
}
