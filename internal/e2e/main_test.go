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
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 40 * time.Second

// crashVariable makes the test binary the program, in which logging panics once the file that it names exists.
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

func buildAndRun(m *testing.M) error {
	folder, err := os.MkdirTemp("", "ghostfire-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "ghostfire.exe") // Windows needs the suffix, and the others do not mind it
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "ghostfire").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	// Commands that run in this process must not see the developer's settings, proxy or hosts.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GHOSTFIRE_") || strings.EqualFold(name, "HTTPS_PROXY") {
			_ = os.Unsetenv(name)
		}
	}
	if err := os.Setenv("XDG_STATE_HOME", folder); err != nil {
		return err
	}
	xdg.Reload()
	// Under nohup the programs would inherit an ignored SIGHUP. A handler is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	// These tests mostly wait for a game to go on, so more than one to a core fit. A -parallel that is given is parsed later.
	const atOnce = "6"
	if err := flag.Set("test.parallel", atOnce); err != nil {
		return err
	}
	m.Run()
	return nil
}

// crashOnLogging plants the panic in the timestamp, which the goroutine that logs asks for.
func crashOnLogging(trigger string) {
	zerolog.TimestampFunc = func() time.Time {
		if _, err := os.Stat(trigger); err == nil {
			panic("planted crash")
		}
		return time.Now()
	}
}

// user is someone with a home of their own.
type user struct {
	t    testing.TB
	home string
	env  []string
}

func newUser(t testing.TB, name string, env ...string) *user {
	home := t.TempDir()
	return &user{t, home, append([]string{
		"USER=" + name, "HOME=" + home, "XDG_STATE_HOME=" + filepath.Join(home, "state"), "PATH=" + os.Getenv("PATH"),
		"TERM=xterm-256color", "LANG=C.UTF-8", "GHOSTFIRE_CONNECT_TIMEOUT=" + patience.String(),
	}, env...)}
}

// command returns a process that is killed when the test ends.
func (u *user) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(u.t.Context(), program, args...)
	command.Env, command.Dir = u.env, u.home
	return command
}

// outcome is what a command that has ended has left.
type outcome struct {
	code           int
	stdout, stderr string
}

// run runs the real binary to its end, with no terminal.
func (u *user) run(args ...string) outcome {
	u.t.Helper()
	var stdout, stderr strings.Builder
	command := u.command(binary, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		u.t.Fatal(err)
	}
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	_ = command.Wait() // the exit code tells
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// call runs a command in this process, with no terminal.
func call(args ...string) outcome {
	var stdout, stderr strings.Builder
	code := cli.Main(args, strings.NewReader(""), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

// wantError expects an exit code, and one line on stderr that has all of the phrases.
func (o outcome) wantError(t testing.TB, code int, phrases ...string) {
	t.Helper()
	if o.code != code || !strings.HasPrefix(o.stderr, "ghostfire: ") || strings.Count(o.stderr, "\n") != 1 {
		t.Errorf("exit code %d and %q; want %d and one line", o.code, o.stderr, code)
	}
	wantText(t, o.stderr, phrases...)
}

// wantOK expects success, and all of the phrases on stdout.
func (o outcome) wantOK(t testing.TB, phrases ...string) {
	t.Helper()
	if o.code != 0 {
		t.Fatalf("exit code %d: %s", o.code, o.stderr)
	}
	wantText(t, o.stdout, phrases...)
}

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

func writeFile(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func patiently(t testing.TB) (context.Context, context.CancelFunc) {
	return context.WithTimeout(t.Context(), patience)
}
