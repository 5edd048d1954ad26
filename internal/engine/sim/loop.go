package sim

import "time"

// loop is virtual time: it runs events in order, and those of one instant in the order that they were set.
type loop struct {
	now time.Duration
	// events is sorted, the next one last. Few are pending and most are due soon, so this beats a heap.
	events []event
}

type event struct {
	at  time.Duration
	run func()
}

func (l *loop) at(when time.Duration, run func()) {
	when = max(when, l.now)
	l.events = append(l.events, event{})
	i := len(l.events) - 1
	for ; i > 0 && l.events[i-1].at <= when; i-- {
		l.events[i] = l.events[i-1]
	}
	l.events[i] = event{when, run}
}

func (l *loop) runUntil(end time.Duration) {
	for len(l.events) > 0 {
		last := len(l.events) - 1
		next := l.events[last]
		if next.at > end {
			break
		}
		l.events = l.events[:last]
		l.now = next.at
		next.run()
	}
	l.now = end
}

// alarm is a timer that is moved far more often than it rings. Putting it off costs no event.
type alarm struct {
	loop  *loop
	ring  func()
	due   time.Duration // 0 while it is off
	check time.Duration // when its earliest event runs; 0 for none
}

func (a *alarm) set(due time.Duration) {
	a.due = max(due, a.loop.now)
	if a.check == 0 || a.due < a.check {
		a.check = a.due
		a.loop.at(a.due, a.wake)
	}
}

func (a *alarm) stop() { a.due = 0 }

func (a *alarm) wake() {
	if a.check != a.loop.now {
		return // an earlier event has replaced this one
	}
	a.check = 0
	switch {
	case a.due > a.loop.now:
		a.set(a.due)
	case a.due > 0:
		a.due = 0
		a.ring()
	}
}

// process is a program that can be frozen. What happens to it meanwhile waits, and keeps its order.
type process struct {
	loop        *loop
	frozenUntil time.Duration
	waiting     []func()
}

// freeze never shortens a stall that is going on.
func (p *process) freeze(length time.Duration) {
	p.frozenUntil = max(p.frozenUntil, p.loop.now+length)
	p.loop.at(p.frozenUntil, p.thaw)
}

func (p *process) frozen() bool { return p.loop.now < p.frozenUntil || len(p.waiting) > 0 }

// do runs f now, or when the process wakes.
func (p *process) do(f func()) {
	if p.frozen() {
		p.waiting = append(p.waiting, f)
	} else {
		f()
	}
}

func (p *process) thaw() {
	for len(p.waiting) > 0 && p.loop.now >= p.frozenUntil {
		next := p.waiting[0]
		p.waiting = p.waiting[1:]
		next()
	}
}
