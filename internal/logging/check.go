package logging

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckWritable reports whether a file could be written, and neither makes nor changes it.
func CheckWritable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return CheckCreatable(path)
	case err != nil:
		return err
	case info.Mode()&fs.ModeNamedPipe != 0:
		return nil // to open it would wait for a reader, and to close it would end that reader
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// CheckCreatable reports whether a new file could be made at a path.
func CheckCreatable(path string) error {
	probe, err := os.CreateTemp(filepath.Dir(path), ".probe-*")
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
