package sshgate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	gossh "golang.org/x/crypto/ssh"

	"ghostfire/render/term"
)

func TestADroppedConnectionEndsItsGameAndLeaksNothing(t *testing.T) {
	r := start(t, Config{Password: password})
	idle := goleak.IgnoreCurrent()
	client := r.client()
	openTerminal(client).play(t)
	g := <-r.games
	_ = client.Close()
	<-g.over
	goleak.VerifyNone(t, idle)
	if len(r.seats) != 0 {
		t.Error("the seat is still taken")
	}
}

func TestAClosedSessionEndsItsGameAndItsConnection(t *testing.T) {
	r := start(t, Config{Password: password}, func(g *Gate) { g.deadlines.farewell = time.Millisecond })
	client := r.client()
	term := openTerminal(client).play(t)
	g := <-r.games
	_ = term.Close()
	<-g.over
	_ = client.Wait()
	if _, open := <-g.Terminal.Resizes; open {
		t.Error("the channel of resizes is open")
	}
}

func TestAPeerThatStopsAnsweringIsDropped(t *testing.T) {
	r := start(t, Config{Password: password}, func(g *Gate) {
		g.deadlines.keepAliveInterval, g.deadlines.keepAlive = time.Millisecond, 500*time.Millisecond
	})
	conn, channels, probes, err := gossh.NewClientConn(r.socket(), "", r.clientConfig(gossh.Password(password)))
	if err != nil {
		t.Fatal(err)
	}
	none := make(chan *gossh.Request)
	close(none)
	openTerminal(gossh.NewClient(conn, channels, none)).play(t)
	g := <-r.games
	for range 3 {
		probe, alive := <-probes
		if !alive {
			t.Fatal("a peer that answers was dropped")
		}
		_ = probe.Reply(false, nil)
	}
	<-g.over
}

func TestStoppingLetsGamesRestoreTheirTerminals(t *testing.T) {
	playing := make(chan struct{})
	r := start(t, Config{Password: password, Play: func(ctx context.Context, guest Guest) error {
		terminal, err := term.OpenRemote(guest.Terminal)
		if err != nil {
			return err
		}
		defer terminal.Close()
		close(playing)
		<-ctx.Done()
		return ctx.Err()
	}})
	client := r.client()
	term := openTerminal(client).play(t)
	<-playing
	go r.stop()
	const leaveAlternateScreen = "\x1b[?1049l"
	if screen := string(must(io.ReadAll(term.screen))); !strings.Contains(screen, leaveAlternateScreen) {
		t.Errorf("the screen got %q", screen)
	}
	term.wantFailure(t, errStopped.Error())
	_ = client.Close()
}

func TestStoppingDoesNotWaitForPeers(t *testing.T) {
	written := make(chan error, 1)
	r := start(t, Config{Password: password, Play: func(_ context.Context, guest Guest) error {
		_, err := guest.Terminal.Stream.Write(make([]byte, 4<<20)) // more than SSH buffers
		written <- err
		return err
	}}, func(g *Gate) { g.deadlines.farewell = time.Millisecond })
	r.socket()
	r.client()
	openTerminal(r.client())
	must(openTerminal(r.client()).play(t).screen.Read(make([]byte, 1)))
	r.stop()
	if <-written == nil {
		t.Error("the write to a guest who does not read succeeded")
	}
}

func TestEntryHasADeadline(t *testing.T) {
	r := start(t, Config{Password: password}, func(g *Gate) { g.deadlines.entry = time.Millisecond })
	if _, err := io.Copy(io.Discard, r.socket()); err != nil {
		t.Error(err)
	}
}

func TestIdleSocketsDisplaceEachOtherAndNoGuest(t *testing.T) {
	r := start(t, Config{Password: password})
	early := openTerminal(r.client()).play(t)
	g := <-r.games
	oldest := r.socket()
	for range maxWaiting {
		r.socket()
	}
	must(io.Copy(io.Discard, oldest))
	openTerminal(r.client()).play(t)
	<-r.games
	g.result <- nil
	if err := early.Wait(); err != nil {
		t.Error(err)
	}
}

// caller is a connection that has only an address.
type caller struct {
	net.Conn
	ip     string
	closed bool
}

func (c *caller) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(c.ip), 1))
}

func (c *caller) Close() error {
	c.closed = true
	return nil
}

func TestACrowdedOriginDisplacesOnlyItself(t *testing.T) {
	var l lobby
	typist := &caller{ip: "192.0.2.1"}
	l.enter(typist)
	for i := range 3 * maxWaiting {
		l.enter(&caller{ip: fmt.Sprintf("2001:db8::%x", i)})
	}
	if typist.closed || len(l.waiting) != maxWaiting {
		t.Errorf("closed: %v; %d are waiting", typist.closed, len(l.waiting))
	}
}

func TestAFullGateSaysSo(t *testing.T) {
	r := start(t, Config{Password: password, MaxGuests: 1})
	openTerminal(r.client()).play(t)
	<-r.games
	openTerminal(r.client()).play(t).wantFailure(t, errFull.Error())
	if s := r.Stats(); s.Guests != 1 || s.GuestsEver != 1 || s.MaxGuests != 1 || s.Refusals[RefusedFull] != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestAPortThatDiesEndsServeWithAnError(t *testing.T) {
	r := start(t, Config{Password: password})
	client := r.client()
	guest := openTerminal(client).play(t)
	<-r.games
	r.Close()
	guest.wantFailure(t, errStopped.Error())
	_ = client.Close()
	if err := <-r.served; !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestEndlessChannelRequestsEndTheConnection(t *testing.T) {
	client := start(t, Config{Password: password}).client()
	for i := range maxChannelRequests + 1 {
		_, _, err := client.OpenChannel("unknown", nil)
		if _, refused := errors.AsType[*gossh.OpenChannelError](err); refused != (i < maxChannelRequests) {
			t.Fatalf("request %d: %v", i, err)
		}
	}
}
