package logging

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckWritable returns an error if the file at path could not be written. It neither creates nor changes the file.
func CheckWritable(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return CheckCreatable(path)
	}
	// Opening a named pipe would wait for a reader, and closing it would end that reader's input.
	if err != nil || info.Mode()&fs.ModeNamedPipe != 0 {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// CheckCreatable returns an error if a new file could not be created in the folder of path.
func CheckCreatable(path string) error {
	probe, err := os.CreateTemp(filepath.Dir(path), ".probe-*")
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// appendPrivate appends data to a file that only its owner can read, and creates the file if necessary.
// It refuses a link or a file of another user, which someone could have planted to read the data or to damage another file.
func appendPrivate(path string, data []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a link, a folder or a device: name a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|noFollowFlags, 0o600)
	if err != nil {
		return err
	}
	if err = makePrivate(file); err == nil {
		_, err = file.Write(data)
	}
	return errors.Join(err, file.Close())
}
