//go:build unix

package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// wantTapped expects a folder to hold a key log, and the whole qlog of one connection from one side.
func wantTapped(t *testing.T, folder, side string) {
	t.Helper()
	keys, _ := os.ReadFile(filepath.Join(folder, "keys"))
	if !strings.Contains(string(keys), "SERVER_TRAFFIC_SECRET_0 ") {
		t.Errorf("the %s's key log holds %d bytes, and no traffic secret", side, len(keys))
	}
	qlogs, _ := filepath.Glob(filepath.Join(folder, "*_"+side+".sqlog"))
	if len(qlogs) == 0 {
		t.Fatalf("the %s has no qlog", side)
	}
	events, _ := os.ReadFile(qlogs[0])
	for record := range strings.Lines(string(events)) {
		if !json.Valid([]byte(strings.TrimPrefix(record, "\x1e"))) {
			t.Fatalf("this is not a JSON record: %q", record)
		}
	}
	if !strings.Contains(string(events), "connection_closed") {
		t.Errorf("the %s's qlog stops before the close", side)
	}
}

func tapInto(folder string) string { return " --qlog " + folder + " --key-log " + folder + "/keys" }

func TestQlogAndKeyLogAreWrittenByBothEndsOnBothCarriers(t *testing.T) {
	t.Parallel()
	for _, carrier := range []string{"udp", "tcp"} {
		h, hosts, clients := newTestHome(t), t.TempDir(), t.TempDir()
		server := h.serve(tapInto(hosts))
		code, output := h.outcome("join --headless --duration 200ms --connect-timeout 30s --carrier " + carrier + " --invite-file " + servedInvite + tapInto(clients))
		server.terminate()
		if code != 0 {
			t.Fatalf("over %s the exit code is %d:\n%s", carrier, code, output)
		}
		wantTapped(t, hosts, "server")
		wantTapped(t, clients, "client")
	}
}

func TestAQlogOrKeyLogThatCannotBeOpenedIsRefused(t *testing.T) {
	for _, flag := range []string{"--qlog", "--key-log"} {
		if output := command(t, "smoke --json "+flag+" tap_test.go/beneath", 2); !strings.Contains(output, flag+": ") {
			t.Errorf("%s: %s", flag, output)
		}
	}
}
