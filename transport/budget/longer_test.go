package budget

import (
	"testing"
	"time"
)

// stretch is a period in which a path's round trip and a sender's demand stay the same.
type stretch struct {
	length, roundTrip time.Duration
	demand            int // bytes a tick
}

// lastGrant drives a new Budget over a path that has no bottleneck, with a sender that
// uses as much of each grant as it needs. It returns the bytes granted on the last tick.
func lastGrant(stretches ...stretch) (granted int) {
	type packet struct {
		bytes   int
		ackedAt time.Duration
	}
	var b Budget
	var now time.Duration
	var inFlight []packet
	path := Path{Window: 1 << 20}
	for _, s := range stretches {
		path.RecentRTT, path.SmoothedRTT = s.roundTrip, s.roundTrip
		for range s.length / tick {
			now += tick
			for len(inFlight) > 0 && inFlight[0].ackedAt <= now {
				path.InFlight -= inFlight[0].bytes
				inFlight = inFlight[1:]
			}
			granted = b.Next(now, tick, path)
			if granted > 0 {
				sent := min(granted, s.demand) + packetOverhead
				inFlight = append(inFlight, packet{sent, now + s.roundTrip})
				path.InFlight += sent
				path.Sent += int64(sent)
			}
		}
	}
	return granted
}

// A slow handshake makes the path seem narrow, so the budget must find out that it is wide.
// The round trip then grows by less than the queue target, which leaves the base round trip as it was.
func TestTheBudgetGrowsOnAPathThatHasBecomeALittleLonger(t *testing.T) {
	const demand = 8000
	got := lastGrant(stretch{tick, 500 * ms, 50}, stretch{3 * time.Second, 20 * ms, 50}, stretch{3 * time.Second, 40 * ms, demand})
	if got < demand {
		t.Errorf("after 3 s on the longer path the budget is %d bytes a tick, want %d or more", got, demand)
	}
}

// The longer round trip looks like a queue until the sender has backed off and seen it stay.
func TestAHeavySenderSoonRecoversOnALongerPath(t *testing.T) {
	const demand = 8000
	got := lastGrant(stretch{3 * time.Second, 20 * ms, demand}, stretch{5 * time.Second, 80 * ms, demand})
	if got < demand {
		t.Errorf("after 5 s on the longer path the budget is %d bytes a tick, want %d or more", got, demand)
	}
}
