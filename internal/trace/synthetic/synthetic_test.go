package synthetic

import (
	"bytes"
	"testing"
	"time"

	"ghostfire/internal/trace"
	"ghostfire/world"
)

func TestWorkloadsAreSeededAndKeepTheirEntityCount(t *testing.T) {
	const entities = 6
	for _, w := range All {
		t.Run(w.Name, func(t *testing.T) {
			text := w.Generate(entities, 1)
			if !bytes.Equal(text, w.Generate(entities, 1)) || bytes.Equal(text, w.Generate(entities, 2)) {
				t.Error("the seed does not decide the trace")
			}
			motion, err := trace.Read(bytes.NewReader(text), trace.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if motion.Duration() != 20*time.Second {
				t.Errorf("it lasts %v", motion.Duration())
			}
			for p := motion.Play(); p.Frame().Tick <= ticks; p.Step([world.Seats]world.Input{}) {
				if got := len(p.Frame().Entities); got != entities {
					t.Fatalf("tick %d has %d entities", p.Frame().Tick, got)
				}
			}
		})
	}
}
