//go:build unix

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ghostfire/internal/testkit"
)

const enginePage = "../../../docs/engine.md"

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// blocks returns the content of each fenced code block of a language.
func blocks(page, language string) (texts []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		texts = append(texts, match[1])
	}
	return texts
}

func TestTheEngineDocsQuoteTheExample(t *testing.T) {
	var source strings.Builder
	files, _ := filepath.Glob("../../../snapshot/example/*.go")
	for _, file := range files {
		source.WriteString(read(t, file))
	}
	for _, quote := range blocks(read(t, enginePage), "go") {
		if !strings.Contains(source.String(), quote) {
			t.Errorf("the example does not have:\n%s", quote)
		}
	}
}

func TestTheEngineDocsLeadFromAnEmptyModuleToAnExplanation(t *testing.T) {
	testkit.Slow(t)
	checkout, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	page, module := read(t, enginePage), t.TempDir()
	run := func(script string) (string, error) {
		command := exec.CommandContext(t.Context(), "sh", "-ec", script)
		command.Dir = module
		command.Env = append(os.Environ(), "GHOSTFIRE="+checkout)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	scripts := blocks(page, "sh")
	if output, err := run(scripts[0]); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	output, _ := run(scripts[1])
	explanation := regexp.MustCompile(`(?s)seed \d+ fails.*?\n( *\n)?FAIL\n`).FindString(output)
	explanation = regexp.MustCompile(`(?m)^ {8}`).ReplaceAllString(strings.TrimSuffix(explanation, "FAIL\n"), "")
	explanation = regexp.MustCompile(`-C \S+`).ReplaceAllString(explanation, "-C /home/you/game")
	explanation = strings.TrimSpace(explanation) + "\n"
	shown := blocks(page, "text")[0]
	switch {
	case !strings.Contains(explanation, "tank_speed_y"):
		t.Errorf("the bug is not explained:\n%s", output)
	case *update:
		if err := os.WriteFile(enginePage, []byte(strings.Replace(page, "```text\n"+shown, "```text\n"+explanation, 1)), 0o644); err != nil {
			t.Fatal(err)
		}
	case shown != explanation:
		t.Errorf("the docs are out of date: run make docs. They should show\n%s", explanation)
	}
}
