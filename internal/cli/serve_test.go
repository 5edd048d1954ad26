//go:build unix

package cli_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ghostfire/internal/cli"
	"ghostfire/internal/testkit"
)

// These tests need real processes, for signals and for a shell. When this test binary is run under the name ghostfire, it acts as the program.
func init() {
	if filepath.Base(os.Args[0]) == "ghostfire" {
		os.Exit(cli.Run())
	}
}

// testHome is a folder that holds the program, its state and whatever it writes.
type testHome struct {
	t    *testing.T
	path string
}

func newTestHome(t *testing.T) testHome {
	h := testHome{t, t.TempDir()}
	binary, err := os.Executable()
	h.check(err)
	h.check(os.Symlink(binary, filepath.Join(h.path, "ghostfire")))
	return h
}

func (h testHome) check(err error) {
	if h.t.Helper(); err != nil {
		h.t.Fatal(err)
	}
}

func (h testHome) read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(filepath.Join(h.path, name))
	h.check(err)
	return string(content)
}

// shell returns a command line that is killed if it hangs.
func (h testHome) shell(line string, variables ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(h.t.Context(), time.Minute)
	h.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, "sh", "-c", line)
	command.Dir, command.WaitDelay = h.path, time.Second
	command.Env = slices.Concat(variables, []string{
		"PATH=" + h.path + ":" + os.Getenv("PATH"), "HOME=" + h.path, "XDG_STATE_HOME=" + h.path + "/state", "GORACE=atexit_sleep_ms=0",
	})
	return command
}

// runningProgram is the program in another process, and what it has written to stdout and stderr.
type runningProgram struct {
	home    testHome
	command *exec.Cmd
	lines   chan string
	output  strings.Builder
}

func (h testHome) start(arguments string, variables ...string) *runningProgram {
	const backlog = 1 << 16 // lines: a full pipe would stall the program
	p := &runningProgram{home: h, command: h.shell("exec ghostfire "+arguments+" 2>&1", variables...), lines: make(chan string, backlog)}
	output, err := p.command.StdoutPipe()
	h.check(err)
	h.check(p.command.Start())
	go func() {
		defer close(p.lines)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			p.lines <- lines.Text() + "\n"
		}
	}()
	return p
}

// serve starts a dedicated host on loopback, and waits until it is ready.
func (h testHome) serve(arguments string, variables ...string) *runningProgram {
	p := h.start("serve --listen 127.0.0.1:0 "+arguments, variables...)
	p.await(`"message":"serving"`)
	return p
}

// await reads the program's output up to the first line that contains text.
func (p *runningProgram) await(text string) {
	p.home.t.Helper()
	for line := range p.lines {
		if p.output.WriteString(line); strings.Contains(line, text) {
			return
		}
	}
	p.home.t.Fatalf("it ended without saying %s:\n%s", text, &p.output)
}

func (p *runningProgram) exitCode() int {
	for line := range p.lines {
		p.output.WriteString(line)
	}
	_ = p.command.Wait() // the caller checks the exit code
	return p.command.ProcessState.ExitCode()
}

// terminate sends SIGTERM, expects exit code 0, and returns all of the output.
func (p *runningProgram) terminate() string {
	p.home.t.Helper()
	p.home.check(p.command.Process.Signal(syscall.SIGTERM))
	if code := p.exitCode(); code != 0 {
		p.home.t.Errorf("SIGTERM gave the exit code %d:\n%s", code, &p.output)
	}
	return p.output.String()
}

const servedInvite = "state/ghostfire/invite"

func (h testHome) inviteCode() string {
	_, code, _ := strings.Cut(strings.TrimSpace(h.read(servedInvite)), "/")
	return code
}

func TestServeKeepsItsInviteUntilItIsRotated(t *testing.T) {
	t.Parallel()
	h := newTestHome(t)
	logLine := regexp.MustCompile(`(?m)^\{.*\n`) // the output includes stderr
	if output := logLine.ReplaceAllString(h.serve("").terminate(), ""); !strings.HasPrefix(output, filepath.Join(h.path, servedInvite)+"\n") {
		t.Errorf("it did not begin with the invite's file:\n%s", output)
	}
	first := h.inviteCode()
	for _, name := range []string{servedInvite, "state/ghostfire/identity"} {
		if info, err := os.Stat(filepath.Join(h.path, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s does not have mode 0600: %v, %v", name, info, err)
		}
	}
	if code := h.start("serve --listen 127.0.0.1:0 --rotate --metrics nowhere").exitCode(); code != 2 {
		t.Errorf("a bad flag gave the exit code %d", code)
	}
	if output := h.serve("", "GHOSTFIRE_PRINT_INVITE=true").terminate(); !strings.HasPrefix(output, h.read(servedInvite)) || h.inviteCode() != first {
		t.Errorf("a restart, after a rotation that failed, did not print the same code:\n%s", output)
	}

	h.serve("--rotate").terminate()
	rotated, server := h.inviteCode(), h.serve("")
	defer server.terminate()
	if rotated == first || h.inviteCode() != rotated {
		t.Error("the rotated code is the old one, or was not kept")
	}
	old := h.start("smoke", "GHOSTFIRE_INVITE="+strings.Replace(h.read(servedInvite), rotated, first, 1))
	if code := old.exitCode(); code != 3 || !strings.Contains(old.output.String(), "ask for a new invite") {
		t.Errorf("the old invite gave the exit code %d:\n%s", code, &old.output)
	}
}

func TestServeNotifiesItsClientsOnSIGTERM(t *testing.T) {
	t.Parallel()
	h := newTestHome(t)
	server := h.serve("")
	guest := h.start("join --headless --bot --connect-timeout 30s --invite-file " + servedInvite)
	server.await(`"message":"joined"`)
	server.terminate()
	if code := guest.exitCode(); code != 3 || !strings.Contains(guest.output.String(), "the host has stopped") {
		t.Errorf("the guest had the exit code %d:\n%s", code, &guest.output)
	}
}

// secrets returns the encodings in which the invite's secret or the host's key could leak.
func (h testHome) secrets() []string {
	var identity struct{ Key, Secret []byte }
	h.check(json.Unmarshal([]byte(h.read("state/ghostfire/identity")), &identity))
	secrets := []string{h.inviteCode()[26:41]} // after the pin
	for _, secret := range [][]byte{identity.Key, identity.Secret} {
		secrets = append(secrets, string(secret), hex.EncodeToString(secret), base64.RawStdEncoding.EncodeToString(secret))
	}
	return secrets
}

func (p *runningProgram) scrape() string {
	address := regexp.MustCompile(`"address":"(127\.0\.0\.1:\d+)"`).FindStringSubmatch(p.output.String())[1]
	response, err := http.Get("http://" + address + "/metrics")
	p.home.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	p.home.check(err)
	return string(body)
}

func TestTheOperatorsCIScriptWorksAndNothingShowsTheSecret(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newTestHome(t)
	manual, err := os.ReadFile("../../docs/operating.md")
	h.check(err)
	script := regexp.MustCompile("(?s)```sh\n(#!/bin/sh\n.*?)```").FindSubmatch(manual)[1]
	h.check(os.WriteFile(filepath.Join(h.path, "check.sh"), script, 0o600))
	run := func(variables ...string) (int, string) {
		command := h.shell("sh -x check.sh", variables...) // as a CI system that echoes each command
		output, _ := command.CombinedOutput()
		return command.ProcessState.ExitCode(), string(output)
	}
	for _, missing := range [][]string{nil, {"GHOSTFIRE_INVITE="}} {
		if code, output := run(missing...); code != 2 {
			t.Errorf("with no invite it had the exit code %d:\n%s", code, output)
		}
	}

	server := h.serve("--json --log-level trace --record host.jsonl --metrics 127.0.0.1:0")
	invite := h.read(servedInvite)
	code, output := run("GHOSTFIRE_INVITE="+invite, "GHOSTFIRE_DURATION=3s", "GHOSTFIRE_CONNECT_TIMEOUT=30s", "GHOSTFIRE_LOG_LEVEL=trace", "GHOSTFIRE_RECORD=bots.jsonl")
	var result struct {
		OK   bool
		Runs []struct {
			Target  string
			Metrics map[string]float64
		}
	}
	h.check(json.Unmarshal([]byte(h.read("smoke.json")), &result))
	// Whether the rate held depends on what else this machine is doing.
	if !slices.Contains([]int{0, 1}, code) || result.OK != (code == 0) || !strings.HasPrefix(invite, result.Runs[0].Target+"/") || result.Runs[0].Metrics["checksums"] == 0 {
		t.Errorf("the exit code %d came with the report %s", code, h.read("smoke.json"))
	}

	metrics, log := server.scrape(), server.terminate()
	for _, c := range []struct{ name, text, holds string }{
		{"the script's output", output, `"level":"trace"`}, {"the report", h.read("smoke.json"), "rtt_ms"}, {"the bots' recording", h.read("bots.jsonl"), "bot-1"},
		{"the host's output", log, `"level":"trace"`}, {"the metrics", metrics, "ghostfire_joins_total 2"}, {"the host's recording", h.read("host.jsonl"), "serve"},
	} {
		if !strings.Contains(c.text, c.holds) {
			t.Errorf("%s lacks %s", c.name, c.holds)
		}
		if slices.ContainsFunc(h.secrets(), func(secret string) bool { return strings.Contains(strings.ToLower(c.text), strings.ToLower(secret)) }) {
			t.Errorf("%s shows a secret", c.name)
		}
	}
}
