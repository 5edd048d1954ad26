package trace

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// export returns a file in which one entity flies straight for a second. The format function writes each row.
func export(header string, format func(tick int, x, y float64) string) string {
	return header + "\n" + rows(46, func(i int) string { return format(i, 300+2.5*float64(i), 400+1.25*float64(i)) + "\n" })
}

func inPixels(tick int, x, y float64) string { return fmt.Sprintf("%d,a,%.2f,%.2f", tick, x, y) }
func inMetres(tick int, x, y float64) string {
	return fmt.Sprintf("%d,a,%.4f,%.4f", tick, x/100, y/100)
}
func onGround(tick int, x, y float64) string { return fmt.Sprintf("%d,a,%.2f,0,%.2f", tick, x, y) }
func inSeconds(tick int, x, y float64) string {
	return fmt.Sprintf("%.4f,a,%.2f,%.2f", float64(tick)/45, x, y)
}
func inMillis(tick int, x, y float64) string {
	return fmt.Sprintf("%.4f,a,%.2f,%.2f", float64(tick)/0.045, x, y)
}

func withTickAndTime(tick int, x, y float64) string {
	return fmt.Sprint(2*tick, ",", inSeconds(tick, x, y))
}

func columns(t *testing.T, pairs string) Columns {
	t.Helper()
	c, err := ParseColumns(pairs)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAnExportIsReadRightOrRefusedWithItsFlag(t *testing.T) {
	want := playAll(mustRead(t, export("tick,id,x,y", inPixels), 0))
	for _, c := range []struct {
		text    string
		flag    string // the flag that the file needs, or ""
		options Options
	}{
		{text: export("time,id,x,y", inSeconds)},
		{text: export("Timestamp (ms),Track ID,Position.X,Position.Y", inMillis)},
		{text: export("Time.time,InstanceID,PosX,PosY", inSeconds)},
		{text: export("ticks_msec,node,global_position.x,global_position.y", inMillis)},
		{text: export("tick,entity,x,z", inPixels)},
		{text: export("frame,time,name,x,y", withTickAndTime)},
		{text: export("tick,id,x,y,z,name,time", func(i int, x, y float64) string { return inPixels(i, x, y) + ",7,b,12:00" })},
		{text: export("tick,id,x,y,t", func(i int, x, y float64) string { return inPixels(i, x, y) + ",3" })},
		{export("frame,player,pos_x,pos_y", inPixels), "--trace-rate", Options{Rate: 45}},
		{export("tick,time,id,x,y", withTickAndTime), "--trace-rate", Options{Rate: 90}},
		{export("tick,id,x,y", inMetres), "--trace-scale", Options{Scale: 100}},
		{export("tick,id,x (cm),y (cm)", inPixels), "--trace-scale", Options{Scale: 1}},
		{export("tick,id,x,y,z", onGround), "--trace-columns", Options{Columns: columns(t, "y=z")}},
		{export("time_ms,id,x,y", inSeconds), "--trace-columns", Options{Columns: columns(t, "time_s=time_ms")}},
		{export("time,id,x,y", inMillis), "--trace-columns", Options{Columns: columns(t, "time_ms=time")}},
		{export(`n,wer,"Ost, px",Nord`, inPixels), "--trace-columns", Options{Rate: 45, Columns: columns(t, `tick=n, ID=Wer,"x=Ost, px",y=nord`)}},
	} {
		header, _, _ := strings.Cut(c.text, "\n")
		if _, err := Read(strings.NewReader(c.text), Options{}); c.flag != "" && (err == nil || !strings.Contains(err.Error(), c.flag)) {
			t.Errorf("%s: without %s, got %v", header, c.flag, err)
		}
		if got, err := Read(strings.NewReader(c.text), c.options); err != nil || !reflect.DeepEqual(playAll(got), want) {
			t.Errorf("%s differs from the clean file: %v", header, err)
		}
	}
}

func TestRowsWithoutAPositionAreDroppedAndCounted(t *testing.T) {
	whole := export("tick,id,x,y", inPixels)
	got := mustRead(t, strings.NewReplacer("302.50,401.25", ",", "310.00", "NaN").Replace(whole), 0)
	if !reflect.DeepEqual(playAll(got), playAll(mustRead(t, whole, 0))) || got.Summary().Dropped != 2 {
		t.Errorf("got %+v", got.Summary())
	}
}

func TestALastLineIsLeftOutWhereverItIsCut(t *testing.T) {
	for header, format := range map[string]func(int, float64, float64) string{
		"tick,id,x,y":          inPixels,
		"tick,id,x,y,rotation": func(i int, x, y float64) string { return inPixels(i, x, y) + ",-1.5708" },
		"tick,x,y,id":          func(i int, x, y float64) string { return fmt.Sprintf(`%d,"%v","%v",boss`, i, x, y) },
		"id,tick,x,y":          func(i int, _, _ float64) string { return fmt.Sprintf("a,%d,500,%d", i, 400+i) },
	} {
		text := strings.TrimSpace(export(header, format))
		start := strings.LastIndex(text, "\n") + 1
		want := playAll(mustRead(t, text[:start], 0))
		for end := start + 1; end < len(text); end++ {
			if got := mustRead(t, text[:end], 0); got.Summary().TruncatedLine != 47 || !reflect.DeepEqual(playAll(got), want) {
				t.Errorf("%q was played", text[start:end])
			}
		}
		if mustRead(t, text, 0).Summary().TruncatedLine != 0 {
			t.Errorf("%q was left out", text[start:])
		}
	}
}

func TestTheHeadingSaysWhatWasRead(t *testing.T) {
	got, err := Read(strings.NewReader(export("frame,player,pos_x,pos_y,h\x1bp", inMetres)), Options{Rate: 90, Scale: 200})
	want := "columns tick=frame,id=player,x=pos_x,y=pos_y; 90 ticks a second; 200 px a unit; not read: h\ufffdp\n" +
		"1 ids sampled at 90 Hz for 0.51111 s, within 225 x 112 px, typically at 503 px/s"
	if err != nil || got.Summary().String() != want {
		t.Errorf("got %v, %v", got.Summary(), err)
	}
}

func TestWrongColumnsAreRefused(t *testing.T) {
	for _, pairs := range []string{"x", "x=", "z=height", "x=a,x=b", "time_s=a,time_ms=b", `x="a`} {
		if _, err := ParseColumns(pairs); err == nil {
			t.Errorf("%q was accepted", pairs)
		}
	}
	if _, err := Read(strings.NewReader(clean), Options{Columns: columns(t, "y=north")}); err == nil || !strings.Contains(err.Error(), `lacks "north"`) {
		t.Errorf("got %v", err)
	}
}

func TestARefusalSaysWhatWouldWork(t *testing.T) {
	metres := func(tick int, x, y float64) string { return inPixels(tick, 500+x/20, 500+y/20) }
	vector := func(tick int, x, y float64) string { return fmt.Sprintf(`%d,a,"(%v, %v)"`, tick, x, y) }
	for _, c := range []struct{ text, pairs, says string }{
		{export("tick,id,x,y", metres), "", "--trace-scale"},
		{export("tick,id,position", vector), "", "export x and y as a column each"},
		{export("n,id,x,y", inPixels), "tick=n", "--trace-rate"},
		{export("ticks_msec,id,x,y", inPixels), "tick=ticks_msec", "--trace-rate"},
	} {
		if _, err := Read(strings.NewReader(c.text), Options{Columns: columns(t, c.pairs)}); !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("no %q in %v", c.says, err)
		}
	}
	if _, err := Read(strings.NewReader(export("tick,id,x,y", metres)), Options{Scale: 1, Columns: columns(t, "tick=tick")}); err != nil {
		t.Errorf("one slow entity, said to be in pixels: %v", err)
	}
	if _, err := ParseColumns("time=clock"); !strings.Contains(fmt.Sprint(err), `"time_s=clock" for seconds, or "time_ms=clock"`) {
		t.Errorf("got %v", err)
	}
}

func TestGodotsRotationIsRead(t *testing.T) {
	turned := func(tick int, x, y float64) string { return inPixels(tick, x, y) + ",1.5" }
	want := playAll(mustRead(t, export("tick,id,x,y,rotation", turned), 0))
	if got := playAll(mustRead(t, export("tick,id,x,y,global_rotation", turned), 0)); !reflect.DeepEqual(got, want) {
		t.Error("it differs from a column named rotation")
	}
}
