package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
)

const (
	floats     = 24 // buoys and mines together
	mineOdds   = 6  // one float in so many
	reach      = 18 // pixels within which a boat touches a float
	fullHull   = 100
	mineDamage = 40
	// ripenTicks is how long a buoy takes to be worth one more.
	ripenTicks = 120
	// current is the angle, in radians, by which the floats circle the middle in a tick.
	current = 0.004
)

// pond is the host's world.
type pond struct{ random *rand.Rand }

func newPond(room snapshot.Room, f *Frame) snapshot.World[Stick, Boat, Scores] {
	startRound(f)
	return &pond{random: rand.New(rand.NewPCG(room.Seed, 0))}
}

func (p *pond) Step(f *Frame, _ []snapshot.Player[Stick]) {
	if slices.Max(f.Global[:]) >= maxScore {
		startRound(f)
	}
	for i := seats; i < len(f.Entities); i++ {
		drift(f, &f.Entities[i])
		collide(f, &f.Entities[i])
	}
	for len(f.Entities) < seats+floats {
		f.Spawn(p.newFloat())
	}
}

// startRound clears the scores and the floats, and respawns every boat.
func startRound(f *Frame) {
	f.Round++
	f.Global = Scores{}
	f.Entities = f.Entities[:seats]
	for seat := range seats {
		respawn(f, seat)
	}
}

// respawn puts a boat in its corner. Changing Sunk tells the client that the jump is intended.
func respawn(f *Frame, seat int) {
	const far = pondSize * subpixels
	f.Avatars[seat] = Boat{X: seat % 2 * far, Y: seat / 2 * far, Sunk: (f.Avatars[seat].Sunk + 1) % sinkings}
	f.Entities[seat].Health = fullHull
}

// drift turns a float around the middle of the pond, and raises a buoy's worth over time.
func drift(f *Frame, e *model.Entity) {
	middle := model.Point{X: pondSize / 2, Y: pondSize / 2}
	arm := e.Pos.Sub(middle)
	sin, cos := math.Sincos(current)
	e.Pos = middle.Add(model.Point{X: arm.X*cos - arm.Y*sin, Y: arm.X*sin + arm.Y*cos})
	if e.Fields[kindField] == buoy && f.Tick%ripenTicks == 0 {
		e.Fields[worthField] = min(maxWorth, e.Fields[worthField]+1)
	}
}

// collide scores a buoy for the first boat within reach, or damages that boat with a mine.
func collide(f *Frame, e *model.Entity) {
	seat := slices.IndexFunc(f.Avatars, func(b Boat) bool {
		pos, _ := boatPose(b)
		return pos.Sub(e.Pos).Len() <= reach
	})
	if seat < 0 {
		return
	}
	f.Kill(e.ID)
	if e.Fields[kindField] == buoy {
		f.Global[seat] += int(e.Fields[worthField])
		f.Emit(Catch{model.Seat(seat), e.Fields[worthField]})
		return
	}
	hull := &f.Entities[seat].Health
	*hull -= mineDamage
	if *hull <= 0 {
		respawn(f, seat)
	}
}

// newFloat returns a buoy or a mine, placed so that the current never carries it ashore.
func (p *pond) newFloat() model.Entity {
	fields := model.Fields{kindField: buoy, worthField: 1}
	if p.random.IntN(mineOdds) == 0 {
		fields = model.Fields{kindField: mine}
	}
	sin, cos := math.Sincos(2 * math.Pi * p.random.Float64())
	radius := pondSize / 2 * math.Sqrt(p.random.Float64())
	return model.Entity{Pos: model.Point{X: pondSize/2 + radius*cos, Y: pondSize/2 + radius*sin}, Fields: fields}
}
