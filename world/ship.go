package world

// Cooldowns of the two skills.
const (
	BurstCooldown = 6 * Second
	LaserCooldown = 4 * Second
)

// ShipSpeed is in pixels a second.
const ShipSpeed = 260

const shipMargin = 10 * Px

// gunPeriods is the time between automatic shots for each level of Rate.
var gunPeriods = [MaxLevel + 1]Tick{9, 8, 7, 6}

// Ship is all that a client needs to predict its own ship. Only inputs move
// it, and it goes to its player without loss.
type Ship struct {
	Pos                  Vec
	Heading              Direction
	Flying               bool
	Resets               Counter // rises when the host changes Flying or Pos by itself
	Spread, Rate, Power  uint8   // upgrades
	BurstWait, LaserWait Tick
	Presses              Presses // the counters of the last input
}

// Triggers says which weapons fired on a tick.
type Triggers struct{ Gun, Burst, Laser bool }

// Step advances the ship to the given tick. The host and the client's
// prediction both call it, which is why they agree.
func (s *Ship) Step(tick Tick, in Input) Triggers {
	before := s.Presses
	s.Presses = in.Presses
	s.BurstWait, s.LaserWait = max(0, s.BurstWait-1), max(0, s.LaserWait-1)
	if !s.Flying {
		return Triggers{}
	}
	if in.Move != Still {
		s.Pos = s.Pos.Add(polar(in.Move.Angle(), perSecond(ShipSpeed)))
		s.Pos.X = max(shipMargin, min(ArenaWidth-shipMargin, s.Pos.X))
		s.Pos.Y = max(shipMargin, min(ArenaHeight-shipMargin, s.Pos.Y))
		if !in.Lock {
			s.Heading = in.Move
		}
	}
	fired := Triggers{
		// The gun keeps the tick's rhythm, so no correction can shift a shot in time.
		Gun:   tick%gunPeriods[s.Rate] == 0,
		Burst: in.Presses.Burst != before.Burst && s.BurstWait == 0,
		Laser: in.Presses.Laser != before.Laser && s.LaserWait == 0,
	}
	if fired.Burst {
		s.BurstWait = BurstCooldown
	}
	if fired.Laser {
		s.LaserWait = LaserCooldown
	}
	return fired
}

// AppendVolleys appends the volleys that a step's triggers fire. They have no id yet.
func (s *Ship) AppendVolleys(volleys []Volley, seat Seat, tick Tick, fired Triggers) []Volley {
	volley := Volley{Level: s.Power, Seat: seat, Fired: tick, Origin: s.Pos.wholePixels(), Angle: s.Heading.Angle()}
	if fired.Gun {
		volley.Pattern = min(Gun+Pattern(s.Spread), QuintupleGun)
		volleys = append(volleys, volley)
	}
	if fired.Burst {
		volley.Pattern = Burst
		volleys = append(volleys, volley)
	}
	return volleys
}
