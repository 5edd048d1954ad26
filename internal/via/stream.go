//go:build !js

package via

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// exitPatience is how long ssh has to restore the terminal and exit, before it is killed.
	exitPatience = time.Second
	// maxRemarks is how much is kept of the end of what ssh says: a few lines.
	maxRemarks = 400
	// maxAnswer bounds the answer to a knock, which is three short lines.
	maxAnswer = 4 << 10
	// knock asks for nothing, and leaves the stream open. ssh gives no other sign that its login is over.
	knock = "OPTIONS * HTTP/1.1\r\nHost: ghostfire\r\n\r\n"
)

// errNoHost follows a login that worked, so another target may.
var errNoHost = errors.New("the server finds no host")

// stream is a running ssh, as a net.Conn without deadlines.
type stream struct {
	io.Reader
	io.Writer
	close func()
}

// forward runs ssh, and returns once the target has answered through it.
func forward(ctx context.Context, config Config, target string, mayAsk bool) (net.Conn, error) {
	said := &remarks{}
	if mayAsk {
		said.echo = config.Stderr
	}
	defer said.stopEcho()
	s, err := start(config.Command[0], arguments(config, target, mayAsk), mayAsk, said)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, s.close)
	defer keep()
	_, _ = io.WriteString(s, knock)                                                // if ssh has gone, the read says so
	_, err = http.ReadResponse(bufio.NewReader(io.LimitReader(s, maxAnswer)), nil) //nolint:bodyclose // it has none
	if err == nil {
		return s, nil
	}
	s.close()
	return nil, explain(err, target, said.String())
}

func arguments(config Config, target string, mayAsk bool) []string {
	// Other logins must not depend on this process, which ends with the stream. ControlMaster=no
	// still uses an existing master. If the user's own arguments override that option,
	// ControlPersist moves the master to the background, where it lasts as long as its logins.
	options := []string{"-o", "ControlMaster=no", "-o", "ControlPersist=1"}
	if !mayAsk {
		options = append(options, "-o", "BatchMode=yes")
	}
	return slices.Concat(config.Command[1:], options, []string{"-W", target, "--", config.Destination})
}

func explain(readErr error, target, said string) error {
	switch {
	case !errors.Is(readErr, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w at %s: something else answers there", errNoHost, target)
	case strings.Contains(said, "forwarding"):
		return fmt.Errorf("%w at %s: %s", errNoHost, target, said)
	case said == "":
		return errors.New("ssh ended, and did not say why")
	}
	return errors.New(said)
}

func start(program string, args []string, mayAsk bool, stderr io.Writer) (*stream, error) {
	running, stop := context.WithCancel(context.Background())
	ssh := exec.CommandContext(running, program, args...)
	ssh.Cancel = func() error { return ssh.Process.Signal(syscall.SIGTERM) }
	ssh.WaitDelay = exitPatience
	ssh.Stderr = stderr
	if !mayAsk {
		// BatchMode does not reach the ssh of a jump host.
		ssh.SysProcAttr = withoutTerminal()
		ssh.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	}
	in, inErr := ssh.StdinPipe()
	out, outErr := ssh.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = ssh.Start()
	}
	if err != nil {
		stop()
		return nil, err
	}
	return &stream{out, in, sync.OnceFunc(func() {
		_ = in.Close()
		// An ssh that is failing closes its output before it has said why.
		defer time.AfterFunc(exitPatience/10, stop).Stop()
		_ = ssh.Wait() // its remarks say more than its exit code
		stop()
	})}, nil
}

func (s *stream) Close() error {
	s.close()
	return nil
}

func (s *stream) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (s *stream) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (s *stream) SetDeadline(time.Time) error      { return os.ErrNoDeadline }
func (s *stream) SetReadDeadline(time.Time) error  { return os.ErrNoDeadline }
func (s *stream) SetWriteDeadline(time.Time) error { return os.ErrNoDeadline }

// remarks keeps the end of ssh's stderr, and shows it for as long as the login lasts.
type remarks struct {
	mu   sync.Mutex
	echo io.Writer
	tail []byte
}

func (r *remarks) Write(b []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.echo != nil {
		_, _ = r.echo.Write(b)
	}
	r.tail = append(r.tail, b...)
	r.tail = r.tail[max(0, len(r.tail)-maxRemarks):]
	return len(b), nil
}

func (r *remarks) stopEcho() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.echo = nil
}

// String is one line.
func (r *remarks) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	lines := strings.FieldsFunc(string(r.tail), func(c rune) bool { return c == '\r' || c == '\n' })
	return hidePassword(strings.Join(lines, "; "))
}
