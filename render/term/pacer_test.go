package term

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const (
	ms       = time.Millisecond
	slowLink = 256_000 / 8 // bytes a second
)

// frameTimes records when a frame was drawn and when the terminal displayed it.
type frameTimes struct{ drawn, shown time.Time }

// freshness returns the frame rate, and the 99th percentile of a frame's age when the next frame replaces it.
func freshness(frames []frameTimes) (fps float64, age time.Duration) {
	var ages []time.Duration
	for i, next := range frames[1:] {
		ages = append(ages, next.shown.Sub(frames[i].drawn))
	}
	slices.Sort(ages)
	return float64(len(ages)) / frames[len(ages)].shown.Sub(frames[0].shown).Seconds(), ages[len(ages)*99/100]
}

// route describes a simulated link.
type route struct {
	rate              int
	roundTrip, jitter time.Duration
	lostReplies       float64
}

// pace sends frames of about the given size for 70 s, and returns the frames of the last minute.
// The route changes from first to then after 5 s.
func pace(first, then route, frameBytes int) (frames []frameTimes) {
	type reply struct {
		at  time.Time
		tag int
	}
	var (
		p                  pacer
		replies            []reply
		due, freeAt, shown time.Time
	)
	later := func(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
	random, start := rand.New(rand.NewPCG(1, 2)), time.Unix(0, 0)
	for elapsed := time.Duration(0); elapsed < 70*time.Second; elapsed += ms {
		now, r := start.Add(elapsed), then
		if elapsed < 5*time.Second {
			r = first
		}
		for ; len(replies) > 0 && !replies[0].at.After(now); replies = replies[1:] {
			p.onReply(now, replies[0].tag)
		}
		if now.Before(due) || now.Before(p.readyAt()) {
			continue
		}
		due = now.Add(33 * ms)
		frame := p.addQueries(now, make([]byte, frameBytes*3/4+random.IntN(frameBytes/2)))
		for part := range bytes.SplitAfterSeq(frame, []byte("n")) {
			var row, tag int
			if _, err := fmt.Sscanf(string(bytes.TrimLeft(part, "\x00")), "\x1b[%d;%dH", &row, &tag); err != nil {
				continue
			}
			freeAt = later(freeAt, now).Add(time.Duration(len(part)) * time.Second / time.Duration(r.rate))
			shown = later(shown, freeAt.Add(r.roundTrip/2+time.Duration(random.Float64()*float64(r.jitter))))
			if random.Float64() >= r.lostReplies {
				replies = append(replies, reply{shown.Add(r.roundTrip / 2), tag})
			}
		}
		if elapsed >= 10*time.Second {
			frames = append(frames, frameTimes{now, shown})
		}
	}
	return frames
}

func TestPacerKeepsFramesFresh(t *testing.T) {
	fast, slow := route{rate: 10_000_000, roundTrip: 2 * ms}, route{rate: slowLink, roundTrip: 100 * ms}
	for _, c := range []struct {
		name       string
		first      route // for the first 5 s; zero means the same as route
		route      route
		frameBytes int
		fps        float64
		age        time.Duration
	}{
		{name: "fast", route: fast, frameBytes: 20_000, fps: 29, age: 40 * ms},
		{name: "slow", route: slow, frameBytes: 900, fps: 27, age: 200 * ms},
		{name: "slow, and frames too large for it", route: slow, frameBytes: 1600, fps: 15, age: 250 * ms},
		{name: "slow, and frames that each take longer than the target delay", route: slow, frameBytes: 2000, fps: 14, age: 270 * ms},
		{name: "slow, and a huge window", route: slow, frameBytes: 3000, fps: 9, age: 350 * ms},
		{name: "slow and near", route: route{rate: slowLink, roundTrip: 5 * ms}, frameBytes: 1600, fps: 15, age: 200 * ms},
		{name: "a modem", route: route{rate: 3600, roundTrip: 150 * ms}, frameBytes: 900, fps: 2, age: 1100 * ms},
		{name: "a long round trip", route: route{rate: 1_000_000, roundTrip: 600 * ms}, frameBytes: 1200, fps: 29, age: 350 * ms},
		{name: "jitter", route: route{rate: 1_000_000, roundTrip: 60 * ms, jitter: 80 * ms}, frameBytes: 1200, fps: 20, age: 250 * ms},
		{name: "lost replies", route: route{rate: slowLink, roundTrip: 100 * ms, lostReplies: 0.05}, frameBytes: 900, fps: 25, age: 250 * ms},
		{name: "no replies", route: route{rate: slowLink, roundTrip: 100 * ms, lostReplies: 1}, frameBytes: 1200, fps: 15, age: 200 * ms},
		{name: "replies that return", first: route{rate: slowLink, lostReplies: 1}, route: slow, frameBytes: 900, fps: 27, age: 200 * ms},
		{name: "a link that narrows", first: route{rate: 1_000_000, roundTrip: 100 * ms}, route: slow, frameBytes: 1600, fps: 15, age: 250 * ms},
		{name: "a route that lengthens", first: fast, route: route{rate: 1_000_000, roundTrip: 200 * ms}, frameBytes: 1200, fps: 29, age: 150 * ms},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.first == (route{}) {
				c.first = c.route
			}
			fps, age := freshness(pace(c.first, c.route, c.frameBytes))
			t.Logf("%s: %.1f frames a second, %v old", c.name, fps, age.Round(ms))
			if fps < c.fps || age > c.age {
				t.Errorf("want %v frames a second, %v old at most", c.fps, c.age)
			}
		})
	}
}

func TestPacerProbesATerminalThatStopsReplying(t *testing.T) {
	slow := route{rate: slowLink, roundTrip: 100 * ms}
	silent := slow
	silent.lostReplies = 1
	if fps, _ := freshness(pace(slow, silent, 900)); fps < 0.5 || fps > 1 {
		t.Errorf("%.1f frames a second, want about one", fps)
	}
}

func TestTerminalIsAwayWhileAReplyIsOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reports []bool
		l := loop{Config: Config{Away: func(away bool) { reports = append(reports, away) }}}
		reply := func() {
			l.lastEventAt = time.Now()
			l.pacer.onReply(l.lastEventAt, l.pacer.lastSent.tag)
			l.updateAway()
		}
		l.pacer.addQueries(time.Now(), nil)
		if deadline := l.updateAway(); !deadline.IsZero() {
			t.Errorf("a terminal that has never replied counts as away at %v", deadline)
		}
		reply()
		l.pacer.addQueries(time.Now(), nil)
		timeout := time.Until(l.updateAway())
		time.Sleep(timeout)
		l.updateAway()
		reply()
		if timeout.Round(ms) != awayTimeout || !slices.Equal(reports, []bool{true, false}) {
			t.Errorf("Away was called with %v after %v", reports, timeout)
		}
	})
}
