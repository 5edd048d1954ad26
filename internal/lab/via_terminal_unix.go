//go:build unix

package lab

import "syscall"

// withoutTerminal gives a process its own session, in which it cannot open /dev/tty.
var withoutTerminal = &syscall.SysProcAttr{Setsid: true}
