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
	output  string // that has been awaited
}

// launch gives stdout and stderr to files, which it closes here.
func (u *user) launch(stdout, stderr *os.File, args ...string) *daemon {
	u.t.Helper()
	d := &daemon{user: u, process: u.command(binary, args...)}
	d.process.Stdout = stdout
	d.process.Stderr = stderr
	must(u.t, d.process.Start())
	_ = stdout.Close()
	_ = stderr.Close() // it may be the same file
	overdue := time.AfterFunc(patience, func() { _ = d.process.Process.Kill() })
	u.t.Cleanup(func() {
		overdue.Stop()
		_ = d.process.Wait()
	})
	return d
}

func (u *user) pipe() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	must(u.t, err)
	u.t.Cleanup(func() { _ = reader.Close() })
	return reader, writer
}

// start lets the test await both stdout and stderr.
func (u *user) start(args ...string) *daemon {
	reader, writer := u.pipe()
	d := u.launch(writer, writer, args...)
	d.lines = bufio.NewScanner(reader)
	return d
}

func onLoopback(args ...string) []string {
	return append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)
}

func (u *user) serve(args ...string) *daemon {
	u.t.Helper()
	d := u.start(onLoopback(args...)...)
	d.await(`"message":"serving"`)
	return d
}

// await returns the first match of a pattern in all of the output.
func (d *daemon) await(pattern string) []string {
	d.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for !wanted.MatchString(d.output) {
		if !d.lines.Scan() {
			d.t.Fatalf("it ended without saying %s:\n%s", pattern, d.output)
		}
		d.output += d.lines.Text() + "\n"
	}
	return wanted.FindStringSubmatch(d.output)
}

func (d *daemon) signal(signal syscall.Signal) { must(d.t, d.process.Process.Signal(signal)) }

func (d *daemon) wantExit(code int) {
	d.t.Helper()
	_ = d.process.Wait() // the exit code tells
	if d.process.ProcessState.ExitCode() != code {
		d.t.Errorf("got %v, want the exit code %d:\n%s", d.process.ProcessState, code, d.output)
	}
}

func (d *daemon) terminate() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	d.wantExit(0)
}

// kept is the state folder, from a user's home.
const kept = "state/ghostfire/"

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

func (u *user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.path(name))
	must(u.t, err)
	return string(content)
}

// files returns all that is in the user's home, by path. A folder has no content.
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

// playBriefly returns once a bot has been in a game for some ticks.
func (u *user) playBriefly(invite string) {
	u.t.Helper()
	u.run("join", strings.TrimSpace(invite), "--headless", "--bot", "--duration", "200ms").wantOK(u.t)
}
