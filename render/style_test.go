package render

import (
	"image/color"
	"math"
	"regexp"
	"strconv"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

// colourVisions are matrices that act on linear RGB. The colour-blind matrices are for severity 1.0 in Machado, Oliveira and
// Fernandes, "A Physiologically-based Model for Simulation of Color Vision Deficiency" (2009).
var colourVisions = map[string][3][3]float64{
	"normal":       {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
	"protanopia":   {{0.152286, 1.052583, -0.204868}, {0.114503, 0.786281, 0.099216}, {-0.003882, -0.048116, 1.051998}},
	"deuteranopia": {{0.367322, 0.860646, -0.227968}, {0.280085, 0.672501, 0.047413}, {-0.011820, 0.042940, 0.968881}},
}

// luminance returns the relative luminance of an sRGB colour, from 0 to 1, as seen with a kind of colour vision.
func luminance(c color.Color, vision [3][3]float64) (sum float64) {
	linear := func(channel uint32) float64 {
		v := float64(channel) / math.MaxUint16
		if v <= 0.04045 {
			return v / 12.92
		}
		return math.Pow((v+0.055)/1.055, 2.4)
	}
	r, g, b, _ := c.RGBA()
	for i, weight := range [3]float64{0.2126, 0.7152, 0.0722} {
		seen := vision[i][0]*linear(r) + vision[i][1]*linear(g) + vision[i][2]*linear(b)
		sum += weight * max(0, min(1, seen))
	}
	return sum
}

// brightest returns the luminance of a style's foreground or background, whichever is brighter.
func brightest(style styleID, vision [3][3]float64) (most float64) {
	for _, match := range regexp.MustCompile(`[34]8;5;(\d+)`).FindAllStringSubmatch(palette[style].Colours256, -1) {
		index, _ := strconv.Atoi(match[1])
		most = max(most, luminance(ansi.IndexedColor(index), vision))
	}
	return most
}

func TestEnemyShotsAreBrightestForEveryColourVision(t *testing.T) {
	const margin = 1.2
	for name, vision := range colourVisions {
		shot := brightest(styleEnemyShot, vision)
		for other := range styleID(len(palette)) {
			if got := brightest(other, vision); other != styleEnemyShot && (got == 0 || got*margin > shot) {
				t.Errorf("%s: style %d has a luminance of %.2f, and a shot %.2f", name, other, got, shot)
			}
		}
	}
}
