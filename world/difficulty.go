package world

// Difficulty says how hard the campaign and the boss fights are.
type Difficulty int32

// The difficulties. The first is the default.
const (
	NormalDifficulty Difficulty = iota
	Easy
	Hard
	DifficultyCount
)

// Each share is in percent. They are tuned on the model players of package bot's tests.
var difficulties = [DifficultyCount]struct {
	name   string
	spares int32
	health int32 // of enemies
	reload Tick  // the time between an enemy's volleys
	level  int32 // added to the sector's, for the speed and the damage of shots
}{
	NormalDifficulty: {"normal", 4, 105, 100, 0},
	Easy:             {"easy", 4, 99, 108, -1},
	Hard:             {"hard", 3, 105, 100, 1},
}

func (d Difficulty) String() string { return difficulties[d].name }

// ParseDifficulty returns the one with a name, or the default.
func ParseDifficulty(name string) Difficulty {
	for d := range DifficultyCount {
		if d.String() == name {
			return d
		}
	}
	return NormalDifficulty
}
