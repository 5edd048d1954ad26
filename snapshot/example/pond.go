package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
)

const (
	drifterCount = 24 // a drifter is a buoy or a mine
	mineOdds     = 6  // one drifter in this many is a mine
	touchRange   = 18 // pixels within which a boat touches a drifter
	fullHealth   = 100
	mineDamage   = 40
	// worthGrowthTicks is how long a buoy takes to be worth one more point.
	worthGrowthTicks = 120
	// driftAngle is the angle, in radians, by which the drifters circle the middle in a tick.
	driftAngle = 0.004
)

// pond is the host's world.
type pond struct{ random *rand.Rand }

// newPond creates the world for a new room, and starts the first round in the room's first frame.
func newPond(room snapshot.Room, frame *Frame) snapshot.World[Stick, Boat, Scores] {
	startRound(frame)
	return &pond{random: rand.New(rand.NewPCG(room.Seed, 0))}
}

// Step simulates one tick, after the engine has moved the boats. It starts a new round once a player has won, moves the
// buoys and mines and checks them for collisions, and replaces any that are gone. The boats are the first entities.
func (p *pond) Step(frame *Frame, _ []snapshot.Player[Stick]) {
	if slices.Max(frame.Global[:]) >= maxScore {
		startRound(frame)
	}
	for i := seats; i < len(frame.Entities); i++ {
		drift(frame, &frame.Entities[i])
		collide(frame, &frame.Entities[i])
	}
	for len(frame.Entities) < seats+drifterCount {
		frame.Spawn(p.newDrifter())
	}
}

// startRound clears the scores, removes the buoys and mines, and respawns every boat. The boats are the first entities.
func startRound(frame *Frame) {
	frame.Round++
	frame.Global = Scores{}
	frame.Entities = frame.Entities[:seats]
	for seat := range seats {
		respawn(frame, seat)
	}
}

// respawn puts a seat's boat in its own corner of the pond, with full health. Changing the respawn counter tells the
// client that the jump is intended.
func respawn(frame *Frame, seat int) {
	const farShore = pondSize * subpixels
	frame.Avatars[seat] = Boat{X: seat % 2 * farShore, Y: seat / 2 * farShore, Respawns: (frame.Avatars[seat].Respawns + 1) % respawnWrap}
	frame.Entities[seat].Health = fullHealth
}

// drift moves a buoy or a mine for one tick in a circle around the middle of the pond. It also raises a buoy's worth
// over time.
func drift(frame *Frame, drifter *model.Entity) {
	middle := model.Point{X: pondSize / 2, Y: pondSize / 2}
	offset := drifter.Pos.Sub(middle)
	sin, cos := math.Sincos(driftAngle)
	drifter.Pos = middle.Add(model.Point{X: offset.X*cos - offset.Y*sin, Y: offset.X*sin + offset.Y*cos})
	if drifter.Fields[kindField] == buoy && frame.Tick%worthGrowthTicks == 0 {
		drifter.Fields[worthField] = min(maxWorth, drifter.Fields[worthField]+1)
	}
}

// collide removes a buoy or a mine if a boat touches it. A buoy adds its worth to the score of the first such boat. A
// mine damages that boat, which respawns if it has no health left.
func collide(frame *Frame, drifter *model.Entity) {
	seat := slices.IndexFunc(frame.Avatars, func(b Boat) bool {
		pos, _ := boatPose(b)
		return pos.Sub(drifter.Pos).Len() <= touchRange
	})
	if seat < 0 {
		return
	}
	frame.Kill(drifter.ID)
	if drifter.Fields[kindField] == buoy {
		frame.Global[seat] += int(drifter.Fields[worthField])
		frame.Emit(Catch{model.Seat(seat), drifter.Fields[worthField]})
		return
	}
	health := &frame.Entities[seat].Health
	*health -= mineDamage
	if *health <= 0 {
		respawn(frame, seat)
	}
}

// newDrifter returns a buoy or a mine at a random position in the largest circle that fits in the pond, so that
// circling never carries it ashore.
func (p *pond) newDrifter() model.Entity {
	fields := model.Fields{kindField: buoy, worthField: 1}
	if p.random.IntN(mineOdds) == 0 {
		fields = model.Fields{kindField: mine}
	}
	sin, cos := math.Sincos(2 * math.Pi * p.random.Float64())
	radius := pondSize / 2 * math.Sqrt(p.random.Float64()) // the root spreads positions evenly over the area
	return model.Entity{Pos: model.Point{X: pondSize/2 + radius*cos, Y: pondSize/2 + radius*sin}, Fields: fields}
}
