package measure

import (
	"fmt"
	"io"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// State is the host's state on the tick at which a simulation was stopped, and how the clients differ from it.
type State struct {
	Tick     model.Tick    `json:"tick"`
	Global   string        `json:"global"`
	Avatars  []string      `json:"avatars"` // by seat
	Entities []EntityState `json:"entities"`
	Clients  []ClientState `json:"clients"`
}

// EntityState is one of the host's entities.
type EntityState struct {
	ID     model.EntityID `json:"id"`
	X      float64        `json:"x"`
	Y      float64        `json:"y"`
	Angle  model.Angle    `json:"angle"`
	Health int32          `json:"health"`
	Fields string         `json:"fields"`
}

// ClientState compares a client's view with the host's state, and lists the last messages to the client.
type ClientState struct {
	Name        string                `json:"name"`
	ViewTick    model.Tick            `json:"view_tick"` // 0 if the client has drawn nothing
	Differences []protocol.Difference `json:"differences"`
	Messages    []check.Note          `json:"messages"`
}

// WriteState prints the state of a run that was stopped, and then its first findings.
func (r *Run) WriteState(w io.Writer) {
	s := r.At
	fmt.Fprintf(w, "host on tick %d\nglobal state: %s\n", s.Tick, s.Global)
	for seat, avatar := range s.Avatars {
		fmt.Fprintf(w, "avatar of seat %d: %s\n", seat, avatar)
	}
	rows := [][]string{{"entity", "position", "angle", "health", "fields"}}
	for _, e := range s.Entities {
		rows = append(rows, []string{fmt.Sprint(e.ID), check.Format(model.Point{X: e.X, Y: e.Y}), check.Format(e.Angle), fmt.Sprint(e.Health), e.Fields})
	}
	writeTable(w, rows)
	for _, c := range s.Clients {
		if c.ViewTick == 0 {
			fmt.Fprintf(w, "\nclient %s has drawn nothing up to this tick\n", c.Name)
		} else {
			fmt.Fprintf(w, "\nclient %s, in its view of tick %d; differences, which include ordinary lag: %d\n", c.Name, c.ViewTick, len(c.Differences))
		}
		for _, d := range c.Differences {
			fmt.Fprintln(w, " ", d)
		}
		if len(c.Messages) > 0 {
			fmt.Fprintln(w, "  the last messages to it:")
		}
		for _, note := range c.Messages {
			fmt.Fprintln(w, note)
		}
	}
	r.writeFindings(w, maxFindings)
}
