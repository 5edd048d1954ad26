package world

// Perk is an upgrade that changes how a ship plays. Each player picks one between sectors.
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

var perks = [PerkCount]struct{ name, about string }{
	TailGunner: {"Tail gun", "a second gun fires behind you"},
	Anchor:     {"Anchor", "stand still to fire twice as fast"},
	Reprisal:   {"Reprisal", "a hit on you blasts the enemies around you"},
	Nova:       {"Nova", "your burst wipes out the shots around you"},
	Arc:        {"Arc", "your laser leaps further and hits twice as hard"},
	Leech:      {"Leech", "each kill heals you a little"},
	Rammer:     {"Ram", "fly through all but bosses, and wreck them"},
	Medic:      {"Medic", "revive your partner at a touch, to full health"},
	Blade:      {"Blade", "the link reaches twice as far, and cuts what it crosses"},
}

func (p Perk) String() string { return perks[p].name }

// Description says what the perk does, to its owner.
func (p Perk) Description() string { return perks[p].about }

// Perks is a set of them.
type Perks uint16

// Has reports whether the set holds a perk.
func (ps Perks) Has(p Perk) bool { return ps&(1<<p) != 0 }

// OfferCount is how many perks a player picks from.
const OfferCount = 3

const (
	// pickTime is enough to read three offers. Once another player has picked, pickPatience is what is left.
	pickTime, pickPatience = 20 * Second, 8 * Second
	// pickLinger lets both see what was picked, and think again.
	pickLinger = 2 * Second
	// sectorRepair is the health that each ship gets between sectors.
	sectorRepair = 50
)

func (g *Game) beginPicking() {
	round := &g.frame.Round
	g.clearArena()
	g.stop(Picking)
	g.picking = true
	round.Deadline = g.frame.Tick + pickTime
	round.SpareLives = min(round.SpareLives+1, difficulties[round.Difficulty].spares)
	for seat := range Seat(Seats) {
		a := &g.actors[seat]
		a.Health, a.Shield = min(a.MaxHealth, a.Health+sectorRepair), a.MaxShield
		a.reviving, a.Revival = 0, 0
		round.Seats[seat].Offers = g.drawOffers(round.Seats[seat].Perks)
	}
}

func (g *Game) drawOffers(owned Perks) (offers [OfferCount]Perk) {
	n := 0
	for _, i := range g.random.Perm(int(PerkCount)) {
		if perk := Perk(i); perk != NoPerk && !owned.Has(perk) && n < OfferCount {
			offers[n] = perk
			n++
		}
	}
	return offers
}

func (g *Game) pick(seat Seat, offer int) {
	round := &g.frame.Round
	crew := &round.Seats[seat]
	if offer >= OfferCount || crew.Offers[offer] == NoPerk {
		return
	}
	crew.Perks &^= 1 << crew.Picked // a player may think again
	crew.Picked = crew.Offers[offer]
	crew.Perks |= 1 << crew.Picked
	g.frame.Ships[seat].Perks = crew.Perks
	if round.Players[seat].Presence == Present {
		round.Deadline = min(round.Deadline, g.frame.Tick+pickPatience)
	}
}

// stepPicking gives the first offer to whoever has not picked in time.
func (g *Game) stepPicking() {
	round, waiting := &g.frame.Round, false
	for seat := range round.Seats {
		crew := &round.Seats[seat]
		waiting = waiting || crew.Picked == NoPerk && crew.Offers[0] != NoPerk && round.Players[seat].Presence != Away
	}
	if !waiting {
		round.Deadline = min(round.Deadline, g.frame.Tick+pickLinger)
	}
	if g.frame.Tick < round.Deadline {
		return
	}
	for seat := range Seat(Seats) {
		crew := &round.Seats[seat]
		if crew.Picked == NoPerk {
			g.pick(seat, 0)
		}
		crew.Offers, crew.Picked = [OfferCount]Perk{}, NoPerk
	}
	g.picking = false
	if g.config.Scenario == Campaign {
		g.beginSector(round.Sector + 1)
	}
	g.countDown(resumeCountdown)
}
