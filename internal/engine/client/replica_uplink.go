package client

import (
	"fmt"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
)

const (
	// ackGap is the longest that a watcher with nothing to ack stays silent.
	ackGap = 200 * time.Millisecond
	// deadlineSlack is for a slewing clock, which may leave a tick a little short at the time worked out for it.
	deadlineSlack = 50 * time.Microsecond
)

// uplink is the state of what a client sends.
type uplink struct {
	origin   time.Duration // added to the client's time, it gives input stamps when clocks are not synchronised
	sentAt   time.Duration
	maySayAt time.Duration
	tick     model.Tick
	ackOwed  bool
	issuing  bool // the first input has been made
	err      error

	datagram protocol.ClientDatagram
	// The events, for reuse.
	offered  protocol.BudgetOffered
	issued   InputIssued
	uplinked SentToHost
}

// Blocked returns how long the link has refused the client's datagrams, or 0.
func (r *Replica) Blocked(now time.Duration) time.Duration {
	if offered := &r.uplink.offered; offered.Tick == 0 || offered.Bytes > 0 {
		return 0
	}
	return now - r.uplink.sentAt
}

// inputOffset, added to the client's time, gives the moment that an input is for.
func (r *Replica) inputOffset() time.Duration {
	switch {
	case !r.settings.ClockSync:
		return r.uplink.origin
	case r.isPlayer():
		return r.clock.lead.value
	default:
		return r.clock.offset.value
	}
}

// InputTime returns the stamp, with a fraction, of an input made now.
func (r *Replica) InputTime(now time.Duration) model.FracTick {
	r.clock.advance(now)
	return r.rate.FracTickAt(now + r.inputOffset())
}

// Deadline returns when to call Advance next.
func (r *Replica) Deadline() time.Duration {
	nextTick := r.rate.Time(r.uplink.tick+1) - r.inputOffset() + deadlineSlack
	return min(nextTick, r.clock.slewedAt+2*r.rate.Time(1))
}

// Advance sends the input and the acks that are due, and a request if a snapshot is needed.
// It fails, for good, if an input has a value that the wire cannot hold.
func (r *Replica) Advance(now time.Duration) error {
	if r.Ready() && r.uplink.err == nil {
		r.sendRequest(now)
		r.advanceTick(now)
	}
	return r.uplink.err
}

func (r *Replica) advanceTick(now time.Duration) {
	up := &r.uplink
	r.clock.advance(now)
	tick := r.rate.TickAt(max(0, now+r.inputOffset()))
	if tick < up.tick-1 {
		r.predictor.withdraw(tick - 1)
	} else if tick <= up.tick {
		return
	}
	up.tick = tick
	steering := r.isPlayer() && (r.clock.ready() || !r.settings.ClockSync)
	if steering {
		r.issueInput(tick, now+r.inputOffset()-r.rate.Time(tick))
	} else if !up.ackOwed && r.clock.ready() && now < up.sentAt+ackGap {
		return
	}
	up.offered = protocol.BudgetOffered{Tick: tick, Bytes: r.conn.Budget(r.rate.Time(1))}
	r.observe(&up.offered)
	if up.offered.Bytes == 0 {
		// The next datagram repeats this input, and the lead grows to cover its wait.
		r.clock.woke(min(stepLimit, now-up.sentAt))
		return
	}
	r.sendDatagram(now, steering)
}

// issueInput makes the controls the input of a tick, whose time came a while ago.
func (r *Replica) issueInput(tick model.Tick, late time.Duration) {
	p := &r.predictor
	switch {
	case tick <= p.confirmed && p.issued == p.confirmed:
		// So late that the host's word on the tick came first. The next tick is the first that can still be had.
		r.issue(p.issued+1, r.controls, late)
	case tick <= p.issued:
	case !r.uplink.issuing:
		// The clock has only just become ready, somewhere within the tick: too late for anything new.
		r.issue(tick, p.input(p.issued), 0)
	default:
		r.issue(tick, r.controls, late)
	}
	r.uplink.issuing = true
}

func (r *Replica) issue(stamp model.Tick, input any, late time.Duration) {
	r.clock.woke(late)
	r.uplink.issued = InputIssued{stamp, input, late}
	r.observe(&r.uplink.issued)
	r.predictor.issue(stamp, input)
}

func (r *Replica) sendDatagram(now time.Duration, withInputs bool) {
	d, p := &r.uplink.datagram, &r.predictor
	d.Number++
	d.Stamp, d.Epoch = protocol.TimestampOf(now), r.near.Epoch
	d.Inputs = d.Inputs[:0]
	for tick := max(p.confirmed, p.issued-protocol.MaxDatagramInputs) + 1; withInputs && tick <= p.issued; tick++ {
		d.Inputs = append(d.Inputs, p.input(tick))
		d.Newest = tick
	}
	r.received.fill(&d.Ack)
	d.Code(r.coder.Write(), r.schema)
	r.uplink.sentAt, r.uplink.ackOwed = now, false
	r.send(protocol.KindInput, r.uplink.tick, r.conn.SendDatagram)
}

// Say sends the game a line of the player's, reliably. It cuts one that is over [MaxLine].
// It refuses while the last is less than a second old, which keeps within what a host allows.
func (r *Replica) Say(now time.Duration, line string) bool {
	say := protocol.ClientMessage{Chat: text.Cut(text.Plain(line), text.MaxLine)}
	if !r.isPlayer() || say.Chat == "" || now < r.uplink.maySayAt {
		return false
	}
	r.uplink.maySayAt = now + time.Second
	say.Code(r.coder.Write())
	r.send(protocol.KindRequest, r.near.Tick, r.conn.Send)
	return true
}

// send passes on the message just coded, and tells the observer.
func (r *Replica) send(kind protocol.Kind, tick model.Tick, carry func([]byte)) {
	up := &r.uplink
	b, err := protocol.FinishMessage(&r.coder, kind.Channel())
	if err != nil {
		up.err = fmt.Errorf("the input of tick %d cannot be sent: %w", tick, err)
		return
	}
	up.uplinked = SentToHost{kind, tick, len(b), up.datagram.Number}
	r.observe(&up.uplinked)
	carry(b)
}
