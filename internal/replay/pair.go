package replay

import (
	"cmp"
	"slices"
	"sort"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/world"
)

// An instant lists the events within eventReach of its tick, and the nearest maxEvents on each side at most.
const (
	eventReach = world.Second
	maxEvents  = 10
)

// pair is a room and one of its clients. Either may be nil.
type pair struct {
	room, client *record.Track
	marks        []mark                   // see timeline
	peers        map[protocol.PeerID]bool // see concerns
}

// mark is an event, and the tick on which it is best seen.
type mark struct {
	at    world.Tick
	event *record.Event
}

// instant is a pair on one tick. It is what --json prints.
type instant struct {
	OK         bool           `json:"ok"`
	Error      *string        `json:"error"`
	Tick       world.Tick     `json:"tick"`
	First      world.Tick     `json:"first_tick"`
	Last       world.Tick     `json:"last_tick"`
	CutShort   bool           `json:"cut_short"`
	Room       int            `json:"room,omitempty"`
	ClientName string         `json:"client_name,omitempty"`
	Host       *record.Frame  `json:"host"` // the newest that is not after the tick, as is the client's
	Client     *record.Frame  `json:"client"`
	Comparison *comparison    `json:"comparison"` // nil unless both frames are of this very tick
	Events     []record.Event `json:"events"`
	pair       *pair
}

func (p *pair) tracks() []*record.Track {
	return slices.DeleteFunc([]*record.Track{p.room, p.client}, func(t *record.Track) bool { return t == nil })
}

func (p *pair) span() (first, last world.Tick) {
	tracks := p.tracks()
	first, last = tracks[0].Span()
	otherFirst, otherLast := tracks[len(tracks)-1].Span()
	return min(first, otherFirst), max(last, otherLast)
}

// timeline returns the marks by rising tick.
func (p *pair) timeline() []mark {
	if p.marks != nil {
		return p.marks
	}
	p.marks = []mark{}
	first, last := p.span()
	var previous *record.Recording
	for _, t := range p.tracks() {
		opened, _ := t.Span()
		for i := range t.Events {
			// Another client's snapshots say nothing about this one.
			if e := &t.Events[i]; e.Type != logging.TypeEpoch || p.concerns(e) {
				p.marks = append(p.marks, mark{max(opened, min(bestTick(e), last)), e})
			}
		}
		for i := range t.Recording.Events {
			if e := &t.Recording.Events[i]; t.Recording != previous && first <= e.Tick && e.Tick <= last {
				p.marks = append(p.marks, mark{e.Tick, e})
			}
		}
		previous = t.Recording
	}
	slices.SortStableFunc(p.marks, func(a, b mark) int { return cmp.Compare(a.at, b.at) })
	return p.marks
}

// concerns reports whether one of the host's events is about the pair's client. Two may have one name.
func (p *pair) concerns(e *record.Event) bool {
	if p.client == nil {
		return true
	}
	if p.peers == nil {
		p.peers = peersOf(p.client)
	}
	if e.Peer != 0 && len(p.peers) > 0 {
		return p.peers[e.Peer]
	}
	return e.Client == p.client.Client
}

// peersOf returns the connections that a client was welcomed on.
func peersOf(client *record.Track) map[protocol.PeerID]bool {
	peers := map[protocol.PeerID]bool{}
	for i := range client.Events {
		if e := &client.Events[i]; e.Type == logging.TypeWelcomed && e.Peer != 0 {
			peers[e.Peer] = true
		}
	}
	return peers
}

// lacks says why there is nothing to compare, for a pair that has only one side.
func (p *pair) lacks() string {
	if p.room == nil {
		return "nothing to compare with: give the host's recording too"
	}
	return "nothing to compare with: give a client's recording too"
}

// bestTick allows for a player's picture running ahead: what a client learns
// on the host's tick shows in a later frame.
func bestTick(e *record.Event) world.Tick {
	switch {
	case e.ViewTick == 0 || e.Type == logging.TypeCorrected: // its own tick has the misprediction
		return e.Tick
	case e.Type == logging.TypeRequested: // on a fast link, the next frame is already healed
		return e.ViewTick - 1
	default:
		return e.ViewTick
	}
}

// marksBefore counts the marks before a tick.
func (p *pair) marksBefore(tick world.Tick) int {
	marks := p.timeline()
	return sort.Search(len(marks), func(i int) bool { return marks[i].at >= tick })
}

func (p *pair) eventsNear(tick world.Tick) []record.Event {
	middle := p.marksBefore(tick + 1)
	from, to := max(p.marksBefore(tick-eventReach), middle-maxEvents), min(p.marksBefore(tick+eventReach+1), middle+maxEvents)
	events := []record.Event{}
	for _, m := range p.timeline()[from:to] {
		event := *m.event
		event.Tick = cmp.Or(event.Tick, m.at) // it came before the first frame
		events = append(events, event)
	}
	return events
}

func (p *pair) instant(tick world.Tick) (*instant, error) {
	in := &instant{OK: true, Tick: tick, Events: p.eventsNear(tick), pair: p}
	in.First, in.Last = p.span()
	for _, t := range p.tracks() {
		frame, err := t.At(tick)
		if err != nil {
			return nil, err
		}
		in.CutShort = in.CutShort || t.Recording.Truncated
		if t == p.room {
			in.Room, in.Host = t.Room, frame
		} else {
			in.ClientName, in.Client = t.Client, frame
		}
	}
	if in.Host != nil && in.Client != nil && in.Host.Tick == tick && in.Client.Tick == tick {
		findings, judged := p.suspectsAt(in.Client)
		in.Comparison = compare(in.Host, in.Client, recall(p.room, in.Client), findings, judged)
	}
	return in, nil
}
