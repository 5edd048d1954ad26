package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/trace/synthetic"
	"ghostfire/world"
)

func mustRead(t testing.TB, text string, rate float64) *Trace {
	t.Helper()
	trace, err := Read(strings.NewReader(text), Options{Rate: rate, Scale: 1})
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

// playAll returns the entities of every tick.
func playAll(trace *Trace) (frames [][]world.Entity) {
	for p := trace.Play(); world.Clock.Time(p.Frame().Tick) <= trace.Duration(); p.Step([world.Seats]world.Input{}) {
		frames = append(frames, slices.Clone(p.Frame().Entities))
	}
	return frames
}

const clean = "tick,id,x,y,rotation\n0,1,1.5,-2,0.5\n0,2,7,8,\n2,1,2.5,-4,1.5\n2,2,9,8,\n"

func TestExportedFormsEqualTheCleanFile(t *testing.T) {
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := playAll(mustRead(t, clean, 0))
	for name, text := range map[string]string{
		"semicolons and decimal commas": replaced(",", ";", ".", ","),
		"quoted decimal commas":         replaced("1.5", `"1,5"`, "0.5", `"0,5"`, "2.5", `"2,5"`),
		"tabs":                          replaced(",", "\t"),
		"padding":                       replaced(",", " , "),
		"CRLF":                          replaced("\n", "\r\n"),
		"empty rows":                    replaced("\n", "\n\n,,,,\n  \n"),
		"comments":                      replaced("\n", "\n# level 2, wave 1\n#end\n"),
		"trailing separators":           replaced("\n", ",\n"),
		"short rows":                    replaced(",\n", "\n"),
		"NaN for no rotation":           replaced(",\n", ",NaN\n"),
		"typographic minus":             replaced("-", "\u2212"),
		"titles with units":             replaced("tick,id,x,y,rotation", "# Tick,ID,X (px),Y (px),Rotation [rad]"),
		"UTF-8 mark":                    "\ufeff" + clean,
		"UTF-16":                        utf16,
		"title":                         "sep=,\nMy \"game\", x, y\n\n" + clean,
		"no last newline":               strings.TrimSpace(clean),
		"joined twice":                  clean + clean,
		"other orders, extra columns":   "hp,y,rotation,id,tick,x\n3,8,,2,902,9\n3,-4,1.5,1,902,2.5\n,8,,2,900,7\n,-2,0.5,1,900,15e-1\n",
		"degrees":                       replaced("rotation", "rotation_deg", "0.5\n", "28.648\n", "1.5\n", "85.944\n"),
		"milliseconds":                  replaced("tick", "time_ms", "\n2,", "\n44.44444,"),
	} {
		t.Run(name, func(t *testing.T) {
			if got := playAll(mustRead(t, text, 0)); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

// rows concatenates the given number of rows.
func rows(count int, row func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(row(i))
	}
	return text.String()
}

func TestErrorsNameLineColumnAndCause(t *testing.T) {
	const head = "tick,id,x,y\n"
	for _, c := range []struct {
		text         string
		rate         float64
		line, column int
		cause        string
	}{
		{"", 0, 1, 0, "empty"},
		{head, 0, 1, 0, "no rows"},
		{"Title\ntick;id;x\n0;1;2\n", 0, 2, 0, `"tick;id;x" lacks y`},
		{"tick,id,x,y,X\n", 0, 1, 5, "means the same"},
		{"tick,id,x,y\r0,1,2,3\r", 0, 1, 0, "carriage return"},
		{"Title\n" + head + "\n0,1,\x1b[2J,3\n", 0, 4, 3, `"\x1b[2J" is not a number`},
		{head + "0,1,2,3\n1,1,2,north", 0, 3, 4, "not a number"},
		{head + "#N/A,1,2,3\n", 0, 2, 1, "not a number"},
		{head + "0,1,NaN,3\n", 0, 1, 0, "has a position"},
		{head + "0,1,2,10000001\n", 0, 2, 4, "outside the limits"},
		{head + "0,,2,3\n", 0, 2, 2, "missing"},
		{head + "0," + strings.Repeat("n", maxNameBytes+1) + ",2,3\n", 0, 2, 2, "longer than"},
		{head + "0,1,2,5,3,5\n", 0, 2, 5, "more cells"},
		{head + "0,\"1,2,3\n1,1,2,3\n", 0, 2, 2, `"`},
		{head + "0,\"" + strings.Repeat("1\n", maxRowBytes), 0, 2, 0, "no row ends"},
		{head + "0.02,1,2,3\n", 0, 2, 1, "whole number"},
		{head + "0,1,\"1,234.5\",3\n", 0, 2, 3, "thousands"},
		{head + "0,1,\"1,234\",3\n", 0, 2, 3, "decimals or thousands"},
		{"tick;id;x;y\n999;1;2,5;3\n1.000;1;2,5;3\n", 0, 3, 1, "decimal mark"},
		{head + "0,1,2,3\n1,1,2,3\n0,1,2,4\n", 0, 4, 2, "line 2 has other values"},
		{head + "0,1,2,3\n0,2,2,3\n", 0, 2, 1, "no motion"},
		{head + "0,1,2,3\n1,2,2,3\n", 0, 1, 2, "no id has two samples"},
		{head + "0,1,2,3\n4000000,1,2,3\n", 0, 3, 1, "at most 24 hours"},
		{"tick,id,x,y,rotation\n0,1,2,3,1\n1,1,2,3,\n", 0, 3, 5, "lines 2 and 3"},
		{"tick,id,x,y,rotation\n0,1,2,3,358\n1,1,2,3,2\n", 0, 3, 5, "degrees"},
		{"time_ms,id,x,y\n0,1,2,3\n100,1,2,3\n", 60, 1, 1, "no effect"},
		{"tick,time_ms,id,x,y\n0,0,1,2,3\n60,1000,1,2,3\n", 45, 3, 2, "60 ticks a second"},
		{head + rows(protocol.MaxEntities+1, func(i int) string { return fmt.Sprintf("0,%d,0,0\n", i) }) + "1,0,0,0\n", 0,
			protocol.MaxEntities + 2, 2, "at one time"},
		{head + rows(200, func(i int) string { return fmt.Sprintf("0,%d,0,0\n2999999,%d,0,0\n", i, i) }), 0, 335, 1, "positions"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			_, err := Read(strings.NewReader(c.text), Options{Rate: c.rate})
			var line, column int
			_, _ = fmt.Sscanf(fmt.Sprint(err), "line %d, column %d", &line, &column) // an error about a whole line has no column
			if line != c.line || column != c.column || !strings.Contains(fmt.Sprint(err), c.cause) {
				t.Errorf("got %v, want line %d, column %d: %s", err, c.line, c.column, c.cause)
			}
		})
	}
}

func TestBadRatesAreRefused(t *testing.T) {
	for _, rate := range []float64{-1, minRate / 2, maxRate + 1} {
		if _, err := Read(strings.NewReader(clean), Options{Rate: rate, Scale: 1}); err == nil {
			t.Errorf("rate %v was accepted", rate)
		}
	}
}

func TestAFailedReadIsNotTheEndOfTheFile(t *testing.T) {
	_, err := Read(io.MultiReader(strings.NewReader(clean), iotest.ErrReader(os.ErrPermission)), Options{})
	if !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func TestIDsDoNotDependOnRowOrder(t *testing.T) {
	names := []string{"0", "9", "-1", "10", "#12", "boss", "18446744073709551616"}
	for _, order := range [][]int{{0, 1, 2, 3, 4, 5, 6}, {6, 3, 5, 0, 4, 2, 1}} {
		trace := mustRead(t, "id,tick,x,y\n"+rows(len(order), func(i int) string { return fmt.Sprintf("%s,%d,0,0\n%[1]s,9,0,0\n", names[order[i]], i) }), 0)
		for i, name := range names {
			if id, ok := trace.EntityID(name); !ok || id != world.EntityID(i+1) || trace.Name(id) != name {
				t.Errorf("%q has id %d, named %q", name, id, trace.Name(id))
			}
		}
		if _, ok := trace.EntityID("1"); ok || trace.Name(0) != "" || trace.Name(8) != "" {
			t.Error("found an entity that the file lacks")
		}
	}
}

func TestTheSampleIsAsDocumented(t *testing.T) {
	text, err := os.ReadFile("../../docs/sample-trace.csv")
	if err != nil {
		t.Fatal(err)
	}
	trace := mustRead(t, string(text), 0)
	grenade, _ := trace.EntityID("grenade")
	frames := playAll(trace)
	if trace.Duration() != 6*time.Second || len(frames[44]) != 2 || len(frames[181]) != 2 || world.FindEntity(frames[45], grenade).Kind != world.KindMarker {
		t.Errorf("%v long, with %v at one second", trace.Duration(), frames[45])
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean, 45.0, 1.0, "")
	f.Add("frame,t,player,pos_x,pos_y,pos_z\n0,0,a,1,0,2\n1,0.1,a,,0,\n2,0.2,a,3,0,4\n3,0.3,a,5", 0.0, 100.0, "y=pos_z,time_s=t")
	f.Add("Title\nID;time_ms;x;y\na;0;1,5;2\na;70;900;2\nb;400;1;1\n", 0.0, 0.0, "")
	f.Add("tick\tid\tx\ty\n0\t1\t-10000000\t0\n9\t1\t10000000\t0\n", 7.5, 1.0, "x=y,y=x")
	f.Fuzz(func(t *testing.T, text string, rate, scale float64, pairs string) {
		columns, _ := ParseColumns(pairs) // none, if they are wrong
		trace, err := Read(strings.NewReader(text), Options{Rate: rate, Scale: scale, Columns: columns})
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\r\x1b") {
				t.Fatalf("the error is not one safe line: %q", err)
			}
			return
		}
		if _, err := json.Marshal(trace.Summary()); err != nil || strings.ContainsAny(trace.Summary().String(), "\r\x1b") {
			t.Fatalf("%q: %v", trace.Summary(), err)
		}
		for p := trace.Play(); p.Frame().Tick < 500; p.Step([world.Seats]world.Input{}) {
			previous := world.EntityID(0)
			for _, e := range p.Frame().Entities {
				if e.ID <= previous || trace.Name(e.ID) == "" || max(e.Pos.X, -e.Pos.X, e.Pos.Y, -e.Pos.Y) > maxCoordinate*world.Px {
					t.Fatalf("tick %d has %+v after id %d", p.Frame().Tick, e, previous)
				}
				previous = e.ID
			}
		}
	})
}

func BenchmarkReadAMillionRows(b *testing.B) {
	text := synthetic.Mixed(1110, 1)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Read(bytes.NewReader(text), Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
