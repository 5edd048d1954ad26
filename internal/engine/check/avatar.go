package check

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// OwnAvatar is the checker's state for the avatar that the client's player controls.
type OwnAvatar struct {
	// Steady reports that prediction is running normally: it is neither stopped at the prediction limit nor catching
	// up.
	Steady bool
	// PreviousConfirmed is the newest tick for which the host had confirmed the avatar, as of the previous rendered
	// frame.
	PreviousConfirmed model.Tick

	confirmed   model.Tick
	issued      model.Tick     // the newest tick that can have had an input before the client's clock last stepped back
	resumedAt   model.FracTick // the view time at which rendering resumed after a stall or a clock step
	errorPixels float64        // the distance from the expected position
	misses      Tolerance
}

const (
	// minClockStep is the smallest backward change of the view time, in ticks, that counts as a step of the clock.
	// Slewing cannot lose this much between two rendered frames.
	minClockStep = 0.2
	// minErrorDecay is the most of its error that the avatar may keep from one checked frame to the next, unless it is corrected.
	minErrorDecay = 0.95
)

// avatarAdvice names the usual causes of a wrong prediction.
const avatarAdvice = "Game.Move must use only its arguments, and a world must change an avatar only by a push or a teleport"

// Predictable reports whether the client could predict its own avatar exactly on predictedTick, from the state that the
// host confirmed for confirmedTick. That needs clock sync, the host's level, and no input that was late or was issued twice.
func (c *Checker) Predictable(confirmedTick, predictedTick model.Tick) bool {
	return c.Settings.ClockSync && c.Reissued <= confirmedTick && c.History.Predictable(c.Seat, confirmedTick, predictedTick) &&
		c.History.sameLevel(c.StreamTick, confirmedTick, predictedTick)
}

// FurthestPredicted returns the tick at which prediction stops to wait for the host.
func (c *Checker) FurthestPredicted() model.Tick {
	return c.Delivery.AvatarTick + c.Settings.MaxPrediction()
}

// checkAvatar checks that the player's own avatar equals the host's exactly, unless an input arrived late or the host
// changed the avatar. It also checks that any leftover position error decays as error smoothing should.
func (c *Checker) checkAvatar() {
	if c.Seat == model.NoSeat {
		return
	}
	state, confirmed := &c.Avatar, c.Delivery.AvatarTick
	previous := *state
	// Start this frame's state.
	state.PreviousConfirmed, state.confirmed = state.confirmed, confirmed
	state.Steady = false // until the checks below pass
	tick := c.ViewTick
	// After a stall or a clock step, prediction catches up only when the next input is issued.
	if !c.Previous.Checked || tick > FloorTick(c.Previous.Time)+1 {
		state.resumedAt = c.View.Time
	}
	resumed := c.View.Time >= state.resumedAt && c.View.Time < state.resumedAt+1
	first, last, known := c.predictedTicks(resumed)
	if !known || c.own == nil {
		return
	}
	// The client's avatar state must equal the host's on one of the ticks from first to last.
	sprite := &c.View.Sprites[c.own.Sprite]
	expected, matched := c.nearestPrediction(sprite, first, last)
	if !matched {
		c.reportAvatar(sprite, max(first, min(tick, last)))
		return
	}
	// Without prediction there are no corrections, and so no error to smooth.
	if !c.Settings.Prediction {
		return
	}
	c.reached |= reachedPrediction
	state.errorPixels = sprite.Pos.Sub(expected).Len()
	// A position error may remain from a correction, but it must shrink while prediction runs normally.
	state.Steady = !resumed && confirmed < tick && tick+1 < c.FurthestPredicted()
	shrinking := state.errorPixels <= max(previous.errorPixels*minErrorDecay, 2*rounding)
	if previous.Steady && state.Steady && state.misses.Exceeded(!shrinking, poseShare, poseBurst) {
		c.reportAvatarField("position", expected, sprite.Pos,
			fmt.Sprintf("the player's own avatar keeps being drawn off, now by %.1f px, although every input since tick %d reached the host in time", state.errorPixels, confirmed))
	}
}

// predictedTicks returns the range of ticks whose state the rendered avatar can show. The last result is false if the
// avatar need not equal the host's on any of those ticks. Just after a stall or a clock step, which the argument
// reports, prediction may not have caught up, so the range starts at the tick that the host last confirmed.
func (c *Checker) predictedTicks(resumed bool) (first, last model.Tick, known bool) {
	state, confirmed := &c.Avatar, c.Delivery.AvatarTick
	// The input for the rendered tick may not have been issued yet. If the clock has stepped back, inputs for later
	// ticks may have been issued already.
	tick := c.ViewTick
	expectedViewTime := c.Previous.Time + c.rate.FracTickAt(c.Elapsed)
	if !c.Previous.Checked {
		state.issued = tick + 2 // a smaller step back withdraws no input
	} else if c.View.Time < expectedViewTime-minClockStep && !c.History.FromRecording {
		state.issued = FloorTick(expectedViewTime)
	}
	// The avatar shows the rendered tick or the tick before, or a later tick that is confirmed or has an input already.
	// It never passes the prediction limit.
	last = min(max(tick, confirmed+1, state.issued), c.FurthestPredicted())
	first = min(max(tick-1, confirmed), last)
	if resumed {
		first = confirmed
	}
	// A recording has too little of the avatar's state to identify its tick, so check only frames with a single
	// possible tick.
	if c.History.FromRecording {
		first = last
		if last > tick && c.Settings.Prediction || confirmed < c.UpdateTick {
			return 0, 0, false
		}
	}
	// This far ahead, the client's input ring has overwritten the inputs that follow the confirmed tick.
	if c.Settings.Prediction && tick+1 >= confirmed+protocol.InputRing {
		return 0, 0, false
	}
	// The history must have the confirmed tick, and a prediction is exact only if no later input was late.
	return first, last, confirmed > 0 && c.History.Has(confirmed) && (!c.Settings.Prediction || c.Predictable(confirmed, last))
}

// nearestPrediction returns where the player's own avatar should be drawn. The sprite is the avatar as drawn, and
// c.View.Avatar is the client's simulated state behind that sprite. Each tick in [first, last] on which the host had
// the same state gives a candidate position, and the result is the candidate nearest to the sprite. The second result
// is false if there is no candidate with the sprite's angle.
func (c *Checker) nearestPrediction(sprite *model.Sprite, first, last model.Tick) (expected model.Point, found bool) {
	schema, life := c.History.Schema, c.History.Lifetime(sprite.ID)
	var nearestDistance float64
	for tick := first; tick <= last; tick++ {
		hostState := c.History.Avatar(c.Seat, tick)
		if life.At(tick) == nil || hostState != c.View.Avatar {
			continue
		}
		// Between two ticks the client moves the avatar by the input that is currently held.
		statePos, angle := schema.Pose(hostState)
		nextStatePos := statePos
		if tick < c.FurthestPredicted() {
			nextStatePos, angle = schema.PoseAfter(hostState, tick+1, c.View.Input, c.View.Level)
		}
		move := nextStatePos.Sub(statePos)
		// The state gives only the move. Add the elapsed part of that move to the position of the host's entity.
		fraction := max(0, min(1, float64(c.View.Time)-float64(tick)))
		candidate := life.Pos(tick).Add(move.Scale(fraction))
		// The angle is exempt without prediction, because it then comes from samples, and in a recording, which rounds
		// it.
		angleMatches := sprite.Angle == angle || !c.Settings.Prediction || c.History.FromRecording
		if distance := sprite.Pos.Sub(candidate).Len(); angleMatches && (!found || distance < nearestDistance) {
			expected, nearestDistance = candidate, distance
			found = true
		}
	}
	return expected, found
}

// reportAvatar reports each field in which the rendered avatar differs from the host's avatar on the given tick. If no
// field differs, the sprite's angle must be what is wrong.
func (c *Checker) reportAvatar(sprite *model.Sprite, tick model.Tick) {
	why := fmt.Sprintf("the player's own %s is mispredicted on tick %d, although the client has the host's state for tick %d and no later input was late. %s",
		c.avatarName(), tick, c.Delivery.AvatarTick, avatarAdvice)
	host := c.History.Avatar(c.Seat, tick)
	differences := protocol.Differences(0, host, c.View.Avatar)
	// Report the position first, because it is the easiest difference to understand.
	hostPos, hostAngle := c.History.Schema.Pose(host)
	if pos, _ := c.History.Schema.Pose(c.View.Avatar); pos != hostPos {
		c.reportAvatarField("position", hostPos, pos, why)
	}
	for _, d := range differences {
		c.reportAvatarField(d.Field, d.Host, d.Client, why)
	}
	if len(differences) == 0 {
		c.reportAvatarField("angle", hostAngle, sprite.Angle, why)
	}
}

// avatarName returns the game's word for an avatar.
func (c *Checker) avatarName() string { return c.History.Schema.KindName(protocol.KindAvatar) }

// reportAvatarField reports that a field of the player's own avatar is shown with a value other than the host's.
func (c *Checker) reportAvatarField(field string, host, shown any, why string) {
	subject := Subject{Entity: c.own.Life.ID, Kind: c.avatarName()}
	c.Report(NewFinding(subject, field, host, shown, "%s", why).CarriedBy(protocol.KindAvatar))
}

// checkCorrection reports a correction of the player's avatar that neither a late input nor a change by the host
// explains.
func (c *connection) checkCorrection(e *client.Corrected) {
	history := c.room.History
	if e.Pushed {
		c.push.shift = c.push.shift.Add(e.Shift)
	}
	if c.welcome.Settings.ClockSync && c.arrivals.reissued <= c.confirmed && history.Predictable(c.welcome.Seat, c.confirmed, e.Tick) &&
		history.sameLevel(c.arrivals.stream, c.confirmed, e.Tick) {
		subject := Subject{Kind: "own " + c.checker.avatarName()}
		c.Report(NewFinding(subject, "position", e.Confirmed, e.Predicted,
			"the prediction for tick %d was corrected, although every input since confirmed tick %d reached the host in time. %s", e.Tick, c.confirmed, avatarAdvice).WithClass(UnexplainedCorrection))
	}
}

// pushCheck is the state of checkPush.
type pushCheck struct {
	shift model.Point // how far pushes have moved the prediction since the previous frame
	// The time of the previous frame, and its drawn position minus its predicted position.
	drawnAt time.Duration
	offset  model.Point
	jumps   Tolerance
}

// checkPush checks that the first frame after a push still hides a good part of the correction, so that the player's
// own avatar glides to its new position instead of jumping there. It is called with every rendered frame.
func (c *connection) checkPush(e *client.Rendered) {
	const (
		minShift    = 20                    // pixels; a smaller shift is lost in the avatar's own movement
		minHidden   = 0.25                  // of the shift
		maxFrameGap = 40 * time.Millisecond // after a longer gap, smoothing may rightly be almost over
		// Other corrections in the same frame can cancel a push, so allow some misses.
		missShare, missBurst = 0.3, 1
	)
	own := slices.IndexFunc(e.View.Sprites, func(s model.Sprite) bool { return s.ID == e.View.Own })
	if own < 0 {
		return
	}
	predicted, _ := c.monitor.schema.Pose(e.View.Avatar)
	previous, drawn := c.push, e.View.Sprites[own].Pos
	c.push = pushCheck{drawnAt: e.Now, offset: drawn.Sub(predicted), jumps: previous.jumps}
	shift := previous.shift
	if shift.Len() < minShift || e.Now > previous.drawnAt+maxFrameGap {
		return
	}
	// Smoothing moves the offset against the shift.
	hidden := previous.offset.Sub(c.push.offset).Dot(shift) / shift.Dot(shift)
	if c.push.jumps.Exceeded(hidden < minHidden, missShare, missBurst) {
		c.Report(NewFinding(Subject{Kind: "own " + c.checker.avatarName()}, "position", drawn.Sub(shift), drawn, "a push makes the player's own avatar jump, instead of being smoothed"))
	}
}
