package check

import (
	"math"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// OwnAvatar is what the checker remembers of the player's own.
type OwnAvatar struct {
	// Steady says that its prediction has neither held nor caught up.
	Steady bool
	// PreviousConfirmed is the host's newest word on it as of the last picture.
	PreviousConfirmed model.Tick

	checked     bool // in the last picture
	confirmed   model.Tick
	issued      model.Tick // the furthest that its inputs can have got before its clock last stepped back
	resumedAt   model.FracTick
	errorPixels float64
	longestStep float64 // the longest step that it is known to take, in pixels
}

const (
	// minClockStep is more ticks than a clock that slews can lose between two pictures.
	minClockStep = 0.2
	// smoothingDelay is the ticks after which a word of the host's can still add to the ease of the player's avatar.
	smoothingDelay = 3
)

// Predictable reports whether the client could know its own avatar on a tick, from the host's word on an earlier one.
func (c *Checker) Predictable(after, until model.Tick) bool {
	return c.Settings.ClockSync && c.Reissued <= after && c.History.Predictable(c.Seat, after, until)
}

// furthestPredicted returns the tick at which prediction holds.
func (c *Checker) furthestPredicted() model.Tick {
	return c.Delivery.AvatarTick + c.Settings.MaxPrediction()
}

// checkAvatar holds the player's own avatar to the host's exactly, unless an input came late or the host stepped in.
func (c *Checker) checkAvatar() {
	if c.Seat == model.NoSeat {
		return
	}
	state, confirmed := &c.Avatar, c.Delivery.AvatarTick
	was := *state
	*state = OwnAvatar{confirmed: confirmed, PreviousConfirmed: was.confirmed, issued: was.issued, longestStep: was.longestStep, resumedAt: was.resumedAt}
	tick := FloorTick(c.View.Time)
	// After a stall or a step of the clock, prediction catches up when the next input is made.
	if !c.Previous.Checked || tick > FloorTick(c.Previous.Time)+1 {
		state.resumedAt = c.View.Time
	}
	woke := c.View.Time >= state.resumedAt && c.View.Time < state.resumedAt+1
	first, last, known := c.predictedTicks(woke)
	if !known || c.own == nil {
		return
	}
	sprite := &c.View.Sprites[c.own.Sprite]
	place, agrees := c.nearestPrediction(sprite, first, last)
	if !agrees {
		c.reportAvatar(sprite, max(first, min(tick, last)))
		return
	}
	if !c.Settings.Prediction {
		return
	}
	state.checked = c.Predictable(confirmed-smoothingDelay, last)
	state.errorPixels = sprite.Pos.Sub(place).Len()
	state.Steady = !woke && confirmed < tick && tick+1 < c.furthestPredicted()
	allowed := was.errorPixels*c.smoothingDecay(client.AvatarSmoothing) + 2*rounding
	heldBetween := tick+1 >= was.confirmed+c.Settings.MaxPrediction()
	if !was.Steady || !state.Steady || heldBetween {
		allowed += c.longestStep(was.confirmed, last) * float64(confirmed-was.confirmed+2)
	}
	if was.checked && !(state.errorPixels <= allowed) {
		c.reportAvatarField("position", place, sprite.Pos,
			"it is the player's own, and %.1f px off, though every input since tick %d reached the host in time", state.errorPixels, confirmed)
	}
}

// predictedTicks returns those of which the view's avatar can be, and whether the host's of those ticks must equal it.
func (c *Checker) predictedTicks(woke bool) (first, last model.Tick, known bool) {
	state, confirmed := &c.Avatar, c.Delivery.AvatarTick
	// The input of the picture's tick may be a moment from being made, or one further if the clock is behind.
	tick := FloorTick(c.View.Time)
	expected := c.Previous.Time + c.rate.FracTickAt(c.ClientTime-c.Previous.ClientTime)
	if !c.Previous.Checked {
		state.issued = tick + 2 // a smaller step back takes no input back
	} else if c.View.Time < expected-minClockStep && !c.History.FromRecording {
		state.issued = FloorTick(expected)
	}
	last = min(max(tick, confirmed+1, state.issued), c.furthestPredicted())
	first = min(max(tick-1, confirmed), last)
	if woke {
		first = confirmed
	}
	// A recording has too little of the avatar to tell its tick by, so only a picture that leaves no doubt counts.
	if c.History.FromRecording {
		first = last
		if last > tick && c.Settings.Prediction || confirmed < c.UpdateTick {
			return 0, 0, false
		}
	}
	// So far ahead, the inputs that follow the host's word have been overwritten.
	if c.Settings.Prediction && tick+1 >= confirmed+protocol.InputRing {
		return 0, 0, false
	}
	return first, last, confirmed > 0 && c.History.Has(confirmed) && (!c.Settings.Prediction || c.Predictable(confirmed, last))
}

// longestStep returns the longest step that the avatar has been seen to take, with those from one tick to another.
func (c *Checker) longestStep(from, until model.Tick) float64 {
	if life := c.own.Life.At(until); life != nil && !life.Jumped(from, until) {
		c.Avatar.longestStep = max(c.Avatar.longestStep, c.rangeOf(life, from, until).speed)
	}
	return c.Avatar.longestStep
}

// nearestPrediction looks for the ticks on which the host's avatar was the view's, and returns where the nearest would be drawn.
func (c *Checker) nearestPrediction(sprite *model.Sprite, first, last model.Tick) (place model.Point, agrees bool) {
	schema, life := c.History.Schema, c.History.Lifetime(sprite.ID)
	nearest := math.Inf(1)
	for tick := first; tick <= last; tick++ {
		avatar := c.History.Avatar(c.Seat, tick)
		if life.At(tick) == nil || avatar != c.View.Avatar {
			continue
		}
		// Between two inputs the avatar moves on by the controls as they are now.
		pos, angle := schema.Pose(avatar)
		next := pos
		if tick < c.furthestPredicted() {
			next, angle = schema.PoseAfter(avatar, tick+1, c.View.Input)
		}
		step := next.Sub(pos)
		c.Avatar.longestStep = max(c.Avatar.longestStep, step.Len())
		share := max(0, min(1, float64(c.View.Time)-float64(tick)))
		at := life.Pos(tick).Add(step.Scale(share))
		turned := sprite.Angle == angle || !c.Settings.Prediction || c.History.FromRecording
		if off := sprite.Pos.Sub(at).Len(); turned && (!agrees || off < nearest) {
			place, nearest = at, off
			agrees = true
		}
	}
	return place, agrees
}

func (c *Checker) reportAvatar(sprite *model.Sprite, tick model.Tick) {
	const why = "it is the player's own %s on tick %d: the client has had the host's word on tick %d, and no input since was late"
	name, host := c.kindSubject(protocol.KindAvatar).Kind, c.History.Avatar(c.Seat, tick)
	differences := protocol.Differences(0, host, c.View.Avatar)
	hostPos, hostAngle := c.History.Schema.Pose(host)
	if pos, _ := c.History.Schema.Pose(c.View.Avatar); pos != hostPos {
		c.reportAvatarField("position", hostPos, pos, why, name, tick, c.Delivery.AvatarTick)
	}
	for _, d := range differences {
		c.reportAvatarField(d.Field, d.Host, d.Client, why, name, tick, c.Delivery.AvatarTick)
	}
	if len(differences) == 0 {
		c.reportAvatarField("angle", hostAngle, sprite.Angle, why, name, tick, c.Delivery.AvatarTick)
	}
}

func (c *Checker) reportAvatarField(field string, host, shown any, why string, args ...any) {
	thing := Subject{Entity: c.own.Life.ID, Kind: c.kindSubject(protocol.KindAvatar).Kind}
	c.Report(NewFinding(thing, field, host, shown, why, args...).CarriedBy(protocol.KindAvatar))
}

// checkCorrection requires a late input, or the host's own doing, behind each correction of the player's avatar.
func (c *connection) checkCorrection(e *client.Corrected) {
	if c.welcome.Settings.ClockSync && c.arrivals.reissued <= c.confirmed && c.room.History.Predictable(c.welcome.Seat, c.confirmed, e.Tick) {
		thing := Subject{Kind: "own " + c.checker.kindSubject(protocol.KindAvatar).Kind}
		c.Report(NewFinding(thing, "position", e.Confirmed, e.Predicted,
			"on tick %d, though the host had every input since its word on tick %d in time", e.Tick, c.confirmed).WithClass(UnexplainedCorrection))
	}
}
