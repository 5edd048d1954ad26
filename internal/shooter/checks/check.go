// Package check has the checks and the metrics that only the shooter has: its bullets, lasers, skills and effects.
package checks

import (
	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

// The shooter's own classes of finding.
const (
	UnexplainedHit check.Class = "unexplained hit"
	Misfire        check.Class = "misfire"
)

// Room is the shooter's part of a room's recent past.
type Room struct {
	history *check.History
	shotHistory
}

// NewRoom returns the rules of the room with a history.
func NewRoom(history *check.History) *Room {
	history.HostControlled = func(avatar any) any {
		s := avatar.(world.Ship)
		return hostControlled{s.Flying, s.Crawling, s.Resets, [...]uint8{s.Spread, s.Rate, s.Power}, s.Perks}
	}
	return &Room{history: history}
}

// hostControlled is what no input changes of a ship.
type hostControlled struct {
	flying, crawling bool
	resets           world.Counter
	upgrades         [3]uint8
	perks            world.Perks
}

// Step takes the host's next frame.
func (r *Room) Step(f *protocol.Frame) {
	r.addVolleys(shooter.WorldFrame(f))
	r.prune(r.history.Oldest)
}

// StepRecorded takes its place for a recording, which has what was drawn of the volleys and lasers.
func (r *Room) StepRecorded(view *world.View) {
	r.addRecordedShots(r.history.Newest, view)
	r.prune(r.history.Oldest)
}

// NewChecks returns those of one connection.
func (r *Room) NewChecks(general *check.Checker) check.Checks {
	return &checker{Checker: general, room: r}
}

// checker is the shooter's checks of one connection.
type checker struct {
	*check.Checker
	room *Room
	view *world.View // being judged

	volleys volleyCheck
	lasers  [world.Seats]shownLaser
	deaths  []death
	targets [2][]target // in this picture, and in the last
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
	c.checkSprites()
	c.checkVolleys()
	c.checkLasers()
	c.checkEffects()
	c.checkHits()
}
