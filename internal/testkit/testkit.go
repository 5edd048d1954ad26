// Package testkit has helpers that the tests of several packages share. The program does not link it.
package testkit

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Slow skips a test under -short, which is how "make test" runs.
func Slow(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("slow: run make test-all")
	}
}

// BuildProgram builds ghostfire in dir, with extra flags for "go build", and returns its path.
func BuildProgram(dir string, flags ...string) (string, error) {
	if err := dependOnSources(); err != nil {
		return "", err
	}
	program := filepath.Join(dir, "ghostfire.exe") // Windows needs the suffix, and other systems ignore it
	args := append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", program}, flags...)
	_, err := goOutput(append(args, "ghostfire")...)
	return program, err
}

// dependOnSources lists every directory of the module. "go test" records the files that a test
// reads, so a cached result is then discarded when a source of the program changes.
func dependOnSources() error {
	goMod, err := goOutput("env", "GOMOD")
	if err != nil {
		return err
	}
	root := filepath.Dir(goMod)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
}

// goOutput runs the go command and returns its stdout, trimmed.
func goOutput(args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.Command("go", args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}
