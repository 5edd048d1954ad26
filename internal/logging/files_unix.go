//go:build unix

package logging

import (
	"fmt"
	"os"
	"syscall"
)

// noFollowFlags guard against a link or a pipe that appears between the check of a path and its opening.
const noFollowFlags = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

// makePrivate sets mode 0600, unless another user owns the file or it has a second hard link.
func makePrivate(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	switch stat := info.Sys().(*syscall.Stat_t); {
	case int(stat.Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user", file.Name())
	case stat.Nlink > 1:
		return fmt.Errorf("%s has more than one hard link", file.Name())
	}
	return file.Chmod(0o600)
}
