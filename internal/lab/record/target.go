package record

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ghostfire/internal/lab/outlet"
)

// Existing says what becomes of a file that has a new recording's name. One that is being recorded is never touched.
type Existing int

// What may become of it.
const (
	Refuse   Existing = iota
	Replace           // whatever it holds
	SetAside          // under a numbered name, if it is a recording
)

// target is where a recording will go.
type target struct {
	path     string
	existing Existing
}

func (t target) compressed() bool { return strings.HasSuffix(strings.ToLower(t.path), ".gz") }

// check finds what would make open fail, and changes nothing.
func (t target) check() error {
	info, err := os.Stat(t.path)
	if err == nil && info.Mode().IsRegular() {
		return t.checkRegular(info.Size())
	}
	if err == nil && t.existing != Replace {
		return t.errExists()
	}
	return cannotRecord(outlet.CheckFile(t.path))
}

func (t target) checkRegular(size int64) error {
	if t.existing == Refuse {
		return t.errExists()
	}
	file, err := t.openLocked(0)
	if err != nil {
		return err
	}
	_ = file.Close() // nothing was written
	if t.existing == Replace {
		return nil
	}
	if size > 0 && !isRecording(t.path, size) {
		return t.errExists()
	}
	return cannotRecord(outlet.CheckFolderOf(t.path))
}

func isRecording(path string, size int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	r := Recording{size: size}
	return !errors.Is(r.readHeader(newInput(file, size)), errNotARecording)
}

func (t target) errExists() error {
	return fmt.Errorf("%s exists: choose another name, or give --overwrite to replace it", t.path)
}

func cannotRecord(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot record: %w", err)
}

// open returns the empty file, and the new name of the one that it has set aside, if any.
func (t target) open() (file io.WriteCloser, earlier string, err error) {
	if t.existing == Replace {
		file, err = t.replace()
		return file, "", err
	}
	if t.existing == SetAside {
		earlier, err = t.setAside()
		if err != nil {
			return nil, "", err
		}
	}
	file, err = t.openLocked(os.O_CREATE | os.O_EXCL)
	return file, earlier, err
}

func (t target) replace() (*os.File, error) {
	file, err := t.openLocked(os.O_CREATE)
	if err != nil || !isRegular(file) {
		return file, err
	}
	if err := file.Truncate(0); err != nil {
		_ = file.Close()
		return nil, cannotRecord(err)
	}
	return file, nil
}

// setAside renames game.jsonl.gz to game.1.jsonl.gz, or to the first such name that is free.
func (t target) setAside() (string, error) {
	old, err := t.openLocked(0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	_ = old.Close() // Windows renames no open file
	folder, name := filepath.Split(t.path)
	stem, _, _ := strings.Cut(name, ".")
	for n := 1; ; n++ {
		free := fmt.Sprintf("%s%s.%d%s", folder, stem, n, name[len(stem):])
		if _, err := os.Lstat(free); err != nil {
			return free, cannotRecord(os.Rename(t.path, free))
		}
	}
}

// openLocked keeps other recorders out for as long as the file is open, however the process ends.
func (t target) openLocked(flags int) (*os.File, error) {
	file, err := os.OpenFile(t.path, os.O_WRONLY|flags, 0o666)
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
