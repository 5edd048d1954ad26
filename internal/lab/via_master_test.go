//go:build unix

package lab

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	sshd "github.com/gliderlabs/ssh"
)

// startSSHServer starts a server on loopback that forwards to target only, and whose
// sessions echo their input. It returns an ssh command that logs in with ControlMaster auto.
func startSSHServer(t *testing.T, target string) []string {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("ssh is not installed")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &sshd.Server{
		Handler:         func(session sshd.Session) { _, _ = io.Copy(session, session) },
		ChannelHandlers: map[string]sshd.ChannelHandler{"session": sshd.DefaultSessionHandler, "direct-tcpip": sshd.DirectTCPIPHandler},
		LocalPortForwardingCallback: func(_ sshd.Context, host string, port uint32) bool {
			return fmt.Sprint(host, ":", port) == target
		},
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })

	dir, err := os.MkdirTemp("", "via") // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	config := fmt.Sprintf(`HostName 127.0.0.1
Port %d
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
PubkeyAuthentication no
ControlMaster auto
ControlPath %s/master
`, listener.Addr().(*net.TCPAddr).Port, dir)
	path := filepath.Join(dir, "config")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"ssh", "-F", path}
}

// logIn starts an ordinary login, and returns a function that checks that the login still works.
func logIn(t *testing.T, command []string) (ping func() error) {
	login := exec.CommandContext(t.Context(), command[0], slices.Concat(command[1:], []string{"me@server", "echo"})...)
	stdin, _ := login.StdinPipe()
	stdout, _ := login.StdoutPipe()
	if err := login.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = login.Wait() })
	return func() error {
		_, _ = stdin.Write([]byte{1}) // if the login has ended, the read fails
		_, err := io.ReadFull(stdout, make([]byte, 1))
		return err
	}
}

func TestClosingAStreamLeavesOtherLoginsRunning(t *testing.T) {
	for name, options := range map[string][]string{"config file": nil, "command line": {"-o", "ControlMaster=auto"}} {
		t.Run(name, func(t *testing.T) {
			host := httptest.NewServer(http.NotFoundHandler())
			defer host.Close()
			target := host.Listener.Addr().String()
			command := append(startSSHServer(t, target), options...)
			stream, err := newSSH(t, sshConfig{Command: command, InteractiveLogins: 1}).Open(t.Context(), target)
			if err != nil {
				t.Fatal(err)
			}
			ping := logIn(t, command)
			if err := ping(); err != nil {
				t.Fatalf("the other login did not start: %v", err)
			}
			_ = stream.Close()
			if err := ping(); err != nil {
				t.Errorf("the other login ended with the stream: %v", err)
			}
		})
	}
}
