package model

import "time"

// Tick is the number of a simulation step, or a number of steps. It never wraps.
type Tick int64

// FracTick is a time in ticks that may fall between two ticks. Clients render at such times.
type FracTick float64

// Rate is a number of ticks per second. Its methods convert between ticks and time, counting from tick 0 at time 0.
type Rate int

// Second returns the number of ticks in one second.
func (r Rate) Second() Tick { return Tick(r) }

// Time returns the time at which a tick is due. Rounding errors do not accumulate, so deadlines do not drift.
func (r Rate) Time(t Tick) time.Duration {
	// Convert whole seconds separately, so that the product cannot overflow.
	seconds, rest := t/Tick(r), t%Tick(r)
	return time.Duration(seconds)*time.Second + time.Duration(rest)*time.Second/time.Duration(r)
}

// TickAt returns the last tick that is due at or before a time. It is the inverse of Time.
func (r Rate) TickAt(d time.Duration) Tick {
	seconds, rest := d/time.Second, d%time.Second
	// Time rounds down by less than a nanosecond, so add almost a nanosecond back before dividing: (rest+1)*r - 1.
	return Tick(seconds)*Tick(r) + Tick(((rest+1)*time.Duration(r)-1)/time.Second)
}

// FracTickAt converts a time to ticks, keeping the fraction.
func (r Rate) FracTickAt(d time.Duration) FracTick { return FracTick(d.Seconds() * float64(r)) }

// FracTime converts ticks with a fraction to a time.
func (r Rate) FracTime(ticks FracTick) time.Duration {
	return time.Duration(float64(ticks) * float64(time.Second) / float64(r))
}
