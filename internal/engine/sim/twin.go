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

// newTwin returns a twin for the part of the experiment that is repeated, which may be empty.
func (x Experiment) newTwin() (w *twin, err error) {
	w = &twin{left: x.Repeat}
	if x.Repeat == 0 {
		return w, nil
	}
	x.Host = func(_ *host.Source, event protocol.Event) { w.collect(&w.second, event) }
	x.Client = func(_ client.Source, event protocol.Event) { w.collect(&w.second, event) }
	if w.sim, err = New(x.Config); err != nil {
		return nil, err
	}
	for i := range x.Players + x.Watchers {
		w.sim.Join(x.hello(i), true)
	}
	return w, nil
}

// collect appends an event's output, if it has one, to the outputs of one simulation.
func (w *twin) collect(outputs *[]output, event protocol.Event) {
	if w.left <= 0 {
		return
	}
	switch e := event.(type) {
	case *host.Stepped:
		*outputs = append(*outputs, output{stage: "the host's world", frame: copyFrame(e.Frame)})
	case *host.Sent:
		*outputs = append(*outputs, output{"the host's messages", protocol.Frame{Tick: e.Tick}, e.Digest})
	case *client.Rendered:
		*outputs = append(*outputs, output{stage: "a client's rendered frame", frame: frameOf(e.View)})
	}
}

// catchUp runs the twin up to the time of the first simulation, and compares their outputs.
func (w *twin) catchUp(now time.Duration) {
	if w.left <= 0 {
		return
	}
	w.sim.Run(now - w.sim.Now())
	// The extra output makes a longer list differ from a shorter list.
	end := output{stage: "the order of events", frame: protocol.Frame{Tick: w.sim.config.Schema.TickRate.TickAt(now)}}
	w.first, w.second = append(w.first, end), append(w.second, end)
	for i := range min(len(w.first), len(w.second)) {
		if difference := w.difference(&w.first[i], &w.second[i]); difference != "" {
			w.divergence = fmt.Sprintf("two runs of this seed first differ on tick %d, in %s. Look for iteration over a map, or use of the real clock. It may take several tries to reproduce", w.first[i].frame.Tick, difference)
			w.left = 0
			break
		}
	}
	w.first, w.second = w.first[:0], w.second[:0]
}

// difference returns the stage, and if possible the entity and the field, in which two outputs differ. It returns ""
// if they are equal.
func (w *twin) difference(a, b *output) string {
	if a.stage != b.stage || a.digest != b.digest || a.frame.Tick != b.frame.Tick {
		return a.stage
	}
	found := w.sim.config.Schema.FrameDifferences(&a.frame, &b.frame)
	if found == nil {
		return ""
	}
	return fmt.Sprintf("%s: %s, field %s: first %s, then %s", a.stage, found[0].Owner(), found[0].Field, found[0].Host, found[0].Client)
}

// copyFrame copies the parts of a frame that are compared.
func copyFrame(f *protocol.Frame) protocol.Frame {
	return protocol.Frame{Tick: f.Tick, Entities: slices.Clone(f.Entities), Avatars: slices.Clone(f.Avatars), Global: f.Global}
}

// frameOf copies a client's view into a frame, so that it can be compared.
func frameOf(v *protocol.View) protocol.Frame {
	entities := make([]model.Entity, len(v.Sprites))
	for i, s := range v.Sprites {
		entities[i] = model.Entity{ID: s.ID, Pos: s.Pos, Angle: s.Angle, Health: s.Health, Fields: s.Fields}
	}
	return protocol.Frame{Tick: model.Tick(v.Time), Entities: entities, Global: v.Global}
}
