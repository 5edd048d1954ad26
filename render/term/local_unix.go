//go:build unix

package term

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"time"

	"github.com/gdamore/tcell/v2"
	"golang.org/x/sys/unix"
)

// openTty opens the process's terminal device, detects its capabilities, and sets up job control.
func (t *Terminal) openTty() (err error) {
	t.capabilities = Detect(os.Getenv("TERM"), os.Environ())
	t.tty, err = tcell.NewDevTty()
	if err != nil {
		t.tty, err = tcell.NewStdIoTty() // `su -c` leaves a process without /dev/tty
	}
	if err == nil {
		t.job.watch()
	}
	return err
}

// watch sets up job control (Ctrl-Z and fg) for the life of the process: it subscribes to the stop and continue
// signals, and sets j.suspend to a function that stops the process until it is in the foreground again. It does nothing
// if no shell started the process, as under `ssh -t HOST ghostfire`, because nobody could continue a stopped process
// there.
func (j *shellJob) watch() {
	session, _ := unix.Getsid(0)
	group, _ := unix.Getpgid(0)
	if session == group { // a shell with job control would have given the process a group of its own
		return
	}
	j.stops = make(chan os.Signal, 1)
	j.continues = make(chan os.Signal, 1)
	signal.Notify(j.stops, unix.SIGTSTP)
	signal.Notify(j.continues, unix.SIGCONT)
	j.suspend = func(ctx context.Context, wholeJob bool) {
		target := os.Getpid()
		if wholeJob {
			target = -group // a negative pid is a process group; under `go run`, the shell waits for the parent process
		}
		// Go cannot restore the default action of SIGTSTP, so send SIGSTOP.
		if unix.Kill(target, unix.SIGSTOP) != nil {
			return
		}
		select {
		case <-j.continues:
		case <-ctx.Done():
		}
		const pollInterval = 100 * time.Millisecond // after bg, a shell may send no signal for fg
		for ctx.Err() == nil && inBackground(group) {
			time.Sleep(pollInterval)
		}
	}
}

// inBackground reports whether another process group owns the terminal.
func inBackground(group int) bool {
	foreground, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && foreground != group
}

// guardScript exits when it reads a line. If its input ends first, the program has died, and the script writes
// its argument to the terminal. It also turns raw mode off, unless the user's shell has already changed the mode.
const guardScript = `trap '' TTOU
raw=$(stty -g <&3)
read -r line && exit
[ "$(stty -g <&3)" = "$raw" ] && stty sane <&3
printf %s "$1" >&3`

// startGuard starts a shell process that writes the restore sequence to the terminal if this
// process is killed. It returns a function that stops the guard, or nil if the guard did not start.
func startGuard(restore string) (stop func()) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "terminal-guard", restore)
	guard.ExtraFiles = []*os.File{os.Stdout}
	guard.SysProcAttr = &unix.SysProcAttr{Setpgid: true} // so that signals to the job miss the guard
	stdin, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil {
		return nil
	}
	return func() {
		_, _ = io.WriteString(stdin, "\n") // fails only if the guard has already exited
		go func() { _ = guard.Wait() }()
	}
}
