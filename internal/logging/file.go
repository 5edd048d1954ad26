package logging

import (
	"os"
	"sync/atomic"
)

// file appends to a path. Only its queue's goroutine writes, and opens it, since opening a pipe may wait.
type file struct {
	path  string
	stale atomic.Bool // the path may name another file by now
	open  atomic.Pointer[os.File]
}

func (f *file) Write(line []byte) (int, error) {
	if f.stale.Swap(false) {
		f.close()
	}
	if f.open.Load() == nil {
		opened, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return 0, err
		}
		f.open.Store(opened)
	}
	if len(line) == 0 {
		return 0, nil
	}
	return f.open.Load().Write(line)
}

func (f *file) close() {
	if open := f.open.Swap(nil); open != nil {
		_ = open.Close() // each line went out as it was written
	}
}
