package lab_test

import (
	"os"
	"testing"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/transport/transporttest"
)

// overCarrier returns the mean view error and state age of some seeds of swarm.
func overCarrier(t *testing.T, carrier transport.Carrier, words string, seeds int, length time.Duration) (viewError, age float64) {
	for seed := range uint64(seeds) {
		run := carryOut(t, "swarm", func(r *rig) {
			r.Request.Seed = seed + 1
			r.Duration = length
			if carrier == transport.UDP {
				emulate(r.Smoke, words)
				return
			}
			streams := transporttest.NewTCPListener(must(link.Parse(words)), r.Request.Seed)
			r.HostListener = streams
			r.Route.Via = streams
			r.ClientSocket = nil
		})
		if run.Carrier != string(carrier) {
			t.Errorf("the report names %q, want %q", run.Carrier, carrier)
		}
		viewError += run.Metrics[measure.ViewError] / float64(seeds)
		age += run.Metrics[measure.StateAge] / float64(seeds)
	}
	return viewError, age
}

func TestWithoutLossTCPIsWithinAFifthOfUDP(t *testing.T) {
	t.Parallel()
	const words = "4g loss 0%"
	// Real QUIC does not repeat exactly. With this much play the ratio varies by 2.5% from run to run.
	const seeds, length = 8, 20 * time.Second
	udpError, udpAge := overCarrier(t, transport.UDP, words, seeds, length)
	tcpError, tcpAge := overCarrier(t, transport.TCP, words, seeds, length)
	if tcpError > 1.2*udpError || tcpAge > 1.2*udpAge {
		t.Errorf("TCP has %.3f px and %.0f ms, and UDP %.3f px and %.0f ms", tcpError, tcpAge, udpError, udpAge)
	}
}

func TestCarrierFigures(t *testing.T) {
	if os.Getenv("FIGURES") == "" {
		t.Skip("set FIGURES=1 for the table in the transport page")
	}
	for _, words := range []string{"4g loss 0%", "4g loss 0.5%", "4g", "bad"} {
		for _, carrier := range []transport.Carrier{transport.UDP, transport.TCP} {
			viewError, age := overCarrier(t, carrier, words, 5, 20*time.Second)
			t.Logf("%s, %s: %.2f px, %.0f ms", words, carrier, viewError, age)
		}
	}
}
