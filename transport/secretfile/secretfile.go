// Package secretfile replaces files in one step, with ones that only their owner can read.
// A folder that has to be made for one is open to its owner only.
package secretfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write does not wait for the disk. It suits what a later run can make again.
func Write(path string, content []byte) error {
	return replace(path, content, func(*os.File) error { return nil })
}

// WriteDurably has the content on the disk before it takes the old one's place. It suits keys.
func WriteDurably(path string, content []byte) error { return replace(path, content, (*os.File).Sync) }

func replace(path string, content []byte, flush func(*os.File) error) error {
	draft, err := newDraft(path, content, flush)
	if err != nil {
		return err
	}
	defer draft.Discard()
	return draft.Commit()
}

// Draft is a file that is on the disk, and has yet to take its place.
type Draft struct {
	path, temporary string
	unmakeFolder    func()
}

// NewDraft does all of WriteDurably but the last step.
func NewDraft(path string, content []byte) (*Draft, error) {
	return newDraft(path, content, (*os.File).Sync)
}

func newDraft(path string, content []byte, flush func(*os.File) error) (*Draft, error) {
	unmake, err := MakeFolder(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*") // mode 0600
	if err != nil {
		unmake()
		return nil, err
	}
	draft := &Draft{path: path, temporary: file.Name(), unmakeFolder: unmake}
	_, err = file.Write(content)
	if err := errors.Join(err, flush(file), file.Close()); err != nil {
		draft.Discard()
		return nil, err
	}
	return draft, nil
}

// Commit puts the draft in its place.
func (d *Draft) Commit() error { return os.Rename(d.temporary, d.path) }

// Discard deletes the draft and the folders that were made for it. After Commit it finds nothing to delete.
func (d *Draft) Discard() {
	_ = os.Remove(d.temporary)
	d.unmakeFolder()
}

// MakeFolder makes a folder and those above it. Unmake deletes the ones that it made, if they are empty.
func MakeFolder(path string) (unmake func(), err error) {
	var missing []string // the deepest first
	for folder := path; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, folder)
	}
	unmake = func() {
		for _, folder := range missing {
			_ = os.Remove(folder)
		}
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		unmake()
		return nil, err
	}
	return unmake, nil
}
