//go:build unix

package e2e

import (
	"encoding/pem"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/testkit"
)

// serveWithInvite starts a server and reads its invite file.
func (u *user) serveWithInvite(args ...string) (d *daemon, invite string) {
	d = u.serve(args...)
	return d, strings.TrimSpace(u.read(stateDir + "invite"))
}

func TestAJoinFallsBackToTCPAndKeepsItsSeatOnMovingToUDP(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada, invite := newUser(t, "ada").host("--scenario", "tour")
	filter := newFirewall(t, addressOf(invite))
	bob := newUser(t, "bob").play("join", invite, "--address", filter.address)
	bob.await("▲ bob ")
	bob.Type("\t\t")
	bob.await("QUIC over TCP")
	filter.passUDP.Store(true)
	bob.await("QUIC over UDP")
	bob.Type("\tl")
	ada.await("^.{79}[△▻▽◅◸◹◺◿]")
	bob.Type("qy")
	bob.wantExit(0)
}

// A smoke test also checks timing, so this test does not share the CPU with the parallel tests.
func TestWithUDPDroppedOnlyASmokeTestOfTCPPasses(t *testing.T) {
	testkit.Slow(t)
	ada := newUser(t, "ada")
	_, invite := ada.serveWithInvite()
	smoke := []string{"smoke", invite, "--address", newFirewall(t, addressOf(invite)).address, "--duration", "2s"}
	ada.run(append(smoke, "--carrier", "tcp", "--json")...).wantOK(t, `"tcp"`)
	ada.run(append(smoke, "--connect-timeout", "2s", "--log-level", "error")...).wantError(t, 3, "over UDP: no answer", "TCP would work")
}

func TestAJoinGoesThroughProxies(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	_, invite := newUser(t, "ada").serveWithInvite()
	join := []string{"join", invite, "--headless", "--duration", "100ms", "--carrier", "tcp", "--address"}

	bob := newUser(t, "bob", "HTTPS_PROXY="+connectProxy(t, "game.test:7777", addressOf(invite)))
	bob.run(append(join, "game.test:7777")...).wantOK(t)
	bob.run(append(join, "other.test:7777", "--connect-timeout", "1s")...).wantError(t, 3, "through the proxy", "403 Forbidden")

	if runtime.GOOS != "linux" {
		return // SSL_CERT_FILE is not read
	}
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addressOf(invite)}))
	defer front.Close()
	authority := writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	newUser(t, "eve", "SSL_CERT_FILE="+authority).run(append(join, front.URL)...).wantOK(t)
}

func TestAHostRunsWithoutItsTCPPort(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	first, invite := ada.serveWithInvite("--tcp=false")
	address := addressOf(invite)
	first.await(`"tcp":false`)
	first.terminate()

	// If the game and SSH share a port number, SSH gets the TCP port.
	second, _ := ada.serveWithInvite("--listen", address, "--ssh", address)
	second.await("runs on UDP alone")
	second.terminate()

	taken, err := net.Listen("tcp", address)
	must(t, err)
	defer taken.Close()
	third, _ := ada.serveWithInvite("--listen", address)
	third.await("in use.*runs on UDP alone")
	ada.playBriefly(invite)
}

func TestRoutesThatCannotWorkAreBadInput(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	_, invite := ada.serveWithInvite()
	join := func(args ...string) result {
		return ada.run(append([]string{"join", invite, "--headless"}, args...)...)
	}
	join("--carrier", "quic").wantError(t, 2, "choose from auto, udp, tcp")
	join("--via=-oProxyCommand=true").wantError(t, 2, "--via", "no - at its start")
	join("--via", "server", "--carrier", "udp").wantError(t, 2, "cannot go through")
	join("--via", "server", "--ssh-command", "ssh '").wantError(t, 2, "--ssh-command")
	ada.run("smoke", "--via", "server").wantError(t, 2, "needs an invite")
	ada.run(serveArgs("--web-url", "http://example.org")...).wantError(t, 2, "https://")
	ada.run(serveArgs("--web-url", "https://example.org", "--tcp=false")...).wantError(t, 2, "no effect")
}

// BenchmarkJoinWithUDPDropped fails if a join takes more than 2 s, from its start to its exit.
func BenchmarkJoinWithUDPDropped(b *testing.B) {
	ada := newUser(b, "ada")
	_, invite := ada.serveWithInvite()
	filter := newFirewall(b, addressOf(invite))
	for b.Loop() {
		ada.run("join", invite, "--address", filter.address, "--headless", "--duration", "1ms").wantOK(b)
	}
	if each := b.Elapsed() / time.Duration(b.N); each > 2*time.Second {
		b.Errorf("a join took %v", each)
	}
}
