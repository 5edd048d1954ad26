package world

// Sectors is the number of sectors in the campaign.
const Sectors = 5

const (
	// A wave spawns squadsPerWave squads, squadGap apart. This timing, more than the players' skill, makes a run last 12 to 15 minutes.
	squadsPerWave      = 4
	squadGap      Tick = 5 * Second
	// waveTimeLimit starts the next wave even if enemies remain.
	waveTimeLimit = squadsPerWave*squadGap + 8*Second
	// waveBreak is the wait before each wave. bossBreak follows a boss's death, so that the players can watch it explode.
	waveBreak, bossBreak = 3 * Second / 2, 3 * Second

	// No squad spawns while there are maxEnemies or more. maxSquadSize is the size of the largest squad.
	maxEnemies, maxSquadSize = 69, 21
	// In endless mode the sectors repeat, and each lap adds lapToughness and lapVolleyLevels.
	lapToughness, maxToughness = 8, 100
	lapVolleyLevels            = 2
)

// sector is one part of the campaign: several waves, and then a boss.
type sector struct {
	name     string
	newEnemy Kind  // the kind that first appears in this sector
	level    int32 // of the enemies' volleys
	// toughness grows with the players' upgrades, so that an enemy lives long enough to fire a few times.
	toughness int32
	waves     []wave
	boss      Kind // or noKind
}

// wave spawns the same squad several times.
type wave struct {
	name      string
	formation formation
	reward    Kind // the upgrade that appears when the wave ends, or noKind
	squad     squad
}

// squad is a set of enemies that spawn together.
type squad []group

// group is a number of enemies of one kind.
type group struct {
	kind  Kind
	count int
}

var sectors = [Sectors]sector{
	{name: "The Belt", newEnemy: KindChaser, toughness: 1, boss: KindWarden, waves: []wave{
		{"Loose rocks", fromTop, noKind, squad{{KindAsteroid, 4}}},
		{"Scouts", scattered, KindRate, squad{{KindChaser, 4}}},
		{"Crossfire", fromSides, noKind, squad{{KindChaser, 6}}},
		{"Rockfall", fromTop, KindSpread, squad{{KindAsteroid, 6}, {KindChaser, 2}}},
		{"Ambush", aroundShips, noKind, squad{{KindChaser, 8}}},
	}},
	{name: "The Nebula", newEnemy: KindWeaver, toughness: 3, boss: KindHive, waves: []wave{
		{"Weavers", inLine, noKind, squad{{KindWeaver, 5}}},
		{"Gnats", fromSides, noKind, squad{{KindMite, 12}}},
		{"The loom", fromSides, KindPower, squad{{KindWeaver, 8}}},
		{"Cloudburst", fromTop, noKind, squad{{KindMite, 8}, {KindWeaver, 4}}},
		{"The nest", aroundShips, KindRate, squad{{KindWeaver, 4}, {KindMite, 8}, {KindChaser, 2}}},
	}},
	{name: "The Bastion", newEnemy: KindBulwark, level: 2, toughness: 6, boss: KindLancer, waves: []wave{
		{"Shield wall", scattered, noKind, squad{{KindBulwark, 1}, {KindChaser, 3}}},
		{"Sentries", scattered, noKind, squad{{KindOrbiter, 6}}},
		{"Phalanx", inLine, KindSpread, squad{{KindBulwark, 2}, {KindWeaver, 4}}},
		{"Carousel", aroundShips, noKind, squad{{KindOrbiter, 7}, {KindChaser, 3}}},
		{"The gate", fromSides, KindPower, squad{{KindBulwark, 2}, {KindOrbiter, 4}, {KindMite, 6}}},
	}},
	{name: "The Graveyard", newEnemy: KindSniper, level: 2, toughness: 8, waves: []wave{
		{"Marksmen", scattered, noKind, squad{{KindSniper, 5}}},
		{"Cover", inLine, noKind, squad{{KindAsteroid, 7}, {KindSniper, 4}}},
		{"Scavengers", aroundShips, KindRate, squad{{KindMite, 18}, {KindSniper, 2}}},
		{"Overwatch", fromSides, noKind, squad{{KindSniper, 4}, {KindBulwark, 2}, {KindChaser, 4}}},
		{"The storm", fromTop, noKind, squad{{KindAsteroid, 16}, {KindWeaver, 3}}},
		{"Its eye", scattered, noKind, squad{{KindAsteroid, 14}, {KindSniper, 4}, {KindOrbiter, 3}}},
	}},
	{name: "The Heart", newEnemy: KindElite, level: 2, toughness: 6, boss: KindCore, waves: []wave{
		{"The guard", inLine, noKind, squad{{KindElite, 2}, {KindChaser, 6}}},
		{"Hunters", aroundShips, KindPower, squad{{KindElite, 2}, {KindMite, 14}}},
		{"Iron ring", fromSides, noKind, squad{{KindElite, 2}, {KindBulwark, 2}, {KindOrbiter, 4}}},
		{"Last stand", scattered, noKind, squad{{KindElite, 2}, {KindSniper, 3}, {KindWeaver, 4}, {KindChaser, 4}}},
	}},
}

// sector returns the table row of the current sector, one of the campaign's levels. Sectors count from 1, and in
// endless mode the rows repeat.
func (r *Round) sector() *sector { return &sectors[max(0, r.Sector-1)%Sectors] }

// wave returns the current wave's row in the table, or nil if the current stage is not a wave of the campaign.
func (r *Round) wave() *wave {
	if waves := r.sector().waves; r.Sector > 0 && r.Stage > 0 && int(r.Stage) <= len(waves) {
		return &waves[r.Stage-1]
	}
	return nil
}

// SectorName returns the name of the current sector, or "" outside the campaign.
func (r *Round) SectorName() string {
	if r.Sector <= 0 {
		return ""
	}
	return r.sector().name
}

// SectorEnemy returns the kind of enemy that first appears in the current sector.
func (r *Round) SectorEnemy() Kind { return r.sector().newEnemy }

// Stages returns the number of waves in the current sector, plus 1 if the sector has a boss.
func (r *Round) Stages() int32 {
	stages := int32(len(r.sector().waves))
	if r.sector().boss != noKind {
		stages++
	}
	return stages
}

// WaveName returns the name of the current wave, or "" if the current stage is not a wave of the campaign.
func (r *Round) WaveName() string {
	if w := r.wave(); w != nil {
		return w.name
	}
	return ""
}

// beginSector moves to the start of a sector (a level of the campaign, counted from 1), and sets the strength of its
// enemies. Endless mode repeats the sectors, and each lap makes the enemies tougher and their bullets stronger.
func (g *Game) beginSector(number int32) {
	g.Round.Sector, g.Round.Stage = number, 0
	sector, laps := g.Round.sector(), (number-1)/Sectors // laps counts the completed passes through all the sectors
	g.scenarioState = scenarioState{toughness: min(maxToughness, sector.toughness+laps*lapToughness), rapidFire: true}
	g.setVolleyLevel(sector.level + laps*lapVolleyLevels)
}

// stepCampaign runs one tick of the campaign. Each sector is a series of stages: several waves of enemies, and then
// usually a boss. It advances the current stage, and ends the sector after its last stage.
func (g *Game) stepCampaign() {
	g.stageTime++
	switch wave := g.Round.wave(); {
	case g.Round.Stage == 0: // the sector has just begun
		g.beginStage(1)
	case g.inBossFight:
		g.endBossFightIfWon()
	case g.stageTime < 0: // the break before a wave or after a boss
	case wave != nil:
		g.stepWave(wave)
	default: // the last stage is over
		g.endSector()
	}
}

// beginStage starts a stage of the current sector, counted from 1. A wave begins after a short break. The stage after
// the last wave is the boss fight; if the sector has no boss, that stage only clears the arena.
func (g *Game) beginStage(stage int32) {
	g.Round.Stage = stage
	g.stageTime = -waveBreak // counts up to 0 during the break
	switch boss := g.Round.sector().boss; {
	case g.Round.wave() != nil:
		g.Round.Wave++
	case boss != noKind:
		g.beginBossFight(boss)
	default:
		g.clearArena()
	}
}

// stepWave runs one tick of a wave. It spawns a group of enemies (a squad) at fixed intervals, unless the arena is too
// crowded. Once the last squad is destroyed or time runs out, it drops the wave's reward, if any, and starts the next
// stage.
func (g *Game) stepWave(wave *wave) {
	switch elapsed := g.stageTime; { // in ticks since the wave began
	case elapsed < squadsPerWave*squadGap && elapsed%squadGap == 0 && g.countEnemies() < maxEnemies:
		g.spawnSquad(wave)
	case elapsed > (squadsPerWave-1)*squadGap && g.countEnemies() == 0, elapsed >= waveTimeLimit:
		if wave.reward != noKind {
			g.spawn(wave.reward, g.randomPos(innerMargin))
		}
		g.beginStage(g.Round.Stage + 1)
	}
}

// endSector lets the players pick a perk before the next sector of the campaign, or ends the run in victory after the
// last sector.
func (g *Game) endSector() {
	if g.Round.Sector == Sectors {
		g.endRun(Won)
	} else {
		g.beginPicking()
	}
}

// spawnSquad spawns one group of a wave's enemies, in random order. The wave's formation function decides where each
// enemy starts and where it heads.
func (g *Game) spawnSquad(wave *wave) {
	var members []Kind
	for _, group := range wave.squad {
		for range group.count {
			members = append(members, group.kind)
		}
	}
	g.random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	side := randomIn(g, 0, edgeCount-1) // an edge of the arena, the same for the whole squad
	for i, kind := range members {
		from, to := wave.formation(g, i, len(members), side)
		g.spawnEnemy(kind, from, to)
	}
}

const (
	// spawnMargin is how far outside the arena an enemy starts, so that it cannot appear on top of a ship.
	spawnMargin = 30 * Px
	// innerMargin leaves room to orbit a position without leaving the arena.
	innerMargin = orbitRadius + 40*Px
	// edgeSteps is the number of random positions along an edge: enough to look continuous.
	edgeSteps = 1000
)

// edge is one of the four edges of the arena.
type edge uint8

const (
	leftEdge edge = iota
	rightEdge
	bottomEdge
	topEdge
	edgeCount
)

// spawnPos returns the spawn position just outside the edge, at the fraction step/stepCount of the edge's length.
func (e edge) spawnPos(step, stepCount int) Vec {
	x, y := ArenaWidth/Length(stepCount)*Length(step), ArenaHeight/Length(stepCount)*Length(step)
	return [edgeCount]Vec{
		leftEdge: {-spawnMargin, y}, rightEdge: {ArenaWidth + spawnMargin, y},
		bottomEdge: {x, ArenaHeight + spawnMargin}, topEdge: {x, -spawnMargin},
	}[e]
}

// A formation returns where a member of a squad (a group of enemies) spawns, and where it heads.
// side is an edge that is chosen at random once for the whole squad.
type formation func(g *Game, member, squadSize int, side edge) (from, to Vec)

// scattered is a spawn formation. It returns a start on a random edge of the arena, and a random destination inside the
// arena. The top edge is twice as likely as each other edge.
func scattered(g *Game, _, _ int, _ edge) (from, to Vec) {
	side := min(topEdge, randomIn(g, 0, edgeCount)) // five values, of which the last two mean the top
	return side.spawnPos(randomIn(g, 0, edgeSteps), edgeSteps), g.randomPos(innerMargin)
}

// inLine is a spawn formation that spreads a squad of enemies evenly along one edge. It returns one member's start, and
// its destination, the nearest position well inside the arena.
func inLine(_ *Game, member, squadSize int, side edge) (from, to Vec) {
	from = side.spawnPos(member+1, squadSize+1) // the +1s keep the members out of the corners
	return from, from.clamped(innerMargin)
}

// fromSides is a spawn formation that splits a squad of enemies into two lines: the even members on the left edge, and
// the odd members on the right edge. It returns one member's start and destination.
func fromSides(g *Game, member, squadSize int, _ edge) (from, to Vec) {
	return inLine(g, member/2, (squadSize+1)/2, edge(member%2))
}

// fromTop is a spawn formation. It returns a random start on the top edge, and a destination below it, halfway down the
// arena.
func fromTop(g *Game, _, _ int, _ edge) (from, to Vec) {
	from = topEdge.spawnPos(randomIn(g, 0, edgeSteps), edgeSteps)
	return from, Vec{from.X, ArenaHeight / 2}.clamped(innerMargin)
}

// aroundShips is a spawn formation that places a squad of enemies in a circle around the midpoint of the two ships,
// heading inward. It returns one member's start and destination. The random side only rotates the circle. The enemies
// appear as warning marks first, which gives the players time to react.
func aroundShips(g *Game, member, squadSize int, side edge) (from, to Vec) {
	const radius = 400 * Px
	sum := g.Ships[0].Pos.Add(g.Ships[1].Pos)
	centre := Vec{sum.X / 2, sum.Y / 2}
	from = centre.Add(polar(TurnFraction(member, squadSize)+Angle(side)*QuarterTurn, radius))
	// A negative margin allows a start just outside the arena.
	return from.clamped(-spawnMargin), centre.clamped(innerMargin)
}

// randomPos returns a random position that is at least margin inside the arena.
func (g *Game) randomPos(margin Length) Vec {
	return Vec{randomIn(g, margin, ArenaWidth-margin), randomIn(g, margin, ArenaHeight-margin)}
}
