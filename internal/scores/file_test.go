package scores

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"ghostfire/internal/statefile"
	"ghostfire/internal/text"
)

var (
	normal = Board{"campaign", "normal"}
	hard   = Board{"campaign", "hard"}
	bosses = Board{"boss", "normal"}
)

// version1File is a score file as the first release wrote it. It must stay readable.
const version1File = `{"format":"ghostfire-scores","version":1,"runs":[{"id":"A","scenario":"campaign","difficulty":"normal",
"score":91500,"sector":5,"wave":24,"won":true,"time_s":782,"pilots":[{"name":"ada","bot":false},{"name":"bot","bot":true}],"date":"2027-01-02T12:00:00Z"}]}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderWith(t testing.TB, content string) statefile.Folder {
	folder := statefile.Folder(t.TempDir())
	must(t, os.WriteFile(folder.Path(FileName), []byte(content), 0o600))
	return folder
}

func load(t testing.TB, folder statefile.Folder) Table {
	t.Helper()
	table, err := Load(folder)
	must(t, err)
	return table
}

func entry(id string, board Board, score int) Entry {
	return Entry{ID: id, Board: board, Progress: Progress{Score: int32(score)}}
}

func TestEachBoardKeepsItsOwnBestTen(t *testing.T) {
	table := Table{}.with(entry("hard", hard, 1), entry("boss", bosses, 1))
	for score := range 15 {
		table = table.with(entry(fmt.Sprint(score), normal, score))
	}
	board := table[1:] // after the entry on hard
	if len(table) != boardSize+2 || board[0].Score != 14 || board[boardSize-1].Score != 5 {
		t.Errorf("the table is %v", table)
	}
	tie := entry("0 sorts first", normal, 14)
	tie.Date = time.Unix(1, 0)
	if rank := table.with(tie).rank(tie); rank != 2 {
		t.Errorf("the later of two equal runs has rank %d", rank)
	}
}

func TestVersion1IsReadAndPrinted(t *testing.T) {
	table := load(t, folderWith(t, version1File))
	var plain, object strings.Builder
	table.WriteText(&plain)
	must(t, table.WriteJSON(&object))
	printed := strings.Join(strings.Fields(plain.String()), " ") + object.String()
	for _, want := range []string{"campaign on normal", "1 91500 sector 5 yes 13:02 2027-01-0", "ada, bot [bot]", `"scores":[{"rank":1,"id":"A"`} {
		if !strings.Contains(printed, want) {
			t.Errorf("no %q in %s", want, printed)
		}
	}
}

func TestAFileThatCannotBeReadIsLeftAlone(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(version1File, old, replacement, 1) }
	for content, cause := range map[string]string{
		"":                                 "damaged (unexpected end",
		version1File[:100]:                 "damaged (unexpected end",
		version1File + "{}":                "damaged (invalid character",
		"null":                             "needs the format",
		strings.Repeat(" ", 2<<20):         "larger than",
		with(`"version":1`, `"version":2`): "has version 2",
		with(`"won"`, `"lost"`):            `unknown field "lost"`,
		with(`"id":"A",`, ""):              "run 1: it needs an id",
		with("ada", `\u001b[2J`):           "not printable",
		with("782", "-1"):                  "negative",
	} {
		folder := folderWith(t, content)
		_, err := save(folder, Table{entry("new", normal, 5)})
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), FileName) {
			t.Errorf("%.60q: got %v, want %q", content, err, cause)
		}
		if after, _ := os.ReadFile(folder.Path(FileName)); string(after) != content {
			t.Errorf("%.60q was overwritten", content)
		}
	}
}

func TestHostsThatSaveAtOnceLoseNothing(t *testing.T) {
	folder := statefile.Folder(t.TempDir())
	var hosts sync.WaitGroup
	for i := range boardSize {
		hosts.Go(func() {
			if _, err := save(folder, Table{entry(fmt.Sprint(i), normal, i)}); err != nil {
				t.Error(err)
			}
		})
	}
	hosts.Wait()
	if table := load(t, folder); len(table) != boardSize {
		t.Errorf("%d of %d runs are left", len(table), boardSize)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(version1File))
	f.Fuzz(func(t *testing.T, content []byte) {
		table, err := decode(FileName, content)
		var printed strings.Builder
		table.WriteText(&printed)
		shown := strings.ReplaceAll(printed.String(), "\n", "") + fmt.Sprint(err)
		if text.Plain(shown) != shown {
			t.Fatalf("this is not text: %q", shown)
		}
		if err != nil {
			return
		}
		written, err := encode(table)
		must(t, err)
		again, err := decode(FileName, written)
		must(t, err)
		if rewritten, _ := encode(again); !bytes.Equal(written, rewritten) {
			t.Fatalf("%s became %s", written, rewritten)
		}
	})
}
