//go:build unix

package e2e

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	gliderssh "github.com/gliderlabs/ssh"
	"golang.org/x/crypto/ssh"

	"ghostfire/internal/e2e/vterm"
	"ghostfire/internal/testkit"
)

// bastion is an SSH server that only forwards ports, and only to one address. The real ssh client logs in to it.
type bastion struct {
	*firewall        // in front of the SSH server
	command   string // for --ssh-command
	pidFile   string // holds the process id of the newest ssh client
}

// newBastion starts a bastion for target, and creates a client key with the passphrase, which may be empty.
func (u *user) newBastion(target, passphrase string) *bastion {
	if _, err := exec.LookPath("ssh"); err != nil {
		u.t.Skip("ssh is not installed")
	}
	_, key, err := ed25519.GenerateKey(nil)
	must(u.t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	}
	must(u.t, err)
	server := &gliderssh.Server{
		PublicKeyHandler:            func(gliderssh.Context, gliderssh.PublicKey) bool { return true },
		ChannelHandlers:             map[string]gliderssh.ChannelHandler{"direct-tcpip": gliderssh.DirectTCPIPHandler},
		LocalPortForwardingCallback: func(_ gliderssh.Context, host string, port uint32) bool { return fmt.Sprint(host, ":", port) == target },
	}
	listener := listenTCP(u.t)
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	b := &bastion{firewall: newFirewall(u.t, listener.Addr().String()), pidFile: "ssh.pid"}
	_, port, _ := net.SplitHostPort(b.address)
	b.command = fmt.Sprintf(`sh -c 'echo $$ >%s; exec ssh "$@"' ssh -F none -p %s -i %s -o IdentitiesOnly=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null`,
		b.pidFile, port, writeFile(u.t, string(pem.EncodeToMemory(block))))
	return b
}

// killSSH kills the ssh client that last connected to the bastion.
func (u *user) killSSH(b *bastion) {
	pid, err := strconv.Atoi(strings.TrimSpace(u.read(b.pidFile)))
	must(u.t, err)
	must(u.t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestViaResumesAfterItsSSHIsKilled(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	host, invite := newUser(t, "ada").serveWithInvite()
	bob := newUser(t, "bob")
	server := bob.newBastion(addressOf(invite), "")
	game := bob.start("join", invite, "--headless", "--via", "bob@127.0.0.1", "--ssh-command", server.command)
	game.await("tick")
	bob.killSSH(server)
	host.await(`"resumed":true`)
}

func TestViaPromptsForAPassphraseOnlyBeforeTheGame(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	_, invite := newUser(t, "ada").serveWithInvite()
	bob := newUser(t, "bob")
	server := bob.newBastion(addressOf(invite), "sesame")
	game := bob.play("join", invite, "--via", "bob@127.0.0.1", "--ssh-command", server.command)
	game.await("Enter passphrase")
	game.Type("sesame\n")
	game.await("Waiting for a partner")
	bob.killSSH(server)
	game.await("No response from the host for 2 s")
	game.Type("\x03")
	game.wantExit(0)
	game.With(func(s *vterm.Screen) {
		if asked := strings.Count(string(s.Output), "passphrase"); asked != 1 || strings.Contains(string(s.Output), "denied") {
			t.Errorf("ssh asked %d times, or wrote on the game", asked)
		}
	})
}

// BenchmarkVia fails unless a player behind --via receives at most a third of an SSH guest's bytes,
// and resumes within 3 s of losing ssh.
func BenchmarkVia(b *testing.B) {
	const length = 10 * time.Second
	ada := newUser(b, "ada")
	host, invite := ada.serveWithInvite("--scenario", "swarm", "--ssh", "127.0.0.1:0")
	guestFirewall := newFirewall(b, "127.0.0.1:"+host.await(`ssh -p (\d+)`)[1])
	server := ada.newBastion(addressOf(invite), "")
	player := ada.play("join", invite, "--via", "ada@127.0.0.1", "--ssh-command", server.command)
	guest := logInAsBob(b, guestFirewall.address, strings.TrimSpace(ada.read(stateDir+"ssh_password")))
	player.await("▲ ada ")
	guest.await("▲ bob ")
	server.bytesDown.Store(0)
	guestFirewall.bytesDown.Store(0)
	time.Sleep(length) // the measurement itself
	viaBytes, guestBytes := server.bytesDown.Load(), guestFirewall.bytesDown.Load()
	killed := time.Now()
	ada.killSSH(server)
	host.await(`"resumed":true`)
	back := time.Since(killed)
	b.ReportMetric(float64(viaBytes)/length.Seconds(), "via-B/s")
	b.ReportMetric(float64(guestBytes)/length.Seconds(), "guest-B/s")
	b.ReportMetric(back.Seconds(), "s-to-resume")
	if 3*viaBytes > guestBytes || back > 3*time.Second {
		b.Errorf("%d bytes against %d, and back after %v", viaBytes, guestBytes, back)
	}
}
