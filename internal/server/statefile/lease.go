package statefile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"ghostfire/transport/secretfile"
)

const (
	// startWait is far longer than another host takes to start, while it has the keys to itself.
	startWait = 10 * time.Second
	lockPoll  = 10 * time.Millisecond
)

// Lease tells other hosts on a folder that a file is in use. It ends with the process, however that ends.
// Where the folder cannot be written there is no lock, and nothing in it that a host could spoil.
type Lease struct {
	// Alone says that no other running host had the lease.
	Alone bool

	lock   *flock.Flock // nil if there is none
	unmake func()       // deletes what was made for the lock
}

// lease tries to be the only holder of a lock file.
func (f Folder) lease(name string) *Lease {
	unmakeFolder, err := secretfile.MakeFolder(f.Path())
	if err != nil {
		return &Lease{Alone: true}
	}
	path := f.Path(name + lockSuffix)
	_, missing := os.Stat(path)
	lock := flock.New(path, flock.SetPermissions(0o600))
	alone, err := lock.TryLock()
	if err != nil {
		unmakeFolder()
		return &Lease{Alone: true}
	}
	return &Lease{Alone: alone, lock: lock, unmake: func() {
		if alone && missing != nil {
			_ = os.Remove(path)
			unmakeFolder()
		}
	}}
}

// LeaseFile is for a file, in any folder, that one host at a time may write.
func (f Folder) LeaseFile(path string) *Lease {
	digest := sha256.Sum256([]byte(Resolve(path)))
	return f.lease(fmt.Sprintf(".file-%x", digest[:8]))
}

// LeaseKeys is for the kept keys, which hosts may share. A host that is alone may replace them,
// and others wait here until it has called Share.
func (f Folder) LeaseKeys() (*Lease, error) {
	l := f.lease(".keys")
	if l.Alone {
		return l, nil
	}
	return l, l.Share()
}

// Share lets other hosts read the keys, and keeps them from being replaced.
func (l *Lease) Share() error {
	if l.lock == nil || l.lock.RLocked() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), startWait)
	defer cancel()
	_ = l.lock.Unlock() // the next call fails if this did
	if _, err := l.lock.TryRLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("another host is stuck in its start, and holds %s: %w", l.lock.Path(), err)
	}
	l.unmake = func() {} // others may hold the same file from now on
	return nil
}

// Release ends the lease. Unless it was shared, the folder is left as it was found.
func (l *Lease) Release() {
	if l.lock != nil {
		_ = l.lock.Unlock() // it ends with the process anyway
		l.unmake()
	}
}

// Resolve returns one spelling for all paths of a file, as far as its folder exists.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}
