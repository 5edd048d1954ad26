package server

import (
	"github.com/prometheus/client_golang/prometheus"

	"ghostfire/internal/server/sshgate"
)

// addMetrics gives the monitor the figures that no event of the host tells of.
func (s *Server) addMetrics() {
	m := s.Monitor
	guests := func() int { return s.SSHStats().Guests }
	m.Gauge("ssh_guests", "SSH guests who are playing or watching.", nil, guests)
	m.Limit("guests", s.SSHStats().MaxGuests, guests)
	m.CountOf("ssh_logins", "SSH guests who were let in.", nil, func() int64 { return s.SSHStats().GuestsEver })
	for _, reason := range sshgate.Refusals() {
		m.CountOf("ssh_refusals", "SSH connections that got no game.", prometheus.Labels{"reason": string(reason)},
			func() int64 { return s.SSHStats().Refusals[reason] })
	}

	const dropped, failed = "Lines dropped because an output was too slow.", "Writes to an output that failed."
	m.CountOf("output_failures", failed, prometheus.Labels{"output": "scores"}, s.Scores.Failures)
	losses := s.config.Losses
	if losses == nil {
		return
	}
	log, recording := prometheus.Labels{"output": "log"}, prometheus.Labels{"output": "recording"}
	m.CountOf("output_dropped_lines", dropped, log, func() int64 { return losses().DroppedLogLines })
	m.CountOf("output_dropped_lines", dropped, recording, func() int64 { return losses().DroppedRecordingLines })
	m.CountOf("output_failures", failed, log, func() int64 { return losses().FailedLogWrites })
	m.CountOf("output_failures", failed, recording, func() int64 {
		if losses().RecordingFailed {
			return 1
		}
		return 0
	})
}
