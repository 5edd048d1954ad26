//go:build unix

package e2e

import (
	"bufio"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// daemon is the real binary, running with no terminal.
type daemon struct {
	*user
	process *exec.Cmd
	lines   *bufio.Scanner
	output  string // the lines read so far
}

// launch starts the real binary with the given stdout and stderr, and closes this process's copies of them.
func (u *user) launch(stdout, stderr *os.File, args ...string) *daemon {
	u.t.Helper()
	d := &daemon{user: u, process: u.command(binary, args...)}
	d.process.Stdout = stdout
	d.process.Stderr = stderr
	must(u.t, d.process.Start())
	_ = stdout.Close()
	_ = stderr.Close() // it may be the same file
	overdue := time.AfterFunc(waitTimeout, func() { _ = d.process.Process.Kill() })
	u.t.Cleanup(func() {
		overdue.Stop()
		_ = d.process.Wait()
	})
	return d
}

// pipe returns a pipe whose reading end is closed when the test ends.
func (u *user) pipe() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	must(u.t, err)
	u.t.Cleanup(func() { _ = reader.Close() })
	return reader, writer
}

// start starts the real binary. The test can await lines of both its stdout and its stderr.
func (u *user) start(args ...string) *daemon {
	reader, writer := u.pipe()
	d := u.launch(writer, writer, args...)
	d.lines = bufio.NewScanner(reader)
	return d
}

// serveArgs returns the arguments for a server on a free loopback port.
func serveArgs(args ...string) []string {
	return append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)
}

// serve starts a server and waits until it is serving.
func (u *user) serve(args ...string) *daemon {
	u.t.Helper()
	d := u.start(serveArgs(args...)...)
	d.await(`"message":"serving"`)
	return d
}

// await reads output until the pattern matches anywhere in it, and returns the match and its groups.
func (d *daemon) await(pattern string) []string {
	d.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for !wanted.MatchString(d.output) {
		if !d.lines.Scan() {
			d.t.Fatalf("the process ended without printing %s:\n%s", pattern, d.output)
		}
		d.output += d.lines.Text() + "\n"
	}
	return wanted.FindStringSubmatch(d.output)
}

func (d *daemon) signal(signal syscall.Signal) { must(d.t, d.process.Process.Signal(signal)) }

func (d *daemon) wantExit(code int) {
	d.t.Helper()
	_ = d.process.Wait() // the exit code is checked instead
	if d.process.ProcessState.ExitCode() != code {
		d.t.Errorf("got %v, want the exit code %d:\n%s", d.process.ProcessState, code, d.output)
	}
}

// terminate sends SIGTERM and expects a clean exit.
func (d *daemon) terminate() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	d.wantExit(0)
}

// stateDir is the state directory, relative to a user's home.
const stateDir = "state/ghostfire/"

// path returns the absolute path of a file in the user's home.
func (u *user) path(name string) string { return filepath.Join(u.home, name) }

// read returns the content of a file in the user's home.
func (u *user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.path(name))
	must(u.t, err)
	return string(content)
}

// files returns the content of every file in the user's home, by path. A directory has an empty string.
func (u *user) files() map[string]string {
	files := map[string]string{}
	must(u.t, filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, u.home)
		files[name] = ""
		if err == nil && !entry.IsDir() {
			files[name] = u.read(name)
		}
		return err
	}))
	return files
}

// playBriefly has a bot join the game, play for 200 ms and leave.
func (u *user) playBriefly(invite string) {
	u.t.Helper()
	u.run("join", strings.TrimSpace(invite), "--headless", "--bot", "--duration", "200ms").wantOK(u.t)
}
