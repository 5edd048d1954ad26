// Package statefile stores what must outlive a process: a host's keys and scores,
// the invites of running hosts, and the tokens of seats.
//
// Every file is readable only by its owner, and is replaced by writing a temporary
// file and renaming it, so a crash leaves either the old file or the new file.
// Processes coordinate through file locks, which end when a process dies.
package statefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/adrg/xdg"
)

const homeVariable = "XDG_STATE_HOME"

// maxFileBytes is far more than any state file needs.
const maxFileBytes = 1 << 20

// Folder is the path of a state folder. The folder need not exist yet.
type Folder string

// DefaultFolder returns the program's folder under XDG_STATE_HOME. A relative XDG_STATE_HOME is an
// error. The XDG standard says to ignore it, but that would silently select another host's folder.
func DefaultFolder(program string) (Folder, error) {
	home := os.Getenv(homeVariable)
	// Package xdg expands these prefixes to the home folder.
	expanded := strings.HasPrefix(home, "~") || strings.HasPrefix(home, "$HOME") || strings.HasPrefix(home, "%USERPROFILE%")
	if home != "" && !expanded && !filepath.IsAbs(home) {
		return "", fmt.Errorf("%s is %q: it must be an absolute path", homeVariable, home)
	}
	if !filepath.IsAbs(home) {
		home = xdg.StateHome // read once at start-up, so it would miss a value that a test sets
	}
	return Folder(filepath.Join(home, program)), nil
}

// FolderForKeys is like DefaultFolder, but also rejects an XDG_STATE_HOME that is set and
// empty. A script with a missing value must not share or replace another host's keys.
func FolderForKeys(program string) (Folder, error) {
	if home, set := os.LookupEnv(homeVariable); set && home == "" {
		return "", fmt.Errorf("%s is empty: give it an absolute path, or unset it", homeVariable)
	}
	return DefaultFolder(program)
}

// Path returns the path of a file in the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// Resolve makes a path absolute and follows its symlinks, so that all paths to one
// file compare equal. If the file does not exist, only its folder is resolved.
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

// IsPrivate reports whether only its owner has access to the file at path.
// On Windows, where mode bits do not tell, any file that exists counts as private.
func IsPrivate(path string) bool {
	const groupAndOthers = 0o077
	info, err := os.Stat(path)
	return err == nil && (runtime.GOOS == "windows" || info.Mode().Perm()&groupAndOthers == 0)
}

// Read returns the content of the regular file at path, or nil if nothing is
// there. A symlink to a missing file is an error: the file may be on a volume
// that is not mounted, and the caller must not make a new file in its place.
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
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return os.ReadFile(path)
}

// Write replaces one file. It is an Update with a single file.
func Write(path string, content []byte) error {
	var u Update
	defer u.Discard()
	if err := u.Add(path, content); err != nil {
		return err
	}
	return u.Commit()
}

// Update replaces several files, or none of them. The zero value is ready to use.
// Always call Discard when done with it.
type Update struct{ files []stagedFile }

// stagedFile is a temporary file that waits to be renamed to path.
type stagedFile struct {
	path, temporary string
	previous        []byte // the content at path before the update; nil if there was no file
}

// Add writes content to a temporary file, which Commit will rename to path, or to
// its target if path is a symlink. Missing folders are created. If the file has that
// content already and is private, Add does nothing, so that a host can restart on a full disk.
func (u *Update) Add(path string, content []byte) error {
	previous, err := Read(path)
	if err != nil || bytes.Equal(previous, content) && IsPrivate(path) {
		return err
	}
	path = Resolve(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*") // mode 0600
	if err != nil {
		return err
	}
	u.files = append(u.files, stagedFile{path, file.Name(), previous})
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// Commit renames the files into place, in the order of their Add calls.
// If a rename fails, Commit restores the files that it has already replaced.
func (u *Update) Commit() error {
	for i, file := range u.files {
		if err := os.Rename(file.temporary, file.path); err != nil {
			for _, replaced := range slices.Backward(u.files[:i]) {
				err = errors.Join(err, replaced.restore())
			}
			return err
		}
	}
	return nil
}

// restore puts back what was at the file's path before the update.
func (f stagedFile) restore() error {
	if f.previous == nil {
		return os.Remove(f.path)
	}
	return Write(f.path, f.previous)
}

// Discard deletes the temporary files that have not been committed.
func (u *Update) Discard() {
	for _, file := range u.files {
		_ = os.Remove(file.temporary) // it is gone if it was committed
	}
}
