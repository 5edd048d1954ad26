package record

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"ghostfire/internal/logging"
)

// fileMode keeps recordings private, because they hold room names, and a room's name lets a guest into it.
const fileMode = 0o600

// target is the path of a new recording, with the options that say what happens to a file that is already there.
type target struct {
	path string
	Options
}

func (t target) compressed() bool { return strings.HasSuffix(strings.ToLower(t.path), ".gz") }

// check reports what would make open fail, without changing anything on disk.
func (t target) check() error {
	info, err := os.Stat(t.path)
	regular := err == nil && info.Mode().IsRegular()
	if err == nil && !t.Overwrite && (!t.Rotate || !regular) {
		return fmt.Errorf("%s exists: choose another name, or give --overwrite to replace an earlier recording", t.path)
	}
	if !regular {
		return cannotRecord(logging.CheckWritable(t.path))
	}
	file, err := t.openLocked(0)
	if err != nil {
		return err
	}
	_ = file.Close() // nothing was written
	if t.Rotate {
		return cannotRecord(logging.CheckCreatable(t.path))
	}
	return nil
}

func cannotRecord(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot record: %w", err)
}

// openedFile is the empty file of a new recording.
type openedFile struct {
	io.WriteCloser
	space   int64  // how many bytes may be written before Options.Limit is reached
	earlier string // the new name of the recording that was rotated, or ""
}

// open creates or empties the file, after rotating an earlier recording if Options.Rotate is set.
func (t target) open() (opened openedFile, err error) {
	opened.space = math.MaxInt64
	if t.Limit > 0 {
		opened.space = t.Limit
	}
	if t.Rotate {
		opened.space -= t.earlierBytes()
		if opened.space <= 0 {
			return opened, ErrLimit
		}
		if opened.earlier, err = t.rotate(); err != nil {
			return opened, err
		}
	}
	flags := os.O_CREATE
	if !t.Overwrite && !t.Rotate {
		flags |= os.O_EXCL
	}
	file, err := t.openLocked(flags)
	if err != nil {
		return opened, err
	}
	opened.WriteCloser = file
	if !isRegular(file) {
		return opened, nil
	}
	_ = file.Chmod(fileMode) // some file systems have no modes
	if err := file.Truncate(0); err != nil {
		_ = file.Close()
		return opened, cannotRecord(err)
	}
	return opened, nil
}

// splitPath splits "logs/game.jsonl.gz" into "logs/", "game" and ".jsonl.gz".
func (t target) splitPath() (folder, stem, extension string) {
	folder, name := filepath.Split(t.path)
	stem, _, _ = strings.Cut(name, ".")
	return folder, stem, name[len(stem):]
}

// earlierBytes returns the total size of the file at the path and of the files that rotate has renamed.
func (t target) earlierBytes() (total int64) {
	folder, stem, extension := t.splitPath()
	entries, _ := os.ReadDir(folder + ".") // check has reported a folder that is unusable
	for _, entry := range entries {
		number, hasStem := strings.CutPrefix(entry.Name(), stem)
		number, hasExtension := strings.CutSuffix(number, extension)
		if !hasStem || !hasExtension || !rotationNumber.MatchString(number) {
			continue
		}
		if info, err := os.Stat(folder + entry.Name()); err == nil {
			total += info.Size()
		}
	}
	return total
}

var rotationNumber = regexp.MustCompile(`^(\.\d+)?$`)

// rotate renames game.jsonl.gz to game.1.jsonl.gz, or to the first such name that is free, and returns that name.
// It returns "" if there is no recording to keep.
func (t target) rotate() (string, error) {
	if info, err := os.Stat(t.path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return "", nil //nolint:nilerr // opening the path reports the error
	}
	old, err := t.openLocked(0)
	if err != nil {
		return "", err
	}
	_ = old.Chmod(fileMode) // earlier versions made recordings readable by all
	_ = old.Close()         // Windows cannot rename an open file
	folder, stem, extension := t.splitPath()
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s%s.%d%s", folder, stem, n, extension)
		if _, err := os.Lstat(name); err != nil {
			return name, cannotRecord(os.Rename(t.path, name))
		}
	}
}

// openLocked opens the file for writing, and keeps other recorders out until the file is closed or the process ends.
func (t target) openLocked(flags int) (*os.File, error) {
	file, err := os.OpenFile(t.path, os.O_WRONLY|flags, fileMode)
	if err != nil {
		return nil, cannotRecord(err)
	}
	if isRegular(file) && lockedElsewhere(file) {
		_ = file.Close()
		return nil, fmt.Errorf("another process is recording to %s: choose another name", t.path)
	}
	return file, nil
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
