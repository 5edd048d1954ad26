package world

// LookAhead is how far ahead of the present an enemy steers: 0.44 s. So it reacts with that delay, and its
// path until then is settled. What is told this early is on screen in time, while the round trip plus
// twice the jitter stays under 400 ms.
const LookAhead Tick = 20

const (
	chaseTurn   = 3 * degree // a tick
	bossTurn    = 2 * degree
	weaveWidth  = 45 * degree
	orbitRadius = 150 * Px
	orbitTurn   = 4 * degree
	loomTurn    = degree
	surgeTurn   = 4 * degree
	surgeSway   = 2 * degree // a surge every 4 s
	surgeMargin = 220 * Px   // from the walls, or a surge would overshoot the arena
	paceSway    = degree / 2 // to and fro in 16 s
	paceWidth   = 300 * Px
	glideTicks  = 30
)

// Pose is where something is, and how it is turned.
type Pose struct {
	Pos   Vec
	Angle Angle
}

// flight is an enemy at the far end of its settled path. Each function below moves it by one tick.
type flight struct {
	Pose
	course Angle  // where it flies, which is not always where it faces
	speed  Length // a tick
	sway   Angle  // its place in a weave
	spin   Angle  // how fast it sways or tumbles
	anchor Vec    // what it circles or flies to
	target Vec    // what it chases and aims at
}

func chase(f *flight) {
	f.course = turnToward(f.course, f.aim(), chaseTurn)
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
	f.Angle = turnToward(facing, f.aim(), bossTurn)
}

// loom creeps toward the target, and turns so slowly that a ship can get round it.
func loom(f *flight) {
	f.course = turnToward(f.course, f.aim(), loomTurn)
	f.advance(f.course)
}

// perch slows to a stop at the anchor, and faces the target.
func perch(f *flight) {
	f.glideTo(f.anchor)
	f.Angle = turnToward(f.Angle, f.aim(), chaseTurn)
}

// pace swings to both sides of the anchor.
func pace(f *flight) {
	f.sway += paceSway
	f.glideTo(f.anchor.Add(Vec{X: polar(f.sway, paceWidth).Y}))
	f.Angle = turnToward(f.Angle, f.aim(), bossTurn)
}

// surge chases, in a rhythm from nearly still to three times its speed. It turns the less the faster it goes.
func surge(f *flight) {
	f.sway += surgeSway
	swell := (sineScale - sine(f.sway+QuarterTurn)) / 2
	swell = swell * swell / sineScale // from 0 to sineScale, and short at the top
	goal := f.target.clamped(surgeMargin)
	f.course = turnToward(f.course, goal.Sub(f.Pos).angle(), Angle(int64(surgeTurn)*(sineScale-swell)/sineScale))
	f.Pos = f.Pos.Add(polar(f.course, f.speed/4+Length(3*int64(f.speed)*swell/sineScale)))
	f.Angle = f.course
}

// glideTo closes a share of the way to a goal, at no more than its speed.
func (f *flight) glideTo(goal Vec) {
	way := goal.Sub(f.Pos)
	if way.within(glideTicks*f.speed, Vec{}) {
		f.Pos = f.Pos.Add(Vec{way.X / glideTicks, way.Y / glideTicks})
	} else {
		f.Pos = f.Pos.Add(polar(way.angle(), f.speed))
	}
}

// aim returns the way to the target.
func (f *flight) aim() Angle { return f.target.Sub(f.Pos).angle() }

func (f *flight) advance(heading Angle) {
	f.Pos, f.Angle = f.Pos.Add(polar(heading, f.speed)), heading
}
