package lab

import (
	"bufio"
	"cmp"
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
	// terminateAfter is how long ssh may run after its input is closed. An ssh that is failing
	// closes its output before it prints the reason, so it must not be terminated at once.
	terminateAfter = 100 * time.Millisecond
	// killAfter is how long a terminated ssh has to restore the terminal and exit.
	killAfter = time.Second
	// maxStderr is how many bytes of the end of ssh's stderr are kept, which is a few lines.
	maxStderr = 400

	// probeRequest makes the host answer and keep the connection open. ssh gives no other sign that the login is complete.
	probeRequest = "OPTIONS * HTTP/1.1\r\nHost: ghostfire\r\n\r\n"
	// maxProbeResponse limits the response, which is three short lines.
	maxProbeResponse = 4 << 10
)

// errNoHost means that the login worked but no host answered at the target, so another target may work.
var errNoHost = errors.New("the server finds no host")

// dialThroughSSH runs ssh, and returns a connection that ssh forwards to the target address. It sends an HTTP request and
// waits for the response, to prove that the login has finished and that a host is there. The error wraps errNoHost if
// the login worked but no host answered, and otherwise holds ssh's own message.
func dialThroughSSH(ctx context.Context, config sshConfig, target string, interactive bool) (net.Conn, error) {
	stderr := &stderrTail{}
	if interactive {
		stderr.echo = config.Stderr
	}
	defer stderr.stopEcho()
	conn, err := startSSH(config.Command[0], sshArguments(config, target, interactive), interactive, stderr)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, conn.close)
	defer stop()
	_, _ = io.WriteString(conn, probeRequest) // if ssh has exited, the read fails too

	_, err = http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProbeResponse)), nil) //nolint:bodyclose // the response has no body
	if err == nil {
		return conn, nil
	}
	conn.close()
	message := stderr.String()
	switch {
	case !errors.Is(err, io.ErrUnexpectedEOF): // the answer was not HTTP
		return nil, fmt.Errorf("%w at %s: another program answers there", errNoHost, target)
	case strings.Contains(message, "forwarding"): // ssh logged in, but could not connect to the target
		return nil, fmt.Errorf("%w at %s: %s", errNoHost, target, message)
	}
	return nil, errors.New(cmp.Or(message, "ssh exited without an error message"))
}

// sshArguments returns ssh's arguments for forwarding its standard input and output to the target.
func sshArguments(config sshConfig, target string, interactive bool) []string {
	// Do not become the master of a shared ssh connection, because the user's other sessions would end with this process.
	// ControlMaster=no still uses an existing master. If the user's own arguments override that option,
	// ControlPersist moves the master to the background, where it stays until its last session ends.
	options := []string{"-o", "ControlMaster=no", "-o", "ControlPersist=1"}
	if !interactive {
		options = append(options, "-o", "BatchMode=yes")
	}
	return slices.Concat(config.Command[1:], options, []string{"-W", target, "--", config.Destination})
}

// processConn is a process's standard input and output, as a net.Conn without deadlines.
type processConn struct {
	io.Reader
	io.Writer
	close func() // stops the process and waits for it
}

// startSSH starts ssh, and returns its standard input and output as a connection. Closing the connection stops the
// process. Unless interactive is true, ssh gets no terminal and no way to ask for a password.
func startSSH(program string, args []string, interactive bool, stderr io.Writer) (*processConn, error) {
	running, terminate := context.WithCancel(context.Background())
	ssh := exec.CommandContext(running, program, args...)
	ssh.Cancel = func() error { return ssh.Process.Signal(syscall.SIGTERM) }
	ssh.WaitDelay = killAfter
	ssh.Stderr = stderr
	if !interactive {
		// BatchMode is not enough, because ssh does not pass it to the ssh that it starts for a jump host.
		ssh.SysProcAttr = withoutTerminal
		ssh.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	}
	stdin, stdinErr := ssh.StdinPipe()
	stdout, stdoutErr := ssh.StdoutPipe()
	err := cmp.Or(stdinErr, stdoutErr)
	if err == nil {
		err = ssh.Start()
	}
	if err != nil {
		terminate()
		return nil, err
	}
	return &processConn{stdout, stdin, sync.OnceFunc(func() {
		_ = stdin.Close()
		time.AfterFunc(terminateAfter, terminate) // does nothing once ssh has exited
		_ = ssh.Wait()                            // stderr says more than the exit code
	})}, nil
}

// Close stops the process and waits for it to exit.
func (c *processConn) Close() error {
	c.close()
	return nil
}

// These methods complete net.Conn. A pipe to a process has no addresses and no deadlines.
func (*processConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*processConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*processConn) SetDeadline(time.Time) error      { return os.ErrNoDeadline }
func (*processConn) SetReadDeadline(time.Time) error  { return os.ErrNoDeadline }
func (*processConn) SetWriteDeadline(time.Time) error { return os.ErrNoDeadline }

// stderrTail keeps the end of ssh's stderr for error messages. Until stopEcho is called, it also copies everything to echo.
type stderrTail struct {
	mu   sync.Mutex
	echo io.Writer
	tail string
}

// Write keeps the last maxStderr bytes that were written, and copies b to s.echo if that is set. It never fails.
func (s *stderrTail) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.echo != nil {
		_, _ = s.echo.Write(b)
	}
	s.tail += string(b)
	s.tail = s.tail[max(0, len(s.tail)-maxStderr):]
	return len(b), nil
}

// stopEcho stops copying ssh's messages to the terminal, so that they cannot be written over the game.
func (s *stderrTail) stopEcho() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.echo = nil
}

// String returns the kept text as one line, without any password. Call it only after the process has exited.
func (s *stderrTail) String() string {
	lines := strings.FieldsFunc(s.tail, func(c rune) bool { return c == '\r' || c == '\n' })
	return hidePassword(strings.Join(lines, "; "))
}
