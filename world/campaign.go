package world

const (
	// A wave is so many squads, so far apart. That, and not the crew's skill, makes a run 12 to 15 minutes.
	squads        = 4
	squadGap Tick = 5 * Second
	// waveLimit brings the next wave on whoever is left.
	waveLimit = squads*squadGap + 8*Second
	// breather is the quiet before a wave, and afterBoss that in which to watch a boss die.
	breather, afterBoss = 3 * Second / 2, 3 * Second

	// maxCrowd holds squads back while the arena is that full, and maxSquad is the largest.
	maxCrowd, maxSquad = 69, 21
	// lapToughness is added each time that the sectors come round again.
	lapToughness, maxToughness = 8, 100
)

func (g *Game) beginSector(number int32) {
	round := &g.frame.Round
	round.Sector, round.Stage = number, 0
	laps := (number - 1) / Sectors
	g.script = script{toughness: min(maxToughness, round.sector().toughness+laps*lapToughness), eager: true, summons: true}
	g.setLevel(round.sector().level + 2*laps)
}

func (g *Game) setLevel(level int32) {
	g.script.level = uint8(max(0, min(MaxLevel, level+difficulties[g.frame.Round.Difficulty].level)))
}

func (g *Game) directCampaign() {
	s, round := &g.script, &g.frame.Round
	waves := round.sector().waves
	s.clock++
	switch {
	case round.Stage == 0:
		g.beginStage(1)
	case s.bossFight:
		g.awaitBossDefeat()
	case s.clock < 0:
	case int(round.Stage) <= len(waves):
		g.directWave(&waves[round.Stage-1])
	default:
		g.endSector()
	}
}

func (g *Game) beginStage(stage int32) {
	round := &g.frame.Round
	round.Stage = stage
	g.script.clock = -breather
	switch sector := round.sector(); {
	case int(stage) <= len(sector.waves):
		round.Wave++
	case sector.boss != KindShip:
		g.beginBossFight(sector.boss)
	default:
		g.clearArena()
	}
}

func (g *Game) directWave(w *wave) {
	clock := g.script.clock
	switch {
	case clock < squads*squadGap && clock%squadGap == 0 && g.countEnemies() < maxCrowd:
		g.spawnSquad(w)
	case clock > (squads-1)*squadGap && g.countEnemies() == 0, clock >= waveLimit:
		if w.prize != KindShip {
			g.spawn(w.prize, g.innerPoint())
		}
		g.beginStage(g.frame.Round.Stage + 1)
	}
}

func (g *Game) endSector() {
	if g.frame.Round.Sector == Sectors {
		g.finish(Won)
	} else {
		g.beginPicking()
	}
}

// clearArena takes away the enemies and their fire.
func (g *Game) clearArena() {
	g.admitArrivals()
	for a := range g.enemies {
		a.gone = true
	}
	g.clearEnemyFire()
	g.held = g.held[:0]
}
