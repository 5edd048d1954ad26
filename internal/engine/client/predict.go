package client

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// predictor moves the player's avatar ahead of the host, with the same movement function as the host.
// When the host's avatar differs from the prediction, it rewinds to the host's avatar and replays the later inputs.
// Its ticks are the ticks that inputs were issued for, and confirmed <= predicted <= issued.
type predictor struct {
	schema  *protocol.Schema
	hooks   protocol.Hooks
	clock   *clock
	level   *protocol.Level
	inputs  [protocol.InputRing]any
	avatars [protocol.InputRing]any // the avatar after each input

	confirmed model.Tick // the newest tick for which the host has sent the avatar
	predicted model.Tick // the newest tick in avatars
	issued    model.Tick // the newest tick in inputs
	maxAhead  model.Tick // how far to predict beyond confirmed; 0 turns prediction off
}

// ringIndex returns the index of a tick in the predictor's ring buffers: the tick modulo their length.
func ringIndex(tick model.Tick) model.Tick { return tick & (protocol.InputRing - 1) }

// start begins prediction from the avatar in the first snapshot. maxAhead limits how many ticks are predicted.
func (p *predictor) start(own *protocol.OwnAvatar, maxAhead model.Tick) {
	p.maxAhead = maxAhead
	p.confirmed = own.Stamp
	p.predicted = own.Stamp
	p.issued = own.Stamp
	p.avatars[ringIndex(own.Stamp)] = own.State
	// After the clock steps back, the client may send inputs for ticks that it never issued. Those inputs must be idle.
	idle := p.schema.IdleInput(own.State)
	for i := range p.inputs {
		p.inputs[i] = idle
	}
}

// avatar returns the newest predicted avatar.
func (p *predictor) avatar() any { return p.avatars[ringIndex(p.predicted)] }

// input returns the input that was issued for a recent tick.
func (p *predictor) input(tick model.Tick) any { return p.inputs[ringIndex(tick)] }

// issue sets the input for a tick and predicts up to that tick. Skipped ticks repeat the previous input, as on the host.
func (p *predictor) issue(tick model.Tick, input any) {
	p.repeatUntil(tick - 1)
	p.issued = tick
	p.inputs[ringIndex(tick)] = input
	p.predict()
}

// repeatUntil copies the newest input to every later tick, up to and including the given tick.
// After a long gap it fills only as many ticks as the ring holds.
func (p *predictor) repeatUntil(tick model.Tick) {
	last := p.input(p.issued)
	for t := max(p.issued+1, tick-protocol.InputRing+1); t <= tick; t++ {
		p.inputs[ringIndex(t)] = last
	}
	p.issued = max(p.issued, tick)
}

// discardAfter discards the unconfirmed inputs after a tick, and all predictions. The newest input stays in effect.
func (p *predictor) discardAfter(tick model.Tick) {
	last := p.input(p.issued)
	p.issued = max(tick, p.confirmed)
	p.predicted = p.confirmed
	p.inputs[ringIndex(p.issued)] = last
}

// confirm stores the host's avatar. If it differs from the prediction, confirm replays the later inputs from it.
// It returns the avatar that had been predicted for the same tick, or nil if there was no prediction.
func (p *predictor) confirm(own *protocol.OwnAvatar) (predicted any) {
	stored := &p.avatars[ringIndex(own.Stamp)]
	if own.Stamp > p.confirmed && own.Stamp <= p.predicted {
		predicted = *stored
	}
	// own.Stamp is the tick of the last input that the host applied. If the client is behind it, catch up.
	p.repeatUntil(own.Stamp)
	p.confirmed = own.Stamp
	if predicted != own.State {
		*stored = own.State
		p.rewind()
	}
	p.predict()
	return predicted
}

// rewind goes back to the last avatar that the host confirmed, so that predict replays the later inputs.
func (p *predictor) rewind() {
	p.predicted = p.confirmed
	if p.hooks.Rewound != nil {
		p.hooks.Rewound(p.confirmed, p.avatar())
	}
}

// setLevel replays the unconfirmed inputs in a new level.
func (p *predictor) setLevel(level *protocol.Level) {
	p.level = level
	p.rewind()
	p.predict()
}

// predict moves the avatar through the inputs that it has not used yet, up to maxAhead ticks beyond the last avatar
// that the host confirmed.
// It does nothing if the next input has already been overwritten in the ring.
func (p *predictor) predict() {
	for p.predicted < min(p.issued, p.confirmed+p.maxAhead) && p.issued-p.predicted < protocol.InputRing {
		before := p.avatar()
		p.predicted++
		input := p.input(p.predicted)
		if p.hooks.Predicted != nil {
			p.hooks.Predicted(p.clock.now, p.predicted, before, input)
		}
		p.avatars[ringIndex(p.predicted)] = p.schema.Move(before, p.predicted, input, p.level)
	}
}

// poseAt returns the avatar's position and angle at a time within the tick after the newest prediction.
// It applies the player's current input for that part of a tick, so that a key press shows in the very next frame.
func (p *predictor) poseAt(at model.FracTick, input any) (model.Point, model.Angle) {
	pos, angle := p.schema.Pose(p.avatar())
	if p.predicted < p.issued || p.predicted >= p.confirmed+p.maxAhead {
		return pos, angle // prediction has reached its limit, so the avatar waits for the host
	}
	next, angle := p.schema.PoseAfter(p.avatar(), p.predicted+1, input, p.level)
	fraction := max(0, min(1, float64(at-model.FracTick(p.predicted))))
	return pos.Lerp(next, fraction), angle
}

// confirmAvatar reconciles the prediction with the host's avatar in the current message. The predicted state
// is corrected at once. Error smoothing hides the change in position, unless the avatar has teleported.
func (r *Replica) confirmAvatar(now time.Duration) {
	m, p := &r.message, &r.predictor
	own, previousTick := &m.Avatar.Value, r.avatarTick
	if m.Tick <= previousTick || own.Stamp < p.confirmed {
		return // a newer avatar has already arrived
	}
	r.avatarTick = m.Tick
	var predicted any
	shift := r.smoothCorrection(now, func() { predicted = p.confirm(own) })
	// The client cannot predict a teleport, so a teleport does not count as a misprediction.
	if predicted == nil || r.schema.Teleports(predicted) != r.schema.Teleports(own.State) {
		return
	}
	predictedPos, _ := r.schema.Pose(predicted)
	confirmedPos, _ := r.schema.Pose(own.State)
	pushed := own.PushedAt.Value > previousTick
	if predictedPos != confirmedPos || pushed {
		// The host's level has changed since the previous avatar, or is not the level that the client predicted in.
		levelChanged := r.level != nil && (own.LevelAt > previousTick || own.LevelAt != r.level.Since)
		r.observe(&Corrected{m.Tick, predictedPos, confirmedPos, pushed, levelChanged, shift})
	}
}

// smoothCorrection calls correct, which changes the prediction, and returns how far that moves the avatar's present
// position. The move goes into the error offset, which then decays, so the drawn avatar does not jump unless it has
// teleported.
func (r *Replica) smoothCorrection(now time.Duration, correct func()) (shift model.Point) {
	p, at := &r.predictor, r.InputTime(now)
	before, _ := p.poseAt(at, r.input)
	teleports := r.schema.Teleports(p.avatar())
	correct()
	after, _ := p.poseAt(at, r.input)
	offset := &r.animation.avatarErrorOffset
	*offset = offset.Add(before.Sub(after))
	if r.schema.Teleports(p.avatar()) != teleports {
		*offset = model.Point{}
	}
	return after.Sub(before)
}
