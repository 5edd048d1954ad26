package client

import (
	"fmt"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// keepaliveInterval is how often a spectator sends a datagram when it has nothing to ack.
	keepaliveInterval = 200 * time.Millisecond
	// deadlineSlack delays each deadline slightly, so that the tick has begun by then even if the clock has slewed back.
	deadlineSlack = 50 * time.Microsecond
)

// uplink is the state of what the client sends.
type uplink struct {
	unsyncedOffset time.Duration // replaces the input lead when clock sync is off
	sentAt         time.Duration // of the last datagram
	batchSentAt    time.Duration // of the last batch of the game's messages
	mailCursor     protocol.MailCursor
	tick           model.Tick // the last tick that was processed
	ackPending     bool
	started        bool // the first input has been issued
	err            error

	// These are reused to avoid allocations.
	datagram protocol.ClientDatagram
	budget   protocol.BudgetOffered
	issued   InputIssued
	sent     SentToHost
}

// Input returns the player's current input.
func (r *Replica) Input() any { return r.input }

// SetInput sets the player's current input. It affects the next view, and is sent on the next tick.
func (r *Replica) SetInput(input any) { r.input = input }

// resumeInput sets an input that dates from before this replica's first snapshot. The game
// first adapts the input to the host's avatar, for example to bring counters of key presses into line.
func (r *Replica) resumeInput(input any) {
	r.input = input
	if r.isPlayer() {
		r.input = r.schema.TakeOver(r.predictor.avatar(), input)
	}
}

// inputOffset returns what to add to the client's time to get the host time that an input made now is for.
// For a player that includes the trip to the host. A spectator has no inputs, and gets the host's present time.
// Without clock sync, the offset is fixed when the first snapshot arrives.
func (r *Replica) inputOffset() time.Duration {
	switch {
	case !r.settings.ClockSync:
		return r.uplink.unsyncedOffset
	case r.isPlayer():
		return r.clock.lead.value
	default:
		return r.clock.offset.value
	}
}

// InputTime returns the fractional tick that an input made now is for.
func (r *Replica) InputTime(now time.Duration) model.FracTick {
	r.clock.advance(now)
	return r.rate.FracTickAt(now + r.inputOffset())
}

// Deadline returns when to call Advance next: at the start of the next input tick, and at most two ticks from now.
func (r *Replica) Deadline() time.Duration {
	nextTick := r.rate.Time(r.uplink.tick+1) - r.inputOffset() + deadlineSlack
	return min(nextTick, r.clock.now+2*r.rate.Time(1))
}

// Advance sends any input, acks, messages and snapshot request that are due.
// It fails permanently if an input has a value that cannot be encoded.
func (r *Replica) Advance(now time.Duration) error {
	if r.Ready() && r.uplink.err == nil {
		r.sendResyncRequest(now)
		r.sendBatch(now)
		r.advanceTick(now)
	}
	return r.uplink.err
}

// advanceTick issues the player's input and sends a datagram, if a new tick has begun. A spectator sends
// no inputs, and neither does a player before the first clock estimate.
func (r *Replica) advanceTick(now time.Duration) {
	up := &r.uplink
	r.clock.advance(now)
	// The input is for the tick that the host will be on when the input arrives.
	inputTime := now + r.inputOffset()
	tick := r.rate.TickAt(max(0, inputTime))
	if tick < up.tick-1 {
		r.predictor.discardAfter(tick - 1) // the clock has stepped back
	} else if tick <= up.tick { // no new tick has begun
		return
	}
	up.tick = tick
	withInputs := r.isPlayer() && (r.clock.ready() || !r.settings.ClockSync)
	if withInputs {
		r.issueInput(tick, inputTime-r.rate.Time(tick))
	} else if !up.ackPending && r.clock.ready() && now < up.sentAt+keepaliveInterval {
		return // there is nothing to send, and no keepalive is due
	}
	// Ask the connection whether it can send now.
	up.budget = protocol.BudgetOffered{Tick: tick, Bytes: r.conn.Budget(r.rate.Time(1))}
	r.observe(&up.budget)
	if up.budget.Bytes == 0 {
		// The next datagram will carry this input. Increase the lead to cover such waits.
		r.clock.addSendDelay(min(maxSlewError, now-up.sentAt))
		return
	}
	r.sendDatagram(now, withInputs)
}

// blockedFor returns how long the connection has had no send budget for the client's datagrams, or 0 if it has a budget.
func (r *Replica) blockedFor(now time.Duration) time.Duration {
	if budget := &r.uplink.budget; budget.Tick == 0 || budget.Bytes > 0 { // tick 0 means that nothing has been tried yet
		return 0
	}
	return now - r.uplink.sentAt
}

// issueInput assigns the player's current input to a tick, and predicts its effect.
// sendDelay is how long ago the tick began. The clock uses it to send later inputs earlier.
func (r *Replica) issueInput(tick model.Tick, sendDelay time.Duration) {
	p, input := &r.predictor, r.input
	firstInput := !r.uplink.started
	r.uplink.started = true
	switch {
	case tick <= p.confirmed && p.issued == p.confirmed:
		// The host has already confirmed this tick, so use the first tick that is still open.
		tick = p.issued + 1
	case tick <= p.issued: // the tick already has an input
		return
	case firstInput:
		// The clock became ready partway through this tick, so a new input would arrive late. Repeat the previous input.
		input, sendDelay = p.input(p.issued), 0
	}
	r.clock.addSendDelay(sendDelay)
	r.uplink.issued = InputIssued{tick, input, sendDelay}
	r.observe(&r.uplink.issued)
	p.issue(tick, input)
}

// sendDatagram sends the acks and, if withInputs is set, the recent inputs that the host has not confirmed.
func (r *Replica) sendDatagram(now time.Duration, withInputs bool) {
	datagram, p := &r.uplink.datagram, &r.predictor
	datagram.Number++
	datagram.Stamp, datagram.Epoch = protocol.TimestampOf(now), r.newest.Epoch
	datagram.Inputs = datagram.Inputs[:0]
	// Repeat every unconfirmed input that fits, oldest first, so that one lost datagram loses no input.
	for tick := max(p.confirmed, p.issued-protocol.MaxDatagramInputs) + 1; withInputs && tick <= p.issued; tick++ {
		datagram.Inputs = append(datagram.Inputs, p.input(tick))
		datagram.Newest = tick
	}
	r.acks.fill(&datagram.Ack)
	datagram.Code(r.coder.Write(), r.schema)
	r.uplink.sentAt, r.uplink.ackPending = now, false
	r.sendEncoded(protocol.KindInput, r.uplink.tick, r.conn.SendDatagram)
}

// sendMessage sends a message on the stream.
func (r *Replica) sendMessage(kind protocol.Kind, m protocol.ClientMessage) {
	m.Code(r.coder.Write())
	r.sendEncoded(kind, r.newest.Tick, r.conn.Send)
}

// sendEncoded takes the message that was just written to the coder, reports it to the observer, and transmits it.
// If the message could not be encoded, it stores the error for Advance to return instead.
func (r *Replica) sendEncoded(kind protocol.Kind, tick model.Tick, transmit func([]byte)) {
	up := &r.uplink
	b, err := protocol.FinishMessage(&r.coder, kind.Channel())
	if err != nil {
		up.err = fmt.Errorf("the input of tick %d cannot be sent: %w", tick, err)
		return
	}
	up.sent = SentToHost{kind, tick, len(b), up.datagram.Number}
	r.observe(&up.sent)
	transmit(b)
}
