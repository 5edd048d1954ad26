package motion

// These were tuned on seeds of the synthetic traces that no test uses. Scores and biases are in 16ths of a bit.
const (
	warmUpTrials = 3  // an entity's first samples are all trials, since it has no scores yet
	trialRarity  = 3  // after those, one tick in 2^3 is: a trial runs every guess
	trialMemory  = 8  // how many trials a score remembers, roughly
	maxTrialRise = 48 // one wild sample must not disqualify a good guess
	trialMargin  = 8  // the best of several scores flatters its guess

	learningRate = 3  // 16ths of the way from a score to each new value
	maxRise      = 32 // one bounce must not undo what many samples taught
	surpriseGain = 13 // 16ths of a large quotient's log that the sample's next misses inherit

	angleBias     = 11 // a mean of logs lies below the best Rice parameter
	acrossBias    = 1  // smaller, since the step's score is of both axes together
	alongBias     = -9 // speed changes less than course
	minNarrowness = 3  // above it, the slant has been helping
)

// score is a running mean of how far a guess has missed: log2, in 16ths. Misses
// grow with the horizon, so scores are kept without its log.
type score = int16

// model is the adaptive state of an entity's coder: what its past says about its future.
type model struct {
	velocity, velocityBefore vector // over the gap, and just before it
	speed                    int32
	spin, spinBefore         int16

	angleScore, stepScore score // of the guesses in use
	narrowness            score // how much smaller the miss along the motion is than the miss across it
	gap                   uint8 // ticks from the baseline that the sample was coded against; 0 for an absolute one
	trials                uint8 // so far, up to trialMemory

	angleMode   angleGuess
	stepMode    stepGuess
	angleScores [angleGuesses]int8
	stepScores  [stepGuesses]int8
}

// code passes r's misses against a baseline through the Rice coder. When that is reading,
// it fills in r's sample. Either way r gets its model, so both ends share them.
func (r *record) code(from *record, ref *point, rice *riceCoder) {
	horizon, span := ticksBetween(from.tick, r.tick), ticksBetween(ref.tick, from.tick)
	perSpan := int64(reciprocals[span])
	var g guesser
	g.from = from
	g.horizon, g.span = int64(horizon), int64(span)
	g.perHorizon = int64(reciprocals[horizon])
	g.x, g.y = int64(perTick(from.x-ref.x, perSpan)), int64(perTick(from.y-ref.y, perSpan))
	logHorizon := int32(logs[horizon])
	r.model = from.model
	r.id, r.gap = from.id, horizon

	if from.turns() {
		g.spin = int64(perTick(int32(int8(from.angle()-ref.angle())), perSpan))
		r.codeAngle(&g, logHorizon, rice)
	} else {
		r.tag = from.tag
	}
	r.codeStep(&g, logHorizon, rice)
	// The ticks are scattered, or a steady horizon could step over all of them.
	const goldenRatio = 0x9e3779b9
	if r.trials < warmUpTrials || r.tick*goldenRatio>>(32-trialRarity) == 0 {
		r.tryGuesses(&g, logHorizon)
	}
}

func (r *record) codeAngle(g *guesser, logHorizon int32, rice *riceCoder) {
	from := g.from
	guess := g.angle(r.angleMode)
	miss := rice.code(0, int32(int8(r.angle()-from.angle()-uint8(guess))), int32(r.angleScore)+logHorizon+angleBias)
	g.change = int64(guess + miss)
	r.tag = from.tag&^(turnsBit-1) | uint32(from.angle()+uint8(g.change))
	r.angleScore = learn(r.angleScore, log2(magnitude(miss))-logHorizon)
	r.spin, r.spinBefore = int16(g.change*g.perHorizon>>8), int16(g.spin)

	const newSpeed, smoothing = 2, 3 // shifts: a mean of 8 smooths out rounding, but a change by a quarter is a new speed
	speed := length(g.x, g.y)
	if magnitude(speed-r.speed) <= uint32(speed>>newSpeed) {
		speed = r.speed + (speed-r.speed)>>smoothing
	}
	r.speed, g.speed = speed, int64(speed)
}

// codeStep codes the position. Things change course more than speed, so misses lie across
// the motion. The axis most across it goes first, and its miss tells what to expect on the other.
func (r *record) codeStep(g *guesser, logHorizon int32, rice *riceCoder) {
	from := g.from
	x, y := g.step(r.stepMode)
	across, along := r.x-from.x-x, r.y-from.y-y
	guessAcross, guessAlong := x, y
	swap := magnitude(x) > magnitude(y)
	if swap {
		across, along = along, across
		guessAcross, guessAlong = y, x
	}
	expected := int32(r.stepScore) + logHorizon
	across = rice.code(1, across, expected+acrossBias)
	var slant, used int32
	if guessAlong != 0 {
		slant = (2*across*guessAcross/guessAlong + 1) >> 1
	}
	if r.narrowness > minNarrowness {
		used = slant
	}
	along = rice.code(2, along+used, expected+alongBias-int32(r.narrowness>>1)) - used

	r.narrowness = learn(r.narrowness, log2(magnitude(across))-log2(magnitude(along+slant)))
	r.stepScore = learn(r.stepScore, log2(magnitude(across)+magnitude(along))-logHorizon)
	if swap {
		across, along = along, across
	}
	x, y = x+across, y+along
	r.x, r.y = from.x+x, from.y+y
	r.velocity.x, r.velocity.y = perTick(x, g.perHorizon), perTick(y, g.perHorizon)
	r.velocityBefore.x, r.velocityBefore.y = int32(g.x), int32(g.y)
}

// learn moves a score toward a value.
func learn(s score, value int32) score {
	return s + score(min(maxRise, value-int32(s))*learningRate>>4)
}

// tryGuesses tries every guess on the sample, and chooses those to use from it on.
func (r *record) tryGuesses(g *guesser, logHorizon int32) {
	from := g.from
	// The first trials count in full, then less and less.
	weight := 32 / int32(r.trials+1)
	judge := func(s *int8, miss uint32) {
		*s += int8(min(maxTrialRise, log2(miss)-logHorizon-int32(*s)) * weight >> 5)
	}
	ways := forward
	if from.turns() {
		ways = stepGuesses
		for way := range angleGuesses {
			judge(&r.angleScores[way], magnitude(int32(int8(int32(g.change)-g.angle(way)))))
		}
		r.angleMode = best(r.angleScores[:], r.angleMode, &r.angleScore)
	}
	for way := range ways {
		x, y := g.step(way)
		judge(&r.stepScores[way], magnitude(r.x-from.x-x)+magnitude(r.y-from.y-y))
	}
	r.stepMode = best(r.stepScores[:ways], r.stepMode, &r.stepScore)
	r.trials = min(r.trials+1, trialMemory)
}

// best returns the guess with the lowest score. If that is a new one, it lowers what to expect.
func best[Way ~uint8](scores []int8, inUse Way, expected *score) Way {
	way := inUse
	for i, s := range scores {
		if s < scores[way] {
			way = Way(i)
		}
	}
	*expected = min(*expected, score(scores[way])+trialMargin)
	return way
}
