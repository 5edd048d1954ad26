package lab

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// withoutTerminal keeps a process off this process's console.
var withoutTerminal = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
