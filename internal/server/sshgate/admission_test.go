package sshgate

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	gossh "golang.org/x/crypto/ssh"

	"ghostfire/transport/secretfile"
)

func TestWhoGetsIn(t *testing.T) {
	listed, listedLine := newKey()
	fenced, fencedLine := newKey()
	restricted, restrictedLine := newKey()
	stranger, _ := newKey()
	file := writeFile(t, "# friends\r\n\r\n"+listedLine+"restrict,pty,no-X11-forwarding "+fencedLine+`from="192.0.2.1" `+restrictedLine)
	both, keysOnly, passwordOnly := Config{AuthorizedKeysFile: file, Password: password}, Config{AuthorizedKeysFile: file}, Config{Password: password}
	for name, c := range map[string]struct {
		config   Config
		auth     []gossh.AuthMethod
		admitted bool
	}{
		"a listed key":               {keysOnly, []gossh.AuthMethod{gossh.PublicKeys(listed)}, true},
		"a key with idle options":    {keysOnly, []gossh.AuthMethod{gossh.PublicKeys(fenced)}, true},
		"a restricted key":           {both, []gossh.AuthMethod{gossh.PublicKeys(restricted)}, false},
		"an unknown key":             {both, []gossh.AuthMethod{gossh.PublicKeys(stranger)}, false},
		"a key where none is listed": {passwordOnly, []gossh.AuthMethod{gossh.PublicKeys(listed)}, false},
		"a key, then the password":   {both, []gossh.AuthMethod{gossh.PublicKeys(stranger), gossh.Password(password)}, true},
		"a wrong password":           {both, []gossh.AuthMethod{gossh.Password(password + "x")}, false},
		"an empty password":          {keysOnly, []gossh.AuthMethod{gossh.Password("")}, false},
		"nothing":                    {passwordOnly, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, c.config)
			if _, err := r.dial(r.clientConfig(c.auth...)); (err == nil) != c.admitted {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAuthorizedKeysAreReadAsOpenSSHReadsThem(t *testing.T) {
	const kind = "ssh-xmss@openssh.com"
	file := "no-user-rc " + kind + " " + base64.StdEncoding.EncodeToString(gossh.Marshal(struct{ Type, Key string }{kind, "key"})) + " ada\n"
	plays := map[string]bool{"restrict,pty,port-forwarding": true, "no-pty,pty": true, "pty,restrict": false, "no-pty": false}
	keys := map[string]gossh.Signer{}
	for options := range plays {
		key, line := newKey()
		keys[options] = key
		file += options + " " + line
	}
	var log bytes.Buffer
	r := start(t, Config{AuthorizedKeysFile: writeFile(t, file), Log: zerolog.New(zerolog.SyncWriter(&log))})
	for options, key := range keys {
		client := must(r.dial(r.clientConfig(gossh.PublicKeys(key))))
		guest := openTerminal(client)
		if err := guest.RequestPty("xterm", 24, 80, nil); (err == nil) != plays[options] {
			t.Errorf("%s: the request for a terminal got %v", options, err)
		}
		must(0, guest.Shell())
		if plays[options] {
			<-r.games
		} else {
			guest.wantFailure(t, errKeyForbidsTerminal.Error())
		}
		_ = client.Close()
	}
	r.stop()
	if !strings.Contains(log.String(), kind) || r.Stats().Refusals[RefusedTerminal] != 2 {
		t.Errorf("got %+v, and the log %s", r.Stats(), &log)
	}
}

func TestARefusalIsCountedAndLoggedWithItsAddress(t *testing.T) {
	stranger, _ := newKey()
	guesses := gossh.RetryableAuthMethod(gossh.Password("wrong"), maxWrongPasswords)
	for reason, try := range map[Refusal]func(*rig){
		RefusedHandshake:   func(r *rig) { _, _ = r.dial(r.clientConfig()) },
		RefusedCredentials: func(r *rig) { _, _ = r.dial(r.clientConfig(gossh.PublicKeys(stranger))) },
		RefusedGuessing:    func(r *rig) { _, _ = r.dial(r.clientConfig(guesses)) },
		RefusedCommand: func(r *rig) {
			client := r.client()
			_ = openTerminal(client).Run("ls")
			_ = client.Close()
		},
	} {
		var log bytes.Buffer
		r := start(t, Config{Password: password, Log: zerolog.New(zerolog.SyncWriter(&log))})
		try(r)
		r.stop()
		logged := regexp.MustCompile(`"peer":"127\.0\.0\.1:\d+","refusal":"` + string(reason))
		if r.Stats().Refusals[reason] != 1 || len(logged.FindAll(log.Bytes(), -1)) != 1 {
			t.Errorf("%s: got %+v, and the log %s", reason, r.Stats(), &log)
		}
	}
}

func TestGuessingIsCutShortAndNeverLogged(t *testing.T) {
	var log bytes.Buffer
	r := start(t, Config{Password: password, Log: zerolog.New(zerolog.SyncWriter(&log))})
	r.client()
	guesses, banner := 0, ""
	config := r.clientConfig(gossh.RetryableAuthMethod(gossh.PasswordCallback(func() (string, error) {
		guesses++
		return "wrong-horse", nil
	}), 0))
	config.BannerCallback = func(text string) error {
		banner = text
		return nil
	}
	if _, err := r.dial(config); err == nil || guesses != maxWrongPasswords || !strings.Contains(banner, "too many") {
		t.Errorf("got %v and %q after %d guesses", err, banner, guesses)
	}
	for range guessBurst / maxWrongPasswords {
		_, _ = r.dial(config)
	}
	if _, err := r.dial(r.clientConfig(gossh.Password(password))); err == nil {
		t.Error("new connections escape the limit on guesses")
	}
	r.stop()
	if text := log.String(); strings.Contains(text, "horse") || !strings.Contains(text, "refused an SSH password") {
		t.Errorf("the log is %s", text)
	}
}

func TestWrongPasswordsAreLimitedByOrigin(t *testing.T) {
	origin := func(n int) netip.Prefix {
		return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}), 32)
	}
	check, now := newPasswordCheck(password), time.Unix(1, 0)
	expect := func(attempt string, from int, want error) {
		t.Helper()
		if err := check.judge(attempt, origin(from), now); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	for range guessBurst {
		expect(password, 0, nil)
		expect("guess", 0, errWrongPassword)
	}
	for from := 1; from < maxGuessers+10; from++ {
		expect("guess", from, errWrongPassword)
	}
	if len(check.guessers) != maxGuessers {
		t.Errorf("%d origins are remembered", len(check.guessers))
	}
	expect(password, 0, errTooManyGuesses)
	expect(password, 1, nil)
	now = now.Add(guessInterval + time.Millisecond)
	expect(password, 0, nil)
}

func TestNewPassword(t *testing.T) {
	first, second := NewPassword(), NewPassword()
	if first == second || !regexp.MustCompile(`^[a-z2-7]{5}(-[a-z2-7]{5}){2}$`).MatchString(first) {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestTheHostKeyIsKeptForItsOwner(t *testing.T) {
	config := Config{Password: password, HostKeyFile: filepath.Join(t.TempDir(), "new", "key")}
	gate := start(t, config)
	if err := secretfile.Write(config.HostKeyFile, gate.NewHostKey()); err != nil {
		t.Fatal(err)
	}
	first := gate.Fingerprint()
	if start(t, config).Fingerprint() != first || start(t, Config{Password: password}).Fingerprint() == first {
		t.Error("the file does not decide the key")
	}
	if runtime.GOOS == "windows" {
		return
	}
	if err := os.Chmod(config.HostKeyFile, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := loadHostKey(config.HostKeyFile); err == nil || !strings.Contains(err.Error(), "chmod 600") {
		t.Errorf("a key that others can read got %v", err)
	}
}

func TestListenSaysWhatIsWrong(t *testing.T) {
	_, line := newKey()
	for want, config := range map[string]Config{
		"a password or a file":          {},
		"absent":                        {AuthorizedKeysFile: filepath.Join(t.TempDir(), "absent")},
		"has no usable key":             {AuthorizedKeysFile: writeFile(t, "# nobody\n"), Password: password},
		"line 2: not a public key":      {AuthorizedKeysFile: writeFile(t, line+line[:40]+"\n"+line)},
		`line 2, the option "command"`:  {AuthorizedKeysFile: writeFile(t, "\n"+`command="backup" `+line)},
		`line 1, the option "restrict"`: {AuthorizedKeysFile: writeFile(t, "restrict "+line)},
		`the option "cert-authority"`:   {AuthorizedKeysFile: writeFile(t, "cert-authority "+line)},
		"delete it to get a new key":    {HostKeyFile: writeFile(t, "half a key"), Password: password},
	} {
		config.Address, config.Play = "127.0.0.1:0", func(context.Context, Guest) error { return nil }
		if _, err := Listen(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
