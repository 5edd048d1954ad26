package snapshot

import (
	"math"
	"slices"
	"time"

	"ghostfire/world"
)

const (
	// ForecastEase is short, because easing trades error for smoothness.
	ForecastEase = 15 * time.Millisecond
	// ShipEase is longer: the player's own ship is corrected rarely and watched closely.
	ShipEase = 80 * time.Millisecond

	hurtTime = 120 * time.Millisecond
	// MaxEffects is the most that play at one time.
	MaxEffects = 128
)

var effectTimes = [...]time.Duration{
	world.Spark: 120 * time.Millisecond, world.Explosion: 450 * time.Millisecond, world.Collected: 350 * time.Millisecond,
}

// picture is the state that only drawing has.
type picture struct {
	animatedAt time.Duration
	sparkedAt  world.Tick
	buffer     float64 // updates that interpolation runs behind
	lossMarks  [2]Loss // the count one and two periods ago
	markedAt   time.Duration
	shipEase   world.Point
	effects    []effect
	targets    []target
}

type effect struct {
	world.Effect
	since time.Duration
}

type target struct {
	pos          world.Point
	reachSquared float64
}

// recentLoss returns the share that was lost in the last five to ten seconds.
func (p *picture) recentLoss(now time.Duration, total Loss) float64 {
	if now >= p.markedAt+5*time.Second {
		p.lossMarks, p.markedAt = [2]Loss{total, p.lossMarks[0]}, now
	}
	return total.Add(Loss{-p.lossMarks[1].Sent, -p.lossMarks[1].Lost}).Share()
}

func (p *picture) addEffect(kind world.EffectKind, pos world.Point, radius float64, now time.Duration) {
	if len(p.effects) < MaxEffects {
		p.effects = append(p.effects, effect{world.Effect{Kind: kind, Pos: pos, Radius: radius}, now})
	}
}

func (p *picture) addDeath(e *entity, now time.Duration) {
	kind := world.Explosion
	if e.traits.Kind.Role() == world.Pickup {
		kind = world.Collected
	}
	if e.track.count > 0 {
		p.addEffect(kind, e.drawn, e.traits.Kind.Radius().Pixels(), now)
	}
}

// Moment returns where the picture stands now: at the tick of the player's
// input, or for a watcher at the host's present. Without a synchronised clock
// it can only run on from the newest update.
func (r *Replica) Moment(now time.Duration) world.Moment {
	if r.settings.ClockSync {
		return r.InputMoment(now)
	}
	return world.Moment(r.near.tick) + world.Clock.MomentAt(now-r.newestAt)
}

// SpriteMoment returns the time at which entities are shown, which interpolation holds back.
func (r *Replica) SpriteMoment(now time.Duration) world.Moment {
	moment := r.Moment(now)
	if r.settings.Smoothing != Interpolate {
		return moment
	}
	if r.settings.ClockSync {
		moment = world.Clock.MomentAt(now + r.clock.offset.value)
	}
	return moment - world.Moment(r.picture.buffer)*r.settings.interval()
}

// Animate moves the picture on to a new frame. Call it once before each frame's View.
func (r *Replica) Animate(now time.Duration) {
	p := &r.picture
	if !r.Ready() || now <= p.animatedAt {
		return
	}
	elapsed := now - p.animatedAt
	p.animatedAt = now
	if r.settings.Smoothing == Interpolate && r.clock.ready() {
		interval := world.Clock.MomentTime(r.settings.interval())
		wanted := wantedBuffer(r.clock.roundTrip()/2, r.clock.jitter, interval, p.recentLoss(now, r.lossSoFar()))
		step := bufferSlew * float64(elapsed) / float64(interval)
		p.buffer += max(-step, min(step, wanted-p.buffer))
	}
	p.shipEase = p.shipEase.Scale(math.Exp(-float64(elapsed) / float64(ShipEase)))
	p.effects = slices.DeleteFunc(p.effects, func(e effect) bool { return now >= e.since+effectTimes[e.Kind] })

	keep, chase := math.Exp(-float64(elapsed)/float64(ForecastEase)), min(1, r.settings.ChaseRate*elapsed.Seconds())
	moment := r.SpriteMoment(now)
	p.targets = p.targets[:0]
	for _, e := range r.entities.roster {
		if e.track.count == 0 {
			continue
		}
		// Tiny floats are slow to compute with, and an ease would reach them.
		if e.ease = e.ease.Scale(keep); e.ease.Dot(e.ease) < 1e-12 {
			e.ease = world.Point{}
		}
		if r.settings.Smoothing == Chase {
			e.drawn = e.drawn.Lerp(e.track.back(0).pos, chase)
		}
		if e.drawn, _ = r.place(e, moment); e.isTarget() {
			radius := e.traits.Kind.Radius().Pixels()
			p.targets = append(p.targets, target{e.drawn, radius * radius})
		}
	}
	if tick := world.Tick(moment); tick != p.sparkedAt {
		p.sparkedAt = tick // as often as the host looks
		r.spark(now)
	}
}

// place returns where the room's smoothing has an entity.
func (r *Replica) place(e *entity, moment world.Moment) (world.Point, world.Angle) {
	newest := e.track.back(0)
	switch r.settings.Smoothing {
	case Extrapolate:
		return e.forecast.course.at(moment).Add(e.ease), newest.angle
	case Interpolate:
		return e.track.interpolate(moment, r.settings.interval())
	case Chase:
		return e.drawn, newest.angle
	default:
		return newest.pos, newest.angle
	}
}

// spark ends the ships' bullets where they touch an enemy on screen. The host's word would come a round trip later.
func (r *Replica) spark(now time.Duration) {
	moment := r.Moment(now)
	for v := range r.shots.volleys {
		if !v.Pattern.Friendly() || v.Spent() || moment < world.Moment(v.Fired) || moment > world.Moment(v.End()) {
			continue
		}
		for i := range v.Left {
			if pos, _ := v.Bullet(i, moment); r.picture.touchesTarget(pos) {
				v.Gone |= 1 << i
				r.picture.addEffect(world.Spark, pos, 0, now)
			}
		}
	}
}

func (p *picture) touchesTarget(pos world.Point) bool {
	return slices.ContainsFunc(p.targets, func(t target) bool { return pos.Sub(t.pos).Dot(pos.Sub(t.pos)) < t.reachSquared })
}

// View fills v with the picture for now. It changes nothing that a later view would show.
func (r *Replica) View(now time.Duration, v *world.View) {
	v.Reset()
	if !r.Ready() {
		return
	}
	v.Moment, v.Seat, v.Round, v.Controls = r.Moment(now), r.welcome.Seat, r.stream.round, r.controls
	v.Ship = *r.predictor.ship()
	moment := r.SpriteMoment(now)
	for _, e := range r.entities.roster {
		if e.track.count == 0 {
			continue
		}
		pos, angle := r.place(e, moment)
		if r.isPlayer() && r.settings.Prediction && e.traits.Seat == v.Seat {
			pos, v.Ship.Heading = r.predictor.at(r.InputMoment(now), r.controls)
			pos, angle = pos.Add(r.picture.shipEase), v.Ship.Heading.Angle()
		}
		v.Sprites = append(v.Sprites, world.Sprite{})
		s := &v.Sprites[len(v.Sprites)-1]
		s.ID, s.Pos, s.Angle, s.Health, s.Sampled, s.Hurt = e.id, pos, angle, e.health, e.track.back(0).tick, now < e.hurtUntil
		s.Traits = e.traits
	}
	for volley := range r.shots.volleys {
		v.AddVolley(volley)
	}
	for i := range r.shots.lasers {
		if shown := &r.shots.lasers[i]; shown.Points != nil {
			v.AddLaser(&shown.Laser, world.Clock.MomentAt(max(0, now-shown.since)))
		}
	}
	for _, e := range r.picture.effects {
		e.Progress = max(0, min(1, float64(now-e.since)/float64(effectTimes[e.Kind])))
		v.Effects = append(v.Effects, e.Effect)
	}
}
