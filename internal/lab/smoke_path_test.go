package lab_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// between returns the worst state age and the mean sample age of the pictures in a span of time.
func between(pictures []picture, from, until time.Duration) (stateAge, sampleAge time.Duration) {
	var count time.Duration
	for _, p := range pictures {
		if from <= p.at && p.at < until {
			stateAge = max(stateAge, p.stateAge)
			sampleAge += p.sampleAge
			count++
		}
	}
	return stateAge, sampleAge / count
}

// agesAtTheStart returns the worst state age in the first 2 s, and in the next 4.
// Real QUIC does not repeat exactly, so each is the median of three games.
func agesAtTheStart(t *testing.T, play func(outing, *testing.T) []picture, o outing) (first, later time.Duration) {
	var firsts, laters [3]time.Duration
	for i := range firsts {
		pictures := play(o, t)
		joined := pictures[0].at
		firsts[i], _ = between(pictures, joined, joined+2*time.Second)
		laters[i], _ = between(pictures, joined+2*time.Second, joined+6*time.Second)
	}
	slices.Sort(firsts[:])
	slices.Sort(laters[:])
	return firsts[1], laters[1]
}

func TestANarrowLinkIsNotOverfilledAtTheStart(t *testing.T) {
	skipUnderRace(t)
	const ms = time.Millisecond
	for _, c := range []struct {
		kbit, entities int
		// The handshake and the snapshot take their time, whatever follows them.
		first, later time.Duration
	}{
		{16, 50, 1800 * ms, 1200 * ms},
		{32, 50, 700 * ms, 400 * ms},
		{64, 50, 400 * ms, 250 * ms},
		{64, 500, 900 * ms, 250 * ms},
		{128, 50, 250 * ms, 250 * ms},
		{256, 500, 400 * ms, 250 * ms},
	} {
		for driver, play := range drivers {
			for _, profile := range []string{"predictive", "classic"} {
				o := outing{profile: profile, link: fmt.Sprintf("delay 50ms rate %dkbit", c.kbit), entities: c.entities, length: 10 * time.Second, seed: 1}
				first, later := agesAtTheStart(t, play, o)
				t.Logf("%s, %+v: the state is %v old at first, and then %v", driver, o, first, later)
				if first > c.first || later > c.later {
					t.Errorf("want %v and %v at most", c.first, c.later)
				}
			}
		}
	}
}

// Wi-Fi that scans for other networks holds packets for one second in five.
const (
	spikePeriod = 5 * time.Second
	spikeLength = time.Second
	longestHold = 200 * time.Millisecond
)

func inSpikes(hold func(now time.Duration) time.Duration) func(time.Duration) time.Duration {
	return func(now time.Duration) time.Duration {
		if now < spikePeriod || now%spikePeriod >= spikeLength {
			return 0
		}
		return hold(now)
	}
}

func TestSamplesAreFreshWithinASecondOfASpike(t *testing.T) {
	skipUnderRace(t)
	spikes := map[string]func(time.Duration) time.Duration{
		"in bursts": inSpikes(func(now time.Duration) time.Duration { return longestHold - now%longestHold }),
		"all late":  inSpikes(func(time.Duration) time.Duration { return longestHold }),
	}
	for _, o := range []outing{
		{profile: "predictive", link: "delay 100ms", entities: 500},
		{profile: "classic", link: "delay 100ms", entities: 50},
		{profile: "classic", link: "delay 100ms rate 600kbit", entities: 50}, // four fifths of the link
		{profile: "classic", link: "delay 80ms", entities: 500},
	} {
		o.length, o.seed = 4*spikePeriod, 1
		for driver, play := range drivers {
			for name, hold := range spikes {
				o.hold = hold
				pictures := play(o, t)
				_, calm := between(pictures, spikePeriod-time.Second, spikePeriod)
				for spike := spikePeriod; spike < o.length; spike += spikePeriod {
					due := spike + spikeLength + time.Second
					if _, age := between(pictures, due, due+time.Second/2); age > calm+calm.Abs()/10 {
						t.Errorf("%s, %s on %s, %s: samples are %v old at %v, and were %v", driver, o.profile, o.link, name, age, due, calm)
					}
				}
			}
		}
	}
}
