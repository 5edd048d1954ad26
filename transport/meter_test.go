package transport

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go/qlog"
)

// quic-go repeats the last RTT sample in the event for each packet that it sends.
func TestMeterRecordsEachRTTSampleOnce(t *testing.T) {
	var m meter
	var want rttFilter
	for i, trip := range []time.Duration{100 * ms, 140 * ms, 140 * ms, 90 * ms, 130 * ms} {
		want.add(trip)
		smoothed := 100*ms + time.Duration(i)*ms
		for _, inFlight := range []int{0, 100, 200} {
			m.RecordEvent(qlog.MetricsUpdated{LatestRTT: trip, SmoothedRTT: smoothed, BytesInFlight: inFlight})
		}
	}
	if m.budget.path.rtts != want {
		t.Errorf("got %+v, want %+v", m.budget.path.rtts, want)
	}
	if m.sent != 5*200 {
		t.Errorf("%d bytes have been in flight", m.sent)
	}
}

func TestMeterMeasuresJitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := load{link: "delay 50ms 20ms", want: 100, duration: 20 * time.Second}
		host, client := newTestHost(t, ListenConfig{}).connect(bothWays(l.link, 1))
		var mean time.Duration
		done := make(chan struct{})
		go func() {
			defer close(done)
			l.every(time.Second, func() {
				host.meter.mu.Lock()
				defer host.meter.mu.Unlock()
				mean += host.meter.budget.path.rtts.jitter / (l.duration / time.Second)
			})
		}()
		l.measure(host, client)
		<-done
		// With ±20 ms in each direction, the mean second difference of the samples is 32 ms.
		if mean < 22*ms || mean > 40*ms {
			t.Errorf("the jitter is %v", mean)
		}
	})
}
