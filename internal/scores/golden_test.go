package scores

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestTheFileAndThePrintedTable(t *testing.T) {
	folder := folderWith(t, version1File)
	added := Table{entry("B", normal, 70), entry("C", hard, 5), entry("D", bosses, 900)}
	for i := range added {
		added[i].Date = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	}
	table, err := save(folder, added)
	must(t, err)
	content, err := os.ReadFile(folder.Path(FileName))
	must(t, err)

	var printed strings.Builder
	table.WriteText(&printed)
	must(t, table.WriteJSON(&printed))
	// The text shows dates in the local time zone.
	got := string(content) + strings.ReplaceAll(printed.String(), "2027-01-03", "2027-01-02")
	const golden = "testdata/table.txt"
	if *update {
		must(t, os.WriteFile(golden, []byte(got), 0o644))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if got != string(want) {
		t.Errorf("the output differs from %s:\n%s", golden, got)
	}
}
