package world

// Cooldowns of the two skills.
const (
	BurstCooldown = 6 * Second
	LaserCooldown = 4 * Second
)

const (
	// Speeds are in pixels per second.
	shipSpeed, crawlSpeed = 260, 80
	// shipMargin is the closest that a ship gets to the edge of the arena.
	shipMargin = 10 * Px
)

// gunPeriods holds the ticks between automatic shots for each level of Ship.Rate.
var gunPeriods = [MaxLevel + 1]Tick{9, 8, 7, 6}

// Ship is the state that a client needs to predict its own ship.
// Only inputs move a ship, and its player receives this state without rounding.
type Ship struct {
	Pos                  Vec
	Aim                  Aim
	Flying               bool
	Crawling             bool    // it is downed, but can still move and fire slowly
	Resets               Counter // incremented when the host, and not an input, changes Pos, Flying or Crawling
	Spread, Rate, Power  uint8   // weapon upgrade levels
	Perks                Perks
	BurstWait, LaserWait Tick    // the remaining cooldowns
	Presses              Presses // from the last input
}

// FiredWeapons says which of a ship's weapons fired on a tick.
type FiredWeapons struct{ Gun, Burst, Laser bool }

// Active reports whether the ship can move and fire: it is flying, or it is downed and crawling slowly.
func (s *Ship) Active() bool { return s.Flying || s.Crawling }

// Speed returns the distance that the ship moves in one tick.
func (s *Ship) Speed() Length {
	if s.Crawling {
		return perSecond(crawlSpeed)
	}
	return perSecond(shipSpeed)
}

// gunPeriod returns the ticks between the ship's automatic shots while it makes the given move.
func (s *Ship) gunPeriod(move Direction) Tick {
	switch period := gunPeriods[s.Rate]; {
	case s.Crawling: // a downed ship fires at half the rate
		return 2 * period
	case move == Still && s.Perks.Has(Anchor): // this perk doubles the rate while the ship stands still
		return (period + 1) / 2
	default:
		return period
	}
}

// Step applies the input for the given tick to the ship, and returns which weapons fire. The host and the client's
// prediction both call it, so they get the same result. Inputs carry a counter for each key, and a key was pressed if
// its counter has changed.
func (s *Ship) Step(tick Tick, in Input) FiredWeapons {
	lastPresses := s.Presses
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
		// The gun fires on multiples of its period and has no timer, so a correction cannot shift a shot in time.
		Gun:   tick%s.gunPeriod(in.Move) == 0,
		Burst: s.Flying && in.Presses.Burst != lastPresses.Burst && s.BurstWait == 0,
		Laser: s.Flying && in.Presses.Laser != lastPresses.Laser && s.LaserWait == 0,
	}
	if fired.Burst {
		s.BurstWait = BurstCooldown
	}
	if fired.Laser {
		s.LaserWait = LaserCooldown
	}
	return fired
}

// AppendVolleys appends a volley (a group of bullets) for each gun and burst that the ship fired on a tick. The volleys
// have no ids yet.
func (s *Ship) AppendVolleys(volleys []Volley, seat Seat, tick Tick, fired FiredWeapons) []Volley {
	fire := func(pattern Pattern, angleOffset Angle) {
		volleys = append(volleys, Volley{Pattern: pattern, Level: s.Power, Seat: seat, Fired: tick, Origin: s.Pos.wholePixels(), Angle: s.Aim.Angle() + angleOffset})
	}
	if fired.Gun {
		fire(min(Gun+Pattern(s.Spread), QuintupleGun), 0) // each spread upgrade selects the next wider pattern
	}
	if fired.Gun && s.Perks.Has(TailGunner) {
		fire(TailGun, HalfTurn) // this perk adds a gun that fires backward
	}
	if fired.Burst {
		fire(Burst, 0)
	}
	return volleys
}

// Perk is an upgrade that changes how a ship plays. Each player picks one perk between sectors.
type Perk int32

// The perks.
const (
	NoPerk Perk = iota
	TailGunner
	Anchor
	Reprisal
	Nova
	Arc
	Leech
	Rammer
	Medic
	Blade
	PerkCount
)

// OfferCount is how many perks a player picks from.
const OfferCount = 3

var perks = [PerkCount]struct{ name, description string }{
	TailGunner: {"Tail gun", "a second gun fires behind you"},
	Anchor:     {"Anchor", "stand still to fire twice as fast"},
	Reprisal:   {"Reprisal", "when you are hit, blast nearby enemies"},
	Nova:       {"Nova", "your burst destroys nearby enemy shots"},
	Arc:        {"Arc", "your laser reaches further and hits twice as hard"},
	Leech:      {"Leech", "each kill heals you a little"},
	Rammer:     {"Ram", "ram enemies safely, except bosses"},
	Medic:      {"Medic", "revive your partner instantly, to full health"},
	Blade:      {"Blade", "the tether reaches twice as far and cuts enemies"},
}

func (p Perk) String() string { return perks[p].name }

// Description tells a player what the perk does.
func (p Perk) Description() string { return perks[p].description }

// Perks is a bit set of perks.
type Perks uint16

// Has reports whether the set contains a perk. Bit n of the set stands for perk n.
func (set Perks) Has(perk Perk) bool { return set&(1<<perk) != 0 }

// The rest of this file has the rules for ships that only the host runs.

const (
	// RevivalSteps is the value of Traits.Revival at which a downed ship flies again.
	RevivalSteps = 5
	// RevivalRange is how close a ship must be to revive its partner.
	RevivalRange    = 90 * Px
	revivalStepTime = Second / 4
	revivedHealth   = 50

	// A ship is invulnerable for hitGrace after a hit, and for joinGrace after its player joins, reconnects or is revived.
	hitGrace, joinGrace = Second, 2 * Second

	// A shield starts to recharge this long after the last hit. It then gains rechargeAmount every rechargePeriod.
	rechargeDelay, tetheredRechargeDelay = 4 * Second, 2 * Second
	rechargePeriod                       = 2 * Second
	rechargeAmount                       = 10

	// Ships within tetherRange of each other are tethered: they deal more damage, and their shields recharge sooner.
	tetherRange         = 220 * Px
	tetherDamagePercent = 150

	// novaRange is the radius in which a burst destroys enemy bullets with the Nova perk.
	novaRange = 300 * Px
	// The Reprisal perk's damage is enough to kill light enemies.
	reprisalRange, reprisalDamage = 200 * Px, 120
)

// stepShip advances a ship by one tick on the host: its revival, status, movement, weapons and shield. The ship has two
// records: its predictable state, which clients also compute, and its entity, which has its health.
func (g *Game) stepShip(seat Seat, in Input) {
	ship, entity := &g.Ships[seat], &g.actors[seat]
	g.stepRevival(entity, PartnerOf(seat))
	g.updateShipStatus(entity)

	fired := ship.Step(g.Tick, in)
	entity.Pos, entity.Angle = ship.Pos, ship.Aim.Angle()
	var buffer [3]Volley // a gun, a tail gun and a burst
	for _, volley := range ship.AppendVolleys(buffer[:0], seat, g.Tick, fired) {
		g.addVolley(volley)
	}
	if fired.Burst && ship.Perks.Has(Nova) { // this perk makes a burst destroy enemy bullets
		g.clearEnemyFireNear(ship.Pos, novaRange)
	}
	if ship.Flying && ship.Perks.Has(Reprisal) && g.fightTime == entity.hitAt+1 { // it was hit on the previous tick
		g.fireReprisal(seat)
	}
	if fired.Laser {
		g.fireLaser(seat)
	}
	// Only a moving ship recharges, so that a player cannot win by sitting still.
	if ship.Flying && in.Move != Still {
		g.rechargeShield(entity)
	}
}

// fireReprisal damages every enemy near a seat's ship. It is the effect of the Reprisal perk, which strikes back after
// the ship is hit.
func (g *Game) fireReprisal(seat Seat) {
	for enemy := range g.enemiesInPlay {
		if enemy.Pos.within(reprisalRange, g.Ships[seat].Pos) {
			g.damageEnemy(enemy, reprisalDamage, seat)
		}
	}
}

// rechargeShield adds to a ship's shield, if enough time has passed since the last hit and since the last recharge. The
// wait after a hit is shorter while the two ships are close together (tethered).
func (g *Game) rechargeShield(ship *actor) {
	delay := rechargeDelay
	if g.tethered {
		delay = tetheredRechargeDelay
	}
	if ship.Shield < ship.MaxShield && g.fightTime >= max(ship.hitAt+delay, ship.rechargedAt+rechargePeriod) {
		ship.Shield, ship.rechargedAt = min(ship.MaxShield, ship.Shield+rechargeAmount), g.fightTime
	}
}

// updateShipStatus sets a ship's status: downed at 0 health, parked while its player is disconnected, invulnerable
// during a grace period, and otherwise normal. It then sets whether the ship can fly, or only crawl because it is
// downed. A client cannot predict such a change, so the ship's Resets counter is incremented to signal the change.
func (g *Game) updateShipStatus(entity *actor) {
	away := g.Round.Players[entity.Seat].Presence == Away
	switch {
	case entity.Health == 0:
		entity.Status = Downed
	case away:
		entity.Status, entity.statusUntil = Parked, g.fightTime+joinGrace // the grace period starts when the player returns
	case g.fightTime < entity.statusUntil:
		entity.Status = Invulnerable
	default:
		entity.Status = Normal
	}
	fighting := g.playing() && !away
	flying, crawling := fighting && entity.Status.Flying(), fighting && entity.Status == Downed
	ship := &g.Ships[entity.Seat]
	ship.Resets.incrementIf(ship.Flying != flying || ship.Crawling != crawling)
	ship.Flying, ship.Crawling = flying, crawling
}

// stepRevival advances the revival of a downed ship while its partner is in range. The progress is kept when the
// partner leaves to dodge, because holding still is hard on terminals that report no key releases. The ship revives
// with part of its health when the progress is complete, or at once with full health if the partner has the Medic perk.
func (g *Game) stepRevival(ship *actor, partnerSeat Seat) {
	partner := &g.Ships[partnerSeat]
	if ship.Health > 0 || g.outOfLives || !g.playing() || !partner.Flying || !ship.Pos.within(RevivalRange, partner.Pos) {
		return
	}
	ship.revivalTicks++
	switch {
	case partner.Perks.Has(Medic):
		ship.Health = ship.MaxHealth
	case ship.revivalTicks == RevivalSteps*revivalStepTime:
		ship.Health = revivedHealth
	}
	if ship.Health > 0 {
		ship.revivalTicks = 0
		ship.statusUntil = g.fightTime + joinGrace
		g.result.Revivals[partnerSeat]++
	}
	ship.Revival = int32(ship.revivalTicks / revivalStepTime) // the progress that players see
}

// TetherRange returns how close the two ships must be for the tether to form, which is a link that gives them a bonus.
// The Blade perk doubles the range.
func (r *Round) TetherRange() Length {
	if r.HasBlade() {
		return 2 * tetherRange
	}
	return tetherRange
}

// HasBlade reports whether either player has the Blade perk, which makes the tether damage enemies.
func (r *Round) HasBlade() bool { return (r.Seats[0].Perks | r.Seats[1].Perks).Has(Blade) }

// updateTether records whether the ships are tethered: both are flying, and close enough to get a bonus to damage and
// shields.
func (g *Game) updateTether() {
	first, second := &g.Ships[0], &g.Ships[1]
	g.tethered = first.Flying && second.Flying && first.Pos.within(g.Round.TetherRange(), second.Pos)
}
