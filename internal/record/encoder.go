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
	// windUpSteps is how often a wind-up is written: its progress is rounded up to a multiple of 1/windUpSteps.
	windUpSteps = 4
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

// skipIdle reports whether a captured frame is left out of the recording, because the room has been empty, paused
// or waiting for its players for idleTail. The first frame to be encoded after a skipped frame is a key frame.
func (e *encoder) skipIdle(captured *capture) bool {
	round := &captured.view.Round
	waiting := round.State.AwaitsReady() || round.State == world.Paused
	hasPlayer := slices.ContainsFunc(round.Players[:], func(p world.Player) bool { return p.Presence != world.Vacant })
	// Each frame of active play extends the recording by idleTail ticks.
	if hasPlayer && !waiting {
		e.recordUntil = captured.head.Tick + idleTail
	}
	e.idle = captured.head.Tick >= e.recordUntil
	if e.idle {
		e.tick = captured.head.Tick
		e.groupFrames = 0 // forces a key frame
	}
	return e.idle
}

// encode returns the parts of a captured frame that have changed since the previous frame. Every so often it makes
// a key frame instead, from which a reader can start: it sets the Key flag in the frame's head, and returns every part.
func (e *encoder) encode(captured *capture) *frameChanges {
	// A client's clock may step back. The key frame then replaces the ticks that are repeated.
	steppedBack := captured.head.Tick <= e.tick
	captured.head.Key = steppedBack || e.groupFrames%keyFrameInterval == 0 || e.groupBytes >= keyFrameBytes
	// Start a new group of frames. Forgetting the previous frame makes every part count as changed.
	if captured.head.Key {
		e.groupFrames, e.groupBytes = 0, 0
		e.weapons, e.volleys = nil, nil
		e.entities = e.entities[:0]
	}
	e.groupFrames++
	e.tick = captured.head.Tick

	// The viewer's state, the seats whose input was on time, and the lasers are written in full on every frame.
	slices.Sort(captured.onTime)
	changes := &frameChanges{
		Viewer: captured.viewer, OnTime: captured.onTime,
		Entities: e.changedEntities(captured.view.Sprites), Volleys: e.changedVolleys(e.collectVolleys(&captured.view)),
	}
	if round := roundOf(&captured.view.Round); captured.head.Key || round != e.round {
		e.round = round
		changes.Round = &e.round
	}
	if weapons := weaponsOf(captured); !slices.Equal(weapons, e.weapons) {
		e.weapons = weapons
		changes.Weapons = weapons
	}
	for _, trail := range captured.view.Lasers {
		laser := Laser{Seat: trail.Seat, Progress: roundToHundredths(trail.Progress)}
		for _, p := range trail.Points {
			laser.Points = append(laser.Points, [2]float64{roundToTenths(p.X), roundToTenths(p.Y)})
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
// A cooldown is stored as the tick on which it ends, or 0 if it has ended, so that the value does not change on every tick.
func weaponsOf(captured *capture) (weapons []Weapons) {
	readyTick := func(cooldown world.Tick) world.Tick {
		if cooldown <= 0 {
			return 0
		}
		return captured.head.Tick + cooldown
	}
	for seat := range world.Seat(world.Seats) {
		ship := &captured.ships[seat]
		if captured.head.Side == ClientSide {
			ship = &captured.view.Ship
			if seat != captured.view.Seat {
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

// changedEntities returns the entities that are new or that differ from the previous frame, and remembers all
// entities for the next call. The sprites and the remembered entities are both sorted by id, so they are walked together.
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
		// When a trace file is being played, add the entity's name in that file.
		if e.traceID != nil {
			entity.TraceID = e.traceID(entity.ID)
		}
		changed = append(changed, entity)
	}
	// Swap the two buffers, so that the next call does not allocate.
	e.entities, e.spareEntities = current, e.entities
	return changed
}

// collectVolleys converts a view's bullets, wind-ups (the warnings before an enemy fires) and beams to recorded
// volleys, sorted by id and pattern. Bullets that were fired together form one volley. The next call reuses the result's memory.
func (e *encoder) collectVolleys(view *world.View) []Volley {
	volleys := e.collected[:0]
	// Unconfirmed shots all have id 0, and may be anywhere in the list.
	byVolley := func(a, b world.Bullet) int {
		return cmp.Or(cmp.Compare(a.Volley, b.Volley), cmp.Compare(a.Pattern, b.Pattern))
	}
	slices.SortStableFunc(view.Bullets, byVolley)
	// Each volley is a slice of e.bullets, and is complete when the next bullet belongs to another volley.
	e.bullets = e.bullets[:0]
	first := 0 // the index of the current volley's first bullet
	for i, b := range view.Bullets {
		e.bullets = append(e.bullets, bullet{roundToTenths(b.Pos.X), roundToTenths(b.Pos.Y), roundToHundredths(b.Velocity.X), roundToHundredths(b.Velocity.Y)})
		if i+1 == len(view.Bullets) || byVolley(b, view.Bullets[i+1]) != 0 {
			volleys = append(volleys, Volley{ID: b.Volley, Pattern: patternNames.name(b.Pattern), Seat: b.Seat, Bullets: e.bullets[first:]})
			first = i + 1
		}
	}
	// Wind-ups have the newest ids, so adding them after the bullets leaves little to sort.
	for _, w := range view.WindUps {
		// Round the progress up to one of a few steps, so that the wind-up need not be written again on every frame.
		progress := min(1, (math.Floor(w.Progress*windUpSteps)+1)/windUpSteps)
		windUp := WindUp{w.Owner, roundToTenths(w.Origin.X), roundToTenths(w.Origin.Y), toDegrees(w.Angle), progress}
		volleys = append(volleys, Volley{ID: w.Volley, Pattern: patternNames.name(w.Pattern), Seat: world.NoSeat, WindUp: windUp})
	}
	for _, b := range view.Beams {
		beam := [4]float64{roundToTenths(b.From.X), roundToTenths(b.From.Y), roundToTenths(b.To.X), roundToTenths(b.To.Y)}
		volleys = append(volleys, Volley{ID: b.Volley, Pattern: patternNames.name(world.BossBeam), Seat: world.NoSeat, Beam: beam})
	}
	sortVolleys(volleys)
	e.collected = volleys
	return volleys
}

// changedVolleys returns the volleys that must be written for this frame: each current volley that a reader could not
// compute from earlier lines, and an empty volley for each volley that has ended. It then updates e.volleys as a reader would.
func (e *encoder) changedVolleys(current []Volley) (changed []Volley) {
	// known holds the volleys that a reader has from earlier lines. A known volley that is not current has ended.
	known := e.volleys
	markEnded := func() { // the first of the known volleys
		changed = append(changed, Volley{ID: known[0].ID, Pattern: known[0].Pattern, Seat: known[0].Seat})
		known = known[1:]
	}
	// Both lists are sorted, so they are walked together.
	for i := range current {
		volley := &current[i]
		for len(known) > 0 && compareVolleys(known[0].Volley, volley) < 0 {
			markEnded()
		}
		readerCanCompute := false
		if len(known) > 0 && compareVolleys(known[0].Volley, volley) == 0 {
			readerCanCompute = known[0].predicts(volley, e.tick)
			known = known[1:]
		}
		if !readerCanCompute {
			volley.Bullets = slices.Clone(volley.Bullets) // collectVolleys reuses the original
			changed = append(changed, *volley)
		}
	}
	for len(known) > 0 {
		markEnded()
	}
	e.volleys = applyVolleyChanges(e.volleys, changed, e.tick)
	return changed
}

// predicts reports whether a reader can compute the actual volley from this earlier record of it, by moving each
// bullet forward to the given tick. Positions must agree within maxDrift, and everything else exactly.
func (v TimedVolley) predicts(actual *Volley, tick world.Tick) bool {
	return v.WindUp == actual.WindUp && v.Beam == actual.Beam && slices.EqualFunc(v.Bullets, actual.Bullets, func(recorded, now bullet) bool {
		moved := v.bulletAt(recorded, tick)
		return math.Abs(moved[atX]-now[atX]) <= maxDrift && math.Abs(moved[atY]-now[atY]) <= maxDrift && moved[atDX] == now[atDX] && moved[atDY] == now[atDY]
	})
}
