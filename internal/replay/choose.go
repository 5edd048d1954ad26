package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/internal/text"
)

// maxListed bounds a list of choices in an error.
const maxListed = 10

// choosePairs returns each client that can be shown, with its room. The one to show comes first.
func choosePairs(recordings []*record.Recording, options Options) ([]*pair, error) {
	var rooms, clients []*record.Track
	for _, r := range recordings {
		if len(r.Tracks) == 0 {
			return nil, fmt.Errorf("%s holds no frame: no game ran while it was recorded", r.Path)
		}
		for _, t := range r.Tracks {
			if t.Side == record.HostSide {
				rooms = append(rooms, t)
			} else {
				clients = append(clients, t)
			}
		}
	}
	slices.SortStableFunc(clients, func(a, b *record.Track) int { return cmp.Compare(a.Client, b.Client) })
	clients = firstThose(clients, func(c *record.Track) bool {
		return slices.ContainsFunc(c.Events, func(e record.Event) bool { return e.Desync || e.Finding != nil })
	})
	if len(recordings) == 2 {
		if err := checkTwo(recordings, rooms, clients); err != nil {
			return nil, err
		}
		// The host's file may hold its own player too, but the other file was given to be seen.
		clients = firstThose(clients, func(c *record.Track) bool { return c.Recording != rooms[0].Recording })
	}

	wanted := rooms
	if options.Room != 0 {
		i := slices.IndexFunc(rooms, func(t *record.Track) bool { return t.Room == options.Room })
		if i < 0 {
			return nil, fmt.Errorf("there is no room %d: %s", options.Room, choices(rooms))
		}
		wanted = rooms[i : i+1]
	}
	pairs := match(wanted, clients)
	if options.Client == "" {
		if len(recordings) == 2 && options.Room == 0 && (len(pairs) == 0 || pairs[0].client.Recording == rooms[0].Recording) {
			return nil, fmt.Errorf("the files are not of one game: %q was in no room of %s", clients[0].Client, rooms[0].Recording.Path)
		}
		if len(pairs) == 0 {
			pairs = []*pair{{room: roomAt(wanted, options)}}
		}
		return pairs, nil
	}

	if i := slices.IndexFunc(pairs, func(p *pair) bool { return p.client.Client == options.Client }); i >= 0 {
		return slices.Concat(pairs[i:], pairs[:i]), nil
	}
	if slices.ContainsFunc(clients, func(t *record.Track) bool { return t.Client == options.Client }) {
		return nil, fmt.Errorf("the client %q was not in this room", options.Client)
	}
	return nil, fmt.Errorf("there is no client %q: %s", options.Client, choices(clients))
}

// firstThose moves the tracks that pass a test to the front, and otherwise keeps the order.
func firstThose(tracks []*record.Track, test func(*record.Track) bool) []*record.Track {
	front := slices.DeleteFunc(slices.Clone(tracks), func(t *record.Track) bool { return !test(t) })
	return append(front, slices.DeleteFunc(tracks, test)...)
}

// checkTwo makes sure that one file has the rooms, and that the other's clients played on its host.
func checkTwo(recordings []*record.Recording, rooms, clients []*record.Track) error {
	if len(rooms) == 0 {
		return errors.New("neither file has a host's side: give the host's recording and one client's")
	}
	hostFile := rooms[0].Recording
	if rooms[len(rooms)-1].Recording != hostFile {
		return errors.New("both files have a host's side: give the host's recording and one client's, or one file alone")
	}
	name := hostFile.Header.Host
	for _, c := range clients {
		if c.Recording == hostFile {
			name = cmp.Or(name, c.Host)
		}
	}
	for _, c := range clients {
		if name != "" && c.Host != "" && c.Host != name {
			return fmt.Errorf("%s and %s are of different hosts, or of different runs of one", recordings[0].Path, recordings[1].Path)
		}
	}
	return nil
}

// match pairs each client with the room that it joined, and leaves out one that joined none of them.
// Names need not be unique on a host. Where no connection's id tells, it takes the room that was joined nearest in time.
func match(rooms, clients []*record.Track) (pairs []*pair) {
	type join struct {
		room  *record.Track
		event *record.Event
	}
	joins := map[string][]join{}
	for _, room := range rooms {
		for i := range room.Events {
			if e := &room.Events[i]; e.Type == logging.TypeJoined {
				joins[e.Client] = append(joins[e.Client], join{room, e})
			}
		}
	}
	for _, c := range clients {
		candidates := joins[c.Client]
		peers := peersOf(c)
		if len(peers) > 0 {
			candidates = slices.DeleteFunc(slices.Clone(candidates), func(j join) bool { return j.event.Peer != 0 && !peers[j.event.Peer] })
		}
		if len(joins) == 0 && len(rooms) > 0 { // a filter has taken the events out
			candidates = []join{{rooms[0], &record.Event{}}}
		}
		first, last := c.Span()
		p, nearest := &pair{client: c}, last
		for _, j := range candidates {
			opened, closed := j.room.Span()
			joined := max(j.event.Tick, opened)
			if gap := max(joined-first, first-joined); opened <= last && first <= closed && (p.room == nil || gap < nearest) {
				p.room, nearest = j.room, gap
			}
		}
		if p.room != nil || len(rooms) == 0 {
			pairs = append(pairs, p)
		}
		// One that has left and come back may have been in several.
		paired := []*record.Track{p.room}
		for _, j := range candidates {
			if peers[j.event.Peer] && !slices.Contains(paired, j.room) {
				paired = append(paired, j.room)
				pairs = append(pairs, &pair{room: j.room, client: c})
			}
		}
	}
	return pairs
}

// roomAt returns the first room that was open on the tick asked for, or else the first of all.
func roomAt(rooms []*record.Track, options Options) *record.Track {
	return rooms[max(0, slices.IndexFunc(rooms, func(t *record.Track) bool {
		first, last := t.Span()
		return options.At != nil && first <= *options.At && *options.At <= last
	}))]
}

func choices(tracks []*record.Track) string {
	if len(tracks) == 0 {
		return "that side was not recorded"
	}
	var names []string
	for _, t := range tracks {
		if t.Side == record.HostSide {
			names = append(names, fmt.Sprint(t.Room))
		} else {
			names = append(names, fmt.Sprintf("%q", t.Client))
		}
	}
	return "choose from " + text.List(names, maxListed)
}
