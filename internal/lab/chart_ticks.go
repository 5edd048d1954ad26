package lab

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// roundTicks labels multiples of 1, 2 or 5 times a power of ten. The library's own choice
// is about three labels, which are too few to read a value from.
func roundTicks(low, high float64) []plot.Tick {
	const mostSteps = 8
	least := high/mostSteps - low/mostSteps
	exponent := int(math.Floor(math.Log10(least)))
	step := math.Pow10(exponent)
	switch ratio := least / step; {
	case ratio > 5:
		step, exponent = 10*step, exponent+1
	case ratio > 2:
		step *= 5
	case ratio > 1:
		step *= 2
	}
	var ticks []plot.Tick
	for n := int64(math.Ceil(low / step)); float64(n)*step <= high; n++ {
		value := float64(n) * step
		ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', max(0, -exponent), 64)})
	}
	return ticks
}

// logTicks labels 1, 2 and 5 times each power of ten.
func logTicks(low, high float64) (ticks []plot.Tick) {
	for exponent := int(math.Floor(math.Log10(low))); math.Pow10(exponent) <= high; exponent++ {
		for _, digit := range []float64{1, 2, 5} {
			if value := digit * math.Pow10(exponent); value >= low && value <= high {
				ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', max(0, -exponent), 64)})
			}
		}
	}
	return ticks
}
