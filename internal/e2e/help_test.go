package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestVersionIsOneLine(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"--version"}, {"--version", "--json"}} {
		if got := runInProcess(args...); got.code != 0 || !regexp.MustCompile(`^ghostfire version \S+ \(protocol \d+\)\n$`).MatchString(got.stdout) {
			t.Errorf("%v: got %+v", args, got)
		}
	}
}

// wantExamplesParse checks that each indented ghostfire command in a text parses. It adds --help, so none of them runs.
func wantExamplesParse(t *testing.T, text string) {
	t.Helper()
	examples := regexp.MustCompile(`(?m)^ +ghostfire((?: [^\s#]+)*)`).FindAllStringSubmatch(text, -1)
	if len(examples) == 0 {
		t.Errorf("no examples in:\n%s", text)
	}
	for _, example := range examples {
		if got := runInProcess(append(strings.Fields(example[1]), "--help")...); got.code != 0 {
			t.Errorf("%s: %s", example[0], got.stderr)
		}
	}
}

func TestEveryCommandsHelpHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"", "play", "host", "join", "serve", "smoke", "sim", "replay", "scores"} {
		help := runInProcess(strings.Fields(command + " --help")...)
		help.wantOK(t, "Usage:", "Examples:")
		_, examples, _ := strings.Cut(help.stdout, "Examples:")
		wantExamplesParse(t, examples)
	}
}

func TestTheManualsCommandsParse(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/playing.md")
	must(t, err)
	wantExamplesParse(t, string(manual))
}

func TestShellCompletion(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		runInProcess("completion", shell).wantOK(t, "ghostfire", "__complete")
	}
	runInProcess("__complete", "jo").wantOK(t, "join")
	runInProcess("__complete", "join", "--wa").wantOK(t, "--watch")
	runInProcess("__complete", "play", "--scenario", "").wantOK(t, "campaign", "swarm")
	runInProcess("__complete", "sim", "--sync", "").wantOK(t, "predictive")
	runInProcess("__complete", "smoke", "--smoothing", "").wantOK(t, "interpolate")
}
