// Command pack compiles the browser's WebAssembly module, and writes the compressed module and Go's loader to a folder.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ghostfire/internal/web"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: pack FOLDER")
		os.Exit(2)
	}
	if err := pack(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

// pack writes the two generated files to a folder.
func pack(folder string) error {
	module, err := compile()
	if err != nil {
		return err
	}
	loader, err := readLoader()
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(folder, web.LoaderFile), loader, 0o644),
		os.WriteFile(filepath.Join(folder, web.ModuleFile), compress(module), 0o644),
	)
}

// runGo runs the go command for js/wasm. It uses the toolchain that
// runs this program, because `go run` puts that toolchain first on the PATH.
func runGo(args ...string) ([]byte, error) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	command.Stderr = os.Stderr
	return command.Output()
}

// compile builds command wasm and returns the module.
func compile() ([]byte, error) {
	scratch, err := os.MkdirTemp("", "ghostfire-pack-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "module")
	if _, err := runGo("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "ghostfire/internal/web/wasm"); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// readLoader returns the toolchain's wasm_exec.js. A module works only with the loader of the toolchain that built it.
func readLoader() ([]byte, error) {
	root, err := runGo("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", web.LoaderFile))
}

func compress(module []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed) // the best level takes several times as long, and saves 1%
	_, _ = writer.Write(module)       // a buffer cannot fail
	_ = writer.Close()
	return packed.Bytes()
}
