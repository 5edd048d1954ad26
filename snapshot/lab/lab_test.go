package lab_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ghostfire/internal/testkit"
)

// machine runs programs in a folder of its own, which is also their XDG_STATE_HOME.
type machine struct {
	*testing.T
	folder string
	env    []string
}

func newMachine(t *testing.T) *machine { return &machine{T: t, folder: t.TempDir()} }

// command returns a command that runs one of the programs of TestMain.
func (m *machine) command(program, line string) *exec.Cmd {
	self, err := os.Executable()
	m.must(err)
	command := exec.CommandContext(m.Context(), self, strings.Fields(line)...)
	command.Dir = m.folder
	command.Env = append([]string{programVariable + "=" + program, "XDG_STATE_HOME=" + m.folder}, m.env...)
	return command
}

// run runs a program, checks its exit code and that it prints each of the texts, and returns what it printed.
func (m *machine) run(program, line string, code int, texts ...string) string {
	m.Helper()
	command := m.command(program, line)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		m.Fatalf("%s: got %v, want exit code %d:\n%s", line, err, code, output)
	}
	m.wantText(string(output), texts...)
	return string(output)
}

// start starts a program, and waits until its output matches the pattern. It returns the pattern's group.
func (m *machine) start(program, line, pattern string) string {
	m.Helper()
	command := m.command(program, line)
	output, err := command.StdoutPipe()
	m.must(err)
	command.Stderr = command.Stdout
	m.must(command.Start())
	m.Cleanup(func() { _ = command.Wait() }) // the end of the test kills it
	var printed strings.Builder
	for lines, wanted := bufio.NewScanner(output), regexp.MustCompile(pattern); lines.Scan(); {
		printed.WriteString(lines.Text() + "\n")
		if match := wanted.FindStringSubmatch(printed.String()); match != nil {
			return match[1]
		}
	}
	m.Fatalf("%s did not print %s:\n%s", line, pattern, &printed)
	return ""
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) wantText(got string, texts ...string) {
	m.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			m.Errorf("no %q in:\n%s", text, got)
		}
	}
}

func TestSim(t *testing.T) {
	m := newMachine(t)
	const sim = "sim --duration 3s "
	m.run("plain", sim, 0, "PASS", "race, 3s, sync predictive, link 4g, seed 1")
	m.run("plain", sim+"--sync naive,predictive --link lan,bad", 0, "PASS: all 4 runs")
	m.run("plain", sim+"--require rtt_ms<1", 1, "FAIL")
	m.run("plain", sim+"--update-rate 10,30 --best down_bytes_per_s", 0, "update_rate = 10")
	m.run("plain", sim+"--at 2s", 0, "host on tick", "avatar of seat 2: {X:")
	m.run("plain", "sim --chaos --seeds 3", 0, "PASS: all 3 runs")

	report := m.run("plain", sim+"--json", 0)
	var parsed struct{ OK bool }
	if err := json.Unmarshal([]byte(report), &parsed); err != nil || !parsed.OK {
		t.Errorf("%v in the report:\n%s", err, report)
	}
	m.must(os.WriteFile(filepath.Join(m.folder, "before.json"), []byte(report), 0o600))
	m.run("plain", sim+"--update-rate 10 --baseline before.json", 0, "baseline", "down_bytes_per_s")

	for flags, title := range map[string]string{"": "State age", "--entity 2": "Entity 2: y", "--entity 2 --plot-axes xy": "Entity 2: path"} {
		m.run("plain", sim+"--plot plot.svg "+flags, 0)
		svg, err := os.ReadFile(filepath.Join(m.folder, "plot.svg"))
		m.must(err)
		if !strings.Contains(string(svg), title) {
			t.Errorf("the plot of %q has no title %q", flags, title)
		}
	}
	m.run("plain", sim+"--plot plot.svg --plot-axes xy", 2, "--plot-axes has no effect without --plot and --entity")
	m.run("plain", sim+"--plot plot.svg --entity 2 --plot-axes yx", 2, "choose from time, xy")
}

func TestChaosPrintsACommandThatRepeatsAFailure(t *testing.T) {
	m := newMachine(t)
	output := m.run("lossy", "sim --chaos --duration 10s", 1, "seed 1, shrunk:\n")
	_, rest, _ := strings.Cut(output, "shrunk:\n")
	repeat, _, _ := strings.Cut(rest, "\n")
	_, flags, _ := strings.Cut(repeat, " sim ")
	m.run("lossy", "sim "+flags, 1, "FAIL")
}

func TestTheCommandLineFitsTheGame(t *testing.T) {
	m := newMachine(t)
	m.run("invalid", "sim", 2, "invalid game: Move is not set")
	m.run("plain", "play", 2, `race: unknown command "play"`)
	m.run("plain", "sim --scenario swarm", 2, "unknown flag: --scenario")
	m.run("plain", "", 0, "RACE_LOG_LEVEL", "race smoke")
	shooterWords := regexp.MustCompile(`(?i)ghostfire|\bships?\b|swarm|enem|--record|--trace|--fps`)
	for _, command := range []string{"", "play", "host", "join", "serve", "smoke", "sim"} {
		if word := shooterWords.FindString(m.run("playable", command+" --help", 0, "race "+command)); word != "" {
			t.Errorf("the help of %q mentions %q", command, word)
		}
	}
	m.env = []string{"RACE_DURATION=2s", "GHOSTFIRE_LINK=bad"}
	m.run("plain", "sim", 0, "race, 2s, sync predictive, link 4g")
}

func TestSmokeOnItsOwnHost(t *testing.T) {
	testkit.Slow(t)
	newMachine(t).run("plain", "smoke --duration 3s", 0, "PASS (against its own host on loopback)", "3 bots", "The host runs race")
}

func TestServeAdmitsOnlyItsOwnGameAndExportsMetrics(t *testing.T) {
	testkit.Slow(t)
	m := newMachine(t)
	address := m.start("plain", "serve --listen 127.0.0.1:0 --metrics 127.0.0.1:0", `(?s)"address":"([^"]+)".*"serving"`)
	const smoke = "smoke --duration 3s --invite-file race/invite"
	m.run("plain", smoke, 0, "PASS")
	const advice = "check that the invite is for this game"
	m.run("renamed", smoke, 3, `the host runs "race", and the client runs "relay"`, advice)
	m.run("faster", smoke, 3, "differs in Game.TickRate", advice)

	response, err := http.Get("http://" + address + "/metrics")
	m.must(err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	m.must(err)
	m.wantText(string(metrics), "\nrace_joins_total 3\n")
	if word := regexp.MustCompile(`ghostfire|ssh|scores|recording`).Find(metrics); word != nil {
		t.Errorf("the metrics mention %q", word)
	}
}

func TestPlayAndJoinRunTheGamesInterface(t *testing.T) {
	m := newMachine(t)
	invite := m.start("playable", "play", `seat 0 invite (\S+)`)
	m.run("playable", "join "+invite, 0, "seat 1 invite \n")
	m.run("playable", "join", 0, "seat ") // finds the host in the state folder
	newMachine(t).run("playable", "host --listen 127.0.0.1:0 --duration 1s", 0, "seat 0 invite 127.0.0.1:")
}

func TestPlayEndsWhenTheHostStops(t *testing.T) {
	testkit.Slow(t)
	m := newMachine(t)
	invite := m.start("plain", "serve --listen 127.0.0.1:0 --print-invite --duration 2s", `(?m)^(127\.0\.0\.1:\S+)`)
	m.run("playable", "join "+invite, 3, "seat 0", "race: the host has stopped")
}

func TestAGameLinksNothingOfTheShooter(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	allowed := regexp.MustCompile(`^ghostfire/(snapshot|transport|internal/(engine|lab|logging|server|statefile|text))(/|$)`)
	for path := range strings.FieldsSeq(string(output)) {
		if strings.HasPrefix(path, "ghostfire") && !allowed.MatchString(path) || strings.Contains(path, "tcell") {
			t.Errorf("package lab depends on %s", path)
		}
	}
}
