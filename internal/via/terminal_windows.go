package via

import "syscall"

// createNoWindow is CREATE_NO_WINDOW, which package syscall lacks.
const createNoWindow = 0x08000000

// withoutTerminal keeps a process off this one's console.
func withoutTerminal() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: createNoWindow}
}
