package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/render"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
	"ghostfire/world"
)

// simRun describes a simulated run with two players and a watcher.
type simRun struct {
	profile, link string
	faults        []string
	start         time.Duration
	twoFiles      bool // the host has one file, and the clients another
}

// record simulates the run, and returns the paths of its recordings.
func (s simRun) record(t *testing.T) (files []string) {
	t.Helper()
	var recorders []*Recorder
	for _, name := range []string{"host.jsonl", "clients.jsonl.gz"} {
		if s.twoFiles || len(files) == 0 {
			files = append(files, filepath.Join(t.TempDir(), name))
			header := Header{Command: "sim", Host: s.start.String()}
			recorder := must(Create(t.Context(), files[len(files)-1], header, Options{Wait: true}))
			recorder.Begin()
			recorders = append(recorders, recorder)
		}
	}
	spec := must(link.Parse(s.link))
	x := sim.Experiment{Players: 2, Watchers: 1, NewExtension: checks.NewExtension, Duration: 6 * time.Second, Config: sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: "swarm", Entities: 12, Seed: 1}, Settings: must(shooter.Schema.Profile(s.profile)),
		Down: spec, Up: spec, Start: s.start, Host: recorders[0].Host, Client: recorders[len(recorders)-1].Client,
	}}
	x.Found = recorders[len(recorders)-1].Found
	for _, text := range s.faults {
		x.Faults = append(x.Faults, must(measure.ParseFault(text)))
	}
	must(x.Run(t.Context()))
	for _, r := range recorders {
		must(0, r.Close())
	}
	return files
}

// player records the run, and opens the recording for the replay screen.
func (s simRun) player(t *testing.T) *screenSource {
	t.Helper()
	recording := must(Open(t.Context(), s.record(t)[0]))
	t.Cleanup(recording.Close)
	return newScreenSource(t.Context(), must(choosePairs([]*Recording{recording}, ReplayOptions{})))
}

// printAt returns what --at prints.
func printAt(t *testing.T, tick world.Tick, options ReplayOptions) (string, error) {
	t.Helper()
	var out strings.Builder
	options.At = &tick
	err := Replay(t.Context(), options, &out)
	return out.String(), err
}

func textOf(in *tickReport) string { return strings.Join(in.lines(), "\n") }

func hasSuspect(in *tickReport) bool { return !strings.HasPrefix(in.notes()[0].Text, "0 suspect;") }

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("no %q in:\n%s", text, got)
		}
	}
}

func TestLagIsNotTakenForAFault(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	for _, profile := range protocol.Profiles() {
		t.Run(profile, func(t *testing.T) {
			explained := map[verdict]int{}
			for _, p := range (simRun{profile: profile, link: "delay 100ms"}).player(t).pairs {
				for tick, last := p.span(); tick <= last; tick += 7 {
					in := must(p.reportAt(tick))
					if in.Comparison == nil {
						continue
					}
					if hasSuspect(in) {
						t.Fatal(textOf(in))
					}
					for _, d := range in.Comparison.Differences {
						explained[d.Verdict]++
					}
				}
			}
			if explained[verdictLag] == 0 || explained[verdictUnknown] > 0 {
				t.Errorf("the verdicts were %v", explained)
			}
		})
	}
}

func TestCatchingUpAfterAnOutageIsNotTakenForAFault(t *testing.T) {
	p := simRun{profile: "buffered", link: "4g", faults: []string{"outage@1s+4s"}}.player(t).pairs[0]
	_, last := p.span()
	compared := 0
	for tick := 5 * world.Second; tick <= last; tick++ {
		if in := must(p.reportAt(tick)); in.Comparison != nil {
			if compared++; hasSuspect(in) {
				t.Fatal(textOf(in))
			}
		}
	}
	if compared < 30 {
		t.Errorf("only %d ticks were compared", compared)
	}
}

func TestAnInjectedFaultIsSuspectAtItsMarkAndHealedAtTheNext(t *testing.T) {
	for injected, want := range map[string]string{
		"corrupt@3s": "(ship) max_health: host ", "lose-spawn@3s": "(boss) exists: host true, client false",
	} {
		t.Run(injected, func(t *testing.T) {
			r := simRun{profile: "predictive", link: "4g", faults: []string{injected}}.player(t)
			marks := r.Outline().Marks
			found := marks[slices.IndexFunc(marks, func(m render.Mark) bool { return m.Kind == render.MarkDesync })]
			in := must(r.pairs[0].reportAt(found.Tick))
			if wantText(t, textOf(in), want, "1 suspect"); in.Comparison.Differences[0].Verdict != verdictSuspect {
				t.Error("the suspect does not come first")
			}
			slices.Reverse(marks)
			healed := marks[slices.IndexFunc(marks, func(m render.Mark) bool { return m.Kind == render.MarkResync })]
			wantText(t, textOf(must(r.pairs[0].reportAt(healed.Tick))), "resynced", "0 suspect")

			r.NextClient()
			if frame := r.Frame(found.Tick); frame.Panes[1].Title != "CLIENT bot-2" || !strings.HasPrefix(frame.Notes[0].Text, "0 suspect") {
				t.Errorf("the other client has %+v", frame)
			}
		})
	}
}

func TestInterpolationShowsAsLagAlongTheHostsTrajectory(t *testing.T) {
	in := must(simRun{profile: "buffered", link: "4g"}.player(t).pairs[0].reportAt(200))
	boss := in.Comparison.Positions[slices.IndexFunc(in.Comparison.Positions, func(p positionError) bool { return p.Kind == "boss" })]
	if gap := boss.TicksBehind - in.Client.Viewer.Delay; boss.Verdict != verdictLag || gap < -1 || gap > 1 {
		t.Errorf("got %+v, with a delay of %v", boss, in.Client.Viewer.Delay)
	}
}

func TestTwoFilesShowTheSameAsOneFile(t *testing.T) {
	s := simRun{profile: "predictive", link: "4g", start: time.Hour}
	tick := world.Clock.TickAt(time.Hour) + 100
	want := must(printAt(t, tick, ReplayOptions{Files: s.record(t), JSON: true, Client: "bot-2"}))
	var printed struct {
		OK           bool
		Host, Client struct{ Tick world.Tick }
	}
	if must(0, json.Unmarshal([]byte(want), &printed)); !printed.OK || printed.Host.Tick != tick || printed.Client.Tick != tick {
		t.Errorf("got %+v", printed)
	}
	s.twoFiles = true
	files := s.record(t)
	for _, order := range [][]string{files, {files[1], files[0]}} {
		if got := must(printAt(t, tick, ReplayOptions{Files: order, JSON: true, Client: "bot-2"})); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	wantText(t, must(printAt(t, tick, ReplayOptions{Files: files[:1]})), "HOST, room 1", "give a client's recording too")
	wantText(t, must(printAt(t, tick, ReplayOptions{Files: files[1:]})), "CLIENT ", "give the host's recording too")
}

func TestWrongChoicesAreExplained(t *testing.T) {
	files := simRun{profile: "naive", link: "lan", twoFiles: true}.record(t)
	other := simRun{profile: "naive", link: "lan", twoFiles: true, start: time.Second}.record(t)
	for want, options := range map[string]ReplayOptions{
		"give one recording, or two":             {},
		"missing.jsonl: ":                        {Files: []string{"missing.jsonl"}},
		"tick 9999 is not in the recording":      {Files: files},
		`no client "ann": choose from "bot-1", `: {Files: files, Client: "ann"},
		"no room 2: choose from 1":               {Files: files, Room: 2},
		"of different hosts":                     {Files: []string{files[0], other[1]}},
		"both files have a host's side":          {Files: []string{files[0], other[0]}},
		"neither file has a host's side":         {Files: []string{files[1], other[1]}},
	} {
		_, err := printAt(t, 9999, options)
		wantText(t, fmt.Sprint(err), want)
	}
	wantText(t, fmt.Sprint(Replay(t.Context(), ReplayOptions{Files: files, JSON: true}, nil)), "--at")
}

func TestAClientIsShownBesideItsOwnRoom(t *testing.T) {
	lines := []string{`{"type":"header","format":"ghostfire-recording","version":1}`}
	for room, tick := range []int{5, 40} {
		lines = append(lines,
			fmt.Sprintf(`{"type":"joined","side":"host","room":%d,"client":"ann","tick":%d}`, room+1, tick),
			fmt.Sprintf(`{"type":"frame","side":"host","room":%d,"tick":%d,"key":true}`, room+1, tick),
			fmt.Sprintf(`{"type":"frame","side":"host","room":%d,"tick":99}`, room+1))
	}
	lines = append(lines, `{"type":"frame","side":"client","client":"ann","tick":44,"key":true}`)
	path := filepath.Join(t.TempDir(), "rooms.jsonl")
	must(0, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	wantText(t, must(printAt(t, 44, ReplayOptions{Files: []string{path}})), "HOST, room 2, as of tick 40", "CLIENT ann\n")
}

func TestNamesCannotControlTheTerminal(t *testing.T) {
	hostile := bytes.ReplaceAll(must(os.ReadFile("../record/testdata/v1.jsonl")), []byte("bot-1"), []byte(`\u001b[2J\u009b\n`))
	path := filepath.Join(t.TempDir(), "hostile.jsonl")
	must(0, os.WriteFile(path, hostile, 0o600))
	for _, asJSON := range []bool{false, true} {
		if got := must(printAt(t, 20, ReplayOptions{Files: []string{path}, JSON: asJSON})); strings.ContainsAny(got, "\x1b\u009b") || !strings.Contains(got, "[2J") {
			t.Errorf("got %q", got)
		}
	}
}

func TestACheckListsEverySuspectAndPassesWithoutAny(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	check := func(files []string) (string, error) {
		var out strings.Builder
		err := Replay(t.Context(), ReplayOptions{Files: files, Check: true}, &out)
		return out.String(), err
	}
	for _, profile := range protocol.Profiles() {
		s := simRun{profile: profile, link: "bad", faults: []string{"outage:2@2s+1500ms"}, twoFiles: true}
		if text, err := check(s.record(t)); err != nil || text != "PASS: no suspects in the frames of bot-1, bot-2, watcher-1\n" {
			t.Errorf("%s: %v\n%s", profile, err, text)
		}
	}
	if text, err := check([]string{"../record/testdata/v1.jsonl"}); !strings.Contains(text, "in the frames of bot-1") {
		t.Errorf("a recording of the first release: %v\n%s", err, text)
	}

	files := simRun{profile: "predictive", link: "4g", faults: []string{"corrupt:2@3s"}}.record(t)
	text, err := check(files)
	wantText(t, text, "client bot-2, entity 1 (ship), field max_health: host 100, client 107", "stream   #1     snapshot", "by a snapshot", "watcher-1: 1\n")
	if !errors.Is(err, ErrSuspects) {
		t.Errorf("got %v", err)
	}
}

// The first release's frames do not say what has arrived, and its events hold no finding.
func TestASnapshotHealsInARecordingOfTheFirstRelease(t *testing.T) {
	path := simRun{profile: "predictive", link: "4g", faults: []string{"corrupt@3s"}}.record(t)[0]
	newer := regexp.MustCompile(`,"frame_ms":[\d.]+|,"arrived":\{[^}]*\}|(?m)^\{"type":"(desync|outcome)".*\n`)
	must(0, os.WriteFile(path, newer.ReplaceAll(must(os.ReadFile(path)), nil), 0o600))
	var out strings.Builder
	if err := Replay(t.Context(), ReplayOptions{Files: []string{path}, Check: true}, &out); !errors.Is(err, ErrSuspects) {
		t.Fatal(err)
	}
	wantText(t, out.String(), "the client's view ticks", "by a snapshot")
}

// The frames are changed after the run, so only the replay's own check can find it.
func TestTheSearchMarksWhereASuspectBegins(t *testing.T) {
	path := simRun{profile: "predictive", link: "lan"}.record(t)[0]
	lines := strings.Split(string(must(os.ReadFile(path))), "\n")
	boss := regexp.MustCompile(`\[3,[\d.-]+,`)
	for i, line := range lines {
		if strings.Contains(line, `"client":"bot-1","tick":200,"motion"`) {
			lines[i] = boss.ReplaceAllString(line, "[3,5,")
		}
	}
	must(0, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	recording := must(Open(t.Context(), path))
	defer recording.Close()
	r := newScreenSource(t.Context(), must(choosePairs([]*Recording{recording}, ReplayOptions{})))
	r.Suspects()
	r.searchers.Wait()
	if ticks, done := r.Suspects(); !done || !slices.Equal(ticks, []world.Tick{200}) {
		t.Errorf("got %v, done %v", ticks, done)
	}
	wantText(t, textOf(must(r.pairs[0].reportAt(200))), "suspect   entity 3 (boss) position")
}

func TestTwoClientsWithOneNameEachHaveTheirOwnEvents(t *testing.T) {
	files := simRun{profile: "predictive", link: "4g", faults: []string{"corrupt:2@3s"}, twoFiles: true}.record(t)
	rename := func(file []byte) string {
		path := filepath.Join(t.TempDir(), "renamed.jsonl")
		must(0, os.WriteFile(path, bytes.ReplaceAll(file, []byte("bot-2"), []byte("bot-1")), 0o600))
		return path
	}
	host := rename(must(os.ReadFile(files[0])))
	clients := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(files[1])))))))
	without := func(name string) string {
		lines := regexp.MustCompile(`(?m)^.*"client":"` + name + `".*\n`)
		files := []string{host, rename(lines.ReplaceAll(clients, nil))}
		return must(printAt(t, 150, ReplayOptions{Files: files, Client: "bot-1"}))
	}
	if text := without("bot-2"); strings.Contains(text, "checksum failed") {
		t.Errorf("the healthy client has its partner's failure:\n%s", text)
	}
	wantText(t, without("bot-1"), "sent a snapshot to bot-1 because the entity table checksum failed")
}

// A host does not record idle time, so its frames have holes where a client's have none.
func TestAHoleInTheHostsFramesIsNotTakenForAFault(t *testing.T) {
	path := simRun{profile: "predictive", link: "bad"}.record(t)[0]
	whole := must(os.ReadFile(path))
	for _, hole := range []int{1, 2} {
		var kept []byte
		keyFrames := 0
		for line := range bytes.Lines(whole) {
			hostFrame := bytes.HasPrefix(line, []byte(`{"type":"frame","side":"host"`))
			if hostFrame && bytes.Contains(line, []byte(`"key":true`)) {
				keyFrames++
			}
			if !hostFrame || keyFrames != hole {
				kept = append(kept, line...)
			}
		}
		must(0, os.WriteFile(path, kept, 0o600))
		var out strings.Builder
		if err := Replay(t.Context(), ReplayOptions{Files: []string{path}, Check: true}, &out); err != nil {
			t.Errorf("without the frames that follow key frame %d: %v\n%s", hole, err, &out)
		}
	}
}
