package lab

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/pelletier/go-toml/v2"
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

const (
	maxConfigBytes   = 1 << 20
	maxBaselineBytes = 64 << 20 // the report of about 20,000 runs
)

// parseFile reads and parses the text file at path, which may have up to maxBytes bytes. Errors name the flag that gave
// the path. If path is empty, parseFile returns the zero value.
func parseFile[T any](flag, path string, maxBytes int, parse func([]byte) (T, error)) (value T, err error) {
	if path == "" {
		return value, nil
	}
	text, err := readText(path, int64(maxBytes)+1)
	if err != nil {
		return value, FlagError(flag, err)
	}
	if len(text) > maxBytes {
		return value, fmt.Errorf("--%s %s: it is larger than %s", flag, path, humanize.IBytes(uint64(maxBytes)))
	}
	value, err = parse(text)
	return value, FlagError(flag+" "+path, err)
}

// parseConfig returns the settings in the [network] table of a TOML file. Each setting becomes a list of strings: the
// elements of an array, or else the single value. Any other table is an error.
func parseConfig(text []byte) (Lists, error) {
	var tables map[string]any
	if err := toml.Unmarshal(text, &tables); err != nil {
		return nil, explainSyntax(text, err)
	}
	lists := Lists{}
	for name, table := range tables {
		network, isTable := table.(map[string]any)
		if name != "network" || !isTable {
			return nil, fmt.Errorf("unknown key %q: settings go under a line that says [network]", name)
		}
		for key, value := range network {
			items, isArray := value.([]any)
			if !isArray {
				items = []any{value}
			}
			lists[key] = nil // an empty array is reported later
			for _, item := range items {
				lists[key] = append(lists[key], fmt.Sprint(item))
			}
		}
	}
	return lists, nil
}

// explainSyntax adds the position to a TOML syntax error. It also names
// a non-ASCII character, such as a pasted no-break space, of which the decoder shows only the first byte.
func explainSyntax(text []byte, err error) error {
	syntax, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, column := syntax.Position()
	lines := bytes.Split(text, []byte("\n"))
	if line <= len(lines) && column <= len(lines[line-1]) {
		if r, size := utf8.DecodeRune(lines[line-1][column-1:]); size > 1 {
			err = fmt.Errorf("the character %U does not belong here: type the line again, in plain ASCII", r)
		}
	}
	return fmt.Errorf("line %d, column %d: %w", line, column, err)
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

// checkFiles protects the user's files before anything is written. It returns an error if two of the command's paths
// name the same file, or if an output would overwrite a file of another kind, as recognised by its first bytes.
func (a *App) checkFiles() error {
	var paths []string
	if !hasWord("join smoke", a.Command) { // their argument is an invite; any other argument is a file
		paths = slices.Clone(a.Args)
	}
	for _, file := range fileFlags {
		path := a.Value(file.name)
		if path == "" {
			continue
		}
		for _, other := range paths {
			if sameFile(path, other) {
				return fmt.Errorf("--%s: %s and %s are the same file: choose another name", file.name, path, other)
			}
		}
		paths = append(paths, path)
		if file.kind == "" || file.name == "invite-file" && hasWord("join smoke", a.Command) {
			continue // it is an input
		}
		head, err := readHead(path)
		if err != nil {
			return FlagError(file.name, err)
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
	// Neither file exists, so compare their folders and their names.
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
