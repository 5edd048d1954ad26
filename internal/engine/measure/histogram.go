package measure

import "math"

// A bucket is the top bits of a float32: 64 to each doubling, from 2^-10 to 2^30.
const (
	bucketShift = 17
	firstBucket = (127 - 10) << (23 - bucketShift)
	buckets     = 40 << (23 - bucketShift)
)

// Histogram keeps a mean, and quantiles to within 1%, in constant memory. Its zero value is ready.
type Histogram struct {
	counts [buckets]uint32
	Mean
}

// Add counts a value, which is not negative.
func (h *Histogram) Add(v float64) {
	h.counts[max(0, min(buckets-1, int(math.Float32bits(float32(v))>>bucketShift)-firstBucket))]++
	h.Mean.Add(v)
}

// Quantile returns the value that the given share of all are not above.
func (h *Histogram) Quantile(share float64) float64 {
	left := share * h.count
	for i, n := range h.counts {
		left -= float64(n)
		if left <= 0 && i == 0 {
			return 0
		}
		if left <= 0 {
			return float64(math.Float32frombits(uint32(i+firstBucket)<<bucketShift | 1<<(bucketShift-1)))
		}
	}
	return 0
}

func (h *Histogram) merge(other *Histogram) {
	for i, n := range other.counts {
		h.counts[i] += n
	}
	h.Mean.merge(other.Mean)
}

// Mean is a sum and what to divide it by.
type Mean struct{ sum, count float64 }

// Add counts a value in.
func (m *Mean) Add(v float64) {
	m.sum += v
	m.count++
}

func (m *Mean) merge(other Mean) { m.sum, m.count = m.sum+other.sum, m.count+other.count }
