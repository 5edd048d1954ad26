package render

import "time"

// terminalFigures describes the leg from this process to the player's eyes.
type terminalFigures struct {
	roundTrip       time.Duration // 0 for a terminal that has never answered
	framesPerSecond float64
	bytesPerSecond  float64
}

// meter measures frames and bytes, a second at a time.
type meter struct {
	since         time.Time
	frames, bytes int
	last          terminalFigures
}

func (m *meter) count(bytes int) {
	m.frames++
	m.bytes += bytes
}

func (m *meter) figures(now time.Time, roundTrip time.Duration) terminalFigures {
	if seconds := now.Sub(m.since).Seconds(); seconds >= 1 {
		*m = meter{since: now, last: terminalFigures{roundTrip, float64(m.frames) / seconds, float64(m.bytes) / seconds}}
	}
	return m.last
}
