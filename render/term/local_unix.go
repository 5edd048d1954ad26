//go:build unix

package term

import (
	"context"
	"os"
	"os/signal"
	"time"

	"github.com/gdamore/tcell/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

func localDevice() (tcell.Tty, Capabilities, error) {
	device, err := tcell.NewDevTty()
	if err != nil {
		device, err = tcell.NewStdIoTty() // `su -c` leaves a process without /dev/tty
	}
	return localTty{device}, Detect(os.Getenv("TERM"), os.Environ()), err
}

// localTty takes a terminal that reports no size for 80x24. tcell guesses 25 rows, one more than most have.
type localTty struct{ tcell.Tty }

func (t localTty) WindowSize() (tcell.WindowSize, error) {
	size, err := t.Tty.WindowSize()
	if _, rows, sizeErr := term.GetSize(unix.Stdout); sizeErr == nil && rows == 0 && os.Getenv("LINES") == "" {
		size.Height = 24
	}
	return size, err
}

// localJobControl returns nil if no shell started this process as a job, as
// under `ssh -t HOST ghostfire`: nobody would be there to continue it.
func localJobControl() jobControl {
	session, _ := unix.Getsid(0)
	group, _ := unix.Getpgid(0)
	if session == group {
		return nil
	}
	return shellJob{group, make(chan os.Signal, 1)}
}

type shellJob struct {
	group     int
	continues chan os.Signal
}

func (j shellJob) watch() (stops, continues <-chan os.Signal, cancel func()) {
	requests := make(chan os.Signal, 1)
	signal.Notify(requests, unix.SIGTSTP)
	signal.Notify(j.continues, unix.SIGCONT)
	return requests, j.continues, func() {
		signal.Stop(requests)
		signal.Stop(j.continues)
	}
}

func (j shellJob) stop(ctx context.Context, wholeJob bool) {
	target := os.Getpid()
	if wholeJob {
		target = -j.group // under `go run`, the shell waits for the parent
	}
	// Go cannot give SIGTSTP its default action back.
	if unix.Kill(target, unix.SIGSTOP) != nil {
		return
	}
	select {
	case <-j.continues:
	case <-ctx.Done():
	}
	const foregroundPoll = 100 * time.Millisecond // after bg, a shell need not signal the fg that follows
	for ctx.Err() == nil && j.inBackground() {
		time.Sleep(foregroundPoll)
	}
}

func (j shellJob) inBackground() bool {
	foreground, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && foreground != j.group
}
