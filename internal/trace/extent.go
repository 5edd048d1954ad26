package trace

import (
	"math"

	"ghostfire/world"
)

const (
	// smallestScreen is in px. Normalised values, tiles and a sports field in metres all stay below it.
	smallestScreen = 128
	// leastExtent is in px. Less is degrees of latitude, or the like, wherever it lies.
	leastExtent = 2
	// slowestPixels is in px/s. What stays within less than a screen and is slower too is in metres, wherever it lies.
	slowestPixels = 50
	// A world may be wide, and bullets fast. Both at once, in px and px/s, are millimetres or the like.
	widestWorld, fastestCrowd = 20_000, 2000
	// leastHeightChange is in px: what positions are kept to.
	leastHeightChange = 0.01
)

// extent is the box around all positions, in px.
type extent struct{ low, high world.Point }

func emptyExtent() extent {
	far := math.Inf(1)
	return extent{world.Point{X: far, Y: far}, world.Point{X: -far, Y: -far}}
}

func (e *extent) include(p world.Point) {
	e.low = world.Point{X: min(e.low.X, p.X), Y: min(e.low.Y, p.Y)}
	e.high = world.Point{X: max(e.high.X, p.X), Y: max(e.high.Y, p.Y)}
}

func (e *extent) size() world.Point { return e.high.Sub(e.low) }

// checkPixels refuses to take for pixels what does not look like them.
func (t *table) checkPixels(r Summary) error {
	const advice = "give the pixels to one unit with --trace-scale, which is 1 if they are pixels"
	h := t.header
	if h.columns[fieldX].unit == worldUnits {
		return h.fault(h.line, fieldX, "the positions are not in pixels; %s", advice)
	}
	side := max(r.Width, r.Height)
	reach := max(-t.extent.low.X, -t.extent.low.Y, t.extent.high.X, t.extent.high.Y)
	crawls := side < smallestScreen && r.Speed < slowestPixels
	tooSmall := side > 0 && (reach < smallestScreen || side < leastExtent || crawls)
	tooLarge := side > widestWorld && r.Speed > fastestCrowd
	if h.columns[fieldX].unit != pixels && (tooSmall || tooLarge) {
		return lineFault(0, "all motion lies within %.6g x %.6g units, which is no screen's size in pixels; %s", r.Width, r.Height, advice)
	}
	return nil
}

// checkFlat refuses motion along a third axis, since only the user knows which two are the ground.
func (t *table) checkFlat(of *track, row []string, line int) error {
	h := t.header
	if !h.has(fieldZ) {
		return nil
	}
	z, err := parseNumber(h.cell(row, fieldZ))
	if err == nil && math.IsNaN(of.z) {
		of.z = z
	}
	if err == nil && math.Abs(z-of.z)*t.scale > leastHeightChange {
		return h.fault(line, fieldZ, "id %s moves along a third axis, and a trace has two; give --trace-columns %s if this one lies on the ground, or %s to leave it out",
			quote(of.name), h.pair("y", fieldZ), h.pair("y", fieldY))
	}
	return nil
}
