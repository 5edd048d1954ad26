package motion

import (
	"math"
	"math/bits"
)

// This file predicts a sample from two acked samples of the same entity, and learns which predictor suits each entity.
//
//	older ---- velocityTicks ----> acked ---- ticksAhead ----> the predicted sample
//
// All arithmetic is in fixed point, so that the two ends agree on any CPU.

// The number of fractional bits in each kind of fixed-point value.
const (
	velocityBits   = 8  // velocities, turn rates and fine angles
	reciprocalBits = 16 // 1/ticks
	logBits        = 4  // base-2 logarithms, and the gains that are applied to them
	sineBits       = 14
)

// These constants were tuned on seeds of the synthetic traces that no test uses.
const (
	// An evaluation runs every predictor on a sample, to choose the best.
	warmUpEvaluations  = 3  // an entity's first samples are all evaluated, because it has no scores yet
	evaluationRarity   = 3  // after that, one tick in 2^3 is evaluated
	evaluationMemory   = 8  // roughly how many evaluations a score averages over
	maxEvaluationRise  = 48 // limits how much one outlier can worsen a good predictor's score
	bestPredictorSlack = 8  // added to the best of several scores, which is biased low

	learningRate = 3  // a running score moves this many 16ths of the way to each new value
	maxScoreRise = 32 // limits how much one bounce can worsen a running score

	// Each bias is added to a score to get a residual's expected size.
	angleBias  = 11 // the mean of the logarithms is below the best Rice parameter
	acrossBias = 1  // smaller, because the position score covers both axes together
	alongBias  = -9 // speed changes less than direction
	// The along residual is corrected from the across residual only while model.alongGain is above minAlongGain.
	minAlongGain = 3
)

// anglePredictor is a way to predict the change of an angle.
type anglePredictor uint8

const (
	recentTurnRate       anglePredictor = iota // the turn rate between the older and the newest acked sample
	longTurnRate                               // the turn rate over about one round trip
	acceleratingTurnRate                       // the recent turn rate, which keeps changing as it has been
	_                                          // no change
	anglePredictors
)

// positionPredictor is a way to predict the change of a position.
type positionPredictor uint8

const (
	recentVelocity       positionPredictor = iota // the velocity between the older and the newest acked sample
	longVelocity                                  // the velocity over about one round trip
	acceleratingVelocity                          // the recent velocity, which keeps changing as it has been
	_                                             // no change
	alongHeading                                  // the way it faces, at its usual speed; this and the next need an angle
	turningVelocity                               // the recent velocity, rotated as the angle has turned
	positionPredictors
)

// score is a running mean of the logarithm of a predictor's error, so lower is better. Errors grow with the
// number of ticks predicted, so the logarithm of that number is subtracted before a value enters the mean.
type score = int16

type vector struct{ x, y int32 }

// model is the adaptive state of one entity's prediction. Each record has the model as it stood after that record was coded.
type model struct {
	// The long rates are measured to this record from the acked sample that it was predicted from.
	// The earlier rates are the recent rates that the prediction used.
	longVelocity, earlierVelocity vector
	speed                         int32 // smoothed
	longTurnRate, earlierTurnRate int16

	angleScore, positionScore score // of the predictors in use
	alongGain                 score // how much smaller the corrected along residual is than the across residual
	ticksAhead                uint8 // how far ahead this record was predicted; 0 if it was sent in full
	evaluations               uint8 // so far, up to evaluationMemory

	anglePredictor    anglePredictor
	positionPredictor positionPredictor
	angleScores       [anglePredictors]int8
	positionScores    [positionPredictors]int8
}

// prediction holds the inputs that all predictors of one sample share.
type prediction struct {
	acked             *record // the entity's newest acked sample
	ticksAhead        int64   // from the acked sample to the predicted sample
	velocityTicks     int64   // from the older sample to the acked sample
	oneOverTicksAhead int64   // 1/ticksAhead, for turning a change into a rate
	logTicksAhead     int32   // log2(ticksAhead); errors grow with ticksAhead, and this converts them to and from errors per tick
	vx, vy, turnRate  int64   // the recent rates, measured over velocityTicks
	speed             int64
	turn              int64 // the actual change of the angle, once it has been coded; it may exceed half a turn
}

// codeDelta codes r's sample as residuals: its differences from a prediction. The prediction starts at the entity's
// newest acked sample, and measures the velocity from an older acked sample. When the Rice coder is decoding,
// codeDelta fills in r's sample. In both directions it updates r's prediction model in the same way.
func (r *record) codeDelta(acked *record, older *point, rice *riceCoder) {
	// The timeline is: older, then velocityTicks later acked, then ticksAhead later r.
	ticksAhead, velocityTicks := ticksBetween(acked.tick, r.tick), ticksBetween(older.tick, acked.tick)
	oneOverVelocityTicks := int64(reciprocals[velocityTicks])
	// Gather the inputs of the predictors. Reciprocals and logarithms come from tables, which is faster than dividing.
	// The logarithm scales the expected size of a residual, which grows with the time predicted.
	var p prediction
	p.acked = acked
	p.ticksAhead, p.velocityTicks = int64(ticksAhead), int64(velocityTicks)
	p.oneOverTicksAhead, p.logTicksAhead = int64(reciprocals[ticksAhead]), int32(logs[ticksAhead])
	p.vx, p.vy = int64(perTick(acked.x-older.x, oneOverVelocityTicks)), int64(perTick(acked.y-older.y, oneOverVelocityTicks))
	// Start from the model that both ends had after the acked sample.
	r.model = acked.model
	r.id, r.ticksAhead = acked.id, ticksAhead

	if acked.hasAngle() {
		// The conversion to int8 picks the shorter way around the circle.
		p.turnRate = int64(perTick(int32(int8(acked.angle()-older.angle())), oneOverVelocityTicks))
		r.codeAngle(&p, rice)
	} else {
		r.tag = acked.tag // the tag packs the id and the angle; codeAngle sets it in the other branch
	}
	r.codePosition(&p, rice)
	// Comparing the predictors is slow, so after an entity's first samples it happens only on some ticks. A hash picks
	// those ticks, because an entity that is sent at a regular interval could miss every nth tick for ever.
	const hashMultiplier = 0x9e3779b9 // 2^32 divided by the golden ratio
	if r.evaluations < warmUpEvaluations || r.tick*hashMultiplier>>(32-evaluationRarity) == 0 {
		r.evaluatePredictors(&p)
	}
}

// codeAngle codes the difference between r's angle and the predicted angle, and stores the actual turn in p.
// It then updates the model: the running error of the angle predictor, the turn rates and the smoothed speed.
func (r *record) codeAngle(p *prediction, rice *riceCoder) {
	acked := p.acked
	predicted := p.angleChange(r.anglePredictor)
	// The expected size of the residual, as a logarithm, selects the Rice code. int8 picks the shorter way around.
	expectedLog := int32(r.angleScore) + p.logTicksAhead + angleBias
	residual := rice.code(angleResidual, int32(int8(r.angle()-acked.angle()-uint8(predicted))), expectedLog)
	p.turn = int64(predicted + residual)
	// Store the angle, which is the low byte of the tag.
	r.tag = acked.tag&^angleMask | uint32(acked.angle()+uint8(p.turn))
	r.angleScore = updateScore(r.angleScore, log2(abs(residual))-p.logTicksAhead)
	r.longTurnRate, r.earlierTurnRate = int16(perTick(int32(p.turn), p.oneOverTicksAhead)), int16(p.turnRate)

	// Average the speed over about 8 samples to smooth out rounding, but accept a change of more than a quarter at once.
	const quarterShift, eighthShift = 2, 3
	speed := length(p.vx, p.vy)
	if abs(speed-r.speed) <= uint32(speed>>quarterShift) {
		speed = r.speed + (speed-r.speed)>>eighthShift
	}
	r.speed, p.speed = speed, int64(speed)
}

// codePosition codes the difference between r's position and the predicted position, and updates the model's
// velocities and running errors. Entities change direction more than speed, so the error is mostly perpendicular to the
// motion. The axis that is more nearly perpendicular ("across") is coded first, and its residual is used to predict the
// residual on the other axis ("along").
func (r *record) codePosition(p *prediction, rice *riceCoder) {
	acked := p.acked
	dx, dy := p.positionChange(r.positionPredictor)
	// Take the prediction error on each axis, and swap the axes if x is the direction of motion.
	across, along := r.x-acked.x-dx, r.y-acked.y-dy
	predictedAcross, predictedAlong := dx, dy
	movingAlongX := abs(dx) > abs(dy)
	if movingAlongX {
		across, along = along, across
		predictedAcross, predictedAlong = dy, dx
	}
	// The expected size of the error, as a logarithm, selects the Rice code.
	expectedLog := int32(r.positionScore) + p.logTicksAhead
	across = rice.code(acrossResidual, across, expectedLog+acrossBias)
	// If the error were exactly perpendicular to the motion, along would be -correction.
	// The correction is applied only while it has been making the along residual smaller.
	var correction, applied int32
	if predictedAlong != 0 {
		correction = (2*across*predictedAcross/predictedAlong + 1) >> 1 // a division that rounds
	}
	if r.alongGain > minAlongGain {
		applied = correction
	}
	along = rice.code(alongResidual, along+applied, expectedLog+alongBias-int32(r.alongGain>>1)) - applied

	// Learn how much the correction helps (alongGain), and how large the error is per tick (positionScore).
	r.alongGain = updateScore(r.alongGain, log2(abs(across))-log2(abs(along+correction)))
	r.positionScore = updateScore(r.positionScore, log2(abs(across)+abs(along))-p.logTicksAhead)
	if movingAlongX {
		across, along = along, across
	}
	// The prediction plus the residuals is the actual move. Later samples are predicted from these velocities.
	dx, dy = dx+across, dy+along
	r.x, r.y = acked.x+dx, acked.y+dy
	r.longVelocity = vector{perTick(dx, p.oneOverTicksAhead), perTick(dy, p.oneOverTicksAhead)}
	r.earlierVelocity = vector{int32(p.vx), int32(p.vy)}
}

// updateScore moves a running mean learningRate 16ths of the way to a new value, and limits the effect of an outlier.
func updateScore(mean score, value int32) score {
	return mean + score(min(maxScoreRise, value-int32(mean))*learningRate>>logBits)
}

// evaluatePredictors runs every predictor on r's sample, and updates each predictor's mean error. The predictors with
// the lowest errors will predict the samples that are later coded against r.
func (r *record) evaluatePredictors(p *prediction) {
	acked := p.acked
	// The first evaluation replaces a score, and later evaluations count less and less.
	// weight is 1/(evaluations+1) in fixed point.
	const weightBits = 5
	weight := 1 << weightBits / int32(r.evaluations+1)
	// A mean is of the logarithm of the error per tick. Its rise is capped, so that one outlier does little harm.
	updateMean := func(mean *int8, miss uint32) {
		*mean += int8(min(maxEvaluationRise, log2(miss)-p.logTicksAhead-int32(*mean)) * weight >> weightBits)
	}
	usable := alongHeading // the predictors from this index on need an angle
	if acked.hasAngle() {
		usable = positionPredictors
		for i := range anglePredictors {
			updateMean(&r.angleScores[i], abs(int32(int8(int32(p.turn)-p.angleChange(i)))))
		}
		r.anglePredictor = bestPredictor(r.angleScores[:], r.anglePredictor, &r.angleScore)
	}
	// Do the same for the position, where the error is the sum of the two axes' errors.
	for i := range usable {
		dx, dy := p.positionChange(i)
		updateMean(&r.positionScores[i], abs(r.x-acked.x-dx)+abs(r.y-acked.y-dy))
	}
	r.positionPredictor = bestPredictor(r.positionScores[:usable], r.positionPredictor, &r.positionScore)
	r.evaluations = min(r.evaluations+1, evaluationMemory)
}

// bestPredictor returns the index of the predictor with the lowest mean error, and keeps the current predictor on
// a tie. If that error is well below *expectedError, which sizes the next Rice codes, it lowers *expectedError too.
func bestPredictor[P ~uint8](meanErrors []int8, current P, expectedError *score) P {
	best := current
	for i, mean := range meanErrors {
		if mean < meanErrors[best] {
			best = P(i)
		}
	}
	*expectedError = min(*expectedError, score(meanErrors[best])+bestPredictorSlack)
	return best
}

// angleChange returns a predictor's estimate of how far the entity has turned since its newest acked sample,
// in 256ths of a turn.
func (p *prediction) angleChange(predictor anglePredictor) int32 {
	var turnRate int64
	switch predictor {
	case recentTurnRate:
		turnRate = p.turnRate
	case longTurnRate:
		turnRate = int64(p.acked.longTurnRate)
	case acceleratingTurnRate:
		// A gain of 8/16 would be exact for a constant acceleration, but 5/16 is safer, because turns do not last.
		const gain, gainBits = 5, 4
		change := p.turnRate - int64(p.acked.earlierTurnRate)
		turnRate = p.turnRate + change*p.accelerationFactor()*gain>>(reciprocalBits+gainBits)
	default: // the angle does not change
	}
	return round(turnRate * p.ticksAhead)
}

// positionChange returns a predictor's estimate of how far the entity has moved since its newest acked sample,
// in tenths of a pixel.
func (p *prediction) positionChange(predictor positionPredictor) (dx, dy int32) {
	const halve = reciprocalBits + 1 // a shift that removes the fraction of a ratio and divides by 2
	var vx, vy int64                 // the mean velocity since the acked sample
	switch acked := p.acked; predictor {
	case recentVelocity:
		vx, vy = p.vx, p.vy
	case longVelocity:
		vx, vy = int64(acked.longVelocity.x), int64(acked.longVelocity.y)
	case acceleratingVelocity:
		// Continue the change between the last two measured velocities.
		factor := p.accelerationFactor()
		vx = p.vx + (p.vx-int64(acked.earlierVelocity.x))*factor>>halve
		vy = p.vy + (p.vy-int64(acked.earlierVelocity.y))*factor>>halve
	case alongHeading:
		// The entity moves on an arc, whose chord is shorter by the fraction angle²/24. chordLoss is (2π/256)²/24 with
		// 22 fractional bits, which are shifted out in two steps to avoid overflow.
		const chordLoss, firstShift, secondShift = 105, 6, 16
		chord := p.speed * p.ticksAhead
		chord -= chord * (p.turn * p.turn * chordLoss >> firstShift) >> secondShift
		// An entity moves each tick along the angle that it has at the end of the tick, so add half a tick's turn.
		halfTickTurn := p.turn * p.oneOverTicksAhead >> (halve - velocityBits)
		sin, cos := sinCos(int64(acked.angle())<<velocityBits + p.meanTurn() + halfTickTurn)
		return round(chord * cos >> sineBits), round(chord * sin >> sineBits)
	case turningVelocity:
		// The recent velocity dates from the middle of velocityTicks, so add the turn made in the second half.
		sin, cos := sinCos(p.meanTurn() + p.turnRate*p.velocityTicks>>1)
		// Rotate the velocity by that angle, and multiply by the time.
		return round((p.vx*cos - p.vy*sin) * p.ticksAhead >> sineBits), round((p.vx*sin + p.vy*cos) * p.ticksAhead >> sineBits)
	default: // the entity stands still
	}
	return round(vx * p.ticksAhead), round(vy * p.ticksAhead)
}

// accelerationFactor returns a fixed-point ratio of two times. The last two measured velocities are
// p.acked.ticksAhead apart, and the newer is (ticksAhead+velocityTicks)/2 before the middle of the predicted interval.
// So their difference, times half of this ratio, is how much more a constant acceleration changes the velocity.
func (p *prediction) accelerationFactor() int64 {
	return (p.ticksAhead + p.velocityTicks) * int64(reciprocals[p.acked.ticksAhead])
}

// meanTurn estimates how far the entity had turned on average between its acked sample and the predicted sample,
// in 65,536ths of a turn. It blends the turn that the recent turn rate predicts with the actual turn.
func (p *prediction) meanTurn() int64 {
	// The weights are in 64ths. They add up to a half, which is exact for a constant turn rate.
	const predictedWeight, actualWeight, weightBits = 7, 25, 6
	return (p.turnRate*p.ticksAhead*predictedWeight + p.turn<<velocityBits*actualWeight) >> weightBits
}

const (
	maxTicks  = 255 // a longer interval between two samples is treated as this long
	sineSteps = 4096
)

// Lookup tables, which init fills.
var (
	reciprocals [maxTicks + 1]int32      // 1/i, or 0 for i = 0
	logs        [math.MaxUint8 + 1]uint8 // log2(i+1), interpolated linearly between powers of two
	surprises   [len(logs)]uint8         // by Rice quotient: how much to add to riceCoder.surprise
	// sines is rounded coarsely enough that CPUs which differ in the last bits of math.Sin build the same table.
	sines [sineSteps]int16
)

// init fills the fixed-point lookup tables.
func init() {
	const one = 1 << logBits // 1.0 as a fixed-point logarithm
	for i := 1; i <= maxTicks; i++ {
		reciprocals[i] = int32((1<<reciprocalBits + i/2) / i)
		// The top bit of i+1 gives the whole part of its logarithm, and the next bits approximate the fraction.
		whole := bits.Len(uint(i+1)) - 1
		logs[i] = uint8(whole*one + (i+1)*one>>whole%one)
		surprises[i] = uint8(max(0, int(logs[i])*surpriseGain/one-one)) // minus one, because a small quotient is normal
	}
	for i := range sines {
		sines[i] = int16(math.Round((1 << sineBits) * math.Sin(2*math.Pi*float64(i)/sineSteps)))
	}
}

// ticksBetween returns the number of ticks between two ticks, at most maxTicks.
func ticksBetween(from, to uint32) uint8 { return uint8(min(maxTicks, to-from)) }

// perTick divides a distance by a number of ticks, given as its entry in reciprocals, and returns a
// fixed-point velocity. After a huge jump the result overflows, but it does so identically at both ends.
func perTick(distance int32, reciprocal int64) int32 {
	return int32(int64(distance) * reciprocal >> (reciprocalBits - velocityBits))
}

// round converts a value with velocityBits fractional bits to the nearest integer.
func round(v int64) int32 { return int32((v + 1<<velocityBits/2) >> velocityBits) }

// abs returns the absolute value of v without a branch, which would often be mispredicted.
func abs(v int32) uint32 {
	sign := v >> 31 // all ones if v is negative, and otherwise 0
	return uint32(v ^ sign - sign)
}

// length returns the length of a vector. Both ends get the same result from the float, because IEEE 754 defines
// every bit of a square root. The mask keeps the sum from turning negative if it overflows.
func length(x, y int64) int32 { return int32(int64(math.Sqrt(float64((x*x + y*y) & math.MaxInt64)))) }

// log2 returns the base-2 logarithm of v+1, in 16ths. All values from 255 up, an error of 25 px, give the same result.
func log2(v uint32) int32 { return int32(logs[min(v, math.MaxUint8)]) }

// sinCos returns the fixed-point sine and cosine of an angle in 65,536ths of a turn.
func sinCos(angle int64) (sin, cos int64) {
	const stepBits = 4 // the table has an entry for every 16th angle
	nearest := uint64(angle+1<<stepBits/2) >> stepBits
	return int64(sines[nearest%sineSteps]), int64(sines[(nearest+sineSteps/4)%sineSteps])
}
