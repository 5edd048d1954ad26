// Package checks adds the shooter's own checks and metrics to the engine's. They cover bullets, lasers, skills and
// effects.
package checks

import (
	"fmt"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// The shooter's own classes of finding.
const (
	UnexplainedHit check.Class = "unexplained hit"
	Misfire        check.Class = "misfire"
)

// Room implements [check.Rules]. It keeps a history of the room's volleys and lasers.
type Room struct {
	history *check.History
	shotHistory
}

// NewRoom returns the shooter's rules for the room that has the given history. It sets history.HostControlled.
func NewRoom(history *check.History) *Room {
	history.HostControlled = func(avatar any) any {
		s := avatar.(world.Ship)
		return hostControlled{s.Flying, s.Crawling, s.Resets, [...]uint8{s.Spread, s.Rate, s.Power}, s.Perks}
	}
	return &Room{history: history}
}

// hostControlled is the part of a ship that only the host changes, and that a client therefore cannot predict.
type hostControlled struct {
	flying, crawling bool
	resets           world.Counter
	upgrades         [3]uint8
	perks            world.Perks
}

// Step records the volleys and lasers of the host's next frame.
func (r *Room) Step(f *protocol.Frame) {
	r.addVolleys(shooter.WorldFrame(f))
	r.prune(r.history.Oldest)
}

// StepRecorded is Step for a recording, which has only the visible state of the volleys and lasers.
func (r *Room) StepRecorded(view *world.View) {
	r.addRecordedShots(r.history.Newest, view)
	r.prune(r.history.Oldest)
}

// NewChecks returns the shooter's checks for one connection.
func (r *Room) NewChecks(general *check.Checker) check.Checks {
	return &checker{Checker: general, room: r}
}

// checker implements [check.Checks] for one connection.
type checker struct {
	*check.Checker
	room *Room
	view *world.View // the view being checked

	volleys volleyCheck
	lasers  [world.Seats]shownLaser
	deaths  []death
	targets [2][]target // the enemies in this frame, and in the previous frame
	inputs  inputTracker
}

func (c *checker) CopyScene(scene, old any) any {
	kept, ok := old.(*world.View)
	if !ok {
		kept = &world.View{}
	}
	scene.(*world.View).CopyTo(kept)
	return kept
}

func (c *checker) Check() {
	c.view = shooter.WorldView(&c.View)
	c.checkConversion()
	c.checkSprites()
	c.checkVolleys()
	c.checkLasers()
	c.checkEffects()
	c.checkHits()
}

// checkConversion requires the view that the renderer gets to show what the engine's view has. The engine's checks
// cover that view, and checkHostConversion covers the other end.
func (c *checker) checkConversion() {
	var differences []protocol.Difference
	if round := c.View.Global.(world.Round); round != c.view.Round {
		differences = protocol.Differences(0, round, c.view.Round)
	}
	if len(c.view.Sprites) != len(c.View.Sprites) {
		differences = append(differences, protocol.Difference{Field: "sprites", Host: fmt.Sprint(len(c.View.Sprites)), Client: fmt.Sprint(len(c.view.Sprites))})
	}
	for i := range min(len(c.view.Sprites), len(c.View.Sprites)) {
		want, s := &c.View.Sprites[i], &c.view.Sprites[i]
		got := model.Sprite{ID: s.ID, Pos: s.Pos, Angle: s.Angle, Health: s.Health, SampleTick: s.SampleTick, HurtAt: want.HurtAt}
		shooter.SetFields(&got.Fields, &s.Traits)
		if got != *want {
			differences = append(differences, c.History.Schema.FieldDifferences(s.ID, &want.Fields, &got.Fields)...)
			got.Fields = want.Fields
			differences = append(differences, protocol.Differences(s.ID, *want, got)...)
		}
	}
	for _, d := range differences {
		c.Report(check.NewFinding(check.Subject{Kind: "rendered view"}, d.Field, d.Host, d.Client, "entity %d's value reached the client, and was changed on its way to the renderer", d.Entity))
	}
}

// checkHostConversion requires the engine's frame to carry everything that the world's entities have.
func checkHostConversion(f *protocol.Frame, conn check.Connection) {
	for i, want := range shooter.WorldFrame(f).Entities {
		e, got := &f.Entities[i], world.Entity{ID: want.ID, Future: want.Future}
		shooter.SetTraits(&got.Traits, &e.Fields)
		got.Pos, got.Angle, got.Health = world.VecOf(e.Pos), e.Angle, e.Health
		if got != want {
			for _, d := range protocol.Differences(want.ID, want, got) {
				conn.Report(check.NewFinding(check.Subject{Entity: want.ID, Kind: want.Kind.String()}, d.Field, d.Host, d.Client, "the value does not survive the conversion between the world and the engine"))
			}
		}
	}
}
