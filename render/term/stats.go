package term

import "time"

// Stats describes the leg from this process to the player's eyes.
type Stats struct {
	RoundTrip       time.Duration // 0 for a terminal that has never answered
	FramesPerSecond float64
	BytesPerSecond  float64
}

// counter counts frames and bytes, a second at a time.
type counter struct {
	since         time.Time
	frames, bytes int
	last          Stats
}

func (m *counter) count(bytes int) {
	m.frames++
	m.bytes += bytes
}

func (m *counter) stats(now time.Time, roundTrip time.Duration) Stats {
	if seconds := now.Sub(m.since).Seconds(); seconds >= 1 {
		*m = counter{since: now, last: Stats{roundTrip, float64(m.frames) / seconds, float64(m.bytes) / seconds}}
	}
	return m.last
}
