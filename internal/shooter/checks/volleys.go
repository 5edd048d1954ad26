package checks

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// tickTolerance is how close to a volley's start or end, in ticks, a frame may either draw the volley or omit it.
const tickTolerance = 0.01

// volleyCheck tracks the volleys that a client's frames may show.
type volleyCheck struct {
	open      []*shownVolley // sorted by ID
	newest    world.VolleyID // the newest ID that has been added to open
	forgotten world.VolleyID // the newest ID that has been removed from byID
	frame     int            // the number of frames checked
	byID      [volleyRing]*shownVolley
}

// shownVolley is a host's volley, with what one client has drawn of it.
type shownVolley struct {
	*hostVolley
	delivered bool   // the volley has reached the client
	sparked   uint32 // a mask of the bullets that the client may have removed after a predicted hit

	// What the numbered frame draws of the volley.
	frame        int
	bullets      uint32
	windUp, beam bool
}

// touch resets the record of what is drawn of a volley, the first time that it is called in each frame.
func (state *volleyCheck) touch(v *shownVolley) {
	if v.frame != state.frame {
		v.frame = state.frame
		v.bullets = 0
		v.windUp, v.beam = false, false
	}
}

// volleySubject returns the subject for a finding about a volley. ID 0 is a volley that the client predicted.
func volleySubject(id world.VolleyID, pattern world.Pattern) check.Subject {
	if id == 0 {
		return check.Subject{Kind: "own " + pattern.String()}
	}
	return check.Subject{Projectile: model.ProjectileID(id), MessageKind: "volley", Kind: pattern.String()}
}

func (v *shownVolley) subject() check.Subject { return volleySubject(v.ID, v.Pattern) }

// checkVolleys checks that every drawn bullet, wind-up and beam exists on the host, and that the client draws all that
// it must know of.
func (c *checker) checkVolleys() {
	at := c.view.Time
	if check.FloorTick(at) < c.History.Oldest {
		return
	}
	c.openVolleys()
	var v *shownVolley
	hint := 0
	for i := range c.view.Bullets {
		b := &c.view.Bullets[i]
		if b.Volley == 0 {
			v, hint = c.checkPredictedBullet(b, v, hint)
			continue
		}
		if v == nil || v.ID != b.Volley {
			v, hint = c.volleyDrawn(b.Volley, b.Pattern), 0
		}
		if v != nil {
			hint = c.checkBullet(v, b, hint) + 1
		}
	}
	for i := range c.view.WindUps {
		c.checkWindUp(&c.view.WindUps[i])
	}
	for i := range c.view.Beams {
		c.checkBeam(&c.view.Beams[i])
	}
	// A recording does not say in advance when a bullet will end, so wait until the history has passed the frame.
	if c.History.FromRecording && !c.CanCheck(c.RenderedFrame) {
		return
	}
	for _, v := range c.volleys.open {
		c.checkUndrawn(v)
	}
}

// openVolleys starts a new frame: it begins tracking the host's new volleys, and stops tracking volleys that have
// ended.
func (c *checker) openVolleys() {
	state := &c.volleys
	state.newest = max(state.newest, c.room.LastVolley-min(c.room.LastVolley, volleyRing))
	for ; state.newest < c.room.LastVolley; state.newest++ {
		if v := c.room.volley(state.newest + 1); v != nil {
			shown := &shownVolley{hostVolley: v}
			state.open = append(state.open, shown)
			state.byID[v.ID%volleyRing] = shown
		}
	}
	state.forgotten = max(state.forgotten, c.room.Forgotten-min(c.room.Forgotten, volleyRing))
	for ; state.forgotten < c.room.Forgotten; state.forgotten++ {
		if slot := &state.byID[(state.forgotten+1)%volleyRing]; *slot != nil && (*slot).ID <= c.room.Forgotten {
			*slot = nil
		}
	}
	state.frame++
	tick := check.FloorTick(c.view.Time)
	state.open = slices.DeleteFunc(state.open, func(v *shownVolley) bool {
		state.touch(v)
		// The player's predicted bullets may still fly after the host has removed their volley.
		return v.Ends < tick || v.Removed < tick && v.Seat != c.Seat
	})
}

// volleyDrawn returns the host's volley for a drawn bullet, wind-up or beam. If the host has no such volley, it
// reports a finding and returns nil.
func (c *checker) volleyDrawn(id world.VolleyID, pattern world.Pattern) *shownVolley {
	v := c.volleys.byID[id%volleyRing]
	if v != nil && v.ID == id {
		c.volleys.touch(v)
		return v
	}
	// A recording lacks volleys that ended before its first frame, or that hit on the tick when they were fired.
	if !c.History.FromRecording || id > c.room.LastVolley && !pattern.Friendly() && c.History.Has(c.NewestKnownTick()) && c.room.LastVolley > 0 {
		c.Report(check.NewFinding(volleySubject(id, pattern), "exists", false, true, "the host has announced no such volley"))
	}
	return nil
}

// checkBullet checks a drawn bullet against the host's volley. It returns the bullet's index in the volley, or -1 if
// no bullet matches.
func (c *checker) checkBullet(v *shownVolley, b *world.Bullet, hint int) int {
	at := c.view.Time
	i := v.match(b, at, hint)
	if i < 0 {
		c.reportMismatch(v, b)
		return i
	}
	bullet := &v.Bullets[i]
	switch {
	case at < world.FracTick(v.Fired)-tickTolerance || at > bullet.Leaves+tickTolerance:
		c.Report(check.NewFinding(v.subject(), "exists", false, b.Pos, "the volley's bullets exist only from tick %d until they leave the arena, and at most until tick %d", v.Fired, v.Ends))
	case c.mustBeGone(bullet.Removed):
		c.reportRemoved(v, bullet.Removed, b.Pos)
	default:
		c.markDrawn(v, i)
	}
	return i
}

// markDrawn records that bullet i is drawn in this frame, and reports it if it is drawn twice.
func (c *checker) markDrawn(v *shownVolley, i int) {
	if v.bullets&(1<<i) != 0 {
		c.Report(check.NewFinding(v.subject(), "count", 1, 2, "bullet %d is drawn twice", i))
	}
	v.bullets |= 1 << i
}

// reportMismatch reports how a drawn bullet differs from the bullets of its volley.
func (c *checker) reportMismatch(v *shownVolley, b *world.Bullet) {
	const why = "a bullet is an exact function of its volley and the tick"
	at := c.view.Time
	i := v.find(b.Velocity, 0)
	switch {
	case b.Pattern != v.Pattern:
		c.Report(check.NewFinding(v.subject(), "pattern", v.Pattern, b.Pattern, why))
	case b.Seat != v.Seat:
		c.Report(check.NewFinding(v.subject(), "seat", v.Seat, b.Seat, why))
	case i >= 0:
		c.Report(check.NewFinding(v.subject(), "position", v.Pos(i, at), b.Pos, why))
	case c.History.FromRecording && (len(v.Bullets) < v.Pattern.Count() || v.Pattern == world.BossBeam):
		// A recording lacks bullets that were removed before they were ever visible.
	case len(v.Bullets) == 0:
		c.Report(check.NewFinding(v.subject(), "bullets", "none", b.Pos, why))
	default:
		middle := len(v.Bullets) / 2
		c.Report(check.NewFinding(v.subject(), "course", formatVelocity(v.Bullets[middle].Step), formatVelocity(b.Velocity), why+"; the host's value is for the volley's middle bullet"))
	}
}

func formatVelocity(step world.Point) string {
	return fmt.Sprintf("%.2f px per tick at %.0f degrees", step.Len(), math.Mod(math.Atan2(step.Y, step.X)*180/math.Pi+360, 360))
}

func (c *checker) reportRemoved(v *shownVolley, tick world.Tick, where world.Point) {
	c.Report(check.NewFinding(v.subject(), "removed", fmt.Sprint("on tick ", tick), "still draws it at "+check.Format(where),
		"the updates that carry the removal have arrived in full"))
}

// checkPredictedBullet checks that a bullet which the client predicted matches a bullet that the host fired. It
// returns the volley and the bullet index to try first for the next bullet; pass them back as last and hint.
func (c *checker) checkPredictedBullet(b *world.Bullet, last *shownVolley, hint int) (*shownVolley, int) {
	at := c.view.Time
	match := func(v *shownVolley, hint int) int {
		if v == nil || v.Seat != c.Seat || at < world.FracTick(v.Fired)-tickTolerance {
			return -1
		}
		return v.match(b, at, hint)
	}
	v, i := last, match(last, hint)
	for n := len(c.volleys.open) - 1; i < 0 && n >= 0; n-- {
		v = c.volleys.open[n]
		i = match(v, 0)
	}
	// The bullet was predicted when it was fired, so the ship must have been predictable for the bullet's whole
	// flight.
	const longestShot = 2 * world.Second
	tick := check.FloorTick(at)
	predictable := c.Seat == world.NoSeat || c.Predictable(min(tick, c.Delivery.AvatarTick)-longestShot-c.Settings.MaxPrediction(), tick)
	switch {
	case i >= 0 && predictable:
		c.markDrawn(v, i)
	case i >= 0:
		v.bullets |= 1 << i
	case predictable && !c.History.FromRecording:
		c.Report(check.NewFinding(volleySubject(0, b.Pattern), "exists", false, b.Pos, "the host fired no shot that matches this predicted bullet, although every input reached it in time"))
	}
	return v, i + 1
}

// checkWindUp checks a drawn wind-up's pattern, owner, aim and progress against the host's volley.
func (c *checker) checkWindUp(w *world.WindUp) {
	v := c.volleyDrawn(w.Volley, w.Pattern)
	if v == nil {
		return
	}
	const why = "a wind-up shows where and when its volley will be fired"
	at := c.view.Time
	progress := max(0, 1-float64(world.FracTick(v.Fired)-at)/float64(v.Pattern.WindUp()))
	v.windUp = true
	switch {
	case c.History.FromRecording && v.Owner == 0: // the wind-up ended before the recording's first frame
	case w.Pattern != v.Pattern || w.Owner != v.Owner:
		c.Report(check.NewFinding(v.subject(), "shooter", fmt.Sprint(v.Pattern, " of ", v.Owner), fmt.Sprint(w.Pattern, " of ", w.Owner), why))
	case !v.hasAim(w.Origin, w.Angle.Radians()):
		c.Report(check.NewFinding(v.subject(), "aim", check.Format(v.Angle)+" from "+check.Format(v.Origin), check.Format(w.Angle)+" from "+check.Format(w.Origin), why))
	case at > world.FracTick(v.Fired)+tickTolerance || !c.History.FromRecording && v.Announced > c.History.Oldest && math.Abs(w.Progress-progress) > tickTolerance:
		c.Report(check.NewFinding(v.subject(), "progress", fmt.Sprintf("%.2f", progress), fmt.Sprintf("%.2f", w.Progress), why))
	case c.mustBeGone(v.Removed):
		c.reportRemoved(v, v.Removed, w.Origin)
	}
}

// checkBeam checks a drawn beam's pattern, aim and timing against the host's volley.
func (c *checker) checkBeam(b *world.Beam) {
	v := c.volleyDrawn(b.Volley, world.BossBeam)
	if v == nil {
		return
	}
	at := c.view.Time
	arena := world.Vec{X: world.ArenaWidth, Y: world.ArenaHeight}.Point()
	v.beam = true
	switch {
	case v.Pattern != world.BossBeam:
		c.Report(check.NewFinding(v.subject(), "pattern", v.Pattern, world.BossBeam, "the volley is drawn as a beam, but it is not a beam"))
	case !v.hasAim(b.From, heading(b)) || b.To.Sub(b.From).Len() < arena.Len():
		c.Report(check.NewFinding(v.subject(), "aim", check.Format(v.Angle)+" from "+check.Format(v.Origin), []world.Point{b.From, b.To}, "a beam must follow its volley's aim across the whole arena"))
	case v.Fired != check.Never && at < world.FracTick(v.Fired)-tickTolerance || at > world.FracTick(v.Ends)+tickTolerance:
		c.Report(check.NewFinding(v.subject(), "exists", false, true, "the beam is active only from tick %d to %d", v.Fired, v.Ends))
	case c.mustBeGone(v.Removed):
		c.reportRemoved(v, v.Removed, b.From)
	}
}

// checkUndrawn reports a volley's wind-up, beam or bullets if the frame should draw them but does not.
func (c *checker) checkUndrawn(v *shownVolley) {
	at := c.view.Time
	v.delivered = v.delivered || c.volleyDelivered(v.hostVolley)
	// The client may learn of a removal before its view reaches that tick. In a recording, a removal may also be a
	// normal expiry.
	removed := max(c.NewestKnownTick(), check.FloorTick(at)+1)
	// A snapshot omits volleys that ended by its tick, although the view may be slightly earlier than that tick.
	expected := (v.delivered || c.predictsVolley(v.hostVolley)) && min(v.Removed, v.Ends) > c.Delivery.SnapshotTick
	switch {
	case math.Abs(float64(at)-float64(v.Fired)) <= tickTolerance:
	case at < world.FracTick(v.Fired):
		if expected && !v.windUp && v.Removed > removed && !v.Pattern.Friendly() {
			c.reportUndrawn(v, "wind-up", v.Origin)
		}
	case v.Pattern == world.BossBeam:
		if expected && !v.beam && v.Removed > removed && at < world.FracTick(v.Ends)-tickTolerance {
			c.reportUndrawn(v, "beam", v.Origin)
		}
	default:
		all := uint32(1)<<len(v.Bullets) - 1
		for absent := all &^ (v.bullets | v.sparked); absent != 0; absent &= absent - 1 {
			i := bits.TrailingZeros32(absent)
			b := &v.Bullets[i]
			switch {
			case at >= b.Leaves-tickTolerance:
			case v.Pattern.Friendly() && (c.maySpark(v.Pos(i, at), b.Step) || c.mayBeMispredicted(v.hostVolley)):
				v.sparked |= 1 << i
			case expected && b.Removed > removed:
				c.reportUndrawn(v, "bullet", v.Pos(i, at))
			}
		}
	}
}

func (c *checker) reportUndrawn(v *shownVolley, part string, where world.Point) {
	why := fmt.Sprintf("the volley was announced on tick %d, and the updates that carry it have arrived in full", v.Announced)
	if !v.delivered {
		why = "the client should have predicted the player's own volley, because every input reached the host in time"
	}
	c.Report(check.NewFinding(v.subject(), "exists", "a "+part+" at "+check.Format(where), "none", "%s", why))
}

// volleyDelivered reports whether the link has delivered a volley.
func (c *checker) volleyDelivered(v *hostVolley) bool {
	d := &c.Delivery
	if v.Announced == c.History.First && c.History.FromRecording {
		return false // the volley may have been announced long before the recording began
	}
	if !c.Settings.ReliableEvents {
		// Without reliable events, a volley is sent once, when it is fired, and the client drops it if it arrives
		// late.
		sent := max(v.Fired, v.Announced)
		return sent <= d.SnapshotTick || sent <= c.UpdateTick && d.EventsArrived(sent) && !d.ArrivedLate(sent)
	}
	if v.Announced > c.UpdateTick {
		return false
	}
	if v.Pattern.Friendly() {
		return v.Announced <= d.SnapshotTick || c.cosmeticEventDelivered(v.Announced)
	}
	return v.Announced <= d.RepeatedTick || d.EventsArrived(v.Announced)
}

// cosmeticEventDelivered reports whether an event from the given tick has reached the client, for events that the host
// repeats only for shooter.CosmeticLifetime. The result can turn false again later, so call it for every frame and
// remember a true result.
func (c *checker) cosmeticEventDelivered(event world.Tick) bool {
	d := &c.Delivery
	repeated := c.Settings.ReliableEvents && !d.Estimated && event <= d.RepeatedTick && d.RepeatedTick+d.RepeatInterval <= event+shooter.CosmeticLifetime
	return event > d.SnapshotTick && (repeated || d.EventsArrived(event))
}

// mustBeGone reports whether the view has reached the tick of a removal, and that removal has reached the client.
func (c *checker) mustBeGone(removed world.Tick) bool {
	return world.FracTick(removed) <= c.view.Time && c.removalDelivered(removed)
}

func (c *checker) removalDelivered(tick world.Tick) bool {
	d := &c.Delivery
	return tick <= d.SnapshotTick || c.Settings.ReliableEvents && tick <= d.RepeatedTick || d.EventsArrived(tick)
}

// mayBeMispredicted reports whether the client may have predicted the player's own volley on a different path, where
// it could hit something else.
func (c *checker) mayBeMispredicted(v *hostVolley) bool {
	predicted := v.Seat == c.Seat && c.Settings.Prediction && c.Settings.ClockSync
	return predicted && !c.Predictable(v.Fired-c.Settings.MaxPrediction(), v.Fired)
}

// predictsVolley reports whether v is the player's own volley and the client must have predicted it by now.
func (c *checker) predictsVolley(v *hostVolley) bool {
	if c.Seat == world.NoSeat || v.Seat != c.Seat || !c.Settings.Prediction || !c.Avatar.Steady {
		return false
	}
	return c.UpdateTick < v.Fired && v.Fired < check.FloorTick(c.view.Time)
}
