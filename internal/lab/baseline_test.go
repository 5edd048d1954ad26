package lab

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"ghostfire/internal/engine/measure"
)

// storedReport returns a report of one run, as the first release wrote it.
func storedReport(link string, seed int, bytes, rtt float64) string {
	return fmt.Sprintf(`{"ok": true, "error": null, "runs": [{"sync": "mobile", "link": %q, "scenario": "swarm", "seed": %d, "target": "sim",
		"settings": {"update_rate": 10}, "metrics": {"down_bytes_per_s": %v, "rtt_ms": %v, "late_ticks": null, "speedup": 9}, "checks": []}]}`,
		link, seed, bytes, rtt)
}

func runOn(link string) *measure.Run {
	return &measure.Run{
		Sync: "mobile", Link: link, Scenario: "swarm", Target: "sim", Settings: map[string]any{"update_rate": 15},
		Metrics: measure.Metrics{measure.DownBytes: 2000, measure.RoundTrip: 104, measure.Speedup: 99},
	}
}

func compareWith(t *testing.T, earlier string, run *measure.Run) (measure.Comparison, string) {
	t.Helper()
	b, err := ParseBaseline([]byte(earlier))
	if err != nil {
		t.Fatal(err)
	}
	c := b.Compare([]*measure.Run{run})[0]
	var text strings.Builder
	c.Write(&text)
	return c, text.String()
}

func TestOnlyChangesBeyondTheSpreadAreMarked(t *testing.T) {
	c, text := compareWith(t, storedReport("lan", 1, 1, 1)+storedReport("4g", 1, 1000, 96)+storedReport("4g", 2, 1100, 104), runOn("4g"))
	if len(c.Changes) != 2 || *c.Changes[0].Before != 1050 || !c.Changes[0].Moved || c.Changes[1].Moved || !strings.Contains(text, "update_rate was 10, is 15") {
		t.Errorf("got\n%s", text)
	}
}

func TestOneSeedGivesNoSpreadHoweverOftenItIsStored(t *testing.T) {
	if c, text := compareWith(t, strings.Repeat(storedReport("4g", 1, 1000, 96), 2), runOn("4g")); c.Changes[0].Moved || !strings.Contains(text, "no spread") {
		t.Errorf("got\n%s", text)
	}
}

func TestARunWithoutAMatchIsNotCompared(t *testing.T) {
	if _, text := compareWith(t, storedReport("lan", 1, 1, 1)+storedReport("4g", 1, 2, 2), runOn("bad")); !strings.Contains(text, "no run like it") {
		t.Errorf("got\n%s", text)
	}
}

func TestParseBaselineRefusesOtherText(t *testing.T) {
	for _, text := range []string{"", "{}", "swarm, 1m0s", `{"runs": [null]}`, `{"runs": 3}`, storedReport("4g", 1, 1, 1)[:80]} {
		if _, err := ParseBaseline([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParseBaseline(f *testing.F) {
	f.Add(storedReport("lan", 1, 1, 1) + storedReport("lan", 2, 5, 1))
	f.Add(`{"runs": [{"link": "\u001b[2J", "duration_s": 3, "settings": {"codec": [1]}, "metrics": {"rtt_ms": 1e308, "desyncs": 0}}]}`)
	f.Fuzz(func(t *testing.T, earlier string) {
		if _, err := ParseBaseline([]byte(earlier)); err != nil {
			return
		}
		c, text := compareWith(t, earlier, runOn("4g"))
		if _, err := json.Marshal(c); err != nil || strings.ContainsAny(text, "\r\x1b") {
			t.Fatalf("%q: %v", text, err)
		}
	})
}
