package synthetic

import "ghostfire/world"

// StopAndGo is a strategy game's units: at rest most of the time, with short marches that start and end abruptly.
func StopAndGo(entities int, seed uint64) []byte {
	const meanRest = 6 // seconds
	r := newRandom(seed, pathStream)
	return export(populate(entities, func(id int) mover {
		b, march := newBody(r, r.between(80, 160)), 0.0
		return func() pose {
			if march <= 0 && r.Float64() < dt/meanRest {
				b.heading, march = r.direction(), r.between(0.3, 2)
			}
			if march > 0 {
				march -= dt
				b.move(b.heading)
			}
			return pose{id, b.at, b.heading}
		}
	}), format{every: 1, rotation: true})
}

// Ballistic is spinning balls under gravity. They lose height with each bounce, and are thrown again when they barely bounce.
func Ballistic(entities int, seed uint64) []byte {
	const gravity, restitution, minBounceSpeed = 600, 0.8, 150
	r := newRandom(seed, pathStream)
	return export(populate(entities, func(id int) mover {
		p := pose{id, r.position(), r.direction()}
		velocity, spin := r.noise(150), r.between(-6, 6)
		return func() pose {
			velocity.Y += gravity * dt
			p.at, p.rotation = p.at.Add(velocity.Scale(dt)), p.rotation+spin*dt
			if reflect(&p.at.X, width) {
				velocity.X = -velocity.X
			}
			if p.at.Y > height {
				p.at.Y = 2*height - p.at.Y
				velocity.Y *= -restitution
				spin = velocity.X / 40
				if -velocity.Y < minBounceSpeed {
					velocity = world.Point{X: r.between(-250, 250), Y: -r.between(500, 900)}
				}
			}
			return p
		}
	}), format{every: 1, rotation: true})
}

// Pedestrians is a slow crowd that drifts from goal to goal, exported at 2.5 Hz without rotation.
func Pedestrians(entities int, seed uint64) []byte {
	const exportEvery, reaction, arrival = 18, 0.5, 20 // ticks, seconds, px
	r := newRandom(seed, pathStream)
	return export(populate(entities, func(id int) mover {
		at, goal := r.position(), r.position()
		pace := r.between(30, 70)
		var velocity world.Point
		return func() pose {
			if goal.Sub(at).Len() < arrival {
				goal = r.position()
			}
			desired := polar(directionOf(goal.Sub(at)), pace)
			velocity = velocity.Lerp(desired, dt/reaction).Add(r.noise(3))
			at = at.Add(velocity.Scale(dt))
			return pose{id: id, at: at}
		}
	}), format{every: exportEvery})
}

// Churn is projectiles that live from 0.3 to 3 s. Each projectile that expires is replaced at once by a projectile with a new id.
func Churn(entities int, seed uint64) []byte {
	r, lastID := newRandom(seed, pathStream), 0
	return export(populate(entities, func(int) mover {
		var b *body
		var id int
		var left float64
		return func() pose {
			left -= dt
			if left < 0 {
				lastID++
				b, id = newBody(r, r.between(100, 400)), lastID
				left = r.between(0.3, 3)
			}
			b.move(b.heading)
			return pose{id, b.at, b.heading}
		}
	}), format{every: 1, rotation: true})
}
