package world

// Each function here moves an actor by one tick, from its own state alone.
// That lets the host fly a copy ahead to announce where a volley will start.

const (
	chaseTurn   = 3 * degree // a tick
	bossTurn    = 2 * degree
	weaveWidth  = 45 * degree
	orbitRadius = 150 * Px
	orbitTurn   = 4 * degree
)

func chase(a *actor) {
	a.course = turnToward(a.course, a.target.Sub(a.Pos).angle(), chaseTurn)
	a.advance(a.course)
}

func weave(a *actor) {
	a.sway += a.spin
	a.advance(a.course + Angle(int64(weaveWidth)*sine(a.sway)/sineScale))
	// Mirror the sway with the course, so that a bounce is a clean reflection.
	ahead := polar(a.course, sineScale)
	if a.Pos.X < 0 && ahead.X < 0 || a.Pos.X > ArenaWidth && ahead.X > 0 {
		a.course, a.sway = HalfTurn-a.course, a.sway+HalfTurn
	}
	if a.Pos.Y < 0 && ahead.Y < 0 || a.Pos.Y > ArenaHeight && ahead.Y > 0 {
		a.course, a.sway = -a.course, a.sway+HalfTurn
	}
}

func orbit(a *actor) {
	// Far away it heads for the anchor; at orbitRadius, at right angles to it.
	const radiusSquared = int64(orbitRadius) * int64(orbitRadius)
	slant := int64(HalfTurn) * radiusSquared / (radiusSquared + a.Pos.distanceSquared(a.anchor))
	a.course = turnToward(a.course, a.anchor.Sub(a.Pos).angle()+Angle(slant), orbitTurn)
	a.advance(a.course)
}

func tumble(a *actor) {
	a.Pos = a.Pos.Add(polar(a.course, a.speed))
	a.Angle += a.spin
}

// patrol circles like orbit, but faces the target.
func patrol(a *actor) {
	facing := a.Angle
	orbit(a)
	a.Angle = turnToward(facing, a.target.Sub(a.Pos).angle(), bossTurn)
}

func (a *actor) advance(heading Angle) {
	a.Pos, a.Angle = a.Pos.Add(polar(heading, a.speed)), heading
}
