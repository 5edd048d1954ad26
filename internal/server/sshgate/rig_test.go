package sshgate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	gossh "golang.org/x/crypto/ssh"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const password = "right-horse"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a gate on loopback. Unless the test brings a game, each one waits for the test to end it.
type rig struct {
	*Gate
	t      *testing.T
	games  chan game
	served chan error
	stop   func() // returns when Serve has
}

type game struct {
	Guest
	over   <-chan struct{}
	result chan error
}

func start(t *testing.T, config Config, adjust ...func(*Gate)) *rig {
	t.Helper()
	r := &rig{t: t, served: make(chan error, 1), games: make(chan game, DefaultMaxGuests)}
	config.Address = "127.0.0.1:0"
	config.MaxGuests = cmp.Or(config.MaxGuests, DefaultMaxGuests)
	if config.HostKeyFile == "" {
		config.HostKeyFile = filepath.Join(t.TempDir(), "key")
	}
	if config.Play == nil {
		config.Play = func(ctx context.Context, guest Guest) error {
			g := game{guest, ctx.Done(), make(chan error)}
			r.games <- g
			select {
			case err := <-g.result:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	r.Gate = must(Listen(config))
	for _, f := range adjust {
		f(r.Gate)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { r.served <- r.Serve(ctx) })
	r.stop = sync.OnceFunc(func() {
		cancel()
		serving.Wait()
	})
	t.Cleanup(r.stop)
	return r
}

func (r *rig) socket() net.Conn {
	conn := must(net.Dial("tcp", r.Addr().String()))
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// clientConfig trusts only the key whose fingerprint the gate shows.
func (r *rig) clientConfig(auth ...gossh.AuthMethod) *gossh.ClientConfig {
	return &gossh.ClientConfig{User: "ada", Auth: auth, HostKeyCallback: func(_ string, _ net.Addr, key gossh.PublicKey) error {
		if gossh.FingerprintSHA256(key) != r.Fingerprint() {
			return errors.New("another host key")
		}
		return nil
	}}
}

func (r *rig) dial(config *gossh.ClientConfig) (*gossh.Client, error) {
	conn, channels, requests, err := gossh.NewClientConn(r.socket(), "", config)
	if err != nil {
		return nil, err
	}
	return gossh.NewClient(conn, channels, requests), nil
}

func (r *rig) client() *gossh.Client { return must(r.dial(r.clientConfig(gossh.Password(password)))) }

// terminal is a guest's end of a session.
type terminal struct {
	*gossh.Session
	keys   io.Writer
	screen io.Reader
	errors bytes.Buffer
}

func openTerminal(client *gossh.Client) *terminal {
	term := &terminal{Session: must(client.NewSession())}
	term.keys, term.screen, term.Stderr = must(term.StdinPipe()), must(term.StdoutPipe()), &term.errors
	return term
}

func (term *terminal) play(t *testing.T) *terminal {
	t.Helper()
	if err := errors.Join(term.RequestPty("xterm-256color", 24, 80, nil), term.Shell()); err != nil {
		t.Fatal(err)
	}
	return term
}

func (term *terminal) wantFailure(t *testing.T, words string) {
	t.Helper()
	err := term.Wait()
	if exit, ok := errors.AsType[*gossh.ExitError](err); !ok || exit.ExitStatus() != 1 || !strings.Contains(term.errors.String(), words) {
		t.Errorf("got %v and %q, want status 1 and %q", err, term.errors.String(), words)
	}
}

func newKey() (key gossh.Signer, line string) {
	_, private, _ := ed25519.GenerateKey(nil)
	key = must(gossh.NewSignerFromKey(private))
	return key, string(gossh.MarshalAuthorizedKey(key.PublicKey()))
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
