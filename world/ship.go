package world

// Cooldowns of the two skills.
const (
	BurstCooldown = 6 * Second
	LaserCooldown = 4 * Second
)

// Speeds, in pixels a second.
const (
	ShipSpeed  = 260
	crawlSpeed = 80
)

const shipMargin = 10 * Px

// gunPeriods is the time between automatic shots for each level of Rate.
var gunPeriods = [MaxLevel + 1]Tick{9, 8, 7, 6}

// Ship is all that a client needs to predict its own ship. Only inputs move
// it, and it goes to its player without loss.
type Ship struct {
	Pos                  Vec
	Aim                  Aim
	Flying               bool
	Crawling             bool    // it is down, and can still creep to its partner and fire slowly
	Resets               Counter // rises when the host changes those two or Pos by itself
	Spread, Rate, Power  uint8   // upgrades
	Perks                Perks
	BurstWait, LaserWait Tick
	Presses              Presses // the counters of the last input
}

// FiredWeapons says which weapons fired on a tick.
type FiredWeapons struct{ Gun, Burst, Laser bool }

// Active reports whether the ship moves and fires.
func (s *Ship) Active() bool { return s.Flying || s.Crawling }

// Speed returns the ship's movement in a tick.
func (s *Ship) Speed() Length {
	if s.Crawling {
		return perSecond(crawlSpeed)
	}
	return perSecond(ShipSpeed)
}

// GunPeriod returns the ticks between its shots while it moves so.
func (s *Ship) GunPeriod(move Direction) Tick {
	switch period := gunPeriods[s.Rate]; {
	case s.Crawling:
		return 2 * period
	case move == Still && s.Perks.Has(Anchor):
		return (period + 1) / 2
	default:
		return period
	}
}

// Step advances the ship to the given tick. The host and the client's
// prediction both call it, which is why they agree.
func (s *Ship) Step(tick Tick, in Input) FiredWeapons {
	before := s.Presses
	s.Presses = in.Presses
	if !s.Active() {
		return FiredWeapons{}
	}
	s.BurstWait, s.LaserWait = max(0, s.BurstWait-1), max(0, s.LaserWait-1)
	s.Aim = in.Aim
	if in.Move != Still {
		s.Pos = s.Pos.Add(polar(in.Move.Angle(), s.Speed())).clamped(shipMargin)
	}
	fired := FiredWeapons{
		// The gun keeps the tick's rhythm, so no correction can shift a shot in time.
		Gun:   tick%s.GunPeriod(in.Move) == 0,
		Burst: s.Flying && in.Presses.Burst != before.Burst && s.BurstWait == 0,
		Laser: s.Flying && in.Presses.Laser != before.Laser && s.LaserWait == 0,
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
func (s *Ship) AppendVolleys(volleys []Volley, seat Seat, tick Tick, fired FiredWeapons) []Volley {
	fire := func(pattern Pattern, angle Angle) {
		volleys = append(volleys, Volley{Pattern: pattern, Level: s.Power, Seat: seat, Fired: tick, Origin: s.Pos.wholePixels(), Angle: angle})
	}
	if fired.Gun {
		fire(min(Gun+Pattern(s.Spread), QuintupleGun), s.Aim.Angle())
	}
	if fired.Gun && s.Perks.Has(TailGunner) {
		fire(TailGun, s.Aim.Angle()+HalfTurn)
	}
	if fired.Burst {
		fire(Burst, s.Aim.Angle())
	}
	return volleys
}
