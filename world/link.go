package world

// Two ships that fly close are linked. Their weapons then hit harder, and their shields refill under fire.

const (
	linkReach = 220 * Px
	// linkDamage is in percent.
	linkDamage = 150

	// A blade cuts every so many ticks.
	bladeGap    Tick  = 9
	bladeDamage int32 = 14
)

// TetherRange returns how close the ships must fly to be linked.
func (r *Round) TetherRange() Length {
	if r.HasBlade() {
		return 2 * linkReach
	}
	return linkReach
}

// HasBlade reports whether the link cuts.
func (r *Round) HasBlade() bool { return (r.Seats[0].Perks | r.Seats[1].Perks).Has(Blade) }

// Tethered reports whether a picture shows the ships linked.
func (v *View) Tethered() bool {
	a, b := v.ShipSprite(0), v.ShipSprite(1)
	if a == nil || b == nil || v.Round.State != Playing {
		return false
	}
	return a.Status.Flying() && b.Status.Flying() && a.Pos.Sub(b.Pos).Len() <= v.Round.TetherRange().Pixels()
}

func (g *Game) updateLink() {
	ships := &g.frame.Ships
	g.linked = ships[0].Flying && ships[1].Flying && ships[0].Pos.within(g.frame.Round.TetherRange(), ships[1].Pos)
}

func (g *Game) cutWithBlade() {
	round, ships := &g.frame.Round, &g.frame.Ships
	if !g.linked || !round.HasBlade() || g.now%bladeGap != 0 {
		return
	}
	owner := Seat(1)
	if round.Seats[0].Perks.Has(Blade) {
		owner = 0
	}
	for a := range g.targets {
		if a.Pos.within(a.Kind.Radius(), a.Pos.nearestOn(ships[0].Pos, ships[1].Pos)) {
			g.hurtEnemy(a, bladeDamage, owner)
		}
	}
}
