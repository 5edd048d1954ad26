package record

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lockedElsewhere tries to lock a file. A lock here bars readers too, so it is on a byte far beyond the end.
func lockedElsewhere(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
