package check

import (
	"testing"
	"time"
)

// Each test here shows that the checker accepts a correct client in an unusual situation,
// and that it reports the same error outside that situation.

func TestClockDriftCountsFromWhenATimeSyncWasSent(t *testing.T) {
	const trip, drift = 40 * time.Millisecond, 3 * time.Millisecond
	for _, driftsInFlight := range []bool{true, false} {
		var c clockCheck
		read := func(now, skew, estimate time.Duration) *Finding {
			return c.check(now, clockReading{own: now + skew, view: estimate, estimate: estimate}, true)
		}
		read(0, time.Hour, 0)
		if !driftsInFlight {
			read(time.Second, time.Hour-drift, 0)
		}
		c.upTrips.add(trip)
		c.downTrips.add(trip)
		sent := c.syncSent()
		read(3*time.Second, time.Hour-drift, 0)
		c.syncReceived(3*time.Second, 45, sent, trip)

		if found := read(3*time.Second, time.Hour-drift, -drift); (found == nil) != driftsInFlight {
			t.Errorf("the clock drifted while the time sync was in flight: %v; the finding is %+v", driftsInFlight, found)
		}
	}
}
