package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

// A reader refuses frames beyond these limits. Each is well above what the largest game writes.
const (
	maxEntities    = 3 * protocol.MaxEntities
	maxVolleys     = 5 * protocol.MaxEntities
	maxGroupFrames = 128
	maxGroupBytes  = 16 << 20
	maxGroupValues = 2_000_000 // one byte of JSON can take many bytes of memory, so maxGroupBytes is not enough
)

// A track caches enough decoded groups to look a few seconds back from a tick, unless their lines exceed maxCachedBytes.
const (
	maxCachedGroups = 6
	maxCachedBytes  = 24 << 20
)

var errChanged = errors.New("the file has changed since it was opened")

// Track holds the frames and events of one room on a host, or of one client.
type Track struct {
	Recording *Recording
	Side      Side
	Room      int     // on the host's side
	Client    string  // on the client's side
	Host      string  // the name of the host that welcomed the client
	Events    []Event // in the order of the file

	welcomeTicks map[world.Tick]bool // the first frame of each of a client's connections
	profile      string              // from the client's welcome, as are the settings
	settings     map[string]any
	groups       []group         // sorted by tick
	cache        []*decodedGroup // the most recently used is last
}

// group is a key frame and the frames that depend on it.
type group struct {
	start       position
	first, last world.Tick
	frames      int
	stepsBack   bool // the group replaces ticks of earlier groups
}

// decodedGroup holds the frames of a group, up to any damaged line.
type decodedGroup struct {
	index  int // in Track.groups
	frames []*Frame
	bytes  int   // of the frames' lines
	err    error // about the line after the last frame
}

// Span returns the ticks of the first and the last frame.
func (t *Track) Span() (first, last world.Tick) {
	return t.groups[0].first, t.groups[len(t.groups)-1].last
}

// indexFrame starts a new group with a key frame, or adds any other frame to the last group.
func (t *Track) indexFrame(head *lineHead, at position) error {
	if head.Key {
		// If the clock has stepped back, the new frames replace the earlier frames of the same and later ticks.
		stepsBack := len(t.groups) > 0 && head.Tick <= t.groups[len(t.groups)-1].last
		previous := t.groupAt(head.Tick - 1)
		if previous >= 0 {
			t.groups[previous].last = min(t.groups[previous].last, head.Tick-1)
		}
		t.groups = append(t.groups[:previous+1], group{at, head.Tick, head.Tick, 1, stepsBack})
		return nil
	}
	if len(t.groups) == 0 {
		return nil // a filter has removed the key frame that this frame depends on
	}
	g := &t.groups[len(t.groups)-1]
	switch {
	case head.Tick <= g.last:
		return fmt.Errorf("tick %d follows tick %d, and is not a key frame", head.Tick, g.last)
	case g.frames == maxGroupFrames:
		return fmt.Errorf("there has been no key frame for %d frames", maxGroupFrames)
	}
	g.last = head.Tick
	g.frames++
	return nil
}

// groupAt returns the index of the last group that starts at or before a tick, or -1.
func (t *Track) groupAt(tick world.Tick) int {
	return sort.Search(len(t.groups), func(i int) bool { return t.groups[i].first > tick }) - 1
}

// countUpTo returns how many of the frames are at or before a tick.
func (d *decodedGroup) countUpTo(tick world.Tick) int {
	return sort.Search(len(d.frames), func(i int) bool { return d.frames[i].Tick > tick })
}

// At returns the newest frame at or before a tick, or nil if there is none.
func (t *Track) At(tick world.Tick) (*Frame, error) {
	i := t.groupAt(tick)
	if i < 0 {
		return nil, nil
	}
	d := t.load(i)
	n := d.countUpTo(tick)
	// A damaged line matters only if it could hold the frame that is asked for.
	if d.err != nil && n == len(d.frames) && (n == 0 || d.frames[n-1].Tick != tick) {
		return nil, d.err
	}
	return d.frames[n-1], nil
}

// After returns the first frame after a tick, or nil if there is none.
func (t *Track) After(tick world.Tick) (*Frame, error) {
	i := t.groupAt(tick)
	if i >= 0 && tick < t.groups[i].last {
		d := t.load(i)
		n := d.countUpTo(tick)
		if n == len(d.frames) {
			return nil, d.err
		}
		if d.frames[n].Tick <= t.groups[i].last {
			return d.frames[n], nil
		}
	}
	if i+1 == len(t.groups) {
		return nil, nil
	}
	return t.At(t.groups[i+1].first)
}

// RestartsAt reports whether a client's frame does not continue from the previous frame,
// because the client's clock stepped back or the client reconnected.
func (t *Track) RestartsAt(tick world.Tick) bool {
	i := t.groupAt(tick)
	return t.welcomeTicks[tick] || i >= 0 && t.groups[i].first == tick && t.groups[i].stepsBack
}

// Settings returns a client's sync settings, from its welcome event or else from the header.
func (t *Track) Settings() (protocol.Settings, error) {
	profile, values := t.profile, t.settings
	if profile == "" {
		profile, values = t.Recording.Header.Sync, t.Recording.Header.Settings
	}
	changes := map[string]string{"look_ahead": "false"} // the first release did not have this setting
	for name, value := range values {
		changes[name] = fmt.Sprint(value)
	}
	return shooter.Schema.ProfileWith(profile, changes)
}

// Clone returns a copy of the track with its own cache, for use by another goroutine.
func (t *Track) Clone() *Track {
	clone := *t
	clone.cache = nil
	return &clone
}

// load returns the frames of a group, from the cache if possible.
func (t *Track) load(index int) *decodedGroup {
	if i := slices.IndexFunc(t.cache, func(d *decodedGroup) bool { return d.index == index }); i >= 0 {
		d := t.cache[i]
		t.cache = append(slices.Delete(t.cache, i, i+1), d)
		return d
	}
	d := &decodedGroup{index: index}
	g := t.groups[index]
	lines := newLineScanner(io.NewSectionReader(t.Recording.text, g.start.offset, math.MaxInt64), g.start)
	if err := t.readGroup(g, lines, d); err != nil {
		d.err = fmt.Errorf("%s: line %d: %w", t.Recording.Path, lines.current.line, err)
	}
	total := d.bytes
	for _, cached := range t.cache {
		total += cached.bytes
	}
	for len(t.cache) > 0 && (len(t.cache) >= maxCachedGroups || total > maxCachedBytes) {
		total -= t.cache[0].bytes
		t.cache = slices.Delete(t.cache, 0, 1)
	}
	t.cache = append(t.cache, d)
	return d
}

// readGroup decodes a group's frames into d, skipping the events and the other tracks' frames between them.
func (t *Track) readGroup(g group, lines *lineScanner, d *decodedGroup) error {
	decoder := decoder{entities: map[world.EntityID]*Entity{}}
	values := 0
	for len(d.frames) < g.frames {
		lines.Scan() // at the end of the file the line is empty, and does not parse
		line := lines.Bytes()
		head, err := parseHead(line)
		if err != nil || len(d.frames) == 0 && head.Tick != g.first {
			return errChanged
		}
		if head.Type != typeFrame || head.trackID() != (trackID{t.Side, t.Room, t.Client}) {
			continue
		}
		d.bytes += len(line)
		values += bytes.Count(line, []byte(","))
		if d.bytes > maxGroupBytes || values > maxGroupValues {
			return fmt.Errorf("the frames since the last key frame hold more than %d MiB or %d values", maxGroupBytes>>20, maxGroupValues)
		}
		frame, err := decoder.decode(line, head.Tick)
		if err != nil {
			return err
		}
		d.frames = append(d.frames, frame)
	}
	return nil
}

// decoder rebuilds whole frames from the lines of one group.
type decoder struct {
	previous Frame
	entities map[world.EntityID]*Entity
}

// decode returns the frame of a line. The frame shares the memory of its unchanged parts with the previous frame.
func (d *decoder) decode(text []byte, tick world.Tick) (_ *Frame, err error) {
	var line frameLine
	if err := unmarshal(text, &line); err != nil {
		return nil, err
	}
	frame := d.previous
	frame.Tick, frame.Viewer = tick, line.Viewer
	frame.lasers, frame.onTime = line.Lasers, line.OnTime
	if line.Round != nil {
		frame.Round = *line.Round
	}
	if line.Weapons != nil {
		frame.weapons = line.Weapons
	}
	frame.Volleys = applyVolleyChanges(frame.Volleys, line.Volleys, tick)
	switch {
	case len(line.Motion) > maxEntities || len(frame.Volleys) > maxVolleys:
		return nil, fmt.Errorf("it has more than %d entities or %d volleys", maxEntities, maxVolleys)
	case frame.Viewer != nil && slices.ContainsFunc(frame.Viewer.ticks(), outOfRange):
		return nil, fmt.Errorf("a tick of its viewer is beyond %d", int64(maxTick))
	}
	frame.Sprites, err = d.decodeSprites(&line)
	d.previous = frame
	return &frame, err
}

// ticks returns every tick that the viewer holds.
func (v *Viewer) ticks() []world.Tick {
	a := &v.Arrived
	return slices.Concat([]world.Tick{v.Newest, v.Stream, v.Reissued, world.Tick(v.Delay)}, a.Snapshots, a.Ships, a.Events, a.Motion, a.Overtaken)
}

// decodeSprites joins each row of a line's motion with the newest state of its entity.
func (d *decoder) decodeSprites(line *frameLine) ([]Sprite, error) {
	for i, entity := range line.Entities {
		d.entities[entity.ID] = &line.Entities[i]
	}
	sprites := make([]Sprite, len(line.Motion))
	for i, row := range line.Motion {
		entity := d.entities[world.EntityID(row[0])]
		switch {
		case row[0] < 0 || slices.ContainsFunc(row[:], outOfRange):
			return nil, errors.New("a number in its motion is out of range")
		case entity == nil:
			return nil, fmt.Errorf("entity %.0f moves, but no line since the last key frame says what it is", row[0])
		case i > 0 && entity.ID <= sprites[i-1].ID:
			return nil, errors.New("its motion is not in the order of ids")
		}
		sprites[i] = Sprite{entity, row[1], row[2], row[3], world.Tick(row[4])}
	}
	return sprites, nil
}
