package world

// Sectors is how many a run has.
const Sectors = 5

// sector is a stretch of the campaign: waves, and then a boss.
type sector struct {
	name  string
	news  Kind  // the enemy that it brings
	level int32 // of the enemies' volleys
	// toughness keeps up with the crew's weapons, so that an enemy lives to fire a few times.
	toughness int32
	waves     []wave
	boss      Kind // KindShip for none
}

// wave sends the same squad in several times.
type wave struct {
	name      string
	formation formation
	squad     []group
	prize     Kind // a weapon that it leaves, or KindShip for none
}

type group struct {
	kind  Kind
	count int
}

var sectors = [Sectors]sector{
	{name: "The Belt", news: KindChaser, toughness: 1, boss: KindWarden, waves: []wave{
		{name: "Loose rocks", formation: rain, squad: []group{{KindAsteroid, 4}}},
		{name: "Scouts", formation: scattered, squad: []group{{KindChaser, 4}}, prize: KindRate},
		{name: "Crossfire", formation: pincer, squad: []group{{KindChaser, 6}}},
		{name: "Rockfall", formation: rain, squad: []group{{KindAsteroid, 6}, {KindChaser, 2}}, prize: KindSpread},
		{name: "Ambush", formation: encircling, squad: []group{{KindChaser, 8}}},
	}},
	{name: "The Nebula", news: KindWeaver, toughness: 3, boss: KindHive, waves: []wave{
		{name: "Weavers", formation: abreast, squad: []group{{KindWeaver, 5}}},
		{name: "Gnats", formation: pincer, squad: []group{{KindMite, 12}}},
		{name: "The loom", formation: pincer, squad: []group{{KindWeaver, 8}}, prize: KindPower},
		{name: "Cloudburst", formation: rain, squad: []group{{KindMite, 8}, {KindWeaver, 4}}},
		{name: "The nest", formation: encircling, squad: []group{{KindWeaver, 4}, {KindMite, 8}, {KindChaser, 2}}, prize: KindRate},
	}},
	{name: "The Bastion", news: KindBulwark, level: 2, toughness: 6, boss: KindLancer, waves: []wave{
		{name: "Shield wall", formation: scattered, squad: []group{{KindBulwark, 1}, {KindChaser, 3}}},
		{name: "Sentries", formation: scattered, squad: []group{{KindOrbiter, 6}}},
		{name: "Phalanx", formation: abreast, squad: []group{{KindBulwark, 2}, {KindWeaver, 4}}, prize: KindSpread},
		{name: "Carousel", formation: encircling, squad: []group{{KindOrbiter, 7}, {KindChaser, 3}}},
		{name: "The gate", formation: pincer, squad: []group{{KindBulwark, 2}, {KindOrbiter, 4}, {KindMite, 6}}, prize: KindPower},
	}},
	{name: "The Graveyard", news: KindSniper, level: 2, toughness: 8, waves: []wave{
		{name: "Marksmen", formation: scattered, squad: []group{{KindSniper, 5}}},
		{name: "Cover", formation: abreast, squad: []group{{KindAsteroid, 7}, {KindSniper, 4}}},
		{name: "Scavengers", formation: encircling, squad: []group{{KindMite, 18}, {KindSniper, 2}}, prize: KindRate},
		{name: "Overwatch", formation: pincer, squad: []group{{KindSniper, 4}, {KindBulwark, 2}, {KindChaser, 4}}},
		{name: "The storm", formation: rain, squad: []group{{KindAsteroid, 16}, {KindWeaver, 3}}},
		{name: "Its eye", formation: scattered, squad: []group{{KindAsteroid, 14}, {KindSniper, 4}, {KindOrbiter, 3}}},
	}},
	{name: "The Heart", news: KindElite, level: 2, toughness: 6, boss: KindCore, waves: []wave{
		{name: "The guard", formation: abreast, squad: []group{{KindElite, 2}, {KindChaser, 6}}},
		{name: "Hunters", formation: encircling, squad: []group{{KindElite, 2}, {KindMite, 14}}, prize: KindPower},
		{name: "Iron ring", formation: pincer, squad: []group{{KindElite, 2}, {KindBulwark, 2}, {KindOrbiter, 4}}},
		{name: "Last stand", formation: scattered, squad: []group{{KindElite, 2}, {KindSniper, 3}, {KindWeaver, 4}, {KindChaser, 4}}},
	}},
}

// sector returns the row of the round's. After the last they come round again.
func (r *Round) sector() *sector { return &sectors[max(0, r.Sector-1)%Sectors] }

// SectorName is empty outside the campaign.
func (r *Round) SectorName() string {
	if r.Sector <= 0 {
		return ""
	}
	return r.sector().name
}

// SectorEnemy returns the enemy that the sector brings.
func (r *Round) SectorEnemy() Kind { return r.sector().news }

// Stages returns how many waves the sector has, with its boss.
func (r *Round) Stages() int32 {
	stages := int32(len(r.sector().waves))
	if r.sector().boss != KindShip {
		stages++
	}
	return stages
}

// WaveName is empty outside the campaign's waves.
func (r *Round) WaveName() string {
	if waves := r.sector().waves; r.Sector > 0 && r.Stage > 0 && int(r.Stage) <= len(waves) {
		return waves[r.Stage-1].name
	}
	return ""
}
