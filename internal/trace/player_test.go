package trace

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"ghostfire/internal/trace/synthetic"
	"ghostfire/world"
)

func TestResampling(t *testing.T) {
	const gone = math.MinInt32
	for _, c := range []struct {
		name string
		rate float64
		rows string          // of tick,id,x,y
		want map[int]float64 // the x of id 1, by tick
	}{
		{"a slower file", 15, "10,1,0,0\n11,1,30,0\n", map[int]float64{0: 0, 1: 10, 2: 20, 3: 30}},
		{"a faster file", 60, "0,1,0,0\n1,1,3,0\n2,1,6,0\n3,1,9,0\n4,1,12,0\n", map[int]float64{1: 4, 2: 8, 3: 12}},
		{"a lifespan between two ticks", 180, "0,2,0,0\n5,1,7,0\n12,2,0,0\n", map[int]float64{0: gone, 1: 7, 2: gone}},
		{"a stall", 45, "0,1,0,0\n1,1,1,0\n2,1,2,0\n12,1,12,0\n", map[int]float64{7: 7}},
		{"a return", 45, "0,1,0,0\n1,1,1,0\n2,1,2,0\n20,1,20,0\n", map[int]float64{2: 2, 3: gone, 19: gone, 20: 20}},
		{"a slow id in a fast file", 45, "0,2,0,0\n1,2,0,0\n2,2,0,0\n3,2,0,0\n4,2,0,0\n0,1,0,0\n45,1,45,0\n135,1,135,0\n",
			map[int]float64{20: 20, 100: 100}},
		{"two distant samples in a fast file", 45, "0,2,0,0\n1,2,0,0\n0,1,0,0\n90,1,90,0\n", map[int]float64{1: gone, 90: 90}},
		{"two key frames", 45, "0,1,0,0\n90,1,90,0\n", map[int]float64{30: 30}},
		{"a teleport", 15, "0,1,1260,0\n1,1,1275,0\n2,1,10,0\n3,1,25,0\n", map[int]float64{4: 1275, 5: 1275, 6: 10, 7: 15}},
		{"fast motion at a low rate", 1, "0,1,0,0\n1,1,450,0\n2,1,900,0\n", map[int]float64{1: 10, 89: 890}},
		{"the far corners", 15, "0,1,-10000000,0\n1,1,10000000,0\n", map[int]float64{2: -1e7, 3: 1e7}},
	} {
		t.Run(c.name, func(t *testing.T) {
			frames := playAll(mustRead(t, "tick,id,x,y\n"+c.rows, c.rate))
			for tick, want := range c.want {
				got := float64(gone)
				if e := world.FindEntity(frames[tick], 1); e != nil {
					got = e.Pos.X.Pixels()
				}
				if got != want {
					t.Errorf("tick %d: got %v, want %v", tick, got, want)
				}
			}
		})
	}
}

func TestRotationTakesTheShortWay(t *testing.T) {
	for _, c := range []struct {
		from, to float64
		want     world.Angle
	}{{3, -3, world.HalfTurn}, {6, 2*math.Pi - 6, 0}, {-math.Pi/2 - 0.1, -math.Pi/2 + 0.1, 3 * world.QuarterTurn}, {8*math.Pi - 1, 8*math.Pi + 1, 0}} {
		frames := playAll(mustRead(t, fmt.Sprintf("tick,id,x,y,rotation\n0,1,0,0,%v\n2,1,0,0,%v\n", c.from, c.to), 0))
		want := world.Entity{ID: 1, Angle: c.want, Traits: world.Traits{Kind: world.KindPointer, Seat: world.NoSeat}}
		if frames[1][0] != want {
			t.Errorf("from %v to %v: got %+v, want %+v", c.from, c.to, frames[1][0], want)
		}
	}
}

func TestTheLastFrameStaysAfterTheEnd(t *testing.T) {
	trace := mustRead(t, clean, 0)
	p := trace.Play()
	for range 10 {
		p.Step([world.Seats]world.Input{})
	}
	if f := p.Frame(); f.Tick != 10 || f.Round.Number != 1 || !slices.Equal(f.Entities, playAll(trace)[2]) {
		t.Errorf("got %+v", f)
	}
}

func TestPlayersAreIndependent(t *testing.T) {
	trace := mustRead(t, string(synthetic.Churn(10, 1)), 0)
	want := playAll(trace)
	var players sync.WaitGroup
	for range 3 {
		players.Go(func() {
			if !reflect.DeepEqual(playAll(trace), want) {
				t.Error("a player saw other frames")
			}
		})
	}
	players.Wait()
}

func BenchmarkStep1000Entities(b *testing.B) {
	trace := mustRead(b, string(synthetic.Pedestrians(1000, 1)), 0)
	p := trace.Play()
	for b.Loop() {
		if p.Frame().Tick == trace.end {
			p = trace.Play()
		}
		p.Step([world.Seats]world.Input{})
	}
}
