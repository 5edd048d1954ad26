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

func written(t *testing.T, format string, panels ...Panel) []byte {
	t.Helper()
	var picture bytes.Buffer
	if err := WriteChart(&picture, format, panels); err != nil {
		t.Fatal(err)
	}
	return picture.Bytes()
}

// textsOf fails the test if the SVG is not well-formed.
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

func rising(name string) Line { return Line{Name: name, X: []float64{0, 1, 2}, Y: []float64{3, 4, 6}} }

func TestFormat(t *testing.T) {
	for path, want := range map[string]string{"a.svg": "svg", "b.c/A.PNG": "png", "a.pdf": "", "svg": "", "a.png/b": ""} {
		if got, err := ChartFormat(path); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", path, got, err)
		}
	}
}

func TestTheSameInputGivesTheSameBytes(t *testing.T) {
	panel := Panel{Title: "Error", XLabel: "s", YLabel: "px", Lines: []Line{rising("a"), rising("b")}}
	for _, format := range []string{"svg", "png"} {
		if first, second := written(t, format, panel), written(t, format, panel); !bytes.Equal(first, second) {
			t.Errorf("two runs of %s differ", format)
		}
	}
}

func TestPanelsGrowToHoldTheirLegend(t *testing.T) {
	var crowded Panel
	for i := range 24 {
		crowded.Lines = append(crowded.Lines, rising(fmt.Sprint("line ", i)))
	}
	size, err := png.DecodeConfig(bytes.NewReader(written(t, "png", crowded)))
	if err != nil || size.Height < 24*12*pngDPI/72 || size.Width <= plotWidth*pngDPI/72 {
		t.Errorf("got %+v, %v", size, err)
	}
}

func TestNamesStayText(t *testing.T) {
	const markup = `</text><script>&"$\frac{$ 100%s`
	texts := textsOf(t, written(t, "svg", Panel{Title: markup + "!", Lines: []Line{rising(markup), rising("a\x1b\n\xffb"), rising(strings.Repeat("x", 999) + "end")}}))
	for _, want := range []string{markup, markup + "!", "a\ufffd\ufffd\ufffdb", strings.Repeat("x", 30) + "…" + strings.Repeat("x", 26) + "end"} {
		if !slices.Contains(texts, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func TestPanelsWithLittleToShowAreDrawn(t *testing.T) {
	two := []float64{0, 1}
	for name, lines := range map[string][]Line{
		"no lines":      nil,
		"no points":     {{Name: "a"}},
		"only gaps":     {{Name: "a", X: two, Y: []float64{math.NaN(), math.Inf(1)}}},
		"one point":     {{Name: "a", X: two[:1], Y: two[:1]}},
		"flat":          {{Name: "a", X: two, Y: []float64{1e18, 1e18}}},
		"rounding only": {{Name: "a", X: two, Y: []float64{0.3, math.Nextafter(0.3, 1)}}},
	} {
		svg := written(t, "svg", Panel{Title: name, Lines: lines})
		if !slices.Contains(textsOf(t, svg), name) || bytes.Contains(svg, []byte("NaN")) {
			t.Errorf("%s: got %s", name, svg)
		}
	}
}

func TestGapsBreakALine(t *testing.T) {
	got := unbrokenRuns(Line{X: []float64{0, 1, 2, 3, 4}, Y: []float64{math.NaN(), 5, 6, math.NaN(), 7}})
	if want := []plotter.XYs{{{X: 1, Y: 5}, {X: 2, Y: 6}}, {{X: 4, Y: 7}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestPanelsOverTheSameQuantityShareItsRange(t *testing.T) {
	grid, _, err := layOut([]Panel{{XLabel: "s"}, {XLabel: "s", Lines: []Line{rising("a")}}, {XLabel: "px", Lines: []Line{{Name: "b", X: []float64{5, 9}, Y: []float64{0, 1}}}}})
	if err != nil {
		t.Fatal(err)
	}
	if empty, other := grid[0][0].X, grid[2][0].X; empty.Min != 0 || empty.Max != 2 || other.Min != 5 {
		t.Errorf("got %v to %v, and %v to %v", empty.Min, empty.Max, other.Min, other.Max)
	}
}

func TestEachNameKeepsAPenOfItsOwn(t *testing.T) {
	pens, distinct := penCase{}, map[string]bool{}
	for i := range 2 * 28 {
		distinct[fmt.Sprint(pens.penFor(fmt.Sprint(i%28)))] = true
	}
	if len(distinct) != 28 || !reflect.DeepEqual(pens.penFor("0"), penCase{}.penFor("first")) {
		t.Errorf("28 names have %d pens", len(distinct))
	}
}

func TestBadInputIsAnError(t *testing.T) {
	for name, err := range map[string]error{
		"no panels":      WriteChart(io.Discard, "svg", nil),
		"unknown format": WriteChart(io.Discard, "pdf", []Panel{{}}),
		"uneven line":    WriteChart(io.Discard, "svg", []Panel{{Lines: []Line{{X: []float64{1}}}}}),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for want, span := range map[string][2]float64{
		"0 10 20 30 40 50 60":      {0, 60},
		"-0.2 0.0 0.2 0.4 0.6 0.8": {-0.3, 0.9},
		"5000 10000 15000 20000":   {1200, 21000},
	} {
		var labels []string
		for _, tick := range roundTicks(span[0], span[1]) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMarksAreNamedWhereTheyShow(t *testing.T) {
	points := Line{Name: "a", X: []float64{1, 100}, Y: []float64{0, 4}, Labels: []string{"<first>", "second"}}
	texts := textsOf(t, written(t, "svg", Panel{
		Lines: []Line{points}, Scatter: true, Ring: &Ring{"winner", 1, 0}, Spans: []Span{{"<outage>", -5, 7}, {"beyond", 500, 500}},
	}))
	for text, want := range map[string]bool{"<first>": true, "winner": true, "<outage>": true, "beyond": false, "20": true, "40": false} {
		if slices.Contains(texts, text) != want {
			t.Errorf("%q shows: %v", text, !want)
		}
	}
}
