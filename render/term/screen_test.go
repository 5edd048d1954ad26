package term

import (
	"cmp"
	"math/rand/v2"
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

// scatter fills a grid with narrow and wide glyphs and gaps, in random inks.
func scatter(grid *Grid, random *rand.Rand) {
	glyphs := []rune{Empty, Empty, Empty, ' ', 'a', 'b', '●', '世', '界'}
	for i := 0; i < len(grid.Cells); i++ {
		glyph := glyphs[random.IntN(len(glyphs))]
		wide := glyph >= '世'
		if glyph == Empty || wide && (i+1)%grid.Size.Columns == 0 {
			continue
		}
		grid.Cells[i] = Cell{glyph, Ink(random.IntN(len(grid.Palette))), wide}
		if wide {
			i++
			grid.Cells[i].Glyph = SecondHalf
		}
	}
}

func TestTerminalShowsEachGridExactly(t *testing.T) {
	s, err := NewScreen(Detect("xterm-256color", []string{"LANG=C.UTF-8"}))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Finish()
	size := Size{12, 3}
	emulator := vt.NewEmulator(size.Columns, size.Rows)
	_, _ = emulator.Write(s.output())
	grid := Grid{Unicode: true, Palette: []Style{
		{Colours256: "38;5;250"}, {Colours256: "1;38;5;197"}, {Colours256: "1;38;5;231;48;5;160", FillsCell: true},
	}}
	samples := vt.NewEmulator(len(grid.Palette)+1, 1)
	for _, style := range grid.Palette {
		_, _ = samples.WriteString(style.sequence(colours256) + "x")
	}

	random := rand.New(rand.NewPCG(1, 2))
	for frame := range 500 {
		grid.Reset(size)
		scatter(&grid, random)
		_, _ = emulator.Write(s.Show(&grid, false))
		for i, want := range grid.Cells {
			got, style := emulator.CellAt(i%size.Columns, i/size.Columns), samples.CellAt(int(want.Ink), 0).Style
			if want.Glyph == SecondHalf {
				continue
			}
			if got.Content != string(cmp.Or(want.Glyph, ' ')) || got.Style.Bg != style.Bg || want.Glyph != Empty && !got.Style.Equal(&style) {
				t.Fatalf("frame %d, cell %d is %+v, want %+v:\n%s", frame, i, got, want, emulator.String())
			}
		}
	}
}
