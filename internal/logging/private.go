package logging

import (
	"fmt"
	"os"
)

// openPrivate opens a file for appending, and takes away any rights that others have to it.
// It refuses whatever someone else could have put in its place, to read it or to have another file spoilt.
func openPrivate(path string) (*os.File, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a link, a folder or a device: name a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|noSurprises, 0o600)
	if err != nil {
		return nil, err
	}
	if err := makePrivate(file); err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	return file, nil
}
