//go:build unix

package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"ghostfire/internal/testkit"
)

// outcome runs the program until it exits, and returns its exit code with its stdout and stderr.
func (h testHome) outcome(arguments string, variables ...string) (code int, output string) {
	p := h.start(arguments, variables...)
	code = p.exitCode()
	return code, p.output.String()
}

func TestSmokeDoesNotTestItsOwnHostByMistake(t *testing.T) {
	t.Parallel()
	h := newTestHome(t)
	for _, c := range []struct{ arguments, variable, want string }{
		{"smoke", "GHOSTFIRE_INVTE=secret", "GHOSTFIRE_INVTE: did you mean GHOSTFIRE_INVITE?"},
		{"smoke", "GHOSTFIRE_INVITES=secret", "GHOSTFIRE_INVITES: did you mean GHOSTFIRE_INVITE?"},
		{"smoke", "GHOSTFIRE_INVIET=secret", "GHOSTFIRE_INVIET: did you mean GHOSTFIRE_INVITE?"},
		{"smoke", "GHOSTFIRE_INVITE_FIKE=secret", "did you mean GHOSTFIRE_INVITE_FILE?"},
		{"smoke", "GHOSTFIR_INVITE=secret", "did you mean GHOSTFIRE_INVITE?"},
		{"smoke", "GHOSTFIRE_ADDRESZ=secret", "did you mean GHOSTFIRE_ADDRESS?"},
		{"smoke", "GHOSTFIRE_INVITE_FILE=", "GHOSTFIRE_INVITE_FILE is empty"},
		{"smoke --invite-file ''", "OTHER=", "--invite-file is empty"},
		{"smoke --remote", "OTHER=", "--remote needs an invite"},
		{"smoke", "GHOSTFIRE_REMOTE=true", "--remote needs an invite"},
	} {
		code, output := h.outcome(c.arguments, c.variable)
		if code != 2 || !strings.Contains(output, c.want) || strings.Contains(output, "secret") {
			t.Errorf("%s with %s had the exit code %d:\n%s", c.arguments, c.variable, code, output)
		}
	}
}

func TestVariablesOfOtherCommandsAndOfScriptsAreIgnored(t *testing.T) {
	t.Parallel()
	// SEEDS belongs to sim, and is one typo away from SEED.
	code, output := newTestHome(t).outcome("serve --listen 127.0.0.1:0 --duration 10ms",
		"GHOSTFIRE_SEEDS=3", "GHOSTFIRE_INVITE=x", "GHOSTFIRE_REMOTE=true", "GHOSTFIRE_VERSION=1", "GHOSTFIRE_LOG=x", "GHOSTFIRE_PORT=7777", "GHOSTFIRE_DEPLOY_KEY=x")
	if code != 0 {
		t.Errorf("the exit code is %d:\n%s", code, output)
	}
}

func TestSmokeSaysWhichHostItTested(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newTestHome(t)
	server := h.serve("")
	defer server.terminate()
	// Whether it passes depends on what else this machine is doing.
	for arguments, verdict := range map[string]string{
		"smoke": `\n(PASS|FAIL) \(against its own host on loopback\)\n$`,
		"smoke --remote --invite-file " + servedInvite: `\n(PASS|FAIL)\n$`,
	} {
		_, output := h.outcome(arguments + " --duration 2s --connect-timeout 30s")
		if !regexp.MustCompile(verdict).MatchString(output) || !regexp.MustCompile(`The host runs ghostfire (devel|v\d)`).MatchString(output) {
			t.Errorf("%s printed:\n%s", arguments, output)
		}
	}
}

func TestSmokeSuggestsTheFlagThatHelps(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newTestHome(t)
	server := h.serve("--tcp=false")
	defer server.terminate()
	for arguments, want := range map[string]string{
		"smoke --carrier tcp --connect-timeout 1s --invite-file " + servedInvite: "not with --tcp=false",
		"smoke " + servedInvite:                        "give it with --invite-file",
		"smoke --invite-file state/ghostfire/identity": "--invite-file state/ghostfire/identity: the invite",
		"smoke --duration 1h --require 'rtt<80'":       `there is no metric "rtt": try rtt_ms;`,
	} {
		if _, output := h.outcome(arguments); !strings.Contains(output, want) || strings.Contains(output, "--advertise") {
			t.Errorf("%s printed:\n%s", arguments, output)
		}
	}
}
