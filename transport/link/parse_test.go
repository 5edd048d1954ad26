package link

import (
	"strings"
	"testing"
	"time"
)

const ms = time.Millisecond

func TestParse(t *testing.T) {
	for text, want := range map[string]Spec{
		"":                   {},
		"lan":                {Delay: 500 * time.Microsecond},
		" 4G ":               {Delay: 50 * ms, Jitter: 20 * ms, loss: odds{probability: 0.02}},
		"bad":                {Delay: 100 * ms, Jitter: 40 * ms, loss: odds{probability: 0.1}},
		"awful":              {Delay: 250 * ms, Jitter: 100 * ms, loss: odds{probability: 0.25}, duplicate: odds{probability: 0.25}},
		"4g delay 10msec":    {Delay: 10 * ms, loss: odds{probability: 0.02}},
		"loss random 5% 50%": {loss: odds{0.05, 0.5}},
		"loss gemodel 25%":   {bursts: bursts{enter: 0.25, leave: 0.75, lossInside: 1}},
		"rate 2kbps":         {Rate: 16_000},

		"sudo tc qdisc add dev lo root netem delay 100ms 20ms 25%": {Delay: 100 * ms, Jitter: 20 * ms, jitterCorrelation: 0.25},
		"qdisc netem 8001: root refcnt 2 limit 1000 delay 100ms":   {Delay: 100 * ms, limit: 1000},
		"netem latency 9ms 2ms \\\n distribution normal":           {Delay: 9 * ms, Jitter: 2 * ms, normalJitter: true},
		"rate 256Kibit": {Rate: 256 << 10},

		"loss gemodel 1% 10% 70% 2%": {bursts: bursts{0.01, 0.1, 0.7, 0.02}},
		"delay 100ms 20ms 25% loss 2% duplicate 1% reorder 5% rate 256kbit limit 1000": {
			Delay: 100 * ms, Jitter: 20 * ms, jitterCorrelation: 0.25, loss: odds{probability: 0.02},
			duplicate: odds{probability: 0.01}, reorder: odds{probability: 0.05}, Rate: 256_000, limit: 1000,
		},
	} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestParseErrorsNameTheOption(t *testing.T) {
	for text, want := range map[string]string{
		"5g":                  `"5g": unknown`,
		"delay 5ms los 2%":    `"los": unknown`,
		"delay":               `"delay": needs a value`,
		"delay 100":           `"delay": "100" is not a time`,
		"delay -1ms":          `"-1ms"`,
		"delay 2h":            `"2h"`,
		"loss 101%":           `"loss": "101%"`,
		"loss +nan":           `"+nan"`,
		"loss gemodel":        `"loss": needs a value`,
		"loss 1% 2% 3%":       `"3%" is one value too many`,
		"loss 1% loss 2%":     `"loss": given twice`,
		"reorder 5%":          `"reorder": needs a delay`,
		"rate 256":            `"rate": "256"`,
		"rate 1mbit limit 0":  `"limit": "0"`,
		"limit 9999999999999": `"limit"`,

		"tc qdisc add dev lo root tbf rate 1mbit": "only a single tc command",
		"\x1b[2J netem delay 1ms":                 "unknown",
		"corrupt 1%":                              `"corrupt" is not modelled`,
		"loss state 1% 2%":                        `"state" is not modelled`,
		"4g distribution pareto":                  `"pareto" is not modelled`,
		"rate 1mbit 20":                           "not modelled",
		"delay 5ms distribution normal":           "needs jitter",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) failed with %v; want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("tc qdisc add dev lo root netem delay 9ms 2ms distribution normal rate 1mibit")
	f.Add("awful rate 1.5mbit")
	f.Add("delay 100ms 20ms 25% loss 2% 9% duplicate 1% reorder 5% rate 256kbit limit 10")
	f.Add("loss gemodel 1% 10% 70% 2%")
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := Parse(text)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Fatalf("error is not one plain line: %q", err)
			}
			return
		}
		if loss := spec.MeanLoss(); !(loss >= 0 && loss <= 1) {
			t.Fatalf("mean loss is %v", loss)
		}
		l := New(spec, 1)
		for now := time.Duration(0); now < 20*ms; now += ms {
			if arrivals, copies := l.Send(now, 1200); copies > 0 && arrivals[0] < now {
				t.Fatalf("sent at %v, arrived at %v", now, arrivals[0])
			}
		}
	})
}
