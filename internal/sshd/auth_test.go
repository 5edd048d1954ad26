package sshd

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/netip"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"
	"golang.org/x/time/rate"
)

func TestWhichCredentialsAreAccepted(t *testing.T) {
	listed, listedLine := newKey()
	harmless, harmlessLine := newKey()
	restricted, restrictedLine := newKey()
	unknown, _ := newKey()
	file := writeFile(t, "# friends\r\n\r\n"+listedLine+"restrict,pty,no-X11-forwarding "+harmlessLine+`from="192.0.2.1" `+restrictedLine)
	both, keysOnly, passwordOnly := Config{AuthorizedKeysFile: file, Password: password}, Config{AuthorizedKeysFile: file}, Config{Password: password}
	for name, c := range map[string]struct {
		config   Config
		auth     []ssh.AuthMethod
		admitted bool
	}{
		"a listed key":                {keysOnly, []ssh.AuthMethod{ssh.PublicKeys(listed)}, true},
		"a key with harmless options": {keysOnly, []ssh.AuthMethod{ssh.PublicKeys(harmless)}, true},
		"a restricted key":            {both, []ssh.AuthMethod{ssh.PublicKeys(restricted)}, false},
		"an unknown key":              {both, []ssh.AuthMethod{ssh.PublicKeys(unknown)}, false},
		"a key where none is listed":  {passwordOnly, []ssh.AuthMethod{ssh.PublicKeys(listed)}, false},
		"a key, then the password":    {both, []ssh.AuthMethod{ssh.PublicKeys(unknown), ssh.Password(password)}, true},
		"a wrong password":            {both, []ssh.AuthMethod{ssh.Password(password + "x")}, false},
		"an empty password":           {keysOnly, []ssh.AuthMethod{ssh.Password("")}, false},
		"nothing is configured":       {Config{}, []ssh.AuthMethod{ssh.PublicKeys(listed), ssh.Password("")}, false},
		"nothing":                     {passwordOnly, nil, false},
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
	file := "no-user-rc " + kind + " " + base64.StdEncoding.EncodeToString(ssh.Marshal(struct{ Type, Key string }{kind, "key"})) + " ada\n"
	plays := map[string]bool{"restrict,pty,port-forwarding": true, "no-pty,pty": true, "pty,restrict": false, "no-pty": false}
	keys := map[string]ssh.Signer{}
	for options := range plays {
		key, line := newKey()
		keys[options] = key
		file += options + " " + line
	}
	var log bytes.Buffer
	r := start(t, Config{AuthorizedKeysFile: writeFile(t, file), Log: zerolog.New(zerolog.SyncWriter(&log))})
	for options, key := range keys {
		client := must(r.dial(r.clientConfig(ssh.PublicKeys(key))))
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
	if !strings.Contains(log.String(), kind) || r.refusals(refusedTerminal) != 2 {
		t.Errorf("got %+v, and the log %s", r.refused, &log)
	}
}

func TestARefusalIsCountedAndLoggedWithItsAddress(t *testing.T) {
	unknown, _ := newKey()
	guesses := ssh.RetryableAuthMethod(ssh.Password("wrong"), maxWrongPasswords)
	for reason, try := range map[string]func(*testServer){
		refusedHandshake:   func(r *testServer) { _, _ = r.dial(r.clientConfig()) },
		refusedCredentials: func(r *testServer) { _, _ = r.dial(r.clientConfig(ssh.PublicKeys(unknown))) },
		refusedGuessing:    func(r *testServer) { _, _ = r.dial(r.clientConfig(guesses)) },
		refusedCommand: func(r *testServer) {
			client := r.client()
			_ = openTerminal(client).Run("ls")
			_ = client.Close()
		},
	} {
		var log bytes.Buffer
		r := start(t, Config{Password: password, Log: zerolog.New(zerolog.SyncWriter(&log))})
		try(r)
		r.stop()
		logged := regexp.MustCompile(`"peer":"127\.0\.0\.1:\d+","refusal":"` + reason)
		if r.refusals(reason) != 1 || len(logged.FindAll(log.Bytes(), -1)) != 1 {
			t.Errorf("%s: got %+v, and the log %s", reason, r.refused, &log)
		}
	}
}

func TestPasswordGuessesAreLimitedAndNeverLogged(t *testing.T) {
	var log bytes.Buffer
	r := start(t, Config{Password: password, Log: zerolog.New(zerolog.SyncWriter(&log))})
	r.client()
	guesses, banner := 0, ""
	config := r.clientConfig(ssh.RetryableAuthMethod(ssh.PasswordCallback(func() (string, error) {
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
	if _, err := r.dial(r.clientConfig(ssh.Password(password))); err == nil {
		t.Error("new connections escape the limit on guesses")
	}
	r.stop()
	if text := log.String(); strings.Contains(text, "horse") || !strings.Contains(text, "refused an SSH password") {
		t.Errorf("the log is %s", text)
	}
}

func TestWrongPasswordsAreLimitedBySource(t *testing.T) {
	source := func(n int) netip.Prefix {
		return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}), 32)
	}
	limiter := guessLimiter{sources: map[netip.Prefix]*rate.Limiter{}}
	now := time.Unix(1, 0)
	expect := func(attempt string, from int, want error) {
		t.Helper()
		if err := limiter.check(source(from), attempt == password, now); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	for range guessBurst {
		expect(password, 0, nil)
		expect("guess", 0, errWrongPassword)
	}
	for from := 1; from < maxGuessSources+10; from++ {
		expect("guess", from, errWrongPassword)
	}
	if len(limiter.sources) != maxGuessSources {
		t.Errorf("%d sources are remembered", len(limiter.sources))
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

func TestAGuestHasTheCredentialThatLoggedIn(t *testing.T) {
	key, line := newKey()
	r := start(t, Config{Password: password, AuthorizedKeysFile: writeFile(t, line)})
	for want, auth := range map[Credential]ssh.AuthMethod{
		{}:                               ssh.Password(password),
		{ResumePassword: resumePassword}: ssh.Password(resumePassword),
		{Fingerprint: ssh.FingerprintSHA256(key.PublicKey())}: ssh.PublicKeys(key),
	} {
		client := must(r.dial(r.clientConfig(auth)))
		openTerminal(client).play(t)
		if got := (<-r.games).Credential; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestListenSaysWhatIsWrong(t *testing.T) {
	_, line := newKey()
	for want, config := range map[string]Config{
		"absent":                        {AuthorizedKeysFile: filepath.Join(t.TempDir(), "absent")},
		"has no usable key":             {AuthorizedKeysFile: writeFile(t, "# nobody\n"), Password: password},
		"line 2: not a public key":      {AuthorizedKeysFile: writeFile(t, line+line[:40]+"\n"+line)},
		`line 2, the option "command"`:  {AuthorizedKeysFile: writeFile(t, "\n"+`command="backup" `+line)},
		`line 1, the option "restrict"`: {AuthorizedKeysFile: writeFile(t, "restrict "+line)},
		`the option "cert-authority"`:   {AuthorizedKeysFile: writeFile(t, "cert-authority "+line)},
	} {
		config.Address = "127.0.0.1:0"
		if _, err := Listen(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
