package world

// A bullet is a function of the tick, which does not stop. So a pause takes the enemies' volleys back,
// and the countdown announces them anew, timed to stand where they stood as the fight goes on.

func (g *Game) pause(by Seat) {
	round := &g.frame.Round
	resumesFrom := max(g.frame.Tick, round.Deadline)
	for _, v := range g.frame.Volleys {
		if !v.Pattern.Friendly() && v.LiveMask(resumesFrom) != 0 {
			v.Fired -= resumesFrom
			g.held = append(g.held, v)
		}
	}
	g.clearEnemyFire()
	g.stop(Paused)
	round.PausedBy, round.Deadline = by, 0
}

// SetUnattended says whether every person in the game is away. A game with something to lose pauses while they are.
func (g *Game) SetUnattended(unattended bool) {
	g.unattended = unattended && g.config.Scenario.CanBeLost()
}

func (s RoundState) canPause() bool { return s == Playing || s == Countdown || s == Picking }

// resume goes back to the fight, or to the picking if perks are on offer.
func (g *Game) resume() {
	round := &g.frame.Round
	if !g.picking {
		g.countDown(resumeCountdown)
		return
	}
	round.State, round.Deadline = Picking, g.frame.Tick+pickPatience
}

func (g *Game) releaseVolleys() {
	for _, v := range g.held {
		v.ID = g.nextVolleyID()
		v.Fired += g.frame.Round.Deadline
		g.frame.Volleys = append(g.frame.Volleys, v)
	}
	g.held = g.held[:0]
}

// steering reports whether the far ends of the enemies' paths move. They set off early, so that the enemies do as a countdown ends.
func (g *Game) steering() bool {
	round := &g.frame.Round
	return round.State == Playing || round.State == Over || round.State == Countdown && g.frame.Tick >= round.Deadline-LookAhead
}
