package record

import (
	"fmt"
	"math"
	"slices"

	"ghostfire/world"
)

// names spells an enumeration, so that a file outlives its renumbering.
type names[T ~int32 | ~uint8] []string

var (
	kindNames      = spell(world.KindCount)
	patternNames   = spell(world.PatternCount)
	stateNames     = spell(world.StateCount)
	presenceNames  = spell(world.Away + 1)
	statusNames    = spell(world.Exposed + 1)
	directionNames = names[world.Direction]{"", "right", "down right", "down", "down left", "left", "up left", "up", "up right"}
)

func spell[T ~int32 | ~uint8](count T) (all names[T]) {
	for value := T(0); value < count; value++ {
		all = append(all, fmt.Sprint(value))
	}
	return all
}

func (n names[T]) of(value T) string {
	if value >= 0 && int(value) < len(n) {
		return n[value]
	}
	return fmt.Sprint(int(value))
}

// parse gives a stand-in for a name from another version of the rules.
func (n names[T]) parse(name string, standIn T) T {
	if i := slices.Index(n, name); i >= 0 {
		return T(i)
	}
	return standIn
}

// rounded keeps so many parts of a unit. JSON has no NaN and no infinity, so those become 0.
func rounded(value, parts float64) float64 {
	value = math.Round(value*parts) / parts
	if value != 0 && math.Abs(value) < 1e15 {
		return value
	}
	return 0
}

func tenths(value float64) float64 { return rounded(value, 10) }

func degrees(a world.Angle) float64 {
	return float64((int(a)*180 + int(world.HalfTurn)/2) / int(world.HalfTurn) % 360)
}

func angleOf(degrees float64) world.Angle {
	return world.Angle(int64(math.Round(math.Mod(degrees, 360) / 180 * float64(world.HalfTurn))))
}
