package budget

import "time"

// RoundTrips separates the two things that lengthen a round trip. A queue
// delays every packet, so it raises the fastest of the last few samples. Jitter
// makes neighbouring samples differ.
type RoundTrips struct {
	recent [4]time.Duration // a ring
	count  int
	jitter time.Duration
}

// Add takes a new sample.
func (r *RoundTrips) Add(sample time.Duration) {
	if r.count >= 2 {
		last, before := r.recent[(r.count-1)%len(r.recent)], r.recent[(r.count-2)%len(r.recent)]
		// A stall yields one huge sample, which must not pass for jitter.
		step := min((sample-2*last+before).Abs()/2, min(sample, last, before)/2+10*time.Millisecond)
		r.jitter += (step - r.jitter) / time.Duration(min(r.count-1, 16))
	}
	r.recent[r.count%len(r.recent)] = sample
	r.count++
}

// Jitter returns the mean step between samples, less their trend.
func (r *RoundTrips) Jitter() time.Duration { return r.jitter }

// Fastest returns the least of the recent samples, or zero before the first.
func (r *RoundTrips) Fastest() time.Duration {
	least := r.recent[0]
	for _, sample := range r.recent[:min(r.count, len(r.recent))] {
		least = min(least, sample)
	}
	return least
}
