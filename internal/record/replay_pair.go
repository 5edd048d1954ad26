package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/text"
	"ghostfire/world"
)

// maxChoices bounds the list of rooms or clients in an error.
const maxChoices = 10

// trackPair is a room and one of its clients. Either track is nil if that side was not recorded.
type trackPair struct {
	room, client *Track
	marks        []timelineEvent // cached by timeline
}

// timelineEvent is an event with the tick on which it is easiest to see.
type timelineEvent struct {
	at    world.Tick
	event *Event
}

// choosePairs pairs every recorded client with each room that it played in, and puts the pair to show first at the front.
// That is the client named in the options, or else a client from the client's own file, or else a client that had a finding,
// or else the first by name. If no client can be paired, it returns a single room without a client.
func choosePairs(recordings []*Recording, options ReplayOptions) ([]*trackPair, error) {
	var rooms, clients []*Track
	for _, r := range recordings {
		if len(r.Tracks) == 0 {
			return nil, fmt.Errorf("%s has no frames: nobody played while it was recorded", r.Path)
		}
		for _, t := range r.Tracks {
			if t.Side == HostSide {
				rooms = append(rooms, t)
			} else {
				clients = append(clients, t)
			}
		}
	}
	// Order the clients by applying the preferences from the weakest to the strongest.
	slices.SortStableFunc(clients, func(a, b *Track) int { return cmp.Compare(a.Client, b.Client) })
	clients = moveToFront(clients, func(c *Track) bool { return slices.ContainsFunc(c.Events, isFinding) })
	twoFiles := len(recordings) == 2
	if twoFiles {
		if err := checkSameHost(recordings, rooms, clients); err != nil {
			return nil, err
		}
		// The host's file may hold the hosting player too, but the user gave the other file in order to see its client.
		clients = moveToFront(clients, func(c *Track) bool { return c.Recording != rooms[0].Recording })
	}
	if options.Room != 0 {
		i := slices.IndexFunc(rooms, func(t *Track) bool { return t.Room == options.Room })
		if i < 0 {
			return nil, fmt.Errorf("there is no room %d: %s", options.Room, listChoices(rooms))
		}
		rooms = rooms[i : i+1]
	}

	pairs := matchRooms(rooms, clients)
	switch {
	case options.Client != "":
		return startWithClient(pairs, clients, options.Client)
	// The client from the second file would come first if it had been paired.
	case twoFiles && options.Room == 0 && (len(pairs) == 0 || pairs[0].client.Recording == rooms[0].Recording):
		return nil, fmt.Errorf("the files are not of the same game: %q did not play in any room of %s", clients[0].Client, rooms[0].Recording.Path)
	case len(pairs) == 0:
		return []*trackPair{{room: roomAt(rooms, options.At)}}, nil
	}
	return pairs, nil
}

// isFinding reports whether an event says that the recorded run detected an error, through a checksum or through its checker.
func isFinding(e Event) bool { return e.Desync || e.Finding != nil }

// moveToFront moves the tracks that pass a test to the front, and otherwise keeps their order.
func moveToFront(tracks []*Track, test func(*Track) bool) []*Track {
	front := slices.DeleteFunc(slices.Clone(tracks), func(t *Track) bool { return !test(t) })
	return append(front, slices.DeleteFunc(tracks, test)...)
}

// checkSameHost checks that exactly one of two recordings has rooms, and that all clients played on that recording's host.
// A host is known by a random name, which is in its recording's header and in each client's welcome. A missing name matches any.
func checkSameHost(recordings []*Recording, rooms, clients []*Track) error {
	if len(rooms) == 0 {
		return errors.New("neither file has a host's side: give the host's recording and one client's")
	}
	hostFile := rooms[0].Recording
	if rooms[len(rooms)-1].Recording != hostFile {
		return errors.New("both files have a host's side: give the host's recording and one client's, or one file alone")
	}
	name := hostFile.Header.Host
	for _, client := range clients {
		if client.Recording == hostFile { // a client in the host's own file supplies the name if the header has none
			name = cmp.Or(name, client.Host)
		}
	}
	for _, client := range clients {
		if name != "" && client.Host != "" && client.Host != name {
			return fmt.Errorf("%s and %s are of different hosts, or the host restarted between them", recordings[0].Path, recordings[1].Path)
		}
	}
	return nil
}

// join is a client's arrival in a room, from the host's side.
type join struct {
	room *Track
	tick world.Tick
	peer protocol.PeerID // 0 in recordings of the first release
}

// matchRooms pairs each client with the rooms that it joined, and leaves out a client that joined none of the rooms.
// If no room was recorded, each client is returned without a room.
func matchRooms(rooms, clients []*Track) (pairs []*trackPair) {
	joinsByName := map[string][]join{}
	for _, room := range rooms {
		for _, e := range room.Events {
			if e.Type == logging.TypeJoined {
				joinsByName[e.Client] = append(joinsByName[e.Client], join{room, e.Tick, e.Peer})
			}
		}
	}
	for _, client := range clients {
		joins := joinsByName[client.Client]
		if len(rooms) == 0 {
			pairs = append(pairs, &trackPair{client: client})
		} else if len(joinsByName) == 0 { // a filter has removed the events
			joins = []join{{room: rooms[0]}}
		}
		for _, room := range roomsOf(client, joins) {
			pairs = append(pairs, &trackPair{room: room, client: client})
		}
	}
	return pairs
}

// roomsOf returns the rooms that a client was in, given all joins under its name, which other clients may share.
// A join is the client's own if its connection id is among the client's. If either side recorded no ids, the function
// picks the join that is nearest to the client's first frame, among the rooms that were open while the client played.
func roomsOf(client *Track, joins []join) (rooms []*Track) {
	first, last := client.Span()
	ticksFromFirstFrame := func(j join) world.Tick {
		opened, _ := j.room.Span()
		joined := max(j.tick, opened)
		return max(joined-first, first-joined)
	}
	joins = slices.SortedStableFunc(slices.Values(joins), func(a, b join) int { return cmp.Compare(ticksFromFirstFrame(a), ticksFromFirstFrame(b)) })
	for _, j := range joins {
		opened, closed := j.room.Span()
		noIDs := j.peer == 0 || len(client.peers) == 0
		bestGuess := noIDs && len(rooms) == 0 && opened <= last && first <= closed
		if (client.peers[j.peer] || bestGuess) && !slices.Contains(rooms, j.room) {
			rooms = append(rooms, j.room)
		}
	}
	return rooms
}

// startWithClient rotates the pairs so that the named client comes first, or explains why it cannot be shown.
func startWithClient(pairs []*trackPair, clients []*Track, name string) ([]*trackPair, error) {
	if i := slices.IndexFunc(pairs, func(p *trackPair) bool { return p.client.Client == name }); i >= 0 {
		return slices.Concat(pairs[i:], pairs[:i]), nil
	}
	if slices.ContainsFunc(clients, func(t *Track) bool { return t.Client == name }) {
		return nil, fmt.Errorf("the client %q was not in this room", name)
	}
	return nil, fmt.Errorf("there is no client %q: %s", name, listChoices(clients))
}

// roomAt returns the first room that was open on a tick. It returns the first of all rooms if none was, or if tick is nil.
func roomAt(rooms []*Track, tick *world.Tick) *Track {
	for _, room := range rooms {
		if first, last := room.Span(); tick != nil && first <= *tick && *tick <= last {
			return room
		}
	}
	return rooms[0]
}

// listChoices names rooms or clients for an error message.
func listChoices(tracks []*Track) string {
	if len(tracks) == 0 {
		return "that side was not recorded"
	}
	var names []string
	for _, t := range tracks {
		if t.Side == HostSide {
			names = append(names, fmt.Sprint(t.Room))
		} else {
			names = append(names, fmt.Sprintf("%q", t.Client))
		}
	}
	return "choose from " + text.List(names, maxChoices)
}

// tracks returns the room's track and the client's track, leaving out a side that was not recorded.
func (p *trackPair) tracks() []*Track {
	return slices.DeleteFunc([]*Track{p.room, p.client}, func(t *Track) bool { return t == nil })
}

// span returns the first and the last tick for which the room or the client has a frame.
func (p *trackPair) span() (first, last world.Tick) {
	tracks := p.tracks()
	first, last = tracks[0].Span()
	otherFirst, otherLast := tracks[len(tracks)-1].Span()
	return min(first, otherFirst), max(last, otherLast)
}

// checkComplete returns an error if the pair lacks a side, so that there is nothing to compare.
func (p *trackPair) checkComplete() error {
	switch {
	case p.room == nil:
		return errors.New("nothing to compare with: give the host's recording too")
	case p.client == nil:
		return errors.New("nothing to compare with: give a client's recording too")
	}
	return nil
}

// title describes the recorded run in one line.
func (p *trackPair) title() string {
	header := p.tracks()[0].Recording.Header
	title := header.Command
	for _, field := range [][2]string{{"scenario", header.Scenario}, {"difficulty", header.Difficulty}, {"sync", header.Sync}, {"link", header.Link}} {
		if field[1] != "" {
			title += ", " + field[0] + " " + field[1]
		}
	}
	if p.room != nil {
		title += ", seed " + p.room.Recording.Seed
	}
	return title
}

// timeline returns the events of the pair's room and client, and the events of their files that belong to no track, such as gaps.
// Each is placed on the tick that best shows it, within the recorded ticks. The result is sorted by that tick, and cached.
func (p *trackPair) timeline() []timelineEvent {
	if p.marks != nil {
		return p.marks
	}
	p.marks = []timelineEvent{}
	first, last := p.span()
	var previous *Recording // so that a file with both tracks adds its own events once
	for _, track := range p.tracks() {
		opened, _ := track.Span()
		for i := range track.Events {
			// The snapshots that the host sent to other clients are left out.
			if e := &track.Events[i]; e.Type != logging.TypeEpoch || p.isAboutClient(e) {
				p.marks = append(p.marks, timelineEvent{max(opened, min(visibleAt(e), last)), e})
			}
		}
		// Add the events that belong to the whole file.
		for i := range track.Recording.Events {
			if e := &track.Recording.Events[i]; track.Recording != previous && first <= e.Tick && e.Tick <= last {
				p.marks = append(p.marks, timelineEvent{e.Tick, e})
			}
		}
		previous = track.Recording
	}
	slices.SortStableFunc(p.marks, func(a, b timelineEvent) int { return cmp.Compare(a.at, b.at) })
	return p.marks
}

// isAboutClient reports whether an event of the host is about the pair's client. It is always true if the pair has no client.
// It compares connection ids where the files have them, because two clients may have the same name.
func (p *trackPair) isAboutClient(e *Event) bool {
	switch {
	case p.client == nil:
		return true
	case e.Peer != 0 && len(p.client.peers) > 0:
		return p.client.peers[e.Peer]
	}
	return e.Client == p.client.Client
}

// visibleAt returns the tick of the frame that best shows an event. A player's view runs ahead of the host,
// so most of what a client learns about a host's tick shows in a later frame.
func visibleAt(e *Event) world.Tick {
	switch {
	case e.ViewTick == 0 || e.Type == logging.TypeCorrected: // the misprediction is in the frame of the event's own tick
		return e.Tick
	case e.Type == logging.TypeRequested: // on a fast link, the snapshot has already repaired the next frame
		return e.ViewTick - 1
	default:
		return e.ViewTick
	}
}
