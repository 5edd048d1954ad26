package motion

// The constants here were tuned on seeds of the synthetic traces that no test uses.

const (
	// An entity's guesses are put on trial with its first samples, and then on one tick in eight.
	youth = 3
	// trialMemory is how many trials a score remembers, roughly.
	trialMemory = 8
)

// score is a running mean of how far a guess has missed: log2, in 16ths. Misses
// grow with the horizon, so scores are kept without its log.
type score = int16

// habits is what an entity's past says about its future.
type habits struct {
	pace, paceBefore vector // over the gap, and just before it
	speed            int32
	spin, spinBefore int16

	angleScore, stepScore score // of the guesses in use
	narrowness            score // how much smaller the miss along the motion is than the miss across it
	gap                   uint8 // ticks from the baseline that the sample was coded against; 0 for an absolute one
	trials                uint8 // so far, up to trialMemory

	angleWay    angleGuess
	stepWay     stepGuess
	angleScores [angleGuesses]int8
	stepScores  [stepGuesses]int8
}

// code passes r's misses against a baseline through the channel. When that is reading,
// it fills in r's sample. Either way r gets its habits, so both ends share them.
func (r *record) code(from *record, ref *point, ch *channel) {
	horizon, span := ticksBetween(from.tick, r.tick), ticksBetween(ref.tick, from.tick)
	perSpan := int64(reciprocals[span])
	var g guesser
	g.from, g.horizon, g.span, g.perHorizon = from, int64(horizon), int64(span), int64(reciprocals[horizon])
	g.x, g.y = int64(perTick(from.x-ref.x, perSpan)), int64(perTick(from.y-ref.y, perSpan))
	stretch := int32(logs[horizon])
	r.habits = from.habits
	r.id, r.gap = from.id, horizon

	if from.turns() {
		g.spin = int64(perTick(int32(int8(from.angle()-ref.angle())), perSpan))
		r.codeAngle(&g, stretch, ch)
	} else {
		r.tag = from.tag
	}
	r.codeStep(&g, stretch, ch)
	// The ticks are scattered, or a steady horizon could step over all of them.
	if r.trials < youth || r.tick*0x9e3779b9>>29 == 0 {
		r.holdTrial(&g, stretch)
	}
}

func (r *record) codeAngle(g *guesser, stretch int32, ch *channel) {
	from := g.from
	guess := g.angle(r.angleWay)
	miss := ch.code(0, int32(int8(r.angle()-from.angle()-uint8(guess))), int32(r.angleScore)+stretch+11)
	g.change = int64(guess + miss)
	r.tag = from.tag&^0xff | uint32(from.angle()+uint8(g.change))
	r.angleScore = learn(r.angleScore, log2(magnitude(miss))-stretch)
	r.spin, r.spinBefore = int16(g.change*g.perHorizon>>8), int16(g.spin)

	// A mean smooths out rounding, but a change by a quarter is a new speed.
	speed := length(g.x, g.y)
	if magnitude(speed-r.speed) <= uint32(speed>>2) {
		speed = r.speed + (speed-r.speed)>>3
	}
	r.speed, g.speed = speed, int64(speed)
}

// codeStep codes the position. Things change course more than speed, so misses lie across
// the motion. The axis most across it goes first, and its miss tells what to expect on the other.
func (r *record) codeStep(g *guesser, stretch int32, ch *channel) {
	from := g.from
	x, y := g.step(r.stepWay)
	across, along, guessAcross, guessAlong := r.x-from.x-x, r.y-from.y-y, x, y
	swap := magnitude(x) > magnitude(y)
	if swap {
		across, along, guessAcross, guessAlong = along, across, y, x
	}
	expected := int32(r.stepScore) + stretch
	across = ch.code(1, across, expected+1)
	var slant, used int32
	if guessAlong != 0 {
		slant = (2*across*guessAcross/guessAlong + 1) >> 1
	}
	if r.narrowness > 3 {
		used = slant // only while it has helped
	}
	along = ch.code(2, along+used, expected-9-int32(r.narrowness>>1)) - used

	r.narrowness = learn(r.narrowness, log2(magnitude(across))-log2(magnitude(along+slant)))
	r.stepScore = learn(r.stepScore, log2(magnitude(across)+magnitude(along))-stretch)
	if swap {
		across, along = along, across
	}
	x, y = x+across, y+along
	r.x, r.y = from.x+x, from.y+y
	r.pace.x, r.pace.y = perTick(x, g.perHorizon), perTick(y, g.perHorizon)
	r.paceBefore.x, r.paceBefore.y = int32(g.x), int32(g.y)
}

// learn moves a score toward a value. One bounce must not undo what many samples taught, so it rises slowly.
func learn(s score, value int32) score { return s + score(min(32, value-int32(s))*3>>4) }

// holdTrial tries every guess on the sample, and chooses those to use from it on.
func (r *record) holdTrial(g *guesser, stretch int32) {
	from := g.from
	// The first trials count in full, then less and less.
	weight := 32 / int32(r.trials+1)
	judge := func(s *int8, miss uint32) {
		*s += int8(min(48, log2(miss)-stretch-int32(*s)) * weight >> 5)
	}
	ways := forward
	if from.turns() {
		ways = stepGuesses
		for way := range angleGuesses {
			judge(&r.angleScores[way], magnitude(int32(int8(int32(g.change)-g.angle(way)))))
		}
		r.angleWay = best(r.angleScores[:], r.angleWay, &r.angleScore)
	}
	for way := range ways {
		x, y := g.step(way)
		judge(&r.stepScores[way], magnitude(r.x-from.x-x)+magnitude(r.y-from.y-y))
	}
	r.stepWay = best(r.stepScores[:ways], r.stepWay, &r.stepScore)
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
	*expected = min(*expected, score(scores[way])+8)
	return way
}
