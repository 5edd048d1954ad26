package host

import "time"

// Limits bounds a host. Smoke tests have a quota of their own, so they never take a player's place.
type Limits struct {
	Players, SmokeTests Quota
	Watchers            int           // in a room
	MaxSmokeTest        time.Duration // the longest smoke test; 0 is for ever
}

// trialGrace is how much longer than MaxSmokeTest a room may last: a test's time runs from when its last bot is in.
const trialGrace = 30 * time.Second

// Quota bounds one class of rooms, or says how much of that is used.
type Quota struct {
	Rooms   int
	Clients int // held seats included
	// Load is the sum, over clients, of the entities in their rooms. That is what a tick's work grows with.
	Load int
}

// DefaultLimits is about what one core can step in a tick's 22 ms, with both quotas full.
func DefaultLimits() Limits {
	quota := Quota{Rooms: 256, Clients: 512, Load: 30_000}
	return Limits{Players: quota, SmokeTests: quota, Watchers: 8, MaxSmokeTest: 10 * time.Minute}
}

// Usage returns how much of each quota is taken.
func (h *Host) Usage() (players, trials Quota) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.used(false), h.used(true)
}

func (h *Host) used(trial bool) (used Quota) {
	for _, r := range h.rooms {
		if r.game.SmokeTest == trial {
			used.Rooms++
			used.Clients += len(r.places)
			used.Load += len(r.places) * r.crowd
		}
	}
	return used
}
