//go:build unix

package term

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

// guardScript waits for a line. If its input ends first, the program has died, and it writes its
// argument to the terminal. It leaves the raw mode too, unless the user's shell has set its own by then.
const guardScript = `trap '' TTOU
raw=$(stty -g <&3)
read -r line && exit
[ "$(stty -g <&3)" = "$raw" ] && stty sane <&3
printf %s "$1" >&3`

// startGuard starts a process that outlives a kill -9 of this one, to write a rescue to its
// terminal. It returns what dismisses the guard, or nil if there can be none.
func startGuard(rescue string) (dismiss func()) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "terminal-guard", rescue)
	guard.ExtraFiles = []*os.File{os.Stdout}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a signal to the job passes it by
	lifeline, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil {
		return nil
	}
	return func() {
		_, _ = io.WriteString(lifeline, "\n") // it fails only if the guard is gone already
		go func() { _ = guard.Wait() }()
	}
}
