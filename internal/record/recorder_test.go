package record

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

func TestEveryTickReadsBackAsTheHostHadIt(t *testing.T) {
	for _, name := range []string{"game.jsonl", "game.jsonl.gz"} {
		t.Run(name, func(t *testing.T) {
			r, path := create(t, name)
			var hostViews []*world.View
			x := experiment(r, 7*time.Second)
			x.Host = func(who *host.Source, event protocol.Event) {
				if r.Host(who, event); reflect.TypeOf(event) == reflect.TypeFor[*host.Stepped]() {
					hostViews = append(hostViews, new(world.View))
					shooter.WorldFrame(event.(*host.Stepped).Frame).View(world.NoSeat, hostViews[len(hostViews)-1])
				}
			}
			must(x.Run(t.Context()))
			recording := finish(t, r, path)
			if len(recording.Tracks) != 3 || recording.Truncated || recording.Header.Command != "test" {
				t.Fatalf("got %+v", recording)
			}
			room := recording.Tracks[0]
			for _, want := range slices.Backward(hostViews) {
				var got world.View
				must(room.At(world.Tick(want.Time))).View(world.NoSeat, &got)
				wantAlike(t, &got, want)
			}
			if bytes.Contains(must(os.ReadFile(path)), []byte("token")) {
				t.Error("a seat's token is in the recording")
			}
		})
	}
}

// wantAlike fails the test unless two views are equal to the precision of a recording.
func wantAlike(t *testing.T, got, want *world.View) {
	t.Helper()
	for what, alike := range map[string]bool{
		"round": got.Time == want.Time && got.Round == want.Round,
		"sprites": slices.EqualFunc(got.Sprites, want.Sprites, func(a, b world.Sprite) bool {
			turn := int16(a.Angle - b.Angle)
			return a.ID == b.ID && a.Traits == b.Traits && a.Health == b.Health && a.Pos.Sub(b.Pos).Len() < 0.08 && max(turn, -turn) < 100
		}),
		"bullets": slices.EqualFunc(got.Bullets, want.Bullets, func(a, b world.Bullet) bool {
			return a.Volley == b.Volley && a.Pattern == b.Pattern && a.Seat == b.Seat && a.Pos.Sub(b.Pos).Len() < 0.3
		}),
		"wind-ups": slices.EqualFunc(got.WindUps, want.WindUps, func(a, b world.WindUp) bool {
			return a.Volley == b.Volley && a.Owner == b.Owner && a.Origin == b.Origin
		}),
		"beams and lasers": len(got.Beams) == len(want.Beams) && len(got.Lasers) == len(want.Lasers),
	} {
		if !alike {
			t.Fatalf("tick %v: the %s differ", want.Time, what)
		}
	}
}

func TestEveryTraitIsRecorded(t *testing.T) {
	for i := range reflect.TypeFor[world.Traits]().NumField() {
		var sprite world.Sprite
		reflect.ValueOf(&sprite.Traits).Elem().Field(i).SetInt(1)
		if entity := entityOf(&sprite); entity.traits() != sprite.Traits {
			t.Errorf("add the trait %s to Entity, entityOf and traits", reflect.TypeFor[world.Traits]().Field(i).Name)
		}
	}
}

func TestTicksMaySkipRepeatAndStepBack(t *testing.T) {
	r, path := create(t, "steps.jsonl")
	for i, tick := range []world.Tick{10, 11, 15, 15, 16, 17, 300, 16, 18} {
		step(r, 1, tick, int32(i))
	}
	track := finish(t, r, path).Tracks[0]
	for tick, want := range map[world.Tick]int32{10: 0, 14: 1, 15: 3, 16: 7, 17: 7, 18: 8, 300: 8} {
		if got := must(track.At(tick)).Sprites[0].Health; got != want {
			t.Errorf("tick %d shows frame %d, want %d", tick, got, want)
		}
	}
	if first, last := track.Span(); first != 10 || last != 18 || must(track.At(9)) != nil {
		t.Errorf("the span is %d to %d", first, last)
	}
}

func TestRoomsOnManyGoroutinesShareAFile(t *testing.T) {
	r, path := create(t, "rooms.jsonl.gz")
	var rooms sync.WaitGroup
	for room := range 4 {
		rooms.Go(func() {
			for tick := range world.Tick(200) {
				step(r, room+1, tick, int32(room+1))
			}
		})
	}
	rooms.Wait()
	tracks := finish(t, r, path).Tracks
	if len(tracks) != 4 {
		t.Fatalf("got %d rooms", len(tracks))
	}
	for _, track := range tracks {
		if frame := must(track.At(150)); frame.Tick != 150 || int(frame.Sprites[0].Health) != track.Room {
			t.Errorf("room %d has %+v", track.Room, frame)
		}
	}
}

func TestAFileIsReplacedOnlyWithOverwrite(t *testing.T) {
	r, path := create(t, "kept.jsonl")
	step(r, 1, 1, 0)
	finish(t, r, path)
	before := must(os.ReadFile(path))
	if _, err := Create(t.Context(), path, Header{}, Options{}); err == nil || !strings.Contains(err.Error(), "--overwrite") {
		t.Errorf("got %v", err)
	}
	if !bytes.Equal(before, must(os.ReadFile(path))) {
		t.Error("the file has changed")
	}
	if tracks := finish(t, begun(must(Create(t.Context(), path, Header{}, Options{Overwrite: true}))), path).Tracks; len(tracks) != 0 {
		t.Errorf("%d old tracks are left", len(tracks))
	}
}

func TestAKilledWriterLosesUnderASecond(t *testing.T) {
	for _, compress := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			d := &disk{gzip: compress}
			r := d.record(t.Context(), Options{})
			for tick := range world.Tick(100) {
				time.Sleep(world.Clock.Time(1))
				step(r, 1, tick, 0)
			}
			synctest.Wait()
			track := must(openBytes(t, slices.Clone(d.Bytes()))).Tracks[0]
			if _, last := track.Span(); last < 99-world.Second/2 || must(track.At(last)).Tick != last {
				t.Errorf("gzip %v: the file ends at tick %d", compress, last)
			}
			if err := r.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAFullDiskStopsOnlyTheRecording(t *testing.T) {
	for _, wait := range []bool{false, true} {
		failures := make(chan error, 2)
		d := &disk{limit: 100_000}
		r := d.record(t.Context(), Options{Wait: wait, Failed: func(err error) { failures <- err }})
		for tick := range world.Tick(4 * maxQueuedFrames) {
			step(r, 1, tick, 0)
		}
		if err := <-failures; !errors.Is(err, io.ErrShortWrite) || !errors.Is(r.Close(), err) || r.Failures() != 1 || len(failures) != 0 {
			t.Errorf("got %v, and %d more", err, len(failures))
		}
		if tracks := must(openBytes(t, d.Bytes())).Tracks; len(tracks) != 1 {
			t.Error("what was written before is lost")
		}
	}
}

func TestAStalledDiskDropsFramesWithoutBlockingTheGame(t *testing.T) {
	d := &disk{stall: make(chan struct{})}
	r := d.record(t.Context(), Options{})
	for tick := range world.Tick(2 * maxQueuedFrames) {
		step(r, 1, tick, 0)
	}
	r.Host(&host.Source{Room: 1, Name: "ann"}, &host.Left{Reason: "quit"})
	close(d.stall)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if r.Dropped() != maxQueuedFrames {
		t.Errorf("%d lines are counted as dropped", r.Dropped())
	}
	recording := must(openBytes(t, d.Bytes()))
	if n := recording.Events; len(n) != 1 || n[0].Type != typeGap || !strings.Contains(n[0].Text, "8192 lines") {
		t.Errorf("the recording's events are %+v", n)
	}
	if events := recording.Tracks[0].Events; len(events) != 1 || events[0].Text != "ann left: quit" {
		t.Errorf("the events are %+v", events)
	}
}

func TestAStalledDiskDoesNotKeepAProgramFromEnding(t *testing.T) {
	for _, wait := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			const signalAt = time.Hour
			ctx, cancel := context.WithTimeout(t.Context(), signalAt)
			defer cancel()
			d := &disk{stall: make(chan struct{})}
			defer close(d.stall)
			started := time.Now()
			r := d.record(ctx, Options{Wait: wait})
			for tick := range world.Tick(2 * maxQueuedFrames) {
				step(r, 1, tick, 0)
			}
			if err := r.Close(); !errors.Is(err, errStalled) || (time.Since(started) > signalAt) != wait {
				t.Errorf("wait %v: got %v after %v", wait, err, time.Since(started))
			}
		})
	}
}

func TestAPanicStopsOnlyTheRecording(t *testing.T) {
	failures := make(chan error, 1)
	r := new(disk).record(t.Context(), Options{Began: func(string) { panic("injected") }, Failed: func(err error) { failures <- err }})
	if err := <-failures; !strings.Contains(err.Error(), "injected") || r.Close() == nil {
		t.Errorf("got %v", err)
	}
}

func TestRotationKeepsEachEarlierRecording(t *testing.T) {
	r, path := create(t, "game.jsonl.gz")
	finish(t, r, path)
	for _, name := range []string{"game.1.jsonl.gz", "game.2.jsonl.gz"} {
		before := must(os.ReadFile(path))
		finish(t, begun(must(Create(t.Context(), path, Header{Command: name}, Options{Rotate: true}))), path)
		if !bytes.Equal(must(os.ReadFile(filepath.Join(filepath.Dir(path), name))), before) {
			t.Errorf("%s is not the earlier recording", name)
		}
	}
}
