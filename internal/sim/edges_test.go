package sim_test

import (
	"fmt"
	"testing"
	"time"

	"ghostfire/internal/fault"
	"ghostfire/internal/host"
	"ghostfire/snapshot"
	"ghostfire/transport/link"
	"ghostfire/world"
)

func TestTheAuditorNamesAMisreadSampleHoweverManyAreInFlight(t *testing.T) {
	x := experiment("classic", "delay 300ms", world.Swarm)
	x.Game.Entities, x.Players, x.Duration = 1000, 1, 2500*time.Millisecond
	require(t, carryOut(t, x), "desyncs==0")

	var planted world.EntityID
	s := newRig(t, x.Config)
	s.beforeAudit = func(event snapshot.Event) {
		if e, ok := event.(*snapshot.Received); ok && e.Carrier == snapshot.Datagram && e.Seq == 500 {
			e.Samples[3].X++
			planted = world.EntityID(e.Samples[3].ID)
		}
	}
	s.join("a", true)
	s.Run(time.Second)
	if found := s.auditor.Finish().Findings; len(found) != 1 || found[0].Entity != planted || found[0].Field != "decoded_x" {
		t.Errorf("planted in %d, found %+v", planted, found)
	}
}

func TestANarrowUplinkThinsInputsAndQueuesNone(t *testing.T) {
	x := experiment("predictive", "delay 20ms", world.Swarm)
	x.Up = must(link.Parse("delay 20ms rate 24kbit"))
	require(t, carryOut(t, x), "rtt_ms<150", "corrections<20", "input_delay_ms<40")
}

func TestTheNarrowestDownlinkStillCarriesUpdates(t *testing.T) {
	x := experiment("predictive", "delay 20ms", world.Campaign)
	x.Down = must(link.Parse("delay 20ms rate 16kbit"))
	require(t, carryOut(t, x), "update_rate_hz>3", "rtt_ms<300", "desyncs==0")
}

func TestUnderAThresholdAnEntityThatStopsAndTremblesIsDrawnThere(t *testing.T) {
	csv := "tick,id,x,y\n"
	for tick := range 450 {
		csv += fmt.Sprintf("%d,a,%.1f,50\n", tick, 4.4*float64(min(tick, 60))+0.1*float64(tick%2))
	}
	require(t, carryOut(t, watching("buffered", "lan", []byte(csv))), "view_error_px_mean<2")
}

func TestHealthGetsThroughTheSmallestCap(t *testing.T) {
	x := experiment("mobile", "delay 100ms", world.Swarm)
	x.Settings = must(x.Settings.With(map[string]string{"snapshot_size": "64"}))
	healths := 0
	x.Host = func(_ *host.Who, event snapshot.Event) {
		if e, ok := event.(*snapshot.Sent); ok {
			healths += len(e.Healths)
		}
	}
	if carryOut(t, x); healths < 200 {
		t.Errorf("%d healths were sent", healths)
	}
}

func TestAFaultWaitsForAReplicaToStrike(t *testing.T) {
	x := experiment("predictive", "4g", world.Swarm)
	x.Faults, x.Duration = fault.Plan{must(fault.Parse("corrupt@0s"))}, 3*time.Second
	require(t, carryOut(t, x), "desyncs==1")
}
