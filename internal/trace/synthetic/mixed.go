package synthetic

import (
	"math"

	"ghostfire/world"
)

// Mixed is a shooter's enemies at 60 to 200 px/s: a third fly straight, a third weave, and a third
// chase one of two players. They face the way they fly. At the edges most bounce, and some wrap around.
func Mixed(entities int, seed uint64) []byte {
	return export(mixed(entities, seed), format{every: 1, rotation: true})
}

// NoRotation is Mixed without its rotation column.
func NoRotation(entities int, seed uint64) []byte {
	return export(mixed(entities, seed), format{every: 1})
}

// Noisy is Mixed with Gaussian noise of 0.3 px on each coordinate, as from a physics solver.
func Noisy(entities int, seed uint64) []byte { return noisy(entities, seed, 0.3) }

// VeryNoisy is Mixed with Gaussian noise of 2 px on each coordinate, as from a tracking camera.
func VeryNoisy(entities int, seed uint64) []byte { return noisy(entities, seed, 2) }

func noisy(entities int, seed uint64, deviation float64) []byte {
	d, paths := newDice(seed, variantStream), mixed(entities, seed)
	return export(populate(entities, func(id int) mover {
		return func() pose {
			p := paths[id-1]()
			p.at = p.at.Add(d.scatter(deviation))
			return p
		}
	}), format{every: 1, rotation: true})
}

// FreeRotation is Mixed with rotations that say nothing about the motion, as of turrets.
func FreeRotation(entities int, seed uint64) []byte {
	d, paths := newDice(seed, variantStream), mixed(entities, seed)
	return export(populate(entities, func(id int) mover {
		rotation, spin := d.direction(), d.between(-4, 4)
		return func() pose {
			if d.Float64() < dt { // about once a second
				spin = d.between(-4, 4)
			}
			rotation += spin * dt
			p := paths[id-1]()
			p.rotation = rotation
			return p
		}
	}), format{every: 1, rotation: true})
}

func mixed(entities int, seed uint64) []mover {
	d := newDice(seed, pathStream)
	players := [2][]world.Point{playerPath(d), playerPath(d)}
	return populate(entities, func(id int) mover {
		f := newFlier(d, d.between(60, 200))
		if id%3 == 0 {
			return f.chase(id, players[id%2])
		}
		if id%3 == 2 {
			f.sway = d.between(0.5, 1)
		}
		f.wraps = id%4 == 0
		return f.weave(id, d.between(0.3, 1), d.direction())
	})
}

// playerPath returns a position for each tick. The player swerves about once a second.
func playerPath(d dice) []world.Point {
	f, path := newFlier(d, 250), make([]world.Point, ticks+1)
	for i := range path {
		if d.Float64() < dt {
			f.course = d.direction()
		}
		f.fly(f.course)
		path[i] = f.at
	}
	return path
}

// flier moves at a constant speed inside the arena.
type flier struct {
	at            world.Point
	course, speed float64
	sway          float64 // how far its heading swings about the course
	wraps         bool
}

func newFlier(d dice, speed float64) *flier {
	return &flier{at: d.place(), course: d.direction(), speed: speed}
}

func (f *flier) fly(heading float64) {
	f.at = f.at.Add(along(heading, f.speed*dt))
	if f.wraps {
		f.at = world.Point{X: math.Mod(f.at.X+width, width), Y: math.Mod(f.at.Y+height, height)}
		return
	}
	if reflect(&f.at.X, width) {
		f.course, f.sway = math.Pi-f.course, -f.sway
	}
	if reflect(&f.at.Y, height) {
		f.course, f.sway = -f.course, -f.sway
	}
}

// reflect mirrors a coordinate back between 0 and limit, and reports whether it had left.
func reflect(coordinate *float64, limit float64) bool {
	edge := max(0, min(limit, *coordinate))
	outside := edge != *coordinate
	*coordinate = 2*edge - *coordinate
	return outside
}

func (f *flier) weave(id int, hertz, phase float64) mover {
	return func() pose {
		phase += 2 * math.Pi * hertz * dt
		f.fly(f.course + f.sway*math.Sin(phase))
		return pose{id, f.at, f.course + f.sway*math.Sin(phase)}
	}
}

func (f *flier) chase(id int, quarry []world.Point) mover {
	const sharpestTurn = 3 * dt
	return func() pose {
		f.course += max(-sharpestTurn, min(sharpestTurn, wrapAngle(directionOf(quarry[0].Sub(f.at))-f.course)))
		quarry = quarry[1:]
		f.fly(f.course)
		return pose{id, f.at, f.course}
	}
}
