package term

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"
)

func TestSizesAreClamped(t *testing.T) {
	for asked, want := range map[Size]Size{{}: {80, 24}, {-5, -5}: {}, {1 << 30, 1}: {MaxColumns, 1}, {1, 1 << 30}: {1, MaxRows}} {
		device := new(remoteDevice)
		device.size.Store(&asked)
		if got := (&Terminal{device: device}).size(); got != want {
			t.Errorf("a window of %v is taken as %v, want %v", asked, got, want)
		}
	}
}

var testPalette = []Style{
	{Colours8: "37", Colours256: "38;5;250"},
	{Monochrome: "1", Colours8: "1;31", Colours256: "1;38;5;197"},
	{Monochrome: "7", Colours8: "1;37;41", Colours256: "1;38;5;231;48;5;160", FillsCell: true},
}

// stroke is a cell, and where it is put.
type stroke struct {
	x, y int
	cell Cell
}

// scatter replaces some strokes with narrow and wide glyphs and gaps in random inks, a few beyond the edges.
func scatter(strokes []stroke, size Size, random *rand.Rand) {
	glyphs := []rune{Empty, ' ', 'a', 'b', '●', '世', '界'}
	for range random.IntN(len(strokes)) {
		glyph := glyphs[random.IntN(len(glyphs))]
		cell := Cell{glyph, Ink(random.IntN(len(testPalette))), glyph >= '世'}
		strokes[random.IntN(len(strokes))] = stroke{random.IntN(size.Columns+2) - 1, random.IntN(size.Rows+2) - 1, cell}
	}
}

func drawStrokes(grid *Grid, size Size, strokes []stroke) *Grid {
	grid.Reset(size)
	for _, s := range strokes {
		grid.Put(s.x, s.y, s.cell)
	}
	return grid
}

// sampleInks returns an emulator that shows each ink in the column of its number.
func sampleInks(depth colourDepth) *vt.Emulator {
	samples := vt.NewEmulator(len(testPalette), 1)
	for _, style := range testPalette {
		_, _ = samples.WriteString(style.sequence(depth) + "x")
	}
	return samples
}

// wantPicture checks that an emulator has a grid in its middle, and no glyph around it.
func wantPicture(t *testing.T, emulator, samples *vt.Emulator, grid *Grid) {
	t.Helper()
	reverse := samples.CellAt(len(testPalette)-1, 0).Style.Attrs &^ samples.CellAt(1, 0).Style.Attrs // in monochrome
	left, top := (emulator.Width()-grid.Size.Columns)/2, (emulator.Height()-grid.Size.Rows)/2
	for i := range emulator.Width() * emulator.Height() {
		x, y := i%emulator.Width()-left, i/emulator.Width()-top
		got := emulator.CellAt(x+left, y+top)
		if x < 0 || y < 0 || x >= grid.Size.Columns || y >= grid.Size.Rows {
			if got.Content != " " {
				t.Fatalf("%q in the margin:\n%s", got.Content, emulator.String())
			}
			continue
		}
		want := grid.At(x, y)
		if want.Glyph == SecondHalf {
			continue
		}
		style := samples.CellAt(int(want.Ink), 0).Style
		sameFill := got.Style.Bg == style.Bg && got.Style.Attrs&reverse == style.Attrs&reverse
		if got.Content != string(cmp.Or(want.Glyph, ' ')) || !sameFill || want.Glyph != Empty && !got.Style.Equal(&style) {
			t.Fatalf("cell %d,%d is %+v, want %+v:\n%s", x, y, got, want, emulator.String())
		}
	}
}

func TestChangesAddUpToAFullRedraw(t *testing.T) {
	const framesToASize = 25
	for seed, name := range []string{"xterm-256color", "xterm", "linux", "vt100"} {
		t.Run(name, func(t *testing.T) {
			c := Detect(name, []string{"LANG=C.UTF-8"})
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			screen, grid := NewScreen(c), &Grid{Palette: testPalette}
			emulator, redrawn, samples := vt.NewEmulator(1, 1), vt.NewEmulator(1, 1), sampleInks(c.depth)
			strokes := make([]stroke, 40)
			var size Size
			for resizes := range 60 {
				if resizes%2 == 0 { // or only the window changes
					size = Size{1 + random.IntN(24), 1 + random.IntN(5)}
				}
				window := Size{size.Columns + 3*random.IntN(2), size.Rows + random.IntN(3)}
				emulator.Resize(window.Columns, window.Rows)
				redrawn.Resize(window.Columns, window.Rows)
				for range framesToASize {
					scatter(strokes, size, random)
					_, _ = emulator.Write(screen.Show(drawStrokes(grid, size, strokes), window, false))
					_, _ = emulator.Write(appendMove(nil, tagRow, 1)) // as the pacer does

					fresh := drawStrokes(&Grid{Palette: testPalette}, size, strokes)
					_, _ = redrawn.Write(NewScreen(c).Show(fresh, window, false))
					wantPicture(t, redrawn, samples, fresh)
					wantPicture(t, emulator, samples, fresh)
				}
				if again := screen.Show(drawStrokes(grid, size, strokes), window, false); len(again) > 0 {
					t.Fatalf("an equal frame sent %q", again)
				}
			}
		})
	}
}

func TestMovesAreShortAndSafe(t *testing.T) {
	a, dot, wide := Cell{Glyph: 'a'}, Cell{Glyph: '●'}, Cell{Glyph: '世', Wide: true}
	bold := Cell{Glyph: 'b', Ink: 1}
	blank := Cell{Glyph: ' '}
	for _, c := range []struct {
		term    string
		strokes []stroke
		want    string
	}{
		{"xterm", []stroke{{9, 4, a}, {10, 4, a}, {12, 4, a}, {19, 4, a}, {2, 5, a}}, "^m^5;10Haa^Ca^6Ca^6;3Ha"},
		{"xterm", []stroke{{9, 4, dot}, {10, 4, a}, {19, 4, a}}, "^m^5;10H●a^20Ga"},
		{"xterm", []stroke{{9, 4, dot}, {10, 4, bold}}, "^m^5;10H●^0;1m^11Gb"},
		{"xterm", []stroke{{9, 4, a}, {2, 4, bold}}, "^m^5;10Ha^0;1m^3Gb"},
		{"xterm", []stroke{{9, 4, wide}, {11, 4, a}}, "^m^5;10H  \b\b世^12Ga"},
		// In one run, xterm would let the dot overhang the blanks, and leave a trail.
		{"xterm", []stroke{{9, 4, blank}, {10, 4, dot}, {11, 4, blank}, {12, 4, a}}, "^m^5;10H \x00●\x00 a"},
		{"vt100", []stroke{{9, 4, a}, {12, 4, a}}, "^m^5;10Ha^5;13Ha^m"},
	} {
		size := Size{MinColumns, MinRows}
		screen, grid := NewScreen(Detect(c.term, []string{"NO_COLOR=1"})), &Grid{Palette: testPalette}
		screen.Show(drawStrokes(grid, size, nil), size, false)
		frame := string(screen.Show(drawStrokes(grid, size, c.strokes), size, false))
		if got := strings.NewReplacer(beginUpdate, "", plainStyle+endUpdate, "", "\x1b[", "^").Replace(frame); got != c.want {
			t.Errorf("%s got %q, want %q", c.term, got, c.want)
		}
	}
}
