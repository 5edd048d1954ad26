package record

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

// Drawing a beam or a laser costs a pass over the screen, so a view takes only this many from a file.
const (
	maxBeams       = 16
	maxLasers      = 16
	maxLaserPoints = 64
)

// Frame is the whole state of one side on one tick. Frames share memory, and must not be changed.
type Frame struct {
	Tick    world.Tick    `json:"tick"`
	Viewer  *Viewer       `json:"viewer,omitempty"` // nil on the host
	Round   Round         `json:"round"`
	Weapons []Weapons     `json:"weapons"`
	Sprites []Sprite      `json:"entities"` // sorted by id
	Volleys []TimedVolley `json:"volleys"`  // sorted by compareVolleys
	Lasers  []Laser       `json:"lasers"`

	onTime []world.Seat // on the host, the seats whose input for this tick arrived in time
}

// Sprite is an entity with its position and angle.
type Sprite struct {
	*Entity
	X         float64    `json:"x"`
	Y         float64    `json:"y"`
	Angle     float64    `json:"angle"`                // in degrees
	SampleAge world.Tick `json:"sample_age,omitempty"` // on a client, the age of the entity's newest sample
}

// Pos returns the sprite's position.
func (s *Sprite) Pos() world.Point { return world.Point{X: s.X, Y: s.Y} }

// TimedVolley is a volley with the tick on which it was written. Its bullets have flown on since that tick.
type TimedVolley struct {
	*Volley
	writtenAt world.Tick
}

// bulletAt returns one of the volley's bullets as it is on a later tick.
func (v TimedVolley) bulletAt(b bullet, tick world.Tick) bullet {
	age := float64(tick - v.writtenAt)
	b[atX] += age * b[atDX]
	b[atY] += age * b[atDY]
	return b
}

// compareVolleys orders volleys by id and pattern, which together identify a volley.
func compareVolleys(a, b *Volley) int {
	if a.ID != b.ID {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Compare(a.Pattern, b.Pattern)
}

// sortVolleys sorts volleys by id and pattern.
func sortVolleys(volleys []Volley) {
	slices.SortFunc(volleys, func(a, b Volley) int { return compareVolleys(&a, &b) })
}

// applyVolleyChanges merges one frame's changed volleys into the sorted volleys of the frame before, and returns the
// new sorted list. A changed volley replaces the volley with the same id and pattern, and is stamped with the frame's tick.
// If it has no bullets, wind-up or beam, it has ended and is left out. The function sorts changed, and does not modify before.
func applyVolleyChanges(before []TimedVolley, changed []Volley, tick world.Tick) []TimedVolley {
	if len(changed) == 0 {
		return before
	}
	sortVolleys(changed)
	after := make([]TimedVolley, 0, len(before)+len(changed))
	for i := range changed {
		volley := &changed[i]
		// Keep the unchanged volleys that sort before this volley, and drop its old version.
		for len(before) > 0 && compareVolleys(before[0].Volley, volley) <= 0 {
			if compareVolleys(before[0].Volley, volley) < 0 {
				after = append(after, before[0])
			}
			before = before[1:]
		}
		if len(volley.Bullets) > 0 || volley.WindUp != (WindUp{}) || volley.Beam != [4]float64{} {
			after = append(after, TimedVolley{volley, tick})
		}
	}
	return append(after, before...)
}

// Sprite returns the sprite with an id, or nil.
func (f *Frame) Sprite(id world.EntityID) *Sprite {
	i, found := slices.BinarySearchFunc(f.Sprites, id, func(s Sprite, id world.EntityID) int { return cmp.Compare(s.ID, id) })
	if !found {
		return nil
	}
	return &f.Sprites[i]
}

// TraceID returns an entity's id in the trace that was played, or "".
func (f *Frame) TraceID(id world.EntityID) string {
	if s := f.Sprite(id); s != nil {
		return s.TraceID
	}
	return ""
}

// HasVolley reports whether the frame has the wind-up, the beam or any bullet of a volley.
func (f *Frame) HasVolley(id world.VolleyID) bool {
	_, found := slices.BinarySearchFunc(f.Volleys, id, func(v TimedVolley, id world.VolleyID) int { return cmp.Compare(v.ID, id) })
	return found
}

// Ship returns the upgrades and the remaining cooldowns of a seat's ship, or a zero ship if the frame has none.
// The other fields of a ship are not recorded.
func (f *Frame) Ship(seat world.Seat) world.Ship {
	for _, w := range f.Weapons {
		if w.Seat == seat {
			return world.Ship{Spread: w.Spread, Rate: w.Rate, Power: w.Power, BurstWait: max(0, w.BurstReady-f.Tick), LaserWait: max(0, w.LaserReady-f.Tick)}
		}
	}
	return world.Ship{}
}

// Seat returns the seat of the client that shows the frame. It returns NoSeat for a host's frame, and for a nil frame.
func (f *Frame) Seat() world.Seat {
	if f == nil || f.Viewer == nil {
		return world.NoSeat
	}
	return validSeat(f.Viewer.Seat)
}

// validSeat turns a seat that is out of range into NoSeat.
func validSeat(seat world.Seat) world.Seat {
	if seat < 0 || seat >= world.Seats {
		return world.NoSeat
	}
	return seat
}

// MarshalJSON writes the whole frame, with each bullet at its position on the frame's tick. An empty list is [], not null.
func (f *Frame) MarshalJSON() ([]byte, error) {
	type fields Frame // has no MarshalJSON method, so Marshal does not recurse
	printed := fields(*f)
	printed.Weapons = append([]Weapons{}, f.Weapons...)
	printed.Lasers = append([]Laser{}, f.Lasers...)
	printed.Volleys = []TimedVolley{}
	for _, volley := range f.Volleys {
		moved := *volley.Volley
		moved.Bullets = nil
		for _, b := range volley.Bullets {
			b = volley.bulletAt(b, f.Tick)
			b[atX], b[atY] = roundToTenths(b[atX]), roundToTenths(b[atY])
			moved.Bullets = append(moved.Bullets, b)
		}
		printed.Volleys = append(printed.Volleys, TimedVolley{Volley: &moved})
	}
	return json.Marshal(printed)
}

// View fills view with the frame as the player in a seat sees it, ready for drawing. A file from another version of the
// game may have unknown names: an entity of an unknown kind becomes a marker, and a volley of an unknown pattern plain shots.
func (f *Frame) View(seat world.Seat, view *world.View) {
	view.Reset()
	view.Time, view.Seat = world.FracTick(f.Tick), validSeat(seat)
	view.Round = f.Round.toWorld()
	view.Ship = f.Ship(seat)
	if f.Viewer != nil {
		view.Controls = world.Input{Move: directionNames.parse(f.Viewer.Move, world.Still), Lock: f.Viewer.Lock}
	}
	for _, sprite := range f.Sprites {
		view.Sprites = append(view.Sprites, world.Sprite{
			ID: sprite.ID, Pos: sprite.Pos(), Angle: fromDegrees(sprite.Angle), Health: sprite.Health, SampleTick: f.Tick - sprite.SampleAge, Traits: sprite.traits(),
		})
	}
	for _, volley := range f.Volleys {
		volley.addToView(view, f.Tick)
	}
	for _, laser := range f.Lasers[:min(len(f.Lasers), maxLasers)] {
		trail := world.LaserTrail{Seat: validSeat(laser.Seat), Progress: laser.Progress}
		for _, p := range laser.Points[:min(len(laser.Points), maxLaserPoints)] {
			trail.Points = append(trail.Points, point(p[:]))
		}
		view.Lasers = append(view.Lasers, trail)
	}
}

// point returns the first two numbers as x and y.
func point(xy []float64) world.Point { return world.Point{X: xy[0], Y: xy[1]} }

// toWorld converts a recorded round back to the game's form. It is the inverse of roundOf.
func (r *Round) toWorld() world.Round {
	round := world.Round{
		Number: r.Number, State: stateNames.parse(r.State, world.Playing), Wave: r.Wave, Scores: r.Scores,
		Sector: r.Sector, Stage: r.Stage, SpareLives: r.Spares, Difficulty: world.ParseDifficulty(r.Difficulty),
	}
	for seat, name := range r.Pilots {
		round.Players[seat] = world.Player{Name: name, Presence: presenceNames.parse(r.Presences[seat], world.Present)}
		round.Seats[seat].Perks = r.Perks[seat]
	}
	return round
}

// traits converts a recorded entity back to the game's form, without its id and health. It is the inverse of entityOf.
func (e *Entity) traits() world.Traits {
	return world.Traits{
		Kind: kindNames.parse(e.Kind, world.KindMarker), Seat: validSeat(e.Seat), MaxHealth: e.MaxHealth, Shield: e.Shield,
		MaxShield: e.MaxShield, Phase: e.Phase, Status: statusNames.parse(e.Status, world.Normal), Revival: e.Revival, Entry: e.Entry,
	}
}

// addToView adds the volley's wind-up, beam or bullets to a view, as they are on a tick.
// An unknown pattern becomes plain shots: a player's gun if a seat fired the volley, and otherwise an enemy's aimed shot.
func (v TimedVolley) addToView(view *world.View, tick world.Tick) {
	seat, fallback := validSeat(v.Seat), world.Gun
	if seat == world.NoSeat {
		fallback = world.Aimed
	}
	pattern := patternNames.parse(v.Pattern, fallback)
	if w := v.WindUp; w != (WindUp{}) {
		view.WindUps = append(view.WindUps, world.WindUp{
			Volley: v.ID, Pattern: pattern, Owner: w.Owner, Origin: world.Point{X: w.X, Y: w.Y}, Angle: fromDegrees(w.Angle), Progress: w.Progress,
		})
	}
	if v.Beam != [4]float64{} && len(view.Beams) < maxBeams {
		view.Beams = append(view.Beams, world.Beam{Volley: v.ID, From: point(v.Beam[:2]), To: point(v.Beam[2:])})
	}
	for _, b := range v.Bullets {
		b = v.bulletAt(b, tick)
		view.Bullets = append(view.Bullets, world.Bullet{Volley: v.ID, Pattern: pattern, Seat: seat, Pos: point(b[atX:]), Velocity: point(b[atDX:])})
	}
}

// FillRendered converts a client's frame to the form that the checker takes.
func (f *Frame) FillRendered(rendered *check.RenderedFrame) {
	viewer, arrived := f.Viewer, &f.Viewer.Arrived
	view := shooter.WorldView(&rendered.View)
	f.View(f.Seat(), view)
	shooter.ToEngineView(view, &rendered.View)
	// Other entities are drawn in the past, by the interpolation delay.
	rendered.SpriteTime = world.FracTick(f.Tick) - world.FracTick(viewer.Delay)
	// Copy what the client had received, from which the checker decides what the client should have shown.
	rendered.StreamTick, rendered.UpdateTick = viewer.Stream, viewer.Newest
	rendered.Reissued = viewer.Reissued
	rendered.ClientTime = time.Duration(viewer.FrameMS * float64(time.Millisecond))
	rendered.Arrived = check.Arrivals{Snapshots: arrived.Snapshots, Avatars: arrived.Ships, Events: arrived.Events, Motion: arrived.Motion, Late: arrived.Overtaken}
}
