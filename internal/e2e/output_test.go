//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"ghostfire/internal/testkit"
)

// stalledPipe returns the writing end of a pipe that is full, and whose reader never reads.
func (u *user) stalledPipe() *os.File {
	_, writer := u.pipe()
	fd := int(writer.Fd())
	must(u.t, syscall.SetNonblock(fd, true))
	for _, chunk := range [][]byte{make([]byte, 4096), {0}} {
		for err := error(nil); err == nil; {
			_, err = syscall.Write(fd, chunk)
		}
	}
	must(u.t, syscall.SetNonblock(fd, false))
	return writer
}

// closedPipe returns the writing end of a pipe whose reader has closed.
func (u *user) closedPipe() *os.File {
	reader, writer := u.pipe()
	must(u.t, reader.Close())
	return writer
}

// withStdout starts the real binary with the given stdout. The test can await lines of its stderr.
func (u *user) withStdout(stdout *os.File, args ...string) *daemon {
	reader, writer := u.pipe()
	d := u.launch(stdout, writer, args...)
	d.lines = bufio.NewScanner(reader)
	return d
}

// fifo creates a named pipe in the user's home and returns its name.
func (u *user) fifo(name string) string {
	must(u.t, syscall.Mkfifo(u.path(name), 0o600))
	return name
}

func TestAStalledOrClosedOutputStopsNoGame(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	withStderr := func(u *user, stderr *os.File, args ...string) *daemon {
		reader, writer := u.pipe()
		d := u.launch(writer, stderr, serveArgs(append(args, "--log-level", "trace")...)...)
		d.lines = bufio.NewScanner(reader)
		return d
	}
	for name, c := range map[string]struct {
		start func(*user) *daemon
		code  int
	}{
		"a stalled log":      {func(u *user) *daemon { return withStderr(u, u.stalledPipe()) }, 0},
		"a closed log":       {func(u *user) *daemon { return withStderr(u, u.closedPipe()) }, 0},
		"a stalled log file": {func(u *user) *daemon { return u.start(serveArgs("--log-file", u.fifo("log"))...) }, 0},
		"a stalled stdout":   {func(u *user) *daemon { return u.withStdout(u.stalledPipe(), serveArgs()...) }, 0},
		"a closed stdout":    {func(u *user) *daemon { return u.withStdout(u.closedPipe(), serveArgs()...) }, 2},
		"a stalled report":   {func(u *user) *daemon { return u.withStdout(u.stalledPipe(), serveArgs("--json")...) }, 2},
		"a stalled recording": {func(u *user) *daemon {
			return u.start(serveArgs("--record", u.fifo("game"), "--overwrite")...)
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ada := newUser(t, "ada")
			host := c.start(ada)
			host.await("ghostfire/invite")
			ada.playBriefly(ada.read(stateDir + "invite"))
			host.signal(syscall.SIGTERM)
			host.wantExit(c.code)
		})
	}
}

func TestAStalledStdoutDoesNotBlockAHeadlessPlayer(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada := newUser(t, "ada")
	ada.serve()
	bot := ada.withStdout(ada.stalledPipe(), "join", "--headless", "--bot", "--duration", "1500ms")
	bot.await("lines of stdout were lost")
	bot.wantExit(0)
}

func TestAResultThatCannotBeWrittenIsAnError(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	ada.run(shortSimArgs("--record", "run.jsonl")...).wantOK(t)
	for _, args := range [][]string{shortSimArgs(), shortSimArgs("--json"), {"replay", "run.jsonl", "--check"}, {"--version"}, {"--help"}} {
		d := ada.withStdout(ada.closedPipe(), args...)
		d.await("ghostfire: .*broken pipe")
		d.wantExit(2)
	}
	if _, err := os.Stat("/dev/full"); err != nil {
		return
	}
	must(t, os.Symlink("/dev/full", ada.path("full.svg")))
	for flag, what := range map[string]string{"--plot": "--plot", "--record": "the recording is incomplete", "--log-file": "cannot write the log"} {
		got := ada.run(shortSimArgs(flag, "full.svg", "--overwrite", "--log-level", "debug", "--json")...)
		if got.code != 2 {
			t.Errorf("%s: the exit code is %d", flag, got.code)
		}
		wantText(t, got.stderr, "ghostfire: "+what, "no space left")
		wantText(t, got.stdout, "no space left", "rtt_ms")
	}
}

func TestSimWaitsForItsLogUntilASignalComes(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada := newUser(t, "ada")
	d := ada.launch(ada.closedPipe(), ada.stalledPipe(), "sim", "--duration", "1h", "--log-level", "trace", "--record", ada.fifo("game"), "--overwrite")
	recording, err := os.Open(ada.path("game"))
	must(t, err)
	defer recording.Close()
	_, err = io.CopyN(io.Discard, recording, 1) // the run has begun
	must(t, err)
	d.signal(syscall.SIGTERM)
	d.wantExit(1)
}

func TestSIGHUPReopensTheLog(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	readLog := func(d *daemon) {
		file, err := os.OpenFile(ada.path("host.log"), os.O_RDONLY, 0) // blocks until the host opens the pipe
		must(t, err)
		t.Cleanup(func() { _ = file.Close() })
		d.lines = bufio.NewScanner(file)
	}
	host := ada.start(serveArgs("--log-file", ada.fifo("host.log"))...)
	readLog(host)
	host.await(`"message":"serving"`)
	must(t, os.Rename(ada.path("host.log"), ada.path("host.log.1")))
	host.signal(syscall.SIGHUP)
	for host.lines.Scan() { // until the host closes the old log
	}
	ada.playBriefly(ada.read(stateDir + "invite"))
	host.terminate()
	if log := ada.read("host.log"); strings.Contains(log, "serving") || !strings.Contains(log, "joined") {
		t.Errorf("the new log is %s", log)
	}
}
