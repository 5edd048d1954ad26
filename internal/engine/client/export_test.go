package client

import (
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// SpriteAt returns the replica's own copy of its nth entity, for a test to corrupt.
func (r *Replica) SpriteAt(n int) *model.Sprite { return &r.entities.list[n].Sprite }

// ApplyUnchecked applies a datagram even if its checksum fails. It reports false if the datagram cannot be decoded.
func (r *Replica) ApplyUnchecked(now time.Duration, datagram []byte) bool {
	r.message.Reset(protocol.Envelope{})
	r.message.CodeHeader(r.coder.Read(datagram), &r.newest)
	if result, err := r.decodeUpdate(); err != nil || result != Corrupt && !result.Used() {
		return false
	}
	r.applyUpdate(now, Applied)
	return true
}

// SetErrorOffset sets an entity's error offset.
func (r *Replica) SetErrorOffset(id model.EntityID, offset model.Point) {
	r.entities.byID[id].errorOffset = offset
}

// StepClock makes the estimate of the host's clock jump.
func (r *Replica) StepClock(by time.Duration) {
	lead := r.clock.lead.value + by
	r.clock.lead = slewed{lead, lead}
}

// StoreSample gives an entity a sample at the origin.
func (r *Replica) StoreSample(id model.EntityID, tick model.Tick) {
	r.entities.byID[id].addSample(tick, &motion.Sample{})
}
