package checks

import (
	"slices"

	"ghostfire/world"
)

const (
	// sightingRing holds far more volleys than are alive at one time.
	sightingRing = 1024
	// hitWait is longer than any frame waits to learn when its input took effect.
	hitWait = 3 * world.Second
)

// sightings counts the hits on a player's ship by volleys that no frame showed in time to dodge.
type sightings struct {
	shown   [sightingRing]world.VolleyID
	waiting [][]world.VolleyID // for each frame whose input has yet to take effect, the volleys that it was the first to show
	seen    [sightingRing]sighting
	hits    []hit
	unseen  int // of the hits before those
}

type sighting struct {
	volley world.VolleyID
	at     world.FracTick
}

// observeView takes a frame. A volley is seen only once it is drawn where the host has it.
func (s *sightings) observeView(view *world.View, room *Room) {
	var news []world.VolleyID
	see := func(id world.VolleyID) {
		shown := &s.shown[id%sightingRing]
		if *shown == id {
			return
		}
		if v := room.volley(id); v != nil && v.drawnIn(view) {
			*shown = id
			news = append(news, id)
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
	s.waiting = append(s.waiting, news)
}

func (s *sightings) inputApplied(moment world.FracTick) {
	for _, id := range s.waiting[0] {
		s.seen[id%sightingRing] = sighting{id, moment}
	}
	s.waiting = slices.Delete(s.waiting, 0, 1)
}

func (s *sightings) stepped(f *world.Frame, seat world.Seat) {
	s.hits = appendHits(s.hits, f, seat)
	for ; len(s.hits) > 0 && s.hits[0].tick+hitWait < f.Tick; s.hits = s.hits[1:] {
		s.unseen += s.countUnseen(s.hits[:1])
	}
}

func (s *sightings) countUnseen(hits []hit) (unseen int) {
	for _, h := range hits {
		if seen := s.seen[h.volley%sightingRing]; seen.volley != h.volley || seen.at >= world.FracTick(h.tick) {
			unseen++
		}
	}
	return unseen
}

func (s *sightings) total() int { return s.unseen + s.countUnseen(s.hits) }
