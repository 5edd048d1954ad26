package server

import "time"

// DrainFor admits nobody new, and returns when the last room has closed, the time is up, or hurry is closed.
// It returns the error of a part that fails meanwhile.
func (s *Server) DrainFor(hurry <-chan struct{}, limit time.Duration) error {
	if limit == 0 {
		return nil
	}
	drained, log := s.Drain(), &s.config.Log
	stats := s.Stats()
	log.Info().Int("rooms", stats.Rooms+stats.SmokeTestRooms).Stringer("at_most", limit).Msg("draining")
	select {
	case <-drained:
		return nil
	case <-time.After(limit):
	case <-hurry:
	case err := <-s.Failed():
		return err
	}
	stats = s.Stats()
	log.Warn().Int("rooms", stats.Rooms+stats.SmokeTestRooms).Msg("the drain is over, and ends the games that are left")
	return nil
}
