package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"ghostfire/internal/engine/protocol"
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

// pond is the host's world. The first entities are the boats, by seat.
type pond struct {
	frame  protocol.Frame
	boats  [seats]Boat
	scores Scores
	random *rand.Rand
	lastID model.EntityID
}

func newPond(room protocol.RoomConfig) protocol.World {
	p := &pond{random: rand.New(rand.NewPCG(room.Seed, 0))}
	p.frame.Tick = room.Tick
	for range seats {
		p.spawn(boat)
	}
	p.EndRound()
	p.publish()
	return p
}

func (p *pond) Frame() *protocol.Frame { return &p.frame }

// EndRound starts the next one.
func (p *pond) EndRound() {
	p.frame.Round++
	p.scores = Scores{}
	p.frame.Entities = p.frame.Entities[:seats]
	for seat := range p.boats {
		p.launch(seat)
	}
}

func (p *pond) Step(pilots []protocol.Player) {
	f := &p.frame
	f.Tick++
	if slices.Max(p.scores[:]) >= maxScore {
		p.EndRound()
	}
	for seat, pilot := range pilots {
		p.boats[seat] = stepBoat(p.boats[seat], f.Tick, pilot.Input.(Stick))
	}
	for i := seats; i < len(f.Entities); i++ {
		p.drift(&f.Entities[i])
		p.touch(&f.Entities[i])
	}
	f.Entities = slices.DeleteFunc(f.Entities, func(e model.Entity) bool { return slices.Contains(f.Kills, e.ID) })
	for len(f.Entities) < seats+floats {
		p.spawnFloat()
	}
	p.publish()
}

func (p *pond) drift(e *model.Entity) {
	middle := model.Point{X: pondSize / 2, Y: pondSize / 2}
	arm := e.Pos.Sub(middle)
	sin, cos := math.Sincos(current)
	e.Pos = middle.Add(model.Point{X: arm.X*cos - arm.Y*sin, Y: arm.X*sin + arm.Y*cos})
	if e.Fields[kindField] == buoy && p.frame.Tick%ripenTicks == 0 {
		e.Fields[worthField] = min(maxWorth, e.Fields[worthField]+1)
	}
}

// touch gives a float to the first boat that is within reach of it.
func (p *pond) touch(e *model.Entity) {
	seat := slices.IndexFunc(p.boats[:], func(b Boat) bool {
		pos, _ := placeBoat(b)
		return pos.Sub(e.Pos).Len() <= reach
	})
	if seat < 0 {
		return
	}
	p.frame.Kills = append(p.frame.Kills, e.ID)
	if e.Fields[kindField] == buoy {
		p.scores[seat] += int(e.Fields[worthField])
		p.frame.Events = append(p.frame.Events, protocol.GameEvent{Type: catchEvent, Value: Catch{model.Seat(seat), e.Fields[worthField]}})
		return
	}
	hull := &p.frame.Entities[seat].Health
	*hull -= mineDamage
	if *hull <= 0 {
		p.launch(seat)
	}
}

// launch puts a boat in its corner. No input does that, so the boat's count of sinkings says so.
func (p *pond) launch(seat int) {
	const far = pondSize * subpixels
	p.boats[seat] = Boat{X: seat % 2 * far, Y: seat / 2 * far, Sunk: (p.boats[seat].Sunk + 1) % sinkings}
	p.frame.Entities[seat].Health = fullHull
}

func (p *pond) spawn(kind int32) *model.Entity {
	p.lastID++
	p.frame.Entities = append(p.frame.Entities, model.Entity{ID: p.lastID, Fields: model.Fields{kindField: kind}})
	return &p.frame.Entities[len(p.frame.Entities)-1]
}

// spawnFloat puts one where the current keeps it off the shore.
func (p *pond) spawnFloat() {
	kind, worth := buoy, int32(1)
	if p.random.IntN(mineOdds) == 0 {
		kind, worth = mine, 0
	}
	sin, cos := math.Sincos(2 * math.Pi * p.random.Float64())
	radius := pondSize / 2 * math.Sqrt(p.random.Float64())
	e := p.spawn(kind)
	e.Pos = model.Point{X: pondSize/2 + radius*cos, Y: pondSize/2 + radius*sin}
	e.Fields[worthField] = worth
}

// publish copies the boats and the scores into the frame.
func (p *pond) publish() {
	p.frame.Global = p.scores
	p.frame.Avatars = p.frame.Avatars[:0]
	for seat, b := range p.boats {
		p.frame.Avatars = append(p.frame.Avatars, b)
		e := &p.frame.Entities[seat]
		e.Pos, e.Angle = placeBoat(b)
	}
}
