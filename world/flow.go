package world

// This file moves a round from one state to the next.

const (
	// startCountdown is long enough to read the keys, and resumeCountdown to find them again.
	startCountdown, resumeCountdown = 3 * Second, 2 * Second
	// restartDelay keeps a key that was pressed in the fight from skipping the score.
	restartDelay = Second
	// pickDelay does the same for a call, which has the key of a pick.
	pickDelay = Second / 2
	callLife  = 2 * Second
	// A victory scores, and so does each spare that is left.
	victoryScore, spareScore = 20_000, 2_000
)

// StartMode says how a game's first round begins.
type StartMode uint8

// The openings.
const (
	StartAtOnce StartMode = iota
	StartAfterCountdown
	StartInLobby
)

// press is what a seat's player has pressed since the last tick.
type press struct {
	start, pause bool
	number       int // of a key, from 1, or 0
}

func (g *Game) pressOf(seat Seat, in Input) press {
	before := g.frame.Ships[seat].Presses
	p := press{start: in.Presses.Start != before.Start, pause: in.Presses.Pause != before.Pause}
	if in.Presses.Number != before.Number {
		p.number = int(in.Number) + 1
	}
	return p
}

func (g *Game) advanceRound(inputs [Seats]Input) {
	round, tick := &g.frame.Round, g.frame.Tick
	for seat := range Seat(Seats) {
		g.hear(seat, g.pressOf(seat, inputs[seat]))
	}
	if g.unattended && round.State.canPause() {
		g.pause(NoSeat)
	}
	switch round.State {
	case Lobby, Over, Won:
		if g.allReady() && !g.unattended || round.State == Lobby && g.needsNoWarning() {
			g.goOn()
		}
	case Countdown:
		if tick == round.Deadline-LookAhead {
			g.releaseVolleys()
		}
		if tick >= round.Deadline {
			g.fight()
		}
	case Playing:
		if g.lost || g.actors[0].Health == 0 && g.actors[1].Health == 0 {
			g.finish(Over)
		}
	case Picking:
		g.stepPicking()
	default:
	}
}

func (g *Game) hear(seat Seat, p press) {
	round, tick := &g.frame.Round, g.frame.Tick
	crew := &round.Seats[seat]
	if tick >= g.calledAt[seat]+callLife {
		crew.Callout = NoCallout
	}
	switch {
	case p.number == 0:
	case round.State != Picking:
		crew.Callout, g.calledAt[seat] = Callout(p.number), tick
	case tick >= g.stoppedAt+pickDelay:
		g.pick(seat, p.number-1)
	}
	switch {
	case p.pause && round.State.canPause():
		g.pause(seat)
	case p.start && round.State == Paused && !g.unattended:
		g.resume()
	case p.start && round.State.AwaitsReady() && (round.State == Lobby || tick >= g.stoppedAt+restartDelay):
		crew.Ready = true
	}
}

// allReady reports whether somebody is there, and nobody who is there is not ready.
func (g *Game) allReady() bool {
	round, anyone := &g.frame.Round, false
	for seat, pilot := range round.Players {
		if pilot.Presence == Present && !round.Seats[seat].Ready {
			return false
		}
		anyone = anyone || pilot.Presence == Present
	}
	return anyone
}

// needsNoWarning reports whether both players are there, for a scenario in which they have nothing to lose.
func (g *Game) needsNoWarning() bool {
	pilots := &g.frame.Round.Players
	return !g.config.Scenario.CanBeLost() && pilots[0].Presence == Present && pilots[1].Presence == Present
}

func (g *Game) goOn() {
	round := &g.frame.Round
	for seat := range round.Seats {
		round.Seats[seat].Ready = false
	}
	switch round.State {
	case Won:
		g.beginPicking()
	case Over:
		g.beginRound()
		g.countDown(startCountdown)
	default:
		g.countDown(startCountdown)
	}
}

func (g *Game) countDown(length Tick) {
	g.frame.Round.State, g.frame.Round.Deadline = Countdown, g.frame.Tick+length
}

func (g *Game) fight() {
	round := &g.frame.Round
	round.State, round.Deadline = Playing, 0
	round.Result = Result{}
	for seat := range round.Seats {
		round.Seats[seat].Chat = ""
	}
}

// stop ends the fight. The ships' bullets go, or clients would see them strike what can no longer be hurt.
func (g *Game) stop(state RoundState) {
	g.frame.Round.State, g.stoppedAt = state, g.frame.Tick
	for i := range g.frame.Volleys {
		if v := &g.frame.Volleys[i]; v.Pattern.Friendly() {
			g.removeBullets(v, v.Pattern.FullMask())
		}
	}
}

// finish ends a run, in victory or not.
func (g *Game) finish(state RoundState) {
	round := &g.frame.Round
	if state == Won {
		g.result.Won, g.result.Cause = true, Cause{}
		g.share(victoryScore + spareScore*round.SpareLives)
		g.clearArena()
	}
	g.stop(state)
	round.Result = g.Result()
	g.best = max(g.best, round.TeamScore())
	if g.config.Best == nil {
		return
	}
	if _, recorded := g.config.Best(); !recorded && round.TeamScore() > 0 {
		round.Best = NoRecord
	}
}

// refreshBest updates the score to beat, which other rooms may have raised.
// It leaves the score alone once the run has ended, so that the end page does not change.
func (g *Game) refreshBest() {
	round := &g.frame.Round
	if g.config.Best != nil && round.State != Over && round.State != Won {
		round.Best, _ = g.config.Best()
	}
}

// Result sums up the run so far.
func (g *Game) Result() Result {
	result := g.result
	result.Time = g.now
	return result
}

// Say shows a line of a player's. Only while the fight is stopped has anyone time to read it.
func (g *Game) Say(seat Seat, line string) {
	if g.frame.Round.State != Playing {
		g.frame.Round.Seats[seat].Chat = line
	}
}
