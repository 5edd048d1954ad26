package statefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"ghostfire/transport/secretfile"
)

// Update changes several files, or none. It is ready at its zero value.
type Update struct{ steps []step }

type step struct {
	path    string
	draft   *secretfile.Draft // nil deletes the file
	before  []byte
	existed bool
}

// Write prepares to replace a file with one that only its owner can read.
func (u *Update) Write(path string, content []byte) error {
	s, err := newStep(path)
	if err != nil {
		return err
	}
	s.draft, err = secretfile.NewDraft(path, content)
	if err != nil {
		return err
	}
	u.steps = append(u.steps, s)
	return nil
}

// Delete prepares to delete a file, if it is there.
func (u *Update) Delete(path string) error {
	s, err := newStep(path)
	if s.existed {
		u.steps = append(u.steps, s)
	}
	return err
}

func newStep(path string) (step, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return step{}, fmt.Errorf("%s is not a regular file", path)
	}
	before, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return step{path: path}, nil
	}
	return step{path: path, before: before, existed: err == nil}, err
}

// Commit makes the changes in their order. If one fails, it takes back those before it.
func (u *Update) Commit() error {
	for i, s := range u.steps {
		if err := s.apply(); err != nil {
			for _, done := range slices.Backward(u.steps[:i]) {
				err = errors.Join(err, done.revert())
			}
			return err
		}
	}
	return nil
}

func (s step) apply() error {
	if s.draft == nil {
		return os.Remove(s.path)
	}
	return s.draft.Commit()
}

func (s step) revert() error {
	if s.existed {
		return secretfile.WriteDurably(s.path, s.before)
	}
	return os.Remove(s.path)
}

// Discard deletes whatever was prepared and not committed.
func (u *Update) Discard() {
	for _, s := range slices.Backward(u.steps) {
		if s.draft != nil {
			s.draft.Discard()
		}
	}
}
