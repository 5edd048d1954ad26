//go:build unix

package e2e

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ghostfire/internal/e2e/vterm"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/internal/sshd"
	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/snapshot/model"
)

// BenchmarkSlowSSH plays swarm through OpenSSH's client, over 256 kbit/s with a round trip of 100 ms.
// A frame's age runs from when the host draws it until the next frame replaces it on the screen.
func BenchmarkSlowSSH(b *testing.B) {
	if _, err := exec.LookPath("ssh"); err != nil {
		b.Skip("OpenSSH's ssh is not installed")
	}
	const length = time.Minute
	clock := live.NewClock()
	keyFile, authorizedFile := newSSHKey(b)
	_, port, _ := net.SplitHostPort(startRelay(b, startStampedGate(b, authorizedFile, clock), 256_000, 50*time.Millisecond))
	w := newUser(b, "bob").open(80, 24, "ssh", "-F", "none", "-i", keyFile, "-p", port, "-o", "IdentitiesOnly=yes", "-o", "Compression=no",
		"-o", "UserKnownHostsFile="+writeFile(b, ""), "-o", "StrictHostKeyChecking=accept-new", "-o", "SetEnv=LANG=C.UTF-8", "bob@127.0.0.1")
	w.await("▲ bob")

	stamp := regexp.MustCompile(`@(\d{6})@`)
	var shown time.Duration
	var ages []time.Duration
	for b.Loop() {
		for end := clock() + length; clock() < end; {
			before := shown
			w.until("a frame", func(s *vterm.Screen) bool {
				if match := stamp.FindStringSubmatch(s.String()); match != nil {
					milliseconds, _ := strconv.Atoi(match[1])
					shown = time.Duration(milliseconds) * time.Millisecond
				}
				return shown > before
			})
			if before > 0 {
				ages = append(ages, clock()-before)
			}
		}
	}
	reportTimes(b, "age", ages)
	b.ReportMetric(float64(len(ages))/b.Elapsed().Seconds(), "frames/s")
}

// newSSHKey writes a new private key, and an authorized_keys file that accepts it.
func newSSHKey(b *testing.B) (keyFile, authorizedFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(b, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	must(b, err)
	key, err := ssh.NewPublicKey(public)
	must(b, err)
	return writeFile(b, string(pem.EncodeToMemory(block))), writeFile(b, string(ssh.MarshalAuthorizedKey(key)))
}

// stampedGame writes the time on each frame. It uses the notice, whose cells are among the last to be sent.
type stampedGame struct {
	*shooter.Session
	clock live.Clock
}

func (g stampedGame) Scene(scene *render.Scene) {
	g.Session.Scene(scene)
	scene.Notice = fmt.Sprintf("@%06d@", g.clock().Milliseconds())
}

// startStampedGate starts an SSH server like that of host --ssh, but with stamped frames, and returns its address.
func startStampedGate(b *testing.B, authorizedFile string, clock live.Clock) string {
	invite := startHost(b, model.Setup{Scenario: "swarm", Entities: 50, Seed: 1}, host.DefaultLimits())
	hostKey, err := ssh.ParsePrivateKey(sshd.NewHostKey())
	must(b, err)
	gate, err := sshd.Listen(sshd.Config{
		Address: "127.0.0.1:0", AuthorizedKeysFile: authorizedFile, HostKey: hostKey, MaxGuests: sshd.DefaultMaxGuests, Refused: func(string) {},
		Play: func(ctx context.Context, guest sshd.Guest) (string, error) {
			terminal, err := term.OpenRemote(guest.Terminal)
			if err != nil {
				return "", err
			}
			defer terminal.Close()
			session := shooter.NewSession(live.ClientConfig{Invite: invite, Clock: clock, Client: client.Config{
				Schema: shooter.Schema, Hello: protocol.Hello{Name: guest.Name, Token: rand.Text()}, Bot: true,
				ConnectTimeout: waitTimeout, PeerTimeout: waitTimeout, Observe: func(protocol.Event) {},
			}}, nil)
			session.Client().Start()
			defer session.Client().Close(true)
			return "", render.Play(ctx, terminal, stampedGame{session, clock}, render.Options{})
		},
	})
	must(b, err)
	var serving sync.WaitGroup
	serving.Go(func() { _ = gate.Serve(b.Context()) })
	b.Cleanup(serving.Wait)
	return gate.Addr().String()
}

// startRelay forwards one TCP connection to a target over a slow link, and returns its own address.
func startRelay(b *testing.B, target string, bitsPerSecond int, delay time.Duration) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	far, err := net.Dial("tcp", target)
	must(b, err)
	go func() {
		if near, err := listener.Accept(); err == nil {
			go relay(near, far, bitsPerSecond, delay)
			relay(far, near, bitsPerSecond, delay)
		}
	}()
	return listener.Addr().String()
}

// relay copies one direction at a limited rate and with a delay. Its queue is long, like a bloated buffer on a real path.
func relay(from, to net.Conn, bitsPerSecond int, delay time.Duration) {
	const segment, headers = 1448, 52 // of TCP and IP
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 4096)
	defer close(packets)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the other direction notices a failure
		}
	}()
	var free time.Time
	for {
		data := make([]byte, segment)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		if now := time.Now(); now.After(free) {
			free = now
		}
		free = free.Add(time.Duration(8*(n+headers)) * time.Second / time.Duration(bitsPerSecond))
		packets <- packet{data[:n], free.Add(delay)}
	}
}
