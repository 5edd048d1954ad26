package record

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sort"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

// A track keeps the chapters that it decoded last: enough to look a few seconds
// back from a tick, unless they would take more than cachedBytes of the file.
const (
	cachedChapters = 6
	cachedBytes    = 24 << 20
)

var errChanged = errors.New("the file has changed since it was opened")

// Track is the frames and events of one room on a host, or of one client.
type Track struct {
	Recording *Recording
	Side      Side
	Room      int     // on the host's side
	Client    string  // on the other
	Host      string  // the name of the host that welcomed the client
	Events    []Event // in the file's order

	welcomes map[world.Tick]bool // the first pictures of a client's connections
	sync     string
	settings map[string]any
	chapters []chapter // by rising tick
	cache    []decoded // the most recently used last
	input    *input
}

// chapter is a key frame and those that build on it.
type chapter struct {
	at          place
	first, last world.Tick
	frames      int
	stepsBack   bool // it replaces ticks of those before
}

type decoded struct {
	chapter int
	frames  []*Frame
	bytes   int
	err     error // in the line after the frames
}

// Span returns the ticks of the first frame and the last.
func (t *Track) Span() (first, last world.Tick) {
	return t.chapters[0].first, t.chapters[len(t.chapters)-1].last
}

func (t *Track) addFrame(head *lineHead, at place) error {
	if head.Key {
		// After a step back in time, the later frames of a tick stand for it.
		stepsBack := len(t.chapters) > 0 && head.Tick <= t.chapters[len(t.chapters)-1].last
		t.chapters = t.chapters[:t.chapterAt(head.Tick-1)+1]
		if n := len(t.chapters); n > 0 {
			t.chapters[n-1].last = min(t.chapters[n-1].last, head.Tick-1)
		}
		t.chapters = append(t.chapters, chapter{at, head.Tick, head.Tick, 1, stepsBack})
		return nil
	}
	c := &t.chapters[len(t.chapters)-1]
	switch {
	case head.Tick <= c.last:
		return fmt.Errorf("tick %d follows tick %d, and is not a key frame", head.Tick, c.last)
	case c.frames == maxChapterFrames:
		return fmt.Errorf("there has been no key frame for %d frames", maxChapterFrames)
	}
	c.last, c.frames = head.Tick, c.frames+1
	return nil
}

// chapterAt returns the index of the last chapter that starts by a tick, or -1.
func (t *Track) chapterAt(tick world.Tick) int {
	return sort.Search(len(t.chapters), func(i int) bool { return t.chapters[i].first > tick }) - 1
}

// At returns the newest frame that is not after a tick, or nil if there is none.
func (t *Track) At(tick world.Tick) (*Frame, error) {
	i := t.chapterAt(tick)
	if i < 0 {
		return nil, nil
	}
	d := t.load(i)
	n := sort.Search(len(d.frames), func(i int) bool { return d.frames[i].Tick > tick })
	if d.err != nil && n == len(d.frames) && (n == 0 || d.frames[n-1].Tick != tick) {
		return nil, fmt.Errorf("%s: %w", t.Recording.path, d.err)
	}
	return d.frames[n-1], nil
}

// After returns the first frame after a tick, or nil if there is none.
func (t *Track) After(tick world.Tick) (*Frame, error) {
	i := t.chapterAt(tick)
	if i >= 0 && tick < t.chapters[i].last {
		d := t.load(i)
		n := sort.Search(len(d.frames), func(i int) bool { return d.frames[i].Tick > tick })
		if n == len(d.frames) && d.err != nil {
			return nil, fmt.Errorf("%s: %w", t.Recording.path, d.err)
		}
		if n < len(d.frames) && d.frames[n].Tick <= t.chapters[i].last {
			return d.frames[n], nil
		}
	}
	if i+1 == len(t.chapters) {
		return nil, nil
	}
	return t.At(t.chapters[i+1].first)
}

// Breaks reports whether a client's frame does not follow from the one before: its clock has stepped back, or it has a new connection.
func (t *Track) Breaks(tick world.Tick) bool {
	i := t.chapterAt(tick)
	return t.welcomes[tick] || i >= 0 && t.chapters[i].first == tick && t.chapters[i].stepsBack
}

// Settings returns those of a client's room, as its welcome or else the header has them.
func (t *Track) Settings() (settings protocol.Settings, known bool) {
	profile, values := t.sync, t.settings
	if profile == "" {
		profile, values = t.Recording.Header.Sync, t.Recording.Header.Settings
	}
	changes := map[string]string{"look_ahead": "false"} // which the first release did not have
	for name, value := range values {
		changes[name] = fmt.Sprint(value)
	}
	settings, err := shooter.Schema.ProfileWith(profile, changes)
	return settings, err == nil
}

// Fork returns the same track, for another goroutine.
func (t *Track) Fork() *Track {
	fork := *t
	fork.cache, fork.input = nil, nil
	return &fork
}

func (t *Track) load(chapter int) decoded {
	d := decoded{chapter: chapter}
	if i := slices.IndexFunc(t.cache, func(d decoded) bool { return d.chapter == chapter }); i >= 0 {
		d = t.cache[i]
		t.cache = slices.Delete(t.cache, i, i+1)
	} else {
		d.err = t.read(&d)
	}
	total := d.bytes
	for _, other := range t.cache {
		total += other.bytes
	}
	for len(t.cache) > 0 && (len(t.cache) >= cachedChapters || total > cachedBytes) {
		total -= t.cache[0].bytes
		t.cache = slices.Delete(t.cache, 0, 1)
	}
	t.cache = append(t.cache, d)
	return d
}

func (t *Track) read(d *decoded) error {
	c := t.chapters[d.chapter]
	if t.input == nil {
		t.input = newInput(t.Recording.file, t.Recording.size)
	}
	if err := t.input.seek(c.at); err != nil {
		return fmt.Errorf("line %d: %w", c.at.line, err)
	}
	var decoder decoder
	values := 0
	for len(d.frames) < c.frames {
		line, at, err := t.input.next()
		if err != nil {
			return fmt.Errorf("line %d: %w: %w", at.line, errChanged, err)
		}
		head, err := headOf(line)
		if err != nil || len(d.frames) == 0 && head.Tick != c.first {
			return fmt.Errorf("line %d: %w", at.line, errChanged)
		}
		if head.Type != typeFrame || head.track() != (trackID{t.Side, t.Room, t.Client}) {
			continue
		}
		d.bytes, values = d.bytes+len(line), values+bytes.Count(line, []byte(","))
		if d.bytes > maxChapterBytes || values > maxChapterValues {
			return fmt.Errorf("line %d: the frames since the last key frame hold more than %d MiB or %d values", at.line, maxChapterBytes>>20, maxChapterValues)
		}
		frame, err := decoder.decode(line)
		if err == nil && frame.Tick != head.Tick {
			err = errors.New("it has two ticks")
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", at.line, err)
		}
		d.frames = append(d.frames, frame)
	}
	return nil
}
