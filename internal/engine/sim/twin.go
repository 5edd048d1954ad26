package sim

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// twin is a second simulation of the same seed, which checks that a run is deterministic. It runs in lockstep with
// the first simulation, so only a tick's outputs are kept.
type twin struct {
	sim           *Sim
	left          time.Duration // how much of the run is still to be compared
	first, second []output      // the outputs of each simulation since the last comparison
	divergence    string        // describes the first difference, or is ""
}

// output is one thing that a simulation has produced: a frame of the world, a message or a rendered frame.
type output struct {
	stage  string
	frame  protocol.Frame // only the tick is set for a message
	digest uint32         // of a message
}

// newTwin returns a second simulation of the same experiment, to check that it is deterministic for the first x.Repeat
// of the run. If x.Repeat is 0, the twin does nothing.
func (x Experiment) newTwin() (t *twin, err error) {
	t = &twin{left: x.Repeat}
	if x.Repeat == 0 {
		return t, nil
	}
	x.Host = func(_ *host.Source, event protocol.Event) { t.collect(&t.second, event) }
	x.Client = func(_ client.Source, event protocol.Event) { t.collect(&t.second, event) }
	if t.sim, err = New(x.Config); err != nil {
		return nil, err
	}
	for i := range x.Players + x.Watchers {
		t.sim.Join(x.hello(i), true)
	}
	return t, nil
}

// collect appends the frame or message that an event carries, if any, to the outputs of one of the two simulations. It
// does nothing once the comparison is over.
func (t *twin) collect(outputs *[]output, event protocol.Event) {
	if t.left <= 0 {
		return
	}
	switch e := event.(type) {
	case *host.Stepped:
		*outputs = append(*outputs, output{stage: "the host's world", frame: copyFrame(e.Frame)})
	case *host.Sent:
		*outputs = append(*outputs, output{stage: "the host's messages", frame: protocol.Frame{Tick: e.Tick}, digest: e.Digest})
	case *client.Rendered:
		*outputs = append(*outputs, output{stage: "a client's rendered frame", frame: frameOf(e.View)})
	}
}

// catchUp runs the second simulation up to the first simulation's time, and compares their outputs. At the first
// difference it sets t.divergence and stops comparing.
func (t *twin) catchUp(now time.Duration) {
	if t.left <= 0 {
		return
	}
	t.sim.Run(now - t.sim.Now())
	// The extra output makes a longer list differ from a shorter list.
	end := output{stage: "the order of events", frame: protocol.Frame{Tick: t.sim.config.Schema.TickRate.TickAt(now)}}
	t.first, t.second = append(t.first, end), append(t.second, end)
	for i := range min(len(t.first), len(t.second)) {
		if difference := t.difference(&t.first[i], &t.second[i]); difference != "" {
			t.divergence = fmt.Sprintf("two runs of this seed first differ on tick %d, in %s. Look for iteration over a map, or use of the real clock. It may take several tries to reproduce", t.first[i].frame.Tick, difference)
			t.left = 0
			break
		}
	}
	t.first, t.second = t.first[:0], t.second[:0]
}

// difference returns the stage, and if possible the entity and the field, in which two outputs differ. It returns ""
// if they are equal.
func (t *twin) difference(a, b *output) string {
	if a.stage != b.stage || a.digest != b.digest || a.frame.Tick != b.frame.Tick {
		return a.stage
	}
	found := t.sim.config.Schema.FrameDifferences(&a.frame, &b.frame)
	if found == nil {
		return ""
	}
	return fmt.Sprintf("%s: %s, field %s: first %s, then %s", a.stage, found[0].Owner(), found[0].Field, found[0].Host, found[0].Client)
}

// copyFrame copies the parts of a frame that are compared.
func copyFrame(f *protocol.Frame) protocol.Frame {
	return protocol.Frame{Tick: f.Tick, Entities: slices.Clone(f.Entities), Hidden: slices.Clone(f.Hidden), Avatars: slices.Clone(f.Avatars), Global: f.Global}
}

// frameOf copies a client's view into a frame, so that it can be compared.
func frameOf(v *protocol.View) protocol.Frame {
	entities := make([]model.Entity, len(v.Sprites))
	for i, s := range v.Sprites {
		entities[i] = model.Entity{ID: s.ID, Pos: s.Pos, Angle: s.Angle, Health: s.Health, Fields: s.Fields}
	}
	return protocol.Frame{Tick: model.Tick(v.Time), Entities: entities, Global: v.Global}
}
