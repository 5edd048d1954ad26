package budget

import "time"

const (
	// calmAfter is how long a path must go without a long queue for its capacity to be trusted.
	calmAfter = 1500 * time.Millisecond
	// trustFor is how long trust outlasts the calm. A spike is over by then,
	// while a path that has become narrower is not yet calm again.
	trustFor = 2 * time.Second
	// trustDecay is how slowly trust follows a falling capacity, so that the onset of a spike costs little of it.
	trustDecay = 4 * time.Second
	// spikeShare is the least part of its rate that a path shows in a spike, when it lets go what it has held.
	spikeShare = 0.5
)

// trust remembers what a path carried while it was calm.
//
// While packets are held up, a spike looks much like a path that has become narrow. So the
// capacity falls for both, and then goes back to the trusted rate to see which it was.
type trust struct {
	rate        float64
	troubledFor time.Duration // since the path was last calm
	peak        float64       // the most delivered through a long queue in that time
}

// afterSpike is the rate to go back to while the trouble is so new that it may have been a spike, and otherwise 0.
func (t *trust) afterSpike() float64 {
	if t.troubledFor > trustFor {
		return 0
	}
	return min(t.rate, t.peak/spikeShare)
}

func (t *trust) observe(elapsed time.Duration, q *queue, capacity, delivered float64) {
	t.troubledFor = lasted(q.calmFor < calmAfter, t.troubledFor+elapsed)
	switch {
	case t.troubledFor == 0:
		faded := t.rate * trustDecay.Seconds() / (trustDecay + elapsed).Seconds()
		t.rate = max(capacity, faded, min(t.rate, startRate))
		t.peak = 0
	case q.long() && t.troubledFor > trustFor:
		t.rate = 0
	case q.long():
		t.peak = max(t.peak, delivered)
	}
}
