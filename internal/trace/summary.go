package trace

import (
	"fmt"
	"math"
	"strings"

	"ghostfire/internal/text"
	"ghostfire/world"
)

// Summary says how a file was understood, so that a user can see a wrong column, rate or unit.
type Summary struct {
	Columns       map[string]string `json:"columns"` // from each role to its column's title
	Unread        []string          `json:"unread_columns,omitempty"`
	TickRate      float64           `json:"tick_rate_hz,omitempty"` // 0 if the file has times
	SampleRate    float64           `json:"sample_rate_hz"`         // from the median time between two samples of an id
	Scale         float64           `json:"scale"`
	Seconds       float64           `json:"duration_s"`
	IDs           int               `json:"ids"`
	Width         float64           `json:"width_px"`
	Height        float64           `json:"height_px"`
	Speed         float64           `json:"speed_px_per_s"` // the median over the steps that move
	Dropped       int               `json:"dropped_samples"`
	TruncatedLine int               `json:"cut_line,omitempty"`
}

const (
	// speedSamples is roughly how many steps are used for the median speed.
	speedSamples = 100_000
	// shownTitles and shownTitleBytes keep a heading short.
	shownTitles, shownTitleBytes = 8, 40
)

// finishSummary fills in the figures of t.summary that need the finished trace.
func (t *table) finishSummary(trace *Trace) {
	s := &t.summary
	s.Seconds = trace.Duration().Seconds()
	s.IDs = len(trace.names)
	s.Width, s.Height = t.high.X-t.low.X, t.high.Y-t.low.Y
	s.Speed = typicalSpeed(trace.spans, t.rows)
	s.Columns, s.Unread = t.describeColumns()
	if t.interval > 0 {
		s.SampleRate = world.TickRate / float64(t.interval)
	}
}

// typicalSpeed returns the median speed between consecutive samples, in pixels a second, ignoring entities at rest.
// In a file with many rows it looks at only about speedSamples evenly spaced steps.
func typicalSpeed(spans []lifespan, rows int) float64 {
	var speeds []float64
	stride := rows/speedSamples + 1
	for _, span := range spans {
		for i := 0; i+1 < len(span.samples); i += stride {
			if speed := span.velocityAfter(i).Len() * world.TickRate; speed > 0 && !math.IsInf(speed, 0) {
				speeds = append(speeds, speed)
			}
		}
	}
	return median(speeds)
}

// String returns the lines for a report's heading.
func (s Summary) String() string {
	var pairs, unread []string
	for _, role := range roles {
		if title, read := s.Columns[role.name]; read {
			pairs = append(pairs, role.name+"="+text.Cut(title, shownTitleBytes))
		}
	}
	for _, title := range s.Unread {
		unread = append(unread, text.Cut(title, shownTitleBytes))
	}
	columns := "columns " + strings.Join(pairs, ",")
	if s.TickRate > 0 {
		columns += fmt.Sprintf("; %.6g ticks a second", s.TickRate)
	}
	if s.Scale != 1 {
		columns += fmt.Sprintf("; %.6g px a unit", s.Scale)
	}
	if len(unread) > 0 {
		columns += "; not read: " + text.List(unread, shownTitles)
	}
	lines := []string{text.Plain(columns), fmt.Sprintf("%d ids sampled at %.4g Hz for %.5g s, within %.0f x %.0f px, typically at %.0f px/s",
		s.IDs, s.SampleRate, s.Seconds, s.Width, s.Height, s.Speed)}
	if s.Dropped > 0 {
		lines = append(lines, fmt.Sprintf("dropped samples, in rows without a position: %d", s.Dropped))
	}
	if s.TruncatedLine > 0 {
		lines = append(lines, fmt.Sprintf("the last line, %d, is cut short, and was left out", s.TruncatedLine))
	}
	return strings.Join(lines, "\n")
}
