package server_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/game"
	"ghostfire/internal/server"
	"ghostfire/internal/server/statefile"
	"ghostfire/snapshot"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/live"
	"ghostfire/transport"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newConfig(t *testing.T) server.Config {
	settings, err := game.Schema.Profile(snapshot.DefaultProfile)
	check(t, err)
	config := server.Config{Folder: statefile.Folder(t.TempDir()), KeepKeys: true}
	config.Host = host.Config{
		Schema: game.Schema, Name: "test", Settings: settings, SeatHold: time.Minute, Limits: host.DefaultLimits(), Observe: func(*host.Who, snapshot.Event) {},
	}
	config.Clock = live.NewClock()
	config.Listen.Address = "127.0.0.1:0"
	config.SSH.Address = "127.0.0.1:0"
	return config
}

type secrets struct{ code, password string }

// secretsOf starts a server and closes it.
func secretsOf(t *testing.T, config server.Config) secrets {
	t.Helper()
	s, err := server.Start(config)
	check(t, err)
	defer s.Close()
	_, code, _ := strings.Cut(s.Invite.Reveal(), "/")
	return secrets{code, s.SSH.Password}
}

func TestKeysLastUntilTheyAreRotated(t *testing.T) {
	config := newConfig(t)
	first := secretsOf(t, config)
	if secretsOf(t, config) != first {
		t.Error("a restart changed the keys")
	}
	rotation := config
	rotation.Rotate = true
	rotation.SSH.Address = ""
	rotated := secretsOf(t, rotation)
	after := secretsOf(t, config)
	if rotated.code == first.code || after.code != rotated.code || after.password == first.password {
		t.Error("an old secret outlived the rotation, or the new invite was not kept")
	}
}

func TestKeysThatAreNotKeptLeaveTheKeptOnesAlone(t *testing.T) {
	config := newConfig(t)
	kept := secretsOf(t, config)
	brief := config
	brief.KeepKeys = false
	own := secretsOf(t, brief)
	if own.code == kept.code || own.password == kept.password || secretsOf(t, config) != kept {
		t.Error("the kept keys were used or replaced")
	}
}

func TestAFailedStartNamesThePartAndKeepsTheInvite(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	for name, c := range map[string]struct {
		spoil func(*server.Config)
		want  any
	}{
		"ssh":       {func(c *server.Config) { c.SSH.Address = taken.Addr().String() }, &server.PortError{}},
		"metrics":   {func(c *server.Config) { c.Metrics = taken.Addr().String() }, &server.MetricsError{}},
		"advertise": {func(c *server.Config) { c.Advertise = "127.0.0.1:port" }, &server.AdvertiseError{}},
	} {
		t.Run(name, func(t *testing.T) {
			config := newConfig(t)
			before := secretsOf(t, config)
			broken := config
			broken.Rotate = true
			c.spoil(&broken)
			if _, err := server.Start(broken); !errors.As(err, c.want) {
				t.Fatalf("got %v, want a %T", err, c.want)
			}
			if config.Folder.NewestHost() != "" || secretsOf(t, config) != before {
				t.Error("the server is still announced, or a secret has changed")
			}
		})
	}
}

func TestTheInviteIsInItsFileOnceStartReturns(t *testing.T) {
	config := newConfig(t)
	config.InviteFile = config.Folder.Path("invite")
	code := secretsOf(t, config).code
	text, err := os.ReadFile(config.InviteFile)
	check(t, err)
	if !strings.HasSuffix(string(text), "/"+code+"\n") {
		t.Error("the file holds another invite")
	}
}

func TestASocketThatDiesIsLoggedAndReported(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	var log strings.Builder
	config := newConfig(t)
	config.Listen.Socket = socket
	config.Log = zerolog.New(zerolog.SyncWriter(&log))
	s, err := server.Start(config)
	check(t, err)
	check(t, socket.Close())
	err = <-s.Failed()
	s.Close()
	if !errors.Is(err, net.ErrClosed) || !strings.Contains(log.String(), "stopped listening on UDP") {
		t.Errorf("got %v, and the log %s", err, &log)
	}
}

func TestTheInviteOfAHostWithoutALeaseStaysWhileItsPortIsHeld(t *testing.T) {
	config := newConfig(t)
	older, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	path := config.Folder.Path("invite")
	invite := transport.NewIdentity().Invite(older.LocalAddr().String()).Reveal()
	check(t, os.WriteFile(path, []byte(invite), 0o600))

	s, err := server.Start(config)
	check(t, err)
	s.Close()
	if kept, _ := os.ReadFile(path); string(kept) != invite || s.InviteFile != fmt.Sprint(path, "-", s.Addr().Port()) {
		t.Errorf("beside the older host it wrote %s", s.InviteFile)
	}

	check(t, older.Close())
	s, err = server.Start(config)
	check(t, err)
	s.Close()
	if s.InviteFile != path {
		t.Errorf("after the older host it wrote %s", s.InviteFile)
	}
}
