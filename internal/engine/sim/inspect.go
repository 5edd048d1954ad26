package sim

import (
	"fmt"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// inspector keeps the host's frame of the tick at which a run stops, and what each client drew for that tick.
type inspector struct {
	at      model.Tick // 0 if the run does not stop
	reached bool
	host    protocol.Frame
	views   map[int]protocol.Frame // by client number: the last view that is not past the tick
	seats   map[int]model.Seat     // by client number
}

// observe keeps the host's newest frame and each client's newest view, until the host reaches the tick at which the run
// stops. It is called with each event of the host and of the clients; clientNumber matters only for a client's event.
func (in *inspector) observe(clientNumber int, event protocol.Event) {
	if in.at == 0 || in.reached { // no tick is to be inspected, or its state has been captured
		return
	}
	switch e := event.(type) {
	case *host.Stepped:
		in.host = copyFrame(e.Frame)
		in.reached = e.Frame.Tick >= in.at
	case *client.Rendered:
		if check.FloorTick(e.View.Time) <= in.at {
			in.views[clientNumber], in.seats[clientNumber] = frameOf(e.View), e.View.Seat
		}
	}
}

// inspect returns the report of a run that has stopped at the tick t.At: the host's state, how each client's view
// differs from that state, and the findings so far. It fails if the run does not include the tick.
func (t *trial) inspect() (*measure.Run, error) {
	frame := &t.inspector.host
	if !t.inspector.reached {
		return nil, fmt.Errorf("tick %d is not in the run, which ends on tick %d", t.At, frame.Tick)
	}
	if frame.Tick > t.At && !t.AtIsRelative {
		return nil, fmt.Errorf("tick %d is not in the run, which starts on tick %d", t.At, frame.Tick)
	}
	run, _ := t.meter.Finish()
	// Describe the host's state. If t.Entity is set, list only that entity.
	run.At = &measure.State{Tick: frame.Tick, Global: check.Format(frame.Global)}
	for _, avatar := range frame.Avatars {
		run.At.Avatars = append(run.At.Avatars, check.Format(avatar))
	}
	for _, entity := range frame.Entities {
		if t.Entity == 0 || entity.ID == t.Entity {
			run.At.Entities = append(run.At.Entities, measure.EntityState{
				ID: entity.ID, X: entity.Pos.X, Y: entity.Pos.Y, Angle: entity.Angle, Health: entity.Health, Fields: t.Schema.FormatFields(&entity.Fields, protocol.KindSpawn),
			})
		}
	}
	// Describe each client. Clients are numbered from 1, and a view with tick 0 means that nothing was rendered.
	for i, machine := range t.sim.machines {
		view := t.inspector.views[i+1]
		state := measure.ClientState{Name: machine.hello.Name, ViewTick: view.Tick, Messages: t.clientMeters[i].RecentMessages(t.Entity)}
		if view.Tick != 0 {
			visible := new(protocol.VisibleFrame).Update(t.Schema, frame, t.inspector.seats[i+1])
			state.Differences = t.visibleDifferences(visible, &view)
		}
		run.At.Clients = append(run.At.Clients, state)
	}
	return run, nil
}

// visibleDifferences compares a view with the host's frame. It ignores the small errors that rounding and smoothing
// cause in nearly every position and angle, unless one entity is being inspected.
func (t *trial) visibleDifferences(host, view *protocol.Frame) []protocol.Difference {
	const smallPixels, smallAngle = 2, model.HalfTurn / 18 // 10 degrees
	for _, actual := range host.Entities {
		i := slices.IndexFunc(view.Entities, func(e model.Entity) bool { return e.ID == actual.ID })
		if i < 0 {
			continue
		}
		// Hide a difference by copying the host's value into the view.
		drawn := &view.Entities[i]
		drawn.Ahead = actual.Ahead // a view does not carry the entity's future position
		if t.Entity == 0 && drawn.Pos.Sub(actual.Pos).Len() < smallPixels {
			drawn.Pos = actual.Pos
		}
		// Angles wrap, so the smaller of the two differences is the shorter way round.
		if !t.Schema.HasAngle(&actual.Fields) || t.Entity == 0 && min(drawn.Angle-actual.Angle, actual.Angle-drawn.Angle) < smallAngle {
			drawn.Angle = actual.Angle
		}
	}
	// If one entity is being inspected, keep only its differences.
	return slices.DeleteFunc(t.Schema.FrameDifferences(host, view), func(d protocol.Difference) bool { return t.Entity != 0 && d.Entity != t.Entity })
}
