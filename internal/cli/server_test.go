package cli

import (
	"errors"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/internal/statefile"
	"ghostfire/world"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testConfig is all that a gameServer is started with.
type testConfig struct {
	server.Config
	StartMode world.StartMode
	WebURL    string
	SSH       sshConfig
}

func startTestServer(config testConfig) (*gameServer, error) {
	s := &gameServer{startMode: config.StartMode, webURL: config.WebURL, sshConfig: config.SSH}
	_, err := s.start(config.Config)
	return s, err
}

// removeBrowserClient makes servers behave as in a build without the browser client, until the test ends.
func removeBrowserClient(t *testing.T) {
	embedded := pageFiles
	pageFiles = fstest.MapFS{}
	t.Cleanup(func() { pageFiles = embedded })
}

func newConfig(t *testing.T) testConfig {
	settings, err := shooter.Schema.Profile(protocol.DefaultProfile)
	check(t, err)
	config := testConfig{Config: server.Config{Folder: statefile.Folder(t.TempDir()), KeepKeys: true}}
	config.Host = host.Config{
		Schema: shooter.Schema, Name: "test", Settings: settings, SeatHold: time.Minute, Limits: host.DefaultLimits(), Observe: func(*host.Source, protocol.Event) {},
	}
	config.Clock = live.NewClock()
	config.Listen.Address = "127.0.0.1:0"
	config.SSH.Address = "127.0.0.1:0"
	return config
}

type secrets struct{ code, password string }

// secretsOf starts a server, closes it, and returns its invite code and SSH password.
func secretsOf(t *testing.T, config testConfig) secrets {
	t.Helper()
	s, err := startTestServer(config)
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

func TestAHostWithTemporaryKeysLeavesTheSavedKeysAlone(t *testing.T) {
	config := newConfig(t)
	kept := secretsOf(t, config)
	temporary := config
	temporary.KeepKeys = false
	own := secretsOf(t, temporary)
	if own.code == kept.code || own.password == kept.password || secretsOf(t, config) != kept {
		t.Error("the kept keys were used or replaced")
	}
}

func TestAFailedStartNamesThePartAndKeepsTheInvite(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	for name, c := range map[string]struct {
		breakConfig func(*testConfig)
		want        any
	}{
		"ssh":       {func(c *testConfig) { c.SSH.Address = taken.Addr().String() }, &server.PortError{}},
		"metrics":   {func(c *testConfig) { c.Metrics = taken.Addr().String() }, &server.MetricsError{}},
		"advertise": {func(c *testConfig) { c.Advertise = "127.0.0.1:port" }, &server.AdvertiseError{}},
	} {
		t.Run(name, func(t *testing.T) {
			config := newConfig(t)
			before := secretsOf(t, config)
			broken := config
			broken.Rotate = true
			c.breakConfig(&broken)
			if _, err := startTestServer(broken); !errors.As(err, c.want) {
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
	s, err := startTestServer(config)
	check(t, err)
	check(t, socket.Close())
	err = <-s.Failed()
	s.Close()
	if !errors.Is(err, net.ErrClosed) || !strings.Contains(log.String(), "stopped listening on UDP") {
		t.Errorf("got %v, and the log %s", err, &log)
	}
}

var keyFiles = []string{"identity", "ssh_password", "ssh_host_key"}

func TestWebURLNeedsTheTCPPort(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	config := newConfig(t)
	config.Listen.Address = taken.Addr().String()
	config.Listen.TCP = true
	config.WebURL = "https://example.org/"
	if err := startError(config); !errors.As(err, &server.PortError{}) || !strings.Contains(err.Error(), "TCP") {
		t.Errorf("got %v, want an error about the TCP port", err)
	}
}

func TestWebURLNeedsTheBrowserClient(t *testing.T) {
	config := newConfig(t)
	config.Listen.TCP = true
	config.WebURL = "https://example.org/"
	removeBrowserClient(t)
	if err := startError(config); err == nil || !strings.Contains(err.Error(), "make build") {
		t.Errorf("got %v, want an error that says how to build the client", err)
	}
}

// startError starts a server, closes it, and returns the error from starting it.
func startError(config testConfig) error {
	s, err := startTestServer(config)
	if err == nil {
		s.Close()
	}
	return err
}

func TestAnEmptyKeyFileIsNotReplaced(t *testing.T) {
	for _, name := range keyFiles {
		config := newConfig(t)
		secretsOf(t, config)
		check(t, os.Truncate(config.Folder.Path(name), 0))
		if err := startError(config); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v, want an error that names the file", name, err)
		}
	}
}

func TestCreatingOrReplacingAKeyIsLogged(t *testing.T) {
	config := newConfig(t)
	wantLog := func(when string, want ...string) {
		t.Helper()
		var log strings.Builder
		config.Log = zerolog.New(zerolog.SyncWriter(&log))
		secretsOf(t, config)
		var got []string
		for _, match := range regexp.MustCompile(`(\w+)","message":"(created|replaced) a key`).FindAllStringSubmatch(log.String(), -1) {
			got = append(got, match[2]+" "+match[1])
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s: logged %q, want %q", when, got, want)
		}
	}
	wantLog("first start", "created identity", "created ssh_host_key", "created ssh_password")
	wantLog("restart")
	check(t, os.Remove(config.Folder.Path("identity")))
	wantLog("identity deleted", "created identity", "replaced ssh_password")
	config.Rotate = true
	wantLog("rotation", "replaced identity", "replaced ssh_password")
}

func TestTheSSHHostKeySurvivesRestartsAndRotation(t *testing.T) {
	fingerprint := func(config testConfig) string {
		s, err := startTestServer(config)
		check(t, err)
		defer s.Close()
		return s.SSH.Fingerprint
	}
	config := newConfig(t)
	config.KeepKeys = false
	first := fingerprint(config)
	config.KeepKeys = true
	config.Rotate = true
	if fingerprint(config) != first || fingerprint(newConfig(t)) == first {
		t.Error("the file does not decide the host key")
	}
}
