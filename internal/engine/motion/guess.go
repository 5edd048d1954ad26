package motion

// Guesses are made in integers, so that any two CPUs agree on them. These are their factors.
const (
	easingGain   = 5               // 16ths. In full it would be 8; less is safer, as turns do not last
	chordLoss    = 105             // a chord is shorter than its arc by the angle squared over 24: (2π/256)²/24 in 22 bits
	spinWeight   = 7               // 64ths of the recent spin that go into the mean turn
	changeWeight = 32 - spinWeight // together a half, which is exact for a steady spin
)

// angleGuess is a way to guess how an angle has changed.
type angleGuess uint8

const (
	recentSpin angleGuess = iota
	steadySpin            // measured over the long gap to the baseline's own baseline
	easingSpin            // recent, and changing as it has been
	sameAngle
	angleGuesses
)

// stepGuess is a way to guess how a position has changed.
type stepGuess uint8

const (
	recentLine stepGuess = iota
	steadyLine
	curved // recent, and accelerating as it has been
	samePlace
	forward // where it points, at its usual speed; this and the next need an angle
	steered // recent, and turned as the angle turned
	stepGuesses
)

// guesser holds what the guesses of one sample share.
type guesser struct {
	from       *record
	horizon    int64 // ticks from the baseline to the sample
	span       int64 // ticks that the recent motion was measured over
	perHorizon int64
	x, y, spin int64 // the recent motion
	speed      int64
	change     int64 // of the angle, once that is known; it may be more than half a turn
}

func (g *guesser) angle(way angleGuess) int32 {
	switch way {
	case recentSpin:
		return rounded(g.spin * g.horizon)
	case steadySpin:
		return rounded(int64(g.from.spin) * g.horizon)
	case easingSpin:
		easing := (g.spin - int64(g.from.spinBefore)) * int64(reciprocals[g.from.gap]) * (g.horizon + g.span) * easingGain >> 20
		return rounded((g.spin + easing) * g.horizon)
	default:
		return 0
	}
}

func (g *guesser) step(way stepGuess) (x, y int32) {
	from := g.from
	switch way {
	case recentLine:
		return rounded(g.x * g.horizon), rounded(g.y * g.horizon)
	case steadyLine:
		return rounded(int64(from.velocity.x) * g.horizon), rounded(int64(from.velocity.y) * g.horizon)
	case curved:
		curve := (g.horizon + g.span) * int64(reciprocals[from.gap])
		x, y := g.x+(g.x-int64(from.velocityBefore.x))*curve>>17, g.y+(g.y-int64(from.velocityBefore.y))*curve>>17
		return rounded(x * g.horizon), rounded(y * g.horizon)
	case forward:
		// A step is taken with the angle at its end.
		chord := g.speed * g.horizon
		chord -= chord * (g.change * g.change * chordLoss >> 6) >> 16
		sin, cos := sinCos(int64(from.angle())*one + g.meanTurn() + g.change*g.perHorizon>>9)
		return rounded(chord * cos >> 14), rounded(chord * sin >> 14)
	case steered:
		sin, cos := sinCos(g.meanTurn() + g.spin*g.span>>1)
		return rounded((g.x*cos - g.y*sin) * g.horizon >> 14), rounded((g.x*sin + g.y*cos) * g.horizon >> 14)
	default:
		return 0, 0
	}
}

// meanTurn is the mean of a curve through both angles that starts with most of the recent spin.
func (g *guesser) meanTurn() int64 {
	return (g.spin*g.horizon*spinWeight + g.change*one*changeWeight) >> 6
}
