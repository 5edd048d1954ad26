package statefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockSuffix       = ".lock"
	lockPollInterval = 10 * time.Millisecond
	editTimeout      = 2 * time.Second  // far longer than another process takes to edit a file
	startTimeout     = 10 * time.Second // far longer than another host takes to start
)

// newLock returns the unlocked lock that guards path, and creates its folder.
func newLock(path string) *flock.Flock {
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // if this fails, so does locking
	return flock.New(path+lockSuffix, flock.SetPermissions(0o600))
}

// waitForLock polls for a file lock until it has the lock or the timeout has passed. Pass the lock's
// TryLockContext method for an exclusive lock, or TryRLockContext for a shared lock. The path is only for the error.
func waitForLock(path string, tryLock func(context.Context, time.Duration) (bool, error), timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_, err := tryLock(ctx, lockPollInterval)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process has held %s for %v", path, timeout)
	}
	return err
}

// Edit replaces the named file with what change returns, and locks out other editors meanwhile.
// Change receives the file's content, or nil if there is no file. Readers need no lock.
func (f Folder) Edit(name string, change func(content []byte) ([]byte, error)) error {
	// The lock file is never deleted, or two processes could each lock a different file of that name.
	lock := newLock(f.Path("." + name))
	if err := waitForLock(lock.Path(), lock.TryLockContext, editTimeout); err != nil {
		return err
	}
	defer lock.Close()
	content, err := Read(f.Path(name))
	if err != nil {
		return err
	}
	content, err = change(content)
	if err != nil {
		return err
	}
	return Write(f.Path(name), content)
}

// KeyLock stops one host from replacing the keys that another running host uses.
// The first host on a folder holds the lock exclusively while it starts, and may
// write the keys. Then all running hosts share the lock.
type KeyLock struct {
	// Exclusive reports whether no other host was using the keys, so that they may be replaced.
	Exclusive bool

	lock    *flock.Flock
	created []string // the lock file and the folders that were made for it, deepest first
}

// LockKeys takes the folder's key lock. If another host is starting, LockKeys waits for it.
// If the folder cannot be written, nobody can replace the keys and nothing is locked.
func (f Folder) LockKeys() (*KeyLock, error) {
	path := f.Path(".keys")
	l := &KeyLock{created: missingPaths(path + lockSuffix)}
	l.lock = newLock(path)
	locked, err := l.lock.TryLock()
	l.Exclusive = locked || err != nil
	if l.Exclusive {
		return l, nil
	}
	return l, l.lockShared()
}

// Share turns an exclusive lock into a shared lock. Call it once the keys are saved.
func (l *KeyLock) Share() error {
	if !l.lock.Locked() {
		return nil
	}
	_ = l.lock.Unlock() // if this fails, so does lockShared
	return l.lockShared()
}

// lockShared waits until no host holds the lock exclusively, and then takes it shared.
func (l *KeyLock) lockShared() error {
	l.created = nil // other hosts may use the lock file from now on
	return waitForLock(l.lock.Path(), l.lock.TryRLockContext, startTimeout)
}

// Release gives the lock up. If the lock was never shared, the host has failed
// to start, and Release deletes the file and the folders that LockKeys created.
func (l *KeyLock) Release() {
	_ = l.lock.Unlock() // the lock ends with the process anyway
	for _, path := range l.created {
		_ = os.Remove(path) // a folder that is not empty stays
	}
}

// missingPaths returns those of path and its parent folders that do not exist, deepest first.
func missingPaths(path string) []string {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return nil
	}
	return append([]string{path}, missingPaths(filepath.Dir(path))...)
}
