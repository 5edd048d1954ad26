package check

import (
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// A connection's pictures wait here until the host has passed them.

// maxWaiting is the most pictures that wait for the host. Only a stalled host or a wild clock gets them there.
const maxWaiting = 135

// recheckInterval is how long a picture may stay on one tick before it is judged again.
const recheckInterval = 100 * time.Millisecond

// waitingFrame is a picture that waits for the host, and what happened around it.
type waitingFrame struct {
	RenderedFrame
	hostTick      model.Tick
	at            time.Duration
	snapshot      string
	request       *client.ResyncRequested
	lastInputTick model.Tick // when the host last used a new input
	untruncated   bool
}

// queueFrame takes a frame. The first of each tick is kept as a picture.
func (c *connection) queueFrame(e *client.Rendered) {
	tick := FloorTick(e.View.Time)
	now := c.monitor.now()
	c.frames++
	if tick == c.drawnTick && now < c.drawnAt+recheckInterval {
		return
	}
	c.drawnTick, c.drawnAt = tick, now
	c.checkClock(now, e)

	if len(c.spare) == 0 {
		c.spare = append(c.spare, &waitingFrame{})
	}
	d := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	old := d.View
	old.Sprites = append(old.Sprites[:0], e.View.Sprites...)
	d.View = *e.View
	d.View.Sprites = old.Sprites
	d.View.Scene = c.checker.checks.CopyScene(e.View.Scene, old.Scene)
	d.SpriteTime, d.ClientTime = e.Replica.SpriteTime(e.Now), e.Now
	d.Frames, c.frames = c.frames, 0
	c.arrivals.Fill(&d.RenderedFrame)
	d.hostTick, d.at = c.room.History.Newest, now
	d.snapshot, c.snapshotNote = c.snapshotNote, ""
	d.request, c.uncheckedRequest = c.uncheckedRequest, nil
	d.lastInputTick, d.untruncated = c.lastInputTick, !c.conduct.thinned
	c.waiting = append(c.waiting, d)
	c.checkWaiting(maxWaiting)
}

func (c *connection) checkClock(now time.Duration, e *client.Rendered) {
	if c.left {
		return // the host may have rebased its clock, and cannot say so
	}
	present := now - c.room.Origin
	reading := clockReading{own: e.Now, view: c.monitor.rate.FracTime(e.View.Time) - present, estimate: e.Now + e.Replica.Network().ClockOffset - present}
	synchronised := c.welcome.Settings.ClockSync
	if !synchronised {
		// Its moment is its newest update's, plus the time since that came.
		c.clock.down.add(present - c.monitor.rate.Time(c.applied.tick))
	}
	if f := c.clock.check(now, reading, synchronised); f != nil {
		c.Report(f)
	}
}

// checkWaiting checks the pictures that the host has passed, and the oldest of the others until only so many wait.
func (c *connection) checkWaiting(keep int) {
	judged := 0
	for _, d := range c.waiting {
		if len(c.waiting)-judged <= keep && !c.checker.CanCheck(&d.RenderedFrame) {
			break
		}
		judged++
		c.checking = d
		c.checker.Check(&d.RenderedFrame)
		if d.request != nil {
			c.checkRequest(d.request)
		}
		c.client.frameChecked(c, d)
	}
	c.spare = append(c.spare, c.waiting[:judged]...)
	c.waiting = slices.Delete(c.waiting, 0, judged)
}

// checkRequest requires a cause for each snapshot that the client asks for. It runs once the pictures up to then are judged.
func (c *connection) checkRequest(r *client.ResyncRequested) {
	if r.Cause == protocol.ForcedResync && c.welcome.Scenario.ForcesResync && !c.sawForcedResync {
		c.sawForcedResync = true
	} else if c.resyncCauses == 0 {
		c.reportInFrame(NewFinding(snapshotSubject, "cause", "has none", r.Cause,
			"the client asked for one on tick %d, and no picture or datagram of its was wrong", r.Tick).WithClass(UnexplainedSnapshot))
	}
	c.resyncCauses = 0
}
