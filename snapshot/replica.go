package snapshot

import (
	"fmt"
	"time"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

const (
	// requestGap is the least time between a client's requests for a snapshot.
	requestGap = time.Second
	// drillAfter is when a client of the tour starts to wait for a checksum, after which it asks for its one snapshot.
	drillAfter = 1500 * time.Millisecond
	// ackGap is the longest that a watcher with nothing to ack stays silent.
	ackGap = 200 * time.Millisecond
)

// Replica is a client's copy of the world, for one connection. Times are on the client's own clock.
type Replica struct {
	line    Line
	observe Observer

	welcome  Welcome
	settings *Settings
	joinedAt time.Duration
	origin   time.Duration // added to the client's time, it gives input stamps when clocks are not synchronised

	// Each epoch starts these afresh.
	near    landmarks
	stream  streamState
	inbox   *inbox
	decoder *motion.Decoder

	entities  entities
	shots     shots
	clock     clock
	predictor predictor
	controls  world.Input
	flying    bool // inputs are being issued
	picture   picture
	newestAt  time.Duration // when the update of near.tick arrived
	stateTick world.Tick    // of the newest that was not bare
	applied   int64
	shipTick  world.Tick // of the message that confirmed the ship

	wanted     optional[Requested] // a snapshot is needed
	asked      bool
	unproven   optional[Resynced] // the last snapshot, until it is known to have helped
	awaited    optional[worldSum] // its health is compared once the stream has caught up
	healthSums int64              // compared so far
	mayAskAt   time.Duration
	drilled    bool
	uplinkedAt time.Duration
	uplinkTick world.Tick
	ackOwed    bool
	downLoss   Loss // of earlier epochs
	tickTime   time.Duration
	echoed     echoed
	err        error

	coder    wire.Coder
	message  Message
	upstream upstream
	received Received
	uplinked Uplinked
	issued   Issued
	offered  Offered
}

// NewReplica returns a replica that waits for its first snapshot.
func NewReplica(line Line, observe Observer) *Replica {
	r := &Replica{line: line, observe: observe}
	r.settings, r.received, r.predictor.fire = &r.welcome.Settings, Received{Message: &r.message, Replica: r}, r.fireGhosts
	return r
}

// Ready reports whether the first snapshot has come. Until then only the Receive methods do anything.
func (r *Replica) Ready() bool { return r.near.epoch > 0 }

// Welcome returns what the host said of the client's place.
func (r *Replica) Welcome() Welcome { return r.welcome }

// Blocked returns how long the link has refused the client's datagrams, or 0.
func (r *Replica) Blocked(now time.Duration) time.Duration {
	if r.offered.Tick == 0 || r.offered.Bytes > 0 {
		return 0
	}
	return now - r.uplinkedAt
}

// Applied counts the messages that have brought news.
func (r *Replica) Applied() int64 { return r.applied }

// Steer changes the controls. They show in the next view, and go out with the next input.
func (r *Replica) Steer(intent world.Intent) { r.controls = r.controls.With(intent) }

func (r *Replica) isPlayer() bool { return r.welcome.Seat != world.NoSeat }

// inputOffset, added to the client's time, gives the moment that an input is for.
func (r *Replica) inputOffset() time.Duration {
	switch {
	case !r.settings.ClockSync:
		return r.origin
	case r.isPlayer():
		return r.clock.lead.value
	default:
		return r.clock.offset.value
	}
}

// InputMoment returns the stamp, with a fraction, of an input made now.
func (r *Replica) InputMoment(now time.Duration) world.Moment {
	r.clock.advance(now)
	return world.Clock.MomentAt(now + r.inputOffset())
}

// Deadline returns when to call Advance next.
func (r *Replica) Deadline() time.Duration {
	// A slewing clock may leave the tick a little short at the time worked out here.
	const slack = 50 * time.Microsecond
	return min(world.Clock.Time(r.uplinkTick+1)-r.inputOffset()+slack, r.clock.slewedAt+2*world.Clock.Time(1))
}

// Advance sends the input and the acks that are due, and a request if a snapshot is needed.
// It fails, for good, if an input has a value that the wire cannot hold.
func (r *Replica) Advance(now time.Duration) error {
	r.advance(now)
	return r.err
}

func (r *Replica) advance(now time.Duration) {
	if !r.Ready() {
		return
	}
	r.request(now)
	r.clock.advance(now)
	tick := world.Clock.TickAt(max(0, now+r.inputOffset()))
	if tick < r.uplinkTick-1 {
		r.predictor.withdraw(tick - 1)
	} else if tick <= r.uplinkTick {
		return
	}
	r.uplinkTick = tick

	steering := r.isPlayer() && (r.clock.ready() || !r.settings.ClockSync)
	if steering {
		r.issueInput(tick, now+r.inputOffset()-world.Clock.Time(tick))
	} else if !r.ackOwed && r.clock.ready() && now < r.uplinkedAt+ackGap {
		return
	}
	r.offered = Offered{Tick: tick, Bytes: r.line.Budget(world.Clock.Time(1))}
	r.observe(&r.offered)
	if r.offered.Bytes == 0 {
		// The next datagram repeats this input, and the lead grows to cover its wait.
		r.clock.woke(min(stepLimit, now-r.uplinkedAt))
		return
	}
	r.uplink(now, steering)
}

func (r *Replica) uplink(now time.Duration, withInputs bool) {
	u, p := &r.upstream, &r.predictor
	u.number, u.stamp, u.epoch, u.inputs = u.number+1, stampOf(now), r.near.epoch, u.inputs[:0]
	for t := max(p.confirmed, p.issued-MaxRepeats) + 1; withInputs && t <= p.issued; t++ {
		u.inputs, u.newest = append(u.inputs, p.inputs[ringIndex(t)]), t
	}
	r.inbox.fill(&u.ack)
	u.code(r.coder.Write())
	r.uplinkedAt, r.ackOwed = now, false
	r.seal(KindInput, r.uplinkTick, r.line.SendDatagram)
}

// issueInput makes the controls the input of a tick, whose time came a while ago.
func (r *Replica) issueInput(tick world.Tick, late time.Duration) {
	switch p := &r.predictor; {
	case tick <= p.confirmed && p.issued == p.confirmed:
		// So late that the host's word on the tick came first. The next tick is the first that can still be had.
		r.issue(p.issued+1, r.controls, late)
	case tick <= p.issued:
	case !r.flying:
		// The clock has only just become ready, somewhere within the tick: too late for anything new.
		r.issue(tick, p.inputs[ringIndex(p.issued)], 0)
	default:
		r.issue(tick, r.controls, late)
	}
	r.flying = true
}

func (r *Replica) issue(stamp world.Tick, in world.Input, late time.Duration) {
	r.clock.woke(late)
	r.issued = Issued{stamp, in, late}
	r.observe(&r.issued)
	r.predictor.issue(stamp, in)
}

// need notes that only a snapshot will do. One request is outstanding at a time.
func (r *Replica) need(cause Cause, entity world.EntityID) {
	r.unproven.present = false
	if !r.wanted.present {
		r.wanted = some(Requested{r.message.Tick, cause, entity})
	}
}

// passed notes that a check has held. A fault that a snapshot did not cure shows again within a second.
func (r *Replica) passed(check Cause) {
	if last := &r.unproven.value; r.unproven.present && last.Cause == check && r.message.Tick >= last.AppliedAt+world.Second {
		r.unproven.present = false
		r.observe(&Healed{*last})
	}
}

func (r *Replica) request(now time.Duration) {
	if !r.wanted.present || r.asked || now < r.mayAskAt {
		return
	}
	r.asked, r.mayAskAt = true, now+requestGap
	r.observe(&r.wanted.value)
	(&request{r.near.epoch, r.wanted.value.Cause}).code(r.coder.Write())
	r.seal(KindRequest, r.near.tick, r.line.Send)
}

func (r *Replica) seal(kind Kind, tick world.Tick, send func([]byte)) {
	if err := r.coder.Unfit(); err != nil && r.err == nil {
		r.err = fmt.Errorf("the input of tick %d cannot be sent: %w", tick, err)
	}
	if r.err != nil {
		return
	}
	b := r.coder.Writer.Bytes()
	r.uplinked = Uplinked{kind, tick, len(b), r.upstream.number}
	r.observe(&r.uplinked)
	send(b)
}

func (r *Replica) report(fate Fate, late time.Duration) {
	if r.received.Fate, r.received.Late = fate, late; fate.Used() && !r.message.Bare {
		r.applied++
	}
	r.observe(&r.received)
}
