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
	open   []*shownVolley // sorted by ID
	newest world.VolleyID // the newest ID that has been added to open
	frame  int            // the number of frames checked
	byID   [volleyRing]*shownVolley
}

// shownVolley is a host's volley, with what one client has drawn of it.
type shownVolley struct {
	*hostVolley
	subject   check.Subject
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

// checkVolleys checks that every drawn bullet, wind-up and beam exists on the host, and that the client draws all that
// it must know of.
func (c *checker) checkVolleys() {
	// The host's history no longer has this frame's tick, so there is nothing to compare with.
	if c.ViewTick < c.History.Oldest {
		return
	}
	c.openVolleys()
	var volley *shownVolley
	hint := 0 // a volley's bullets are drawn in order, so each search starts after the previous match
	for i := range c.view.Bullets {
		drawn := &c.view.Bullets[i]
		if drawn.Volley == 0 { // a bullet that the client predicted has no volley ID
			volley, hint = c.checkPredictedBullet(drawn, volley, hint)
			continue
		}
		if volley == nil || volley.ID != drawn.Volley {
			volley, hint = c.volleyDrawn(drawn.Volley, drawn.Pattern), 0
		}
		if volley != nil {
			hint = c.checkBullet(volley, drawn, hint) + 1
		}
	}
	for _, windUp := range c.view.WindUps {
		c.checkWindUp(&windUp)
	}
	for _, beam := range c.view.Beams {
		c.checkBeam(&beam)
	}
	// A recording does not say in advance when a bullet will end, so wait until the history has passed the frame.
	if c.History.FromRecording && !c.CanCheck(c.RenderedFrame) {
		return
	}
	for _, volley := range c.volleys.open {
		c.checkUndrawn(volley)
	}
}

// openVolleys starts a new frame: it begins tracking the host's new volleys, and stops tracking volleys that have
// ended.
func (c *checker) openVolleys() {
	state := &c.volleys
	// Release the volleys that the room has forgotten.
	for id := c.room.Forgotten; state.byID[id%volleyRing] != nil && state.byID[id%volleyRing].ID == id; id-- {
		state.byID[id%volleyRing] = nil
	}
	// Track each volley that the host has announced since the previous frame. byID is a ring buffer.
	state.newest = max(state.newest, c.room.Forgotten)
	for ; state.newest < c.room.LastVolley; state.newest++ {
		if v := c.room.volley(state.newest + 1); v != nil {
			shown := &shownVolley{hostVolley: v, subject: volleySubject(v.ID, v.Pattern)}
			state.open = append(state.open, shown)
			state.byID[v.ID%volleyRing] = shown
		}
	}
	// Count the new frame, so that touch clears each volley's record of what the previous frame drew.
	state.frame++
	state.open = slices.DeleteFunc(state.open, func(v *shownVolley) bool {
		state.touch(v)
		// The player's predicted bullets may still fly after the host has removed their volley.
		return v.Ends < c.ViewTick || v.Removed < c.ViewTick && v.Seat != c.Seat
	})
}

// volleyDrawn returns the host's volley for a drawn bullet, wind-up or beam. If the host has no such volley, it
// reports a finding and returns nil.
func (c *checker) volleyDrawn(id world.VolleyID, pattern world.Pattern) *shownVolley {
	volley := c.volleys.byID[id%volleyRing]
	if volley != nil && volley.ID == id && id > c.room.Forgotten {
		c.volleys.touch(volley)
		return volley
	}
	// A recording lacks volleys that ended before its first frame, or that hit on the tick when they were fired.
	// So for a recording, report only an enemy volley that is newer than all the host's volleys, and only if the history
	// has some volleys and reaches the newest tick that the client knows.
	if !c.History.FromRecording || id > c.room.LastVolley && !pattern.Friendly() && c.History.Has(c.NewestKnownTick()) && c.room.LastVolley > 0 {
		c.Suspect(volleySubject(id, pattern), "exists", false, true, "the host has announced no such volley")
	}
	return nil
}

// checkBullet checks a drawn bullet against the host's volley. It returns the bullet's index in the volley, or -1 if no
// bullet matches. The search starts at index hint.
func (c *checker) checkBullet(volley *shownVolley, drawn *world.Bullet, hint int) int {
	viewTime := c.view.Time
	i := volley.match(drawn, viewTime, hint)
	if i < 0 {
		c.reportMismatch(volley, drawn)
		return i
	}
	// The bullet is on the right path. It must also be drawn within its lifetime, and not after the client learned of its removal.
	bullet := &volley.Bullets[i]
	switch {
	case viewTime < world.FracTick(volley.Fired)-tickTolerance || viewTime > bullet.Leaves+tickTolerance:
		c.Suspect(volley.subject, "exists", false, drawn.Pos, "the volley's bullets exist only from tick %d until they leave the arena, and at most until tick %d", volley.Fired, volley.Ends)
	case c.mustBeGone(bullet.Removed):
		c.reportRemoved(volley, bullet.Removed, drawn.Pos)
	default:
		c.markDrawn(volley, i)
	}
	return i
}

// markDrawn records that bullet i is drawn in this frame, and reports it if it is drawn twice.
func (c *checker) markDrawn(volley *shownVolley, i int) {
	if volley.bullets&(1<<i) != 0 {
		c.Suspect(volley.subject, "count", 1, 2, "bullet %d is drawn twice", i)
	}
	volley.bullets |= 1 << i
}

// reportMismatch reports how a drawn bullet differs from the bullets of its volley.
func (c *checker) reportMismatch(volley *shownVolley, drawn *world.Bullet) {
	const why = "a bullet is an exact function of its volley and the tick"
	// Bullets are told apart by velocity. If a bullet has the drawn velocity, the position is wrong; if none has, the velocity is.
	i := volley.find(drawn.Velocity, 0)
	switch {
	case drawn.Pattern != volley.Pattern:
		c.Suspect(volley.subject, "pattern", volley.Pattern, drawn.Pattern, why)
	case drawn.Seat != volley.Seat:
		c.Suspect(volley.subject, "seat", volley.Seat, drawn.Seat, why)
	case i >= 0:
		c.Suspect(volley.subject, "position", volley.Pos(i, c.view.Time), drawn.Pos, why)
	case c.History.FromRecording && (len(volley.Bullets) < volley.Pattern.Count() || volley.Pattern == world.BossBeam):
		// A recording lacks bullets that were removed before they were ever visible.
	case len(volley.Bullets) == 0:
		c.Suspect(volley.subject, "bullets", "none", drawn.Pos, why)
	default:
		middle := len(volley.Bullets) / 2
		c.Suspect(volley.subject, "course", formatVelocity(volley.Bullets[middle].Step), formatVelocity(drawn.Velocity), why+"; the host's value is for the volley's middle bullet")
	}
}

// formatVelocity describes a bullet's move per tick as a speed and a direction from 0 to 360 degrees.
func formatVelocity(step world.Point) string {
	return fmt.Sprintf("%.2f px per tick at %.0f degrees", step.Len(), math.Mod(math.Atan2(step.Y, step.X)*180/math.Pi+360, 360))
}

// reportRemoved reports that the client still draws a part of a volley that the host removed on the given tick.
func (c *checker) reportRemoved(volley *shownVolley, tick world.Tick, where world.Point) {
	c.Suspect(volley.subject, "removed", fmt.Sprint("on tick ", tick), "still draws it at "+check.Format(where),
		"the updates that carry the removal have arrived in full")
}

// checkPredictedBullet checks that a bullet which the client predicted matches a bullet that the host fired. It
// returns the volley and the bullet index to try first for the next bullet; pass them back as last and hint.
func (c *checker) checkPredictedBullet(drawn *world.Bullet, last *shownVolley, hint int) (*shownVolley, int) {
	viewTime := c.view.Time
	match := func(volley *shownVolley, hint int) int {
		if volley == nil || volley.Seat != c.Seat || viewTime < world.FracTick(volley.Fired)-tickTolerance {
			return -1
		}
		return volley.match(drawn, viewTime, hint)
	}
	// Try the previous bullet's volley first, and then all open volleys from the newest.
	volley, i := last, match(last, hint)
	for n := len(c.volleys.open) - 1; i < 0 && n >= 0; n-- {
		volley = c.volleys.open[n]
		i = match(volley, 0)
	}
	// The bullet was predicted when it was fired, so the ship must have been predictable for the bullet's whole
	// flight.
	const longestShot = 2 * world.Second
	predictable := c.Seat == world.NoSeat || c.Predictable(min(c.ViewTick, c.Delivery.AvatarTick)-longestShot-c.Settings.MaxPrediction(), c.ViewTick)
	switch {
	case i >= 0 && predictable:
		c.markDrawn(volley, i)
	case i >= 0:
		volley.bullets |= 1 << i // after a misprediction, the bullet may rightly be drawn twice
	case predictable && !c.History.FromRecording:
		c.Suspect(volleySubject(0, drawn.Pattern), "exists", false, drawn.Pos, "the host fired no shot that matches this predicted bullet, although every input reached it in time")
	}
	return volley, i + 1
}

// checkWindUp checks a drawn wind-up's pattern, owner, aim and progress against the host's volley.
// A wind-up is the warning that an enemy shows before it fires.
func (c *checker) checkWindUp(windUp *world.WindUp) {
	volley := c.volleyDrawn(windUp.Volley, windUp.Pattern)
	if volley == nil {
		return
	}
	const why = "a wind-up shows where and when its volley will be fired"
	viewTime := c.view.Time
	// The progress rises from 0 to 1 at the firing tick. It is compared only if the history has the volley's
	// announcement and is not from a recording, which rounds it.
	wantProgress := max(0, 1-float64(world.FracTick(volley.Fired)-viewTime)/float64(volley.Pattern.WindUp()))
	// Note that this frame draws the wind-up, for checkUndrawn.
	volley.windUp = true
	switch {
	case c.History.FromRecording && volley.Owner == 0: // the wind-up ended before the recording's first frame
	case windUp.Pattern != volley.Pattern || windUp.Owner != volley.Owner:
		c.Suspect(volley.subject, "shooter", fmt.Sprint(volley.Pattern, " of ", volley.Owner), fmt.Sprint(windUp.Pattern, " of ", windUp.Owner), why)
	case !volley.hasAim(windUp.Origin, windUp.Angle.Radians()):
		c.Suspect(volley.subject, "aim", []any{volley.Angle, "from", volley.Origin}, []any{windUp.Angle, "from", windUp.Origin}, why)
	case viewTime > world.FracTick(volley.Fired)+tickTolerance || !c.History.FromRecording && volley.Announced > c.History.Oldest && math.Abs(windUp.Progress-wantProgress) > tickTolerance:
		c.Suspect(volley.subject, "progress", fmt.Sprintf("%.2f", wantProgress), fmt.Sprintf("%.2f", windUp.Progress), why)
	case c.mustBeGone(volley.Removed):
		c.reportRemoved(volley, volley.Removed, windUp.Origin)
	}
}

// checkBeam checks a drawn beam's pattern, aim and timing against the host's volley.
func (c *checker) checkBeam(beam *world.Beam) {
	volley := c.volleyDrawn(beam.Volley, world.BossBeam)
	if volley == nil {
		return
	}
	viewTime := c.view.Time
	arena := world.Vec{X: world.ArenaWidth, Y: world.ArenaHeight}.Point()
	// Note that this frame draws the beam, for checkUndrawn. The beam must be at least as long as the arena's diagonal.
	volley.beam = true
	switch {
	case volley.Pattern != world.BossBeam:
		c.Suspect(volley.subject, "pattern", volley.Pattern, world.BossBeam, "the volley is drawn as a beam, but it is not a beam")
	case !volley.hasAim(beam.From, heading(beam)) || beam.To.Sub(beam.From).Len() < arena.Len():
		c.Suspect(volley.subject, "aim", []any{volley.Angle, "from", volley.Origin}, []world.Point{beam.From, beam.To}, "a beam must follow its volley's aim across the whole arena")
	case volley.Fired != check.Never && viewTime < world.FracTick(volley.Fired)-tickTolerance || viewTime > world.FracTick(volley.Ends)+tickTolerance:
		c.Suspect(volley.subject, "exists", false, true, "the beam is active only from tick %d to %d", volley.Fired, volley.Ends)
	case c.mustBeGone(volley.Removed):
		c.reportRemoved(volley, volley.Removed, beam.From)
	}
}

// checkUndrawn reports a volley's wind-up, beam or bullets if the frame should draw them but does not.
func (c *checker) checkUndrawn(volley *shownVolley) {
	viewTime := c.view.Time
	volley.delivered = volley.delivered || c.volleyDelivered(volley.hostVolley)
	// The client may learn of a removal before its view reaches that tick. In a recording, a removal may also be a
	// normal expiry. So only what the host keeps beyond this tick must be drawn.
	removalHorizon := max(c.NewestKnownTick(), c.ViewTick+1)
	// The client must know of a volley that was delivered or that it should have predicted, with one exception.
	// A snapshot omits volleys that ended by its tick, although the view may be slightly earlier than that tick.
	mustKnow := (volley.delivered || c.mustPredict(volley.Seat, volley.Fired)) && min(volley.Removed, volley.Ends) > c.Delivery.SnapshotTick
	switch {
	case math.Abs(float64(viewTime)-float64(volley.Fired)) <= tickTolerance: // at the moment of firing, either form may be drawn
	case viewTime < world.FracTick(volley.Fired):
		if mustKnow && !volley.windUp && volley.Removed > removalHorizon && !volley.Pattern.Friendly() {
			c.reportUndrawn(volley, "wind-up", volley.Origin)
		}
	case volley.Pattern == world.BossBeam:
		if mustKnow && !volley.beam && volley.Removed > removalHorizon && viewTime < world.FracTick(volley.Ends)-tickTolerance {
			c.reportUndrawn(volley, "beam", volley.Origin)
		}
	default:
		all := uint32(1)<<len(volley.Bullets) - 1
		// Visit each bullet that this frame has not drawn, and that an earlier predicted hit (a spark) does not excuse.
		for absent := all &^ (volley.bullets | volley.sparked); absent != 0; absent &= absent - 1 {
			i := bits.TrailingZeros32(absent)
			bullet := &volley.Bullets[i]
			switch {
			case viewTime >= bullet.Leaves-tickTolerance: // it has left the arena
			case volley.Pattern.Friendly() && (c.maySpark(volley.Pos(i, viewTime), bullet.Step) || c.mayBeMispredicted(volley.hostVolley)):
				volley.sparked |= 1 << i // the client may have predicted a hit, so it need not draw this bullet again
			case mustKnow && bullet.Removed > removalHorizon:
				c.reportUndrawn(volley, "bullet", volley.Pos(i, viewTime))
			}
		}
	}
}

// reportUndrawn reports that the client does not draw a volley's wind-up, beam or bullet, which it has received or
// should have predicted.
func (c *checker) reportUndrawn(volley *shownVolley, part string, where world.Point) {
	why := fmt.Sprintf("the volley was announced on tick %d, and the updates that carry it have arrived in full", volley.Announced)
	if !volley.delivered {
		why = "the client should have predicted the player's own volley, because every input reached the host in time"
	}
	c.Suspect(volley.subject, "exists", "a "+part+" at "+check.Format(where), "none", "%s", why)
}

// volleyDelivered reports whether the client must have a volley, because a snapshot or an update that had to carry it
// has arrived. A player's volley is repeated only briefly, and an enemy's volley until it is acked.
func (c *checker) volleyDelivered(volley *hostVolley) bool {
	delivery := &c.Delivery
	if volley.Announced == c.History.First && c.History.FromRecording {
		return false // the volley may have been announced long before the recording began
	}
	if !c.Settings.ReliableEvents {
		// Without reliable events, a volley is sent once, when it is fired, and the client drops it if it arrives
		// late.
		sent := max(volley.Fired, volley.Announced)
		return sent <= delivery.SnapshotTick || sent <= c.UpdateTick && delivery.EventsArrived(sent) && !delivery.ArrivedLate(sent)
	}
	if volley.Announced > c.UpdateTick {
		return false
	}
	if volley.Pattern.Friendly() {
		return volley.Announced <= delivery.SnapshotTick || c.cosmeticEventDelivered(volley.Announced)
	}
	// RepeatedTick is the tick up to which every repeated event must have arrived.
	return volley.Announced <= delivery.RepeatedTick || delivery.EventsArrived(volley.Announced)
}

// cosmeticEventDelivered reports whether an event from the given tick has reached the client, for events that the host
// repeats only for shooter.CosmeticLifetime. The result can turn false again later, so call it for every frame and
// remember a true result.
func (c *checker) cosmeticEventDelivered(eventTick world.Tick) bool {
	delivery := &c.Delivery
	repeated := c.Settings.ReliableEvents && !delivery.Estimated && eventTick <= delivery.RepeatedTick && delivery.RepeatedTick+delivery.RepeatInterval <= eventTick+shooter.CosmeticLifetime
	return eventTick > delivery.SnapshotTick && (repeated || delivery.EventsArrived(eventTick))
}

// mustBeGone reports whether the view has reached the tick of a removal, and that removal has reached the client.
func (c *checker) mustBeGone(removalTick world.Tick) bool {
	if removalTick > c.ViewTick {
		return false
	}
	delivery := &c.Delivery
	return removalTick <= delivery.SnapshotTick || c.Settings.ReliableEvents && removalTick <= delivery.RepeatedTick || delivery.EventsArrived(removalTick)
}

// mayBeMispredicted reports whether the client may have predicted the player's own volley on a different path, where
// it could hit something else.
func (c *checker) mayBeMispredicted(v *hostVolley) bool {
	predicted := v.Seat == c.Seat && c.Settings.Prediction && c.Settings.ClockSync
	return predicted && !c.Predictable(v.Fired-c.Settings.MaxPrediction(), v.Fired)
}

// mustPredict reports whether the client must be drawing a shot from its own prediction: the player fired it on a tick
// that the view has passed and no update has reached, and prediction is running normally.
func (c *checker) mustPredict(seat world.Seat, fired world.Tick) bool {
	return seat == c.Seat && c.Avatar.Steady && c.UpdateTick < fired && fired < c.ViewTick
}
