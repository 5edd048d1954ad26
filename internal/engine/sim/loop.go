package sim

import "time"

// loop is the event loop. It runs events in order of virtual time, and events with equal times in the order in which
// they were scheduled.
type loop struct {
	now time.Duration
	// events is sorted with the next event last. Few are pending and most are due soon, so this is faster than a heap.
	events []event
}

type event struct {
	at  time.Duration
	run func()
}

// at schedules a function for the given time, or for now if that time has passed.
func (l *loop) at(when time.Duration, run func()) {
	when = max(when, l.now)
	l.events = append(l.events, event{})
	i := len(l.events) - 1
	for ; i > 0 && l.events[i-1].at <= when; i-- {
		l.events[i] = l.events[i-1]
	}
	l.events[i] = event{when, run}
}

// runUntil runs all events up to and including the given time, and advances the clock to that time.
func (l *loop) runUntil(until time.Duration) {
	for len(l.events) > 0 {
		// The events are sorted with the earliest last.
		last := len(l.events) - 1
		next := l.events[last]
		if next.at > until {
			break
		}
		l.events = l.events[:last]
		l.now = next.at
		next.run()
	}
	l.now = until
}

// timer calls fire when it is due. It is reset far more often than it fires, so postponing it schedules no new event.
type timer struct {
	loop        *loop
	fire        func()
	due         time.Duration // 0 while the timer is stopped
	scheduledAt time.Duration // the time of the timer's earliest event in the loop, or 0 if there is none
}

// set starts the timer, or moves it to a new time.
func (t *timer) set(due time.Duration) {
	t.due = max(due, t.loop.now)
	if t.scheduledAt == 0 || t.due < t.scheduledAt {
		t.scheduledAt = t.due
		t.loop.at(t.due, t.wake)
	}
}

// stop cancels the timer. Its event stays in the loop, and does nothing.
func (t *timer) stop() { t.due = 0 }

// wake is the timer's event in the loop. It fires the timer, or schedules another event if the timer was postponed.
func (t *timer) wake() {
	if t.scheduledAt != t.loop.now {
		return // this event is stale: the timer was moved to an earlier time
	}
	t.scheduledAt = 0
	switch {
	case t.due > t.loop.now:
		t.set(t.due)
	case t.due > 0:
		t.due = 0
		t.fire()
	}
}

// process is one run of a host's or a client's program. It can be frozen, and it can be killed.
type process struct {
	loop        *loop
	frozenUntil time.Duration
	waiting     []func() // what happened while it was frozen, in order
	killed      bool
	endpoints   []*endpoint // of its connections
}

// kill ends the process. Its connections go silent, and their peers are not told.
func (p *process) kill() {
	p.killed = true
	p.waiting = nil
	for _, e := range p.endpoints {
		e.closed = true
	}
}

// freeze stalls the process for the given time. It never shortens a stall that is in progress.
func (p *process) freeze(length time.Duration) {
	p.frozenUntil = max(p.frozenUntil, p.loop.now+length)
	p.loop.at(p.frozenUntil, p.thaw)
}

// frozen reports whether the process is stalled, or is still catching up after a stall.
func (p *process) frozen() bool { return p.loop.now < p.frozenUntil || len(p.waiting) > 0 }

// do runs f now, or when the process thaws. A process that has been killed runs nothing.
func (p *process) do(f func()) {
	switch {
	case p.killed:
	case p.frozen():
		p.waiting = append(p.waiting, f)
	default:
		f()
	}
}

// thaw runs the functions that were queued during a stall, if the stall is over.
func (p *process) thaw() {
	for len(p.waiting) > 0 && p.loop.now >= p.frozenUntil {
		next := p.waiting[0]
		p.waiting = p.waiting[1:]
		next()
	}
}

// datagramReceiver returns a connection's onDatagram function, which calls receive. While the process is frozen, it
// buffers up to maxQueuedDatagrams and drops the rest.
func (p *process) datagramReceiver(receive func(arrivedAt time.Duration, b []byte)) func([]byte) {
	queued := 0
	return func(b []byte) {
		arrivedAt := p.loop.now
		if !p.frozen() {
			receive(arrivedAt, b)
		} else if queued < maxQueuedDatagrams {
			queued++
			p.do(func() {
				queued--
				receive(arrivedAt, b)
			})
		}
	}
}
