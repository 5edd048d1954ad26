package synthetic

import "ghostfire/world"

// StopAndGo is a strategy game's units: at rest most of the time, with short marches that start and end abruptly.
func StopAndGo(entities int, seed uint64) []byte {
	const meanRest = 6 // seconds
	d := newDice(seed, pathStream)
	return export(populate(entities, func(id int) mover {
		f, march := newFlier(d, d.between(80, 160)), 0.0
		return func() pose {
			if march <= 0 && d.Float64() < dt/meanRest {
				f.course, march = d.direction(), d.between(0.3, 2)
			}
			if march > 0 {
				march -= dt
				f.fly(f.course)
			}
			return pose{id, f.at, f.course}
		}
	}), format{every: 1, rotation: true})
}

// Ballistic is spinning balls under gravity. They lose height with each bounce, and are thrown again when it is gone.
func Ballistic(entities int, seed uint64) []byte {
	const gravity, restitution, spentSpeed = 600, 0.8, 150
	d := newDice(seed, pathStream)
	return export(populate(entities, func(id int) mover {
		p := pose{id, d.place(), d.direction()}
		velocity, spin := d.scatter(150), d.between(-6, 6)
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
				if -velocity.Y < spentSpeed {
					velocity = world.Point{X: d.between(-250, 250), Y: -d.between(500, 900)}
				}
			}
			return p
		}
	}), format{every: 1, rotation: true})
}

// Pedestrians is a slow crowd that drifts from goal to goal, exported at 2.5 Hz without rotation.
func Pedestrians(entities int, seed uint64) []byte {
	const exportEvery, reaction, arrival = 18, 0.5, 20 // ticks, seconds, px
	d := newDice(seed, pathStream)
	return export(populate(entities, func(id int) mover {
		at, goal := d.place(), d.place()
		pace := d.between(30, 70)
		var velocity world.Point
		return func() pose {
			if goal.Sub(at).Len() < arrival {
				goal = d.place()
			}
			wish := along(directionOf(goal.Sub(at)), pace)
			velocity = velocity.Lerp(wish, dt/reaction).Add(d.scatter(3))
			at = at.Add(velocity.Scale(dt))
			return pose{id: id, at: at}
		}
	}), format{every: exportEvery})
}

// Churn is projectiles that live from 0.3 to 3 s. Each is replaced at once, under a new id.
func Churn(entities int, seed uint64) []byte {
	d, lastID := newDice(seed, pathStream), 0
	return export(populate(entities, func(int) mover {
		var f *flier
		var id int
		var left float64
		return func() pose {
			left -= dt
			if left < 0 {
				lastID++
				f, id = newFlier(d, d.between(100, 400)), lastID
				left = d.between(0.3, 3)
			}
			f.fly(f.course)
			return pose{id, f.at, f.course}
		}
	}), format{every: 1, rotation: true})
}
