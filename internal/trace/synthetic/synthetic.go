// Package synthetic generates traces of several kinds of motion, so that tests and benchmarks do not depend on
// a single kind. Each trace is 20 s of CSV at 45 ticks a second, and is determined by its seed. The program does not link this package.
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

// The length of a trace in ticks, of a tick in seconds, and the size of the arena in pixels.
const (
	ticks  = 20 * world.TickRate
	dt     = 1.0 / world.TickRate
	width  = float64(world.ArenaWidth / world.Px)
	height = float64(world.ArenaHeight / world.Px)
)

// pose holds the values of one row.
type pose struct {
	id       int
	at       world.Point
	rotation float64
}

// mover advances one entity by a tick, and returns its new pose.
type mover func() pose

// format says which ticks and columns are exported.
type format struct {
	every    int // ticks between two rows of an entity
	rotation bool
}

// export runs the movers for the whole trace, and returns the CSV.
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

// populate creates a mover for each id from 1 to entities.
func populate(entities int, create func(id int) mover) []mover {
	movers := make([]mover, entities)
	for i := range movers {
		movers[i] = create(i + 1)
	}
	return movers
}

// random is a seeded source of the values that movers need.
type random struct{ *rand.Rand }

// A variant such as Noisy draws from its own stream, so that it has the same paths as Mixed.
const (
	pathStream = iota
	variantStream
)

func newRandom(seed, stream uint64) random { return random{rand.New(rand.NewPCG(seed, stream))} }

func (r random) between(low, high float64) float64 { return low + (high-low)*r.Float64() }

// direction returns a uniform angle in radians.
func (r random) direction() float64 { return r.between(-math.Pi, math.Pi) }

// position returns a uniform point in the arena.
func (r random) position() world.Point {
	return world.Point{X: r.between(0, width), Y: r.between(0, height)}
}

// noise returns a Gaussian offset with the given standard deviation on each axis.
func (r random) noise(deviation float64) world.Point {
	return world.Point{X: r.NormFloat64(), Y: r.NormFloat64()}.Scale(deviation)
}

// wrapAngle returns the same angle in the range from -π to π.
func wrapAngle(a float64) float64 { return math.Remainder(a, 2*math.Pi) }

// polar returns the vector with the given direction and length.
func polar(direction, length float64) world.Point {
	return world.Point{X: math.Cos(direction), Y: math.Sin(direction)}.Scale(length)
}

func directionOf(p world.Point) float64 { return math.Atan2(p.Y, p.X) }
