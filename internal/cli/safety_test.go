//go:build unix

package cli_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"

	"ghostfire/internal/testkit"
	"ghostfire/transport"
)

func (h testHome) write(name, content string) {
	h.t.Helper()
	h.check(os.WriteFile(filepath.Join(h.path, name), []byte(content), 0o600))
}

// onTerminal runs the program on a pseudo-terminal and returns its exit code.
func (h testHome) onTerminal(arguments string, variables ...string) int {
	command := h.shell("exec ghostfire "+arguments, append(variables, "TERM=xterm")...)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 80})
	h.check(err)
	defer terminal.Close()
	_, _ = io.Copy(io.Discard, terminal) // it fails when the program exits
	_ = command.Wait()
	return command.ProcessState.ExitCode()
}

// anotherInvite returns the invite of a host that is not running.
func anotherInvite() string { return transport.NewIdentity().Invite("127.0.0.1:9").Reveal() }

const briefServe = "serve --listen 127.0.0.1:0 --duration 1ms"

func TestServeKeepsASavedInviteThatTheVariableNames(t *testing.T) {
	t.Parallel()
	h := newTestHome(t)
	saved := anotherInvite() + "\n"
	h.write("saved", saved)
	code, output := h.outcome(briefServe, "GHOSTFIRE_INVITE_FILE=saved")
	if code != 0 || h.read("saved") != saved {
		t.Errorf("exit code %d; the saved invite is intact: %v\n%s", code, h.read("saved") == saved, output)
	}

	// A host that is configured by the variable keeps its own file up to date.
	h.outcome(briefServe, "GHOSTFIRE_INVITE_FILE=own")
	first := h.read("own")
	h.outcome(briefServe+" --rotate", "GHOSTFIRE_INVITE_FILE=own")
	if _, code, _ := strings.Cut(first, "/"); strings.Contains(h.read("own"), code) {
		t.Error("the host's own invite file was not updated by a rotation")
	}
}

func TestPlayingKeepsASavedInviteThatTheVariableNames(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, command := range []string{"", "host --listen 127.0.0.1:0"} {
		h := newTestHome(t)
		saved := anotherInvite() + "\n"
		h.write("saved", saved)
		if code := h.onTerminal(command+" --duration 1ms", "GHOSTFIRE_INVITE_FILE=saved"); code != 0 || h.read("saved") != saved {
			t.Errorf("%q: exit code %d; the saved invite is intact: %v", command, code, h.read("saved") == saved)
		}
	}
}

func TestAnOutputNeverChangesAFileOfAnotherKind(t *testing.T) {
	t.Parallel()
	h := newTestHome(t)
	const notes = "my notes\n"
	for _, command := range []string{
		briefServe + " --invite-file", briefServe + " --overwrite --record", briefServe + " --log-file", briefServe + " --key-log",
		briefServe + " --qlog", "sim --duration 2s --entities 1 --overwrite --record", "sim --duration 2s --entities 1 --plot", "scores --log-file",
	} {
		h.write("notes.svg", notes)
		code, output := h.outcome(command + " notes.svg")
		if code != 2 || h.read("notes.svg") != notes || !strings.Contains(output, "notes.svg") {
			t.Errorf("%s: exit code %d; the file is intact: %v\n%s", command, code, h.read("notes.svg") == notes, output)
		}
	}
}

func TestAnOutputReusesAFileOfItsOwnKind(t *testing.T) {
	t.Parallel()
	h := newTestHome(t)
	for _, command := range []string{
		briefServe + " --invite-file invite --log-file log",
		"sim --duration 2s --entities 1 --overwrite --record run.jsonl.gz --plot plot.png",
		"sim --duration 2s --entities 1 --overwrite --record run.jsonl --plot plot.svg",
	} {
		for range 2 {
			if code, output := h.outcome(command); code != 0 {
				t.Errorf("%s: exit code %d\n%s", command, code, output)
			}
		}
	}
	h.write("keys", "# a comment\nCLIENT_TRAFFIC_SECRET_0 "+strings.Repeat("0a", 32)+" "+strings.Repeat("1b", 32)+"\n")
	if code, output := h.outcome(briefServe + " --key-log keys"); code != 0 {
		t.Errorf("an existing key log: exit code %d\n%s", code, output)
	}
	if err := h.shell("exec >>all 2>&1; echo starting; ghostfire " + briefServe + " --log-file all").Run(); err != nil {
		t.Errorf("a log shared with stderr: %v\n%s", err, h.read("all"))
	}
}

func TestAnOutputNeverSharesAFile(t *testing.T) {
	t.Parallel()
	h := newTestHome(t)
	const trace = "tick,id,x,y\n0,a,0,0\n180,a,900,0\n"
	h.write("t.csv", trace)
	h.write("empty.toml", "")
	h.check(os.Symlink("t.csv", filepath.Join(h.path, "link")))
	for _, command := range []string{
		"sim --trace t.csv --record t.csv --overwrite", "sim --trace t.csv --record link --overwrite", "sim --trace link --log-file ./t.csv",
		"sim --duration 2s --config empty.toml --log-file empty.toml", "replay empty.toml --check --log-file empty.toml",
		"sim --duration 2s --record new.svg --plot ./new.svg", briefServe + " --invite-file new --log-file new",
	} {
		code, output := h.outcome(command)
		if code != 2 || !strings.Contains(output, "the same file") || h.read("t.csv") != trace || h.read("empty.toml") != "" {
			t.Errorf("%s: exit code %d\n%s", command, code, output)
		}
	}
}

func TestTheInviteLeavesTheProcessList(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	t.Parallel()
	h := newTestHome(t)
	server := h.serve("--log-level debug")
	defer server.terminate()
	invite := strings.TrimSpace(h.read(servedInvite))
	for command, joined := range map[string]string{
		"join --headless " + invite:                       `"message":"joined"`,
		"join --headless 'ghostfire join " + invite + "'": `"message":"joined"`,
		"smoke --duration 30s " + invite:                  "Testing the host",
	} {
		client := h.start(command + " --connect-timeout 30s")
		if strings.HasPrefix(command, "smoke") {
			client.await(joined)
		} else {
			server.await(joined)
		}
		commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", client.command.Process.Pid))
		h.check(err)
		if !strings.Contains(string(commandLine), "--connect-timeout") || strings.Contains(string(commandLine), h.inviteCode()[26:]) {
			t.Errorf("the command line is %q", commandLine)
		}
		h.check(client.command.Process.Kill())
		client.exitCode()
	}
}

func TestErrorsHideADamagedInvite(t *testing.T) {
	_, code, _ := strings.Cut(anotherInvite(), "/")
	secret := code[26:40]
	for _, damaged := range []string{"127.0.0.1:9/" + code[:10] + "-" + code[10:], "http://127.0.0.1:9/#" + code[:40], code[2:]} {
		for _, command := range []string{"", "join --headless --invite-file ", "sim --link "} {
			if message := refusal(t, command+damaged); strings.Contains(message, secret) {
				t.Errorf("the secret is in %q", message)
			}
		}
	}
}

func TestHeadlessJoinFailsIfTheHostIsGoneAtTheEnd(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newTestHome(t)
	server := h.serve("")
	client := h.start("join --headless --json --duration 3s --connect-timeout 30s --log-level debug --invite-file " + servedInvite)
	client.await(`"message":"in the game"`)
	h.check(server.command.Process.Kill())
	server.exitCode()
	if code := client.exitCode(); code != 3 || !strings.Contains(client.output.String(), `"ok": false`) {
		t.Errorf("exit code %d\n%s", code, &client.output)
	}
}

func TestASimulationThatMeasuredNothingFails(t *testing.T) {
	for _, flags := range []string{
		"--duration 3s --entities 1 --clients 1 --fault stall@500ms+10s",
		"--duration 3s --entities 1 --clients 1 --fault late-join@2500ms",
	} {
		wantText(t, command(t, "sim "+flags, 1), "FAIL  update_rate_hz>0", "did not measure")
	}
}

func TestUnrelatedVariablesDoNotStopACommand(t *testing.T) {
	t.Setenv("GHOSTFIRE_ROOT", "/opt")
	t.Setenv("GHOSTFIRE_TEST", "1")
	t.Setenv("GHOSTFIRE_INVTE", "only smoke would test the wrong host")
	path := filepath.Join(t.TempDir(), "run.jsonl")
	command(t, "sim --duration 2s --entities 1 --record "+path, 0)
	t.Setenv("GHOSTFIRE_ROOM", "friday")
	command(t, "replay --check "+path, 0)
}

func TestAMisspeltVariableDoesNotOpenAHost(t *testing.T) {
	t.Parallel()
	for misspelt, meant := range map[string]string{"GHOSTFIRE_AUTHORISED_KEYS": "GHOSTFIRE_AUTHORIZED_KEYS", "GHOSTFIRE_LISTN": "GHOSTFIRE_LISTEN"} {
		if code, output := newTestHome(t).outcome(briefServe, misspelt+"=x"); code != 2 || !strings.Contains(output, meant) {
			t.Errorf("%s: exit code %d\n%s", misspelt, code, output)
		}
	}
}
