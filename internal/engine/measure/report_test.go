package measure

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
)

func TestRequirements(t *testing.T) {
	metrics := Metrics{RoundTrip: 80}
	for text, want := range map[string]bool{
		"rtt_ms<80": false, "rtt_ms<=80": true, "rtt_ms == 8e1": true, "rtt_ms>=80.5": false, "rtt_ms>79": true, "rtt_ms>80": false,
		"jitter_ms>=0": false, // not measured
		"ping<100":     false, // no such metric
	} {
		requirement, err := ParseRequirement(text)
		if check := requirement.Check(metrics); err != nil || check.OK != want {
			t.Errorf("%q: %+v, %v", text, check, err)
		}
	}
	for _, text := range []string{"", "rtt_ms", "rtt_ms=80", "rtt_ms<fast", "rtt_ms<NaN", "<80", "rtt_ms<80ms"} {
		if _, err := ParseRequirement(text); err == nil {
			t.Errorf("%q was accepted as a requirement", text)
		}
	}
}

func TestJSONHasEveryMetricAndTheError(t *testing.T) {
	var out bytes.Buffer
	if err := NewReport([]*Run{{Metrics: Metrics{Desyncs: 0}}}, Summary{}, errors.New("gone")).WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	var got struct {
		OK    bool
		Error string
		Runs  []struct{ Metrics map[Metric]*float64 }
	}
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	if m := got.Runs[0].Metrics; got.OK || got.Error != "gone" || len(m) != len(allMetrics) || m[Desyncs] == nil || m[Speedup] != nil {
		t.Errorf("got %s", &out)
	}
}
