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
	maxGroupBytes  = 16 * mebibyte
	maxGroupValues = 2_000_000 // one byte of JSON can take many bytes of memory, so maxGroupBytes is not enough
)

// A track caches enough decoded groups to look a few seconds back from a tick, unless their lines exceed maxCachedBytes.
const (
	maxCachedGroups = 6
	maxCachedBytes  = 24 * mebibyte
)

var errChanged = errors.New("the file has changed since it was opened")

// Track holds the frames and events of one room on a host, or of one client.
type Track struct {
	Recording *Recording
	trackID
	Host   string  // the name of the host that welcomed the client
	Events []Event // in the order of the file

	welcomeTicks map[world.Tick]bool      // the first frame of each of a client's connections
	peers        map[protocol.PeerID]bool // the ids of those connections; empty in recordings of the first release
	profile      string                   // from the client's welcome, as are the settings
	settings     map[string]any
	groups       []frameGroup    // sorted by tick
	cache        []*decodedGroup // the most recently used is last
}

// frameGroup is a key frame and the frames that depend on it.
type frameGroup struct {
	start       linePosition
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

// indexFrame adds a frame, whose line starts at the given position, to the track's groups. A group is a key frame and
// the frames that build on it, so a key frame starts a new group and any other frame extends the last group.
func (t *Track) indexFrame(head *lineHead, start linePosition) error {
	if head.Key {
		// If the clock has stepped back, the new frames replace the earlier frames of the same and later ticks.
		stepsBack := len(t.groups) > 0 && head.Tick <= t.groups[len(t.groups)-1].last
		previous := t.groupAt(head.Tick - 1)
		if previous >= 0 {
			t.groups[previous].last = min(t.groups[previous].last, head.Tick-1)
		}
		// Drop the replaced groups, and start a group of one frame, whose first and last tick are the same.
		t.groups = append(t.groups[:previous+1], frameGroup{start, head.Tick, head.Tick, 1, stepsBack})
		return nil
	}
	if len(t.groups) == 0 {
		return nil // a filter has removed the key frame that this frame depends on
	}
	current := &t.groups[len(t.groups)-1]
	switch {
	case head.Tick <= current.last:
		return fmt.Errorf("tick %d follows tick %d, and is not a key frame", head.Tick, current.last)
	case current.frames == maxGroupFrames:
		return fmt.Errorf("there has been no key frame for %d frames", maxGroupFrames)
	}
	current.last = head.Tick
	current.frames++
	return nil
}

// groupAt returns the index of the last group of frames whose key frame is at or before a tick, or -1.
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
	// Decode the group (a key frame and the frames that build on it), and count its frames up to the tick.
	decoded := t.load(i)
	count := decoded.countUpTo(tick)
	// A damaged line matters only if it could hold the frame that is asked for.
	if decoded.err != nil && count == len(decoded.frames) && (count == 0 || decoded.frames[count-1].Tick != tick) {
		return nil, decoded.err
	}
	return decoded.frames[count-1], nil
}

// After returns the first frame after a tick, or nil if there is none. That frame is either in the tick's own
// group (a key frame and the frames that build on it), or is the next group's key frame.
func (t *Track) After(tick world.Tick) (*Frame, error) {
	i := t.groupAt(tick)
	if i >= 0 && tick < t.groups[i].last {
		decoded := t.load(i)
		next := decoded.countUpTo(tick)
		if next == len(decoded.frames) {
			return nil, decoded.err // the frame's line is damaged
		}
		// Frames beyond the group's last tick were replaced when the clock stepped back.
		if decoded.frames[next].Tick <= t.groups[i].last {
			return decoded.frames[next], nil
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

// load returns the decoded frames of the group with an index. It reads them from the file unless they are cached,
// and then evicts the least recently used groups until the cache is within its limits.
func (t *Track) load(index int) *decodedGroup {
	if i := slices.IndexFunc(t.cache, func(decoded *decodedGroup) bool { return decoded.index == index }); i >= 0 {
		// Move the group to the end of the cache, which holds the most recently used.
		decoded := t.cache[i]
		t.cache = append(slices.Delete(t.cache, i, i+1), decoded)
		return decoded
	}
	decoded := &decodedGroup{index: index}
	entry := t.groups[index]
	lines := newLineScanner(io.NewSectionReader(t.Recording.text, entry.start.offset, math.MaxInt64), entry.start)
	if err := t.readGroup(entry, lines, decoded); err != nil {
		decoded.err = fmt.Errorf("%s: line %d: %w", t.Recording.Path, lines.current.line, err)
	}
	total := decoded.bytes
	for _, cached := range t.cache {
		total += cached.bytes
	}
	for len(t.cache) > 0 && (len(t.cache) >= maxCachedGroups || total > maxCachedBytes) {
		total -= t.cache[0].bytes
		t.cache = slices.Delete(t.cache, 0, 1)
	}
	t.cache = append(t.cache, decoded)
	return decoded
}

// readGroup decodes a key frame and the frames that build on it, and appends them to decoded.frames. The scanner must be at
// the key frame's line. Events and the frames of other tracks are skipped. It fails if the lines no longer match the index.
func (t *Track) readGroup(entry frameGroup, lines *lineScanner, decoded *decodedGroup) error {
	decoder := decoder{entities: map[world.EntityID]*Entity{}}
	values := 0
	for len(decoded.frames) < entry.frames {
		lines.Scan() // at the end of the file the line is empty, and does not parse
		line := lines.Bytes()
		head, err := parseHead(line)
		if err != nil || len(decoded.frames) == 0 && head.Tick != entry.first {
			return errChanged
		}
		if head.Type != typeFrame || head.trackID() != t.trackID {
			continue
		}
		decoded.bytes += len(line)
		values += bytes.Count(line, []byte(",")) // close to the number of JSON values
		if decoded.bytes > maxGroupBytes || values > maxGroupValues {
			return fmt.Errorf("the frames since the last key frame hold more than %d MiB or %d values", maxGroupBytes/mebibyte, maxGroupValues)
		}
		frame, err := decoder.decode(line, head.Tick)
		if err != nil {
			return err
		}
		decoded.frames = append(decoded.frames, frame)
	}
	return nil
}

// decoder rebuilds whole frames from the lines of one group.
type decoder struct {
	previous Frame
	entities map[world.EntityID]*Entity
}

// decode parses a frame's line, and applies its changes to the previous frame to get the whole frame.
// The two frames share the memory of the parts that have not changed.
func (d *decoder) decode(text []byte, tick world.Tick) (_ *Frame, err error) {
	var line frameLine
	if err := unmarshal(text, &line); err != nil {
		return nil, err
	}
	frame := d.previous
	frame.Tick, frame.Viewer = tick, line.Viewer
	frame.Lasers, frame.onTime = line.Lasers, line.OnTime
	if line.Round != nil {
		frame.Round = *line.Round
	}
	if line.Weapons != nil {
		frame.Weapons = line.Weapons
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

// decodeSprites returns a sprite for each row of a line's motion. The row gives the position, and the rest comes from the
// newest line that described the entity, which may be this line. Rows must be in the order of ids.
func (d *decoder) decodeSprites(line *frameLine) ([]Sprite, error) {
	for i, entity := range line.Entities {
		d.entities[entity.ID] = &line.Entities[i]
	}
	sprites := make([]Sprite, len(line.Motion))
	for i, row := range line.Motion {
		id, x, y, degrees, sampleAge := row[0], row[1], row[2], row[3], row[4]
		entity := d.entities[world.EntityID(id)]
		switch {
		case id < 0 || slices.ContainsFunc(row[:], outOfRange):
			return nil, errors.New("a number in its motion is out of range")
		case entity == nil:
			return nil, fmt.Errorf("entity %.0f moves, but no line since the last key frame says what it is", id)
		case i > 0 && entity.ID <= sprites[i-1].ID:
			return nil, errors.New("its motion is not in the order of ids")
		}
		sprites[i] = Sprite{entity, x, y, degrees, world.Tick(sampleAge)}
	}
	return sprites, nil
}
