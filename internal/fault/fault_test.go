package fault

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Fault{
		"outage@10s+5s": {Outage, 10 * time.Second, 5 * time.Second}, "stall@1m+300ms": {Stall, time.Minute, 300 * time.Millisecond},
		"lose-spawn@5s": {LoseSpawn, 5 * time.Second, 0}, "corrupt@0s": {Corrupt, 0, 0},
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "outage", "outage@10s", "outage@10s+0s", "stall@-1s+1s", "corrupt@5", "corrupt@5s+1s", "fire@1s"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q passed for a fault", text)
		}
	}
}
