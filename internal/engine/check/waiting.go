package check

import (
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// maxWaiting is the most rendered frames that wait for the host to simulate their ticks. Only a stalled host or a
// badly wrong client clock reaches it.
const maxWaiting = 135

// recheckInterval is how often a view that stays on one tick is checked again.
const recheckInterval = 100 * time.Millisecond

// waitingFrame is a rendered frame that waits until the host has simulated its tick, with the connection's state when
// the frame was rendered.
type waitingFrame struct {
	RenderedFrame
	hostTick      model.Tick
	at            time.Duration
	snapshot      string
	request       *client.ResyncRequested
	lastInputTick model.Tick // when the host last used a new input
	untruncated   bool
}

// queueFrame checks the client's clock, and queues a copy of a rendered frame to be checked. It skips all but the
// first frame of each tick.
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

// checkClock checks the frame's view time and the client's estimate of the host's clock against the true time.
func (c *connection) checkClock(now time.Duration, e *client.Rendered) {
	if c.left {
		return // the host may have rebased its clock, and can no longer tell the client
	}
	hostTime := now - c.room.Origin
	reading := clockReading{own: e.Now, view: c.monitor.rate.FracTime(e.View.Time) - hostTime, estimate: e.Now + e.Replica.Network().ClockOffset - hostTime}
	synchronised := c.welcome.Settings.ClockSync
	if !synchronised {
		// Without clock sync, the view time is the newest update's time plus the time since that update arrived.
		c.clock.down.add(hostTime - c.monitor.rate.Time(c.applied.tick))
	}
	if f := c.clock.check(now, reading, synchronised); f != nil {
		c.Report(f)
	}
}

// checkWaiting checks the queued frames whose ticks the host has simulated. It also checks the oldest of the other
// frames, until at most keep frames remain.
func (c *connection) checkWaiting(keep int) {
	checked := 0
	for _, d := range c.waiting {
		if len(c.waiting)-checked <= keep && !c.checker.CanCheck(&d.RenderedFrame) {
			break
		}
		checked++
		c.checking = d
		c.checker.Check(&d.RenderedFrame)
		if d.request != nil {
			c.checkRequest(d.request)
		}
		c.client.frameChecked(c, d)
	}
	c.spare = append(c.spare, c.waiting[:checked]...)
	c.waiting = slices.Delete(c.waiting, 0, checked)
}

// checkRequest reports a resync request that no finding or injected fault explains. It must run after the frames from
// before the request have been checked.
func (c *connection) checkRequest(r *client.ResyncRequested) {
	if r.Cause == protocol.ForcedResync && c.welcome.Scenario.ForcesResync && !c.sawForcedResync {
		c.sawForcedResync = true
	} else if c.resyncCauses == 0 {
		c.reportInFrame(NewFinding(snapshotSubject, "cause", "has none", r.Cause,
			"the client requested a snapshot on tick %d, although none of its frames or datagrams was wrong", r.Tick).WithClass(UnexplainedSnapshot))
	}
	c.resyncCauses = 0
}
