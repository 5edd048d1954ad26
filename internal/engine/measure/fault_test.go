package measure

import (
	"strings"
	"testing"
	"time"

	"ghostfire/transport/link"
)

func TestFaultTextRoundTrips(t *testing.T) {
	const s = time.Second
	for text, want := range map[string]Fault{
		"outage@10s+5s":            {Kind: FaultOutage, At: 10 * s, Length: 5 * s},
		"stall:2@1m0s+300ms":       {Kind: FaultStall, Client: 2, At: time.Minute, Length: 300 * time.Millisecond},
		"lose-spawn@5s":            {Kind: FaultLoseSpawn, At: 5 * s},
		"corrupt@0s":               {Kind: FaultCorrupt},
		"drift@0s+9s=-200ppm":      {Kind: FaultDrift, Length: 9 * s, PPM: -200},
		"link-up:1@1s+2s=delay 1s": {Kind: FaultLinkUp, Client: 1, At: s, Length: 2 * s, Value: "delay 1s", Spec: link.Spec{Delay: s}},
		"host-restart@3s":          {Kind: FaultHostRestart, At: 3 * s},
	} {
		if got, err := ParseFault(text); got != want || err != nil || got.String() != text {
			t.Errorf("%q: %#v, %v", text, got, err)
		}
	}
}

func TestParseFaultExplainsErrors(t *testing.T) {
	for text, want := range map[string]string{
		"": "unknown fault", "fire@1s": "choose from outage@TIME+LENGTH", "outage": "needs a time", "stall@-1s+1s": "needs a time",
		"corrupt@5": "needs a time", "outage@10s": "needs a length", "outage@10s+0s": "needs a length", "corrupt@5s+1s": "takes no length",
		"stall:0@1s+1s": "a number from 1", "host-stall:1@1s+1s": "it affects the host", "stall@1s+1s=2": "takes no value",
		"link@1s+1s": "needs a value", "link@1s+1s=fast": `link option "fast"`, "drift@0s+1s=5000ppm": "from -1000ppm to 1000ppm",
	} {
		if _, err := ParseFault(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFaultAffectsTheRightClients(t *testing.T) {
	for text, want := range map[string][2]bool{
		"outage@1s+1s": {true, true}, "outage:2@1s+1s": {false, true}, "stall@1s+1s": {true, false}, "host-stall@1s+1s": {false, false},
	} {
		if f, _ := ParseFault(text); f.Affects(1) != want[0] || f.Affects(2) != want[1] {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
