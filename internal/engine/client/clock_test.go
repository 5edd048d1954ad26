package client

import (
	"math/rand/v2"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/wire"
)

func TestClockEstimatesOffsetLeadAndRoundTrip(t *testing.T) {
	const ms = time.Millisecond
	for _, link := range []struct {
		offset, delay, jitter time.Duration
		drift                 float64
	}{{0, 0, 0, 0}, {time.Hour, 50 * ms, 20 * ms, 0}, {-1000 * time.Hour, 100 * ms, 40 * ms, 0}, {5 * time.Second, 20 * ms, 0, 2e-4}} {
		random := rand.New(rand.NewPCG(1, 2))
		trip := func() time.Duration { return link.delay + time.Duration((2*random.Float64()-1)*float64(link.jitter)) }
		client := func(host time.Duration) time.Duration {
			return host - link.offset + time.Duration(link.drift*float64(host-2000*time.Hour))
		}
		c := clock{rate: testgame.TickRate}
		var builder host.TimeSyncBuilder
		var now, host, shown time.Duration
		first := testgame.TickRate.TickAt(2000 * time.Hour)
		for tick := first; tick < first+200*testgame.OneSecond; tick++ {
			host = testgame.TickRate.Time(tick)
			builder.Add(host, protocol.TimestampOf(client(host-trip()))&(1<<protocol.TimestampBits-1), int64(tick))
			arrival := client(host + trip())
			now = max(now, arrival)
			c.advance(now)
			c.addArrival(arrival, tick)
			if report := builder.Report(tick); report.Present {
				var coder wire.Coder
				var e protocol.TimeSync
				report.Value.Code(coder.Write())
				e.Code(coder.Read(coder.Bytes()))
				c.addTimeSync(arrival, tick, &e)
			}
			if viewTime := now + c.lead.value; viewTime < shown {
				t.Fatalf("%+v: the view time went back by %v", link, shown-viewTime)
			} else if tick > first {
				shown = viewTime
			}
		}
		truth := host - client(host)
		if miss := (c.offset.value - truth).Abs(); miss > 2*ms {
			t.Errorf("%+v: the offset is %v off", link, miss)
		}
		if spare := c.lead.value - truth - link.delay - link.jitter; spare < 0 || spare > 4*ms {
			t.Errorf("%+v: the slowest input has %v to spare", link, spare)
		}
		if miss := (c.roundTrip() - 2*link.delay).Abs(); miss > ms+link.jitter/2 {
			t.Errorf("%+v: the round trip is %v", link, c.roundTrip())
		}
	}
}

func TestTheLeadFitsTheHostsBufferWhenPacketsOvertakeALongQueue(t *testing.T) {
	c := clock{rate: testgame.TickRate}
	c.addArrival(0, 0)
	for range syncHistory {
		c.addTimeSync(0, 0, &protocol.TimeSync{Slowest: protocol.TimestampOf(5 * time.Second)})
	}
	if c.lead.target >= c.rate.Time(protocol.InputRing) {
		t.Errorf("the lead is %v", c.lead.target)
	}
}
