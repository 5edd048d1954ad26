package lab

import (
	"strings"
	"testing"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/shooter"
)

func TestAGridLeavesOutClashesAndRefusesWhatFitsNothing(t *testing.T) {
	both := []string{"classic", "predictive"}
	g, err := NewGrid(shooter.Schema, both, Layers{Flags: Lists{"update_rate": {"10", "20", "20.0"}, "far_rate": {"5", "15"}, "threshold": {"1"}}})
	if err != nil || len(g.Settings) != 6 || g.Skipped != 2 || strings.Join(g.Swept, " ") != "update_rate far_rate" {
		t.Errorf("got %+v, %v", g, err)
	}
	many := strings.Fields(strings.Repeat("9 ", 1000))
	for cause, lists := range map[string]Lists{
		`"99"`:               {"update_rate": {"10", "99"}},
		"far_rate is 30":     {"update_rate": {"10", "20"}, "far_rate": {"5", "30"}},
		"profile predictive": {"chase_rate": {"5", "9"}},
		"unknown setting":    {"rate": {"5", "9"}},
		"empty list":         {"threshold": {}},
		"more than 100000":   {"update_rate": many, "threshold": many},
	} {
		if _, err := NewGrid(shooter.Schema, both, Layers{Flags: lists}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func TestTheWinnerPassesOnEverySeed(t *testing.T) {
	choose := func(budget float64) (*measure.Best, string) {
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
		verdict, err := Choose(runs, measure.ViewError)
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		verdict.Write(&text)
		return verdict.Winner, text.String()
	}
	if best, text := choose(3000); best == nil || best.Run != 4 || best.Value != 3 || !strings.HasSuffix(text, "[network]\nupdate_rate = 20\n") {
		t.Errorf("got %+v\n%s", best, text)
	}
	if best, text := choose(1000); best != nil || !strings.Contains(text, "update_rate 10:") || !strings.Contains(text, "FAIL: 0 of 4") {
		t.Errorf("got %+v\n%s", best, text)
	}
}
