package statefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	path := f.Path(name)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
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
	return secretfile.WriteDurably(f.Path(name), after)
}
