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

// noisy returns Mixed with Gaussian noise of the given standard deviation.
func noisy(entities int, seed uint64, deviation float64) []byte {
	r, paths := newRandom(seed, variantStream), mixed(entities, seed)
	return export(populate(entities, func(id int) mover {
		return func() pose {
			p := paths[id-1]()
			p.at = p.at.Add(r.noise(deviation))
			return p
		}
	}), format{every: 1, rotation: true})
}

// FreeRotation is Mixed with rotations that are independent of the motion, like those of turrets.
func FreeRotation(entities int, seed uint64) []byte {
	r, paths := newRandom(seed, variantStream), mixed(entities, seed)
	return export(populate(entities, func(id int) mover {
		rotation, spin := r.direction(), r.between(-4, 4)
		return func() pose {
			if r.Float64() < dt { // about once a second
				spin = r.between(-4, 4)
			}
			rotation += spin * dt
			p := paths[id-1]()
			p.rotation = rotation
			return p
		}
	}), format{every: 1, rotation: true})
}

// mixed returns the movers of Mixed.
func mixed(entities int, seed uint64) []mover {
	r := newRandom(seed, pathStream)
	players := [2][]world.Point{playerPath(r), playerPath(r)}
	return populate(entities, func(id int) mover {
		b := newBody(r, r.between(60, 200))
		if id%3 == 0 {
			return b.chase(id, players[id%2])
		}
		if id%3 == 2 {
			b.sway = r.between(0.5, 1)
		}
		b.wraps = id%4 == 0
		return b.weave(id, r.between(0.3, 1), r.direction())
	})
}

// playerPath returns a position for each tick. The player swerves about once a second.
func playerPath(r random) []world.Point {
	b, path := newBody(r, 250), make([]world.Point, ticks+1)
	for i := range path {
		if r.Float64() < dt {
			b.heading = r.direction()
		}
		b.move(b.heading)
		path[i] = b.at
	}
	return path
}

// body moves at a constant speed inside the arena.
type body struct {
	at             world.Point
	heading, speed float64
	sway           float64 // how far the direction of a weaving body swings about its heading, in radians
	wraps          bool
}

func newBody(r random, speed float64) *body {
	return &body{at: r.position(), heading: r.direction(), speed: speed}
}

// move advances the body by one tick in a direction, and wraps or bounces it at the arena's edges.
func (b *body) move(direction float64) {
	b.at = b.at.Add(polar(direction, b.speed*dt))
	if b.wraps {
		b.at = world.Point{X: math.Mod(b.at.X+width, width), Y: math.Mod(b.at.Y+height, height)}
		return
	}
	if reflect(&b.at.X, width) {
		b.heading, b.sway = math.Pi-b.heading, -b.sway
	}
	if reflect(&b.at.Y, height) {
		b.heading, b.sway = -b.heading, -b.sway
	}
}

// reflect mirrors a coordinate back into the range from 0 to limit, and reports whether it was outside.
func reflect(coordinate *float64, limit float64) bool {
	edge := max(0, min(limit, *coordinate))
	outside := edge != *coordinate
	*coordinate = 2*edge - *coordinate
	return outside
}

// weave returns a mover whose direction swings about the body's heading at the given frequency.
func (b *body) weave(id int, hertz, phase float64) mover {
	return func() pose {
		phase += 2 * math.Pi * hertz * dt
		b.move(b.heading + b.sway*math.Sin(phase))
		return pose{id, b.at, b.heading + b.sway*math.Sin(phase)}
	}
}

// chase returns a mover that turns toward a target, which has a position for each tick.
func (b *body) chase(id int, target []world.Point) mover {
	const sharpestTurn = 3 * dt
	return func() pose {
		b.heading += max(-sharpestTurn, min(sharpestTurn, wrapAngle(directionOf(target[0].Sub(b.at))-b.heading)))
		target = target[1:]
		b.move(b.heading)
		return pose{id, b.at, b.heading}
	}
}
