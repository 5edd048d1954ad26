// Package checks adds the shooter's own checks and metrics to the engine's. They cover bullets, lasers, skills and
// effects.
package checks

import (
	"time"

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
	held [world.Seats]world.Input // the controls that each player holds, which outlast a connection
}

// NewRoom returns the shooter's rules for the room that has the given history. It tells the history which parts of a
// ship only the host changes, so that a client cannot predict them.
func NewRoom(history *check.History) *Room {
	history.HostControlled = func(avatar any) any {
		ship := avatar.(world.Ship)
		return [...]any{ship.Flying, ship.Crawling, ship.Resets, ship.Spread, ship.Rate, ship.Power, ship.Perks}
	}
	return &Room{history: history}
}

// Step records the volleys and lasers of the host's next frame.
func (r *Room) Step(frame *protocol.Frame) {
	r.addVolleys(shooter.WorldFrame(frame))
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
	// anyEffectUntil is the client time until which any effect is allowed, because the kills behind it are unknown.
	anyEffectUntil           time.Duration
	targets, previousTargets []target // the enemies in this frame, and in the previous frame
	inputs                   inputTracker
	resumed                  bool // the connection replaces an earlier connection, and has had no input yet
}

// CopyScene implements [check.Checks]. It copies a *world.View, into the old copy if there is one.
func (c *checker) CopyScene(scene, old any) any {
	kept, ok := old.(*world.View)
	if !ok {
		kept = &world.View{}
	}
	scene.(*world.View).CopyTo(kept)
	return kept
}

// Check runs the shooter's checks on the current frame.
func (c *checker) Check() {
	c.view = shooter.WorldView(&c.View)
	c.checkConversion()
	c.checkSprites()
	c.checkVolleys()
	c.checkLasers()
	c.checkEffects()
	c.checkHits()
}

// checkConversion checks that the world.View that the renderer gets has the same values as the engine's view that it
// was converted from. The engine's checks cover only the engine's view.
func (c *checker) checkConversion() {
	subject := check.Subject{Kind: "rendered view"}
	report := func(differences []protocol.Difference) {
		for _, d := range differences {
			c.Suspect(subject, d.Field, d.Host, d.Client, "entity %d's value reached the client, and was changed on its way to the renderer", d.Entity)
		}
	}
	// c.View is the engine's view, and c.view is the renderer's. Compare the round, and then each sprite converted back.
	if c.View.Global != c.view.Round {
		report(protocol.Differences(0, c.View.Global, c.view.Round))
	}
	if want, got := len(c.View.Sprites), len(c.view.Sprites); got != want {
		c.Suspect(subject, "sprites", want, got, "the renderer does not get one sprite for each entity that reached the client")
		return
	}
	for i := range c.view.Sprites {
		want, sprite := &c.View.Sprites[i], &c.view.Sprites[i]
		got := model.Sprite{ID: sprite.ID, Pos: sprite.Pos, Angle: sprite.Angle, Health: sprite.Health, SampleTick: sprite.SampleTick, HurtAt: want.HurtAt}
		shooter.SetFields(&got.Fields, &sprite.Traits)
		if got != *want {
			report(c.History.Schema.FieldDifferences(sprite.ID, &want.Fields, &got.Fields))
			// The game's fields have been reported, so make them equal and report only the remaining differences.
			got.Fields = want.Fields
			report(protocol.Differences(sprite.ID, *want, got))
		}
	}
}

// checkHostConversion checks that the host's conversion of the world's frame to the engine's frame loses nothing. The
// engine's checks take the engine's frame for the truth.
func checkHostConversion(frame *protocol.Frame, conn check.Connection) {
	report := func(subject check.Subject, want, got any) {
		for _, d := range protocol.Differences(subject.Entity, want, got) {
			conn.Report(check.NewFinding(subject, d.Field, d.Host, d.Client, "the value does not survive the conversion between the world and the engine"))
		}
	}
	source := shooter.WorldFrame(frame)
	if frame.Global != source.Round {
		report(check.Subject{Kind: "round"}, source.Round, frame.Global)
	}
	report(check.Subject{Kind: "paused flag"}, source.Round.State == world.Paused, frame.Paused)
	// Convert each entity back.
	for i, want := range source.Entities {
		converted, got := &frame.Entities[i], world.Entity{ID: want.ID, Future: want.Future}
		shooter.SetTraits(&got.Traits, &converted.Fields)
		got.Pos, got.Angle, got.Health = world.VecOf(converted.Pos), converted.Angle, converted.Health
		if got != want {
			report(check.Subject{Entity: want.ID, Kind: want.Kind.String()}, want, got)
		}
	}
}
