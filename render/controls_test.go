package render

import (
	"testing"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

func TestStick(t *testing.T) {
	type stroke struct {
		after time.Duration
		kind  term.EventKind
		key   term.Key
		want  world.Direction
	}
	for _, c := range []struct {
		name     string
		releases bool
		strokes  []stroke
	}{
		{"a key latches until the next", false, []stroke{
			{0, term.KeyPress, 'w', world.Up}, {300 * ms, term.KeyPress, term.KeyRight, world.Right},
			{20 * ms, term.KeyPress, 'h', world.Left}, {20 * ms, term.KeyPress, ' ', world.Still},
		}},
		{"two keys together make a diagonal, and one alone leaves it", false, []stroke{
			{0, term.KeyPress, 's', world.Down}, {60 * ms, term.KeyPress, 'a', world.DownLeft}, {400 * ms, term.KeyPress, 'a', world.Left},
		}},
		{"two held keys keep their diagonal through the repeats", false, []stroke{
			{0, term.KeyPress, 'w', world.Up}, {20 * ms, term.KeyPress, 'd', world.UpRight},
			{400 * ms, term.KeyPress, 'd', world.Right}, {33 * ms, term.KeyPress, 'd', world.UpRight}, {33 * ms, term.KeyPress, 'd', world.UpRight},
		}},
		{"a key that is tapped and then held does not bring the diagonal back", false, []stroke{
			{0, term.KeyPress, 'w', world.Up}, {20 * ms, term.KeyPress, 'd', world.UpRight},
			{400 * ms, term.KeyPress, 'd', world.Right}, {400 * ms, term.KeyPress, 'd', world.Right}, {33 * ms, term.KeyPress, 'd', world.Right},
		}},
		{"diagonals have keys of their own", false, []stroke{
			{0, term.KeyPress, 'y', world.UpLeft}, {20 * ms, term.KeyPress, term.KeyPageDown, world.DownRight}, {20 * ms, term.KeyPress, 'w', world.Up},
		}},
		{"held keys add up", true, []stroke{
			{0, term.KeyPress, 'w', world.Up}, {time.Second, term.KeyPress, 'd', world.UpRight},
			{0, term.KeyRelease, 'w', world.UpRight}, {0, term.KeyRelease, 'd', world.Still},
		}},
		{"the newer of two opposite keys wins", true, []stroke{
			{0, term.KeyPress, 'a', world.Left}, {0, term.KeyPress, 'd', world.Right},
			{0, term.KeyRepeat, 'a', world.Right}, {0, term.KeyRelease, 'd', world.Left},
		}},
		{"the stop key clears a key whose release was lost", true, []stroke{
			{0, term.KeyPress, 'a', world.Left}, {0, term.KeyPress, ' ', world.Still},
		}},
	} {
		s, now := stick{releases: c.releases}, time.Unix(0, 0)
		for i, stroke := range c.strokes {
			now = now.Add(stroke.after)
			if s.move(term.Event{Kind: stroke.kind, Physical: stroke.key}, now); s.direction() != stroke.want {
				t.Errorf("%s: stroke %d gives direction %d, want %d", c.name, i, s.direction(), stroke.want)
			}
		}
	}
}

func TestNoKeyHasTwoJobs(t *testing.T) {
	for k := range commands {
		if _, moves := steps[k]; moves || numberOf(k) > 0 {
			t.Errorf("%q is a command, and more", k)
		}
	}
}
