package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/world"
)

// zipped gzips data as a series of members of the given size, which may end within a line.
func zipped(data []byte, member int) []byte {
	var out bytes.Buffer
	w := must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	for ; len(data) > 0; data = data[min(member, len(data)):] {
		w.Reset(&out)
		must(w.Write(data[:min(member, len(data))]))
		must(0, w.Close())
	}
	return out.Bytes()
}

// lastFrames returns the last frame of each track, as JSON Lines.
func lastFrames(r *Recording) (lines []byte) {
	for _, track := range r.Tracks {
		_, last := track.Span()
		lines = append(append(lines, must(json.Marshal(must(track.At(last))))...), '\n')
	}
	return lines
}

// The files under testdata were written by released programs. Never regenerate them.
func TestVersion1StaysReadable(t *testing.T) {
	var sorted []byte
	for line := range bytes.Lines(golden()) {
		var fields map[string]json.RawMessage
		must(0, json.Unmarshal(line, &fields))
		sorted = append(append(sorted, must(json.Marshal(fields))...), "\r\n"...)
	}
	want := must(os.ReadFile("testdata/v1-last-frames.jsonl"))
	for name, data := range map[string][]byte{
		"as written": golden(), "with its keys sorted and Windows line ends": sorted, "without its last line end": bytes.TrimSpace(golden()),
		"gzipped whole": zipped(golden(), 1<<30), "gzipped in pieces": zipped(golden(), 333),
	} {
		if r := must(openBytes(t, data)); !bytes.Equal(lastFrames(r), want) || r.Truncated {
			t.Errorf("%s: got %s", name, lastFrames(r))
		}
	}
}

func TestAGzipBombIsRefusedAndNoTemporaryFileIsLeft(t *testing.T) {
	temporary := t.TempDir()
	path := filepath.Join(t.TempDir(), "bomb.gz")
	t.Setenv("TMPDIR", temporary)
	must(Open(t.Context(), "testdata/v1-sim.jsonl.gz")).Close()

	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	must(io.WriteString(w, `{"type":"lost"`+strings.Repeat(" ", 1<<20)+"}\n"))
	must(0, w.Close())
	const members = 40 // 40 MiB of text in 43 kB
	must(0, os.WriteFile(path, append(zipped([]byte(testHeader+"\n"), 1<<30), bytes.Repeat(member.Bytes(), members)...), 0o600))
	if _, err := Open(t.Context(), path); !strings.Contains(fmt.Sprint(err), "more than 200 times its size") {
		t.Errorf("got %v", err)
	}
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

func TestASeedSurvivesAToolThatRoundsNumbers(t *testing.T) {
	for _, seed := range []uint64{0, 7, maxExactNumber + 1, math.MaxUint64} {
		var floats map[string]any
		r := must(Create(t.Context(), filepath.Join(t.TempDir(), "seed.jsonl"), Header{Seed: seed}, Options{}))
		must(0, r.Close())
		must(0, json.Unmarshal(r.header, &floats))
		if got := must(openBytes(t, must(json.Marshal(floats)))).Seed; got != fmt.Sprint(seed) {
			t.Errorf("got %s, want %d", got, seed)
		}
	}
}

func TestARoundedSeedWithoutItsTextStillOpens(t *testing.T) {
	for number, want := range map[string]string{"1e+17": "1e+17", "18446744073709552000": "18446744073709552000", "null": "0"} {
		header := strings.Replace(testHeader, "}", `,"seed":`+number+"}", 1)
		if got := must(openBytes(t, []byte(header))).Seed; got != want {
			t.Errorf("%s gives %s", number, got)
		}
	}
}

func TestAFileThatChangesAfterOpeningIsReported(t *testing.T) {
	r := must(openBytes(t, golden()))
	must(0, os.Truncate(r.Path, int64(len(golden())/2)))
	_, last := r.Tracks[0].Span()
	if _, err := r.Tracks[0].At(last); !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
}

func TestAFileCutAnywhereOpens(t *testing.T) {
	for _, data := range [][]byte{golden(), zipped(golden(), 2000)} {
		for size := len(data) / 2; size < len(data); size += len(data) / 31 {
			r, err := openBytes(t, data[:size])
			if err != nil || len(lastFrames(r)) == 0 {
				t.Fatalf("cut at %d of %d: %v", size, len(data), err)
			}
		}
	}
	if r := must(openBytes(t, golden()[:len(golden())-5])); !r.Truncated {
		t.Error("half a line went unnoticed")
	}
}

func TestUnknownNamesAndFieldsStillOpen(t *testing.T) {
	r := must(openBytes(t, file(
		`{"type":"frame","side":"host","room":1,"tick":5,"key":true,"motion":[[3,10,20,90,0,77]],"weather":"rain",`+
			`"entities":[{"id":3,"kind":"dragon","seat":9,"status":"asleep","wings":2}],`+
			`"volleys":[{"id":1,"pattern":"spiral","seat":-1,"bullets":[[1,2,3,4]]}]}`,
		`{"type":"eclipse","side":"host","room":1,"tick":5,"text":"it got dark","details":{"host":7}}`,
		`{"type":"frame","side":"host","room":1,"tick":7,"motion":[[3,11,20,90]]}`,
	)))
	frame, view := must(r.Tracks[0].At(7)), world.View{}
	frame.View(5, &view)
	if frame.Sprite(3).Kind != "dragon" || view.Sprites[0].Kind != world.KindMarker || r.Tracks[0].Events[0].Text != "it got dark" {
		t.Errorf("got %+v", frame)
	}
	if got := view.Bullets[0].Pos; got != (world.Point{X: 7, Y: 10}) {
		t.Errorf("the bullet is at %v", got)
	}
}

func TestBadFilesAreRefusedInOneLine(t *testing.T) {
	frame := func(tick int, rest string) string {
		return fmt.Sprintf(`{"type":"frame","side":"host","room":1,"tick":%d%s}`, tick, rest)
	}
	key := frame(1, `,"key":true,"motion":[]`)
	keyless := []string{key}
	for tick := range maxGroupFrames {
		keyless = append(keyless, frame(tick+2, ""))
	}
	flipped := zipped(golden(), 1<<30)
	flipped[len(flipped)-6] ^= 1
	for want, data := range map[string][]byte{
		"is empty":                           nil,
		"not a Ghostfire recording":          []byte("tick,id,x,y\n"),
		"version 2, and this program reads":  []byte(`{"format":"ghostfire-recording","version":2,"seed":"any"}`),
		"line 3: it is not JSON":             file(key, `{"type":`, key),
		"line 2: it is not a JSON object":    file(`[1]`),
		"line 2: it has no type":             file(`{}`),
		`its field "tick" has a value`:       file(`{"type":"frame","tick":"1"}`),
		"its tick is beyond":                 file(frame(1<<62, "")),
		"line 2: it is longer than 8 MiB":    zipped(file(strings.Repeat(" ", maxLineBytes)), 1<<30),
		"a second recording starts here":     file(key, testHeader),
		"tick 1 follows tick 1":              file(key, frame(1, "")),
		"no key frame for 128 frames":        file(keyless...),
		"invalid checksum":                   flipped,
		"entity 4 moves, but no line":        file(frame(1, `,"key":true,"motion":[[4,0,0,0]]`)),
		"not in the order of ids":            file(frame(1, `,"key":true,"motion":[[4],[4]],"entities":[{"id":4}]`)),
		"a number in its motion is out of":   file(frame(1, `,"key":true,"motion":[[4,1e300]],"entities":[{"id":4}]`)),
		"more than 16 MiB or 2000000 values": file(frame(1, `,"key":true,"motion":[`+strings.Repeat("0,", maxGroupValues)+`0]`)),
	} {
		path := filepath.Join(t.TempDir(), "bad.jsonl")
		must(0, os.WriteFile(path, data, 0o600))
		r, err := Open(t.Context(), path)
		if err == nil {
			_, err = r.Tracks[0].At(1)
			r.Close()
		}
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.HasPrefix(got, path) || strings.Contains(got, "\n") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if _, err := Open(t.Context(), t.TempDir()); !strings.Contains(fmt.Sprint(err), "not a regular file") {
		t.Errorf("a directory: %v", err)
	}
}

func FuzzOpen(f *testing.F) {
	small := file(`{"type":"welcomed","side":"client","client":"a","tick":0,"details":{"host":"h"}}`,
		`{"type":"frame","side":"client","client":"a","tick":5,"key":true,"motion":[[1,2,3,4,5]],"viewer":{"seat":0,"newest":1,"move":"up"},`+
			`"weapons":[{"seat":0,"burst_ready":9}],"entities":[{"id":1,"kind":"boss","shield":1,"phase":1,"revival":1,"status":"downed"}],`+
			`"volleys":[{"id":1,"pattern":"fan","wind_up":{"owner":1},"beam":[1,2,3,4],"bullets":[[1,2,3,4]]}],"lasers":[{"points":[[1,2],[3,4]]}]}`,
		`{"type":"frame","side":"client","client":"a","tick":6,"motion":[],"volleys":[{"id":1,"pattern":"fan"}]}`)
	f.Add(small)
	f.Add(zipped(small, 200))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := openBytes(t, data)
		if err != nil {
			return
		}
		for _, track := range r.Tracks {
			first, last := track.Span()
			for _, tick := range []world.Tick{last, first, (first + last) / 2} {
				frame, err := track.At(tick)
				if err != nil {
					continue
				}
				if _, err := json.Marshal(frame); err != nil || frame.Tick > tick {
					t.Fatalf("asked for tick %d, got %d: %v", tick, frame.Tick, err)
				}
				var view world.View
				frame.View(0, &view)
				render.Text(&view, term.Size{Columns: 40, Rows: 12})
			}
		}
	})
}

// The expected counts are those of the lines in each file.
func TestReleasedRecordingsOpenWhole(t *testing.T) {
	for name, want := range map[string]struct {
		frames, events int
		cutShort       bool
	}{
		"v1-sim.jsonl.gz":         {1679, 15, false},
		"v1-killed-host.jsonl.gz": {227, 5, true},
		"v1-guest.jsonl":          {226, 1, false},
	} {
		recording := must(Open(t.Context(), filepath.Join("testdata", name)))
		defer recording.Close()
		frames, events := 0, 0
		for _, track := range recording.Tracks {
			events += len(track.Events)
			for frame := must(track.After(-1)); frame != nil; frame = must(track.After(frame.Tick)) {
				frames++
			}
		}
		if frames != want.frames || events != want.events || recording.Truncated != want.cutShort {
			t.Errorf("%s: got %d frames and %d events, cut short %v; want %+v", name, frames, events, recording.Truncated, want)
		}
	}
}
