package transport

import (
	"slices"
	"testing"
	"time"

	"ghostfire/transport/link"
)

// testPath runs a Budget at 45 Hz over a modelled link that loses nothing. The link's
// delay is the whole round trip, and each packet is acked as soon as it arrives.
type testPath struct {
	budget  Budget
	state   CongestionState
	link    *link.Link
	now     time.Duration
	packets []testPacket // in flight
}

type testPacket struct {
	size            int
	sentAt, ackedAt time.Duration
}

// newTestPath returns a path that has made a handshake with one full packet. Its congestion window sets no limit.
func newTestPath(linkText string) *testPath {
	p := &testPath{state: CongestionState{Window: 1 << 30}}
	p.use(linkText)
	arrivals, _ := p.link.Send(0, packetSize)
	p.now = arrivals[0]
	p.state.SmoothedRTT = arrivals[0]
	p.budget.AddRTT(arrivals[0])
	return p
}

// use changes the link. Packets in flight arrive as they would have.
func (p *testPath) use(linkText string) { p.link = link.New(bothWays(linkText, 1).Down, 1) }

// result describes one run of a testPath.
type result struct {
	goodput     int // bytes per second
	leastBudget int
	worstRTT    time.Duration
}

// run sends up to want bytes on each tick, for a length of time.
func (p *testPath) run(length time.Duration, want int) result {
	r := result{leastBudget: greedy}
	total := 0
	for range length / tick {
		p.now += tick
		p.packets = slices.DeleteFunc(p.packets, p.ackIfDue)
		budget := p.budget.Next(p.now, tick, p.state)
		r.leastBudget = min(r.leastBudget, budget)
		total += min(budget, want)
		for left := min(budget, want); left > 0; left -= MaxDatagram {
			r.worstRTT = max(r.worstRTT, p.send(min(left, MaxDatagram)+packetOverhead))
		}
	}
	r.goodput = int(float64(total) / length.Seconds())
	return r
}

// send sends a packet and returns its RTT.
func (p *testPath) send(size int) time.Duration {
	arrivals, _ := p.link.Send(p.now, size)
	p.packets = append(p.packets, testPacket{size, p.now, arrivals[0]})
	p.state.InFlight += size
	p.state.Sent += int64(size)
	return arrivals[0] - p.now
}

func (p *testPath) ackIfDue(packet testPacket) bool {
	if packet.ackedAt > p.now {
		return false
	}
	rtt := packet.ackedAt - packet.sentAt
	p.budget.AddRTT(rtt)
	p.state.SmoothedRTT += (rtt - p.state.SmoothedRTT) / 8
	p.state.InFlight -= packet.size
	return true
}

// heavy is the bytes per tick of a sender at 74 kB/s.
const heavy = 1650

func TestBudgetRegainsItsRateOnALongerPath(t *testing.T) {
	for _, c := range []struct{ before, after string }{
		{"delay 20ms", "delay 80ms"},
		{"delay 20ms", "delay 41ms"}, // just enough to look like a queue
		{"delay 1ms", "delay 200ms"},
		{"delay 200ms", "delay 225ms"},
	} {
		for _, want := range []int{110, heavy} {
			p := newTestPath(c.before)
			p.run(5*time.Second, want)
			p.use(c.after)
			p.run(3*time.Second, want)
			if r := p.run(10*time.Second, want); r.leastBudget < want {
				t.Errorf("%v: a sender of %d bytes got %+v", c, want, r)
			}
		}
	}
}

func TestJitterDoesNotHideALongerPath(t *testing.T) {
	const want = 110
	for _, after := range []string{"delay 50ms 28ms", "delay 60ms 35ms", "delay 100ms 69ms"} {
		p := newTestPath("delay 1ms")
		p.run(time.Second, want)
		p.use(after)
		p.run(6*time.Second, want)
		if r := p.run(30*time.Second, want); float64(r.goodput) < 0.98*want/tick.Seconds() {
			t.Errorf("%s: a sender of %d bytes got %+v", after, want, r)
		}
	}
}

func TestBudgetTakesADelayedAckForNoQueue(t *testing.T) {
	const interval, baseRTT, update = 100 * ms, 280 * ms, 200
	var budget Budget
	budget.AddRTT(baseRTT)
	state := CongestionState{Window: 1 << 30, InFlight: 3 * update, SmoothedRTT: baseRTT}
	for now := interval; now < 10*time.Second; now += interval {
		rtt := baseRTT
		if now > 3*time.Second {
			rtt += maxAckDelay
		}
		budget.AddRTT(rtt)
		if got := budget.Next(now, interval, state); got < update && now > 3*time.Second {
			t.Fatalf("at %v the budget is %d bytes", now, got)
		}
		state.Sent += update
	}
}

func TestBudgetSettlesAfterAnyRiseOfTheRTTAtAnyUpdateRate(t *testing.T) {
	const baseRTT = 20 * ms
	const usualUpdate, largeUpdate = 50, 200
	const riseAt, recovery = 3 * time.Second, 6 * time.Second
	for _, updateRate := range []int{10, 20, 30, 45} {
		for rise := time.Duration(0); rise < 3*queueLimit; rise += ms {
			var budget Budget
			budget.AddRTT(baseRTT)
			state := CongestionState{Window: 1 << 30, SmoothedRTT: baseRTT}
			for i := 1; i < 12*updateRate; i++ {
				// Updates are sent on ticks, so their intervals differ unless the rate divides the tick rate.
				now := time.Duration(i*45/updateRate) * tick
				rtt := baseRTT
				if now > riseAt {
					rtt += rise
				}
				budget.AddRTT(rtt)
				got := budget.Next(now, time.Second/time.Duration(updateRate), state)
				if got < largeUpdate && now > riseAt+recovery {
					t.Fatalf("at %d Hz, after a rise of %v: at %v the budget is %d bytes", updateRate, rise, now, got)
				}
				state.Sent += int64(min(got, usualUpdate))
			}
		}
	}
}

func TestBudgetRegainsItsRateAfterADelaySpike(t *testing.T) {
	p := newTestPath("delay 100ms")
	for range 3 {
		p.run(3*time.Second, heavy)
		p.use("delay 400ms")
		p.run(time.Second, heavy)
		p.use("delay 100ms")
		p.run(time.Second, heavy)
		if r := p.run(time.Second, heavy); r.leastBudget < heavy {
			t.Errorf("got %+v", r)
		}
	}
}

func TestBudgetAllowsSmallUpdatesDuringAShortSpike(t *testing.T) {
	const small = 110
	p := newTestPath("delay 100ms")
	p.run(3*time.Second, small)
	p.use("delay 300ms")
	during := p.run(400*ms, small)
	p.use("delay 100ms")
	if after := p.run(time.Second, small); min(during.leastBudget, after.leastBudget) < small {
		t.Errorf("got %+v, and then %+v", during, after)
	}
}

func TestBudgetKeepsTheQueueShortOnALinkThatNarrows(t *testing.T) {
	for linkText, goodput := range map[string]int{"delay 100ms rate 256kbit": 25_000, "delay 100ms rate 64kbit": 4500} {
		p := newTestPath("delay 100ms")
		p.run(5*time.Second, heavy)
		p.use(linkText)
		p.run(6*time.Second, heavy)
		// A minute is long enough to show a base RTT that creeps up.
		if r := p.run(time.Minute, heavy); r.worstRTT > 350*ms || r.goodput < goodput {
			t.Errorf("%s: got %+v", linkText, r)
		}
	}
}

func TestBudgetFindsTheBandwidthOfALinkThatWidens(t *testing.T) {
	p := newTestPath("delay 300ms rate 64kbit")
	p.run(10*time.Second, heavy)
	p.use("delay 300ms")
	p.run(6*time.Second, heavy)
	if r := p.run(time.Second, heavy); r.leastBudget < heavy {
		t.Errorf("got %+v", r)
	}
}

func TestBudgetKeepsItsRateWhileTheSenderIsQuiet(t *testing.T) {
	p := newTestPath("delay 100ms")
	p.run(3*time.Second, heavy)
	p.run(time.Minute, 50)
	if r := p.run(time.Second, heavy); r.leastBudget < heavy {
		t.Errorf("got %+v", r)
	}
}

func TestBudgetObeysQUIC(t *testing.T) {
	for name, c := range map[string]struct {
		link      string
		window    int
		queued    bool
		low, high int
	}{
		"is zero while a datagram is queued":         {"delay 100ms", 1 << 30, true, 0, 0},
		"is limited by a small window":               {"delay 100ms", 3600, false, 500, 700},
		"allows small updates at the minimum window": {"delay 400ms", 2400, false, 199, 200},
		"is limited by the datagram queue":           {"delay 1ms", 1 << 30, false, maxUpdate, maxUpdate},
	} {
		p := newTestPath(c.link)
		p.run(5*time.Second, greedy)
		p.state.Window = c.window
		p.state.DatagramQueued = c.queued
		if got := p.run(time.Second, greedy).leastBudget; got < c.low || got > c.high {
			t.Errorf("%s: %d bytes per tick, want %d to %d", name, got, c.low, c.high)
		}
	}
}

func TestRTTFilterSeparatesJitterFromQueueing(t *testing.T) {
	for name, c := range map[string]struct {
		samples                         []int
		recentMin, minJitter, maxJitter int // ms
	}{
		"a growing queue": {samples: []int{100, 130, 160, 190, 220, 250}, recentMin: 160},
		"jitter":          {samples: []int{100, 140, 100, 140, 100, 140}, recentMin: 100, minJitter: 80, maxJitter: 80},
		"one stall":       {samples: []int{20, 20, 20, 20, 3000, 20}, recentMin: 20, maxJitter: 20},
	} {
		var filter rttFilter
		for _, sample := range c.samples {
			filter.add(time.Duration(sample) * ms)
		}
		if jitter := int(filter.jitter / ms); int(filter.recentMin()/ms) != c.recentMin || jitter < c.minJitter || jitter > c.maxJitter {
			t.Errorf("%s: recentMin %v, jitter %v", name, filter.recentMin(), filter.jitter)
		}
	}
}

func TestBudgetLetsALargeUpdateUseWhatASmallUpdateLeft(t *testing.T) {
	const small, large = 50, 1400
	p := newTestPath("lan")
	for pair := range 400 {
		p.run(tick, small)
		if r := p.run(tick, large); pair > 200 && r.leastBudget < large {
			t.Fatalf("pair %d got %+v", pair, r)
		}
	}
}

// The congestion window's rate is an average, which a single large update may exceed while the window has room.
func TestBudgetLetsALargeUpdateUseAnEmptyCongestionWindow(t *testing.T) {
	const small, large = 50, 1400
	p := newTestPath("delay 80ms")
	p.state.Window = 5500 // about 1,050 bytes per tick
	for pair := range 400 {
		p.run(3*tick, small)
		if r := p.run(tick, large); pair > 200 && r.leastBudget < large {
			t.Fatalf("pair %d got %+v", pair, r)
		}
	}
}
