package statefile

import (
	"bytes"
	"errors"
	"os"
	"slices"

	"ghostfire/transport/secretfile"
)

// Update changes several files, or none. It is ready at its zero value.
type Update struct{ steps []step }

type step struct {
	path   string
	draft  *secretfile.Draft
	before []byte // nil if there was no file
}

// Write prepares to replace a file, or a symlink's target, with a file that only its owner can read.
// It does nothing if the file is right already, so that a restart works on a full disk.
func (u *Update) Write(path string, content []byte) error {
	before, err := Read(path)
	if err != nil || bytes.Equal(before, content) && IsPrivate(path) {
		return err
	}
	path = Resolve(path)
	draft, err := secretfile.NewDraft(path, content)
	if err != nil {
		return err
	}
	u.steps = append(u.steps, step{path, draft, before})
	return nil
}

// Commit makes the changes in their order. If one fails, it takes back those before it.
func (u *Update) Commit() error {
	for i, s := range u.steps {
		if err := s.draft.Commit(); err != nil {
			for _, done := range slices.Backward(u.steps[:i]) {
				err = errors.Join(err, done.revert())
			}
			return err
		}
	}
	return nil
}

func (s step) revert() error {
	if s.before != nil {
		return secretfile.WriteDurably(s.path, s.before)
	}
	return os.Remove(s.path)
}

// Discard deletes whatever was prepared and not committed.
func (u *Update) Discard() {
	for _, s := range slices.Backward(u.steps) {
		s.draft.Discard()
	}
}
