package client

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// predictor moves the player's avatar ahead of the host, with the host's own function.
// Its ticks are the stamps of inputs.
type predictor struct {
	schema  *protocol.Schema
	inputs  [protocol.InputRing]any
	avatars [protocol.InputRing]any // after each input

	confirmed model.Tick // the host's newest word on the avatar
	predicted model.Tick // how far avatars goes
	issued    model.Tick // how far inputs goes
	reach     model.Tick // the most to predict beyond confirmed; 0 turns prediction off

	stepping func(tick model.Tick, before, input any)
	rewound  func(tick model.Tick, avatar any)
}

func ringIndex(tick model.Tick) model.Tick { return tick & (protocol.InputRing - 1) }

func (p *predictor) start(own *protocol.OwnAvatar) {
	p.confirmed = own.Stamp
	p.predicted = own.Stamp
	p.issued = own.Stamp
	p.avatars[ringIndex(own.Stamp)] = own.State
	// After the clock has stepped back, an input that was never issued may be repeated. It must press nothing.
	idle := p.schema.IdleInput(own.State)
	for i := range p.inputs {
		p.inputs[i] = idle
	}
}

// avatar returns the newest prediction.
func (p *predictor) avatar() any { return p.avatars[ringIndex(p.predicted)] }

func (p *predictor) input(tick model.Tick) any { return p.inputs[ringIndex(tick)] }

// issue makes an input that of a tick. For any ticks skipped it assumes what the host does: the last input again.
func (p *predictor) issue(tick model.Tick, input any) {
	p.repeatUntil(tick - 1)
	p.issued = tick
	p.inputs[ringIndex(tick)] = input
	p.replay()
}

func (p *predictor) repeatUntil(tick model.Tick) {
	last := p.input(p.issued)
	for t := max(p.issued+1, tick-protocol.InputRing+1); t <= tick; t++ {
		p.inputs[ringIndex(t)] = last
	}
	p.issued = max(p.issued, tick)
}

// withdraw takes back the inputs after a tick, when the clock has jumped back.
func (p *predictor) withdraw(tick model.Tick) {
	last := p.input(p.issued)
	p.issued = max(tick, p.confirmed)
	p.predicted = p.confirmed
	p.inputs[ringIndex(p.issued)] = last
}

// confirm takes the host's avatar. If that is not what was predicted, it rewinds
// and replays the newer inputs. It returns what had been predicted, or nil.
func (p *predictor) confirm(own *protocol.OwnAvatar) (predicted any) {
	at := &p.avatars[ringIndex(own.Stamp)]
	if own.Stamp > p.confirmed && own.Stamp <= p.predicted {
		predicted = *at
	}
	p.repeatUntil(own.Stamp)
	p.confirmed = own.Stamp
	if predicted != own.State {
		*at = own.State
		p.predicted = own.Stamp
		p.rewound(own.Stamp, own.State)
	}
	p.replay()
	return predicted
}

func (p *predictor) replay() {
	// Once the ring has wrapped, the inputs that follow the confirmed one are gone.
	for p.predicted < min(p.issued, p.confirmed+p.reach) && p.issued-p.predicted < protocol.InputRing {
		before := p.avatar()
		p.predicted++
		input := p.input(p.predicted)
		p.stepping(p.predicted, before, input)
		p.avatars[ringIndex(p.predicted)] = p.schema.Avatar.Move(before, p.predicted, input)
	}
}

// at returns the avatar's position and angle at a moment after the newest input,
// moved by the controls as they are now. That is what makes a key show at once.
func (p *predictor) at(moment model.FracTick, controls any) (model.Point, model.Angle) {
	pos, angle := p.schema.Pose(p.avatar())
	if p.predicted < p.issued || p.predicted >= p.confirmed+p.reach {
		return pos, angle
	}
	next, angle := p.schema.PoseAfter(p.avatar(), p.predicted+1, controls)
	share := max(0, min(1, float64(moment-model.FracTick(p.predicted))))
	return pos.Lerp(next, share), angle
}
