package transport

import (
	"net"
	"slices"
	"sort"
	"sync"
	"time"
)

// maxDelayed bounds a delay line; later packets are dropped.
const maxDelayed = 1 << 15

type packet struct {
	bytes []byte
	peer  net.Addr
	due   time.Time
}

// delayLine delivers each packet when it is due. Packets that are due together
// keep their order, which a timer for each would not promise.
type delayLine struct {
	deliver func(packet)
	timer   *time.Timer // set for the first packet
	stop    chan struct{}
	stopped chan struct{}

	mu      sync.Mutex
	packets []packet // sorted by due
}

func newDelayLine(deliver func(packet)) *delayLine {
	d := &delayLine{deliver: deliver, timer: time.NewTimer(0), stop: make(chan struct{}, 1), stopped: make(chan struct{})}
	go d.run()
	return d
}

func (d *delayLine) add(p packet) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.packets) >= maxDelayed {
		return
	}
	place := sort.Search(len(d.packets), func(i int) bool { return d.packets[i].due.After(p.due) })
	d.packets = slices.Insert(d.packets, place, p)
	if place == 0 {
		d.timer.Reset(time.Until(p.due))
	}
}

func (d *delayLine) run() {
	defer close(d.stopped)
	for {
		select {
		case <-d.timer.C:
			d.deliverDue()
		case <-d.stop:
			d.deliverDue()
			return
		}
	}
}

func (d *delayLine) deliverDue() {
	for p, ok := d.takeDue(); ok; p, ok = d.takeDue() {
		d.deliver(p)
	}
}

func (d *delayLine) takeDue() (p packet, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.packets) == 0 {
		return packet{}, false
	}
	if wait := time.Until(d.packets[0].due); wait > 0 {
		d.timer.Reset(wait)
		return packet{}, false
	}
	p, d.packets[0] = d.packets[0], packet{}
	d.packets = d.packets[1:]
	return p, true
}

// flush closes the line once its last packet is due, or after limit.
func (d *delayLine) flush(limit time.Duration) {
	var wait time.Duration
	d.mu.Lock()
	if len(d.packets) > 0 {
		wait = time.Until(d.packets[len(d.packets)-1].due)
	}
	d.mu.Unlock()
	time.Sleep(min(wait, limit))
	d.close()
}

// close delivers what is due and drops the rest. It may be called again.
func (d *delayLine) close() {
	select {
	case d.stop <- struct{}{}:
	default:
	}
	<-d.stopped
}
