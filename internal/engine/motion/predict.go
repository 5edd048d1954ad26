package motion

import (
	"math"
	"math/bits"
)

// This file predicts a sample from its baseline, and learns which predictor suits each entity.
// All arithmetic is in fixed point, so that the two ends agree on any CPU. Logarithms are base 2, in 16ths.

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

	// spinAccelerationGain is in 16ths. The exact factor is 8, but less is safer, because turns do not last.
	spinAccelerationGain = 5
	// A chord is shorter than its arc by the fraction angle²/24. chordLoss is (2π/256)²/24 with 22 fractional bits.
	chordLoss = 105
	// The weights of the recent spin and of the known turn in meanTurn, in 64ths. Their sum of a half is exact for a constant spin.
	spinWeight = 7
	turnWeight = 32 - spinWeight
)

// anglePredictor is a way to predict the change of an angle. Spin is angular velocity.
type anglePredictor uint8

const (
	recentSpin       anglePredictor = iota // the spin from the reference sample to the base
	longSpin                               // the spin from the base's own base to the base
	acceleratingSpin                       // the recent spin, which keeps changing at its recent rate
	_                                      // no change
	anglePredictors
)

// positionPredictor is a way to predict the change of a position.
type positionPredictor uint8

const (
	recentVelocity       positionPredictor = iota // the velocity from the reference sample to the base
	longVelocity                                  // the velocity from the base's own base to the base
	acceleratingVelocity                          // the recent velocity, which keeps changing at its recent rate
	_                                             // no change
	alongHeading                                  // the way it faces, at its usual speed; this and the next need an angle
	turningVelocity                               // the recent velocity, rotated as the angle has turned
	positionPredictors
)

// score is a running mean of the logarithm of a predictor's error. Errors grow with the
// horizon, so the logarithm of the horizon is subtracted before a value enters the mean.
type score = int16

type vector struct{ x, y int32 }

// model is the adaptive state of one entity's prediction. Each record has the model as it stood after that record was coded.
type model struct {
	// velocity and spin are measured from the record's base to the record.
	// velocityBefore and spinBefore are measured from the reference sample to the base.
	velocity, velocityBefore vector
	speed                    int32 // smoothed
	spin, spinBefore         int16

	angleScore, positionScore score // of the predictors in use
	alongGain                 score // how much smaller the corrected along residual is than the across residual
	gap                       uint8 // ticks from the record's base to the record; 0 for an absolute record
	evaluations               uint8 // so far, up to evaluationMemory

	anglePredictor    anglePredictor
	positionPredictor positionPredictor
	angleScores       [anglePredictors]int8
	positionScores    [positionPredictors]int8
}

// prediction holds the inputs that all predictors of one sample share.
type prediction struct {
	base       *record // the newest sample of the baseline
	horizon    int64   // ticks from the base to the predicted sample
	span       int64   // ticks from the reference sample to the base
	perHorizon int64   // reciprocals[horizon]
	logHorizon int32
	x, y, spin int64 // the recent velocity and spin, measured over the span
	speed      int64
	turn       int64 // the actual change of the angle, once it has been coded; it may exceed half a turn
}

// codeDelta codes r as residuals against a prediction from base and reference. When the Rice coder is
// decoding, codeDelta fills in r's sample. In both directions it updates r's model in the same way.
func (r *record) codeDelta(base *record, reference *point, rice *riceCoder) {
	horizon, span := ticksBetween(base.tick, r.tick), ticksBetween(reference.tick, base.tick)
	perSpan := int64(reciprocals[span])
	var p prediction
	p.base = base
	p.horizon, p.span = int64(horizon), int64(span)
	p.perHorizon, p.logHorizon = int64(reciprocals[horizon]), int32(logs[horizon])
	p.x, p.y = int64(perTick(base.x-reference.x, perSpan)), int64(perTick(base.y-reference.y, perSpan))
	r.model = base.model
	r.id, r.gap = base.id, horizon

	if base.hasAngle() {
		p.spin = int64(perTick(int32(int8(base.angle()-reference.angle())), perSpan))
		r.codeAngle(&p, rice)
	} else {
		r.tag = base.tag
	}
	r.codePosition(&p, rice)
	// Hash the tick to choose the evaluations. An entity that is sent at a regular interval could miss every nth tick for ever.
	const goldenRatio = 0x9e3779b9
	if r.evaluations < warmUpEvaluations || r.tick*goldenRatio>>(32-evaluationRarity) == 0 {
		r.evaluatePredictors(&p)
	}
}

// codeAngle codes the residual of r's angle, and updates the model's spin, speed and angle score.
func (r *record) codeAngle(p *prediction, rice *riceCoder) {
	base := p.base
	predicted := p.angleChange(r.anglePredictor)
	residual := rice.code(angleResidual, int32(int8(r.angle()-base.angle()-uint8(predicted))), int32(r.angleScore)+p.logHorizon+angleBias)
	p.turn = int64(predicted + residual)
	r.tag = base.tag&^(hasAngleBit-1) | uint32(base.angle()+uint8(p.turn))
	r.angleScore = learn(r.angleScore, log2(abs(residual))-p.logHorizon)
	r.spin, r.spinBefore = int16(p.turn*p.perHorizon>>8), int16(p.spin)

	// Average the speed over about 8 samples to smooth out rounding, but accept a change of more than a quarter at once.
	const jumpShift, smoothingShift = 2, 3
	speed := length(p.x, p.y)
	if abs(speed-r.speed) <= uint32(speed>>jumpShift) {
		speed = r.speed + (speed-r.speed)>>smoothingShift
	}
	r.speed, p.speed = speed, int64(speed)
}

// codePosition codes the residuals of r's position, and updates the model's velocity and position score.
// Entities change direction more than speed, so the error is mostly perpendicular to the motion. The axis that is more
// nearly perpendicular ("across") is coded first, and its residual is used to predict the residual on the other axis ("along").
func (r *record) codePosition(p *prediction, rice *riceCoder) {
	base := p.base
	x, y := p.positionChange(r.positionPredictor)
	across, along := r.x-base.x-x, r.y-base.y-y
	predictedAcross, predictedAlong := x, y
	swap := abs(x) > abs(y)
	if swap {
		across, along = along, across
		predictedAcross, predictedAlong = y, x
	}
	expected := int32(r.positionScore) + p.logHorizon
	across = rice.code(acrossResidual, across, expected+acrossBias)
	// If the error were exactly perpendicular to the motion, along would be -correction.
	var correction, applied int32
	if predictedAlong != 0 {
		correction = (2*across*predictedAcross/predictedAlong + 1) >> 1
	}
	if r.alongGain > minAlongGain {
		applied = correction
	}
	along = rice.code(alongResidual, along+applied, expected+alongBias-int32(r.alongGain>>1)) - applied

	r.alongGain = learn(r.alongGain, log2(abs(across))-log2(abs(along+correction)))
	r.positionScore = learn(r.positionScore, log2(abs(across)+abs(along))-p.logHorizon)
	if swap {
		across, along = along, across
	}
	x, y = x+across, y+along
	r.x, r.y = base.x+x, base.y+y
	r.velocity = vector{perTick(x, p.perHorizon), perTick(y, p.perHorizon)}
	r.velocityBefore = vector{int32(p.x), int32(p.y)}
}

// learn returns a running score after one more value.
func learn(s score, value int32) score {
	return s + score(min(maxScoreRise, value-int32(s))*learningRate>>4)
}

// evaluatePredictors scores every predictor on r's sample, and chooses the predictors for the samples that will be coded against r.
func (r *record) evaluatePredictors(p *prediction) {
	base := p.base
	// The weight is in 32nds. The first evaluation replaces a score, and later evaluations count less and less.
	weight := 32 / int32(r.evaluations+1)
	update := func(s *int8, miss uint32) {
		*s += int8(min(maxEvaluationRise, log2(miss)-p.logHorizon-int32(*s)) * weight >> 5)
	}
	usable := alongHeading
	if base.hasAngle() {
		usable = positionPredictors
		for i := range anglePredictors {
			update(&r.angleScores[i], abs(int32(int8(int32(p.turn)-p.angleChange(i)))))
		}
		r.anglePredictor = bestPredictor(r.angleScores[:], r.anglePredictor, &r.angleScore)
	}
	for i := range usable {
		x, y := p.positionChange(i)
		update(&r.positionScores[i], abs(r.x-base.x-x)+abs(r.y-base.y-y))
	}
	r.positionPredictor = bestPredictor(r.positionScores[:usable], r.positionPredictor, &r.positionScore)
	r.evaluations = min(r.evaluations+1, evaluationMemory)
}

// bestPredictor returns the index of the lowest score, and keeps the current predictor on a tie.
// It lowers the running score if the chosen predictor has been doing better than that.
func bestPredictor[P ~uint8](scores []int8, current P, running *score) P {
	best := current
	for i, s := range scores {
		if s < scores[best] {
			best = P(i)
		}
	}
	*running = min(*running, score(scores[best])+bestPredictorSlack)
	return best
}

// angleChange returns a predictor's estimate of how far the angle has turned since the base, in 256ths of a turn.
func (p *prediction) angleChange(predictor anglePredictor) int32 {
	var spin int64
	switch predictor {
	case recentSpin:
		spin = p.spin
	case longSpin:
		spin = int64(p.base.spin)
	case acceleratingSpin:
		spin = p.spin + (p.spin-int64(p.base.spinBefore))*p.accelerationTime()*spinAccelerationGain>>20
	default:
	}
	return round(spin * p.horizon)
}

// positionChange returns a predictor's estimate of how far the entity has moved since the base, in tenths of a pixel.
func (p *prediction) positionChange(predictor positionPredictor) (dx, dy int32) {
	var x, y int64 // the mean velocity over the horizon
	switch base := p.base; predictor {
	case recentVelocity:
		x, y = p.x, p.y
	case longVelocity:
		x, y = int64(base.velocity.x), int64(base.velocity.y)
	case acceleratingVelocity:
		time := p.accelerationTime()
		x = p.x + (p.x-int64(base.velocityBefore.x))*time>>17
		y = p.y + (p.y-int64(base.velocityBefore.y))*time>>17
	case alongHeading:
		chord := p.speed * p.horizon
		chord -= chord * (p.turn * p.turn * chordLoss >> 6) >> 16
		// An entity moves each tick along the angle that it has at the end of the tick, so add half a tick's turn.
		sin, cos := sinCos(int64(base.angle())*fixedOne + p.meanTurn() + p.turn*p.perHorizon>>9)
		return round(chord * cos >> sineBits), round(chord * sin >> sineBits)
	case turningVelocity:
		sin, cos := sinCos(p.meanTurn() + p.spin*p.span>>1)
		return round((p.x*cos - p.y*sin) * p.horizon >> sineBits), round((p.x*sin + p.y*cos) * p.horizon >> sineBits)
	default:
	}
	return round(x * p.horizon), round(y * p.horizon)
}

// accelerationTime returns (horizon+span)/gap with 16 fractional bits. Half of that ratio extrapolates
// the change between the last two recent velocities to the middle of the horizon.
func (p *prediction) accelerationTime() int64 {
	return (p.horizon + p.span) * int64(reciprocals[p.base.gap])
}

// meanTurn estimates how far the angle had turned on average during the horizon, in 65,536ths of a turn.
// It assumes a smooth curve that starts with most of the recent spin and ends at the known turn.
func (p *prediction) meanTurn() int64 {
	return (p.spin*p.horizon*spinWeight + p.turn*fixedOne*turnWeight) >> 6
}

const (
	fixedOne  = 256 // velocities and spins have 8 fractional bits
	maxTicks  = 255 // a longer interval between two samples is treated as this long
	sineSteps = 4096
	sineBits  = 14 // the fractional bits of a sine
)

// Lookup tables, which init fills.
var (
	reciprocals [maxTicks + 1]int32 // 65,536/i, or 0 for i = 0
	logs        [256]uint8          // log2(i+1), interpolated linearly between powers of two
	surprises   [256]uint8          // see riceCoder.surprise
	// sines is rounded coarsely enough that CPUs which differ in the last bits of math.Sin build the same table.
	sines [sineSteps]int16
)

func init() {
	for i := 1; i <= maxTicks; i++ {
		reciprocals[i] = int32((1<<16 + i/2) / i)
		whole := bits.Len(uint(i+1)) - 1
		logs[i] = uint8(whole<<4 | (i+1)<<4>>whole&15)
		surprises[i] = uint8(max(0, int(logs[i])*surpriseGain/16-16)) // minus one bit, because a small quotient is normal
	}
	for i := range sines {
		sines[i] = int16(math.Round((1 << sineBits) * math.Sin(2*math.Pi*float64(i)/sineSteps)))
	}
}

// ticksBetween returns the ticks from a to b, at most maxTicks.
func ticksBetween(a, b uint32) uint8 { return uint8(min(maxTicks, b-a)) }

// perTick divides a distance by a number of ticks, given as its entry in reciprocals, and returns a
// fixed-point velocity. After a huge jump the result overflows, but it does so identically at both ends.
func perTick(distance int32, reciprocal int64) int32 { return int32(int64(distance) * reciprocal >> 8) }

// round converts a fixed-point value to the nearest integer.
func round(v int64) int32 { return int32((v + fixedOne/2) >> 8) }

// abs returns the absolute value of v without a branch, which would often be mispredicted.
func abs(v int32) uint32 { return uint32((v ^ v>>31) - v>>31) }

// length returns the length of a vector. It can use a float, because IEEE 754 defines every bit of a square root.
func length(x, y int64) int32 { return int32(int64(math.Sqrt(float64((x*x + y*y) & math.MaxInt64)))) }

// log2 returns the logarithm of v+1, in 16ths. All values from 255 up, an error of 25 px, give the same result.
func log2(v uint32) int32 { return int32(logs[min(v, 255)]) }

// sinCos returns the fixed-point sine and cosine of an angle in 65,536ths of a turn.
func sinCos(angle int64) (sin, cos int64) {
	i := (angle + 8) >> 4
	return int64(sines[i&(sineSteps-1)]), int64(sines[(i+sineSteps/4)&(sineSteps-1)])
}
