package term

import (
	"cmp"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"
)

// closedStream is a terminal that has disconnected.
type closedStream struct{}

func (closedStream) Read([]byte) (int, error)  { return 0, io.EOF }
func (closedStream) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestSizesAreClamped(t *testing.T) {
	for asked, want := range map[Size]Size{{}: {80, 24}, {-5, -5}: {}, {1 << 30, 1}: {MaxColumns, 1}, {1, 1 << 30}: {1, MaxRows}} {
		terminal, err := OpenRemote(Remote{Stream: new(closedStream), Size: asked})
		if err != nil {
			t.Fatal(err)
		}
		terminal.Close()
		if got := terminal.windowSize().Clamped(); got != want {
			t.Errorf("a window of %v is taken as %v, want %v", asked, got, want)
		}
	}
}

var testPalette = []Style{
	{Colours8: "37", Colours256: "38;5;250"},
	{Monochrome: "1", Colours8: "1;31", Colours256: "1;38;5;197"},
	{Monochrome: "7", Colours8: "1;37;41", Colours256: "1;38;5;231;48;5;160", FillsCell: true},
}

// placedCell is a cell and its position.
type placedCell struct {
	x, y int
	cell Cell
}

// scatter replaces some cells with narrow and wide glyphs and blanks in random styles. A few lie outside the grid.
func scatter(cells []placedCell, size Size, random *rand.Rand) {
	glyphs := []rune{Empty, ' ', 'a', 'b', '●', '世', '界'}
	for range random.IntN(len(cells)) {
		glyph := glyphs[random.IntN(len(glyphs))]
		cell := Cell{glyph, StyleID(random.IntN(len(testPalette))), glyph >= '世'}
		cells[random.IntN(len(cells))] = placedCell{random.IntN(size.Columns+2) - 1, random.IntN(size.Rows+2) - 1, cell}
	}
}

func drawCells(grid *Grid, size Size, cells []placedCell) *Grid {
	grid.Reset(size)
	for _, s := range cells {
		grid.Put(s.x, s.y, s.cell)
	}
	return grid
}

// sampleStyles returns an emulator that shows each style of the palette in the column with its index.
func sampleStyles(depth colourDepth) *vt.Emulator {
	samples := vt.NewEmulator(len(testPalette), 1)
	for _, style := range testPalette {
		_, _ = samples.WriteString(style.sequences(depth).full + "x")
	}
	return samples
}

// wantFrame checks that an emulator has a grid in its middle, and no glyph around it.
func wantFrame(t *testing.T, emulator, samples *vt.Emulator, grid *Grid) {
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
		style := samples.CellAt(int(want.Style), 0).Style
		sameFill := got.Style.Bg == style.Bg && got.Style.Attrs&reverse == style.Attrs&reverse
		if got.Content != string(cmp.Or(want.Glyph, ' ')) || !sameFill || want.Glyph != Empty && !got.Style.Equal(&style) {
			t.Fatalf("cell %d,%d is %+v, want %+v:\n%s", x, y, got, want, emulator.String())
		}
	}
}

func TestChangesAddUpToAFullRedraw(t *testing.T) {
	const framesPerSize = 25
	for seed, name := range []string{"xterm-256color", "xterm", "linux", "vt100"} {
		t.Run(name, func(t *testing.T) {
			c := Detect(name, []string{"LANG=C.UTF-8"})
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			screen, grid := NewScreen(c, testPalette), new(Grid)
			emulator, redrawn, samples := vt.NewEmulator(1, 1), vt.NewEmulator(1, 1), sampleStyles(c.depth)
			cells := make([]placedCell, 40)
			var size Size
			for resizes := range 60 {
				if resizes%2 == 0 { // otherwise only the window changes
					size = Size{1 + random.IntN(24), 1 + random.IntN(5)}
				}
				window := Size{size.Columns + 3*random.IntN(2), size.Rows + random.IntN(3)}
				emulator.Resize(window.Columns, window.Rows)
				redrawn.Resize(window.Columns, window.Rows)
				for range framesPerSize {
					scatter(cells, size, random)
					_, _ = emulator.Write(screen.Encode(drawCells(grid, size, cells), window, false))
					_, _ = emulator.Write(appendMove(nil, tagRow, 1)) // as the pacer does

					fresh := drawCells(new(Grid), size, cells)
					_, _ = redrawn.Write(NewScreen(c, testPalette).Encode(fresh, window, false))
					wantFrame(t, redrawn, samples, fresh)
					wantFrame(t, emulator, samples, fresh)
				}
				if again := screen.Encode(drawCells(grid, size, cells), window, false); len(again) > 0 {
					t.Fatalf("an equal frame sent %q", again)
				}
			}
		})
	}
}

func TestMovesAreShortAndSafe(t *testing.T) {
	a, dot, wide := Cell{Glyph: 'a'}, Cell{Glyph: '●'}, Cell{Glyph: '世', Wide: true}
	bold := Cell{Glyph: 'b', Style: 1}
	blank := Cell{Glyph: ' '}
	for _, c := range []struct {
		term  string
		cells []placedCell
		want  string
	}{
		{"xterm", []placedCell{{9, 4, a}, {10, 4, a}, {12, 4, a}, {19, 4, a}, {2, 5, a}}, "^m^5;10Haa^Ca^6Ca^6;3Ha"},
		{"xterm", []placedCell{{9, 4, dot}, {10, 4, a}, {19, 4, a}}, "^m^5;10H●a^20Ga"},
		{"xterm", []placedCell{{9, 4, dot}, {10, 4, bold}}, "^m^5;10H●^0;1m^11Gb"},
		{"xterm", []placedCell{{9, 4, a}, {2, 4, bold}}, "^m^5;10Ha^0;1m^3Gb"},
		{"xterm", []placedCell{{9, 4, wide}, {11, 4, a}}, "^m^5;10H  \b\b世^12Ga"},
		// In one run, xterm would let the dot overhang the blanks, and leave a trail.
		{"xterm", []placedCell{{9, 4, blank}, {10, 4, dot}, {11, 4, blank}, {12, 4, a}}, "^m^5;10H \x00●\x00 a"},
		{"vt100", []placedCell{{9, 4, a}, {12, 4, a}}, "^m^5;10Ha^5;13Ha^m"},
	} {
		size := Size{MinColumns, MinRows}
		screen, grid := NewScreen(Detect(c.term, []string{"NO_COLOR=1"}), testPalette), new(Grid)
		screen.Encode(drawCells(grid, size, nil), size, false)
		frame := string(screen.Encode(drawCells(grid, size, c.cells), size, false))
		if got := strings.NewReplacer(beginUpdate, "", resetStyle+endUpdate, "", "\x1b[", "^").Replace(frame); got != c.want {
			t.Errorf("%s got %q, want %q", c.term, got, c.want)
		}
	}
}
