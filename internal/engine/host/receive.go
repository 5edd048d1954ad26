package host

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// ReceiveDatagram handles a client's inputs and acks, which arrived at the given time on the host's clock. If it
// returns an error, close the connection.
func (s *Sender) ReceiveDatagram(now time.Duration, b []byte) error {
	datagram := &s.upstream
	datagram.Code(s.coder.Read(b), s.schema)
	if err := s.coder.End(); err != nil {
		return err
	}
	// An epoch numbers a snapshot. The epochs up to inheritedEpoch date from before a change of settings.
	if s.inheritedEpoch > 0 && datagram.Epoch <= s.inheritedEpoch {
		return nil // the client stamped these inputs under the old settings
	}
	if datagram.Epoch > s.base.Epoch || datagram.Epoch == s.base.Epoch && datagram.Ack.Newest > s.datagrams.newest {
		return fmt.Errorf("%w: an ack of a datagram that was never sent", wire.ErrMalformed)
	}
	// Reject an input whose tick is absurdly far from the snapshot's tick.
	if drift := datagram.Newest - s.base.EpochTick; len(datagram.Inputs) > 0 && max(drift, -drift) > maxStampDrift {
		return fmt.Errorf("%w: an input for tick %d", wire.ErrMalformed, datagram.Newest)
	}
	s.received = InputsReceived{datagram.Number}
	s.observe(&s.received)
	// A reordered datagram must not change which input counts as the newest.
	if datagram.Number > s.timeSync.highest && len(datagram.Inputs) > 0 {
		s.inputs.newest = datagram.Newest
	}
	// Measure the trip time for clock sync, and buffer the inputs until their ticks.
	s.timeSync.Add(now, datagram.Stamp, datagram.Number)
	s.inputs.add(datagram.Newest, datagram.Inputs, s.settings.ClockSync)
	// An ack counts only if it refers to the current snapshot, and it also shows that the client has that snapshot.
	if datagram.Epoch == s.base.Epoch && datagram.Epoch > 0 {
		s.snapshotAcked, s.session.ackedLevel = true, s.snapshotLevel
		// If the acks came too late to be used, the client needs a new snapshot.
		if !s.datagrams.acknowledge(&datagram.Ack, s.onAcked) && !s.resync.Present {
			s.resync = protocol.Some(protocol.AcksStopped)
		}
	}
	return nil
}

// onAcked handles a datagram that the client has just acked. Its positions become the baseline for later deltas, and
// its events and healths are no longer repeated.
func (s *Sender) onAcked(record *sentDatagram) {
	s.encoder.Ack(&record.batch)
	s.events.acknowledge(record.events)
	s.table.acknowledge(record.Tick, record.healths)
	s.reportAckedOrLost(record)
}

// ReceiveMessage handles a client's batch of messages or its snapshot request. If it returns an error, close the connection.
func (s *Sender) ReceiveMessage(b []byte) error {
	var m protocol.ClientMessage
	m.Code(s.coder.Read(b))
	if err := s.coder.End(); err != nil {
		return err
	}
	if m.Batch.Present {
		return s.session.mailbox.Receive(s.schema, &m.Batch.Value)
	}
	// Ignore a request from an earlier epoch: a newer snapshot is already on its way.
	if m.Epoch == s.base.Epoch && !s.resync.Present {
		s.resync = protocol.Some(m.Cause)
	}
	return nil
}

// Input returns the player's input for the tick after a frame. If that input has not arrived, it returns the previous
// input, or an idle input if there is none. It also counts late inputs, and reports the input to the observer.
func (s *Sender) Input(before *protocol.Frame) any {
	tick := before.Tick + 1
	input := s.inputs.take(tick)
	if input == nil {
		input = s.schema.IdleInput(before.Avatars[s.welcome.Seat])
	}
	s.used = InputUsed{Tick: tick, Stamp: s.inputs.stamp, Input: input}
	// Lateness can be measured only with clock sync, once an input has arrived. A stamp is the tick that an input was made for.
	s.timeSync.counting = s.settings.ClockSync && s.inputs.stamp > 0
	if s.timeSync.counting {
		s.used.Behind = s.schema.TickRate.Time(tick - s.inputs.stamp)
	}
	if s.used.Behind > 0 {
		s.timeSync.lateInputs++
		s.avatarSchedule.lateInput = true // the client may have mispredicted, so send its avatar in the next update
	}
	s.observe(&s.used)
	return input
}

// relayInputs computes the next steps of this player's avatar from the buffered inputs, and stores them in the frame
// for the other clients' senders. Call it on every sender of a room before calling Step on any of them.
func (s *Sender) relayInputs(f *protocol.Frame) {
	seat := s.welcome.Seat
	// Nothing is relayed for a watcher, without the look-ahead setting, or on a tick that has no update.
	if seat == model.NoSeat || !s.settings.LookAhead || !s.settings.UpdateDue(f.Tick) {
		return
	}
	if f.Relayed == nil {
		f.Relayed = make([]protocol.RelayedSteps, s.schema.Seats)
	}
	s.upcoming = s.inputs.upcoming(s.upcoming[:0], protocol.MaxRelayedSteps)
	steps := s.schema.AppendSteps(f.Relayed[seat].Steps[:0], f.Avatars[seat], f.Tick, s.upcoming, f.Level)
	// The last step repeats implicitly, so drop trailing duplicates.
	for len(steps) > 1 && steps[len(steps)-1] == steps[len(steps)-2] {
		steps = steps[:len(steps)-1]
	}
	// Don't relay a teleport: as the last step it would repeat forever. The position samples carry it.
	if slices.ContainsFunc(steps, isTeleport) {
		steps = steps[:0]
	}
	f.Relayed[seat] = protocol.RelayedSteps{Tick: f.Tick, Steps: steps}
}

// isTeleport reports whether a move is too long to be normal motion in one tick.
func isTeleport(step protocol.Displacement) bool {
	return protocol.FromTenths(step.X, step.Y).Len() > protocol.TeleportPixels
}

// inputQueue buffers a client's inputs until their ticks. The world gets exactly one input per tick, however many the
// client sends. Its zero value is ready to use.
type inputQueue struct {
	ahead   [protocol.InputRing]stampedInput // inputs for future ticks, indexed by tick
	current any                              // the input in effect
	stamp   model.Tick                       // the tick that the client stamped on current; 0 before the first input
	tick    model.Tick                       // the tick of the last call to take
	// newest is the last stamp in the client's latest datagram. Buffered inputs with later stamps are out of date,
	// because the client's clock has since moved back.
	newest model.Tick
}

type stampedInput struct {
	stamp model.Tick
	input any
}

// add buffers inputs for consecutive ticks, the last of which is for lastTick. A late input takes effect on the next
// tick. Without clock sync, so does every input. An input too far ahead for the buffer is dropped.
func (q *inputQueue) add(lastTick model.Tick, inputs []any, clockSync bool) {
	for i, input := range inputs {
		stamp := lastTick - model.Tick(len(inputs)-1-i)
		switch {
		case stamp <= q.stamp: // a repeat, or older than the input in effect
		case stamp <= q.tick || !clockSync:
			q.current, q.stamp = input, stamp
		case stamp < q.tick+protocol.InputRing:
			q.ahead[stamp%protocol.InputRing] = stampedInput{stamp, input}
		}
	}
}

// upcoming appends the buffered inputs for the next ticks, as far as the first gap and for at most maxTicks. If none is
// buffered, it appends the current input, which the next tick would reuse.
func (q *inputQueue) upcoming(inputs []any, maxTicks model.Tick) []any {
	for tick := q.tick + 1; tick <= min(q.newest, q.tick+maxTicks) && q.ahead[tick%protocol.InputRing].stamp == tick; tick++ {
		inputs = append(inputs, q.ahead[tick%protocol.InputRing].input)
	}
	if len(inputs) == 0 && q.current != nil {
		inputs = append(inputs, q.current)
	}
	return inputs
}

// take returns the input for a tick. If that input has not arrived, it returns the previous input, or nil before the
// first input.
func (q *inputQueue) take(tick model.Tick) any {
	q.tick = tick
	if entry := &q.ahead[tick%protocol.InputRing]; entry.stamp == tick {
		q.current, q.stamp = entry.input, tick
	}
	return q.current
}
