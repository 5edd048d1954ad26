// Package secretfile replaces files in one step, with ones that only their owner can read.
// A folder that has to be made for one is open to its owner only.
package secretfile

import (
	"errors"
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
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".new-*") // mode 0600
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, flush(draft), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}
