package cli

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText reads up to limit bytes of a text file, and drops its byte-order mark if it has one.
func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit))
}

// fileFlags lists every flag that names a file. A flag that can name an output
// has the kind of file that it writes, and a pattern that recognises that kind.
var fileFlags = []struct{ name, kind, pattern string }{
	{name: "trace"},
	{name: "config"},
	{name: "baseline"},
	{name: "authorized-keys"},
	{"invite-file", "an invite file", `^\S+:\d+/\w{43}\s*$`},
	{"record", "a recording", `^\{.*"format":"ghostfire-recording"`},
	{"plot", "a plot", `^\x{FFFD}PNG|<svg`}, // regexp reads PNG's first byte, which is not UTF-8, as U+FFFD
	{"log-file", "a log", `(?m)^\{"level":"`},
	{"key-log", "a key log", `(?m)^[A-Z_0-9]+ [[:xdigit:]]{64} `},
	{name: "qlog"}, // a folder, in which every file gets a new name
}

// checkFiles refuses, before any file is opened for writing, an output that would
// damage one of the command's inputs, another output, or a file of another kind.
func checkFiles(command *cobra.Command, args []string) error {
	var paths []string
	if command.Name() == "replay" {
		paths = append(paths, args...)
	}
	for _, file := range fileFlags {
		flag := command.Flag(file.name)
		if flag == nil || flag.Value.String() == "" {
			continue
		}
		path := flag.Value.String()
		for _, other := range paths {
			if sameFile(path, other) {
				return fmt.Errorf("--%s: %s and %s are the same file: choose another name", file.name, path, other)
			}
		}
		paths = append(paths, path)
		// The commands that have --address connect to a host, and only read their invite file.
		if file.kind == "" || file.name == "invite-file" && command.Flag("address") != nil {
			continue
		}
		head, err := readHead(path)
		if err != nil {
			return fmt.Errorf("--%s: %w", file.name, err)
		}
		if len(head) > 0 && !regexp.MustCompile(file.pattern).Match(head) {
			return fmt.Errorf("--%s: %s exists and is not %s: choose another name, or delete the file", file.name, path, file.kind)
		}
	}
	return nil
}

// sameFile reports whether two paths name one regular file, or one file that does not exist yet.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil || errB == nil {
		return os.SameFile(infoA, infoB) && infoA.Mode().IsRegular()
	}
	folderA, _ := os.Stat(filepath.Dir(a))
	folderB, _ := os.Stat(filepath.Dir(b))
	return os.SameFile(folderA, folderB) && filepath.Base(a) == filepath.Base(b)
}

// headBytes is how much of a file is read to recognise its kind.
const headBytes = 64 << 10

// readHead returns the start of an existing file, decompressed if it is gzipped. It returns
// nothing for a missing file, a pipe, a device, or the file that stderr is already redirected to.
func readHead(path string) ([]byte, error) {
	info, _ := os.Stat(path) // whoever opens the file reports why it cannot be reached
	stderr, _ := os.Stderr.Stat()
	if info == nil || !info.Mode().IsRegular() || os.SameFile(info, stderr) {
		return nil, nil
	}
	head, err := readText(path, headBytes)
	if unzipped, zipErr := gzip.NewReader(bytes.NewReader(head)); zipErr == nil {
		// The stream is cut off after headBytes, so it usually ends in an error.
		head, _ = io.ReadAll(io.LimitReader(unzipped, headBytes))
	}
	return head, err
}
