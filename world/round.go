package world

// This file moves a round between its states: lobby, countdown, fight, pause, perk selection and the end.

const (
	// The first countdown leaves time to read the controls. Later countdowns only leave time to reach the keys.
	startCountdown, resumeCountdown = 3 * Second, 2 * Second
	// restartDelay ignores the start key just after a run ends, so that a late key press does not skip the score.
	restartDelay = Second
	// pickDelay ignores number keys just after the perks appear, so that a late callout does not pick a perk.
	pickDelay       = Second / 2
	calloutDuration = 2 * Second
	// A victory scores victoryScore, plus spareLifeScore for each unused life.
	victoryScore, spareLifeScore = 20_000, 2_000

	// pickTime is long enough to read three perks. It shrinks to shortPickTime once a player has picked.
	pickTime, shortPickTime = 20 * Second, 8 * Second
	// pickReviewTime lets the players see both choices and change their minds.
	pickReviewTime = 2 * Second
	// sectorRepair is the health that each ship regains between sectors.
	sectorRepair = 50
)

// stepRound handles the players' menu keys, and changes the round's state if a change is due: when the players are
// ready, a countdown or the perk selection ends, or the fight is lost.
func (g *Game) stepRound(inputs [Seats]Input) {
	for seat, in := range inputs {
		g.handleKeys(Seat(seat), in)
	}
	if g.mustStayPaused() && g.Round.State.canPause() {
		g.pause(NoSeat) // the game pauses itself
	}
	switch round := &g.Round; round.State {
	case Lobby, Over, Won:
		if g.allReady() && !g.mustStayPaused() || round.State == Lobby && g.startsWithoutReady() {
			g.continueWhenReady()
		}
	case Countdown:
		// Restore the volleys of a paused fight a little early, so that they reach the clients in time.
		if g.Tick == round.Deadline-LookAhead {
			g.restoreVolleys()
		}
		if g.Tick >= round.Deadline {
			g.beginFight()
		}
	case Playing:
		if g.outOfLives || g.actors[0].Health == 0 && g.actors[1].Health == 0 { // or both ships are down
			g.endRun(Over)
		}
	case PickingPerks:
		g.stepPicking()
	}
}

// handleKeys acts on the number, pause and start keys that a player has pressed since the last tick. A key was pressed
// if its counter differs from the counter in the ship's last input. A number key picks a perk while perks are on offer,
// and otherwise shows a preset message (a callout) for a while. The start key resumes a pause, or marks the player as
// ready.
func (g *Game) handleKeys(seat Seat, in Input) {
	state, player := g.Round.State, &g.Round.Seats[seat]
	lastPresses := g.Ships[seat].Presses
	if g.Tick >= g.calloutAt[seat]+calloutDuration {
		player.Callout = NoCallout
	}
	switch {
	case in.Presses.Number == lastPresses.Number: // no number key was pressed
	case state != PickingPerks:
		player.Callout, g.calloutAt[seat] = Callout(in.Number)+1, g.Tick // in.Number counts from 0, and callouts from 1
	case g.Tick >= g.stoppedAt+pickDelay: // an earlier press was probably meant as a callout
		g.pickPerk(seat, in.Number)
	}
	switch {
	case in.Presses.Pause != lastPresses.Pause && state.canPause():
		g.pause(seat)
	case in.Presses.Start == lastPresses.Start: // the start key was not pressed
	case state == Paused && !g.mustStayPaused():
		g.resume()
	case state == Lobby, state.AwaitsReady() && g.Tick >= g.stoppedAt+restartDelay: // the delay keeps the results on screen
		player.Ready = true
	}
}

// present reports whether a seat has a connected player.
func (g *Game) present(seat Seat) bool { return g.Round.Players[seat].Presence == Present }

// allReady reports whether at least one player is connected, and every connected player is ready.
func (g *Game) allReady() bool {
	for seat := range Seat(Seats) {
		if g.present(seat) && !g.Round.Seats[seat].Ready {
			return false
		}
	}
	return g.present(0) || g.present(1)
}

// startsWithoutReady reports whether the lobby ends without a key press:
// both players are connected, and the scenario cannot be lost.
func (g *Game) startsWithoutReady() bool {
	return !g.config.Scenario.CanBeLost() && g.present(0) && g.present(1)
}

// continueWhenReady runs once every player is ready. From the lobby it counts down to the fight, and after a defeat it first
// starts a new round. After a victory it offers perks, and endless mode follows.
func (g *Game) continueWhenReady() {
	for seat := range Seats {
		g.Round.Seats[seat].Ready = false
	}
	if g.Round.State == Won {
		g.beginPicking()
		return
	}
	if g.Round.State == Over {
		g.beginRound()
	}
	g.beginCountdown(startCountdown)
}

// beginCountdown starts a countdown to the fight.
func (g *Game) beginCountdown(ticks Tick) {
	g.Round.State, g.Round.Deadline = Countdown, g.Tick+ticks
}

// beginFight starts or resumes play after a countdown, and clears the last result.
func (g *Game) beginFight() {
	g.Round.State, g.Round.Deadline = Playing, 0
	g.Round.Result = Result{}
}

// stopFight changes to a state without fighting. It removes the ships' bullets,
// because clients would otherwise predict hits on enemies that can no longer be damaged.
func (g *Game) stopFight(state RoundState) {
	g.Round.State, g.stoppedAt = state, g.Tick
	g.removeVolleys(func(v *Volley) bool { return v.Pattern.Friendly() })
}

// endRun ends the run and publishes its result. The state is Won or Over. A victory adds a bonus to the score. If the
// high score table does not accept this run, because bots played most of it, the round says that it sets no record.
func (g *Game) endRun(state RoundState) {
	if state == Won {
		g.result.Won, g.result.Cause = true, Cause{}
		g.addTeamScore(victoryScore + spareLifeScore*g.Round.SpareLives)
		g.clearArena()
	}
	g.stopFight(state)
	g.result.Time = g.fightTime
	g.Round.Result = g.result
	g.best = max(g.best, g.Round.TeamScore())
	if g.config.Best == nil {
		return
	}
	if _, canSetRecord := g.config.Best(); !canSetRecord && g.Round.TeamScore() > 0 {
		g.Round.Best = NoRecord
	}
}

// refreshBest updates the score to beat, which other rooms may have raised.
// It leaves the score alone once the run has ended, so that the end page does not change.
func (g *Game) refreshBest() {
	if g.config.Best != nil && g.Round.State != Over && g.Round.State != Won {
		g.Round.Best, _ = g.config.Best()
	}
}

// pause stops the fight on behalf of a seat, or of NoSeat if the game pauses itself. Bullet positions are a function of
// the tick, which keeps running, so pause removes the enemies' volleys and saves them, with their firing ticks made
// relative, to be added again when the fight resumes.
func (g *Game) pause(pausedBy Seat) {
	// During a countdown, the volleys are already timed for the end of the countdown.
	frozenAt := max(g.Tick, g.Round.Deadline)
	for _, volley := range g.Volleys {
		if !volley.Pattern.Friendly() && volley.LiveMask(frozenAt) != 0 { // it has bullets that can still hit
			volley.Fired -= frozenAt
			g.pausedVolleys = append(g.pausedVolleys, volley)
		}
	}
	g.clearEnemyFire()
	g.stopFight(Paused)
	g.Round.PausedBy, g.Round.Deadline = pausedBy, 0
}

// resume ends a pause. It returns to the perk selection if perks are on offer, and otherwise counts down to the fight.
func (g *Game) resume() {
	if g.perksOnOffer {
		g.Round.State, g.Round.Deadline = PickingPerks, g.Tick+shortPickTime
	} else {
		g.beginCountdown(resumeCountdown)
	}
}

// restoreVolleys adds back the volleys that a pause withdrew. It shifts their
// times so that each bullet is at its old position when the countdown ends.
func (g *Game) restoreVolleys() {
	for _, volley := range g.pausedVolleys {
		volley.Fired += g.Round.Deadline
		g.addVolley(volley)
	}
	g.pausedVolleys = nil
}

// beginPicking starts the break between two sectors of the campaign. It repairs the ships, gives back a spare life, and
// offers each player a choice of perks (upgrades).
func (g *Game) beginPicking() {
	g.clearArena()
	g.stopFight(PickingPerks)
	g.perksOnOffer = true
	g.Round.Deadline = g.Tick + pickTime
	g.Round.SpareLives = min(g.Round.SpareLives+1, g.difficulty().spareLives)
	for seat := range Seats {
		ship, player := &g.actors[seat], &g.Round.Seats[seat]
		ship.Health, ship.Shield = min(ship.MaxHealth, ship.Health+sectorRepair), ship.MaxShield
		ship.revivalTicks, ship.Revival = 0, 0
		player.Offers = g.randomOffers(player.Perks)
	}
}

// randomOffers chooses up to OfferCount perks at random from the perks that a player does not own. If too few are left,
// the rest of the result is NoPerk.
func (g *Game) randomOffers(owned Perks) (offers [OfferCount]Perk) {
	count := 0
	for _, i := range g.random.Perm(int(PerkCount)) {
		if perk := Perk(i); perk != NoPerk && !owned.Has(perk) && count < OfferCount {
			offers[count] = perk
			count++
		}
	}
	return offers
}

// pickPerk gives a player the offered perk with the given index, in place of any earlier pick from the same offers. A
// connected player's pick shortens the time that is left for the partner.
func (g *Game) pickPerk(seat Seat, offerIndex uint8) {
	player := &g.Round.Seats[seat]
	if offerIndex >= OfferCount || player.Offers[offerIndex] == NoPerk {
		return
	}
	player.Perks &^= 1 << player.Picked // Perks is a bit set; take back the earlier pick
	player.Picked = player.Offers[offerIndex]
	player.Perks |= 1 << player.Picked
	g.Ships[seat].Perks = player.Perks
	if g.present(seat) {
		g.Round.Deadline = min(g.Round.Deadline, g.Tick+shortPickTime)
	}
}

// stepPicking runs one tick of the perk selection. It shortens the deadline once everyone has picked a perk or is away.
// At the deadline, a player who has not picked gets the first offer, and the countdown to the next fight begins.
func (g *Game) stepPicking() {
	round := &g.Round
	waitsFor := func(seat Seat) bool { return round.Seats[seat].MustPick() && round.Players[seat].Presence != Away }
	if !waitsFor(0) && !waitsFor(1) {
		round.Deadline = min(round.Deadline, g.Tick+pickReviewTime)
	}
	if g.Tick < round.Deadline {
		return
	}
	for seat := range Seat(Seats) {
		player := &round.Seats[seat]
		if player.MustPick() {
			g.pickPerk(seat, 0 /* offerIndex */)
		}
		player.Offers, player.Picked = [OfferCount]Perk{}, NoPerk
	}
	g.perksOnOffer = false
	if g.config.Scenario == Campaign {
		g.beginSector(round.Sector + 1)
	}
	g.beginCountdown(resumeCountdown)
}

// MustPick reports whether the player has been offered perks and has not yet picked one.
func (s *SeatState) MustPick() bool { return s.Picked == NoPerk && s.Offers[0] != NoPerk }

// DebugCommands lists the names that QueueDebugCommand accepts. Each command causes an event
// that normal play reaches only after minutes, or only through a key that bots never press.
var DebugCommands = []string{"defeat", "victory", "pause", "pick", "skip", "down", "perks"}

// QueueDebugCommand makes the next step run one of DebugCommands. The command is dropped unless the fight is in progress then.
func (g *Game) QueueDebugCommand(name string) { g.debugCommand = name }

// runDebugCommand runs and clears the queued debug command, which forces an event that tests would otherwise wait
// minutes for. A command is dropped unless the fight is in progress.
func (g *Game) runDebugCommand() {
	command := g.debugCommand
	g.debugCommand = ""
	if !g.playing() {
		return
	}
	switch command {
	case "defeat":
		g.outOfLives = true
	case "victory":
		g.endRun(Won)
	case "pause": // on behalf of a connected player, if possible
		if g.present(0) {
			g.pause(0)
		} else {
			g.pause(1)
		}
	case "pick": // open the perk selection
		g.beginPicking()
	case "skip":
		g.skipToRandomStage()
	case "down":
		// Down the first ship, with its partner within reach, so that a revival follows.
		g.Ships[1].Pos = g.Ships[0].Pos
		g.Ships[1].Resets.incrementIf(true) // tells the client that the host has moved the ship
		g.damageShip(0, g.actors[0].Health+g.actors[0].Shield, Cause{})
	case "perks": // give each player a random bit set of perks
		for seat := range g.Ships {
			g.Ships[seat].Perks = Perks(g.random.IntN(1<<PerkCount)) &^ (1 << NoPerk)
			g.Round.Seats[seat].Perks = g.Ships[seat].Perks
		}
	}
}

// skipToRandomStage jumps to a random stage of the campaign, or to a random boss in BossFight.
func (g *Game) skipToRandomStage() {
	g.clearArena()
	g.Round.Wave += randomIn(g, 0, bossCount) // in BossFight, the wave number selects the next boss
	if g.config.Scenario == Campaign {
		g.beginSector(randomIn[int32](g, 1, Sectors))
		g.beginStage(randomIn(g, 1, g.Round.Stages()))
	}
}
