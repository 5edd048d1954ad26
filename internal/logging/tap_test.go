//go:build unix

package logging

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	if string(got) != content || info.Mode() != mode {
		t.Errorf("%s holds %q, with the mode %v", path, got, info.Mode())
	}
}

func worldWritableFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "keys")
	must(t, os.WriteFile(path, []byte("old\n"), 0o600))
	must(t, os.Chmod(path, 0o666))
	return path
}

func TestAnExistingKeyLogIsKeptAndMadePrivate(t *testing.T) {
	path := worldWritableFile(t)
	var files TapFiles
	must(t, files.OpenKeyLog(path))
	fmt.Fprintln(files.Tap.KeyLog, "new")
	must(t, files.Close())
	wantFile(t, path, "old\nnew\n", 0o600)
}

func TestAKeyLogRefusesLinksAndPipes(t *testing.T) {
	for name, plant := range map[string]func(target, path string) error{
		"a symbolic link": os.Symlink,
		"a hard link":     os.Link,
		"a dangling link": func(target, path string) error { return os.Symlink(target+".new", path) },
		"a pipe":          func(_, path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		target := worldWritableFile(t)
		must(t, plant(target, target+".planted"))
		if err := new(TapFiles).OpenKeyLog(target + ".planted"); err == nil {
			t.Errorf("%s was accepted", name)
		}
		wantFile(t, target, "old\n", 0o666)
	}
}

func TestAQlogThatCannotBeWrittenIsReportedAtTheEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "qlogs")
	var files TapFiles
	must(t, files.OpenQlogs(path))
	must(t, os.Remove(path))
	files.Tap.Qlog("name")([]byte("records"))
	if err := files.Close(); err == nil || !strings.Contains(err.Error(), "is incomplete") {
		t.Errorf("got %v", err)
	}
}
