package lab

import (
	"math"
	"strings"
	"testing"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/shooter"
	"ghostfire/internal/trace"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
)

func TestGridSkipsInvalidCombinations(t *testing.T) {
	flags := Lists{"update_rate": {"10", "20", "20.0"}, "far_rate": {"5", "15"}, "threshold": {"1"}}
	g, err := newGrid(shooter.Schema, []string{"classic", "predictive"}, Overrides{Flags: flags})
	if err != nil || len(g.settings) != 6 || len(g.skipped) != 2 || strings.Join(g.swept, " ") != "update_rate far_rate" {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestGridRefusesAValueThatFitsNoCombination(t *testing.T) {
	many := strings.Fields(strings.Repeat("9 ", 1000))
	for want, flags := range map[string]Lists{
		`"99"`:               {"update_rate": {"10", "99"}},
		"far_rate is 30":     {"update_rate": {"10", "20"}, "far_rate": {"5", "30"}},
		"profile predictive": {"chase_rate": {"5", "9"}},
		"unknown setting":    {"rate": {"5", "9"}},
		"empty list":         {"threshold": {}},
		"more than 100000":   {"update_rate": many, "threshold": many},
	} {
		if _, err := newGrid(shooter.Schema, []string{"classic", "predictive"}, Overrides{Flags: flags}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheWinnerPassesOnEverySeed(t *testing.T) {
	search := func(budget float64) (*measure.Best, string) {
		var runs []*measure.Run
		for _, seed := range []struct{ rate, bytes, error float64 }{
			{45, 2900, 1}, {45, 3100, 1}, {30, 2800, 2}, {30, 2800, 4}, {20, 2500, 3}, {20, 2500, 3}, {10, 2000, 1}, {10, 2000, 9},
		} {
			run := &measure.Run{
				Settings: map[string]any{"update_rate": int(seed.rate)}, Swept: []string{"update_rate"},
				Metrics: measure.Metrics{measure.DownBytes: seed.bytes, measure.ViewError: seed.error},
			}
			run.Require(measure.Requirement{Metric: measure.DownBytes, Operator: "<=", Limit: budget})
			runs = append(runs, run)
		}
		s := Study{ranking: rank(runs, measure.ViewError)}
		best, err := s.ranking.best(runs, measure.ViewError)
		if err != nil {
			t.Fatal(err)
		}
		s.Summary = measure.Summary{Ranked: measure.ViewError, Best: best}
		var text strings.Builder
		s.writeConclusion(&text)
		return best, text.String()
	}
	if best, text := search(3000); best == nil || best.Run != 4 || best.Value != 3 || !strings.HasSuffix(text, "[network]\nupdate_rate = 20\n") {
		t.Errorf("got %+v\n%s", best, text)
	}
	if best, text := search(1000); best != nil || !strings.Contains(text, "update_rate 10:") || !strings.Contains(text, "FAIL: 0 of 4") {
		t.Errorf("got %+v\n%s", best, text)
	}
}

func TestATraceIsPlottedInItsOwnTime(t *testing.T) {
	const start, speed = 200, 180
	motion, err := trace.Read(strings.NewReader("time_s,id,x,y\n0,a,200,0\n4,a,920,0\n2,a,560,0\n"), trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := Study{
		Game:     Game{Schema: shooter.SchemaWithWorld(func(snapshot.Room) shooter.World { return motion.Play() })},
		Setup:    func(model.Setup) (model.Setup, error) { return model.Setup{Scenario: "swarm"}, nil },
		Profiles: []string{"predictive"}, Links: []Link{{Both: "bad"}}, Seeds: 1, Clients: 1, Watch: true,
		TraceID: motion.Name, Plot: "unwritten.svg",
	}
	s.Base.Entity = 1
	s.Base.Setup.Seed = 1
	s.Base.Duration = motion.Duration()
	s.Base.FromFirstClient = true
	if err := s.Plan(); err != nil {
		t.Fatal(err)
	}
	if err := s.Run(t.Context(), func(int) {}); err != nil {
		t.Fatal(err)
	}
	seconds, xs := s.Jobs[0].Timeline.Points(measure.TrueX)
	plotted := 0
	for i, x := range xs {
		if math.IsNaN(x) {
			continue
		}
		plotted++
		if want := start + speed*seconds[i]; math.Abs(x-want) > speed*measure.FrameInterval.Seconds() {
			t.Fatalf("at %.2f s x is %.1f, and in the trace %.1f", seconds[i], x, want)
		}
	}
	if plotted < len(xs)/2 {
		t.Errorf("%d of %d points are plotted", plotted, len(xs))
	}
}
