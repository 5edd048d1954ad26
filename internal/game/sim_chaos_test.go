package game_test

import (
	"testing"
	"time"

	"ghostfire/world"
)

// Each test here is a run in which chaos found a fault, shrunk.

func TestDuplicatesOnANarrowLinkLeaveNoQueueStanding(t *testing.T) {
	x := experiment("classic", "delay 200ms duplicate 50% rate 64kbit", world.Tour)
	x.Setup.Seed, x.Duration = 5776, 40*time.Second
	require(t, judged(t, x), "rtt_ms<600")
}

func TestAClockThatStepsBackAfterAJoinPressesNothing(t *testing.T) {
	x := experiment("predictive", "bad", world.Swarm)
	x.Settings = must(x.Settings.With(map[string]string{"smoothing": "none"}))
	x.Setup.Seed, x.Setup.Entities, x.Duration = 28216, 3, 7*time.Second
	require(t, judged(t, x, "link-up:1@0s+3.88s=delay 1ms 1ms loss gemodel 2% 5% rate 64kbit", "quit:2@2.36s+1.59s", "host-stall@4.33s+1.73s"), "misfires==0")
}

func TestTheRefusalOfAnOldDialLeavesThePlayerIn(t *testing.T) {
	x := experiment("predictive", "lan", world.Swarm)
	x.Setup.Seed, x.Setup.Entities = 29211, 1
	require(t, judged(t, x, "link@0s+13s=delay 200ms 148ms loss gemodel 10% 5% reorder 25% rate 128kbit limit 10"), "clients==2")
}

func TestAPlayerRecoversFromAHostThatStallsAndRestarts(t *testing.T) {
	x := experiment("predictive", "lan", world.Tour)
	x.Setup.Seed, x.Players = 4684, 1
	judged(t, x, "host-stall@1.12s+1.92s", "link@1.57s+2.28s=delay 100ms 99ms duplicate 5% rate 24kbit", "host-restart@2.29s")
}

func TestAPlayerRecoversFromAStallWhileItsClockDrifts(t *testing.T) {
	x := experiment("predictive", "delay 40ms", world.Swarm)
	x.Setup.Seed, x.Players = 6259, 1
	judged(t, x, "drift@0s+4s=-1000ppm", "stall@260ms+2.74s")
}

func TestAnEventThatMissesADatagramRidesInTheNext(t *testing.T) {
	x := experiment("predictive", "lan", world.Swarm)
	x.Settings = must(x.Settings.With(map[string]string{"update_rate": "2"}))
	x.Setup.Seed, x.Duration = 59981, 7*time.Second
	judged(t, x, "twist@3.95s=pause")
}

func TestAPartnerIsNotEasedFromBeforeTheClockSteppedBack(t *testing.T) {
	x := experiment("predictive", "lan", world.Swarm)
	x.Setup.Seed, x.Setup.Entities, x.Watchers, x.Duration = 54658, 100, 2, 17*time.Second
	judged(t, x, "link-up@0s+12s=delay 400ms 96ms duplicate 5% reorder 25%")
}

func TestAPartnersComingStepsDoNotLeadBack(t *testing.T) {
	x := experiment("predictive", "lan", world.Tour)
	x.Setup.Seed, x.Watchers, x.Duration = 52101, 1, 14*time.Second
	judged(t, x, "link-down@5.8s+7.2s=delay 100ms loss 1% duplicate 50% rate 128kbit", "link@6.58s+750ms=bad")
}

func TestTheLateHelloOfAKilledProcessLeavesItsSuccessorIn(t *testing.T) {
	x := experiment("predictive", "lan", world.Tour)
	x.Setup.Seed, x.Watchers, x.Duration = 77463, 1, 8*time.Second
	judged(t, x, "link:3@0s+1.43s=delay 1ms 1ms loss gemodel 2% 5% duplicate 50% rate 24kbit", "restart:3@1.02s+230ms")
}

func TestAClientOutlivesItsOwnDialHoweverLateThatGetsIn(t *testing.T) {
	x := experiment("predictive", "lan", world.Tour)
	x.Settings = must(x.Settings.With(map[string]string{"smoothing": "interpolate"}))
	x.Setup.Seed, x.Players, x.Duration = 78426, 1, 20*time.Second
	judged(t, x, "link-up@0s+13s=delay 200ms loss 60% duplicate 5% rate 48kbit", "link-down@0s+13s=delay 200ms loss 15% reorder 25%",
		"link-down@4.61s+3.5s=4g", "link-down@7.48s+930ms=delay 400ms loss 15%")
}

func TestTheBudgetGrowsOnAPathThatHasBecomeALittleLonger(t *testing.T) {
	x := experiment("classic", "delay 10ms", world.Swarm)
	x.Settings = must(x.Settings.With(map[string]string{"max_rewind": "1", "threshold": "0"}))
	x.Setup.Seed, x.Setup.Entities, x.Watchers, x.Duration = 71681, 20, 1, 14*time.Second
	require(t, judged(t, x, "link-down@0s+7s=delay 200ms loss gemodel 1% 10% reorder 2%", "stall@3.56s+2.86s"), "recovery_ms<=6000")
}

func TestAPauseMayOvertakeThePartnersFirstSteps(t *testing.T) {
	x := experiment("predictive", "bad", world.Swarm)
	x.Setup.Seed, x.Watchers, x.Duration = 78444, 1, time.Second
	judged(t, x, "twist@920ms=pause")
}

func TestAPartnerWhoSetsOffIsNotDrawnBehindTheirPlace(t *testing.T) {
	x := experiment("predictive", "lan", world.Tour)
	x.Setup.Seed, x.Watchers, x.Duration = 73097, 1, time.Second
	judged(t, x, "host-stall@460ms+240ms", "stall:2@630ms+220ms")
}

func TestASnapshotBetweenUpdatesTellsOfNoSteps(t *testing.T) {
	x := experiment("predictive", "lan", world.Tour)
	x.Settings = must(x.Settings.With(map[string]string{"update_rate": "30"}))
	x.Setup.Seed, x.Duration = 89970, 3*time.Second
	judged(t, x)
}

func TestAHeavySenderSoonTakesALongerPathForWhatItIs(t *testing.T) {
	x := experiment("classic", "delay 40ms", world.Swarm)
	x.Setup.Seed, x.Setup.Entities, x.Watchers, x.Duration = 108999, 300, 1, 11*time.Second
	require(t, judged(t, x, "link:3@670ms+1.62s=delay 10ms", "restart:2@3.49s+10ms"), "recovery_ms<=6000")
}

func TestAnEnemyIsNotEasedFromBeforeTheClockSteppedOn(t *testing.T) {
	x := experiment("predictive", "bad", world.Swarm)
	x.Setup.Seed, x.Setup.Entities, x.Watchers, x.Duration = 101633, 20, 2, 10*time.Second
	judged(t, x, "link-down:1@0s+1.5s=awful", "link:4@0s+3.19s=delay 400ms loss 5%", "late-join:2@9.28s")
}

func TestWithoutAClockABacklogIsEasedAtThePicturesMoment(t *testing.T) {
	x := experiment("predictive", "lan", world.Swarm)
	x.Settings = must(x.Settings.With(map[string]string{"clock_sync": "false", "update_rate": "20"}))
	x.Setup.Seed, x.Setup.Entities, x.Duration = 118008, 10, 8*time.Second
	x.Players, x.Watchers = 0, 4
	judged(t, x, "link@0s+11s=delay 50ms loss gemodel 10% 10%", "stall@6.29s+1.11s")
}
