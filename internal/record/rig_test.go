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

// experiment is a swarm with two players on a bad link, on a host that has been up for a long time.
func experiment(r *Recorder, length time.Duration) sim.Experiment {
	bad := must(link.Parse("bad"))
	return sim.Experiment{Players: 2, Duration: length, Found: r.Found, Config: sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: "swarm", Entities: 50, Seed: 1}, Settings: must(shooter.Schema.Profile("predictive")),
		Down: bad, Up: bad, Start: 1000 * time.Hour, Host: r.Host, Client: r.Client,
	}}
}

// create returns a recorder that has begun writing a temporary file, and the file's path.
func create(t *testing.T, name string) (*Recorder, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	return begun(must(Create(t.Context(), path, Header{Command: "test"}, Options{Wait: true}))), path
}

func begun(r *Recorder) *Recorder {
	r.Begin()
	return r
}

// finish closes a recorder and opens its recording.
func finish(t *testing.T, r *Recorder, path string) *Recording {
	t.Helper()
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	recording := must(Open(t.Context(), path))
	t.Cleanup(recording.Close)
	return recording
}

// openBytes opens a recording with the given contents.
func openBytes(t *testing.T, data []byte) (*Recording, error) {
	path := filepath.Join(t.TempDir(), "test.jsonl")
	must(0, os.WriteFile(path, data, 0o600))
	r, err := Open(t.Context(), path)
	if err == nil {
		t.Cleanup(r.Close)
	}
	return r, err
}

// file returns a recording that has a header and the given lines.
func file(lines ...string) []byte {
	return []byte(testHeader + "\n" + strings.Join(lines, "\n") + "\n")
}

// step records a frame with one entity, whose health distinguishes two frames of the same tick.
func step(r *Recorder, room int, tick world.Tick, health int32) {
	truth := &world.Frame{Tick: tick, Entities: []world.Entity{{ID: 1, Health: health}}}
	r.Host(&host.Source{Room: room}, &host.Stepped{Frame: shooter.ToEngineFrame(truth, new(protocol.Frame))})
}

func golden() []byte { return must(os.ReadFile("testdata/v1.jsonl")) }

// disk is a file in memory that can stall or be full.
type disk struct {
	bytes.Buffer
	stall chan struct{} // writes block until it is closed; may be nil
	gzip  bool
	limit int // in bytes; 0 for no limit
}

func (d *disk) Write(p []byte) (int, error) {
	if d.stall != nil {
		<-d.stall
	}
	if d.limit > 0 && d.Len()+len(p) > d.limit {
		return 0, io.ErrShortWrite
	}
	return d.Buffer.Write(p)
}

func (*disk) Close() error { return nil }

// record returns a recorder that has begun writing to the disk.
func (d *disk) record(ctx context.Context, options Options) *Recorder {
	options.Overwrite = true
	r := must(Create(ctx, os.DevNull, Header{}, options))
	r.open = func() (*output, error) { return newOutput(d, math.MaxInt64, d.gzip), nil }
	return begun(r)
}
