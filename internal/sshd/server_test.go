package sshd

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
	"golang.org/x/crypto/ssh"

	"ghostfire/render/term"
)

func TestADroppedConnectionEndsItsGameAndLeaksNothing(t *testing.T) {
	r := start(t, Config{Password: password})
	idle := goleak.IgnoreCurrent()
	client := r.client()
	openTerminal(client).play(t)
	g := <-r.games
	_ = client.Close()
	<-g.done
	goleak.VerifyNone(t, idle)
	if r.Guests() != 0 {
		t.Error("the guest slot is still taken")
	}
}

func TestAClosedSessionEndsItsGameAndItsConnection(t *testing.T) {
	r := start(t, Config{Password: password}, func(s *Server) { s.timeouts.close = time.Millisecond })
	client := r.client()
	term := openTerminal(client).play(t)
	g := <-r.games
	_ = term.Close()
	<-g.done
	_ = client.Wait()
	if _, open := <-g.Terminal.Resizes; open {
		t.Error("the channel of resizes is open")
	}
}

func TestAPeerThatStopsAnsweringIsDropped(t *testing.T) {
	r := start(t, Config{Password: password}, func(s *Server) {
		s.timeouts.keepaliveInterval, s.timeouts.keepalive = time.Millisecond, 500*time.Millisecond
	})
	conn, channels, keepalives, err := ssh.NewClientConn(r.socket(), "", r.clientConfig(ssh.Password(password)))
	if err != nil {
		t.Fatal(err)
	}
	none := make(chan *ssh.Request)
	close(none)
	openTerminal(ssh.NewClient(conn, channels, none)).play(t)
	g := <-r.games
	for range 3 {
		keepalive, alive := <-keepalives
		if !alive {
			t.Fatal("a peer that answers was dropped")
		}
		_ = keepalive.Reply(false, nil)
	}
	<-g.done
}

func TestStoppingLetsGamesRestoreTheirTerminals(t *testing.T) {
	playing := make(chan struct{})
	r := start(t, Config{Password: password, Play: func(ctx context.Context, guest Guest) (string, error) {
		terminal, err := term.OpenRemote(guest.Terminal)
		if err != nil {
			return "", err
		}
		defer terminal.Close()
		close(playing)
		<-ctx.Done()
		return "", ctx.Err()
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
	r := start(t, Config{Password: password, Play: func(_ context.Context, guest Guest) (string, error) {
		_, err := guest.Terminal.Stream.Write(make([]byte, 4<<20)) // more than SSH buffers
		written <- err
		return "", err
	}}, func(s *Server) { s.timeouts.close = time.Millisecond })
	r.socket()
	r.client()
	openTerminal(r.client())
	must(openTerminal(r.client()).play(t).screen.Read(make([]byte, 1)))
	r.stop()
	if <-written == nil {
		t.Error("the write to a guest who does not read succeeded")
	}
}

func TestLoginHasATimeout(t *testing.T) {
	r := start(t, Config{Password: password}, func(s *Server) { s.timeouts.login = time.Millisecond })
	if _, err := io.Copy(io.Discard, r.socket()); err != nil {
		t.Error(err)
	}
}

func TestIdleSocketsEvictEachOtherButNoGuest(t *testing.T) {
	r := start(t, Config{Password: password})
	early := openTerminal(r.client()).play(t)
	g := <-r.games
	oldest := r.socket()
	for range maxPending {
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

// fakeConn is a connection that has only an address.
type fakeConn struct {
	net.Conn
	ip     string
	closed bool
}

func (c *fakeConn) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(c.ip), 1))
}

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestABusySourceEvictsOnlyItsOwnConnections(t *testing.T) {
	var pending pendingConns
	player := &fakeConn{ip: "192.0.2.1"}
	pending.add(player)
	for i := range 3 * maxPending {
		pending.add(&fakeConn{ip: fmt.Sprintf("2001:db8::%x", i)})
	}
	if player.closed || len(pending.conns) != maxPending {
		t.Errorf("closed: %v; %d are pending", player.closed, len(pending.conns))
	}
}

func TestAFullServerSaysSo(t *testing.T) {
	r := start(t, Config{Password: password, MaxGuests: 1})
	openTerminal(r.client()).play(t)
	<-r.games
	openTerminal(r.client()).play(t).wantFailure(t, errFull.Error())
	if r.Guests() != 1 || r.refusals(refusedFull) != 1 {
		t.Errorf("got %d guests and the refusals %v", r.Guests(), r.refused)
	}
}

func TestServeFailsWhenItsPortIsClosed(t *testing.T) {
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

func TestRejectedChannelsDoNotDisturbTheGame(t *testing.T) {
	r := start(t, Config{Password: password})
	client := r.client()
	guest := openTerminal(client).play(t)
	g := <-r.games
	for i := range 100 {
		_, _, err := client.OpenChannel("unknown", nil)
		if _, refused := errors.AsType[*ssh.OpenChannelError](err); !refused {
			t.Fatalf("request %d: %v", i, err)
		}
	}
	g.result <- nil
	if err := guest.Wait(); err != nil {
		t.Error(err)
	}
}
