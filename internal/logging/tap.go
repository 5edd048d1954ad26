package logging

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"ghostfire/transport"
)

// maxQlogs stops unauthenticated handshakes from creating files without end. A load test makes far fewer connections.
const maxQlogs = 10_000

// TapFiles writes the files that let outside tools inspect QUIC traffic: a TLS key log, and a folder of qlogs.
// A slow or broken disk loses data but delays no connection. The zero value writes nothing.
type TapFiles struct {
	Tap   transport.Tap
	async *AsyncWriter // nil until a file is opened
}

// OpenKeyLog creates a private file at path, and sets f.Tap so that connections append their TLS keys to it.
func (f *TapFiles) OpenKeyLog(path string) error {
	if err := appendPrivate(path, nil); err != nil {
		return err
	}
	f.start()
	f.Tap.KeyLog = writerFunc(func(line []byte) error {
		f.queueAppend(path, line)
		return nil
	})
	return nil
}

// OpenQlogs sets f.Tap so that each connection writes a qlog (QUIC's event log) in folder, up to maxQlogs files.
// It creates the folder if necessary.
func (f *TapFiles) OpenQlogs(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if err := CheckCreatable(filepath.Join(folder, "*.sqlog")); err != nil {
		return err
	}
	f.start()
	var opened atomic.Int64
	f.Tap.Qlog = func(name string) func([]byte) {
		if opened.Add(1) > maxQlogs {
			return nil
		}
		return func(records []byte) { f.queueAppend(filepath.Join(folder, name), records) }
	}
	return nil
}

// start starts the background writer unless it is running. Its jobs open their own files, so it has no output.
func (f *TapFiles) start() {
	if f.async == nil {
		f.async = NewAsyncWriter(nil)
	}
}

// queueAppend appends data to a file in the background. Each write opens the file again, so that many connections need no file descriptors.
func (f *TapFiles) queueAppend(path string, data []byte) {
	data = bytes.Clone(data)
	f.async.submit(func() error { return appendPrivate(path, data) })
}

// Close waits briefly for the disk, and returns an error if anything was lost. Call it after the connections have ended.
func (f *TapFiles) Close() error {
	if f.async == nil {
		return nil
	}
	defer f.async.Close()
	lost := f.async.Flush() + f.async.Dropped()
	err := f.async.Err()
	if err == nil && lost > 0 {
		err = errors.New("the disk fell behind")
	}
	if err != nil {
		return fmt.Errorf("the qlog or key log is incomplete: %w", err)
	}
	return nil
}
