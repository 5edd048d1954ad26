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

// Drawing a beam or a laser costs a pass over the screen, so a view takes only so many from a file.
const (
	maxBeams       = 16
	maxLasers      = 16
	maxLaserPoints = 64
)

// Frame is all that one side had on one tick. Frames share memory, and must not be changed.
type Frame struct {
	Tick    world.Tick
	Viewer  *Viewer // nil on the host
	Round   Round
	Sprites []Sprite // by rising id
	Volleys []Flight // by rising id

	weapons []Weapons
	lasers  []Laser
	timely  []world.Seat
}

// Sprite is an entity, and where it is.
type Sprite struct {
	*Entity
	X     float64    `json:"x"`
	Y     float64    `json:"y"`
	Angle float64    `json:"angle"`                // in degrees
	Age   world.Tick `json:"sample_age,omitempty"` // on a client, of its newest sample
}

// Pos returns where the sprite is.
func (s *Sprite) Pos() world.Point { return world.Point{X: s.X, Y: s.Y} }

// Sprite returns the one with an id, or nil.
func (f *Frame) Sprite(id world.EntityID) *Sprite {
	i, found := slices.BinarySearchFunc(f.Sprites, id, func(s Sprite, id world.EntityID) int { return cmp.Compare(s.ID, id) })
	if !found {
		return nil
	}
	return &f.Sprites[i]
}

// HasVolley reports whether any of a volley is in the frame.
func (f *Frame) HasVolley(id world.VolleyID) bool {
	_, found := slices.BinarySearchFunc(f.Volleys, id, func(v Flight, id world.VolleyID) int { return cmp.Compare(v.ID, id) })
	return found
}

// MarshalJSON writes the frame whole, with each bullet where it is on this tick.
func (f *Frame) MarshalJSON() ([]byte, error) {
	volleys := make([]Volley, len(f.Volleys))
	for i, flight := range f.Volleys {
		volleys[i] = *flight.Volley
		volleys[i].Bullets = nil
		for _, b := range flight.Bullets {
			b = flight.advance(b, f.Tick)
			volleys[i].Bullets = append(volleys[i].Bullets, [4]float64{tenths(b[0]), tenths(b[1]), b[2], b[3]})
		}
	}
	return json.Marshal(struct {
		Tick     world.Tick `json:"tick"`
		Viewer   *Viewer    `json:"viewer,omitempty"`
		Round    Round      `json:"round"`
		Weapons  []Weapons  `json:"weapons"`
		Entities []Sprite   `json:"entities"`
		Volleys  []Volley   `json:"volleys"`
		Lasers   []Laser    `json:"lasers"`
	}{f.Tick, f.Viewer, f.Round, append([]Weapons{}, f.weapons...), f.Sprites, volleys, append([]Laser{}, f.lasers...)})
}

// View fills v with the frame, seen from a seat. What the present rules have no
// name for is drawn as a marker, or as a plain shot.
func (f *Frame) View(seat world.Seat, v *world.View) {
	v.Reset()
	v.Time, v.Seat = world.FracTick(f.Tick), validSeat(seat)
	v.Round = world.Round{Number: f.Round.Number, State: stateNames.parse(f.Round.State, world.Playing), Wave: f.Round.Wave, Scores: f.Round.Scores}
	v.Round.Sector, v.Round.Stage = f.Round.Sector, f.Round.Stage
	v.Round.SpareLives, v.Round.Difficulty = f.Round.Spares, world.ParseDifficulty(f.Round.Difficulty)
	for i := range v.Round.Players {
		v.Round.Seats[i].Perks = f.Round.Perks[i]
		v.Round.Players[i] = world.Player{Name: f.Round.Pilots[i], Presence: presenceNames.parse(f.Round.Presences[i], world.Present)}
	}
	if f.Viewer != nil {
		v.Controls = world.Input{Move: directionNames.parse(f.Viewer.Move, world.Still), Lock: f.Viewer.Lock}
	}
	v.Ship = f.Ship(seat)
	for _, s := range f.Sprites {
		v.Sprites = append(v.Sprites, world.Sprite{
			ID: s.ID, Pos: s.Pos(), Angle: angleOf(s.Angle), Health: s.Health, SampleTick: f.Tick - s.Age, Traits: s.traits(),
		})
	}
	for _, flight := range f.Volleys {
		flight.addTo(v, f.Tick)
	}
	for _, laser := range f.lasers[:min(len(f.lasers), maxLasers)] {
		trail := world.LaserTrail{Seat: validSeat(laser.Seat), Progress: laser.Progress}
		for _, p := range laser.Points[:min(len(laser.Points), maxLaserPoints)] {
			trail.Points = append(trail.Points, world.Point{X: p[0], Y: p[1]})
		}
		v.Lasers = append(v.Lasers, trail)
	}
}

// Ship returns what a frame has of a seat's ship: its upgrades and cooldowns.
func (f *Frame) Ship(seat world.Seat) world.Ship {
	for _, w := range f.weapons {
		if w.Seat == seat {
			return world.Ship{Spread: w.Spread, Rate: w.Rate, Power: w.Power, BurstWait: max(0, w.BurstReady-f.Tick), LaserWait: max(0, w.LaserReady-f.Tick)}
		}
	}
	return world.Ship{}
}

// Timely reports whether the host had a seat's input for this very tick.
func (f *Frame) Timely(seat world.Seat) bool { return slices.Contains(f.timely, seat) }

// Seat returns that of a client's frame. The host's has none, and nor has a nil frame.
func (f *Frame) Seat() world.Seat {
	if f == nil || f.Viewer == nil {
		return world.NoSeat
	}
	return validSeat(f.Viewer.Seat)
}

// Picture fills p with a client's frame, for the checker.
func (f *Frame) Picture(p *check.RenderedFrame) {
	v, a := f.Viewer, &f.Viewer.Arrived
	picture := shooter.Picture(&p.View)
	f.View(f.Seat(), picture)
	shooter.ConvertView(picture, &p.View)
	p.Sprites = world.FracTick(f.Tick) - world.FracTick(v.Delay)
	p.Stream, p.Newest = v.Stream, v.Newest
	p.Reissued = v.Reissued
	p.Animated = time.Duration(v.FrameMS * float64(time.Millisecond))
	p.Arrived = check.Arrivals{Snapshots: a.Snapshots, Avatars: a.Ships, Events: a.Events, Motion: a.Motion, Overtaken: a.Overtaken}
}

func (e *Entity) traits() world.Traits {
	return world.Traits{
		Kind: kindNames.parse(e.Kind, world.KindMarker), Seat: validSeat(e.Seat), MaxHealth: e.MaxHealth, Shield: e.Shield,
		MaxShield: e.MaxShield, Phase: e.Phase, Status: statusNames.parse(e.Status, world.Normal), Revival: e.Revival, Entry: e.Entry,
	}
}

func (f Flight) addTo(v *world.View, tick world.Tick) {
	seat, standIn := validSeat(f.Seat), world.Gun
	if seat == world.NoSeat {
		standIn = world.Aimed
	}
	pattern := patternNames.parse(f.Pattern, standIn)
	if w := f.WindUp; w != (WindUp{}) {
		v.WindUps = append(v.WindUps, world.WindUp{
			Volley: f.ID, Pattern: pattern, Owner: w.Owner, Origin: world.Point{X: w.X, Y: w.Y}, Angle: angleOf(w.Angle), Progress: w.Progress,
		})
	}
	if b := f.Beam; b != [4]float64{} && len(v.Beams) < maxBeams {
		v.Beams = append(v.Beams, world.Beam{Volley: f.ID, From: world.Point{X: b[0], Y: b[1]}, To: world.Point{X: b[2], Y: b[3]}})
	}
	for _, b := range f.Bullets {
		b = f.advance(b, tick)
		v.Bullets = append(v.Bullets, world.Bullet{
			Volley: f.ID, Pattern: pattern, Seat: seat, Pos: world.Point{X: b[0], Y: b[1]}, Velocity: world.Point{X: b[2], Y: b[3]},
		})
	}
}

func validSeat(seat world.Seat) world.Seat {
	if seat < 0 || seat >= world.Seats {
		return world.NoSeat
	}
	return seat
}

// TraceID returns what a trace calls an entity of the frame, or "".
func (f *Frame) TraceID(id world.EntityID) string {
	if s := f.Sprite(id); s != nil {
		return s.TraceID
	}
	return ""
}
