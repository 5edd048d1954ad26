// Package golden compares the figures of "ghostfire sim --json" with saved ones. It drives only the
// built program, so it shows whether a change to the Go code has changed behaviour.
package golden

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ghostfire/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the saved figures")

const allProfiles = "--sync naive,classic,buffered,mobile,predictive"

// studies are the commands whose figures are saved, each in testdata/NAME.csv.
// The runs of "failing" must fail a check, and all others must pass.
var studies = []struct {
	name string
	args string
}{
	{"swarm", allProfiles + " --scenario swarm --link 4g,bad --duration 30s"},
	{"campaign", allProfiles + " --scenario campaign --link 4g,bad --duration 60s"},
	{"trace", allProfiles + " --trace ../../../docs/sample-trace.csv --link 4g,bad"},
	{"failing", allProfiles + " --fault corrupt@2s --fault lose-spawn@4s --duration 7s"},
	{"chaos", "--chaos --seeds 200"},
}

// A row is the figures of one run, by the path of their JSON field.
type row map[string]string

// runColumn identifies a row within its study.
const runColumn = "run"

func TestSimPrintsTheSavedFigures(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the figures were saved on amd64, and other CPUs round floating point differently")
	}
	testkit.Slow(t)
	program, err := testkit.BuildProgram(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, study := range studies {
		t.Run(study.name, func(t *testing.T) {
			args := study.args
			got := simulate(t, program, args)
			// Saving new figures must not hide a run that has begun to fail.
			for _, run := range got {
				if failed := run["failed_checks"]; (failed != "") != (study.name == "failing") {
					t.Errorf("%s: the failed checks are %q", run[runColumn], failed)
				}
			}
			path := filepath.Join("testdata", study.name+".csv")
			if *update {
				writeRows(t, path, got)
				return
			}
			want := readRows(t, path)
			if len(got) != len(want) {
				t.Errorf("got %d runs, want %d", len(got), len(want))
			}
			compareRows(t, got, want)
			if t.Failed() {
				t.Logf("the command was: ghostfire sim %s\nif the change is intended, run make golden", args)
			}
		})
	}
}

// simulate runs "ghostfire sim" and returns a row for each run.
func simulate(t *testing.T, program, args string) []row {
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, strings.Fields("sim --json --log-level error "+args)...)
	command.Env = []string{"HOME=" + t.TempDir()}
	command.Stderr = &stderr
	output, runErr := command.Output() // a failed check exits with 1, and still prints the report

	var report struct{ Runs []map[string]any }
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	if err := decoder.Decode(&report); err != nil || len(report.Runs) == 0 {
		t.Fatalf("sim %s printed no runs (%v, %v):\n%s", args, runErr, err, &stderr)
	}
	var rows []row
	for _, run := range report.Runs {
		rows = append(rows, toRow(run))
	}
	return rows
}

// toRow keeps the numbers and verdicts of a run, and drops its prose and its wall-clock speed.
func toRow(run map[string]any) row {
	r := row{runColumn: fmt.Sprintf("seed %v, %v on %v", run["seed"], run["sync"], run["link"])}
	for _, name := range []string{"scenario", "difficulty", "duration_s", "over_capacity", "settings", "metrics", "bytes_per_s_by_kind"} {
		r.add(name, run[name])
	}
	delete(r, "metrics.speedup")

	checks, _ := run["checks"].([]any)
	r.add("checks", len(checks))
	checks = slices.DeleteFunc(checks, func(check any) bool { return check.(map[string]any)["ok"] == true })
	r.addList("failed_checks", checks, "check")
	for _, name := range []string{"findings", "desyncs"} {
		r.addList(name, run[name], "class", "tick", "client", "entity", "field", "last_seen", "healed_at")
	}
	return r
}

// add stores a JSON value under path. An object's fields get a column each, and null is left out.
func (r row) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, field := range value {
			r.add(path+"."+name, field)
		}
	default:
		r[path] = fmt.Sprint(value)
	}
}

// addList stores the named fields of each object of a JSON array, all in one column.
func (r row) addList(path string, list any, names ...string) {
	objects, _ := list.([]any)
	for _, object := range objects {
		var values []any
		for _, name := range names {
			values = append(values, object.(map[string]any)[name])
		}
		r[path] += fmt.Sprint(values)
	}
}

// compareRows reports the first fields that differ in the first runs that differ, and names the other runs.
func compareRows(t *testing.T, got, want []row) {
	const runsShown, fieldsShown = 3, 12
	var changed []string
	for _, run := range got {
		name := run[runColumn]
		i := slices.IndexFunc(want, func(saved row) bool { return saved[runColumn] == name })
		if i < 0 {
			t.Errorf("%s: no figures are saved for this run", name)
			continue
		}
		var differences []string
		for _, column := range columns(run, want[i]) {
			if run[column] != want[i][column] {
				differences = append(differences, fmt.Sprintf("%s is %q, want %q", column, run[column], want[i][column]))
			}
		}
		if len(differences) == 0 {
			continue
		}
		changed = append(changed, name)
		if len(changed) <= runsShown {
			shown := differences[:min(len(differences), fieldsShown)]
			t.Errorf("%s: %d fields differ\n%s", name, len(differences), strings.Join(shown, "\n"))
		}
	}
	if len(changed) > runsShown {
		t.Errorf("%d of %d runs differ: %s", len(changed), len(got), strings.Join(changed, "; "))
	}
}

// columns returns the columns that any of the rows has: runColumn, and then the others in order.
func columns(rows ...row) []string {
	all := row{}
	for _, r := range rows {
		maps.Copy(all, r)
	}
	delete(all, runColumn)
	return append([]string{runColumn}, slices.Sorted(maps.Keys(all))...)
}

func writeRows(t *testing.T, path string, rows []row) {
	header := columns(rows...)
	records := [][]string{header}
	for _, r := range rows {
		var record []string
		for _, column := range header {
			record = append(record, r[column])
		}
		records = append(records, record)
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func readRows(t *testing.T, path string) []row {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(records) == 0 {
		t.Fatalf("%s is not a table of figures: %v", path, err)
	}
	var rows []row
	for _, record := range records[1:] {
		r := row{}
		for i, column := range records[0] {
			r[column] = record[i]
		}
		rows = append(rows, r)
	}
	return rows
}
