package render

import (
	"testing"
	"time"

	"ghostfire/world"
)

func TestStick(t *testing.T) {
	type stroke struct {
		after time.Duration
		kind  eventKind
		key   key
		want  world.Direction
	}
	for _, c := range []struct {
		name     string
		releases bool
		strokes  []stroke
	}{
		{"a key latches until the next", false, []stroke{
			{0, keyPress, 'w', world.Up}, {300 * ms, keyPress, keyRight, world.Right},
			{20 * ms, keyPress, 'h', world.Left}, {20 * ms, keyPress, ' ', world.Still},
		}},
		{"two keys together make a diagonal, and one alone leaves it", false, []stroke{
			{0, keyPress, 's', world.Down}, {60 * ms, keyPress, 'a', world.DownLeft}, {400 * ms, keyPress, 'a', world.Left},
		}},
		{"two held keys keep their diagonal through the repeats", false, []stroke{
			{0, keyPress, 'w', world.Up}, {20 * ms, keyPress, 'd', world.UpRight},
			{400 * ms, keyPress, 'd', world.Right}, {33 * ms, keyPress, 'd', world.UpRight}, {33 * ms, keyPress, 'd', world.UpRight},
		}},
		{"a key that is tapped and then held does not bring the diagonal back", false, []stroke{
			{0, keyPress, 'w', world.Up}, {20 * ms, keyPress, 'd', world.UpRight},
			{400 * ms, keyPress, 'd', world.Right}, {400 * ms, keyPress, 'd', world.Right}, {33 * ms, keyPress, 'd', world.Right},
		}},
		{"diagonals have keys of their own", false, []stroke{
			{0, keyPress, 'y', world.UpLeft}, {20 * ms, keyPress, '3', world.DownRight}, {20 * ms, keyPress, 'w', world.Up},
		}},
		{"held keys add up", true, []stroke{
			{0, keyPress, 'w', world.Up}, {time.Second, keyPress, 'd', world.UpRight},
			{0, keyRelease, 'w', world.Right}, {0, keyRelease, 'd', world.Still},
		}},
		{"the newer of two opposite keys wins", true, []stroke{
			{0, keyPress, 'a', world.Left}, {0, keyPress, 'd', world.Right},
			{0, keyRepeat, 'a', world.Right}, {0, keyRelease, 'd', world.Left},
		}},
		{"the stop key clears a key whose release was lost", true, []stroke{
			{0, keyPress, 'a', world.Left}, {0, keyPress, ' ', world.Still},
		}},
	} {
		s, now := stick{releases: c.releases}, time.Unix(0, 0)
		for i, stroke := range c.strokes {
			now = now.Add(stroke.after)
			if s.move(event{kind: stroke.kind, key: stroke.key}, now); s.direction() != stroke.want {
				t.Errorf("%s: stroke %d gives direction %d, want %d", c.name, i, s.direction(), stroke.want)
			}
		}
	}
}

func TestNoKeyHasTwoJobs(t *testing.T) {
	for k := range commands {
		if _, moves := steps[k]; moves {
			t.Errorf("%q both moves and commands", k)
		}
	}
}
