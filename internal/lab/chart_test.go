package lab

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"
)

const asSVG, asPNG = false, true

func mustDraw(t *testing.T, png bool, panels ...panel) []byte {
	t.Helper()
	image, err := drawChart(panels, png)
	if err != nil {
		t.Fatal(err)
	}
	return image
}

// textsOf returns the text nodes of an SVG. It fails the test if the SVG is not well-formed.
func textsOf(t *testing.T, svg []byte) (texts []string) {
	t.Helper()
	for tokens := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return texts
		}
		if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
}

// lineOf returns a line whose points have the given y values, at x = 0, 1, 2 and so on.
func lineOf(name string, ys ...float64) line {
	l := line{name: name}
	for x, y := range ys {
		l.points = append(l.points, plotter.XY{X: float64(x), Y: y})
	}
	return l
}

func TestCheckPlotName(t *testing.T) {
	for path, valid := range map[string]bool{"a.svg": true, "b.c/A.PNG": true, "a.pdf": false, "svg": false, "a.png/b": false} {
		if err := CheckPlotName(path); (err == nil) != valid {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

func TestTheSameChartGivesTheSameBytes(t *testing.T) {
	p := panel{title: "Error", xLabel: "s", yLabel: "px", lines: []line{lineOf("a", 3, 4, 6), lineOf("b", 3, 4, 6)}}
	for _, png := range []bool{asSVG, asPNG} {
		if first, second := mustDraw(t, png, p), mustDraw(t, png, p); !bytes.Equal(first, second) {
			t.Errorf("two drawings differ (PNG: %v)", png)
		}
	}
}

func TestPanelsGrowToHoldTheirLegend(t *testing.T) {
	var crowded panel
	for i := range 24 {
		crowded.lines = append(crowded.lines, lineOf(fmt.Sprint("line ", i), 3, 4, 6))
	}
	size, err := png.DecodeConfig(bytes.NewReader(mustDraw(t, asPNG, crowded)))
	if err != nil || size.Height < 24*12*pngDPI/72 || size.Width <= plotWidth*pngDPI/72 {
		t.Errorf("got %+v, %v", size, err)
	}
}

func TestNamesAreNotReadAsMarkup(t *testing.T) {
	const markup = `</text><script>&"$\frac{$ 100%s`
	lines := []line{lineOf(markup, 3, 4), lineOf("a\x1b\n\xffb", 3, 4), lineOf(strings.Repeat("x", 999)+"end", 3, 4)}
	texts := textsOf(t, mustDraw(t, asSVG, panel{title: markup + "!", lines: lines}))
	for _, want := range []string{markup, markup + "!", "a\ufffd\ufffd\ufffdb", strings.Repeat("x", 30) + "…" + strings.Repeat("x", 26) + "end"} {
		if !slices.Contains(texts, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func TestPanelsWithLittleDataAreDrawn(t *testing.T) {
	for name, lines := range map[string][]line{
		"no lines":      nil,
		"no points":     {lineOf("a")},
		"only gaps":     {lineOf("a", math.NaN(), math.Inf(1))},
		"one point":     {lineOf("a", 0)},
		"flat":          {lineOf("a", 1e18, 1e18)},
		"rounding only": {lineOf("a", 0.3, math.Nextafter(0.3, 1))},
	} {
		svg := mustDraw(t, asSVG, panel{title: name, lines: lines})
		if !slices.Contains(textsOf(t, svg), name) || bytes.Contains(svg, []byte("NaN")) {
			t.Errorf("%s: got %s", name, svg)
		}
	}
}

func TestSplitAtGaps(t *testing.T) {
	got := splitAtGaps(lineOf("", math.NaN(), 5, 6, math.NaN(), 7).points)
	if want := []plotter.XYs{{{X: 1, Y: 5}, {X: 2, Y: 6}}, {{X: 4, Y: 7}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestPanelsShareTheirRangeOfX(t *testing.T) {
	long := line{name: "long", points: plotter.XYs{{X: 0, Y: 1}, {X: 700, Y: 2}}}
	texts := textsOf(t, mustDraw(t, asSVG, panel{lines: []line{lineOf("short", 1, 2)}}, panel{lines: []line{long}}))
	if ticks := slices.DeleteFunc(texts, func(text string) bool { return text != "700" }); len(ticks) != 2 {
		t.Errorf("%d of 2 panels reach x = 700", len(ticks))
	}
}

func TestEachNameKeepsItsOwnStyle(t *testing.T) {
	styles, distinct := lineStyles{}, map[string]bool{}
	for i := range 2 * 28 {
		distinct[fmt.Sprint(styles.of(fmt.Sprint(i%28)))] = true
	}
	if len(distinct) != 28 || !reflect.DeepEqual(styles.of("0"), lineStyles{}.of("first")) {
		t.Errorf("28 names have %d styles", len(distinct))
	}
}

func TestTicksAreRound(t *testing.T) {
	for want, ends := range map[string][2]float64{
		"0 10 20 30 40 50 60":      {0, 60},
		"-0.2 0.0 0.2 0.4 0.6 0.8": {-0.3, 0.9},
		"5000 10000 15000 20000":   {1200, 21000},
	} {
		var labels []string
		for _, tick := range linearTicks(ends[0], ends[1]) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAScatterPanelNamesWhatIsInRange(t *testing.T) {
	points := line{name: "a", points: plotter.XYs{{X: 1, Y: 0}, {X: 100, Y: 4}}, labels: []string{"<first>", "second"}}
	texts := textsOf(t, mustDraw(t, asSVG, panel{
		lines: []line{points}, scatter: true, ring: line{name: "winner", points: points.points[:1]}, spans: spans{{"<outage>", -5, 7}, {"beyond", 500, 500}},
	}))
	// The axis of x is logarithmic, so it has a tick at 20 and none at 40.
	for text, want := range map[string]bool{"<first>": true, "winner": true, "<outage>": true, "beyond": false, "20": true, "40": false} {
		if slices.Contains(texts, text) != want {
			t.Errorf("%q is shown: %v", text, !want)
		}
	}
}
