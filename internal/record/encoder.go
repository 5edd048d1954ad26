package record

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/world"
)

const (
	// A key frame is written after this many frames or bytes. Longer groups make a smaller file and a slower seek.
	keyFrameInterval = 2 * int(world.Second)
	keyFrameBytes    = 2 << 20
	// maxDrift is how far, in pixels, a bullet may be from where a reader would compute it before its volley is written again.
	maxDrift = 0.15
	// idleTail is how long recording goes on after play stops, so that the file shows how it stopped.
	idleTail = world.Second
)

// encoder works out what has changed between the frames of one track. It keeps the same state as a reader's decoder.
type encoder struct {
	traceID                 func(world.EntityID) string // may be nil
	tick                    world.Tick                  // of the previous frame
	groupFrames, groupBytes int                         // written since the last key frame

	recordUntil world.Tick // idleTail after the last frame of play
	idle        bool       // the previous frame was skipped

	// What a reader knows from the lines since the last key frame.
	round    Round
	weapons  []Weapons
	entities []Entity // sorted by id
	volleys  []TimedVolley

	// Memory that is reused from frame to frame.
	spareEntities []Entity
	collected     []Volley
	bullets       []bullet
}

// skipIdle reports whether a frame is left out because nobody is playing. The next frame to be encoded is then a key frame.
func (e *encoder) skipIdle(c *capture) bool {
	round := &c.view.Round
	waiting := round.State.AwaitsReady() || round.State == world.Paused
	hasPlayer := slices.ContainsFunc(round.Players[:], func(p world.Player) bool { return p.Presence != world.Vacant })
	if hasPlayer && !waiting {
		e.recordUntil = c.head.Tick + idleTail
	}
	e.idle = c.head.Tick >= e.recordUntil
	if e.idle {
		e.tick, e.groupFrames = c.head.Tick, 0
	}
	return e.idle
}

// encode returns what has changed since the previous frame. For a key frame it sets c.head.Key and returns everything.
func (e *encoder) encode(c *capture) *frameChanges {
	// A client's clock may step back. The key frame then replaces the ticks that are repeated.
	steppedBack := c.head.Tick <= e.tick
	c.head.Key = steppedBack || e.groupFrames%keyFrameInterval == 0 || e.groupBytes >= keyFrameBytes
	if c.head.Key {
		e.groupFrames, e.groupBytes = 0, 0
		e.weapons, e.volleys = nil, nil
		e.entities = e.entities[:0]
	}
	e.groupFrames++
	e.tick = c.head.Tick

	slices.Sort(c.onTime)
	changes := &frameChanges{
		Viewer: c.viewer, OnTime: c.onTime,
		Entities: e.changedEntities(c.view.Sprites), Volleys: e.changedVolleys(e.collectVolleys(&c.view)),
	}
	if round := roundOf(&c.view.Round); c.head.Key || round != e.round {
		e.round = round
		changes.Round = &e.round
	}
	if weapons := weaponsOf(c); !slices.Equal(weapons, e.weapons) {
		e.weapons = weapons
		changes.Weapons = weapons
	}
	for _, trail := range c.view.Lasers {
		laser := Laser{Seat: trail.Seat, Progress: roundTo(trail.Progress, 100)}
		for _, p := range trail.Points {
			laser.Points = append(laser.Points, [2]float64{Tenths(p.X), Tenths(p.Y)})
		}
		changes.Lasers = append(changes.Lasers, laser)
	}
	return changes
}

// roundOf converts the game's round to its recorded form.
func roundOf(r *world.Round) Round {
	round := Round{
		Number: r.Number, State: stateNames.name(r.State), Wave: r.Wave, Scores: r.Scores,
		Sector: r.Sector, Stage: r.Stage, Spares: r.SpareLives, Difficulty: r.Difficulty.String(),
	}
	for seat, player := range r.Players {
		round.Pilots[seat] = player.Name
		round.Presences[seat] = presenceNames.name(player.Presence)
		round.Perks[seat] = r.Seats[seat].Perks
	}
	return round
}

// weaponsOf returns the weapons of every ship on the host, and of the player's own ship on a client.
func weaponsOf(c *capture) (weapons []Weapons) {
	readyTick := func(wait world.Tick) world.Tick {
		if wait <= 0 {
			return 0
		}
		return c.head.Tick + wait
	}
	for seat := range world.Seat(world.Seats) {
		ship := &c.ships[seat]
		if c.head.Side == ClientSide {
			ship = &c.view.Ship
			if seat != c.view.Seat {
				continue
			}
		}
		weapons = append(weapons, Weapons{seat, ship.Spread, ship.Rate, ship.Power, readyTick(ship.BurstWait), readyTick(ship.LaserWait)})
	}
	return weapons
}

// entityOf converts a sprite to its recorded form. Entity.traits converts back.
func entityOf(s *world.Sprite) Entity {
	return Entity{
		ID: s.ID, Kind: kindNames.name(s.Kind), Seat: s.Seat, Health: s.Health, MaxHealth: s.MaxHealth,
		Shield: s.Shield, MaxShield: s.MaxShield, Phase: s.Phase, Status: statusNames.name(s.Status), Revival: s.Revival, Entry: s.Entry,
	}
}

// changedEntities returns the entities that are new or that differ from the previous frame. The sprites are sorted by id.
func (e *encoder) changedEntities(sprites []world.Sprite) (changed []Entity) {
	previous, current := e.entities, e.spareEntities[:0]
	for i := range sprites {
		entity := entityOf(&sprites[i])
		current = append(current, entity)
		for len(previous) > 0 && previous[0].ID < entity.ID {
			previous = previous[1:]
		}
		if len(previous) > 0 && previous[0] == entity {
			continue
		}
		if e.traceID != nil {
			entity.TraceID = e.traceID(entity.ID)
		}
		changed = append(changed, entity)
	}
	e.entities, e.spareEntities = current, e.entities
	return changed
}

// collectVolleys groups a view's wind-ups, beams and bullets into sorted volleys. The next call reuses their memory.
func (e *encoder) collectVolleys(view *world.View) []Volley {
	volleys := e.collected[:0]
	// Unconfirmed shots all have id 0, and may be anywhere in the list.
	byVolley := func(a, b world.Bullet) int {
		return cmp.Or(cmp.Compare(a.Volley, b.Volley), cmp.Compare(a.Pattern, b.Pattern))
	}
	slices.SortStableFunc(view.Bullets, byVolley)
	e.bullets = e.bullets[:0]
	first := 0 // the index of the current volley's first bullet
	for i, b := range view.Bullets {
		e.bullets = append(e.bullets, bullet{Tenths(b.Pos.X), Tenths(b.Pos.Y), roundTo(b.Velocity.X, 100), roundTo(b.Velocity.Y, 100)})
		if i+1 == len(view.Bullets) || byVolley(b, view.Bullets[i+1]) != 0 {
			volleys = append(volleys, Volley{ID: b.Volley, Pattern: patternNames.name(b.Pattern), Seat: b.Seat, Bullets: e.bullets[first:]})
			first = i + 1
		}
	}
	// Wind-ups have the newest ids, so adding them after the bullets leaves little to sort.
	for _, w := range view.WindUps {
		// Progress is rounded up to a quarter, so a wind-up is written only four times.
		progress := (math.Floor(min(w.Progress, 0.99)*4) + 1) / 4
		windUp := WindUp{w.Owner, Tenths(w.Origin.X), Tenths(w.Origin.Y), toDegrees(w.Angle), progress}
		volleys = append(volleys, Volley{ID: w.Volley, Pattern: patternNames.name(w.Pattern), Seat: world.NoSeat, WindUp: windUp})
	}
	for _, b := range view.Beams {
		beam := [4]float64{Tenths(b.From.X), Tenths(b.From.Y), Tenths(b.To.X), Tenths(b.To.Y)}
		volleys = append(volleys, Volley{ID: b.Volley, Pattern: patternNames.name(world.BossBeam), Seat: world.NoSeat, Beam: beam})
	}
	sortVolleys(volleys)
	e.collected = volleys
	return volleys
}

// changedVolleys returns the current volleys that a reader could not compute from earlier lines,
// and an empty volley for each volley that has ended.
func (e *encoder) changedVolleys(current []Volley) (changed []Volley) {
	known := e.volleys
	endFirstKnown := func() {
		changed = append(changed, Volley{ID: known[0].ID, Pattern: known[0].Pattern, Seat: known[0].Seat})
		known = known[1:]
	}
	// Both lists are sorted, so they are walked together.
	for i := range current {
		volley := &current[i]
		for len(known) > 0 && compareVolleys(known[0].Volley, volley) < 0 {
			endFirstKnown()
		}
		predicted := false
		if len(known) > 0 && compareVolleys(known[0].Volley, volley) == 0 {
			predicted = known[0].predicts(volley, e.tick)
			known = known[1:]
		}
		if !predicted {
			volley.Bullets = slices.Clone(volley.Bullets)
			changed = append(changed, *volley)
		}
	}
	for len(known) > 0 {
		endFirstKnown()
	}
	e.volleys = applyVolleyChanges(e.volleys, changed, e.tick)
	return changed
}

// predicts reports whether moving the volley's bullets forward to a tick gives the actual volley, within maxDrift.
func (v TimedVolley) predicts(actual *Volley, tick world.Tick) bool {
	if v.WindUp != actual.WindUp || v.Beam != actual.Beam || len(v.Bullets) != len(actual.Bullets) {
		return false
	}
	age := float64(tick - v.writtenAt)
	for i := range v.Bullets {
		old, now := &v.Bullets[i], &actual.Bullets[i]
		drifted := math.Abs(old[0]+age*old[2]-now[0]) > maxDrift || math.Abs(old[1]+age*old[3]-now[1]) > maxDrift
		if drifted || old[2] != now[2] || old[3] != now[3] {
			return false
		}
	}
	return true
}
