package record

import (
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
	"ghostfire/world"
)

const testHeader = `{"type":"header","format":"ghostfire-recording","version":1}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// experiment is a swarm with two players on a bad link, which starts late in its host's life.
func experiment(r *Recorder, length time.Duration) sim.Experiment {
	bad := must(link.Parse("bad"))
	return sim.Experiment{Players: 2, Duration: length, Found: r.Found, Config: sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: "swarm", Entities: 50, Seed: 1}, Settings: must(shooter.Schema.Profile("predictive")),
		Down: bad, Up: bad, Start: 1000 * time.Hour, Host: r.Host, Client: r.Client,
	}}
}

func create(t *testing.T, name string) (*Recorder, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	return begun(must(Create(t.Context(), path, Header{Command: "test"}, Options{Wait: true}))), path
}

func begun(r *Recorder) *Recorder {
	r.Begin()
	return r
}

func finish(t *testing.T, r *Recorder, path string) *Recording {
	t.Helper()
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	recording := must(Open(t.Context(), path))
	t.Cleanup(recording.Close)
	return recording
}

func openBytes(data []byte) (*Recording, error) {
	r := &Recording{path: "test", file: bytes.NewReader(data), size: int64(len(data))}
	return r, r.index(context.Background())
}

func file(lines ...string) []byte {
	return []byte(testHeader + "\n" + strings.Join(lines, "\n") + "\n")
}

// step records a frame with one entity, whose health tells frames of one tick apart.
func step(r *Recorder, room int, tick world.Tick, health int32) {
	truth := &world.Frame{Tick: tick, Entities: []world.Entity{{ID: 1, Health: health}}}
	r.Host(&host.Source{Room: room}, &host.Stepped{Frame: &protocol.Frame{Tick: tick, GameFrame: truth}})
}

func golden() []byte { return must(os.ReadFile("testdata/v1.jsonl")) }

// disk is a file in memory that can stall or be full.
type disk struct {
	bytes.Buffer
	stall chan struct{} // writes block until it is closed; may be nil
	gzip  bool
	room  int // in bytes; 0 for no limit
}

func (d *disk) Write(p []byte) (int, error) {
	if d.stall != nil {
		<-d.stall
	}
	if d.room > 0 && d.Len()+len(p) > d.room {
		return 0, io.ErrShortWrite
	}
	return d.Buffer.Write(p)
}

func (*disk) Close() error { return nil }

func (d *disk) open() (openedFile, error) {
	return openedFile{WriteCloser: d, space: math.MaxInt64}, nil
}

func (d *disk) compressed() bool { return d.gzip }

func (d *disk) record(ctx context.Context, options Options) *Recorder {
	return begun(start(ctx, d, []byte(testHeader), options))
}
