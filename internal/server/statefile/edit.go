package statefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"ghostfire/transport/secretfile"
)

const (
	// editWait is far longer than another process takes to edit a file.
	editWait = 2 * time.Second
	// maxFile is far more than any file in the folder holds.
	maxFile = 1 << 20
)

// Read returns a file's content, or nil if there is no such file. It waits for no lock, since files are replaced in one step.
func (f Folder) Read(name string) ([]byte, error) {
	return Read(f.Path(name))
}

// Read returns the content of the regular file at path, or nil if nothing is
// there. A symlink to a missing file is an error: the file may be on a volume
// that is not mounted, and the caller must not make a new one.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if target, err := os.Readlink(path); err == nil {
			return nil, fmt.Errorf("%s is a symlink to %s, which does not exist: restore that file, or delete the symlink", path, target)
		}
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}

// IsPrivate reports whether only its owner has access to the file at path.
// On Windows, where mode bits do not tell, any file that exists counts as private.
func IsPrivate(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (runtime.GOOS == "windows" || info.Mode().Perm()&0o077 == 0)
}

// Edit replaces a file with what change makes of it, while no other process can. Change is given
// what Read returns. After an error, or a crash, the file is whole: the old one or the new.
func (f Folder) Edit(name string, change func(before []byte) ([]byte, error)) error {
	if _, err := secretfile.MakeFolder(f.Path()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), editWait)
	defer cancel()
	// The lock's file stays: were it deleted, two processes could each lock one of that name.
	lock := flock.New(f.Path("."+name+lockSuffix), flock.SetPermissions(0o600))
	_, err := lock.TryLockContext(ctx, lockPoll)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process has held %s for %v", lock.Path(), editWait)
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	before, err := f.Read(name)
	if err != nil {
		return err
	}
	after, err := change(before)
	if err != nil {
		return err
	}
	return secretfile.WriteDurably(Resolve(f.Path(name)), after)
}
