package world

// DebugCommands are turns that a game takes only after minutes, or at a key that no bot presses. A test can bring each about at once.
var DebugCommands = []string{"defeat", "victory", "pause", "pick", "skip"}

// QueueDebugCommand brings one about on the next step, if the fight is on by then.
func (g *Game) QueueDebugCommand(name string) { g.twist = name }

func (g *Game) takeTwist() {
	round, twist := &g.frame.Round, g.twist
	g.twist = ""
	if round.State != Playing {
		return
	}
	switch twist {
	case "defeat":
		g.lost = true
	case "victory":
		g.finish(Won)
	case "pause":
		by := Seat(0)
		if round.Players[0].Presence != Present {
			by = 1
		}
		g.pause(by)
	case "pick":
		g.beginPicking()
	case "skip":
		g.skipAhead()
	}
}

// skipAhead goes to any stage of the campaign, or to any boss.
func (g *Game) skipAhead() {
	round := &g.frame.Round
	g.clearArena()
	round.Wave += int32(between(g, 0, len(bossOrder)))
	if g.config.Scenario == Campaign {
		g.beginSector(int32(between(g, 1, Sectors)))
		g.beginStage(int32(between(g, 1, int(round.Stages()))))
	}
}
