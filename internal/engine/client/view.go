package client

import (
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// ExtrapolationSmoothing is short, because easing trades error for smoothness.
	ExtrapolationSmoothing = 15 * time.Millisecond
	// PrecomputedSmoothing is longer, as a settled path is seldom guessed, and its player is used to seeing it smooth.
	PrecomputedSmoothing = 50 * time.Millisecond
	// MaxPartnerSmoothing is longer still: another player turns at will, and all eyes are on them.
	MaxPartnerSmoothing = 140 * time.Millisecond
	// That ease starts at leastPartnerEase, and grows by a share of the round trip, as the corrections do.
	leastPartnerEase = 70 * time.Millisecond
	partnerEaseShare = 0.33
	// AvatarSmoothing is for the player's own avatar, which is corrected rarely and watched closely.
	AvatarSmoothing = 80 * time.Millisecond
	// leastEase is the square of an ease that is dropped. Tiny floats are slow to compute with.
	leastEase = 1e-12
	// lossPeriod is how often the count of recent losses starts afresh.
	lossPeriod = 5 * time.Second
)

// animation is the state that only drawing has.
type animation struct {
	at         time.Duration
	moment     model.FracTick // of the entities then
	applied    int64          // and the messages that they were placed by
	buffer     float64        // updates that interpolation runs behind
	lossMarks  [2]Loss        // the count one and two periods ago
	markedAt   time.Duration
	avatarEase model.Point
	// The game's events: those of the current frame, and those that wait for the next frame.
	events, nextEvents []protocol.GameEvent
}

// maxFrameEvents bounds the events that wait while the game renders no frames.
const maxFrameEvents = 4096

// queueEvent keeps an event for the next frame's view.
func (a *animation) queueEvent(_ time.Duration, e protocol.GameEvent) {
	if len(a.nextEvents) < maxFrameEvents {
		a.nextEvents = append(a.nextEvents, e)
	}
}

// recentLoss returns the share that was lost in the last one or two periods.
func (a *animation) recentLoss(now time.Duration, total Loss) float64 {
	if now >= a.markedAt+lossPeriod {
		a.lossMarks = [2]Loss{total, a.lossMarks[0]}
		a.markedAt = now
	}
	return total.Since(a.lossMarks[1]).Fraction()
}

// ViewTime returns where the picture stands now: at the tick of the player's
// input, or for a watcher at the host's present. Without a synchronised clock
// it can only run on from the newest update.
func (r *Replica) ViewTime(now time.Duration) model.FracTick {
	if r.settings.ClockSync {
		return r.InputTime(now)
	}
	return model.FracTick(r.near.Tick) + r.rate.FracTickAt(now-r.newestAt)
}

// easeMoment returns the moment at which a new guess takes over from an old one. Without a
// synchronised clock, the old updates of a backlog would set it before the last picture.
func (r *Replica) easeMoment(now time.Duration) model.FracTick {
	return max(r.ViewTime(now), r.animation.moment)
}

// SpriteTime returns the time at which entities are shown, which interpolation holds back.
func (r *Replica) SpriteTime(now time.Duration) model.FracTick {
	moment := r.ViewTime(now)
	if r.settings.Smoothing != protocol.Interpolate {
		return moment
	}
	if r.settings.ClockSync {
		moment = r.rate.FracTickAt(now + r.clock.offset.value)
	}
	return moment - model.FracTick(r.animation.buffer)*r.settings.UpdateInterval()
}

// Animate moves the picture on to a new frame. Call it once before each frame's View.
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
	left := func(ease time.Duration) float64 { return math.Exp(-float64(elapsed) / float64(ease)) }
	a.avatarEase = a.avatarEase.Scale(left(AvatarSmoothing))
	keepForecast, keepPath := left(ExtrapolationSmoothing), left(PrecomputedSmoothing)
	keepPartner := left(min(MaxPartnerSmoothing, leastPartnerEase+time.Duration(partnerEaseShare*float64(r.clock.roundTrip()))))
	chase := min(1, r.settings.ChaseRate*elapsed.Seconds())
	moment := r.SpriteTime(now)
	// An ease makes up for a guess at one moment. Once the clock has stepped, it would only put the entity off its path.
	stepped := r.settings.ClockSync && (moment < a.moment || moment > a.moment+r.rate.FracTickAt(elapsed+stepLimit))
	a.moment, a.applied = moment, r.counts.applied
	for _, e := range r.entities.roster {
		if e.track.count == 0 {
			continue
		}
		switch {
		case stepped, e.ease.Dot(e.ease) < leastEase:
			e.ease = model.Point{}
		case e.ahead > 0:
			e.ease = e.ease.Scale(keepPath)
		case e.partner != model.NoSeat:
			e.ease = e.ease.Scale(keepPartner)
		default:
			e.ease = e.ease.Scale(keepForecast)
		}
		if r.settings.Smoothing == protocol.Chase {
			e.Pos = e.Pos.Lerp(e.track.back(0).pos, chase)
		}
		e.Pos, e.Angle = r.place(e, moment)
	}
	if r.hooks.Animate != nil {
		r.hooks.Animate(now)
	}
}

func (r *Replica) adaptBuffer(now, elapsed time.Duration) {
	a := &r.animation
	interval := r.rate.FracTime(r.settings.UpdateInterval())
	wanted := wantedBuffer(r.clock.roundTrip()/2, r.clock.jitter, interval, a.recentLoss(now, r.lossSoFar()))
	step := bufferSlew * float64(elapsed) / float64(interval)
	a.buffer += max(-step, min(step, wanted-a.buffer))
}

// place returns where the room's smoothing has an entity.
func (r *Replica) place(e *entity, moment model.FracTick) (model.Point, model.Angle) {
	if e.ahead > 0 {
		pos, angle := r.follow(e, moment)
		return pos.Add(e.ease), angle
	}
	newest := e.track.back(0)
	switch r.settings.Smoothing {
	case protocol.Extrapolate:
		return r.guess(e, moment).Add(e.ease), newest.angle
	case protocol.Interpolate:
		return e.track.interpolate(moment, r.settings.UpdateInterval())
	case protocol.Chase:
		return e.Pos, newest.angle
	default:
		return newest.pos, newest.angle
	}
}

// guess returns where extrapolation has an entity, but for its ease.
func (r *Replica) guess(e *entity, moment model.FracTick) model.Point {
	switch {
	case e.ahead > 0:
		pos, _ := r.follow(e, moment)
		return pos
	case e.knowsCourse() && e.fixesKnowBetter(moment):
		pos, _ := e.track.interpolate(moment, r.settings.UpdateInterval())
		return pos
	case e.knowsCourse():
		return e.track.back(0).pos.Add(e.course.Steps.Total(min(r.maxAhead, float64(moment-model.FracTick(e.course.Tick)))))
	default:
		return e.forecast.course.at(moment, r.maxAhead)
	}
}

// classify works out from an entity's fields how it is to be drawn.
func (r *Replica) classify(e *entity) {
	if r.settings.LookAhead && r.schema.IsPrecomputed(&e.Fields) {
		e.ahead = r.schema.LookAhead
	}
	e.partner = r.schema.AvatarSeat(e.ID, &e.Fields)
	if e.partner == r.welcome.Seat || e.partner < 0 || int(e.partner) >= r.schema.Seats {
		e.partner = model.NoSeat
	}
}

// PosAt returns where an entity is shown at another of the picture's moments, so many ticks before the last frame's.
// It reports false for one that is not among [Replica.Drawn].
func (r *Replica) PosAt(id model.EntityID, before model.FracTick) (model.Point, bool) {
	e := r.entities.byID[id]
	if e == nil || !e.spawned || e.track.count == 0 {
		return model.Point{}, false
	}
	pos, _ := r.place(e, r.animation.moment-before)
	return pos, true
}

// Sprites yields each entity as the last frame had it, by rising id.
func (r *Replica) Sprites(yield func(*model.Sprite) bool) {
	for _, e := range r.entities.roster {
		if e.track.count > 0 && !yield(&e.Sprite) {
			return
		}
	}
}

// View fills v with the picture for now. It changes nothing that a later view would show.
func (r *Replica) View(now time.Duration, v *protocol.View) {
	if !r.Ready() {
		*v = protocol.View{Seat: model.NoSeat}
		return
	}
	*v = protocol.View{
		Time: r.ViewTime(now), Seat: r.welcome.Seat, Sprites: slices.Grow(v.Sprites[:0], len(r.entities.roster)),
		Global: r.stream.Global, Avatar: r.predictor.avatar(), Input: r.controls, Events: r.animation.events, Scene: v.Scene,
	}
	moment := r.SpriteTime(now)
	placed := moment == r.animation.moment && r.counts.applied == r.animation.applied
	for _, e := range r.entities.roster {
		if e.track.count == 0 {
			continue
		}
		v.Sprites = v.Sprites[:len(v.Sprites)+1]
		s := &v.Sprites[len(v.Sprites)-1]
		*s = e.Sprite
		own := v.Own == 0 && r.schema.IsAvatar(v.Seat, e.ID, &e.Fields)
		if own {
			v.Own = e.ID
		}
		if own && r.settings.Prediction {
			s.Pos, s.Angle = r.predictor.at(r.InputTime(now), r.controls)
			s.Pos = s.Pos.Add(r.animation.avatarEase)
		} else if !placed {
			s.Pos, s.Angle = r.place(e, moment)
		}
	}
	if r.hooks.View != nil {
		r.hooks.View(now, v)
	}
}
