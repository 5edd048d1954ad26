package measure

import (
	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/snapshot/report"
	"ghostfire/snapshot/unit"
)

// Extension is a game's own checks and metrics, for one run.
type Extension interface {
	Extras() report.Extras
	NewRules(*truth.History) audit.Rules
	NewProbe() Probe
	// Featured returns the entities whose errors the game wants apart, besides the partners'. It may return nil.
	Featured() *Featured
	// Stepped takes each frame of each room. Warm says that the room's warm-up is over.
	Stepped(f *snapshot.Frame, warm bool)
	// Report adds its figures so far.
	Report(report.Metrics)
}

// Featured is a sort of entity, and the names of its mean error and of its stutter.
type Featured struct {
	Is             func(*snapshot.Fields) bool
	Error, Stutter report.Metric
}

// Probe is an extension's part for one client.
type Probe interface {
	// Take hears the client's events, and its room's [snapshot.Stepped]. The room is nil if the host is elsewhere.
	Take(event snapshot.Event, room *audit.Room, warm bool)
	// Landed gives the host's moment at which the input of a frame took effect: that of the oldest frame in this room that has not had one.
	Landed(unit.FracTick)
}

type noExtension struct{}

func (noExtension) Extras() report.Extras                  { return report.Extras{} }
func (noExtension) NewRules(*truth.History) audit.Rules    { return nil }
func (noExtension) NewProbe() Probe                        { return noExtension{} }
func (noExtension) Featured() *Featured                    { return nil }
func (noExtension) Stepped(*snapshot.Frame, bool)          {}
func (noExtension) Report(report.Metrics)                  {}
func (noExtension) Take(snapshot.Event, *audit.Room, bool) {}
func (noExtension) Landed(unit.FracTick)                   {}
