// Package unit has the quantities that the engine and a game's rules share. It imports nothing of either.
package model

import "time"

// Tick counts steps. It does not wrap.
type Tick int64

// FracTick is a time in ticks, with a fraction. Pictures stand at moments.
type FracTick float64

// Rate is a game's ticks a second.
type Rate int

// Second returns one second of ticks.
func (r Rate) Second() Tick { return Tick(r) }

// Time returns when a tick is due. It is exact, so deadlines do not drift.
func (r Rate) Time(t Tick) time.Duration {
	whole, rest := t/Tick(r), t%Tick(r)
	return time.Duration(whole)*time.Second + time.Duration(rest)*time.Second/time.Duration(r)
}

// TickAt returns the last tick that is due at a time.
func (r Rate) TickAt(d time.Duration) Tick {
	whole, rest := d/time.Second, d%time.Second
	// Time rounds down by less than a nanosecond; adding it back makes TickAt its inverse.
	return Tick(whole)*Tick(r) + Tick(((rest+1)*time.Duration(r)-1)/time.Second)
}

// FracTickAt converts a time to ticks.
func (r Rate) FracTickAt(d time.Duration) FracTick { return FracTick(d.Seconds() * float64(r)) }

// FracTime converts a moment to a time.
func (r Rate) FracTime(m FracTick) time.Duration {
	return time.Duration(float64(m) * float64(time.Second) / float64(r))
}
