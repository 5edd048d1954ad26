package e2e

import (
	"encoding/json"
	"net"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
)

// silentSocket returns the address of a UDP socket that never answers.
func silentSocket(t testing.TB) string {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return socket.LocalAddr().String()
}

// startHost runs a host with one room in this process.
func startHost(t testing.TB, setup model.Setup, limits host.Limits) transport.Invite {
	settings, err := shooter.Schema.Profile(protocol.DefaultProfile)
	must(t, err)
	h, err := live.StartHost(live.HostConfig{
		Clock:  live.NewClock(),
		Listen: transport.ListenConfig{Address: "127.0.0.1:0", Identity: transport.NewIdentity()},
		Host: host.Config{
			Name: "test", Schema: shooter.Schema, Setup: setup, Settings: settings, SeatHold: time.Hour, Limits: limits, OneRoom: true,
			Observe: func(*host.Source, protocol.Event) {},
		},
	})
	must(t, err)
	t.Cleanup(h.Close)
	return h.LocalInvite()
}

// hostOfAnotherVersion returns the invite of a listener that speaks a newer protocol.
func hostOfAnotherVersion(t *testing.T) string {
	identity := transport.NewIdentity()
	listener, err := transport.Listen(transport.ListenConfig{Address: "127.0.0.1:0", Identity: identity, Version: shooter.Schema.WireVersion() + 1})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return identity.Invite(listener.Addr().String()).Reveal()
}

// mistyped changes a character in the secret of an invite.
func mistyped(invite string) string {
	at, other := len(invite)-8, "2"
	if invite[at] == '2' {
		other = "3"
	}
	return invite[:at] + other + invite[at+1:]
}

// withAnotherSecret returns a well-formed invite with the wrong secret. It mistypes the secret,
// and searches for the check characters that match.
func withAnotherSecret(t *testing.T, invite string) string {
	const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	for _, a := range alphabet {
		for _, b := range alphabet {
			forged := mistyped(invite)[:len(invite)-2] + string(a) + string(b)
			if _, err := transport.ParseInvite(forged); err == nil {
				return forged
			}
		}
	}
	t.Fatal("no check characters fit")
	return ""
}

// wantFailure runs a command with and without --json. It expects the exit code and a one-line error
// with the phrases, the same error in the JSON report, and no invite's secret in any output.
func wantFailure(t *testing.T, args []string, code int, phrases ...string) {
	t.Helper()
	plain, asJSON := runInProcess(append(args, "--log-level=error")...), runInProcess(append(args, "--log-level=error", "--json")...)
	plain.wantError(t, code, phrases...)
	asJSON.wantError(t, code, phrases...)
	var report struct {
		OK    *bool
		Error string
		Runs  []json.RawMessage
	}
	if err := json.Unmarshal([]byte(asJSON.stdout), &report); err != nil || report.OK == nil || *report.OK || report.Runs == nil {
		t.Errorf("not the report of a failure (%v): %s", err, asJSON.stdout)
	}
	wantText(t, report.Error, phrases...)
	for _, arg := range args {
		if len(arg) >= 43 && !strings.HasSuffix(arg, "file") {
			if secret := arg[len(arg)-16:]; strings.Contains(plain.stdout+plain.stderr+asJSON.stdout+asJSON.stderr, secret) {
				t.Errorf("the secret shows in %q", plain.stderr)
			}
		}
	}
}

func TestBadInputGetsOneLineAndExitCode2(t *testing.T) {
	t.Parallel()
	invite := transport.NewIdentity().Invite(silentSocket(t)).Reveal()
	_, code, _ := strings.Cut(invite, "/")
	words := strings.NewReplacer("INVITE", invite, "MISTYPED", mistyped(invite), "SHORT", invite[:len(invite)-3], "CODE", code, "EMPTY", "")
	for line, phrase := range map[string]string{
		"jion":                                `did you mean "join"`,
		"--scenaro boss":                      "--scenaro",
		"join --wach":                         "see ghostfire join --help",
		"play extra":                          "extra",
		"play --scenario bos":                 "choose from campaign",
		"play --scenario boss --entities 9":   "no effect",
		"play --sync fast":                    "predictive",
		"play --fps 0":                        "--fps is 0",
		"play --name \x1b[2J":                 "not printable",
		"play --duration 5":                   "--duration",
		"play --peer-timeout 1ms":             "--peer-timeout",
		"host --listen 7777":                  "HOST:PORT",
		"smoke --link 5g":                     "5g",
		"smoke --link-up loss":                "--link-up",
		"smoke --fault outage":                "outage",
		"smoke --require rtt_ms":              "rtt_ms",
		"smoke --clients 0":                   "--clients is 0",
		"smoke EMPTY":                         "is empty",
		"smoke --address 127.0.0.1":           "without an invite",
		"smoke --invite-file missing":         "missing",
		"join INVITE --watch --bot":           "no effect",
		"join --headless":                     "no invite",
		"join --headless 127.0.0.1:7777":      "HOST:PORT/CODE",
		"join --headless MISTYPED":            "code",
		"join --headless SHORT":               "code",
		"replay missing --at 1":               "missing",
		"INVITE":                              "an invite goes after join",
		"CODE":                                "an invite goes after join",
		"host INVITE":                         "unknown command",
		"join 127.0.0.1:7777 CODE":            "at most 1",
		"join --invite-file INVITE":           "--invite-file",
		"join --invite-file CODE":             "--invite-file",
		"join INVITE --address INVITE":        "address",
		"join --headless --link INVITE":       "--link",
		"join --headless --duration INVITE":   "--duration",
		"join --headless --invite 1.2.3/CODE": "--invite",
	} {
		t.Run(line, func(t *testing.T) {
			args := strings.Fields(line)
			for i := range args {
				args[i] = words.Replace(args[i])
			}
			wantFailure(t, args, 2, phrase)
		})
	}
}

func TestWithNoTerminalTheErrorNamesTheHeadlessCommands(t *testing.T) {
	t.Parallel()
	invite := transport.NewIdentity().Invite(silentSocket(t)).Reveal()
	for _, args := range [][]string{{}, {"play"}, {"host", "--listen", "127.0.0.1:0"}, {"join", invite}, {"join"}} {
		wantFailure(t, args, 2, "needs a terminal", "smoke", "sim", "serve", "join --headless")
	}
}

func TestAFailedConnectionGetsOneLineAndExitCode3(t *testing.T) {
	t.Parallel()
	open, silent := startHost(t, model.Setup{Entities: 1}, host.DefaultLimits()), silentSocket(t)
	for name, c := range map[string]struct {
		invite  string
		timeout time.Duration
		phrases []string
	}{
		"wrong key":       {transport.NewIdentity().Invite(open.Address).Reveal(), waitTimeout, []string{"key does not match"}},
		"wrong secret":    {withAnotherSecret(t, open.Reveal()), waitTimeout, []string{"secret is wrong"}},
		"another version": {hostOfAnotherVersion(t), waitTimeout, []string{"versions differ"}},
		"full":            {startHost(t, model.Setup{Entities: 1}, host.Limits{SmokeTests: host.Quota{Load: 1}}).Reveal(), waitTimeout, []string{"full"}},
		"unreachable":     {transport.NewIdentity().Invite(silent).Reveal(), 100 * time.Millisecond, []string{silent, "UDP", "--advertise", "--address"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeout := "--connect-timeout=" + c.timeout.String()
			wantFailure(t, []string{"join", "--headless", c.invite, timeout}, 3, c.phrases...)
			wantFailure(t, []string{"smoke", c.invite, timeout}, 3, c.phrases...)
		})
	}
}

func TestAPortInUseIsExitCode3(t *testing.T) {
	t.Parallel()
	taken := silentSocket(t)
	wantFailure(t, []string{"serve", "--listen", taken}, 3, taken, "in use")
}

func TestTheDefaultWaitForAHostIsUnderFiveSeconds(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"join", "smoke"} {
		runInProcess(command, "--help").wantOK(t, "give up connecting after this TIME (default 4.5s)")
	}
}

func TestAFailedRequirementIsExitCode1(t *testing.T) {
	t.Parallel()
	invite := startHost(t, model.Setup{Entities: 1}, host.DefaultLimits()).Reveal()
	join := func(require string) result {
		return newUser(t, "ada").run("join", invite, "--headless", "--duration", "100ms", "--require", require)
	}
	join("desyncs==0").wantOK(t, "PASS")
	if got := join("desyncs>0"); got.code != 1 || !strings.Contains(got.stdout, "FAIL") {
		t.Errorf("got %+v", got)
	}
}
