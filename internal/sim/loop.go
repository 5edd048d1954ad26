package sim

import (
	"container/heap"
	"time"
)

// loop is virtual time: it runs events in order, and those of one instant in the order that they were set.
type loop struct {
	now    time.Duration
	events eventHeap
	set    uint64
	spare  []*event
}

type event struct {
	at    time.Duration
	order uint64
	run   func()
}

func (l *loop) at(when time.Duration, run func()) {
	var e *event
	if last := len(l.spare) - 1; last >= 0 {
		e, l.spare = l.spare[last], l.spare[:last]
	} else {
		e = &event{}
	}
	l.set++
	*e = event{max(when, l.now), l.set, run}
	heap.Push(&l.events, e)
}

func (l *loop) runUntil(end time.Duration) {
	for len(l.events) > 0 && l.events[0].at <= end {
		e := heap.Pop(&l.events).(*event)
		run := e.run
		l.now, l.spare = e.at, append(l.spare, e)
		run()
	}
	l.now = end
}

type eventHeap []*event

func (h eventHeap) Len() int      { return len(h) }
func (h eventHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h eventHeap) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].order < h[j].order
}
func (h *eventHeap) Push(e any) { *h = append(*h, e.(*event)) }
func (h *eventHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
