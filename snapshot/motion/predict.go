package motion

// Guesses are made in integers, so that any two CPUs agree on them. The
// constants were tuned on seeds of the synthetic traces that no test uses.

// The ways to guess an angle.
const (
	recentSpin = iota // first, as it wins a tie
	steadySpin        // measured over the long gap to the baseline's own baseline
	easingSpin        // recent, and changing as it has been
	sameAngle
)

// The ways to guess a position: four from the path, and two from the angle.
const (
	recentLine = iota
	steadyLine
	curved // recent, and accelerating as it has been
	samePlace
	forward // where it points, at its usual speed
	steered // recent, and turned as the angle turned
)

// habits is what an entity's past says about its future.
type habits struct {
	angleScores, pathScores, steerScores scores

	pace, paceBefore vector // over the gap, and just before it
	speed            int32
	spin, spinBefore int16
	gap              uint32 // ticks from the baseline that the sample was coded against; 0 for an absolute one
	narrowness       int32  // how much smaller the miss along the motion is than the miss across it
}

// guesser holds what the guesses of one sample share.
type guesser struct {
	from       *record
	horizon    int64 // ticks from the baseline to the sample
	span       int64 // ticks that the recent velocity was measured over
	perHorizon int64
	perGap     int64
	stretch    int32 // misses grow with the horizon, so scores are kept without its log
	steps      [8]vector
}

// code passes r's misses through the channel. When the channel is reading, that
// fills in r's sample. Either way r gets its habits, so both ends share them.
func (b *baseline) code(r *record, ch *channel) {
	from, ref := &b.newest, b.reference()
	horizon, span := ticksBetween(from.tick, r.tick), ticksBetween(ref.tick, from.tick)
	perSpan := int64(reciprocals[span])
	pace := vector{perTick(from.x-ref.x, perSpan), perTick(from.y-ref.y, perSpan)}
	spin := perTick(int32(int8(from.angle()-ref.angle())), perSpan)
	if from.gap == 0 {
		// An absolute sample has no habits yet. The recent motion stands in for them.
		first := record{from.point, from.id, habits{
			angleScores: scoreZero * eachScore, pathScores: (scoreZero - 14) * eachScore, steerScores: (scoreZero - 14) * eachScore,
			pace: pace, spin: int16(spin),
		}}
		from = &first
	}
	var g guesser
	g.from, g.horizon, g.span = from, int64(horizon), int64(span)
	g.perHorizon, g.perGap = int64(reciprocals[horizon]), int64(reciprocals[uint8(from.gap)])
	g.stretch = int32(logs[horizon]) - scoreZero

	r.id, r.gap = from.id, uint32(horizon)
	if from.turns() {
		g.steer(r, pace, int64(spin), g.codeAngle(r, int64(spin), ch))
	} else {
		r.tag = from.tag
	}
	g.codePlace(r, pace, ch)
}

// codeAngle returns the change of the angle, which may be more than half a turn.
func (g *guesser) codeAngle(r *record, spin int64, ch *channel) int64 {
	from := g.from
	// In full, the change of spin would add half of this; less is safer, as turns do not last.
	easing := ((spin - int64(from.spinBefore)) * g.perGap >> 16) * (g.horizon + g.span) * 5 >> 4
	var guesses [4]int32
	guesses[recentSpin] = rounded(spin * g.horizon)
	guesses[steadySpin] = rounded(int64(from.spin) * g.horizon)
	guesses[easingSpin] = rounded((spin + easing) * g.horizon)

	best := from.angleScores.best(0)
	guess := guesses[best&3]
	change := guess + ch.code(int32(int8(r.angle()-from.angle()-uint8(guess))), int32(best>>3)+g.stretch+11)
	r.tag = from.tag&^0xff | uint32(from.angle()+uint8(change))

	miss := func(i int) uint32 { return log2(magnitude(int32(int8(change - guesses[i])))) }
	r.angleScores = from.angleScores.learn(scoresOf(miss(0), miss(1), miss(2), miss(3)) + scores(-g.stretch)*eachScore)
	r.spin, r.spinBefore = int16(perTick(change, g.perHorizon)), int16(spin)
	return int64(change)
}

// steer makes the guesses that follow from the angle.
func (g *guesser) steer(r *record, pace vector, spin, change int64) {
	// The mean of a curve through both angles that starts with most of the recent spin.
	ahead := (spin*g.horizon*7 + change*one*25) >> 6
	x, y := int64(pace.x)*g.horizon, int64(pace.y)*g.horizon
	sin, cos := sinCos(ahead + spin*g.span>>1)
	g.steps[steered] = vector{rounded((x*cos - y*sin) >> 14), rounded((x*sin + y*cos) >> 14)}

	// A mean smooths out rounding, but a change by a quarter is a new speed.
	speed := pace.length()
	if mean := g.from.speed; magnitude(speed-mean) <= uint32(speed>>2) {
		speed = mean + (speed-mean)>>3
	}
	r.speed = speed
	// A chord is shorter than its arc by the angle squared over 24.
	chord := int64(speed) * g.horizon
	chord -= chord * (change * change * 105 >> 6) >> 16
	halfTick := change * g.perHorizon >> 9 // a step is taken with the angle at its end
	sin, cos = sinCos(int64(g.from.angle())*one + ahead + halfTick)
	g.steps[forward] = vector{rounded(chord * cos >> 14), rounded(chord * sin >> 14)}
}

func (g *guesser) codePlace(r *record, pace vector, ch *channel) {
	from, steps := g.from, &g.steps
	x, y := int64(pace.x)*g.horizon, int64(pace.y)*g.horizon
	curve := g.horizon * (g.horizon + g.span) * g.perGap >> 9
	steps[recentLine] = vector{rounded(x), rounded(y)}
	steps[steadyLine] = vector{rounded(int64(from.pace.x) * g.horizon), rounded(int64(from.pace.y) * g.horizon)}
	steps[curved] = vector{rounded(x + int64(pace.x-from.paceBefore.x)*curve>>8), rounded(y + int64(pace.y-from.paceBefore.y)*curve>>8)}

	// The two scores that steerScores has to spare are masked high.
	best := min(from.pathScores.best(0), (from.steerScores | scoresOf(0, 0, 0x7ff, 0x7ff)).best(forward))
	moved := g.codeStep(r, steps[best&7], int32(best>>3)+g.stretch, ch)
	r.x, r.y = from.x+moved.x, from.y+moved.y

	miss := func(i int) uint32 { return log2(magnitude(moved.x-steps[i].x) + magnitude(moved.y-steps[i].y)) }
	base := scores(-g.stretch) * eachScore
	r.pathScores = from.pathScores.learn(scoresOf(miss(0), miss(1), miss(2), miss(3)) + base)
	r.steerScores = from.steerScores.learn(scoresOf(miss(forward), miss(steered), 0, 0) + base)
	r.pace, r.paceBefore = vector{perTick(moved.x, g.perHorizon), perTick(moved.y, g.perHorizon)}, pace
}

// codeStep codes the step from the baseline against a guess, and returns it.
//
// Things change course more than speed, so misses lie across the motion. The
// axis most across it goes first, and its miss tells what to expect on the other.
func (g *guesser) codeStep(r *record, guess vector, expected int32, ch *channel) vector {
	swap := int32((int64(magnitude(guess.y)) - int64(magnitude(guess.x))) >> 63)
	guess = guess.swapped(swap)
	step := vector{r.x - g.from.x, r.y - g.from.y}.swapped(swap)

	across := ch.code(step.x-guess.x, expected-1)
	var slant int32
	if guess.y != 0 {
		slant = (2*across*guess.x/guess.y + 1) >> 1
	}
	narrowness := g.from.narrowness
	used := slant & ((3 - narrowness) >> 31) // only while it has helped
	along := ch.code(step.y-guess.y+used, expected-12-narrowness>>1) - used

	seen := int32(log2(magnitude(across))) - int32(log2(magnitude(along+slant)))
	r.narrowness = narrowness + min(32, seen-narrowness)*5>>5
	return vector{guess.x + across, guess.y + along}.swapped(swap)
}

// swapped exchanges the axes if mask is all ones.
func (v vector) swapped(mask int32) vector {
	difference := (v.x ^ v.y) & mask
	return vector{v.x ^ difference, v.y ^ difference}
}
