package budget

import "time"

const (
	// forgetAfter is how long after a queue the path is probed as if it had had none.
	// Without it, one hiccup would hold a quiet sender's bursts back for good.
	forgetAfter = time.Second

	// Until it shows a queue, a path is taken to carry rampGain times what it delivers.
	rampGain = 1.5
	// wideRate is what a new path must be sure to carry for that. On a narrower one the
	// overshoot takes long to drain, so it must show that it has become wide by staying empty.
	wideRate = 8000
)

// capacity estimates what a path carries.
type capacity struct {
	rate          float64 // the most delivered since a queue was last seen
	delivered     float64 // the rate at which bytes settle, smoothed
	trust         trust
	wide, ramping bool
}

// begin takes the rate that a new path is sure to carry.
func (c *capacity) begin(rate float64) {
	c.rate = max(c.rate, rate)
	c.wide = rate >= wideRate
	c.ramping = c.wide
}

// estimate is the rate to steer by.
func (c *capacity) estimate() float64 {
	if c.ramping {
		return max(c.rate, rampGain*c.delivered)
	}
	return c.rate
}

// measure takes the bytes that have settled in some time.
func (c *capacity) measure(bytes int64, elapsed time.Duration, path Path) {
	memory := max(path.SmoothedRTT, steerTime)
	c.delivered += (float64(bytes) - c.delivered*elapsed.Seconds()) / (memory + elapsed).Seconds()
}

func (c *capacity) update(elapsed time.Duration, q *queue, path Path) {
	c.trust.observe(elapsed, q, c.rate, c.delivered)
	if q.stands() {
		c.rate = c.delivered
		c.ramping = false
		return
	}
	c.rate = max(c.rate, c.delivered, c.trust.afterSpike()) // a sender with little to say keeps what it had
	if q.clearFor > forgetAfter+path.SmoothedRTT {
		c.rate = max(c.rate, c.trust.rate)
		c.ramping = c.wide || q.emptyFor > forgetAfter
	}
}
