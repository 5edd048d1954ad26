package client

import (
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Error smoothing hides corrections. When new data moves an estimated position, the old position minus
// the new position is added to an error offset, so the drawn position stays where it was. The offset then
// decays exponentially. These are the time constants: a longer time looks smoother but stays wrong for longer.
const (
	// ExtrapolationSmoothing is short, because extrapolated entities are corrected by almost every sample.
	ExtrapolationSmoothing = 15 * time.Millisecond
	// PrecomputedSmoothing is longer, because precomputed paths are seldom corrected and a jerk would stand out.
	PrecomputedSmoothing = 50 * time.Millisecond
	// AvatarSmoothing is for the player's own avatar, which is corrected rarely and watched closely.
	AvatarSmoothing = 80 * time.Millisecond
	// MaxPartnerSmoothing is the limit for other players' avatars, which turn unpredictably. Their corrections grow
	// with latency, so their time constant is minPartnerSmoothing plus partnerSmoothingPerRTT times the round trip.
	MaxPartnerSmoothing    = 140 * time.Millisecond
	minPartnerSmoothing    = 70 * time.Millisecond
	partnerSmoothingPerRTT = 0.33
)

const (
	// minErrorSquared is the squared length below which an error offset is set to zero, to avoid slow denormal arithmetic.
	minErrorSquared = 1e-12
	// maxFrameEvents bounds the events that are queued while the game renders no frames.
	maxFrameEvents = 4096
)

// animation is the state that only rendering uses.
type animation struct {
	at                time.Duration  // when the last frame was rendered
	spriteTime        model.FracTick // the time at which the last frame showed the entities
	applied           int64          // Replica.applied at the last frame
	avatarErrorOffset model.Point

	buffer                             float64 // the interpolation delay, in updates
	lossAtPeriod, lossAtPreviousPeriod Loss    // the total loss at the start of the current and the previous loss period
	lossPeriodStart                    time.Duration

	events, nextEvents []protocol.GameEvent // the game's events for the current frame and for the next frame
}

// queueEvent keeps an event for the next frame's view. It drops the event if too many are waiting.
func (a *animation) queueEvent(_ time.Duration, e protocol.GameEvent) {
	if len(a.nextEvents) < maxFrameEvents {
		a.nextEvents = append(a.nextEvents, e)
	}
}

// ViewTime returns the time that the view shows. For a player that is the tick of the current input, and for a
// spectator the host's present. Without clock sync it is the newest update's tick plus the time since it arrived.
func (r *Replica) ViewTime(now time.Duration) model.FracTick {
	if r.settings.ClockSync {
		return r.InputTime(now)
	}
	return model.FracTick(r.newest.Tick) + r.rate.FracTickAt(now-r.newestAt)
}

// correctionTime returns the time at which to compare an entity's old and new estimated positions. It is never
// before the last frame: without clock sync, a backlog of old updates moves the view time backwards.
func (r *Replica) correctionTime(now time.Duration) model.FracTick {
	return max(r.ViewTime(now), r.animation.spriteTime)
}

// SpriteTime returns the time at which entities are shown.
// It equals the view time, except that interpolation runs behind the host by the buffer.
func (r *Replica) SpriteTime(now time.Duration) model.FracTick {
	at := r.ViewTime(now)
	if r.settings.Smoothing != protocol.Interpolate {
		return at
	}
	// Count back from the host's present, and not from the player's input tick, which is ahead of it.
	if r.settings.ClockSync {
		at = r.rate.FracTickAt(now + r.clock.offset.value)
	}
	// The buffer is counted in updates.
	return at - model.FracTick(r.animation.buffer)*r.settings.UpdateInterval()
}

// Animate starts a new frame. It hands over the queued events, moves every entity, and shrinks the error offsets, which
// hide recent corrections. Each class of entity has its own rate of decay. Call it once per frame, before View.
func (r *Replica) Animate(now time.Duration) {
	a := &r.animation
	a.events, a.nextEvents = a.nextEvents, a.events[:0]
	if !r.Ready() || now <= a.at {
		return
	}
	elapsed := now - a.at
	a.at = now
	if r.settings.Smoothing == protocol.Interpolate && r.clock.ready() {
		r.adaptBuffer(now, elapsed)
	}
	// Each error offset decays exponentially. Other players' avatars decay more slowly on a longer round trip.
	decay := func(timeConstant time.Duration) float64 { return math.Exp(-float64(elapsed) / float64(timeConstant)) }
	a.avatarErrorOffset = a.avatarErrorOffset.Scale(decay(AvatarSmoothing))
	defaultDecay, pathDecay := decay(ExtrapolationSmoothing), decay(PrecomputedSmoothing)
	partnerDecay := decay(min(MaxPartnerSmoothing, minPartnerSmoothing+time.Duration(partnerSmoothingPerRTT*float64(r.clock.roundTrip()))))
	// With the Chase setting, each entity closes this fraction of the gap to its newest sample.
	chaseFraction := min(1, r.settings.ChaseRate*elapsed.Seconds())
	at := r.SpriteTime(now)
	// An error offset keeps motion continuous. After a clock step the entities jump anyway, so the offset would only add error.
	clockStepped := r.settings.ClockSync && (at < a.spriteTime || at > a.spriteTime+r.rate.FracTickAt(elapsed+maxSlewError))
	a.spriteTime, a.applied = at, r.applied
	for _, e := range r.entities.list {
		if e.track.count == 0 { // it has no position yet
			continue
		}
		switch {
		case clockStepped, e.errorOffset.Dot(e.errorOffset) < minErrorSquared:
			e.errorOffset = model.Point{}
		case e.lookAhead > 0: // its path is sent in advance
			e.errorOffset = e.errorOffset.Scale(pathDecay)
		case e.partner != model.NoSeat: // another player's avatar
			e.errorOffset = e.errorOffset.Scale(partnerDecay)
		default:
			e.errorOffset = e.errorOffset.Scale(defaultDecay)
		}
		if r.settings.Smoothing == protocol.Chase {
			e.Pos = e.Pos.Lerp(e.track.back(0).pos, chaseFraction)
		}
		e.Pos, e.Angle = r.poseAt(e, at)
	}
	if r.hooks.Animate != nil {
		r.hooks.Animate(now)
	}
}

// poseAt returns the position and angle at which to draw an entity at the given time, according to the smoothing setting.
// An entity whose path the host sends in advance always follows that path.
func (r *Replica) poseAt(e *entity, at model.FracTick) (model.Point, model.Angle) {
	if e.lookAhead > 0 {
		pos, angle := r.followPath(e, at)
		return pos.Add(e.errorOffset), angle
	}
	newest := e.track.back(0)
	switch r.settings.Smoothing {
	case protocol.Extrapolate:
		if e.step != nil {
			pose := r.stepForward(e, at)
			return pose.Pos.Add(e.errorOffset), pose.Angle
		}
		return r.extrapolate(e, at).Add(e.errorOffset), newest.angle
	case protocol.Interpolate:
		return e.track.interpolate(at, r.settings.UpdateInterval())
	case protocol.Chase:
		return e.Pos, newest.angle // Animate has already moved it toward its newest sample
	default:
		return newest.pos, newest.angle
	}
}

// PosAt returns where an entity would be drawn ticksAgo ticks before the last frame.
// It reports false for an entity that is not among [Replica.Sprites].
func (r *Replica) PosAt(id model.EntityID, ticksAgo model.FracTick) (model.Point, bool) {
	e := r.entities.byID[id]
	if e == nil || !e.spawned || e.track.count == 0 {
		return model.Point{}, false
	}
	pos, _ := r.poseAt(e, r.animation.spriteTime-ticksAgo)
	return pos, true
}

// Sprites yields each visible entity at its position in the last frame, by increasing id.
func (r *Replica) Sprites(yield func(*model.Sprite) bool) {
	for _, e := range r.entities.list {
		if e.track.count > 0 && !yield(&e.Sprite) {
			return
		}
	}
}

// View fills v with what the player sees now, reusing its memory. It has no effect on later views.
// With prediction, the player's own avatar is drawn at its predicted position.
func (r *Replica) View(now time.Duration, v *protocol.View) {
	if !r.Ready() {
		*v = protocol.View{Seat: model.NoSeat}
		return
	}
	*v = protocol.View{
		Time: r.ViewTime(now), Seat: r.welcome.Seat, Sprites: slices.Grow(v.Sprites[:0], len(r.entities.list)),
		Global: r.stream.Global, Avatar: r.predictor.avatar(), Input: r.input, Events: r.animation.events, Scene: v.Scene, Level: r.level,
	}
	at := r.SpriteTime(now)
	// The positions that Animate computed are still valid unless time has passed or a message has arrived.
	upToDate := at == r.animation.spriteTime && r.applied == r.animation.applied
	for _, e := range r.entities.list {
		if e.track.count == 0 { // it has no position yet
			continue
		}
		// Copy the sprite into the space that was reserved above.
		v.Sprites = v.Sprites[:len(v.Sprites)+1]
		s := &v.Sprites[len(v.Sprites)-1]
		*s = e.Sprite
		isOwnAvatar := v.Own == 0 && r.schema.IsAvatar(v.Seat, e.ID, &e.Fields)
		if isOwnAvatar {
			v.Own = e.ID
		}
		if isOwnAvatar && r.settings.Prediction {
			s.Pos, s.Angle = r.predictor.poseAt(r.InputTime(now), r.input)
			s.Pos = s.Pos.Add(r.animation.avatarErrorOffset)
		} else if !upToDate {
			s.Pos, s.Angle = r.poseAt(e, at)
		}
	}
	if r.hooks.View != nil {
		r.hooks.View(now, v)
	}
}
