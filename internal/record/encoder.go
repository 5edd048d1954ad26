package record

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/world"
)

// maxDrift is how far, in pixels, a bullet may be from the line last written for it.
const maxDrift = 0.15

// encoder remembers what one track's chapter has said. The decoder mirrors it.
type encoder struct {
	tick          world.Tick
	frames, bytes int // in this chapter

	recordUntil world.Tick // see skipIdle
	idle        bool       // the last frame was skipped

	round    Round
	weapons  []Weapons
	entities []Entity // by rising id
	volleys  []Flight // in the order of compareVolleys

	spareEntities []Entity
	spareVolleys  []Flight
	seen          []Volley
	bullets       [][4]float64
}

// Flight is a volley as it was on the tick when it was written.
type Flight struct {
	*Volley
	written world.Tick
}

func compareVolleys(a, b *Volley) int {
	if a.ID != b.ID {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Compare(a.Pattern, b.Pattern)
}

func (v *Volley) ended() bool {
	return len(v.Bullets) == 0 && v.WindUp == WindUp{} && v.Beam == [4]float64{}
}

// idleTail is how long recording goes on after play stops, so that the file shows how it stopped.
const idleTail = world.Second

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
		e.tick, e.frames = c.head.Tick, 0
	}
	return e.idle
}

// encode returns the news of a frame, which is everything if it is a key.
func (e *encoder) encode(c *capture) (key bool, news frameNews) {
	// A client's clock may step back. The new chapter then replaces the ticks that it repeats.
	key = e.frames == 0 || e.frames >= chapterFrames || e.bytes >= chapterBytes || c.head.Tick <= e.tick
	if key {
		e.frames, e.bytes = 0, 0
		e.weapons = nil
		e.entities, e.volleys = e.entities[:0], e.volleys[:0]
	}
	e.frames, e.tick = e.frames+1, c.head.Tick

	if c.head.Side == ClientSide {
		news.Viewer = &c.viewer
	}
	for seat, timely := range c.timely {
		if timely {
			news.Timely = append(news.Timely, world.Seat(seat))
		}
	}
	if round := roundOf(&c.view.Round); key || round != e.round {
		e.round, news.Round = round, &e.round
	}
	if weapons := weaponsOf(c); !slices.Equal(weapons, e.weapons) {
		e.weapons, news.Weapons = weapons, weapons
	}
	news.Entities, news.Volleys = e.changedEntities(c.view.Sprites), e.changedVolleys(e.volleysOf(&c.view))
	for _, trail := range c.view.Lasers {
		laser := Laser{Seat: trail.Seat, Progress: rounded(trail.Progress, 100)}
		for _, p := range trail.Points {
			laser.Points = append(laser.Points, [2]float64{tenths(p.X), tenths(p.Y)})
		}
		news.Lasers = append(news.Lasers, laser)
	}
	return key, news
}

func roundOf(r *world.Round) Round {
	round := Round{Number: r.Number, State: stateNames.of(r.State), Wave: r.Wave, Scores: r.Scores}
	round.Sector, round.Stage = r.Sector, r.Stage
	round.Spares, round.Difficulty = r.SpareLives, r.Difficulty.String()
	for seat, pilot := range r.Players {
		round.Pilots[seat], round.Presences[seat] = pilot.Name, presenceNames.of(pilot.Presence)
		round.Perks[seat] = r.Seats[seat].Perks
	}
	return round
}

func weaponsOf(c *capture) (all []Weapons) {
	ready := func(wait world.Tick) world.Tick {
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
		all = append(all, Weapons{seat, ship.Spread, ship.Rate, ship.Power, ready(ship.BurstWait), ready(ship.LaserWait)})
	}
	return all
}

func entityOf(s *world.Sprite) Entity {
	return Entity{
		ID: s.ID, Kind: kindNames.of(s.Kind), Seat: s.Seat, Health: s.Health, MaxHealth: s.MaxHealth,
		Shield: s.Shield, MaxShield: s.MaxShield, Phase: s.Phase, Status: statusNames.of(s.Status), Revival: s.Revival, Entry: s.Entry,
	}
}

func (e *encoder) changedEntities(sprites []world.Sprite) (changed []Entity) {
	before, now := e.entities, e.spareEntities[:0]
	for i := range sprites {
		entity := entityOf(&sprites[i])
		for len(before) > 0 && before[0].ID < entity.ID {
			before = before[1:]
		}
		now = append(now, entity)
		if len(before) == 0 || before[0] != entity {
			changed = append(changed, entity)
		}
	}
	e.entities, e.spareEntities = now, e.entities
	return changed
}

// volleysOf gathers a view's wind-ups, beams and bullets by volley. The next call reuses their memory.
func (e *encoder) volleysOf(view *world.View) []Volley {
	e.seen, e.bullets = e.seen[:0], slices.Grow(e.bullets[:0], len(view.Bullets))
	for _, w := range view.WindUps {
		quarters := math.Floor(min(w.Progress, 0.99)*4) + 1
		e.seen = append(e.seen, Volley{ID: w.Volley, Pattern: patternNames.of(w.Pattern), Seat: world.NoSeat,
			WindUp: WindUp{w.Owner, tenths(w.Origin.X), tenths(w.Origin.Y), degrees(w.Angle), quarters / 4}})
	}
	for _, b := range view.Beams {
		e.seen = append(e.seen, Volley{ID: b.Volley, Pattern: patternNames.of(world.BossBeam), Seat: world.NoSeat,
			Beam: [4]float64{tenths(b.From.X), tenths(b.From.Y), tenths(b.To.X), tenths(b.To.Y)}})
	}
	// Unconfirmed shots all have id 0, and need not lie together.
	order := func(a, b world.Bullet) int {
		return cmp.Or(cmp.Compare(a.Volley, b.Volley), cmp.Compare(a.Pattern, b.Pattern))
	}
	slices.SortStableFunc(view.Bullets, order)
	first := 0
	for i, b := range view.Bullets {
		e.bullets = append(e.bullets, [4]float64{tenths(b.Pos.X), tenths(b.Pos.Y), rounded(b.Velocity.X, 100), rounded(b.Velocity.Y, 100)})
		if i+1 == len(view.Bullets) || order(b, view.Bullets[i+1]) != 0 {
			e.seen = append(e.seen, Volley{ID: b.Volley, Pattern: patternNames.of(b.Pattern), Seat: b.Seat, Bullets: e.bullets[first:]})
			first = i + 1
		}
	}
	slices.SortFunc(e.seen, func(a, b Volley) int { return compareVolleys(&a, &b) })
	return e.seen
}

func (e *encoder) changedVolleys(seen []Volley) (changed []Volley) {
	before, now := e.volleys, e.spareVolleys[:0]
	endFirst := func() {
		changed = append(changed, Volley{ID: before[0].ID, Pattern: before[0].Pattern, Seat: before[0].Seat})
		before = before[1:]
	}
	for i := range seen {
		for len(before) > 0 && compareVolleys(before[0].Volley, &seen[i]) < 0 {
			endFirst()
		}
		if len(before) > 0 && compareVolleys(before[0].Volley, &seen[i]) == 0 {
			known := before[0]
			before = before[1:]
			if known.foretells(&seen[i], e.tick) {
				now = append(now, known)
				continue
			}
		}
		volley := seen[i]
		volley.Bullets = slices.Clone(volley.Bullets)
		now, changed = append(now, Flight{&volley, e.tick}), append(changed, volley)
	}
	for len(before) > 0 {
		endFirst()
	}
	e.volleys, e.spareVolleys = now, e.volleys
	return changed
}

// foretells reports whether a reader would get the volley right without being told.
func (f Flight) foretells(v *Volley, tick world.Tick) bool {
	return f.WindUp == v.WindUp && f.Beam == v.Beam && slices.EqualFunc(f.Bullets, v.Bullets, func(old, b [4]float64) bool {
		old = f.advance(old, tick)
		return math.Abs(old[0]-b[0]) <= maxDrift && math.Abs(old[1]-b[1]) <= maxDrift && old[2] == b[2] && old[3] == b[3]
	})
}

func (f Flight) advance(bullet [4]float64, tick world.Tick) [4]float64 {
	age := float64(tick - f.written)
	return [4]float64{bullet[0] + age*bullet[2], bullet[1] + age*bullet[3], bullet[2], bullet[3]}
}
