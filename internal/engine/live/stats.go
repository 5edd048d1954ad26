package live

import (
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
)

// TickStats is how the ticks of all rooms have gone.
type TickStats struct {
	TickTimes measure.Histogram // in milliseconds
	LateTicks int               // that ended after the next was due
}

// Report adds the figures to a run's.
func (s *TickStats) Report(metrics measure.Metrics) {
	s.TickTimes.ReportP99(metrics, measure.TickTime)
	metrics[measure.LateTicks] = float64(s.LateTicks)
}

// HostStats is how a host is doing.
type HostStats struct {
	host.Counts
	TickStats
	Limits                      host.Limits
	PlayersUsed, SmokeTestsUsed host.Quota
	// Overdue is how long ago the slowest room of players should have ticked, or 0. Tests give way, so they do not count.
	Overdue time.Duration
	// Refusal says why a new player would be turned away. It is empty if there is a seat.
	Refusal  string
	Draining bool
}

// Stats returns the figures so far.
func (h *Host) Stats() *HostStats {
	stats := &HostStats{Counts: h.core.Counts(), Limits: h.config.Host.Limits, Refusal: h.core.Refusal(), Draining: h.core.Draining()}
	stats.PlayersUsed, stats.SmokeTestsUsed = h.core.Usage()
	h.mu.Lock()
	defer h.mu.Unlock()
	stats.TickStats = h.ticks
	now := h.config.Clock()
	for core, r := range h.rooms {
		if !core.Source().SmokeTest {
			stats.Overdue = max(stats.Overdue, now-r.nextTick)
		}
	}
	return stats
}
