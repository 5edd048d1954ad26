//go:build unix

package e2e

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

// get requests a path from the metrics port, and returns the status and the body.
func (d *daemon) get(path string) (status int, body string) {
	d.t.Helper()
	response, err := http.Get("http://" + d.await(`"address":"([^"]+)"[^\n]*serving /metrics`)[1] + path)
	must(d.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(d.t, err)
	return response.StatusCode, string(text)
}

// wantResponse expects a path on the metrics port to answer with a status and all of the phrases.
func (d *daemon) wantResponse(path string, status int, phrases ...string) {
	d.t.Helper()
	got, body := d.get(path)
	if got != status {
		d.t.Errorf("%s answers %d, want %d: %s", path, got, status, body)
	}
	wantText(d.t, body, phrases...)
}

func (d *daemon) invite() string { return strings.TrimSpace(d.read(stateDir + "invite")) }

// joinBot starts a bot in a room of its own, and waits until the host has logged the join.
func (d *daemon) joinBot(name string) *daemon {
	bot := newUser(d.t, name).start("join", d.invite(), "--headless", "--bot", "--room", name)
	d.await(`"peer":"` + name + `"[^\n]*"address":"127\.0\.0\.1:\d+"[^\n]*"joined"`)
	return bot
}

func TestADrainEndsNoGameAndExitsWithTheLastRoom(t *testing.T) {
	t.Parallel()
	host := newUser(t, "host").serve("--metrics", "127.0.0.1:0", "--drain", "1h")
	host.await(`"version":"[^"]+"[^\n]*"message":"serving"`)
	player := host.joinBot("ann")
	host.wantResponse("/readyz", http.StatusOK, "ok")

	host.signal(syscall.SIGTERM)
	host.await(`"rooms":1[^\n]*"draining"`)
	host.wantResponse("/readyz", http.StatusServiceUnavailable, "shutting down")
	host.wantResponse("/healthz", http.StatusOK, "ok")
	newUser(t, "bob").run("join", host.invite(), "--headless").wantError(t, 3, "shutting down")
	host.await(`"address":"127\.0\.0\.1:\d+","cause":"draining"`)
	host.wantResponse("/metrics", http.StatusOK, "ghostfire_players 1\n", "ghostfire_draining 1\n", `ghostfire_refusals_by_reason_total{reason="draining"} 1`)

	player.terminate()
	host.wantExit(0)
}

func TestADrainIsCutShortByItsTimeOrByASecondSignal(t *testing.T) {
	t.Parallel()
	for limit, again := range map[string]bool{"50ms": false, "1h": true} {
		host := newUser(t, "host").serve("--drain", limit)
		player := host.joinBot("ann")
		host.signal(syscall.SIGTERM)
		host.await(`"draining"`)
		if again {
			host.signal(syscall.SIGTERM)
		}
		host.await("ending the remaining games")
		host.wantExit(0)
		player.await("the host has stopped")
		player.wantExit(3)
	}
}

func TestLimitsAreSetByFlagsAndShownAsGauges(t *testing.T) {
	t.Parallel()
	host := newUser(t, "host").serve("--metrics", "127.0.0.1:0", "--ssh", "127.0.0.1:0",
		"--max-rooms", "1", "--max-clients", "2000", "--max-guests", "3", "--max-test-load", "0")
	host.joinBot("ann")
	newUser(t, "bob").run("join", host.invite(), "--headless").wantError(t, 3, "limit of 1 room")
	if o := newUser(t, "bob").run("smoke", host.invite()); o.code != 3 || !strings.Contains(o.stdout+o.stderr, "does not allow smoke tests") {
		t.Errorf("got %+v", o)
	}
	host.wantResponse("/readyz", http.StatusServiceUnavailable, "limit of 1 room")
	host.wantResponse("/metrics", http.StatusOK, "ghostfire_build_info{version=",
		`ghostfire_limit{limit="rooms"} 1`, `ghostfire_limit_used{limit="rooms"} 1`, `ghostfire_limit{limit="clients"} 2000`,
		`ghostfire_limit{limit="guests"} 3`, `ghostfire_limit{limit="test_load"} 0`, "ghostfire_ssh_guests 0",
		`ghostfire_output_dropped_lines_total{output="log"} 0`, `ghostfire_smoke_refusals_by_reason_total{reason="test"}`)

	for _, bad := range [][]string{{"--max-rooms", "0"}, {"--max-clients", "0"}, {"--max-guests", "-1"}, {"--drain", "-1s"}} {
		newUser(t, "host").run(serveArgs(bad...)...).wantError(t, 2, bad[0])
	}
}
