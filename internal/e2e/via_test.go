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

	gate "github.com/gliderlabs/ssh"
	"golang.org/x/crypto/ssh"

	"ghostfire/internal/e2e/vterm"
)

// bastion is an SSH server that only forwards, to one address. The real ssh logs in to it.
type bastion struct {
	*firewall // in front of it
	command   string
	pidFile   string // of the newest ssh
}

// newBastion admits a key that has a passphrase, unless that is empty.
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
	server := &gate.Server{
		PublicKeyHandler:            func(gate.Context, gate.PublicKey) bool { return true },
		ChannelHandlers:             map[string]gate.ChannelHandler{"direct-tcpip": gate.DirectTCPIPHandler},
		LocalPortForwardingCallback: func(_ gate.Context, host string, port uint32) bool { return fmt.Sprint(host, ":", port) == target },
	}
	listener := listenTCP(u.t)
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	b := &bastion{firewall: newFirewall(u.t, listener.Addr().String()), pidFile: "ssh.pid"}
	_, port, _ := net.SplitHostPort(b.address)
	b.command = fmt.Sprintf(`sh -c 'echo $$ >%s; exec ssh "$@"' ssh -F none -p %s -i %s -o IdentitiesOnly=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null`,
		b.pidFile, port, writeFile(u.t, string(pem.EncodeToMemory(block))))
	return b
}

func (u *user) killSSH(b *bastion) {
	pid, err := strconv.Atoi(strings.TrimSpace(u.read(b.pidFile)))
	must(u.t, err)
	must(u.t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestViaResumesAfterItsSSHIsKilled(t *testing.T) {
	t.Parallel()
	host, invite := newUser(t, "ada").served()
	bob := newUser(t, "bob")
	server := bob.newBastion(addressOf(invite), "")
	game := bob.start("join", invite, "--headless", "--via", "bob@127.0.0.1", "--ssh-command", server.command)
	game.await("tick")
	bob.killSSH(server)
	host.await(`"resumed":true`)
}

func TestViaAsksBeforeTheGameAndNeverOnIt(t *testing.T) {
	t.Parallel()
	_, invite := newUser(t, "ada").served()
	bob := newUser(t, "bob")
	server := bob.newBastion(addressOf(invite), "sesame")
	game := bob.play("join", invite, "--via", "bob@127.0.0.1", "--ssh-command", server.command)
	game.await("Enter passphrase")
	game.Type("sesame\n")
	game.await("Waiting for a partner")
	bob.killSSH(server)
	game.await("No word from the host for 2 s")
	game.Type("\x03")
	game.wantExit(0)
	game.With(func(s *vterm.Screen) {
		if asked := strings.Count(string(s.Output), "passphrase"); asked != 1 || strings.Contains(string(s.Output), "denied") {
			t.Errorf("ssh asked %d times, or wrote on the game", asked)
		}
	})
}

// BenchmarkVia fails unless a player behind --via takes a third of an SSH guest's bytes or less, and is back within 3 s.
func BenchmarkVia(b *testing.B) {
	const length = 10 * time.Second
	ada := newUser(b, "ada")
	host, invite := ada.served("--scenario", "swarm", "--ssh", "127.0.0.1:0")
	guestWall := newFirewall(b, "127.0.0.1:"+host.await(`ssh -p (\d+)`)[1])
	server := ada.newBastion(addressOf(invite), "")
	player := ada.play("join", invite, "--via", "ada@127.0.0.1", "--ssh-command", server.command)
	guest := logInAsBob(b, guestWall.address, strings.TrimSpace(ada.read(kept+"ssh_password")))
	player.await("▲ ada ")
	guest.await("▲ bob ")
	server.down.Store(0)
	guestWall.down.Store(0)
	time.Sleep(length) // the measurement itself
	through, drawn := server.down.Load(), guestWall.down.Load()
	killed := time.Now()
	ada.killSSH(server)
	host.await(`"resumed":true`)
	back := time.Since(killed)
	b.ReportMetric(float64(through)/length.Seconds(), "via-B/s")
	b.ReportMetric(float64(drawn)/length.Seconds(), "guest-B/s")
	b.ReportMetric(back.Seconds(), "s-to-resume")
	if 3*through > drawn || back > 3*time.Second {
		b.Errorf("%d bytes against %d, and back after %v", through, drawn, back)
	}
}
