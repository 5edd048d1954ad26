//go:build unix

package via

import "syscall"

// withoutTerminal gives a process a session of its own, in which it cannot open /dev/tty.
func withoutTerminal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
