//go:build !race

package shooter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/internal/testkit"
	"ghostfire/snapshot"
	"ghostfire/transport/link"
	"ghostfire/world"
)

func TestTheCheckerNamesAWronglyDecodedSampleWithManyInFlight(t *testing.T) {
	testkit.Slow(t)
	x := experiment("classic", "delay 300ms", world.Swarm)
	x.Setup.Entities, x.Players, x.Duration = 1000, 1, 2500*time.Millisecond
	require(t, simulate(t, x), "desyncs==0")

	var corrupted world.EntityID
	s := newRig(t, x.Config)
	s.beforeCheck = func(event protocol.Event) {
		if e, ok := event.(*client.Received); ok && e.Seq >= 500 && len(e.Samples) > 3 && corrupted == 0 {
			e.Samples[3].X++
			corrupted = world.EntityID(e.Samples[3].ID)
		}
	}
	s.join("a", true)
	s.Run(10 * time.Second)
	if found := s.monitor.Finish().Findings; len(found) != 1 || found[0].Entity != corrupted || found[0].Field != "decoded_x" {
		t.Errorf("corrupted entity %d, found %+v", corrupted, found)
	}
}

// steadyState holds the figures of a run from after the send budget has found the link's rate.
type steadyState struct {
	run                    *measure.Run // the whole run, with the warm-up
	roundTrip, stateAgeP99 time.Duration
	corrections            int
}

// measureSteadyState runs an experiment for a warm-up and then its own duration, and measures the second part.
func measureSteadyState(t *testing.T, x sim.Experiment, warmUp time.Duration) (s steadyState) {
	x.Duration += warmUp
	var ages []time.Duration
	var present world.Tick // rounded up
	x.Host = func(_ *host.Source, event protocol.Event) {
		if e, ok := event.(*host.Stepped); ok {
			present = e.Frame.Tick + 1
		}
	}
	x.Client = func(_ client.Source, event protocol.Event) {
		switch e := event.(type) {
		case *client.Rendered:
			if network := e.Replica.Network(); world.Clock.Time(present) > warmUp {
				s.roundTrip += network.RoundTrip
				ages = append(ages, world.Clock.Time(present-network.NewestTick))
			}
		case *client.Corrected:
			if world.Clock.Time(e.Tick) > warmUp {
				s.corrections++
			}
		}
	}
	s.run = simulate(t, x)
	slices.Sort(ages)
	s.roundTrip /= time.Duration(len(ages))
	s.stateAgeP99 = ages[len(ages)*99/100]
	return s
}

func TestANarrowUplinkSendsFewerInputsAndBuildsNoQueue(t *testing.T) {
	x := experiment("predictive", "delay 20ms", world.Swarm)
	x.Up = must(link.Parse("delay 20ms rate 24kbit"))
	s := measureSteadyState(t, x, 3*time.Second)
	require(t, s.run, "rtt_ms<150", "input_delay_ms<40")
	if s.corrections >= 20 {
		t.Errorf("%d corrections", s.corrections)
	}
}

func TestTheNarrowestDownlinkStillCarriesUpdates(t *testing.T) {
	x := experiment("predictive", "delay 20ms", world.Campaign)
	x.Down = must(link.Parse("delay 20ms rate 16kbit"))
	s := measureSteadyState(t, x, 30*time.Second) // acks take most of this link, so the first snapshot drains slowly
	require(t, s.run, "update_rate_hz>3")
	if s.roundTrip >= 300*time.Millisecond {
		t.Errorf("the round trip is %v", s.roundTrip)
	}
}

func TestAnEntityThatStopsAndJittersBelowTheThresholdIsDrawnWhereItStopped(t *testing.T) {
	csv := "tick,id,x,y\n"
	for tick := range 450 {
		csv += fmt.Sprintf("%d,a,%.1f,50\n", tick, 4.4*float64(min(tick, 60))+0.1*float64(tick%2))
	}
	require(t, simulate(t, traceExperiment("buffered", "lan", []byte(csv))), "view_error_px_mean<2")
}

func TestHealthUpdatesFitTheSmallestByteCap(t *testing.T) {
	x := experiment("mobile", "delay 100ms", world.Swarm)
	x.Settings = must(x.Settings.With(map[string]string{"snapshot_size": "64"}))
	healths := 0
	x.Host = func(_ *host.Source, event protocol.Event) {
		if e, ok := event.(*host.Sent); ok {
			healths += len(e.Healths)
		}
	}
	if simulate(t, x); healths < 200 {
		t.Errorf("%d healths were sent", healths)
	}
}

func TestAFaultAtTimeZeroIsInjectedOnceTheClientHasJoined(t *testing.T) {
	x := experiment("predictive", "4g", world.Swarm)
	x.Duration = 3 * time.Second
	require(t, simulateUnchecked(t, x, "corrupt@0s"), "desyncs==1")
}

func TestMessagesThatArriveAsAStallEndsStayInOrder(t *testing.T) {
	for seed := range uint64(10) {
		x := experiment("mobile", "delay 400ms", world.Tour)
		x.Setup.Seed, x.Duration = seed, 12*time.Second
		simulate(t, x, "stall@7s+2800ms")
	}
}

func TestAShortStallDoesNotEndALongOne(t *testing.T) {
	x := experiment("predictive", "4g", world.Swarm)
	x.Duration = 10 * time.Second
	require(t, simulate(t, x, "stall@3s+3s", "stall@4s+300ms"), "silence_down_ms_max>=3000")
}

func TestAStallWithinAnOutageLosesNoSeat(t *testing.T) {
	for seed := range uint64(3) {
		x := experiment("mobile", "delay 1ms", world.Swarm)
		x.Setup.Seed, x.Players, x.Duration = seed, 1, 30*time.Second
		require(t, simulate(t, x, "outage@10s+2800ms", "stall@11s+6000ms", "stall@15s+6000ms"), "recovery_ms<1000")
	}
}

func TestDuplicatesOnANarrowLinkLeaveNoStandingQueue(t *testing.T) {
	testkit.Slow(t)
	for seed := range uint64(5) {
		x := experiment("classic", "delay 200ms duplicate 50% rate 64kbit", world.Tour)
		x.Setup.Seed, x.Duration = seed, 40*time.Second
		require(t, simulate(t, x), "rtt_ms<600")
	}
}

func TestAvatarsLeaveRoomForOtherEntitiesInATinyUpdate(t *testing.T) {
	x := experiment("naive", "lan", world.BossFight)
	x.Settings.SnapshotSize = 64
	require(t, simulate(t, x), "suspects==0")
}

func TestAClientThatGivesUpSaysWhy(t *testing.T) {
	x := experiment("predictive", "lan", world.Swarm)
	x.PeerTimeout, x.Duration = 2*time.Second, 5*time.Second
	if failed := simulateUnchecked(t, x, "outage:2@1s+9s").Failed(); len(failed) != 1 || failed[0].Advice != "bot-2: lost the host: nothing came for 2s" {
		t.Errorf("got %+v", failed)
	}
}

func TestAClientRecoversFromAnOutageOfOnlyItsUplink(t *testing.T) {
	require(t, simulate(t, experiment("predictive", "delay 300ms", world.Swarm), "link-up@2s+9s=loss 100%"), "recovery_ms<4000")
}

func TestEveryFaultIsRecoveredFrom(t *testing.T) {
	// Each requirement shows that its fault took effect.
	for text, proof := range map[string]string{
		"link@2s+2s=awful": "loss_down_percent>3", "link-up:2@2s+2s=awful": "loss_up_percent>1", "drift@0s+4s=1000ppm": "corrections==0",
		"late-join:2@3s": "clients==2", "reconnect@2s": "reconnects==1", "restart:2@2s+2s": "silence_down_ms_max>2000",
		"quit@2s+2s": "silence_down_ms_max>2000", "host-stall@2s+2s": "tick_rate_hz<40", "host-restart@2s": "silence_down_ms_max>2000",
		"twist@2s=defeat": "checksums>=20", "twist@2s=victory": "victories==1", "twist@2s=pause": "boss_phases<6", "twist@2s=pick": "boss_phases<9",
	} {
		t.Run(text, func(t *testing.T) {
			x := experiment("predictive", "lan", world.Tour)
			x.Duration = 7 * time.Second
			require(t, simulate(t, x, text), "recovery_ms<2500", proof)
		})
	}
}

// editedGame is a game that a test changes after each step.
type editedGame struct {
	*world.Game
	change func(*world.Frame)
}

func (s editedGame) Step(inputs [world.Seats]world.Input) {
	s.Game.Step(inputs)
	s.change(s.Frame())
}

// editedExperiment returns a short swarm in which change edits each frame of the host.
func editedExperiment(change func(*world.Frame)) sim.Experiment {
	x := experiment("predictive", "lan", world.Swarm)
	x.Duration = 3 * time.Second
	x.Schema = shooter.SchemaWithWorld(func(room snapshot.Room) shooter.World {
		config := world.Config{Scenario: world.Swarm, Entities: room.Entities, Seed: room.Seed}
		return editedGame{world.NewGame(config, room.Tick), change}
	})
	return x
}

func TestAValueThatTheWireCannotHoldIsNamed(t *testing.T) {
	x := editedExperiment(func(f *world.Frame) {
		if f.Tick == 50 {
			f.Entities[2].Status = world.Exposed + 1
		}
	})
	if failed := simulateUnchecked(t, x).Failed(); len(failed) == 0 || !strings.Contains(failed[0].Advice, "tick 50 cannot be sent: status is 5, outside its range of 0 to 4") {
		t.Errorf("got %+v", failed)
	}
}

func TestTheFirstTickOnWhichTwoRunsDifferIsReported(t *testing.T) {
	var runs world.Length
	x := editedExperiment(func(f *world.Frame) {
		if f.Tick == 70 {
			runs++
			f.Entities[1].Pos.X += runs
		}
	})
	x.Repeat = x.Duration
	if failed := simulateUnchecked(t, x).Failed(); len(failed) != 1 || !strings.Contains(failed[0].Advice, "differ on tick 70, in the host's world") {
		t.Errorf("got %+v", failed)
	}
	x.Schema = shooter.Schema
	require(t, simulate(t, x), "divergences==0")
}

func TestAPanicIsAFailedRun(t *testing.T) {
	run := simulateUnchecked(t, editedExperiment(func(f *world.Frame) { _ = f.Entities[f.Tick] }))
	if failed := run.Failed(); len(failed) != 1 || run.Seed != 1 || !strings.Contains(failed[0].Advice, "index out of range") {
		t.Errorf("got %+v", failed)
	}
}

// Some fields hold a tick, and reach the ends of their ranges only if an entity spawns right at a wrap.
func TestTheFirstEnemiesMaySpawnOnAnyTickNearAWrap(t *testing.T) {
	for ticksBefore := range world.LookAhead + 5 {
		x := experiment("predictive", "lan", world.Swarm)
		x.Setup.Entities, x.Players, x.Duration = 3, 1, time.Second
		simulate(t, x, "wrap@"+world.Clock.Time(ticksBefore).String())
	}
}
