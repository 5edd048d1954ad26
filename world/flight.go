package world

// Ahead is how far ahead of the present an enemy steers: 0.44 s. So it reacts with that delay, and its
// path until then is settled. What is told this early is on screen in time, while the round trip plus
// twice the jitter stays under 400 ms.
const Ahead Tick = 20

const (
	chaseTurn   = 3 * degree // a tick
	bossTurn    = 2 * degree
	weaveWidth  = 45 * degree
	orbitRadius = 150 * Px
	orbitTurn   = 4 * degree
)

// Place is where something is, and how it is turned.
type Place struct {
	Pos   Vec
	Angle Angle
}

// flight is an enemy at the far end of its settled path. Each function below moves it by one tick.
type flight struct {
	Place
	course Angle  // where it flies, which is not always where it faces
	speed  Length // a tick
	sway   Angle  // its place in a weave
	spin   Angle  // how fast it sways or tumbles
	anchor Vec    // what it circles or flies to
	target Vec    // what it chases and aims at
}

// path is an enemy's places on the coming ticks, round and round.
type path [Ahead]Place

// follow returns the place of a tick, and settles that of Ahead ticks later.
func (p *path) follow(tick Tick, ahead Place) Place {
	slot := &p[tick%Ahead]
	now := *slot
	*slot = ahead
	return now
}

func chase(f *flight) {
	f.course = turnToward(f.course, f.target.Sub(f.Pos).angle(), chaseTurn)
	f.advance(f.course)
}

func weave(f *flight) {
	f.sway += f.spin
	f.advance(f.course + Angle(int64(weaveWidth)*sine(f.sway)/sineScale))
	// Mirror the sway with the course, so that a bounce is a clean reflection.
	ahead := polar(f.course, sineScale)
	if f.Pos.X < 0 && ahead.X < 0 || f.Pos.X > ArenaWidth && ahead.X > 0 {
		f.course, f.sway = HalfTurn-f.course, f.sway+HalfTurn
	}
	if f.Pos.Y < 0 && ahead.Y < 0 || f.Pos.Y > ArenaHeight && ahead.Y > 0 {
		f.course, f.sway = -f.course, f.sway+HalfTurn
	}
}

func orbit(f *flight) {
	// Far away it heads for the anchor; at orbitRadius, at right angles to it.
	const radiusSquared = int64(orbitRadius) * int64(orbitRadius)
	slant := int64(HalfTurn) * radiusSquared / (radiusSquared + f.Pos.distanceSquared(f.anchor))
	f.course = turnToward(f.course, f.anchor.Sub(f.Pos).angle()+Angle(slant), orbitTurn)
	f.advance(f.course)
}

func tumble(f *flight) {
	f.Pos = f.Pos.Add(polar(f.course, f.speed))
	f.Angle += f.spin
}

// patrol circles like orbit, but faces the target.
func patrol(f *flight) {
	facing := f.Angle
	orbit(f)
	f.Angle = turnToward(facing, f.target.Sub(f.Pos).angle(), bossTurn)
}

func (f *flight) advance(heading Angle) {
	f.Pos, f.Angle = f.Pos.Add(polar(heading, f.speed)), heading
}
