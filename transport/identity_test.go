package transport

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIdentitySurvivesInAPrivateFile(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "state")
	path := filepath.Join(folder, "identity")
	if _, err := LoadIdentity(path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("a missing file: %v", err)
	}
	for range 2 {
		identity := NewIdentity()
		if err := identity.Save(path); err != nil {
			t.Fatal(err)
		}
		if loaded, err := LoadIdentity(path); err != nil || loaded != identity || loaded == NewIdentity() {
			t.Fatalf("another identity came back: %v", err)
		}
	}
	fileMode, folderMode := must(os.Stat(path)).Mode().Perm(), must(os.Stat(folder)).Mode().Perm()
	if files := must(os.ReadDir(folder)); fileMode != 0o600 || folderMode != 0o700 || len(files) != 1 {
		t.Errorf("file %v in folder %v, which holds %v", fileMode, folderMode, files)
	}
}

func TestBadIdentityFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "identity")
	for content, want := range map[string]string{
		"":                          "damaged",
		`{"format":1,"key":"AAAA"}`: "damaged",
		`{"format":2,"key":[{}]}`:   "format 2",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadIdentity(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", content, err, want)
		}
	}
}
