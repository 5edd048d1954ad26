package logging

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"ghostfire/transport"
)

// MaxQlogs is far more connections than a load test makes. It keeps strangers' handshakes from making files without end.
const MaxQlogs = 10_000

// TapFiles is ready at its zero value, with nothing tapped.
type TapFiles struct {
	Tap transport.Tap

	keyFile     io.Closer
	keys, qlogs *AsyncWriter
}

// OpenKeyLog appends to a file, which it makes its owner's alone.
func (f *TapFiles) OpenKeyLog(path string) error {
	file, err := openPrivate(path)
	if err != nil {
		return err
	}
	f.keyFile = file
	f.keys = NewAsyncWriter(file)
	f.Tap.KeyLog = f.keys
	return nil
}

// OpenQlogs makes a folder if it is missing, and puts a file in it for each connection.
func (f *TapFiles) OpenQlogs(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	if err := CheckCreatable(filepath.Join(path, "*.sqlog")); err != nil {
		return err
	}
	f.qlogs = NewAsyncWriter(folder(path))
	var opened atomic.Int64
	f.Tap.Qlog = func(name string) func([]byte) {
		if opened.Add(1) > MaxQlogs {
			return nil
		}
		return func(records []byte) { fmt.Fprintf(f.qlogs, "%s\n%s", name, records) }
	}
	return nil
}

// folder takes a file's name on a line, and then what to append to that file. So one queue serves all, and none stays open.
type folder string

func (f folder) Write(entry []byte) (int, error) {
	name, records, _ := bytes.Cut(entry, []byte{'\n'})
	file, err := openPrivate(filepath.Join(string(f), string(name)))
	if err != nil {
		return 0, err
	}
	_, err = file.Write(records)
	return len(entry), errors.Join(err, file.Close())
}

// Close waits briefly for the disk, and says which file is not whole. Call it once the connections have ended.
func (f *TapFiles) Close() error {
	err := errors.Join(drain("the key log", f.keys), drain("the qlog", f.qlogs))
	if f.keyFile != nil {
		_ = f.keyFile.Close() // each line went out as it was written
	}
	return err
}

func drain(what string, queue *AsyncWriter) error {
	if queue == nil {
		return nil
	}
	defer queue.Close()
	lost := queue.Flush() + queue.Dropped()
	if err := queue.Err(); err != nil {
		return fmt.Errorf("%s is incomplete: %w", what, err)
	}
	if lost > 0 {
		return fmt.Errorf("%s is incomplete: the disk fell behind", what)
	}
	return nil
}
