// Package manual runs the commands in the docs, and compares their output with what the docs show.
package manual

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"ghostfire/internal/testkit"
	"ghostfire/internal/trace/synthetic"
)

var update = flag.Bool("update", false, "rewrite the output that the docs show")

var (
	// A console block is a command and its output. An sh block is commands alone.
	blockPattern   = regexp.MustCompile("(?s)```(console|sh)\n(.*?)```")
	wordPattern    = regexp.MustCompile(`'[^']*'|\S+`)
	speedupPattern = regexp.MustCompile(` *speedup +[\d.]+`)
)

// run runs a command line of the docs and returns its stdout, without the wall-clock speedup.
func run(t *testing.T, program, line string) string {
	var args []string
	for _, word := range wordPattern.FindAllString(line, -1)[1:] {
		args = append(args, strings.Trim(word, "'"))
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = []string{"HOME=" + t.TempDir()}
	command.Stdout, command.Stderr = &stdout, &stderr
	_ = command.Run() // the exit code is checked instead
	code := command.ProcessState.ExitCode()
	if failed := strings.Contains(stdout.String(), "\nFAIL"); stdout.Len() == 0 || failed && code != 1 || !failed && code != 0 {
		t.Errorf("%s: exit code %d\n%s%s", line, code, &stdout, &stderr)
	}
	return speedupPattern.ReplaceAllString(stdout.String(), "")
}

func TestTheDocsShowWhatTheirCommandsPrint(t *testing.T) {
	testkit.Slow(t)
	docs, err := filepath.Abs("../../../docs")
	if err != nil {
		t.Fatal(err)
	}
	program, err := testkit.BuildProgram(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS("docs", os.DirFS(docs)); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("mixed.csv", synthetic.Mixed(50, 1), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("two.csv", synthetic.Mixed(2, 1), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"debugging.md", "performance.md", "verdicts.md"} {
		page, err := os.ReadFile(filepath.Join(docs, name))
		if err != nil {
			t.Fatal(err)
		}
		fresh := blockPattern.ReplaceAllStringFunc(string(page), func(block string) string { return rerun(t, program, block) })
		if *update {
			if err := os.WriteFile(filepath.Join(docs, name), []byte(fresh), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// rerun runs the commands of a code block, and returns the block with their current output.
func rerun(t *testing.T, program, block string) string {
	parts := blockPattern.FindStringSubmatch(block)
	if parts[1] == "sh" {
		for line := range strings.Lines(parts[2]) {
			if strings.HasPrefix(line, "ghostfire sim ") || strings.HasPrefix(line, "ghostfire replay ") {
				run(t, program, line)
			}
		}
		return block
	}
	command, _, _ := strings.Cut(parts[2], "\n")
	fresh := "```console\n" + command + "\n" + run(t, program, strings.TrimPrefix(command, "$ ")) + "```"
	// The docs show output from amd64. Other CPUs round floating point differently, so their bots play other games.
	if fresh != block && !*update && runtime.GOARCH == "amd64" {
		t.Errorf("the docs are out of date: run make docs. They should show\n%s", fresh)
	}
	return fresh
}
