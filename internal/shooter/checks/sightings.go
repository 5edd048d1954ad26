package checks

import (
	"slices"

	"ghostfire/world"
)

const (
	// sightingRing is the size of the rings that are indexed by volley ID. Far fewer volleys are alive at one time.
	sightingRing = 1024
	// hitWait is how long a hit waits to be counted. By then every earlier frame's input has taken effect.
	hitWait = 3 * world.Second
)

// sightings counts the hits on a player's ship by volleys that no frame showed in time to dodge.
type sightings struct {
	shown   [sightingRing]world.VolleyID
	waiting [][]world.VolleyID // for each frame whose input has not taken effect yet, the volleys that first appeared in that frame
	seen    [sightingRing]sighting
	hits    []hit
	unseen  int // the count of unseen hits that have already left hits
}

// sighting is the earliest time on the host at which the player's reaction to a volley could take effect.
type sighting struct {
	volley world.VolleyID
	at     world.FracTick
}

// observeView records the enemy volleys that first appear in a rendered frame. A volley counts only once it is drawn
// where the host has it.
func (s *sightings) observeView(view *world.View, room *Room) {
	var appeared []world.VolleyID
	see := func(id world.VolleyID) {
		shown := &s.shown[id%sightingRing]
		if *shown == id {
			return
		}
		if v := room.volley(id); v != nil && v.drawnIn(view) {
			*shown = id
			appeared = append(appeared, id)
		}
	}
	for i := range view.Bullets {
		if b := &view.Bullets[i]; b.Seat == world.NoSeat {
			see(b.Volley)
		}
	}
	for i := range view.WindUps {
		see(view.WindUps[i].Volley)
	}
	for i := range view.Beams {
		see(view.Beams[i].Volley)
	}
	s.waiting = append(s.waiting, appeared)
}

// inputApplied records that the input from the oldest waiting frame took effect on the host at the given time.
func (s *sightings) inputApplied(at world.FracTick) {
	for _, id := range s.waiting[0] {
		s.seen[id%sightingRing] = sighting{id, at}
	}
	s.waiting = slices.Delete(s.waiting, 0, 1)
}

// stepped records the frame's hits on the player's ship, and counts the hits that have waited for hitWait.
func (s *sightings) stepped(f *world.Frame, seat world.Seat) {
	s.hits = appendHits(s.hits, f, seat)
	for ; len(s.hits) > 0 && s.hits[0].tick+hitWait < f.Tick; s.hits = s.hits[1:] {
		s.unseen += s.countUnseen(s.hits[:1])
	}
}

// countUnseen returns how many of the hits happened before the player could react to their volleys.
func (s *sightings) countUnseen(hits []hit) (unseen int) {
	for _, h := range hits {
		if seen := s.seen[h.volley%sightingRing]; seen.volley != h.volley || seen.at >= world.FracTick(h.tick) {
			unseen++
		}
	}
	return unseen
}

// total returns the number of unseen hits so far.
func (s *sightings) total() int { return s.unseen + s.countUnseen(s.hits) }
