package sshd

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
	"golang.org/x/crypto/ssh"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const password, resumePassword = "right-horse", "own-horse"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testServer is a server on loopback. Unless the test sets Config.Play, each game is sent to games and waits for its result.
type testServer struct {
	*Server
	t      *testing.T
	games  chan game
	served chan error
	stop   func() // stops the server and waits for Serve to return

	mu      sync.Mutex
	refused map[string]int // by reason
}

// refusals returns how many connections were refused for a reason.
func (r *testServer) refusals(reason string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refused[reason]
}

// game is a call of Config.Play that has not returned.
type game struct {
	Guest
	done   <-chan struct{}
	result chan error
}

func start(t *testing.T, config Config, adjust ...func(*Server)) *testServer {
	t.Helper()
	r := &testServer{t: t, served: make(chan error, 1), games: make(chan game, DefaultMaxGuests), refused: map[string]int{}}
	config.Address = "127.0.0.1:0"
	config.MaxGuests = cmp.Or(config.MaxGuests, DefaultMaxGuests)
	config.HostKey = must(ssh.ParsePrivateKey(NewHostKey()))
	config.IsResumePassword = func(attempt string) bool { return attempt == resumePassword }
	config.Refused = func(reason string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.refused[reason]++
	}
	if config.Play == nil {
		config.Play = func(ctx context.Context, guest Guest) (string, error) {
			g := game{guest, ctx.Done(), make(chan error)}
			r.games <- g
			select {
			case err := <-g.result:
				return "", err
			case <-ctx.Done():
				return "", ctx.Err()
			}
		}
	}
	r.Server = must(Listen(config))
	for _, f := range adjust {
		f(r.Server)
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

func (r *testServer) socket() net.Conn {
	conn := must(net.Dial("tcp", r.Addr().String()))
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// clientConfig trusts only the server's host key.
func (r *testServer) clientConfig(auth ...ssh.AuthMethod) *ssh.ClientConfig {
	return &ssh.ClientConfig{User: "ada", Auth: auth, HostKeyCallback: ssh.FixedHostKey(r.config.HostKey.PublicKey())}
}

func (r *testServer) dial(config *ssh.ClientConfig) (*ssh.Client, error) {
	conn, channels, requests, err := ssh.NewClientConn(r.socket(), "", config)
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}

func (r *testServer) client() *ssh.Client {
	return must(r.dial(r.clientConfig(ssh.Password(password))))
}

// terminal is a guest's end of a session.
type terminal struct {
	*ssh.Session
	keys   io.Writer
	screen io.Reader
	errors bytes.Buffer
}

func openTerminal(client *ssh.Client) *terminal {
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
	if exit, ok := errors.AsType[*ssh.ExitError](err); !ok || exit.ExitStatus() != 1 || !strings.Contains(term.errors.String(), words) {
		t.Errorf("got %v and %q, want status 1 and %q", err, term.errors.String(), words)
	}
}

func newKey() (key ssh.Signer, line string) {
	_, private, _ := ed25519.GenerateKey(nil)
	key = must(ssh.NewSignerFromKey(private))
	return key, string(ssh.MarshalAuthorizedKey(key.PublicKey()))
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
