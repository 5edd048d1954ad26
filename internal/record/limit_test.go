package record

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

func TestTheLimitCoversRotatedRecordingsAndDeletesNothing(t *testing.T) {
	const limit = 40_000
	for _, extension := range []string{".jsonl", ".jsonl.gz"} {
		stem := filepath.Join(t.TempDir(), "game")
		must(0, os.WriteFile(stem+".7"+extension, make([]byte, limit/2), 0o600))
		must(0, os.WriteFile(stem+".notes"+extension, make([]byte, limit), 0o600)) // not one of the host's recordings
		for restart := range 3 {
			stopped := make(chan error, 1)
			options := Options{Rotate: true, Limit: limit, Wait: true, Failed: func(err error) { stopped <- err }}
			r := begun(must(Create(t.Context(), stem+extension, Header{}, options)))
			for tick := world.Tick(1); r.Failures() == 0 && tick < limit; tick++ {
				step(r, 1, tick, int32(tick))
			}
			if err := r.Close(); err != nil || r.Failures() != 1 || !errors.Is(<-stopped, ErrLimit) {
				t.Fatalf("%s: the recording did not stop cleanly at the limit: %v", extension, err)
			}
			if restart == 0 {
				if recording := finish(t, r, stem+extension); recording.Truncated || len(recording.Tracks) != 1 {
					t.Errorf("%s: got %+v", extension, recording)
				}
			}
			total := int64(-limit) // the notes
			for _, path := range must(filepath.Glob(stem + "*")) {
				total += must(os.Stat(path)).Size()
			}
			if total > limit || total < limit*9/10 {
				t.Errorf("%s: the recordings take %d bytes after %d restarts", extension, total, restart)
			}
		}
	}
}

func TestPlayOnlySkipsIdleFramesAndResumesWithAKeyFrame(t *testing.T) {
	const length = 100 // ticks of each phase
	phases := []struct {
		state    world.RoundState
		presence world.Presence
		recorded world.Tick
	}{
		{world.Lobby, world.Present, 0},
		{world.Countdown, world.Present, length},
		{world.Paused, world.Present, idleTail - 1},
		{world.Playing, world.Away, length},
		{world.Playing, world.Vacant, idleTail - 1},
		{world.PickingPerks, world.Present, length},
		{world.Over, world.Present, idleTail - 1},
		{world.Won, world.Present, 0},
	}
	path := filepath.Join(t.TempDir(), "game.jsonl")
	r := begun(must(Create(t.Context(), path, Header{}, Options{PlayOnly: true, Wait: true})))
	var want, got []world.Tick
	for i, phase := range phases {
		for n := range world.Tick(length) {
			frame := &world.Frame{Tick: world.Tick(i+1)*length + n, Entities: []world.Entity{{ID: 1}}}
			frame.Round.State = phase.state
			frame.Round.Players[0].Presence = phase.presence
			r.Host(&host.Source{Room: 1}, &host.Stepped{Frame: shooter.ToEngineFrame(frame, new(protocol.Frame))})
			if n < phase.recorded {
				want = append(want, frame.Tick)
			}
		}
	}
	track := finish(t, r, path).Tracks[0]
	for frame := must(track.After(0)); frame != nil; frame = must(track.After(frame.Tick)) {
		got = append(got, frame.Tick)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got ticks %v, want %v", got, want)
	}
}

func TestAReplacedOrRotatedRecordingBecomesPrivate(t *testing.T) {
	for _, options := range []Options{{Overwrite: true}, {Rotate: true}} {
		folder := t.TempDir()
		path := filepath.Join(folder, "game.jsonl")
		must(0, os.WriteFile(path, file(), 0o600))
		must(0, os.Chmod(path, 0o644))
		finish(t, begun(must(Create(t.Context(), path, Header{}, options))), path)
		for _, entry := range must(os.ReadDir(folder)) {
			if mode := must(entry.Info()).Mode(); mode != 0o600 {
				t.Errorf("%s has mode %v", entry.Name(), mode)
			}
		}
	}
}
