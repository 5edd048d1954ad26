//go:build unix

package logging

import (
	"fmt"
	"os"
	"syscall"
)

// noSurprises keeps a link or a pipe that appears after the check from being followed or waited for.
const noSurprises = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

func makePrivate(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	switch stat := info.Sys().(*syscall.Stat_t); {
	case int(stat.Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user", file.Name())
	case stat.Nlink > 1:
		return fmt.Errorf("%s has a second name, as a hard link", file.Name())
	}
	return file.Chmod(0o600)
}
