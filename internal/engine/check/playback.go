package check

import (
	"fmt"
	"math"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// momentRounding is the ticks by which a recording may have the moment of playback off.
const momentRounding = 0.1

// checkBuffer holds playback to the buffer's stated range. A player's picture runs ahead by a lead on top of that.
func (c *Checker) checkBuffer() {
	const slack = 0.2 // ticks, for a recording's rounding
	interval := float64(c.rate) / float64(c.Settings.UpdateRate)
	behind := float64(c.View.Time - c.SpriteTime)
	if c.Seat != model.NoSeat && c.Settings.ClockSync {
		return
	}
	if behind < protocol.MinBuffer*interval-slack || behind > protocol.MaxBuffer*interval+slack {
		c.Report(NewFinding(clockSubject, "buffer", fmt.Sprintf("%d to %d updates", protocol.MinBuffer, protocol.MaxBuffer),
			fmt.Sprintf("%.1f", behind/interval), "playback must stay within that range"))
	}
}

// checkPlayback holds an interpolated entity to the host's path, but for the corners that lie between two samples.
func (m *motionCheck) checkPlayback(f *TrackedEntity, s *model.Sprite) {
	life, t := f.Life, &f.samples
	want, known := m.truthAt(life, m.SpriteTime)
	// A recording rounds the moment, which may then lie on the other side of a sample.
	onTheEdge := m.History.FromRecording && math.Abs(math.Remainder(float64(m.SpriteTime), 1)) < momentRounding
	if !known || onTheEdge {
		return
	}
	if m.SpriteTime >= model.FracTick(s.SampleTick) {
		m.checkAngle(life, s, s.SampleTick, s.SampleTick)
		if s.Pos.Sub(want).Len() > 2*rounding {
			m.checkPosition(life, s, want, m.guessError(f, s.SampleTick, client.MaxCoast, false), "with the buffer dry it coasts on its last speed")
		}
		return
	}
	from, until, found := t.atOrBefore(FloorTick(m.SpriteTime))
	// A client that runs far behind has dropped the samples that it would need.
	tooOld := float64(s.SampleTick)-float64(m.SpriteTime) >= (client.TrackLength-2)*math.Floor(float64(m.rate)/float64(m.Settings.UpdateRate))
	if !found || tooOld || from < m.History.Oldest || life.Jumped(from, until) {
		return
	}
	m.checkAngle(life, s, from, until)
	if off := s.Pos.Sub(want).Len(); off > 2*rounding {
		m.checkPosition(life, s, want, m.cornerError(life, from, until, off), "playback runs along the host's path")
	}
}

// cornerError returns how far from an entity's path a straight line between any two of its samples may lie.
// It looks no further once that explains the error that there is.
func (m *motionCheck) cornerError(life *Lifetime, from, until model.Tick, off float64) float64 {
	start, end := life.Pos(from), life.Pos(until)
	var bulge float64
	for tick := from + 1; tick < until; tick++ {
		chord := start.Lerp(end, float64(tick-from)/float64(until-from))
		bulge = max(bulge, life.Pos(tick).Sub(chord).Len())
	}
	length := end.Sub(start).Len()
	allowed := 2*rounding + 2*bulge + momentRounding*length/float64(until-from)
	if off <= allowed {
		return allowed
	}
	// Nothing is sent of an entity at rest, so the client takes it to have set off at the last moment.
	if length+2*bulge > protocol.TeleportPixels-2*rounding || m.mayHaveRested(life, from, until) {
		allowed += length
	}
	return allowed
}

// mayHaveRested reports whether two samples in a row can have been equal, up to a tick.
func (m *motionCheck) mayHaveRested(life *Lifetime, from, until model.Tick) bool {
	for tick := from; tick < until; tick++ {
		for earlier := tick - 1; earlier >= max(life.SpawnTick, m.History.Oldest, from-2*m.rate.Second()); earlier-- {
			if life.Pos(tick).Sub(life.Pos(earlier)).Len() <= 2*rounding {
				return true
			}
		}
	}
	return false
}
