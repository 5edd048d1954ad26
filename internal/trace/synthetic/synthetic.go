// Package synthetic makes traces of several kinds of motion, so that tests and benchmarks do not
// judge the sync code by one. Each is 20 s of CSV in ticks of 45 Hz, the same for the same seed.
package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"

	"ghostfire/world"
)

// Workload is a named generator.
type Workload struct {
	Name     string
	Generate func(entities int, seed uint64) []byte
}

// All lists every generator.
var All = []Workload{
	{"mixed", Mixed},
	{"noisy", Noisy},
	{"very-noisy", VeryNoisy},
	{"free-rotation", FreeRotation},
	{"no-rotation", NoRotation},
	{"stop-and-go", StopAndGo},
	{"ballistic", Ballistic},
	{"pedestrians", Pedestrians},
	{"churn", Churn},
}

const (
	ticks  = 20 * world.TickRate
	dt     = 1.0 / world.TickRate
	width  = float64(world.ArenaWidth / world.Px)
	height = float64(world.ArenaHeight / world.Px)
)

// pose is what one row says.
type pose struct {
	id       int
	at       world.Point
	rotation float64
}

// mover advances one entity by a tick.
type mover func() pose

// format says which ticks and columns are exported.
type format struct {
	every    int // ticks
	rotation bool
}

func export(movers []mover, f format) []byte {
	csv := []byte("tick,id,x,y")
	if f.rotation {
		csv = append(csv, ",rotation"...)
	}
	for tick := range ticks + 1 {
		for _, move := range movers {
			p := move()
			if tick%f.every != 0 {
				continue
			}
			csv = fmt.Appendf(csv, "\n%d,%d,%.3f,%.3f", tick, p.id, p.at.X, p.at.Y)
			if f.rotation {
				csv = fmt.Appendf(csv, ",%.5f", wrapAngle(p.rotation))
			}
		}
	}
	return append(csv, '\n')
}

func populate(entities int, create func(id int) mover) []mover {
	movers := make([]mover, entities)
	for i := range movers {
		movers[i] = create(i + 1)
	}
	return movers
}

// dice is a seeded source of the quantities that movers need.
type dice struct{ *rand.Rand }

// Separate streams let a variant add its own randomness and keep the paths that it varies.
const (
	pathStream = iota
	variantStream
)

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

func (d dice) direction() float64 { return d.between(-math.Pi, math.Pi) }

func (d dice) place() world.Point {
	return world.Point{X: d.between(0, width), Y: d.between(0, height)}
}

func (d dice) scatter(deviation float64) world.Point {
	return world.Point{X: d.NormFloat64(), Y: d.NormFloat64()}.Scale(deviation)
}

func wrapAngle(a float64) float64 { return math.Remainder(a, 2*math.Pi) }

func along(direction, length float64) world.Point {
	return world.Point{X: math.Cos(direction), Y: math.Sin(direction)}.Scale(length)
}

func directionOf(p world.Point) float64 { return math.Atan2(p.Y, p.X) }
