package e2e

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/adrg/xdg"
	"github.com/rs/zerolog"

	"ghostfire/internal/cli"
	"ghostfire/internal/testkit"
)

// waitTimeout bounds every wait. Only a failing test waits that long.
const waitTimeout = 40 * time.Second

// crashVariable names an environment variable. When it is set, the test binary acts as the program,
// and panics on the first log message after the file that the variable names has been created.
const crashVariable = "E2E_CRASH_ON"

// binary is the path of the real program.
var binary string

func TestMain(m *testing.M) {
	if trigger := os.Getenv(crashVariable); trigger != "" {
		crashOnLogging(trigger)
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, io.Discard))
	}
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// buildAndRun builds the program, isolates the environment and runs the tests.
func buildAndRun(m *testing.M) error {
	folder, err := os.MkdirTemp("", "ghostfire-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if binary, err = testkit.BuildProgram(folder); err != nil {
		return err
	}
	// Commands that run in this process must not see the developer's settings, proxy or hosts.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GHOSTFIRE_") || strings.EqualFold(name, "HTTPS_PROXY") {
			_ = os.Unsetenv(name)
		}
	}
	if err := os.Setenv("XDG_STATE_HOME", filepath.Join(folder, "state")); err != nil {
		return err
	}
	xdg.Reload()
	// Under nohup the programs would inherit an ignored SIGHUP. A handler is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	// These tests mostly wait, so several can share a core. A -parallel flag is parsed later and overrides this.
	const parallel = "6"
	if err := flag.Set("test.parallel", parallel); err != nil {
		return err
	}
	m.Run()
	return nil
}

// crashOnLogging makes logging panic once the trigger file exists. The panic is in the
// timestamp function, so it happens on the goroutine that logs.
func crashOnLogging(trigger string) {
	zerolog.TimestampFunc = func() time.Time {
		if _, err := os.Stat(trigger); err == nil {
			panic("planted crash")
		}
		return time.Now()
	}
}

// user runs programs with their own home directory and environment.
type user struct {
	t    testing.TB
	home string
	env  []string
}

// newUser returns a user with an empty home directory. The env entries are added to a minimal environment.
func newUser(t testing.TB, name string, env ...string) *user {
	home := t.TempDir()
	return &user{t, home, append([]string{
		"USER=" + name, "HOME=" + home, "XDG_STATE_HOME=" + filepath.Join(home, "state"), "PATH=" + os.Getenv("PATH"),
		"TERM=xterm-256color", "LANG=C.UTF-8", "GHOSTFIRE_CONNECT_TIMEOUT=" + waitTimeout.String(),
	}, env...)}
}

// command returns a process that is killed when the test ends.
func (u *user) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(u.t.Context(), program, args...)
	command.Env, command.Dir = u.env, u.home
	return command
}

// result is the exit code and the output of a finished command.
type result struct {
	code           int
	stdout, stderr string
}

// run runs the real binary without a terminal, and waits for it to exit.
func (u *user) run(args ...string) result {
	u.t.Helper()
	var stdout, stderr strings.Builder
	command := u.command(binary, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		u.t.Fatal(err)
	}
	defer time.AfterFunc(waitTimeout, func() { _ = command.Process.Kill() }).Stop()
	_ = command.Wait() // the exit code is checked instead
	return result{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// runInProcess runs a command in this process, with no terminal.
func runInProcess(args ...string) result {
	var stdout, stderr strings.Builder
	code := cli.Main(args, strings.NewReader(""), &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

// wantError expects an exit code, and one line on stderr that has all of the phrases.
func (o result) wantError(t testing.TB, code int, phrases ...string) {
	t.Helper()
	if o.code != code || !strings.HasPrefix(o.stderr, "ghostfire: ") || strings.Count(o.stderr, "\n") != 1 {
		t.Errorf("exit code %d and %q; want %d and one line", o.code, o.stderr, code)
	}
	wantText(t, o.stderr, phrases...)
}

// wantOK expects success, and all of the phrases on stdout.
func (o result) wantOK(t testing.TB, phrases ...string) {
	t.Helper()
	if o.code != 0 {
		t.Fatalf("exit code %d:\n%s%s", o.code, o.stderr, o.stdout)
	}
	wantText(t, o.stdout, phrases...)
}

// wantText expects text to contain all of the phrases.
func wantText(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeFile writes text to a temporary file and returns its path.
func writeFile(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// waitContext returns a context that ends after waitTimeout.
func waitContext(t testing.TB) (context.Context, context.CancelFunc) {
	return context.WithTimeout(t.Context(), waitTimeout)
}
