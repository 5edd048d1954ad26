package client

import (
	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// TrackLength holds the longest interpolation buffer, and some to spare.
	TrackLength = 16
)

// sample is one sample of an entity on the client.
type sample struct {
	tick  model.Tick
	pos   model.Point
	angle model.Angle
	jump  bool // it did not fly here from the fix before
}

// track is an entity's newest fixes. Its zero value is ready.
type track struct {
	ring  [TrackLength]sample
	head  uint // counts the fixes added
	count int
}

// back returns the nth newest fix, from 0.
func (t *track) back(n int) *sample { return &t.ring[(t.head-1-uint(n))%TrackLength] }

// add files a sample by its tick, and reports whether it is the newest: older state never overwrites newer.
func (t *track) add(tick model.Tick, s *motion.Sample) bool {
	newer := 0
	for newer < t.count && t.back(newer).tick > tick {
		newer++
	}
	if newer == TrackLength || newer < t.count && t.back(newer).tick == tick {
		return false
	}
	t.head, t.count = t.head+1, min(t.count+1, TrackLength)
	for i := range newer {
		*t.back(i) = *t.back(i + 1)
	}
	f := t.back(newer)
	*f = sample{tick: tick, pos: protocol.FromTenths(s.X, s.Y), angle: model.Angle(s.Angle) << 8}
	f.jump = t.jumped(newer)
	if newer > 0 {
		t.back(newer - 1).jump = t.jumped(newer - 1)
	}
	return newer == 0
}

func (t *track) jumped(n int) bool {
	if n+1 >= t.count {
		return true
	}
	step := t.back(n).pos.Sub(t.back(n + 1).pos)
	if step.Dot(step) <= protocol.TeleportPixels*protocol.TeleportPixels {
		return false
	}
	if n+2 >= t.count {
		return true
	}
	expected := t.velocity(n+1, n+2).Scale(float64(t.back(n).tick - t.back(n+1).tick))
	return step.Sub(expected).Len() > protocol.TeleportPixels
}

// velocity returns the mean step in a tick between two fixes, given by how far back they are.
func (t *track) velocity(newer, older int) model.Point {
	a, b := t.back(newer), t.back(older)
	if a == b {
		return model.Point{}
	}
	return a.pos.Sub(b.pos).Scale(1 / float64(a.tick-b.tick))
}

// resting reports whether the fix n back equals the one before it, which is how the host says "at rest".
func (t *track) resting(n int) bool { return n+1 < t.count && t.back(n).pos == t.back(n+1).pos }
